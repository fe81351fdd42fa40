"""From an occupancy grid to the outlines of rooms.

The distance to the nearest wall is a landscape with a hill in each room and a pass in each door. A watershed
cuts it at every pass, and the cuts that are no doors are undone.
"""

import itertools
import logging
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
import scipy  # it loads each part when that is first used, as skimage does
import skimage
from numpy.typing import NDArray
from shapely import Polygon

from tagmem_ros.store.grid import FREE, UNKNOWN, Grid

# Metres.
FURNITURE = 0.9  # across what stands free in a room, and is no wall
WIDEST_DOOR = 2.4
NARROWEST_ROOM = 0.9
RECESS = 1.0  # the depth of what stands against a wall and hides the floor

NECK, PER_METRE = 0.7, 0.1  # the share of its rooms' width that a door has at most, less if over a metre
SMALLEST, CLOSET = 1.5, 4.0  # square metres
DEEP = 1.5  # squares on its opening that a room as small as a closet must hold
MAX_ROOMS, MAX_CORNERS = 1000, 500

Labels = NDArray[np.int32]

logger = logging.getLogger(__name__)


class _Side(NamedTuple):
    width: float
    area: float


class _Pass(NamedTuple):
    width: float  # of the widest way through
    length: float  # of the whole border


def outlines(grid: Grid) -> list[Polygon]:
    """The largest first. One that rings others holds them."""
    free = free_floor(grid)
    clearance = cv2.distanceTransform(free.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    clearance = np.asarray(clearance * grid.resolution, np.float32)
    labels = _basins(clearance, grid.resolution)
    for belong_together in (_have_no_door, _one_is_a_nook):
        labels = _joined(labels, clearance, grid.resolution, belong_together)
    if _is_outside_free(grid):
        labels = _indoors(labels, clearance, grid.resolution)
    corners = _traced(labels, free, grid.resolution)
    return [Polygon(grid.centres(each - 1).round(2)) for each in corners if len(each) >= 3]


def free_floor(grid: Grid) -> NDArray[np.bool_]:
    """With what furniture stands on, and with one more cell on each side."""
    free, cell = np.pad(grid.cells == FREE, 1), grid.resolution
    _, islands, stats, _ = cv2.connectedComponentsWithStats((~free).astype(np.uint8))
    is_small = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) * cell <= FURNITURE
    is_small[islands[0, 0]] = False  # the outside
    return np.asarray(free | is_small[islands])


def _is_outside_free(grid: Grid) -> bool:
    """A map server may serve every unknown cell as free. Then the grid's edge is mostly free."""
    cells = grid.cells
    edge = np.concatenate([cells[0], cells[-1], cells[:, 0], cells[:, -1]])
    return bool((edge == FREE).mean() > 0.5 and not (cells == UNKNOWN).any())


def _indoors(labels: Labels, clearance: NDArray[np.float32], cell: float) -> Labels:
    """Without the parts that reach the grid's edge, and those that are walled in, such as a shaft."""
    edge = np.concatenate([labels[1], labels[-2], labels[:, 1], labels[:, -2]])
    labels = np.where(np.isin(labels, edge), 0, labels)
    has_door = [each for pair, _ in _passes(labels, clearance, cell) for each in pair]
    return np.where(np.isin(labels, has_door), labels, 0) if has_door else labels


def _basins(clearance: NDArray[np.float32], cell: float) -> Labels:
    around = np.ones((2 * round(0.15 / cell) + 3,) * 2, np.uint8)
    is_peak = (clearance == cv2.dilate(clearance, around)) & (clearance >= NARROWEST_ROOM / 2)
    peaks = cv2.connectedComponents(is_peak.astype(np.uint8))[1]
    return np.asarray(skimage.segmentation.watershed(-clearance, peaks, mask=clearance > 0), np.int32)


