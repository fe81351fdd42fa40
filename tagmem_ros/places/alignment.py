"""How the robot's map frame lies on a floor.

What is stored of a floor is in the floor's frame: that of its first map, levelled so that the ground is at
z = 0. A new map of the floor changes only its alignment. Poses are converted as they come in, and answers as
they go out.
"""

import math
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import NDArray

from tagmem_ros.files import Strict
from tagmem_ros.store.places import XY, P, Surface
from tagmem_ros.store.records import STILL, CameraPose, Point, Pose


class Ground(Strict):
    """The plane that the base drives on, in the map frame."""

    height: float = 0.0  # at the map's origin
    slope: XY = (0.0, 0.0)

    @cached_property
    def up(self) -> NDArray[np.float64]:
        return np.divide([-self.slope[0], -self.slope[1], 1.0], math.hypot(*self.slope, 1.0))

    @cached_property
    def turn(self) -> NDArray[np.float64]:
        """The least rotation that makes it level."""
        return np.asarray(scipy.spatial.transform.Rotation.align_vectors([0, 0, 1], self.up)[0].as_matrix())

    def z_at(self, x: float, y: float) -> float:
        return self.height + self.slope[0] * x + self.slope[1] * y

    def levelled(self, point: Point) -> Point:
        """The x and y of the ground beneath a point, and its height above that."""
        above = (point[2] - self.z_at(*point[:2])) * float(self.up[2])
        return point[0] - above * float(self.up[0]), point[1] - above * float(self.up[1]), above

    def raised(self, point: Point) -> Point:
        """The reverse."""
        x, y, z = (np.array([*point[:2], self.z_at(*point[:2])]) + point[2] * self.up).tolist()
        return x, y, z


class Alignment(Strict):
    origin: Pose = STILL  # of the map frame, in the floor's
    ground: Ground = Ground()
    earlier: tuple[Pose, ...] = ()  # the origins of the floor's other maps

    @cached_property
    def is_plain(self) -> bool:
        """Whether the two frames are one."""
        return self.origin == STILL and self.ground == Ground()

    @property
    def origins(self) -> list[Pose]:
        """Of all its maps, today's first."""
        return list(dict.fromkeys([self.origin, *self.earlier, STILL]))

    def with_origin(self, origin: Pose) -> "Alignment":
        return Alignment(origin=origin, ground=self.ground, earlier=tuple(self.origins))

    def with_ground(self, ground: Ground) -> "Alignment":
        return Alignment(origin=self.origin, ground=ground, earlier=self.earlier)

    # From the map frame to the floor's.

    def point_in(self, point: Point) -> Point:
        return point if self.is_plain else self.origin.carry(self.ground.levelled(point))

    def frame_in(self, pose: NDArray[np.float64]) -> NDArray[np.float64]:
        """Of a 4x4 matrix."""
        if self.is_plain:
            return pose
        cos, sin, moved = math.cos(self.origin.yaw), math.sin(self.origin.yaw), np.eye(4)
        moved[:3, :3] = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ self.ground.turn @ pose[:3, :3]
        moved[:3, 3] = self.point_in(tuple(pose[:3, 3]))
        return moved

    # And back.

    def point_out(self, point: Point) -> Point:
        return point if self.is_plain else self.ground.raised(self.origin.inverse.carry(point))

    def pose_out(self, pose: Pose | None) -> Pose | None:
        return pose if self.is_plain or not pose else self.origin.inverse.then(pose)

    def camera_out(self, camera: CameraPose) -> CameraPose:
        if self.is_plain:
            return camera
        level, rotation = camera.moved(self.origin.inverse), scipy.spatial.transform.Rotation
        turn = rotation.from_matrix(self.ground.turn.T) * rotation.from_quat(level.orientation)
        return CameraPose(position=self.ground.raised(level.position), orientation=tuple(turn.as_quat()))

    def extent_out(self, extent: Point) -> Point:
        cos, sin = abs(math.cos(self.origin.yaw)), abs(math.sin(self.origin.yaw))
        return cos * extent[0] + sin * extent[1], sin * extent[0] + cos * extent[1], extent[2]

    def places_out(self, places: P) -> P:
        if self.is_plain:
            return places
        places = places.moved(self.origin.inverse)
        return places.model_copy(update={"surfaces": tuple(map(self._raised, places.surfaces))})

    def _raised(self, surface: Surface) -> Surface:
        if not surface.position or len(surface.position) < 3:
            return surface
        x, y, z = surface.position
        at = self.ground.raised((x, y, z))
        return surface.moved(Pose(x=at[0] - x, y=at[1] - y)).replace(position=at)
