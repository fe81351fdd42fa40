"""Round after round of a house, from what the models made of the first two.

Indexing a week's pictures would take days. So two rounds go through the camera's path and the models.
Later ones have their facts and detections written again, and are tracked in full.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from bag_tools.episode import feed
from bag_tools.speed.figures import Bench
from bag_tools.speed.loops import Loop
from bag_tools.speed.stores import scratch
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory, Settings
from tagmem_ros.perception.models.runtime import Vectors, unit
from tagmem_ros.store.detections import PER_FACT, Detection
from tagmem_ros.store.records import Action, Snapshot

JITTER = 0.1  # the length of the step between two views of one object
CHANGE = 0.8  # and of that to a look-alike, whose cosine to the original is then 0.78
PHRASES = (
    *("mug", "red mug", "plate", "bowl", "bottle", "wine glass", "vase", "plant", "book", "laptop"),
    *("lamp", "clock", "phone", "apple", "teddy bear", "kettle", "pan", "candle", "camera", "blue box"),
)


def cpu_timed(ask: Callable[[str], object], phrases: Iterable[str]) -> list[tuple[float, object]]:
    """As `timed`, in this thread's CPU time."""
    results = []
    for phrase in phrases:
        start = time.thread_time()
        result = ask(phrase)
        results.append((1000 * (time.thread_time() - start), result))
    return results


@contextmanager
def seeing(bench: Bench, loop: Loop, settings: Settings | None = None) -> Iterator[Memory]:
    """A new memory with the models on. Their outputs are kept in the work folder."""
    settings = (settings or Settings()).updated({"vision.cache": str(bench.work / "vectors")})
    with scratch(bench.work) as folder, loop.episode.open_memory(settings, folder) as memory:
        yield memory


def live(memory: Memory, loop: Loop, number: int) -> None:
    """One round, from the camera's frames to the index."""
    feed(memory, loop.round(number))
    memory.flush()
    if not memory.catch_up():
        raise TagmemError(f"the snapshots could not be indexed: {memory.indexer.problem}")


class _Recorded(NamedTuple):
    fact: Action | Snapshot
    jpeg: bytes | None
    png: bytes | None
    detections: list[Detection]
    tracks: list[int]  # of each detection


class Rounds:
    """In each round, the share `changed` of the objects is changed for look-alikes."""

    def __init__(self, memory: Memory, loop: Loop, changed: float = 0.0) -> None:
        self._memory, self._seconds, self._changed = memory, loop.seconds, changed
        self._random = np.random.default_rng(0)
        self._afresh, self._again = (self._record(loop, number) for number in range(2))
        # The second round adds no view that depth shows unchanged. Those are taken again now and then.
        self._refreshed = 0.0
        self.holds: list[float] = []  # the CPU seconds of each write that thinned after the last round
        tracks = memory.store.value("SELECT max(track) FROM states") + 1
        width = len(memory.store.value("SELECT vector FROM detections"))
        self._changes = np.zeros((tracks, width), np.float32)
        self.seconds = 2 * loop.seconds  # that have passed

    def play(self, rest: float = 0.0) -> None:
        """The next round, after some seconds of rest. As on a robot, the detections come after the facts."""
        memory, changed = self._memory, self._random.random(len(self._changes)) < self._changed
        self._changes[changed] = CHANGE * self._directions(int(changed.sum()))
        start, seen = self.seconds + rest, []
        is_afresh = start - self._refreshed >= memory.settings.snapshots.refresh
        shift, self._refreshed = (start, start) if is_afresh else (start - self._seconds, self._refreshed)
        with memory.batch():
            for each in self._afresh if is_afresh else self._again:
                fact = each.fact.model_copy(update={"stamp": each.fact.stamp + shift, "id": ""})
                id = memory.log.insert(fact, each.jpeg, each.png)
                memory.beliefs.learn(id, fact)
                if isinstance(fact, Snapshot):
                    seen.append((id, fact.stamp, self._as_now(each)))
            for id, stamp, detections in seen:
                memory.vision.detections.put(id, detections)
                memory.beliefs.revisit(id, stamp)
        memory.recorder.quota.is_due, self.holds = True, []
        while memory.recorder.quota.is_due:
            began = time.thread_time()
            with memory.batch():
                pass
            self.holds.append(time.thread_time() - began)
        self.seconds = start + self._seconds

    def _record(self, loop: Loop, number: int) -> list[_Recorded]:
        memory, before = self._memory, self._memory.log.last_id()
        live(memory, loop, number)
        recorded = []
        for id in range(before + 1, memory.log.last_id() + 1):
            if isinstance(fact := memory.log.any(id), Action | Snapshot):
                png = memory.store.value("SELECT png FROM depths WHERE fact = ?", id)
                found = memory.vision.detections.of(id) or []
                track_of = {state.id % PER_FACT: state.track for state in memory.beliefs.states.of_entry(id)}
                tracks = [track_of.get(each, 0) for each in range(len(found))]
                recorded.append(_Recorded(fact, memory.log.image(id), png, found, tracks))
        return recorded

    def _as_now(self, view: _Recorded) -> list[Detection]:
        steps = self._changes[view.tracks] + JITTER * self._directions(len(view.tracks))
        return [
            each._replace(vector=unit(each.vector + step))
            for each, step in zip(view.detections, steps, strict=True)
        ]

    def _directions(self, count: int) -> Vectors:
        return unit(self._random.standard_normal((count, self._changes.shape[1]), np.float32))
