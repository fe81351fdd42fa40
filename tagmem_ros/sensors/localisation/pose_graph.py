"""SLAM's optimised poses as a path: rows of a stamp, x, y and yaw, in order of time.

A pose graph has ids and no stamps. RTAB-Map's `info` and slam_toolbox's `new_node_event` tell an id's stamp.
A node that neither has told of is dated by where the robot has just been.
"""

import math
from typing import Any

import numpy as np

from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors import decode
from tagmem_ros.sensors.localisation import trail
from tagmem_ros.sensors.localisation.trail import STAMP, Array, Trail
from tagmem_ros.store.records import Pose

RECENT = 30.0  # seconds of the trail in which a new node is sought
ON_TRAIL = 0.3  # metres
SPAN, STRETCH = 10, 0.15  # nodes, and the share by which a closure may change the distance across them
MAX_NODES = 100_000
SPHERE, ADD = 2, 0  # of visualization_msgs/Marker


def node_of(event: Any) -> tuple[int, float]:
    """The id and the stamp that RTAB-Map's Info or slam_toolbox's NewNodeEvent tells."""
    if hasattr(event, "ref_id"):
        return event.ref_id, decode.seconds(event.header.stamp)
    return event.new_node_id, decode.seconds(event.stamp)


def frame_of(message: Any) -> str:
    parts = message.markers if hasattr(message, "markers") else [message]
    return next((str(each.header.frame_id) for each in parts if each.header.frame_id), "")


class PoseGraph:
    def __init__(self) -> None:
        self._stamps: dict[int, float] = {}
        self._offsets: dict[int, Array] = {}  # from a node that the trail has dated, to the base
        self._last: dict[int, Array] = {}  # the nodes as they last came

    def date(self, node: int, stamp: float) -> None:
        self._offsets.pop(node, None)
        self._stamps[node] = stamp
        if len(self._stamps) > MAX_NODES:
            self._offsets.pop(oldest := next(iter(self._stamps)), None)
            del self._stamps[oldest]

    def path(self, message: Any, origin: Pose, driven: Trail, shift: float) -> Array:
        """Of a graph or a Path. `origin` is its frame's in the map. Raises TagmemError if it is useless."""
        if hasattr(message, "poses") and not hasattr(message, "poses_id"):
            path = _of_path(message)
            return np.column_stack([path[:, 0] + shift, trail.then(trail.row(origin), path[:, 1:])])
        nodes = _checked(_nodes(message))
        nodes = _in_order(nodes[nodes[:, 0] >= 0])  # the others are landmarks
        ids, poses = nodes[:, 0].astype(int).tolist(), trail.then(trail.row(origin), nodes[:, 1:])
        known = [number for number, id in enumerate(ids) if id in self._last]
        before = np.reshape([self._last[ids[each]] for each in known], (-1, 3))
        if (ids and ids[-1] < max(self._offsets, default=0)) or _is_other_shape(before, poses[known]):
            self._stamps, self._offsets = {}, {}  # SLAM has started again, or has loaded another map
        elif hasattr(message, "markers") and len(known) > 1:
            poses[known, 2] = before[:, 2] + _turns(before, poses[known])
        self._last = dict(zip(ids, poses, strict=True))
        self._date_new(ids, poses, driven.between(driven.end - RECENT))
        dated = [number for number, id in enumerate(ids) if id in self._stamps]
        offsets = np.reshape([self._offsets.get(ids[each], (0.0, 0.0, 0.0)) for each in dated], (-1, 3))
        stamps = [self._stamps[ids[each]] for each in dated]
        return _in_order(np.column_stack([stamps, trail.then(poses[dated], offsets)]))

    def _date_new(self, ids: list[int], poses: Array, rows: Array) -> None:
        """The latest nodes agree with the latest pose, whatever closure has come between."""
        last = max((id for id in ids if id in self._stamps), default=-1)
        new = [(id, pose) for id, pose in zip(ids, poses, strict=True) if id > last]
        rows = rows[rows[:, STAMP] > self._stamps.get(last, -math.inf)]
        bases = trail.reckoned(rows, rows[-1]) if len(rows) else np.empty((0, 3))
        for id, pose in reversed(new):
            gaps = np.linalg.norm(bases[:, :2] - pose[:2], axis=1)
            if not len(gaps) or gaps.min() > ON_TRAIL:
                break
            nearest = int(gaps.argmin())
            self.date(id, float(rows[nearest, STAMP]))
            self._offsets[id] = trail.then(trail.inverse(pose), bases[nearest])
            bases = bases[:nearest]


def _turns(before: Array, now: Array) -> Array:
    """A marker has no heading. It has turned as far as the line between its neighbours has."""
    old, new = (np.gradient(each[:, 0] + 1j * each[:, 1]) for each in (before, now))
    return np.asarray(np.angle(new * old.conj()) * (np.abs(old) > ON_TRAIL / 2))


def _is_other_shape(before: Array, now: Array) -> bool:
    """A closure bends a graph, and leaves most nodes as far from their neighbours as they were."""
    old, new = (np.linalg.norm(each[SPAN:, :2] - each[:-SPAN, :2], axis=1) for each in (before, now))
    return len(old) >= SPAN and bool(np.median(np.abs(new - old) - STRETCH * old) > ON_TRAIL / 3)


def _of_path(message: Any) -> Array:
    rows = _checked(
        [(decode.seconds(each.header.stamp), *decode.planar(each.pose)) for each in message.poses]
    )
    if len(rows) > 1 and not np.ptp(rows[:, 0]):
        raise TagmemError("the path's poses all have one stamp, so it does not tell when the robot was where")
    return _in_order(rows)


def _nodes(message: Any) -> list[tuple[float, ...]]:
    """An id, x, y and yaw for each."""
    if hasattr(message, "markers"):
        spheres = (each for each in message.markers if (each.type, each.action) == (SPHERE, ADD))
        return [(each.id, each.pose.position.x, each.pose.position.y, 0.0) for each in spheres]
    if hasattr(message, "nodes"):
        return [(each.node_id, *decode.planar(each.pose)) for each in message.nodes]
    if len(message.poses_id) != len(message.poses):
        raise TagmemError(f"the graph has {len(message.poses_id)} ids for {len(message.poses)} poses")
    return [(id, *decode.planar(pose)) for id, pose in zip(message.poses_id, message.poses, strict=True)]


def _checked(rows: list[tuple[float, ...]]) -> Array:
    if not np.isfinite(rows).all():
        raise TagmemError("a pose of the path is not a number")
    return np.array(rows, float).reshape(-1, 4)


def _in_order(rows: Array) -> Array:
    return rows[np.unique(rows[:, 0], return_index=True)[1]]
