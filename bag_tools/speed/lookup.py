"""Finding a handled object in process: alone, and beside eMEM over the same entries."""

import random
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from bag_tools.speed.chores import HOUSE, PACE, Chores
from bag_tools.speed.figures import Bench, Figure, Figures, percentile, timed
from bag_tools.speed.rounds import cpu_timed
from bag_tools.speed.stores import PLAIN, Filled, filled, scratch
from tagmem_ros.memory import Memory
from tagmem_ros.perception.models.text_encoder import TextEncoder
from tagmem_ros.places.place import Place
from tagmem_ros.store.entries import Entry
from tagmem_ros.store.records import Action

SIZES = (10_000, 100_000)
RESULTS = (12, 3, 1)  # the first is as many text entries as a recall reads


def finding(bench: Bench) -> Figures:
    """CPU time of a find: at first, again, and while the robot goes on moving things."""
    for size in map(bench.size, SIZES):
        store = filled(bench.work, size)
        with scratch(bench.work, store.folder) as folder, Memory(folder, PLAIN) as memory:
            for name, times in _finds(memory, store).items():
                yield Figure(f"{size:,}: {name}, median", percentile(times), "CPU ms")


def _finds(memory: Memory, store: Filled) -> dict[str, list[tuple[float, object]]]:
    find, names = partial(memory.find, omit_images=True), list(store.truth)
    times = {when: cpu_timed(find, names) for when in ("asked for the first time", "asked again")}
    chores, chance = Chores(seed=1, start=memory.now() + PACE), random.Random(0)
    surfaces = {Place(each.room, each.name): each for each in HOUSE.surfaces}
    chores.truth = {name: surfaces[place] for name, place in store.truth.items()}
    moved, others = (
        times.setdefault("just moved", []),
        times.setdefault("in a sentence, after other moves", []),
    )
    for action in chores.take(4 * len(names)):
        memory.record(action)
        if action.verb == "place":
            moved += cpu_timed(find, [action.object])
            others += cpu_timed(find, [f"Where is the {chance.choice(names)}?"])
    return times


def lookup(bench: Bench) -> Figures:
    """Find in process, beside eMEM's search with its embedding."""
    for size in map(bench.size, SIZES):
        store = filled(bench.work, size)
        with Memory(store.folder, PLAIN, readonly=True) as memory, scratch(bench.work) as folder:
            start = time.perf_counter()
            with _rival(memory, folder) as rival:
                yield Figure(f"{size:,}: filling eMEM", time.perf_counter() - start, "s")
                for name, figure in _compare(memory, rival, store):
                    yield figure._replace(name=f"{size:,}: {name} {figure.name}".strip())


class _Rival:
    def __init__(self, memory: Memory, emem: Any, entries: list[Entry]) -> None:
        self._emem = emem
        self._now = entries[-1].stamp
        self._actions: dict[str, Action] = {}
        for entry in entries:
            if (action := memory.log.get(Action, entry.id)) and action.pose:
                added = emem.add(entry.text, action.pose.x, action.pose.y, timestamp=entry.stamp)
                self._actions[added] = action

    def search(self, name: str) -> list[Any]:
        """Among many equal entries, its index may not reach enough results. Then it is asked for fewer."""
        for count in RESULTS:
            with suppress(RuntimeError):
                return list(self._emem.store.semantic_search(name, n_results=count, reference_time=self._now))
        return []

    def place(self, name: str, results: list[Any]) -> tuple[str, str] | None:
        """A flawless reader, not timed: the latest placing of the object among the results."""
        actions = [self._actions[result.id] for result in results]
        placings = [action for action in actions if action.verb == "place" and action.object == name]
        latest = max(placings, key=lambda action: action.stamp, default=None)
        return (latest.room, latest.surface) if latest else None


def _compare(memory: Memory, rival: _Rival, store: Filled) -> Iterator[tuple[str, Figure]]:
    truth = {name: (place.room, place.surface) for name, place in store.truth.items()}
    ours = timed(lambda name: memory.find(name, omit_images=True).matches, truth)
    theirs = timed(rival.search, truth)
    our_places = [(matches[0].room, matches[0].surface) if matches else None for _, matches in ours]
    their_places = [rival.place(name, results) for name, (_, results) in zip(truth, theirs, strict=True)]
    for who, times, places in (("tagmem", ours, our_places), ("eMEM", theirs, their_places)):
        right = sum(place == true for place, true in zip(places, truth.values(), strict=True))
        yield who, Figure("median", percentile(times), "ms")
        yield who, Figure("right", right / len(truth))
    yield "tagmem", Figure("is faster by", percentile(theirs) / percentile(ours), "times")


@contextmanager
def _rival(memory: Memory, folder: Path) -> Iterator[_Rival]:
    from bag_tools.strategies.emem import open_emem  # it needs an extra

    entries = memory.beliefs.entries.earliest("text")
    vector = cache(TextEncoder(PLAIN.vision.text_model).vector)  # entries repeat; each query is new to it
    emem = open_emem(folder, vector, lambda: entries[-1].stamp, hnsw_max_elements=len(entries) + 1)
    with closing(emem):
        yield _Rival(memory, emem, entries)
