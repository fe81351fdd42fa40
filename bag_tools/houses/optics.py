"""The camera's geometry: points of the map to pixels, and back."""

import numpy as np
from numpy.typing import NDArray

from bag_tools.description import Camera
from bag_tools.houses.layout import Pose

WIDTH, HEIGHT = 640, 480
CAMERA = Camera(fx=500.0, fy=500.0, cx=(WIDTH - 1) / 2, cy=(HEIGHT - 1) / 2, height=1.35, pitch=0.47)


def project(pose: Pose, points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Points of the map, as pixels of the camera on a base at `pose`."""
    ahead, left = Pose(0, 0, -pose.yaw).ahead(points[:, 0] - pose.x, points[:, 1] - pose.y)
    depth, up = Pose(0, 0, CAMERA.pitch).ahead(ahead, points[:, 2] - CAMERA.height)
    return np.column_stack([CAMERA.cx - CAMERA.fx * left / depth, CAMERA.cy - CAMERA.fy * up / depth])


def unproject(pose: Pose, pixels: NDArray[np.float64], depth: NDArray[np.float64]) -> NDArray[np.float64]:
    """The reverse, given each pixel's depth."""
    left, up = depth * (CAMERA.cx - pixels[:, 0]) / CAMERA.fx, depth * (CAMERA.cy - pixels[:, 1]) / CAMERA.fy
    ahead, z = Pose(0, 0, -CAMERA.pitch).ahead(depth, up)
    return np.column_stack([*pose.ahead(ahead, left), z + CAMERA.height])
