"""A short history of TF, to tell where the base and a camera were at a stamp."""

import math
from bisect import bisect, insort
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from tagmem_ros.errors import TagmemError
from tagmem_ros.facts.records import CameraPose, Point, Pose, Quaternion
from tagmem_ros.settings import Frames

HISTORY = 60.0  # seconds
MAX_GAP = 2.0  # seconds between two samples that are still interpolated
MAX_DEPTH = 64

Matrix = NDArray[np.float64]


class _Sample(NamedTuple):
    stamp: float
    position: Point
    orientation: Quaternion


class _Link(NamedTuple):
    parent: str
    lasting: bool
    samples: list[_Sample]


class Transforms:
    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._links: dict[str, _Link] = {}

    def add(
        self,
        parent: str,
        child: str,
        stamp: float,
        position: Point,
        orientation: Quaternion,
        *,
        lasting: bool = False,
    ) -> None:
        """A `lasting` transform stands until the next; others go stale. Raises TagmemError if broken."""
        parent, child = parent.lstrip("/"), child.lstrip("/")
        if not math.isfinite(sum(position)) or not 0.5 < math.hypot(*orientation) < 2:
            raise TagmemError(f"the transform from {parent} to {child} is not finite, or no rotation")
        link = self._links.get(child)
        if link is None or link.parent != parent or stamp < link.samples[-1].stamp - HISTORY:
            link = self._links[child] = _Link(parent, lasting, [])
        samples = link.samples
        at = bisect(samples, stamp, key=lambda sample: sample.stamp)
        if at and samples[at - 1].stamp == stamp:
            del samples[at - 1]
        insort(samples, _Sample(stamp, position, orientation))
        while len(samples) > 2 and samples[1].stamp < samples[-1].stamp - HISTORY:
            del samples[0]

    def has_reached(self, stamp: float) -> bool:
        """Whether waiting for more transforms would not improve the base's pose at a stamp."""
        link = self._links.get(self._frames.base)
        return link is None or link.samples[-1].stamp >= stamp

    def base(self, stamp: float) -> Pose | None:
        matrix = self.lookup(self._frames.base, stamp)
        if matrix is None:
            return None
        return Pose(x=matrix[0, 3], y=matrix[1, 3], yaw=math.atan2(matrix[1, 0], matrix[0, 0]))

    def camera(self, frame: str, stamp: float, optical: Matrix) -> CameraPose | None:
        """`optical` is the camera's pose in that frame."""
        matrix = self.lookup(frame, stamp)
        if matrix is None or frame.lstrip("/") in (self._frames.base, self._frames.map):
            return None
        matrix = matrix @ optical
        return CameraPose(
            position=tuple(matrix[:3, 3]), orientation=tuple(Rotation.from_matrix(matrix[:3, :3]).as_quat())
        )

    def in_map(self, point: Point, frame: str, stamp: float) -> Point | None:
        matrix = self.lookup(frame, stamp)
        if matrix is None:
            return None
        x, y, z, _ = map(float, matrix @ [*point, 1.0])
        return x, y, z

    def children(self, frame: str) -> list[str]:
        return [child for child, link in self._links.items() if link.parent == frame.lstrip("/")]

    def lookup(self, frame: str, stamp: float, target: str | None = None) -> Matrix | None:
        """From a frame to another, by default the map, if the two are connected at that stamp."""
        root, to_root = self._to_root(frame.lstrip("/"), stamp)
        other, target_to_root = self._to_root(
            self._frames.map if target is None else target.lstrip("/"), stamp
        )
        return np.linalg.solve(target_to_root, to_root).astype(np.float64) if root == other else None

    def _to_root(self, frame: str, stamp: float) -> tuple[str, Matrix]:
        matrix = np.eye(4)
        for _ in range(MAX_DEPTH):
            link = self._links.get(frame)
            step = None if link is None else self._at(link, stamp)
            if link is None or step is None:
                break
            frame, matrix = link.parent, step @ matrix
        return frame, matrix

    def _at(self, link: _Link, stamp: float) -> Matrix | None:
        at = bisect(link.samples, stamp, key=lambda sample: sample.stamp)
        before, after = link.samples[max(at - 1, 0)], link.samples[min(at, len(link.samples) - 1)]
        if not link.lasting and not -MAX_GAP <= stamp - before.stamp <= self._frames.max_age:
            return None
        gap = after.stamp - before.stamp
        share = (stamp - before.stamp) / gap if 0 < gap <= MAX_GAP else 0.0
        # A quaternion and its negative are one rotation; blend the nearer of the two.
        sign = math.copysign(1.0, np.dot(before.orientation, after.orientation))
        blend = (1 - share) * np.array(before.orientation) + share * sign * np.array(after.orientation)
        matrix = np.eye(4)
        matrix[:3, :3] = Rotation.from_quat(blend).as_matrix()
        matrix[:3, 3] = (1 - share) * np.array(before.position) + share * np.array(after.position)
        return matrix
