"""Visual search as snapshots pile up.

Indexing a week's pictures would take days. So the sample house is indexed once, and its sightings are written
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
from tagmem_ros.facts.records import Snapshot
from tagmem_ros.memory import Memory, Settings
from tagmem_ros.models.runtime import Vectors, unit
from tagmem_ros.vision import local_models
from tagmem_ros.vision.description import Description
from tagmem_ros.vision.search import SPOTS, Search
from tagmem_ros.vision.sightings import Sighting, Sightings, unpack
from tagmem_ros.vision.spots import Spots

SIZES = (2_000, 20_000, 100_000)
CHANGED = 0.2  # of the objects, in each round
CHANGE = 0.8  # the length of the step to a look-alike, whose cosine to the original is then 0.78
JITTER = 0.1  # the same between two sightings of one object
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
        sightings, spots = Sightings(memory.store), Spots(memory.store)
        encoder = local_models.encoder(settings.vision.image_model, settings.vision.threads)
        descriptions = [Description(encoder, phrase) for phrase in PHRASES]
        search = Search(memory.log, sightings, spots)
        rounds = _Rounds(memory, sightings, loop.seconds)
        for size in map(bench.size, SIZES):
            rounds.extend_to(size)
            timed(search.stays, descriptions)  # encodes all that the phrases need, and reads the new spots
            times = timed(search.stays, descriptions)
            yield Figure(f"{size:,}: spots", memory.store.value("SELECT count(*) FROM spots"))
            nearest = timed(lambda description: spots.nearest(description.vectors, SPOTS), descriptions)
            yield Figure(f"{size:,}: nearest spots, median", percentile(nearest), "ms")
            yield Figure(f"{size:,}: search, median", percentile(times), "ms")
            yield Figure(f"{size:,}: search, slowest", percentile(times, 100), "ms")
            yield Figure(f"{size:,}: resident memory", resident_mb(), "MB")
            shares = [
                np.isin(best, spots.nearest(description.vectors, SPOTS)).mean()
                for description, best in zip(descriptions, _exact(memory, descriptions), strict=True)
            ]
            yield Figure(f"{size:,}: of exact search's top {TOP}", float(np.mean(shares)))


class _View(NamedTuple):
    snapshot: Snapshot
    cells: set[str]
    spots: list[int]  # of each sighting
    sightings: list[Sighting]


class _Rounds:
    def __init__(self, memory: Memory, sightings: Sightings, seconds: float) -> None:
        self._memory, self._sightings, self._seconds = memory, sightings, seconds
        self._random = np.random.default_rng(0)
        self._views = [self._view(snapshot) for snapshot in sightings.snapshots()]
        spots = memory.store.value("SELECT max(id) FROM spots") + 1
        width = len(memory.store.value("SELECT vector FROM spots"))
        self._changes = np.zeros((spots, width), np.float32)
        self._done = 1

    def extend_to(self, snapshots: int) -> None:
        for number in range(self._done, math.ceil(snapshots / len(self._views))):
            changed = self._random.random(len(self._changes)) < CHANGED
            self._changes[changed] = CHANGE * self._directions(int(changed.sum()))
            with self._memory.batch():
                for view in self._views:
                    self._repeat(view, view.snapshot.stamp + number * self._seconds)
            self._done = number + 1

    def _view(self, id: int) -> _View:
        db, snapshot = self._memory.store.db, self._memory.log.get(Snapshot, id)
        assert snapshot
        cells = {cell for (cell,) in db.execute("SELECT cell FROM views WHERE snapshot = ?", (id,))}
        spots = [
            spot for (spot,) in db.execute("SELECT spot FROM sightings WHERE snapshot = ? ORDER BY id", (id,))
        ]
        return _View(snapshot, cells, spots, self._sightings.in_snapshot(id))

    def _repeat(self, view: _View, stamp: float) -> None:
        id = self._memory.log.append(
            view.snapshot.model_copy(update={"stamp": stamp, "id": ""}), picture(THUMBNAIL)
        )
        assert id is not None
        steps = self._changes[view.spots] + JITTER * self._directions(len(view.spots))
        seen = [
            each._replace(snapshot=id, stamp=stamp, vector=unit(each.vector + step))
            for each, step in zip(view.sightings, steps, strict=True)
        ]
        self._sightings.add(id, stamp, view.cells, seen)

    def _directions(self, count: int) -> Vectors:
        return unit(self._random.standard_normal((count, self._changes.shape[1]), np.float32))


def _exact(memory: Memory, descriptions: list[Description]) -> Iterator[list[int]]:
    """For each phrase, the spots of the sightings nearest to it, out of every sighting there is."""
    spots, scores = [], []
    cursor = memory.store.db.execute("SELECT spot, vector FROM sightings")
    while rows := cursor.fetchmany(20_000):
        vectors = unit(unpack([vector for _, vector in rows]).astype(np.float32))
        spots += [spot for spot, _ in rows]
        scores.append(np.stack([(vectors @ each.vectors.T).max(axis=1) for each in descriptions]))
    for row in np.concatenate(scores, axis=1):
        yield [spots[index] for index in np.argpartition(-row, TOP)[:TOP]]
