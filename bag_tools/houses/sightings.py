"""What the frames show of each object, and whether that is enough to ask about it."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from bag_tools.houses.things import Thing

MIN_PIXELS = 250
MIN_LENGTH = 40  # pixels, along the longer side of the box
MIN_WHOLE = 0.75
MIN_CONTRAST = 20  # of 255
MAX_SMEAR = 0.15  # of the side of a square of its area
# A frame that shows less than this share of an object's best view is no picture to restore it by.
GLIMPSE = 0.1


class Sighting(NamedTuple):
    box: tuple[int, int, int, int]
    pixels: int
    whole: float  # the share of its box that is neither cut off nor hidden
    contrast: float  # how far its colours lie from the background's, beyond that one's own pattern
    smear: float = 0.0  # the length of its motion blur, in pixels

    @classmethod
    def measure(cls, picture: NDArray[Any], mask: NDArray[np.uint8], full_box: float) -> Sighting:
        x, y, width, height = cv2.boundingRect(mask)
        around = np.s_[max(y - 3, 0) : y + height + 3, max(x - 3, 0) : x + width + 3]
        crop, inside = picture[around], mask[around] > 0
        difference = np.abs(crop - np.median(crop[~inside], axis=0)).max(axis=2)
        contrast = difference[inside].mean() - np.median(difference[~inside])
        whole = min(1.0, width * height / full_box)
        return cls((x, y, x + width, y + height), int(inside.sum()), round(whole, 2), round(float(contrast)))

    @property
    def clear(self) -> bool:
        """A careful person could name it."""
        x0, y0, x1, y1 = self.box
        large = self.pixels >= MIN_PIXELS and max(x1 - x0, y1 - y0) >= MIN_LENGTH
        sharp = self.smear <= MAX_SMEAR * math.sqrt(self.pixels)
        return large and sharp and self.whole >= MIN_WHOLE and self.contrast >= MIN_CONTRAST


class Sightings(dict[Thing, dict[int, Sighting]]):
    """By thing, then by the time of the frame."""

    def during(self, thing: Thing, stay: int) -> dict[int, Sighting]:
        """The frames that show a thing during one of its stays, without the mere glimpses."""
        starts = [*(stay.start for stay in thing.stays), math.inf]
        start, end = starts[stay], starts[stay + 1]
        seen = {t: sighting for t, sighting in self.get(thing, {}).items() if start <= t < end}
        least = GLIMPSE * max((sighting.pixels for sighting in seen.values()), default=0)
        return {t: sighting for t, sighting in seen.items() if sighting.pixels >= least}

    def show_clearly(self, thing: Thing, stay: int) -> bool:
        return any(sighting.clear for sighting in self.during(thing, stay).values())
