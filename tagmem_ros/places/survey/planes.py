"""From depth to horizontal planes: the level patches of each snapshot, then those of many as one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Polygon

from tagmem_ros.perception.geometry import Camera
from tagmem_ros.store.detections import Region
from tagmem_ros.store.log import Depth
from tagmem_ros.store.overviews import Patch

SIDE = 160  # pixels along the longer side, to which depth is thinned
BASELINE = 2  # pixels to each side over which a slope is measured
UPRIGHT = 0.9  # the least cosine between a patch's normal and the vertical
LEAST_PIXELS = 50
LEAST_READ = 0.2  # of the pixels around a hole

# Metres.
FARTHEST = 3.5
THICKNESS = 0.025  # above and below a patch's height
SAME_HEIGHT = 0.045  # between two views of one surface
GAP = 0.12  # in an outline, where something hid the surface
SHELF_GAP = 0.2  # what is less than this above a surface lies on it
NARROWEST = 0.12
SPIKE = 0.04  # half the width of what a wall at the same height adds to an outline

SMALLEST_PATCH, SMALLEST = 0.03, 0.08  # square metres
OVERLAP = 0.3  # of the smaller of two views of one surface

Mask = NDArray[np.bool_]
L = TypeVar("L", bound="Level")


@dataclass(eq=False)
class Level:
    """What many snapshots show of one level top."""

    height: float
    outline: Polygon
    patches: list[Patch]

    @property
    def has_room(self) -> bool:
        """For something to be put on it."""
        return bool(self.outline.area >= SMALLEST and self.outline.buffer(-NARROWEST / 2))


def patches(camera: Camera, depth: Depth) -> Iterator[Patch]:
    depth = _smoothed(depth)
    rows, columns = depth.shape
    u, v = np.meshgrid((np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows)
    ahead = np.where((depth > 0) & (depth <= FARTHEST), depth, np.nan)
    points = camera.unproject(u.ravel(), v.ravel(), ahead).reshape(rows, columns, 3)
    is_level = _is_level(points) & (points[..., 2] < camera.position[2])
    while is_level.sum() >= LEAST_PIXELS:
        heights = np.sort(points[is_level, 2])
        counts = np.searchsorted(heights, heights + THICKNESS) - np.arange(len(heights))
        if counts.max() < LEAST_PIXELS:
            return
        height = float(heights[counts.argmax() + counts.max() // 2])
        is_within = np.abs(points[..., 2] - height) <= THICKNESS
        yield from _outlined(is_within, is_level, points)
        is_level &= np.abs(points[..., 2] - height) > 1.5 * THICKNESS


def _smoothed(depth: Depth) -> Depth:
    """Thinned too. A dark top gives noisy readings with holes between, which their neighbours fill."""
    step = max(round(max(depth.shape) / SIDE), 1)
    total, read = (cv2.blur(each, (5, 5)) for each in (depth, (depth > 0).astype(np.float32)))
    filled = np.where((depth == 0) & (read > LEAST_READ), total / np.maximum(read, LEAST_READ), depth)
    return np.asarray(cv2.medianBlur(filled, 5), np.float32)[step // 2 :: step, step // 2 :: step]


def _is_level(points: NDArray[np.float64]) -> Mask:
    across, down = (np.roll(points, BASELINE, axis) - np.roll(points, -BASELINE, axis) for axis in (1, 0))
    normals = np.cross(across, down)
    return np.asarray(np.abs(normals[..., 2]) > UPRIGHT * np.linalg.norm(normals, axis=2))


def _outlined(is_within: Mask, is_level: Mask, points: NDArray[np.float64]) -> Iterator[Patch]:
    """No slope is measured at an edge, so a patch takes in the pixels around it that are as high."""
    core = (is_within & is_level).astype(np.uint8)
    mask = cv2.dilate(core, np.ones((2 * BASELINE + 1,) * 2, np.uint8)) * is_within
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        inside = cv2.drawContours(np.zeros_like(core), [contour], 0, (1,), cv2.FILLED) * core > 0
        if inside.sum() >= LEAST_PIXELS and len(contour) >= 3:
            outline = Polygon(points[contour[:, 0, 1], contour[:, 0, 0], :2]).buffer(0)
            outline = largest(outline.buffer(-SPIKE, quad_segs=2).buffer(SPIKE, quad_segs=2))
            if outline.area >= SMALLEST_PATCH:
                yield Patch(round(float(np.median(points[inside, 2])), 3), outline.simplify(0.02))


def furniture_box(camera: Camera, patch: Patch, base: float = 0.0) -> Region:
    """The part of the picture that shows a patch, and what is beneath it down to a height."""
    corners = shapely.get_coordinates(patch.outline.exterior)
    body = np.vstack([np.column_stack([corners, np.full(len(corners), z)]) for z in (base, patch.height)])
    seen = camera.project(body).clip(0, 1)
    return Region(*np.nanmin(seen, axis=0).tolist(), *np.nanmax(seen, axis=0).tolist())


def merged(seen: Sequence[Patch]) -> list[Level]:
    """The largest first."""
    levels = gathered([Level(patch.height, patch.outline, [patch]) for patch in seen], _absorb)
    for level in levels:
        closed = largest(level.outline.buffer(GAP, join_style="mitre").buffer(-GAP, join_style="mitre"))
        level.outline = Polygon(closed.exterior).simplify(0.04)
    return [each for each in levels if each.outline]


def gathered(parts: list[L], absorb: Callable[[list[L], L], bool]) -> list[L]:
    """Each part is offered to the larger ones, until none is taken any more."""
    wholes: list[L] = []
    for part in sorted(parts, key=lambda each: -each.outline.area):
        if not absorb(wholes, part):
            wholes.append(part)
    return gathered(wholes, absorb) if len(wholes) < len(parts) else wholes


def _absorb(wholes: list[Level], part: Level) -> bool:
    near = [each for each in wholes if abs(each.height - part.height) <= SAME_HEIGHT]
    shared = shapely.area(shapely.intersection([each.outline for each in near], part.outline))
    if not near or shared.max() < OVERLAP * part.outline.area:
        return False
    whole = near[shared.argmax()]
    whole.outline = largest(whole.outline.union(part.outline)).simplify(0.01)
    whole.patches += part.patches
    whole.height = float(np.median([each.height for each in whole.patches]))
    return True


def lies_on(upper: Level, lower: Level) -> bool:
    """As the top of a book or a box does."""
    if not -SAME_HEIGHT < upper.height - lower.height < SHELF_GAP or upper.outline.area >= lower.outline.area:
        return False
    return bool(lower.outline.convex_hull.intersection(upper.outline).area > upper.outline.area / 2)


def largest(shape: shapely.Geometry) -> Polygon:
    """Of its polygons."""
    parts = [part for part in shapely.get_parts(shape) if isinstance(part, Polygon)]
    return max(parts, key=lambda part: part.area, default=Polygon())
