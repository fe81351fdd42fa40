"""Which objects a house holds, and the part that each plays in the episode."""

from collections.abc import Callable
from random import Random

from bag_tools.houses.catalogue import CATALOGUE
from bag_tools.houses.layout import DeadEndError
from bag_tools.houses.things import Thing, Things

OBJECTS = 48
ABSENT = 5
SMALL_SHARE = 1 / 3


class Cast:
    """Each category plays one part, so that no question has two readings."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.things = Things()
        self._unused = [Thing(name, rng.choice(kind.models)) for name, kind in CATALOGUE.objects.items()]
        rng.shuffle(self._unused)
        large = [
            g for g in CATALOGUE.groups if len({CATALOGUE.kin(t.category) for t in self._members(g)}) >= 5
        ]
        shown = rng.sample(large, 2)
        self.heard_groups = rng.sample([group for group in CATALOGUE.groups if group not in shown], 3)

        # Three things of a class are put on one surface, and two more of it are asked about.
        self.robot_habit, self.reported_habit = ([self._one(_of(group)) for _ in range(5)] for group in shown)
        self._unused = [thing for thing in self._unused if thing.kind.group not in shown]
        self.heard = [self._one(_of(group)) for group in self.heard_groups for _ in range(2)]
        self.unreported_habit = self._copies(3, lambda t: not t.kind.group and max(t.size[:2]) < 0.25)

        holder, carrier = rng.sample(list(CATALOGUE.containers), 2)
        self.holder, self.carrier = self._container(holder), self._container(carrier)
        self.batch = self._copies(4, lambda t: max(t.size[:2]) < 0.135)
        self.contents = [
            self._one(lambda t: min(t.size[:2]) < 0.115 and max(t.size) < 0.21) for _ in range(2)
        ]
        self.look_alikes = [self._painted() for _ in range(2)]
        self.twins = [self._copies(2, lambda t: True) for _ in range(3)]

        self.singles = list(self.heard)
        while len(self.things) < OBJECTS:
            self.singles.append(self._one(lambda thing: thing.small == self._needs_small()))
        if self._needs_small() or all(thing.kind.group for thing in self.singles):
            raise DeadEndError
        rng.shuffle(self.singles)
        self.absent = self._unused[:ABSENT]
        missed = {CATALOGUE.kin(thing.category) for thing in self.absent}
        # No question is about these or their kin, so they may serve as clutter.
        self.spare = [thing for thing in self._unused if CATALOGUE.kin(thing.category) not in missed]

    def _needs_small(self) -> bool:
        return sum(thing.small for thing in self.things) < SMALL_SHARE * OBJECTS

    def _members(self, group: str) -> list[Thing]:
        return list(filter(_of(group), self._unused))

    def _one(self, suits: Callable[[Thing], bool]) -> Thing:
        if (thing := next(filter(suits, self._unused), None)) is None:
            raise DeadEndError
        kin = CATALOGUE.kin(thing.category)
        self._unused = [other for other in self._unused if CATALOGUE.kin(other.category) != kin]
        self.things.append(thing)
        return thing

    def _copies(self, count: int, suits: Callable[[Thing], bool]) -> list[Thing]:
        first = self._one(lambda thing: thing.kind.many and suits(thing))
        self.things += [Thing(first.category, first.model) for _ in range(count - 1)]
        return self.things[-count:]

    def _painted(self) -> list[Thing]:
        pair = self._copies(2, lambda thing: thing.kind.plain)
        for thing, colour in zip(pair, self.rng.sample(list(CATALOGUE.colours), 2), strict=True):
            thing.colour = colour
        return pair

    def _container(self, name: str) -> Thing:
        self.things.append(Thing(name, self.rng.choice(CATALOGUE.containers[name].models)))
        return self.things[-1]


def _of(group: str) -> Callable[[Thing], bool]:
    return lambda thing: thing.kind.group == group
