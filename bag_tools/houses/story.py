"""What happens in a house: a tour, chores while people talk and move things, and a second tour."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count, cycle, islice
from random import Random

from bag_tools.houses.cast import Cast
from bag_tools.houses.clutter import crowd_floors, crowd_surfaces
from bag_tools.houses.layout import DeadEndError, Furniture, draw_layout
from bag_tools.houses.robot import Event, Robot
from bag_tools.houses.rules import RULES, draw_rules
from bag_tools.houses.tasks import Tasks
from bag_tools.houses.things import Stay, Thing
from bag_tools.houses.wording import phrase, spoken

LONGEST = 600  # seconds, at a density of 1 or less
CARRIES = 5  # plain carries, at a density of 1
Chore = tuple[Thing, Callable[[], None]]  # what the robot must fetch first, and the work


class Story:
    """Everything about a house but its pictures. Use `draw_story`."""

    def __init__(self, rng: Random, density: float, *, cluttered: bool) -> None:
        self.rng, self.density, self.cluttered = rng, density, cluttered
        self.layout = draw_layout(rng)
        self.cast = cast = Cast(rng)
        self.things = cast.things
        surfaces = self._shuffled(self.layout.surfaces)
        self.stops = surfaces[: round(0.75 * len(surfaces))]
        if {stop.room for stop in self.stops} != set(self.layout.rooms):
            raise DeadEndError
        self.habits = dict(zip(("robot", "reported", "pixels"), self.stops, strict=False))
        # The robot carries the first, people move the second, and the robot fails to pick up the last.
        self.carried, self.strays, self.fumbled = cast.singles[:3], cast.singles[3:7], cast.singles[7]
        self._set_out()

        self.robot = Robot(rng, self.layout, self.things)
        self.tasks = Tasks(self.robot, cast)
        self._rule_times: list[float] = []
        self.tasks.visit(self._tour(), self._chat)
        self._work()
        self.tasks.visit(self._tour(), self._chat)
        if len(self._rule_times) < RULES or self.robot.now > LONGEST * max(1.0, density):
            raise DeadEndError
        # The rules' words come last, since they may lean on what the robot did.
        self.rules = draw_rules(rng, self.layout, cast)
        self.clutter: list[Thing] = []
        if cluttered:
            self.clutter = crowd_surfaces(rng, self.layout, cast, self.robot.poses)
            self.layout.fixtures.extend(crowd_floors(rng, self.layout, self.robot.poses))

    def events(self, twin: str) -> list[Event]:
        texts = {t: rule.texts[twin] for t, rule in zip(self._rule_times, self.rules, strict=True)}
        return [
            event | {"text": texts[event["t"]]} if event["t"] in texts else event
            for event in self.robot.events
        ]

    def _set_out(self) -> None:
        """Surfaces are drawn with no regard to what a thing is, so common sense finds nothing."""
        cast = self.cast
        allowed = dict.fromkeys(self.things, self.layout.surfaces)
        handled = [*self.carried, *self.strays, self.fumbled, *cast.contents, cast.carrier, cast.holder]
        handled += [cast.twins[0][0], *cast.twins[1], cast.look_alikes[0][0]]
        allowed |= dict.fromkeys(handled, self.stops)
        shown = (cast.robot_habit, cast.reported_habit, cast.unreported_habit)
        for things, home in zip(shown, self.habits.values(), strict=True):
            allowed |= {thing: [s for s in self.layout.surfaces if s != home] for thing in things}
            for thing in things[:3]:
                allowed[thing] = [s for s in self.stops if s != home]
                self.things.reserve(self.rng, thing, home)
        # Trips are most of an episode's time, so what is fetched again and again starts near its goal.
        allowed |= {thing: _nearest(self.habits["robot"], self.stops)[:3] for thing in cast.robot_habit[:3]}
        first = [cast.holder, *cast.batch]
        for thing in first + sorted(
            (t for t in self.things if t not in first), key=lambda t: -max(t.size[:2])
        ):
            if thing in cast.batch:
                options = self._shuffled(_nearest(cast.holder.surface, self.stops)[:2])
            else:
                options = self._elsewhere(thing, allowed[thing])
            thing.stays.append(Stay(0, *self.things.find_space(self.rng, thing, options)))

    def _tour(self) -> list[Furniture]:
        """Every stop, room by room, starting with the robot's room."""
        left, tour = [stop for stop in self._shuffled(self.stops) if stop != self.robot.at], []
        room = self.robot.room
        if all(stop.room != room for stop in left):
            raise DeadEndError
        while left:
            tour.append(min(left, key=lambda stop: len(self.layout.route(room, stop.room))))
            left.remove(tour[-1])
            room = tour[-1].room
        return tour

    def _work(self) -> None:
        cast = self.cast
        plain = list(islice(cycle(self.carried), max(1, round(CARRIES * self.density))))
        carried = [*plain, self.strays[0], cast.twins[0][0], *cast.twins[1], cast.look_alikes[0][0]]
        chores: list[Chore] = [(thing, partial(self._carry, thing)) for thing in carried]
        chores += [(t, partial(self._carry, t, self.habits["robot"])) for t in cast.robot_habit[:3]]
        chores += [(self.fumbled, partial(self.robot.fumble, self.fumbled))]
        chores += [(cast.contents[0], self._fill_and_carry), (cast.batch[0], self.tasks.press_and_place)]
        moves: list[tuple[Thing, Furniture | None]] = [(thing, None) for thing in self.strays]
        moves += [(thing, self.habits["reported"]) for thing in cast.reported_habit[:3]]
        moves += [(thing, self.habits["pixels"]) for thing in cast.unreported_habit]
        self.rng.shuffle(moves)
        last = None
        while chores:
            others = [chore for chore in chores if chore[0] is not last] or chores
            chore = min(others, key=lambda c: self.robot.distance(c[0].surface) + self.rng.uniform(0, 2))
            chores.remove(chore)
            last = chore[0]
            chore[1]()
            self._chat()
            ready = [move for move in moves if all(move[0] is not thing for thing, _ in chores)]
            for move in ready[:3]:
                if self._person_moves(*move):
                    moves.remove(move)
        if any(home for _, home in moves):
            raise DeadEndError

    def _carry(self, thing: Thing, home: Furniture | None = None) -> None:
        options = [home] if home else self._elsewhere(thing, self.stops)
        self.robot.pick(thing)
        self.robot.place(thing, options)

    def _fill_and_carry(self) -> None:
        for thing in self.cast.contents:
            self.robot.pick(thing)
            self.robot.place_inside(thing, self.cast.carrier)
        self._carry(self.cast.carrier)

    def _person_moves(self, thing: Thing, home: Furniture | None) -> bool:
        """Move it if the robot is in neither room. A reported placing is the only kind that is an event."""
        reported = thing in self.cast.reported_habit
        options = [home] if home else self._elsewhere(thing, self.stops)
        if not reported:
            options = [s for s in options if self.robot.room not in (s.room, thing.surface.room)]
        try:
            surface, spot = self.things.find_space(self.rng, thing, options)
        except DeadEndError:
            return False
        t = self.robot.now + 0.5
        if reported:
            self.robot.report(
                "place", object=thing.category, surface=surface.name, room=surface.room, actor="person"
            )
        self.things.record(thing, Stay(t, surface, spot, mover="person"))
        return True

    def _chat(self) -> None:
        if len(self._rule_times) < RULES and self.rng.random() < 0.25:
            self._rule_times.append(self.robot.hear("")["t"])
        if self.rng.random() < 0.15 * self.density:
            piece = self.rng.choice(self.layout.surfaces)
            self.robot.hear(
                spoken(self.rng, phrase(self.rng, "small_talk", room=piece.room, surface=piece.name))
            )
        if self.robot.at in self.stops and self.rng.random() < 0.15 * self.density:
            assert self.robot.at
            verbs = ["open", "close"] if self.robot.at.name in ("cabinet", "dresser") else ["wipe"]
            for verb in verbs:
                self.robot.report(verb, object=self.robot.at.name, room=self.robot.room)

    def _elsewhere(self, thing: Thing, surfaces: list[Furniture]) -> list[Furniture]:
        """Surfaces where neither it nor a twin has been, unless none is left."""
        been = {
            stay.surface for other in self.things if other.category == thing.category for stay in other.stays
        }
        options = [s for s in surfaces if s not in been] or [s for s in surfaces if s != thing.surface]
        return self._shuffled(options)

    def _shuffled(self, surfaces: list[Furniture]) -> list[Furniture]:
        return self.rng.sample(surfaces, len(surfaces))


def _nearest(goal: Furniture, surfaces: list[Furniture]) -> list[Furniture]:
    others = [surface for surface in surfaces if surface != goal]
    return sorted(others, key=lambda s: (s.room != goal.room, s.footprint().distance(goal.footprint())))


def draw_story(seed: int, density: float = 1.0, *, cluttered: bool = False) -> Story:
    """The same seed and density give the same events, with clutter or without."""
    for attempt in count():
        with suppress(DeadEndError):
            return Story(Random(f"{seed}/{attempt}"), density, cluttered=cluttered)
    raise AssertionError