def _joined(
    parts: Labels, clearance: NDArray[np.float32], cell: float, belong: Callable[[_Pass, _Side, _Side], bool]
) -> Labels:
    """Passes are taken from the widest down, so each is weighed against the whole of its two sides."""
    widths = np.zeros(parts.max() + 1, np.float32)
    np.maximum.at(widths, parts.ravel(), 2 * clearance.ravel())
    sides = list(map(_Side, widths.tolist(), (np.bincount(parts.ravel()) * cell**2).tolist()))
    rooms = scipy.cluster.hierarchy.DisjointSet(range(len(sides)))
    for (one, other), between in _passes(parts, clearance, cell):
        a, b = sides[rooms[one]], sides[rooms[other]]
        if belong(between, a, b) and rooms.merge(one, other):
            sides[rooms[one]] = _Side(max(a.width, b.width), a.area + b.area)
    return np.array([rooms[part] for part in range(len(sides))], np.int32)[parts]


def _have_no_door(between: _Pass, one: _Side, other: _Side) -> bool:
    share = NECK - PER_METRE * max(between.width - 1, 0)
    return between.width > min(WIDEST_DOOR, share * math.sqrt(one.width * other.width))


def _one_is_a_nook(between: _Pass, one: _Side, other: _Side) -> bool:
    """The corner behind a table is too small for a room, or too open."""
    square = between.length**2
    return min(one.area, other.area) < max(SMALLEST, square, min(DEEP * square, CLOSET))


def _passes(
    parts: Labels, clearance: NDArray[np.float32], cell: float
) -> list[tuple[tuple[int, int], _Pass]]:
    """Between each two neighbours, the widest first."""
    found: dict[tuple[int, int], _Pass] = {}
    for labels, widths in ((parts, 2 * clearance), (parts.T, 2 * clearance.T)):
        meet = (labels[:-1] != labels[1:]) & (labels[:-1] > 0) & (labels[1:] > 0)
        pairs = np.sort([labels[:-1][meet], labels[1:][meet]], axis=0).tolist()
        for a, b, width in zip(*pairs, np.minimum(widths[:-1], widths[1:])[meet].tolist(), strict=True):
            known = found.get((a, b), _Pass(0.0, 0.0))
            found[a, b] = _Pass(max(width, known.width), known.length + cell)
    return sorted(found.items(), key=lambda each: -each[1].width)


def _traced(labels: Labels, free: NDArray[np.bool_], cell: float) -> Iterator[NDArray[np.int32]]:
    """Each room's corners. It takes in the recesses of its bounding rectangle, where cupboards stand."""
    areas, boxes, reach = (
        np.bincount(labels.ravel()),
        scipy.ndimage.find_objects(labels),
        round(RECESS / cell),
    )
    largest = [label for label in np.argsort(-areas) if label and areas[label] * cell**2 >= SMALLEST]
    if len(largest) > MAX_ROOMS:
        logger.warning("the map has %d rooms; the largest %d are kept", len(largest), MAX_ROOMS)
    for label in largest[:MAX_ROOMS]:
        box = tuple(slice(max(side.start - reach, 0), side.stop + reach) for side in boxes[label - 1])
        own = (labels[box] == label).astype(np.uint8)
        rectangle = cv2.boxPoints(cv2.minAreaRect(_rim(own))).round().astype(np.int32)
        is_recess = cv2.fillConvexPoly(np.zeros_like(own), rectangle, (1,)).astype(bool) & ~free[box]
        is_recess &= cv2.distanceTransform(1 - own, cv2.DIST_L2, 3) <= reach
        rim = _rim(own | is_recess)
        simpler = (cv2.approxPolyDP(rim, 2.0**power, closed=True)[:, 0] for power in itertools.count())
        corners = next(each for each in simpler if len(each) <= MAX_CORNERS)
        yield np.asarray(corners + np.array([box[1].start, box[0].start]), np.int32)


def _rim(mask: cv2.typing.MatLike) -> cv2.typing.MatLike:
    return max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
