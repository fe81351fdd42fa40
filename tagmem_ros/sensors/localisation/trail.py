"""Where the robot has been in the map frame, and by its odometry. A pose is a row of x, y and yaw."""

import math
from bisect import bisect_left, bisect_right

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tagmem_ros.store.records import Pose

STEP = 0.1  # seconds between the rows that are kept
MAX_STEPS = 300_000  # eight hours
DENSE = 1.05  # seconds between two poses, up to which the way between them is known
REACH = 2.0  # metres ahead of the base, at which a turn is weighed against a shift

Array = NDArray[np.float64]
STAMP, BEST, ODOMETRY, ERROR = 0, slice(1, 4), slice(4, 7), 7
"""The columns of a trail. The best pose is the one that was believed, until it is corrected."""


class Trail:
    def __init__(self) -> None:
        self._rows, self._count = np.empty((MAX_STEPS, 8)), 0

    def add(self, stamp: float, believed: Array, odometry: Array, error: float) -> Array:
        """Gives the new row."""
        if self._count == MAX_STEPS:
            self.drop_before(self._rows[MAX_STEPS // 10, STAMP])
        self._rows[self._count] = stamp, *believed, *odometry, error
        self._count += 1
        return np.asarray(self._rows[self._count - 1])

    @property
    def end(self) -> float:
        return float(self._rows[self._count - 1, STAMP]) if self._count else -math.inf

    def between(self, since: float, until: float = math.inf) -> Array:
        """The rows themselves, so that they can be corrected."""
        rows = self._rows[: self._count]
        return rows[bisect_left(rows[:, STAMP], since) : bisect_right(rows[:, STAMP], until)]

    def drop_before(self, stamp: float) -> None:
        kept = self.between(stamp).copy()
        self._rows[: len(kept)], self._count = kept, len(kept)


def row(pose: Pose) -> Array:
    return np.array([pose.x, pose.y, pose.yaw])


def pose(row: Array) -> Pose:
    return Pose(x=row[0], y=row[1], yaw=row[2])


def then(first: Array, second: Array) -> Array:
    """As `Pose.then`."""
    (x, y, yaw), (ahead, left, turn) = first.T, second.T
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.stack([x + cos * ahead - sin * left, y + sin * ahead + cos * left, yaw + turn], axis=-1)


def inverse(poses: Array) -> Array:
    x, y, yaw = poses.T
    return np.stack([-x * np.cos(yaw) - y * np.sin(yaw), x * np.sin(yaw) - y * np.cos(yaw), -yaw], axis=-1)


def difference(poses: Array, others: Array) -> Array:
    change = poses - others
    change[..., 2] = (change[..., 2] + math.pi) % math.tau - math.pi
    return change


def apart(poses: Array, others: Array) -> Array:
    """Metres by which what lies REACH ahead may differ."""
    x, y, yaw = difference(poses, others).T
    return np.asarray(np.hypot(x, y) + REACH * np.abs(yaw))


def reckoned(rows: Array, anchor: Array) -> Array:
    """The poses of a trail's rows by odometry alone, from the best pose of one row."""
    return then(then(anchor[BEST], inverse(anchor[ODOMETRY])), rows[..., ODOMETRY])


def at(stamps: ArrayLike, times: Array, poses: Array) -> Array:
    """Between the poses of some times. It is NaN where those are too sparse to tell."""
    wanted = np.asarray(stamps, float)
    if not len(times):
        return np.full((len(wanted), 3), np.nan)
    after = np.searchsorted(times, wanted)
    before, after = (after - 1).clip(min=0), after.clip(max=len(times) - 1)
    gap, early, late = times[after] - times[before], abs(wanted - times[before]), abs(times[after] - wanted)
    is_dense = (gap > 0) & (gap <= DENSE)
    share = np.where(is_dense, early / np.where(is_dense, gap, 1), late < early)
    found = poses[before] + share[:, None] * difference(poses[after], poses[before])
    return np.where((is_dense | (np.minimum(early, late) <= 2 * STEP))[:, None], found, np.nan)
