"""What a CameraInfo says about one image (REP 104), and how to see that image through a pinhole."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors.localisation.links import Matrix
from tagmem_ros.store.records import Intrinsics

Size = tuple[int, int]  # width, height

NEGLIGIBLE = 0.01  # radians of distortion: 2 cm at 2 m
SAME_SHAPE = 0.02  # the share by which two aspect ratios may differ
OFF_CENTRE = 0.15  # of half the picture; no lens is mounted further from its middle
SAME_CENTRE = 0.05  # the same share, for a centre that is taken to be that of another size

_RATIOS = (4 / 3, 1.5, 2, 3, 4, 6)
_USUAL_SIZES = (
    *((320, 240), (424, 240), (640, 360), (640, 400), (640, 480), (848, 480), (800, 600), (1024, 768)),
    *((1280, 720), (1280, 800), (1280, 960), (1280, 1024), (1920, 1080), (1920, 1200)),
)
_RADIAL = ("plumb_bob", "rational_polynomial", "radtan", "brown_conrady", "")
_FISHEYE = ("equidistant", "fisheye", "kannala_brandt")


@dataclass(frozen=True, eq=False)
class Lens:
    """In pixels, whose centres are at whole numbers."""

    size: Size
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()  # none: a pinhole
    is_fisheye: bool = False
    pose: Matrix = field(default_factory=lambda: np.eye(4))  # in the optical frame; rectifying moves it

    @classmethod
    def of(cls, info: Any, size: Size, *, is_rectified: bool) -> Lens | None:
        """None for a camera that is not calibrated. Raises TagmemError for an info that cannot be used."""
        k, p, r = (np.array(each, float).reshape(3, -1) for each in (info.k, info.p, info.r))
        if not np.isfinite([*k.flat, *p.flat, *r.flat, *info.d]).all():
            raise TagmemError("the camera info has a number that is not finite")
        uses_p = is_rectified and p[0, 0] > 0 and p[1, 1] > 0
        (fx, _, cx), (_, fy, cy) = (p if uses_p else k)[:2, :3].tolist()
        if fx <= 0 or fy <= 0:
            return None
        across, down = _scales(info, size, (cx, cy))
        cx, cy = cx - info.roi.x_offset, cy - info.roi.y_offset
        lens = cls(size, fx * across, fy * down, cx * across, cy * down)
        if is_rectified:
            return replace(lens, pose=_rectified_pose(p, r, info.header.frame_id)) if uses_p else lens
        return lens._distorted(info.distortion_model.lower(), tuple(map(float, info.d)))

    @property
    def intrinsics(self) -> Intrinsics:
        width, height = self.size
        return Intrinsics(fx=self.fx / width, fy=self.fy / height, cx=self.cx / width, cy=self.cy / height)

    def resized(self, size: Size) -> Lens:
        """The same field of view in other pixels."""
        across, down = size[0] / self.size[0], size[1] / self.size[1]
        cx, cy = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        return replace(self, size=size, fx=self.fx * across, fy=self.fy * down, cx=cx, cy=cy)

    def pinhole(self) -> Lens:
        return replace(self, distortion=(), is_fisheye=False)

    def turned(self, quarters: int) -> Lens:
        """That of a pinhole's picture after `np.rot90`, which turns it anticlockwise."""
        if not quarters % 4:
            return self
        width, height = self.size
        roll = np.array([[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
        once = Lens((height, width), self.fy, self.fx, self.cy, width - 1 - self.cx, pose=self.pose @ roll)
        return once.turned(quarters - 1)

    def straightened(self, pixels: NDArray[np.float64]) -> NDArray[np.float64]:
        """Where some pixels, a row each, lie in the pinhole's picture."""
        if not self.distortion:
            return pixels
        undistort = cv2.fisheye.undistortPoints if self.is_fisheye else cv2.undistortPoints
        points = undistort(pixels[:, None], self._matrix, np.array(self.distortion), P=self._matrix)
        return np.asarray(points, np.float64).reshape(-1, 2)

    def resample(self, pixels: MatLike, pinhole: Lens, interpolation: int) -> MatLike:
        """This lens's picture as a pinhole at the same pose would take it; 0 where it shows nothing."""
        return cv2.remap(pixels, *self._sources(pinhole), interpolation)

    def _sources(self, pinhole: Lens) -> tuple[MatLike, MatLike]:
        """For each of the pinhole's pixels, its column and its row in this lens's picture."""
        make = cv2.fisheye.initUndistortRectifyMap if self.is_fisheye else cv2.initUndistortRectifyMap
        distortion = np.array(self.distortion or (0.0,) * 4)
        return make(self._matrix, distortion, np.eye(3), pinhole._matrix, pinhole.size, cv2.CV_32FC1)

    @property
    def _matrix(self) -> NDArray[np.float64]:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def _distorted(self, model: str, terms: tuple[float, ...]) -> Lens:
        """With this distortion, if it matters."""
        is_fisheye = model in _FISHEYE
        if not is_fisheye and not any(terms):
            return self
        if not is_fisheye and model not in _RADIAL:
            raise TagmemError(
                f"the distortion model {model!r} is not plumb_bob, rational_polynomial or equidistant;"
                " use the rectified image"
            )
        count = 4 if is_fisheye else 14  # as many as OpenCV takes
        if any(terms[count:]):
            raise TagmemError(f"the distortion model {model!r} has at most {count} terms, not {len(terms)}")
        lens = replace(self, distortion=(*terms, *[0.0] * count)[:count], is_fisheye=is_fisheye)
        grid = self.resized((32, 32))
        (columns, rows), (true_columns, true_rows) = lens._sources(grid), self._sources(grid)
        shift = np.hypot(np.subtract(columns, true_columns) / self.fx, np.subtract(rows, true_rows) / self.fy)
        return lens if shift.max() > NEGLIGIBLE else self


def is_same_shape(one: tuple[float, float], other: tuple[float, float]) -> bool:
    return abs(one[0] * other[1] / (one[1] * other[0]) - 1) <= SAME_SHAPE


def _scales(info: Any, size: Size, centre: tuple[float, float]) -> tuple[float, float]:
    """The image's pixels for each of the calibration's. It may be binned, or scaled after the driver."""
    binning = max(info.binning_x, 1), max(info.binning_y, 1)
    width = info.roi.width or info.width or size[0] * binning[0]
    height = info.roi.height or info.height or size[1] * binning[1]
    if not is_same_shape(binned := (width / binning[0], height / binning[1]), size):
        raise TagmemError(
            f"the camera info is for {binned[0]:.0f}x{binned[1]:.0f} images, and these are"
            f" {size[0]}x{size[1]}; calibrate the camera at the size that it sends"
        )
    if not (info.roi.width or info.roi.height):
        width, height = _calibrated_size((width, height), centre)
    return size[0] / width, size[1] / height


def _calibrated_size(stated: Size, centre: tuple[float, float]) -> tuple[float, float]:
    """A driver that changes its picture's size may keep the old K, whose centre tells the old size."""
    scaled = [(stated[0] * each, stated[1] * each) for ratio in _RATIOS for each in (ratio, 1 / ratio)]
    sizes = np.array([stated, *scaled, *_USUAL_SIZES])
    errors = np.abs((2 * np.array(centre) + 1) / sizes - 1).max(axis=1)
    if errors[0] <= OFF_CENTRE or errors.min() > SAME_CENTRE:
        return stated
    width, height = sizes[errors.argmin()].tolist()
    if not is_same_shape((width, height), stated):
        raise TagmemError(
            f"the camera info states {stated[0]}x{stated[1]}, but its centre is that of"
            f" {width:.0f}x{height:.0f} images; calibrate the camera at this size, or state a crop in its roi"
        )
    return width, height


def _rectified_pose(p: Matrix, r: Matrix, frame: str) -> Matrix:
    rotation = r.T if np.allclose(r @ r.T, np.eye(3), atol=0.01) else np.eye(3)  # some drivers leave R zero
    pose = np.eye(4)
    pose[:3, :3] = rotation
    # P holds a stereo pair's baseline, which a right camera with a frame of its own has in TF already.
    if "right" not in frame:
        pose[:3, 3] = rotation @ [-p[0, 3] / p[0, 0], -p[1, 3] / p[1, 1], 0.0]
    return pose
