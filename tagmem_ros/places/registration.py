"""Whether two occupancy grids show one floor, and how the one lies in the other.

Walls are compared, and furniture is not. The turns that are tried come from the directions of the walls, the
shifts from a correlation, and each of the best is then refined by iterative closest points.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from tagmem_ros.places.survey.segmentation import FURNITURE, free_floor
from tagmem_ros.store.grid import OCCUPIED, Grid
from tagmem_ros.store.records import Pose

# Metres.
NEAR = 0.25  # between two maps' places for one wall
SOFA, THICK = 2.5, 0.35  # the most length and the least depth of furniture that stands against a wall
TELLING = 40.0  # of wall, from which a part of a floor is not taken for a part of another

SAME = 0.08  # metres of wall that two maps of one floor dispute, at most, for each that they share
WHOLE, MOST = 0.8, 0.6  # the shares of a map's walls, with which another shows all of it, and most of it
STEADY = 0.15  # metres by which a new origin must move a wall, to be another
RIVAL = 0.93  # of the best fit's score, from which another fit is as good
ALIKE = 0.995  # the same for two floors that lie where they did before
TURNS, SHIFTS = 8, 3  # that are tried
SIDE = 256  # cells along the larger map, at most, in the correlation
POINTS = 600  # of wall, that are used for refining

Points = NDArray[np.float64]


class Fit(NamedTuple):
    origin: Pose  # of the new map's frame, in the old one's
    shared: float  # metres of wall that both show
    disputed: float  # and that one shows where the other is free
    overlap: tuple[float, float]  # the shares of the new map's walls, and of the old one's, that both show

    @property
    def score(self) -> float:
        return self.shared - 4 * self.disputed

    @property
    def is_telling(self) -> bool:
        return self.shared >= TELLING or (self.overlap[0] >= WHOLE and self.overlap[1] >= MOST)

    def holds(self, tolerance: float = SAME) -> bool:
        return self.disputed <= tolerance * self.shared and max(self.overlap) >= 0.5


class Plan:
    """A grid's walls, as points along their faces."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._free = free_floor(grid)[1:-1, 1:-1]
        walls = ((grid.cells == OCCUPIED) & ~self._free).astype(np.uint8)
        beside = cv2.dilate(walls, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > 0
        self._faces = np.nonzero(beside & self._free)
        self.walls = grid.centres(np.column_stack(self._faces[::-1]))
        self.length = len(self.walls) * grid.resolution

    def fit(self, old: Plan, origin: Pose) -> Fit:
        """With this plan's frame at an origin in the old one's."""
        if not (self.length and old.length):  # open ground contradicts nothing
            return Fit(origin, 0.0, 0.0, (1.0, 0.0))
        (new_share, built), (old_share, gone) = self._against(old, origin), old._against(self, origin.inverse)
        shared = min(new_share * self.length, old_share * old.length)
        return Fit(origin, shared, built + gone, (new_share, old_share))

    def refined(self, old: Plan, start: Pose, *, least: float = STEADY) -> Fit:
        """The origin stays as it is, unless a better one moves some wall by the `least` metres."""
        points, origin = self.walls[:: len(self.walls) // POINTS + 1], start
        for reach in np.geomspace(4 * NEAR, NEAR / 2, 25) if old.length and self.length else ():
            apart, nearest = old._tree.query(origin.apply(points), distance_upper_bound=reach)
            if (is_near := np.isfinite(apart)).sum() > 2:
                origin = _rigid(points[is_near], old.walls[nearest[is_near]])
        return self.fit(old, origin if self.apart(origin, start) >= least else start)

    def search(self, old: Plan) -> list[Fit]:
        """Each way in which this plan fits the old one."""
        starts = self._starts(old) if self.length and old.length else ()
        return [fit for start in starts if (fit := self.refined(old, start, least=0.0)).holds()]

    def apart(self, origin: Pose, other: Pose) -> float:
        """The most metres between a wall's places under two origins."""
        return float(
            np.linalg.norm(origin.apply(self.walls) - other.apply(self.walls), axis=1).max(initial=0)
        )

    def _against(self, other: Plan, origin: Pose) -> tuple[float, float]:
        """The share of its walls that the other plan has too, and the metres that stand on its free floor."""
        walls, cell = origin.apply(self.walls), self.grid.resolution
        is_shared = np.isfinite(other._tree.query(walls, distance_upper_bound=NEAR)[0])
        if is_shared.all():
            return 1.0, 0.0
        in_the_way = ~self._free & (other.grid.drawn_on(self.grid, origin.inverse, other._open, 0) > 0)
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(in_the_way.astype(np.uint8))
        long = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT]) * cell
        is_furniture = (long <= FURNITURE) | (long <= SOFA) & (stats[:, -1] * cell**2 >= THICK * long)
        built = cv2.dilate((in_the_way & ~is_furniture[pieces]).astype(np.uint8), np.ones((3, 3), np.uint8))
        return float(is_shared.mean()), float(built[self._faces].sum()) * cell

    def _starts(self, old: Plan) -> Iterator[Pose]:
        cell = max(NEAR, *(float(np.ptp(each.walls, axis=0).max()) / SIDE for each in (self, old)))
        votes = np.fft.irfft(np.fft.rfft(old._facings) * np.fft.rfft(self._facings).conj())
        peaks = np.flatnonzero(votes == scipy.ndimage.maximum_filter1d(votes, 21, mode="wrap"))
        corner, old_walls, old_gain = old._raster(Pose(x=0, y=0), cell)
        found = []
        for yaw in peaks[np.argsort(-votes[peaks])[:TURNS]] * math.tau / len(votes):
            own, walls, gain = self._raster(Pose(x=0, y=0, yaw=yaw), cell)
            scores = scipy.signal.correlate(old_gain, walls) + scipy.signal.correlate(old_walls, gain)
            tops = np.argwhere(scores == scipy.ndimage.maximum_filter(scores, 9))
            for top in tops[np.argsort(-scores[tuple(tops.T)])[:SHIFTS]]:
                x, y = corner - own + (top + 1 - walls.shape) * cell
                found.append((scores[tuple(top)], Pose(x=x, y=y, yaw=math.remainder(yaw, math.tau))))
        best = max(score for score, _ in found)
        return (start for score, start in found if score > 0.7 * best > 0)

    def _raster(self, origin: Pose, cell: float) -> tuple[Points, NDArray[np.float32], NDArray[np.float32]]:
        """Its corner; the cells with a wall; and what another plan's wall gains or loses in each cell."""
        walls = origin.apply(self.walls)
        corner = walls.min(axis=0) - cell
        at = ((walls - corner) / cell).astype(int)
        is_wall = np.zeros(at.max(axis=0) + 2, np.float32)
        is_wall[tuple(at.T)] = 1
        centres = origin.inverse.apply(corner + (np.argwhere(is_wall >= 0) + 0.5) * cell)
        is_free = self.grid.at(centres, self._open, 0).reshape(is_wall.shape) > 0
        is_near = cv2.dilate(is_wall, np.ones((3, 3), np.uint8)) > 0
        return corner, is_wall, np.where(is_near, (1 + is_wall) / 2, -1.0 * is_free).astype(np.float32)

    @cached_property
    def _facings(self) -> NDArray[np.float64]:
        """How much wall faces each half degree."""
        smooth = cv2.GaussianBlur(self._free.astype(np.float32), (0, 0), max(0.15 / self.grid.resolution, 1))
        up, right = (each[self._faces] for each in np.gradient(smooth))
        angles = (np.arctan2(up, right) + self.grid.origin.yaw + math.pi / 720) % math.tau
        counts = np.histogram(angles, 720, (0, math.tau))[0]
        return np.asarray(scipy.ndimage.gaussian_filter1d(counts.astype(float), 2, mode="wrap"))

    @cached_property
    def _open(self) -> NDArray[np.uint8]:
        """The free floor that is not NEAR anything else."""
        clearance = cv2.distanceTransform(np.pad(self._free, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        return (clearance * self.grid.resolution > NEAR).astype(np.uint8)

    @cached_property
    def _tree(self) -> scipy.spatial.KDTree:
        return scipy.spatial.KDTree(self.walls)


def recognise(
    new: Plan, known: Mapping[str, Plan], usual: Sequence[tuple[str, Pose]] = ()
) -> tuple[str, Pose] | None:
    """The floor that a plan shows, with its origin there. None unless just one way of fitting is the best.

    The `usual` floors and origins, the likeliest first, need only fit as well as any other.
    """
    expected = [(new.refined(known[name], origin), name, origin) for name, origin in usual]
    likely = [
        (fit, name)
        for fit, name, origin in expected
        if fit.holds() and max(fit.overlap) >= WHOLE and new.apart(fit.origin, origin) <= 2 * NEAR
    ]
    is_evident = any(min(fit.overlap) >= RIVAL for fit, _ in likely)
    found = [] if is_evident else [(fit, name) for name, old in known.items() for fit in new.search(old)]
    found = sorted((each for each in found if each[0].is_telling), key=lambda each: -each[0].score)
    best = max((fit.score for fit, _ in likely + found), default=0.0)
    likely = [(fit, name) for fit, name in likely if fit.score >= ALIKE * max(e.score for e, _ in likely)]
    likely, found = ([each for each in fits if each[0].score >= RIVAL * best] for fits in (likely, found))
    # A symmetric floor fits two ways. Axes that are parallel to the old ones are no chance.
    unturned = [
        (fit, name) for fit, name in found if abs(fit.origin.yaw) < 0.02 and min(fit.overlap) >= WHOLE
    ]
    if not (fits := likely[:1] or unturned or found):
        return None
    origin, floor = fits[0][0].origin, fits[0][1]
    is_alone = all(name == floor and new.apart(fit.origin, origin) <= 4 * NEAR for fit, name in fits)
    return (floor, origin) if is_alone else None


def _rigid(points: Points, targets: Points) -> Pose:
    """The move that brings them nearest."""
    (x, y), (u, v) = (points - points.mean(axis=0)).T, (targets - targets.mean(axis=0)).T
    turn = Pose(x=0, y=0, yaw=math.atan2((x * v - y * u).sum(), (x * u + y * v).sum()))
    dx, dy = targets.mean(axis=0) - turn.apply(points.mean(axis=0))
    return Pose(x=dx, y=dy, yaw=turn.yaw)
