"""Whether a view has changed. A fork taken from a table is a change; noise, exposure and a tremor are not."""

from functools import cached_property

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from tagmem_ros.sensors.images import GLANCE, decompressed, shrink
from tagmem_ros.store.log import Depth
from tagmem_ros.store.records import Change

CONTRAST = 14  # grey levels
AREA = 4  # pixels at GLANCE, within a 5x5 patch
MAX_GAIN = 1.25  # more than this is a light switched, not auto-exposure
GAP = 9  # pixels at GLANCE, across which changed pixels are still of one thing
MOSTLY = 0.7  # of the changed pixels must be of that thing
LARGEST = 0.2  # of the picture
ALIKE = 0.5  # the correlation of two coarse pictures, from which they are of one scene

_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Thumbnail:
    def __init__(self, pixels: MatLike) -> None:
        self._small = shrink(pixels, GLANCE)
        self._level = float(np.median(self._small[::8, ::8])) + 1

    @property
    def is_black(self) -> bool:
        return self._level <= CONTRAST and bool(self._small.max() <= 2 * CONTRAST)

    @cached_property
    def detail(self) -> float:
        """The contrast of its crispest edges, in grey levels. Blur, bad exposure and a cover lower it."""
        edges = np.abs(cv2.Laplacian(cv2.cvtColor(self._small, cv2.COLOR_BGR2GRAY), cv2.CV_16S))
        return round(float(np.partition(edges.ravel(), -edges.size // 100)[-edges.size // 100 :].mean()), 1)

    @cached_property
    def _band(self) -> tuple[MatLike, MatLike]:
        """The range that each pixel may take if the camera moves by one pixel."""
        return cv2.erode(self._small, _NEIGHBOURS), cv2.dilate(self._small, _NEIGHBOURS)

    def differs_from(self, other: "Thumbnail") -> bool:
        if self._small.shape != other._small.shape:
            return True
        gain = float(np.clip(other._level / self._level, 1 / MAX_GAIN, MAX_GAIN))
        # Without the gain too: an object that shifts the median must not make the rest look changed.
        return all(self._leaves(other, g) or other._leaves(self, 1 / g) for g in {1.0, gain})

    def is_steady_since(self, other: "Thumbnail") -> bool:
        """Whether all that differs lies in one small part, so that the camera has not moved."""
        if self._small.shape != other._small.shape:
            return False
        changed = cv2.max(self._outside(other, 1.0), other._outside(self, 1.0))
        _, _, across, down = cv2.boundingRect(changed)
        return bool(across * down <= LARGEST * changed.size)

    def unlike(self, other: "Thumbnail") -> MatLike:
        """1 for each pixel that differs. The darker view is brightened, so that both clip alike."""
        gain = float(np.median((other._small[::4, ::4] + 1.0) / (self._small[::4, ::4] + 1.0)))
        dark, light = (self, other) if gain >= 1 else (other, self)
        dark = Thumbnail(cv2.convertScaleAbs(dark._small, alpha=min(max(gain, 1 / gain), MAX_GAIN)))
        return cv2.max(dark._outside(light, 1.0), light._outside(dark, 1.0))

    def _leaves(self, other: "Thumbnail", gain: float) -> bool:
        return bool(cv2.boxFilter(self._outside(other, gain), -1, (5, 5), normalize=False).max() >= AREA)

    def _outside(self, other: "Thumbnail", gain: float) -> MatLike:
        low, high = other._band
        pixels = cv2.convertScaleAbs(self._small, alpha=gain)
        blue, green, red = cv2.split(cv2.max(cv2.subtract(pixels, high), cv2.subtract(low, pixels)))
        return cv2.threshold(cv2.max(cv2.max(blue, green), red), CONTRAST, 1, cv2.THRESH_BINARY)[1]


def is_steady(before: bytes, after: bytes) -> bool:
    """`Thumbnail.is_steady_since`, of two JPEGs."""
    old, new = (Thumbnail(decompressed(each, cv2.IMREAD_REDUCED_COLOR_2)) for each in (before, after))
    return new.is_steady_since(old)


def is_same_scene(before: bytes, after: bytes) -> bool:
    """Of two JPEGs, whatever the light, and though some things have moved."""
    old, new = (shrink(decompressed(each, cv2.IMREAD_REDUCED_GRAYSCALE_4), 32) for each in (before, after))
    return old.shape != new.shape or bool(cv2.matchTemplate(old, new, cv2.TM_CCOEFF_NORMED).item() >= ALIKE)


def between(before: bytes, after: bytes, depth: Depth | None) -> Change | None:
    """Of two JPEGs. None if the camera has moved, or several things, or an arm reaches in from the edge."""
    old, new = (decompressed(each, cv2.IMREAD_REDUCED_COLOR_2) for each in (before, after))
    if old.shape != new.shape:
        return None
    if (changed := Thumbnail(new).unlike(Thumbnail(old))).sum() < AREA:
        return Change()
    parts = cv2.connectedComponents(cv2.dilate(changed, np.ones((GAP, GAP), np.uint8)))[1] * changed
    sizes = np.bincount(parts[parts > 0])
    left, top, across, down = cv2.boundingRect((parts == sizes.argmax()).astype(np.uint8))
    box = np.divide((left, top, left + across, top + down), changed.shape[::-1] * 2).round(4)
    is_one_thing = sizes.max() >= MOSTLY * sizes.sum() and across * down <= LARGEST * changed.size
    if not (is_one_thing and 0 < box.min() <= box.max() < 1):
        return None
    return Change(box=box.tolist(), ahead=_at_foot(depth, box) if depth is not None else 0.0)


def _at_foot(depth: Depth, box: NDArray[np.float64]) -> float:
    """Where it touches what bears it. That serves for glass and black things, and once it has gone."""
    left, top, right, bottom = (box * np.tile(depth.shape[::-1], 2)).astype(int)
    foot = depth[bottom - (bottom - top) // 5 - 1 : bottom + 2, left : right + 1]
    return round(float(np.median(foot[foot > 0])), 3) if foot.any() else 0.0
