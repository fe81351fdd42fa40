"""A short history of TF, to tell where the base and a camera were at a stamp. Frames have no first slash."""

import math
from bisect import bisect
from collections import deque
from collections.abc import Callable

import numpy as np
import scipy

from tagmem_ros.places.alignment import Alignment
from tagmem_ros.sensors.localisation.links import FRESH, Kind, Link, Matrix, Transform
from tagmem_ros.settings import Frames
from tagmem_ros.store.records import CameraPose, Pose

COMPACT = 0.1  # metres
ESTIMATES = 2000  # the latest that are kept
SAME_POSE = 2.0  # metres from an estimate, up to which its error is that of the base's pose


class Transforms:
    """A pose topic, if there is one, stands in for the links from its own frame down to the base.

    Facts are stored in the floor's frame, which the `alignment` of the moment ties to the map frame.
    """

    def __init__(self, frames: Frames, alignment: Callable[[], Alignment] = Alignment) -> None:
        self.map_frame, self.base_frame = frames.map.lstrip("/"), frames.base.lstrip("/")
        self._max_age, self._alignment = frames.max_age, alignment
        self._links: dict[str, Link] = {}  # by child
        self._pose: Link | None = None
        self._errors: deque[tuple[Transform, float]] = deque(maxlen=ESTIMATES)

    def add(self, transform: Transform, kind: Kind) -> str:
        """Gives what is odd about it, if anything. Raises TagmemError if it is broken."""
        transform.check()
        parent, child = transform.parent, transform.child
        link, oddity = self._links.get(child), ""
        if link and link.parent != parent:
            oddity = f"{child} has two parents, {link.parent} and {parent}; the latest is used"
        elif link and child == self.base_frame and kind != "static" and link.is_contested(transform):
            oddity = f"{child} leaps to and fro: two robots or localisers seem to publish it"
        self._links[child] = Link.extended(link, transform, kind)
        return oddity

    def add_pose(self, transform: Transform, kind: Kind) -> None:
        """Raises TagmemError if it is broken."""
        transform.check()
        self._pose = Link.extended(self._pose, transform, kind)

    def add_error(self, estimate: Transform, metres: float) -> None:
        """The standard deviation of a localiser's pose. That of odometry tells nothing of the map."""
        if estimate.parent == self.map_frame:
            if self._errors and estimate.stamp < self._errors[-1][0].stamp:
                self._errors.clear()
            self._errors.append((estimate, metres))

    # The tree.

    @property
    def is_empty(self) -> bool:
        return not self._links and not self._pose

    @property
    def has_base(self) -> bool:
        return bool(self._pose) or self.base_frame in self._links

    @property
    def parts(self) -> list[str]:
        """The frames below the base."""
        return [each for each in self._links if self.base_frame in self._chain(each)[1:]]

    @property
    def footprint(self) -> str:
        """The base's frame on the ground, if it has one."""
        frame = f"{self.base_frame.rpartition('/')[0]}/base_footprint".lstrip("/")
        return frame if self.between(frame, self.base_frame, self.newest) is not None else ""

    @property
    def is_a_camera(self) -> bool:
        """Whether the base has parts, and all are right at it. Then it is carried, and stands on nothing."""
        poses = [self.between(each, self.base_frame, self.newest) for each in self.parts]
        return bool(poses) and all(np.abs(each[:3, 3]).max() < COMPACT for each in poses if each is not None)

    def children(self, frame: str) -> list[str]:
        return [child for child, link in self._links.items() if link.parent == frame]

    def is_on_another_robot(self, frame: str) -> bool:
        """Robots that share a tree have the same frames, each under a prefix."""
        chain, name = self._chain(frame), self.base_frame.rpartition("/")[2]
        is_foreign = self.base_frame not in chain and any(each.rpartition("/")[2] == name for each in chain)
        return is_foreign and self.base_frame in self._links

    # Poses. Each is None unless its frames are connected at the stamp.

    def between(self, frame: str, target: str, stamp: float) -> Matrix | None:
        """By TF alone."""
        (root, to_root), (other, target_to_root) = self._to_root(frame, stamp), self._to_root(target, stamp)
        return _inverse(target_to_root) @ to_root if root == other else None

    def in_map(self, frame: str, stamp: float) -> Matrix | None:
        is_fixed = frame != self.base_frame and self.map_frame in self._chain(frame)[:2]
        if (
            self._pose
            and not is_fixed
            and (on_base := self.between(frame, self.base_frame, stamp)) is not None
        ):
            base = self._posed_base(self._pose, self.map_frame, stamp)
            return None if base is None else base @ on_base
        return self.between(frame, self.map_frame, stamp)

    def on_floor(self, frame: str, stamp: float) -> Matrix | None:
        matrix = self.in_map(frame, stamp)
        return None if matrix is None else self._alignment().frame_in(matrix)

    def base(self, stamp: float) -> Pose | None:
        matrix = self.on_floor(self.base_frame, stamp)
        return None if matrix is None else planar(matrix)

    def camera(self, frame: str, stamp: float, optical: Matrix) -> CameraPose | None:
        """`optical` is the camera's pose in that frame."""
        if frame in (self.base_frame, self.map_frame) or (matrix := self.on_floor(frame, stamp)) is None:
            return None
        matrix = matrix @ optical
        turn = scipy.spatial.transform.Rotation.from_matrix(matrix[:3, :3])
        return CameraPose(position=tuple(matrix[:3, 3]), orientation=tuple(turn.as_quat()))

    def odometry(self, stamp: float) -> Matrix | None:
        """The base in the frame between it and the map."""
        if self._pose and self._pose.parent != self.map_frame:
            return self._posed_base(self._pose, self._pose.parent, stamp)
        above = (link.parent for link in self._moving_links())
        frame = next((each for each in above if "base" not in each.rpartition("/")[2]), self.map_frame)
        return None if frame == self.map_frame else self.between(self.base_frame, frame, stamp)

    # How far the base's pose can be trusted.

    @property
    def newest(self) -> float:
        """The stamp of the base's latest pose, or 0."""
        link = self._drive()
        return link.samples[-1].stamp if link else 0.0

    def has_reached(self, stamp: float) -> bool:
        """Whether waiting for more transforms would not improve the base's pose at a stamp."""
        return not self._drive() or self.newest >= stamp

    def error(self, stamp: float) -> float:
        """The standard deviation of the base's pose at a stamp, or 0 if no localiser tells it."""
        if not self._errors or (base := self.in_map(self.base_frame, stamp)) is None:
            return 0.0
        estimate, metres = self._errors[max(bisect(self._errors, stamp, key=lambda e: e[0].stamp) - 1, 0)]
        return metres if math.dist(estimate.position[:2], base[:2, 3]) <= max(SAME_POSE, metres) else 0.0

    def doubt(self, stamp: float) -> str:
        """What is wrong with the base's pose at a stamp, if anything."""
        pose, drive, base, top = self._pose, self._drive(), self.base_frame, self.map_frame
        if pose and pose.parent != top and not self._is_known(top):
            return f"no TF leads from {pose.parent}, the pose's frame, to {top}; they are taken as one"
        if pose and self.between(base, pose.child, stamp) is None:
            return f"no TF leads from {pose.child}, whose pose it is, to {base}; they are taken as one"
        age = stamp - self.newest if drive and drive.kind in ("stream", "pose") else 0.0
        return f"a silent pose was taken to stand: it was {age:.0f} s old" if age > FRESH else ""

    def why_lost(self, stamp: float) -> str:
        """Why the base has no pose at a stamp."""
        if self.is_empty:
            return "no TF or pose has come"
        if self._pose and self._pose.at(stamp, self._max_age) is None:
            return "the pose topic has a gap there"
        start = self._pose.parent if self._pose else self.base_frame
        if not self._is_known(start):
            return f"TF has no frame {start}; see frames.base and topics.pose"
        reached, _ = self._to_root(start, stamp)
        if reached in self._links:
            return f"TF from {self._links[reached].parent} to {reached} has a gap there, or a loop"
        return f"TF leads from {start} up to {reached}, and not to {self.map_frame}; see frames.map"

    def _posed_base(self, pose: Link, target: str, stamp: float) -> Matrix | None:
        origin = self.between(pose.parent, target, stamp) if self._is_known(target) else np.eye(4)
        posed, offset = pose.at(stamp, self._max_age), self.between(self.base_frame, pose.child, stamp)
        if origin is None or posed is None:
            return None
        return origin @ posed if offset is None else origin @ posed @ offset

    def _to_root(self, frame: str, stamp: float) -> tuple[str, Matrix]:
        """The highest frame that it is connected to at a stamp, and its pose in that."""
        chain, matrix = self._chain(frame), np.eye(4)
        if chain[-1] in self._links:  # a loop leads nowhere
            return frame, matrix
        for child in chain[:-1]:
            if (step := self._links[child].at(stamp, self._max_age)) is None:
                return child, matrix
            matrix = step @ matrix
        return chain[-1], matrix

    def _chain(self, frame: str) -> list[str]:
        """It and the frames above it, each once."""
        chain = [frame]
        while (link := self._links.get(chain[-1])) and link.parent not in chain:
            chain.append(link.parent)
        return chain

    def _moving_links(self) -> list[Link]:
        """From the base upwards."""
        links = map(self._links.get, self._chain(self.base_frame))
        return [link for link in links if link and link.kind != "static"]

    def _drive(self) -> Link | None:
        """The link that moves as the robot drives."""
        return self._pose or next(iter(self._moving_links()), None)

    def _is_known(self, frame: str) -> bool:
        return frame in self._links or bool(self.children(frame))


def planar(matrix: Matrix) -> Pose:
    return Pose(x=matrix[0, 3], y=matrix[1, 3], yaw=math.atan2(matrix[1, 0], matrix[0, 0]))


def _inverse(rigid: Matrix) -> Matrix:
    """Not by LAPACK: it wakes OpenBLAS's threads, which then spin on another core."""
    inverse = np.eye(4)
    inverse[:3, :3] = rigid[:3, :3].T
    inverse[:3, 3] = -inverse[:3, :3] @ rigid[:3, 3]
    return inverse
