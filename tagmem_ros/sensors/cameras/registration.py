"""Depth from one viewpoint, as a pinhole camera at another would measure it."""

from typing import Any

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from tagmem_ros.sensors.cameras.lens import Lens
from tagmem_ros.sensors.depth import Points
from tagmem_ros.sensors.images import fitted
from tagmem_ros.sensors.localisation.links import Matrix
from tagmem_ros.store.log import Depth

SAME_POSE = 1e-3  # metres and radians
NEAREST = 0.05  # metres in front of the lens
MAX_SOURCE = 640  # pixels along the longer side; a finer depth image is sampled down first
MAX_REACH = 8.0  # pixels that a reading covers to each side
OVERLAP = 1.5  # times its width that a reading covers; a grid that is rolled by 45 degrees needs 1.42
ONE_SURFACE = 0.1  # the share of their range within which two readings are of one surface


def register_image(depth: Depth, lens: Lens, to_target: Matrix, target: Lens) -> Depth:
    """`to_target` takes points from the depth image's lens to the target's."""
    if np.allclose(to_target, np.eye(4), atol=SAME_POSE):
        return np.asarray(lens.resample(depth, target, cv2.INTER_NEAREST), np.float32)
    source = lens.pinhole().resized(fitted(lens.size, MAX_SOURCE))
    depth = np.asarray(lens.resample(depth, source, cv2.INTER_NEAREST), np.float32)
    rows, columns = np.nonzero(depth)
    z = depth[rows, columns]
    points = np.column_stack([(columns - source.cx) / source.fx * z, (rows - source.cy) / source.fy * z, z])
    points = _moved(points, to_target)
    shown, pixels = _visible(points, target)
    half = 0.5 * max(target.fx, target.fy) / min(source.fx, source.fy)  # of a source pixel, in the target
    return _rendered(pixels, points[shown, 2], half * z[shown] / points[shown, 2], target)


def register_cloud(points: Points, to_target: Matrix, target: Lens) -> Depth:
    """A cloud does not say how wide its points are, so each reaches halfway to its neighbours."""
    points = _moved(points, to_target)
    shown, pixels = _visible(points, target)
    points, reach = points[shown], np.zeros(len(shown))
    if len(points) > 3:  # three neighbours, as many as a point on a surface's edge has
        distances, neighbours = scipy.spatial.KDTree(points, balanced_tree=False).query(points, k=[2, 3, 4])
        gaps = np.linalg.norm(pixels[neighbours] - pixels[:, None], axis=2)
        reach = 0.5 * np.where(distances < ONE_SURFACE * points[:, 2:], gaps, 0).max(axis=1)
    return _rendered(pixels, points[:, 2], reach, target)


def _moved(points: NDArray[Any], matrix: Matrix) -> Points:
    return np.asarray(np.einsum("ij,nj->ni", matrix[:3, :3], points) + matrix[:3, 3], np.float32)


def _visible(points: Points, target: Lens) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """The index of the nearest point in each pixel that has one, and that point's column and row."""
    ahead = np.flatnonzero(points[:, 2] > NEAREST)
    pixels = points[ahead, :2] / points[ahead, 2:] * (target.fx, target.fy) + (target.cx, target.cy)
    is_inside = ((pixels > -0.5) & (pixels < np.subtract(target.size, 0.5))).all(axis=1)
    inside, pixels = ahead[is_inside], pixels[is_inside]
    columns, rows = pixels.round().astype(int).T
    cells, z = rows * target.size[0] + columns, points[inside, 2]
    nearest = np.full(target.size[0] * target.size[1], np.inf, np.float32)
    np.minimum.at(nearest, cells, z)
    winners = np.flatnonzero(z == nearest[cells])
    winners = winners[np.unique(cells[winners], return_index=True)[1]]
    return inside[winners], pixels[winners]


def _rendered(pixels: NDArray[Any], z: NDArray[Any], reach: NDArray[Any], target: Lens) -> Depth:
    """A z-buffer of squares, so that coarse depth leaves no holes for the background to show through."""
    width, height = target.size
    reach = np.minimum(OVERLAP * reach, MAX_REACH)[:, None]
    left, top = np.maximum(np.ceil(pixels - reach), 0).astype(int).T
    right, bottom = np.minimum(np.floor(pixels + reach), (width - 1, height - 1)).astype(int).T
    covered = np.full(width * height, np.inf, np.float32)
    for down in range(np.max(bottom - top, initial=0) + 1):
        tall = np.flatnonzero(top + down <= bottom)
        for across in range(np.max(right[tall] - left[tall], initial=0) + 1):
            tall = tall[left[tall] + across <= right[tall]]
            np.minimum.at(covered, (top[tall] + down) * width + left[tall] + across, z[tall])
    depth = covered.reshape(height, width)
    # A pixel keeps its own reading unless another surface hides it, or slopes would come out too near.
    columns, rows = pixels.round().astype(int).T
    is_own = depth[rows, columns] > (1 - ONE_SURFACE) * z
    depth[rows[is_own], columns[is_own]] = z[is_own]
    return np.nan_to_num(depth, posinf=0.0)
