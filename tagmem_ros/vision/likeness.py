"""A photograph, as something that an object's views can be held against."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps
from scipy.special import expit

from tagmem_ros.errors import TagmemError
from tagmem_ros.facts.detections import WHOLE, Detection
from tagmem_ros.models.image_encoder import ImageEncoder
from tagmem_ros.vision.extractor import Pixels, close_up

SIDE = 640  # pixels; the encoder sees far fewer
SMALLEST = 8
EVEN, SLOPE = 0.84, 25.0  # the cosine at which it is as likely the same object as not


class Likeness:
    def __init__(self, encoder: ImageEncoder, photo: Pixels) -> None:
        self.vectors = close_up(encoder, photo, WHOLE)[None]

    def judge(self, views: Sequence[Detection]) -> float:
        """The chance that the photograph is of the object that has these views."""
        return float(expit(SLOPE * (max((self.vectors @ view.vector).max() for view in views) - EVEN)))


def photograph(image: Image.Image, box: tuple[int, int, int, int] | None = None) -> Pixels:
    """As a person sees it: upright, and on white. `box` is x, y, width and height. Raises TagmemError."""
    try:
        image = ImageOps.exif_transpose(image)
        if image.mode.startswith("I"):
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        image = image.convert("RGBA")
    except (OSError, ValueError, SyntaxError):
        raise TagmemError("the image is damaged") from None
    if box:
        x, y, width, height = box
        if not (0 <= x < x + width <= image.width and 0 <= y < y + height <= image.height):
            raise TagmemError(f"the box is empty, or not within the image of {image.width}x{image.height}")
        image = image.crop((x, y, x + width, y + height))
    if max(image.size) < SMALLEST:
        raise TagmemError(f"{image.width}x{image.height} pixels are too few to search by")
    image.thumbnail((SIDE, SIDE))
    return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB"))
