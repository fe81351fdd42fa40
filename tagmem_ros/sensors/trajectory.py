"""Loop closure: SLAM's corrected path tells by how much each old pose was off."""

import math
from array import array
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors import decode
from tagmem_ros.sensors.transforms import Transforms
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Action, Fact, Naming, Pose, Snapshot

STEP = 0.1  # seconds between the poses that are kept, as they were believed at the time
MAX_STEPS = 300_000  # eight hours
DENSE = 1.05  # seconds between two poses, up to which the way between them is known
SLIGHT = 0.03  # metres by which a correction must move what lies REACH ahead, to be worth its work
REACH = 2.0

Poses = NDArray[np.float64]
"""Rows of stamp, x, y and yaw, in order of time."""


class Trajectory:
    """A path has a pose only now and then. Between two of them, odometry is trusted."""

    def __init__(self, log: Log, transforms: Transforms) -> None:
        self._log = log
        self._transforms = transforms
        self._believed = array("d")
        self._path: Poses = np.empty((0, 4))

    def follow(self) -> None:
        """Call it when a transform has come."""
        stamp, last = self._transforms.newest, self._believed[-4] if self._believed else -math.inf
        if stamp >= last + STEP and (pose := self._transforms.base(stamp)):
            self._believed.extend((stamp, pose.x, pose.y, pose.yaw))
            if len(self._believed) > 4 * MAX_STEPS:
                del self._believed[: 4 * (MAX_STEPS // 10)]

    def forget_path(self) -> None:
        self._path = np.empty((0, 4))

    def correct(self, poses: Sequence[Any], origin: Pose, shift: float) -> Iterator[tuple[int, Fact]]:
        """Correct the facts that a path moves, and give them. Raises TagmemError if it is of no use."""
        path = _path(poses, origin, shift)
        path, self._path = _changed(path, self._path), path
        if not len(path):
            return
        since, until = path[0, 0] - STEP, path[-1, 0] + DENSE
        facts: list[tuple[int, Action | Snapshot]] = [*self._log.between(Snapshot, since, until, own=True)]
        facts += self._log.between(Action, since, until, own=True)
        believed = np.array(self._believed).reshape(-1, 4)
        namings = list(self._log.between(Naming, own=True))
        for fact_id, fact in facts:
            if fact.pose:
                undo = self._log.correction(fact_id).inverse
                recorded = undo.then(fact.pose)
                move = _move(fact.stamp, recorded, path, believed)
                if move and _apart(move.then(recorded), fact.pose) > SLIGHT:
                    self._log.correct(fact_id, move)
                    yield fact_id, fact
                    for naming_id, naming in (each for each in namings if each[1].anchor == fact_id):
                        self._log.correct(naming_id, move.then(undo).then(self._log.correction(naming_id)))
                        yield naming_id, naming


def _path(poses: Sequence[Any], origin: Pose, shift: float) -> Poses:
    rows = np.array([(decode.seconds(each.header.stamp), *decode.planar(each.pose)) for each in poses])
    rows = rows.reshape(-1, 4)
    if not np.isfinite(rows).all():
        raise TagmemError("a pose of the path is not a number")
    if len(rows) > 1 and not np.ptp(rows[:, 0]):
        raise TagmemError("the path's poses all have one stamp, so it does not tell when the robot was where")
    rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
    return np.column_stack([rows[:, 0] + shift, origin.apply(rows[:, 1:3]), rows[:, 3] + origin.yaw])


def _changed(path: Poses, before: Poses) -> Poses:
    """From the last pose that is as it was. Mostly a path only grows."""
    both = min(len(path), len(before))
    first = np.argmax([*(path[:both] != before[:both]).any(axis=1), True])
    return path[:0] if first == len(path) else path[max(first - 1, 0) :]


def _move(stamp: float, recorded: Pose, path: Poses, believed: Poses) -> Pose | None:
    """That of the path's pose before or after. A closure may lie between, so it is the one that fits."""
    after = int(np.searchsorted(path[:, 0], stamp))
    around = path[max(after - 1, 0) : after + 1]
    pairs = [(_pose(node), _at(node[0], believed)) for node in around]
    moves = [right.then(then.inverse) for right, then in pairs if then]
    if not moves:  # an earlier run's, or older than the poses that are kept
        right = _at(stamp, path)
        return right and right.then(recorded.inverse)
    x, y = (np.interp(stamp, around[:, 0], around[:, axis]) for axis in (1, 2))
    return min(moves, key=lambda move: math.dist(move.apply((recorded.x, recorded.y)), (x, y)))


def _at(stamp: float, poses: Poses) -> Pose | None:
    after = int(np.searchsorted(poses[:, 0], stamp))
    around = poses[max(after - 1, 0) : after + 1].copy()
    if len(around) < 2 or np.ptp(around[:, 0]) > DENSE:
        return next((_pose(row) for row in around if abs(row[0] - stamp) <= STEP), None)
    around[:, 3] = np.unwrap(around[:, 3])
    return _pose([np.interp(stamp, around[:, 0], column) for column in around.T])


def _pose(row: Any) -> Pose:
    return Pose(x=row[1], y=row[2], yaw=row[3])


def _apart(one: Pose, other: Pose) -> float:
    turn = abs(math.remainder(one.yaw - other.yaw, math.tau))
    return math.hypot(one.x - other.x, one.y - other.y) + REACH * turn
