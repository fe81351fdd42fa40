"""How cost grows with what users bring: names, rules, tasks and places."""

import math
import time
from collections.abc import Callable, Iterator

from bag_tools.speed.chores import START
from bag_tools.speed.figures import Bench, Figure, Figures
from bag_tools.speed.stores import PLAIN, scratch
from tagmem_ros.memory import Action, Memory, Rule, Task
from tagmem_ros.store.places import Places, Room, Surface
from tagmem_ros.store.records import Pose

Calls = Iterator[tuple[str, Callable[[], object]]]

REPEATS = 3


def sizes(bench: Bench) -> Figures:
    """CPU time of a call, with few and with many names, cups in a tub, rules, tasks, corners and surfaces."""
    for fill, counts in _CASES.items():
        for count in map(bench.size, counts):
            with scratch(bench.work) as folder, Memory(folder, PLAIN) as memory:
                for name, call in fill(memory, count):
                    yield Figure(f"{count:,} {fill.__name__[1:]}: {name}", _milliseconds(call), "ms")


def _milliseconds(call: Callable[[], object]) -> float:
    """The least of a few calls, so without what is loaded at first use."""
    costs = []
    for _ in range(REPEATS):
        start = time.process_time()
        call()
        costs.append(1000 * (time.process_time() - start))
    return min(costs)


def _names(memory: Memory, count: int) -> Calls:
    memory.record(*(Action(verb="place", object=f"carton {n}", surface="shelf") for n in range(count)))
    yield "find one", lambda: memory.find("where is carton 7?")
    yield "find any", lambda: memory.find("where is the carton?")
    yield "recall", lambda: memory.recall("cartons")


def _cups(memory: Memory, count: int) -> Calls:
    """Each is put into a tub, which is then moved."""
    steps = [
        ("pick", "cup", "table"),
        ("place", "cup", "tub"),
        ("pick", "tub", ""),
        ("place", "tub", "counter"),
    ]
    memory.record(
        *(
            Action(stamp=START + 15 * n, verb=verb, object=name, surface=surface)
            for n, (verb, name, surface) in enumerate(steps * count)
        )
    )
    yield "search since", lambda: memory.search(since=START)
    yield "search by actor", lambda: memory.search(actor="Ann")


def _rules(memory: Memory, count: int) -> Calls:
    memory.declare(rules=[Rule(object=f"part {n}", surface=f"bin {n}", room="store") for n in range(count)])
    yield "belongs", lambda: memory.find("part 7", when="belongs")


def _tasks(memory: Memory, count: int) -> Calls:
    verbs = {f"part {n}": "place" if n % 2 else "press" for n in range(count)}
    memory.declare(tasks=[Task(verb=verb, object=name) for name, verb in verbs.items()])
    memory.record(*(Action(verb=verb, object=name, surface="bench") for name, verb in verbs.items()))
    yield "action", lambda: _act(memory)
    yield "progress", memory.progress


def _corners(memory: Memory, count: int) -> Calls:
    angles = [math.tau * n / max(count, 3) for n in range(max(count, 3))]
    hall = Room(name="hall", polygon=tuple((9 * math.cos(a), 9 * math.sin(a)) for a in angles))
    memory.set_places(Places(rooms=(hall,)))
    yield "action inside", lambda: _act(memory)
    yield "action in the doorway", lambda: _act(memory, x=9.2)


def _surfaces(memory: Memory, count: int) -> Calls:
    shelves = (Surface(name=f"shelf {n}", position=(n % 100, n // 100)) for n in range(count))
    memory.set_places(Places(surfaces=tuple(shelves)))
    yield "action", lambda: _act(memory)
    yield "find", lambda: memory.find("where is the mug?")


def _act(memory: Memory, x: float = 1.0) -> None:
    memory.record(Action(verb="place", object="mug", pose=Pose(x=x, y=0)))


_CASES = {
    _names: (900, 9000),
    _cups: (100, 1600),
    _rules: (100, 1000),
    _tasks: (30, 300),
    _corners: (100, 100_000),
    _surfaces: (50, 5000),
}
