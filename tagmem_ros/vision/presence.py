"""Change: whether other views of a stay's place show it, or show that it is not there."""

import math
from collections import defaultdict
from functools import lru_cache

import numpy as np

from tagmem_ros.facts.log import Log
from tagmem_ros.facts.records import Snapshot
from tagmem_ros.vision.geometry import WHOLE, Camera
from tagmem_ros.vision.sightings import Sighting, Sightings
from tagmem_ros.vision.stays import ALIKE, Stay

VIEWS = 16  # that are read on each side of a stay
PRIOR = 0.2  # odds that an object has gone, before looking
ONE_LOOK = 2.0  # seconds within which views fail together, if they fail
# How much likelier an empty view is if the object has gone, by the pixels that it would have spanned.
TELLING = (18, 30, 50), (1.0, 3.0, 14.0)
TELLING_WITHOUT_GEOMETRY = 2.5


class Presence:
    """For one search."""

    def __init__(self, log: Log, sightings: Sightings) -> None:
        self._log = log
        self._sightings = sightings
        self._view = lru_cache(maxsize=None)(self._read_view)

    def weigh(self, stay: Stay) -> None:
        """Sets `gone` and `new`, and stretches the stay over views too poor for a search to find."""
        cell = stay.clearest.cell
        later = self._sightings.views(cell, stay.last, math.inf, VIEWS)
        stay.gone, last = self._absence(stay, later)
        earlier = self._sightings.views(cell, -1.0, stay.first, VIEWS)[::-1]
        stay.new, first = self._absence(stay, earlier)
        stay.first, stay.last = stay.first if first is None else first, stay.last if last is None else last

    def _absence(self, stay: Stay, views: list[tuple[int, float]]) -> tuple[float, float | None]:
        """Going through views towards a stay: the chance that it was absent, and the first to show it."""
        looks: list[tuple[float, float]] = []
        shown = None
        around = defaultdict(list)
        for sighting in self._sightings.near([view for view, _ in views], stay.position, stay.distance):
            around[sighting.snapshot].append(sighting)
        for snapshot_id, stamp in views:
            near = around[snapshot_id]
            if any(_shows(stay, sighting) for sighting in near):
                shown = stamp
                break
            snapshot, camera = self._view(snapshot_id)
            ratio = _telling(stay, snapshot, camera, near) if snapshot else 1.0
            if looks and abs(stamp - looks[-1][0]) <= ONE_LOOK:
                ratio = max(ratio, looks.pop()[1])
            looks.append((stamp, ratio))
        ratio = math.prod(sorted((ratio for _, ratio in looks), reverse=True)[:3])
        return (1 - 1 / (1 + PRIOR * (ratio - 1))), shown

    def _read_view(self, snapshot_id: int) -> tuple[Snapshot | None, Camera | None]:
        snapshot = self._log.get(Snapshot, snapshot_id)
        return snapshot, Camera.of(snapshot) if snapshot else None


def _shows(stay: Stay, sighting: Sighting) -> bool:
    is_twin = sighting.snapshot in stay.boxes
    return not is_twin and float(stay.vector @ sighting.vector) >= ALIKE + 0.06


def _telling(stay: Stay, snapshot: Snapshot, camera: Camera | None, near: list[Sighting]) -> float:
    """How much likelier a view without the object is if it is not there than if it is."""
    seen = stay.clearest
    if stay.position is None or camera is None:
        is_comparable = seen.place.surface and snapshot.reason != "period" and seen.box != WHOLE
        return TELLING_WITHOUT_GEOMETRY if is_comparable else 1.0
    scale = seen.distance / camera.distance(stay.position)
    across, up = seen.box.width * scale / 2, seen.box.height * scale
    u, v = camera.project_one(stay.position)
    if not (across + 0.02 < u < 0.98 - across and 0.5 * up < v < 0.96):
        return 1.0
    ratio = float(np.interp(seen.pixels * scale, *TELLING))
    # What the detector barely sees it often misses, and something large may hide it.
    is_faint = seen.objectness < -3.2
    is_hidden = max((each.box.area for each in near), default=0.0) > 3 * seen.box.area * scale**2
    return float(ratio ** (0.5 ** (is_faint + is_hidden)))
