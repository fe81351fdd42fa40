"""What one snapshot shows, and what it shows to be absent."""

import math
from functools import cached_property

import numpy as np

from tagmem_ros.perception.geometry import Camera
from tagmem_ros.perception.placing import FRONT, readings
from tagmem_ros.perception.scene import FARTHEST, Scene, scene_of
from tagmem_ros.store.detections import WHOLE, Detection, Detections, Region
from tagmem_ros.store.log import Depth, Log
from tagmem_ros.store.places import Places
from tagmem_ros.store.records import Point, Snapshot

# Cosines at which a detection in an object's spot shows it, and at which it may.
SHOWS, MAY_SHOW = 0.8, 0.7
# How much likelier an empty view is if the object has gone, by the pixels that it would have spanned.
TELLING = (18, 30, 50), (1.0, 3.0, 14.0)
TELLING_WITHOUT_GEOMETRY = 2.5
FEATURELESS = 20  # the detail below which a picture is blocked, blinded or smeared
FAINT = -3.2  # objectness below which the detector often misses what is there
FLAT = 0.02  # metres of height, below which depth cannot tell a thing from its table
FLAT_DOUBT = 1.5  # about such a thing, where it has no window of its own. Each 1 halves the evidence.
DRIFT = 0.06  # metres by which two poses typically disagree
EMPTY = -0.4  # the doubt about a place that the camera sees through
# And about a small thing's, by the readings within its bounds for each in the middle of its box.
FILLING = (0.05, 0.5, 1.5), (EMPTY, 0.0, 1.0)
NOWHERE = (0.0, 0.0, 1e6)  # the spot of all that has no position
MARGIN = 0.3  # of the picture, by which an error of pose may bring something into it


_COVERED = np.reshape(
    np.meshgrid(np.linspace(0, 1, 5), np.linspace(0, 1, 3), np.linspace(0.3, FARTHEST, 6)), (3, -1)
)


