"""Whether a view has changed. A fork taken from a table is a change; noise, exposure and a tremor are not."""

from functools import cached_property

import cv2
import numpy as np
from cv2.typing import MatLike

from tagmem_ros.sensors.images import GLANCE, shrink

CONTRAST = 14  # grey levels
AREA = 4  # pixels at GLANCE, within a 5x5 patch
MAX_GAIN = 1.25  # more than this is a light switched, not auto-exposure

_NEIGHBOURS = np.ones((3, 3), np.uint8)


class View:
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

    def differs_from(self, other: "View") -> bool:
        if self._small.shape != other._small.shape:
            return True
        gain = float(np.clip(other._level / self._level, 1 / MAX_GAIN, MAX_GAIN))
        # Without the gain too: an object that shifts the median must not make the rest look changed.
        return all(self._leaves(other, g) or other._leaves(self, 1 / g) for g in {1.0, gain})

    def _leaves(self, other: "View", gain: float) -> bool:
        low, high = other._band
        pixels = cv2.convertScaleAbs(self._small, alpha=gain)
        blue, green, red = cv2.split(cv2.max(cv2.subtract(pixels, high), cv2.subtract(low, pixels)))
        outside = cv2.threshold(cv2.max(cv2.max(blue, green), red), CONTRAST, 1, cv2.THRESH_BINARY)[1]
        return bool(cv2.boxFilter(outside, -1, (5, 5), normalize=False).max() >= AREA)
