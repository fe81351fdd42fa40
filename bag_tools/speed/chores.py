"""A robot that carries things about a house for as long as one likes, and the truth about where they are."""

import random
from collections.abc import Iterator
from itertools import count, islice

from tagmem_ros.language.lexicon import is_portable
from tagmem_ros.perception.models.household import THINGS
from tagmem_ros.store.places import Places, Room, Surface
from tagmem_ros.store.records import Action, Pose

START = 1_700_000_000.0
PACE = 5.0  # seconds between actions: a million entries take six weeks
ASKED = 10  # one chore in so many starts with an instruction

_ROOMS = ("kitchen", "living room", "bedroom", "office", "bathroom", "garage")
_FURNITURE = ("table", "shelf", "counter", "dresser")

HOUSE = Places(
    rooms=tuple(
        Room(name=name, polygon=((6 * n, 0), (6 * n + 6, 0), (6 * n + 6, 9), (6 * n, 9)))
        for n, name in enumerate(_ROOMS)
    ),
    surfaces=tuple(
        Surface(name=name, room=room, position=(6 * n + 4, 2 * m + 1, 0.8), size=(0.6, 1.2))
        for n, room in enumerate(_ROOMS)
        for m, name in enumerate(_FURNITURE)
    ),
)
OBJECTS = tuple(names[0] for names in THINGS if not is_portable(names[0]))


def pose_before(surface: Surface) -> Pose:
    assert surface.position
    return Pose(x=surface.position[0] - 0.9, y=surface.position[1])


class Chores:
    """Go, pick, go, place, with an object and a destination drawn at random."""

    def __init__(self, seed: int = 0, start: float = START) -> None:
        self._random = random.Random(seed)
        self._stamps = count(start, PACE)
        self._actions = self._work()
        #: Where each object was last put.
        self.truth: dict[str, Surface] = {}

    def take(self, number: int) -> list[Action]:
        return list(islice(self._actions, number))

    def _work(self) -> Iterator[Action]:
        for chore in count():
            name, goal = self._random.choice(OBJECTS), self._random.choice(HOUSE.surfaces)
            origin = self.truth.pop(name, None) or self._random.choice(HOUSE.surfaces)
            if chore % ASKED == 0:
                text = f"Please put the {name} on the {goal.name} in the {goal.room}."
                yield Action(stamp=next(self._stamps), verb="instruct", text=text)
            yield self._at(origin, "navigate")
            yield self._at(origin, "pick", name)
            yield self._at(goal, "navigate")
            self.truth[name] = goal
            yield self._at(goal, "place", name)

    def _at(self, surface: Surface, verb: str, name: str = "") -> Action:
        return Action(
            stamp=next(self._stamps),
            verb=verb,
            object=name,
            room=surface.room,
            surface=surface.name,
            pose=pose_before(surface),
        )