class Sight:
    """It reads no more than it is asked about. Until the snapshot is indexed, it tells of nothing."""

    def __init__(self, id: int, snapshot: Snapshot, given: Places, log: Log, stored: Detections) -> None:
        self.id, self.is_indexed = id, stored.is_indexed(id)
        self.camera = Camera.of(snapshot) if self.is_indexed else None
        self._snapshot, self._given, self._log, self._stored = snapshot, given, log, stored

    @cached_property
    def detections(self) -> list[Detection]:
        return self._stored.of(self.id) or []

    @cached_property
    def scene(self) -> Scene:
        return scene_of(self._snapshot, self._given if self.is_indexed else Places())

    def coverage(self) -> list[Point]:
        """Points all over what the camera can see."""
        return list(self.camera.unproject(*_COVERED).tolist()) if self.camera else []

    def may_show(self, position: Point | None) -> bool:
        if position is None or self.camera is None:
            return True
        across, down = self.camera.project_one(position)
        return -MARGIN < across < 1 + MARGIN and -MARGIN < down < 1 + MARGIN

    def near(self, thing: Detection) -> dict[int, Detection]:
        """The detections that may be in its spot, by number. Without a position, those that have none."""
        at, own = thing.position or NOWHERE, thing.radius
        return {
            number: self.detections[number]
            for number, (spot, radius) in enumerate(self._spots)
            if math.dist(spot, at) <= max(radius, own)
        }

    def showing(self, thing: Detection, least: float = SHOWS) -> list[Detection]:
        """The detections in its very place that look like it."""
        alike = (each for each in self.near(thing).values() if thing.vector @ each.vector >= least)
        return [each for each in alike if self._is_in_place(each, thing)]

    def absence(self, thing: Detection) -> float:
        """How much likelier this picture is if the thing is not there than if it is. 0 if it shows it."""
        if self.showing(thing, MAY_SHOW) or not self.is_indexed:
            return float(not self.showing(thing))
        if self._stored.is_thinned(self.id):
            return self._stored.absence(self.id, thing)
        if self._snapshot.detail is not None and self._snapshot.detail < FEATURELESS:
            return 1.0
        if thing.position is None or self.camera is None:
            is_comparable = (
                not self.scene.has_surfaces and self._snapshot.reason != "period" and thing.region != WHOLE
            )
            return TELLING_WITHOUT_GEOMETRY if is_comparable else 1.0
        expected = projected(thing, self.camera)
        telling = float(np.interp(expected.pixels, *TELLING)) if _is_well_within(expected.region) else 1.0
        if telling == 1 or not self._searched(thing):
            return 1.0
        doubts = float(thing.objectness < FAINT)
        if self._depth is None:  # something large may hide it
            doubts += any(each.region.area > 3 * expected.region.area for each in self.near(thing).values())
        else:
            doubts += self._doubt_by_depth(self._depth, thing, expected.region)
        return float(telling ** (0.5**doubts))

    def _searched(self, thing: Detection) -> bool:
        """Whether the detector looks well at the place of a thing. Only depth shows the walls."""
        if self.scene.has_surfaces:
            return self.scene.watches(thing)
        return not thing.surface or self._depth is not None

    def _doubt_by_depth(self, depth: Depth, thing: Detection, region: Region) -> float:
        """Endless if its place is hidden or still filled, and below 0 if it is plainly empty."""
        assert self.camera and thing.position
        measured = readings(depth, region, 0.5)[2]
        if np.count_nonzero(measured) < measured.size / 2:  # a shiny table, or something right at the lens
            return 1.0 if self.scene.has_surfaces and np.count_nonzero(depth) > depth.size / 3 else math.inf
        ahead = self.camera.ahead(thing.position)
        if ahead > FARTHEST or np.median(measured[measured > 0]) < ahead - thing.radius:
            return math.inf
        if not thing.extent or thing.extent[2] < FLAT:
            return 0.0 if self.scene.has_surfaces else FLAT_DOUBT
        is_bulky = thing.extent[2] > 2 * DRIFT and min(thing.extent) > 1.5 * DRIFT  # no drift hides it
        if is_bulky and np.percentile(measured[measured > 0], FRONT) < ahead + DRIFT / 2:
            return math.inf
        if is_bulky and self.scene.has_surfaces:
            return EMPTY
        u, v, z = readings(depth, region, 1 + 2 * DRIFT / ahead * self.camera.focus[0] / region.width)
        offsets = self.camera.unproject(u[z > 0], v[z > 0], z[z > 0]) - thing.position
        is_within = (np.abs(offsets) <= np.array(thing.extent) / 2 + (DRIFT, DRIFT, DRIFT / 2)).all(axis=1)
        # What it stood on stays, so its lowest quarter does not count.
        filled = np.count_nonzero(is_within & (offsets[:, 2] > -thing.extent[2] / 4)) / measured.size
        doubt = float(np.interp(filled, *FILLING))
        # Without a window of its own, the detector misses so much that only depth can tell.
        return doubt if self.scene.has_surfaces or doubt < 0 else math.inf

    def _is_in_place(self, found: Detection, thing: Detection) -> bool:
        """A twin beside it is not the thing."""
        if not (self.camera and found.position and thing.position):
            return True
        size = thing.distance * max(thing.region.width, thing.region.height) / self.camera.focus[0]
        return math.dist(found.position, thing.position) <= max(size, 0.6 * found.radius)

    @cached_property
    def _spots(self) -> list[tuple[Point, float]]:
        return [(each.position or NOWHERE, each.radius) for each in self.detections]

    @cached_property
    def _depth(self) -> Depth | None:
        return self._log.depth(self.id)


def projected(thing: Detection, camera: Camera) -> Detection:
    """As another camera would show a thing that has a position. Without depth, that is of its foot."""
    assert thing.position
    (u, v), distance = camera.project_one(thing.position), camera.distance(thing.position)
    scale = thing.distance / distance
    across, down = thing.region.width * scale / 2, thing.region.height * scale / 2
    v -= 0.0 if thing.extent else 0.6 * down
    region = Region(u - across, v - down, u + across, v + down)
    return thing._replace(region=region, distance=distance, pixels=scale * thing.pixels)


def _is_well_within(region: Region) -> bool:
    """Some of its top or its foot may be cut off."""
    left, top, right, bottom = region
    return left > 0.02 and right < 0.98 and top > -0.3 * region.height and bottom < 0.96 + 0.2 * region.height
