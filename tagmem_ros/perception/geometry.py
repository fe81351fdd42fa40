"""Between a picture and the map. Picture coordinates are fractions of its width and height."""

from __future__ import annotations

import math
import operator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tagmem_ros.store.places import TYPICAL_SIZE, Surface
from tagmem_ros.store.records import Point, Quaternion, Snapshot

TYPICAL_HEIGHT = 0.75
NEAREST = 0.1  # metres in front of the lens


class Camera(NamedTuple):
    """A pinhole camera at a known pose. A search makes hundreds, so it is of plain numbers."""

    position: Point
    axes: tuple[Point, Point, Point]  # right, down and ahead, in the map
    focus: tuple[float, float]
    centre: tuple[float, float]

    @classmethod
    def of(cls, snapshot: Snapshot) -> Camera | None:
        pose, lens = snapshot.camera_pose, snapshot.intrinsics
        if pose is None or lens is None or min(lens.fx, lens.fy) <= 0 or not any(pose.orientation):
            return None
        return cls(pose.position, axes_of(pose.orientation), (lens.fx, lens.fy), (lens.cx, lens.cy))

    def project(self, points: ArrayLike) -> NDArray[np.float64]:
        """Where points of the map lie in the picture; NaN for those behind the camera."""
        local = (np.asarray(points) - self.position) @ np.transpose(self.axes)
        depth = np.where(local[..., 2:] > NEAREST, local[..., 2:], np.nan)
        return np.asarray(local[..., :2] / depth * self.focus + self.centre)

    def project_one(self, point: Point) -> tuple[float, float]:
        """The same for one point, without NumPy's cost for each call."""
        x, y, z = map(operator.sub, point, self.position)
        right, down, ahead = [x * a + y * b + z * c for a, b, c in self.axes]
        depth = ahead if ahead > NEAREST else math.nan
        return right / depth * self.focus[0] + self.centre[0], down / depth * self.focus[1] + self.centre[1]

    def unproject(self, u: ArrayLike, v: ArrayLike, ahead: ArrayLike) -> NDArray[np.float64]:
        """The points of the map that lie so far ahead, behind these points of the picture."""
        z = np.ravel(ahead)
        x, y = (
            (np.asarray(at) - c) / f * z for at, c, f in zip((u, v), self.centre, self.focus, strict=True)
        )
        return np.asarray((np.transpose(self.axes) @ np.array([x, y, z]) + np.c_[self.position].T).T)

    def ahead(self, point: Point) -> float:
        """Its depth, as a depth camera gives it."""
        return float(np.subtract(point, self.position) @ self.axes[2])

    def meet(self, u: float, v: float, height: float) -> Point | None:
        """Where the ray through a point of the picture meets a level plane."""
        ray = np.transpose(self.axes) @ [*np.subtract((u, v), self.centre) / self.focus, 1.0]
        rise = height - self.position[2]
        if rise * ray[2] <= 0:
            return None
        x, y, _ = (self.position + ray * rise / ray[2]).tolist()
        return x, y, height

    def distance(self, point: Point) -> float:
        return math.dist(self.position, point)


def axes_of(turn: Quaternion) -> tuple[Point, Point, Point]:
    """The columns of its rotation matrix. SciPy takes fifty times as long over this."""
    x, y, z, w = turn
    s = 2 / (x * x + y * y + z * z + w * w)
    return (
        (1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)),
        (s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w)),
        (s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y)),
    )


def height_of(surface: Surface) -> float:
    return surface.position[2] if surface.position and len(surface.position) > 2 else TYPICAL_HEIGHT


@lru_cache(maxsize=4096)
def points_on(surface: Surface, margin: float = 0.0) -> NDArray[np.float64]:
    """A grid of points over the top of a surface that has a position."""
    assert surface.position
    steps = np.linspace(-1, 1, 9)
    half = np.array(surface.size or TYPICAL_SIZE) / 2 + margin
    level = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) * half + surface.position[:2]
    return np.column_stack([level, np.full(len(level), height_of(surface))])


def in_picture(points: NDArray[np.float64], margin: float = 0.0) -> NDArray[np.bool_]:
    return np.asarray(((points >= margin) & (points <= 1 - margin)).all(axis=-1))
