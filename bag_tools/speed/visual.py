"""Visual search as snapshots pile up.

Indexing a week's pictures would take days. So the sample house is indexed once, and that is tracked
again for each later round of the house, in which some of the objects have been changed for look-alikes.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bag_tools.episode import feed
from bag_tools.speed.figures import Bench, Figure, Figures, percentile, resident_mb, timed
from bag_tools.speed.loops import Loop
from bag_tools.speed.scenery import THUMBNAIL, picture
from bag_tools.speed.stores import scratch
from tagmem_ros.facts.detections import PER_FACT, Detection, unpack
from tagmem_ros.facts.records import Snapshot
from tagmem_ros.language.captions import caption
from tagmem_ros.memory import Memory, Settings
from tagmem_ros.models.household import NAMES
from tagmem_ros.models.runtime import Vectors, unit
from tagmem_ros.read.search import VIEWS, Search
from tagmem_ros.vision.description import Description

SIZES = (2_000, 20_000, 100_000)
CHANGED = 0.2  # of the objects, in each round
CHANGE = 0.8  # the length of the step to a look-alike, whose cosine to the original is then 0.78
JITTER = 0.1  # the same between two views of one object
TOP = 8
PHRASES = (
    *("mug", "red mug", "plate", "bowl", "bottle", "wine glass", "vase", "plant", "book", "laptop"),
    *("lamp", "clock", "phone", "apple", "teddy bear", "kettle", "pan", "candle", "camera", "blue box"),
)


def visual(bench: Bench) -> Figures:
    """Search by a phrase that is already encoded, and how much of exact search's top 8 it reaches."""
    settings, loop = Settings().updated({"vision.cache": str(bench.work / "vectors")}), Loop()
    with scratch(bench.work) as folder, loop.episode.open_memory(settings, folder) as memory:
        feed(memory, loop.round(0))
        memory.flush()
        memory.catch_up()
        search = Search(memory.store, memory.beliefs, memory.vision)
        descriptions = [memory.vision.describe(*caption(phrase, NAMES)) for phrase in PHRASES]
        rounds = _Rounds(memory, loop.seconds)

        def nearest(description: Description) -> list[int]:
            return search.nearest.views(description.vectors, VIEWS)

        for size in map(bench.size, SIZES):
            rounds.extend_to(size)
            # The first time encodes all that the phrases need, and reads the new views.
            _, times = (timed(lambda phrase: search.with_sight([], phrase), PHRASES) for _ in range(2))
            yield Figure(
                f"{size:,}: distinct views", memory.store.value("SELECT count(*) FROM distinct_views")
            )
            yield Figure(f"{size:,}: nearest views, median", percentile(timed(nearest, descriptions)), "ms")
            yield Figure(f"{size:,}: search, median", percentile(times), "ms")
            yield Figure(f"{size:,}: search, slowest", percentile(times, 100), "ms")
            yield Figure(f"{size:,}: resident memory", resident_mb(), "MB")
            shares = [
                np.isin(
                    best, [state.track for state in memory.beliefs.states.present(nearest(description))]
                ).mean()
                for description, best in zip(descriptions, _exact(memory, descriptions), strict=True)
            ]
            yield Figure(f"{size:,}: of exact search's top {TOP}", float(np.mean(shares)))


class _View(NamedTuple):
    snapshot: Snapshot
    detections: list[Detection]
    tracks: list[int]  # of each detection


class _Rounds:
    def __init__(self, memory: Memory, seconds: float) -> None:
        self._memory, self._seconds = memory, seconds
        self._random = np.random.default_rng(0)
        self._views = [self._view(id, snapshot) for id, snapshot in memory.log.between(Snapshot)]
        tracks = memory.store.value("SELECT max(track) FROM states") + 1
        width = len(memory.store.value("SELECT vector FROM detections"))
        self._changes = np.zeros((tracks, width), np.float32)
        self._done = 1

    def extend_to(self, snapshots: int) -> None:
        for number in range(self._done, math.ceil(snapshots / len(self._views))):
            changed = self._random.random(len(self._changes)) < CHANGED
            self._changes[changed] = CHANGE * self._directions(int(changed.sum()))
            with self._memory.batch():
                for view in self._views:
                    self._repeat(view, view.snapshot.stamp + number * self._seconds)
            self._done = number + 1

    def _view(self, id: int, snapshot: Snapshot) -> _View:
        tracks = {state.id % PER_FACT: state.track for state in self._memory.beliefs.states.of_entry(id)}
        found = self._memory.vision.detections.of(id) or []
        return _View(snapshot, found, [tracks.get(number, 0) for number in range(len(found))])

    def _repeat(self, view: _View, stamp: float) -> None:
        snapshot = view.snapshot.model_copy(update={"stamp": stamp, "id": ""})
        id = self._memory.log.append(snapshot, picture(THUMBNAIL))
        assert id is not None
        steps = self._changes[view.tracks] + JITTER * self._directions(len(view.tracks))
        seen = [
            each._replace(vector=unit(each.vector + step))
            for each, step in zip(view.detections, steps, strict=True)
        ]
        self._memory.vision.detections.put(id, seen)
        self._memory.beliefs.learn(id, snapshot)

    def _directions(self, count: int) -> Vectors:
        return unit(self._random.standard_normal((count, self._changes.shape[1]), np.float32))


def _exact(memory: Memory, descriptions: list[Description]) -> Iterator[list[int]]:
    """For each phrase, the tracks of the detections nearest to it, out of all that are in any."""
    tracks, scores = [], []
    cursor = memory.store.db.execute("SELECT track, vector FROM detections JOIN states USING (id)")
    while rows := cursor.fetchmany(20_000):
        vectors = unit(unpack([vector for _, vector in rows]).astype(np.float32))
        tracks += [track for track, _ in rows]
        scores.append(np.stack([(vectors @ each.vectors.T).max(axis=1) for each in descriptions]))
    for row in np.concatenate(scores, axis=1):
        yield [tracks[index] for index in np.argpartition(-row, TOP)[:TOP]]
