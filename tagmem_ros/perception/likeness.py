"""Photographs of an object, as something that an object's views can be held against."""

import json
import math
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import scipy
from PIL import Image, ImageOps

from tagmem_ros.errors import TagmemError
from tagmem_ros.perception.models.image_encoder import ImageEncoder
from tagmem_ros.perception.models.runtime import Vectors, unit
from tagmem_ros.perception.picture import Pixels, colours, pooled
from tagmem_ros.store.detections import Detection, Region

FIT_FILE = Path(__file__).with_suffix(".json")  # `python -m bag_tools.fit.likeness` writes it
SIDE = 640  # pixels; the encoder sees far fewer
SMALLEST = 8
# The parts of a photograph that are pooled. The encoder sums up the whole scene in the patches at its rim.
MIDDLES = (0.78, 0.35)
COMPARED = 32  # the likeliest objects, whose colours are compared. That takes their stored pictures.
COLOURED = 3  # views of each, the clearest
FLOOR = 0.02  # added under a logarithm
UNLIKE = 0.4  # the cosine below which no colours and no kind make a match sure
UNFITTED = 0.5  # of its chance is left where the fit is another encoder's

Terms = dict[str, float]


class Seen(Protocol):
    """An object that the robot saw."""

    @property
    def views(self) -> Sequence[Detection]: ...

    @property
    def summary(self) -> Detection: ...


class Fit(NamedTuple):
    encoder: str  # its fingerprint
    common: Vectors  # directions that all views share, such as blur, each as long as it is to be damped
    weights: dict[str, list[float]]  # of a logistic model for each set of terms that may be known


@cache
def shipped_fit() -> Fit:
    fit = json.loads(FIT_FILE.read_text("utf-8"))
    return Fit(fit["encoder"], np.array(fit["common"], np.float32), fit["weights"])


class Photo(NamedTuple):
    vector: Vectors
    colours: Vectors | None  # None once its picture has gone

    @classmethod
    def of(cls, encoder: ImageEncoder, pixels: Pixels) -> "Photo":
        square, across, down = _squared(pixels)
        middles = [Region(*(0.5 + share / 2 * np.array([-across, -down, across, down]))) for share in MIDDLES]
        return cls(unit(pooled(encoder, square, middles).sum(axis=0)), colours(pixels))


class Likeness:
    """Of photographs of one object."""

    def __init__(
        self,
        photos: Sequence[Photo],
        colours_of: Callable[[Detection], Vectors | None],
        kind_of: Callable[[Sequence[Detection]], list[float] | None],
        fit: Fit,
        *,
        is_fitted: bool,
    ) -> None:
        """`kind_of` gives the chance that each is of the object's kind. Both give None for the unknown."""
        self._colours_of, self._kind_of, self._fit, self._is_fitted = colours_of, kind_of, fit, is_fitted
        self._colours = [photo.colours for photo in photos if photo.colours is not None]
        self.vectors = unit(np.sum([photo.vector for photo in photos], axis=0, keepdims=True))
        self._vector = self._distinct(self.vectors)[0]

    def may_be_among(self, vectors: Vectors) -> bool:
        """A quick test, which nothing fails that `judge` would be sure of."""
        return bool(np.einsum("nd,d->n", self._distinct(vectors), self._vector).max() >= UNLIKE)

    def judge(self, objects: Sequence[Seen]) -> list[float]:
        """For each object, the chance that the photographs are of it."""
        trust = 1.0 if self._is_fitted else UNFITTED
        return [
            trust * float(scipy.special.expit(self._logit(each))) if each else 0.0
            for each in self.terms(objects)
        ]

    def terms(self, objects: Sequence[Seen]) -> list[Terms]:
        """For each of the likeliest, what is known of the evidence. The others have none."""
        found = [
            {"one": 1.0, "look": self._look(each), "clarity": math.log(each.summary.clarity + FLOOR)}
            for each in objects
        ]
        for terms, chance in zip(
            found, self._kind_of([each.summary for each in objects]) or (), strict=False
        ):
            terms["kind"] = math.log(chance + FLOOR)
        order = np.argsort([-self._logit(each) for each in found])
        for number in order[COMPARED:]:
            found[number] = {}
        for number in order[:COMPARED] if self._colours else ():
            views = sorted(objects[number].views, key=lambda view: -view.clarity)[:COLOURED]
            seen = [view.clarity * each for view in views if (each := self._colours_of(view)) is not None]
            if seen:
                found[number]["colours"] = float(
                    unit(np.sum(seen, axis=0)) @ unit(np.sum(self._colours, axis=0))
                )
        return found

    def _look(self, thing: Seen) -> float:
        """Halfway between the cosines of its nearest view, and of their mean."""
        vectors = np.array([view.vector for view in (*thing.views, thing.summary)])
        alike = np.einsum("nd,d->n", self._distinct(vectors), self._vector)
        return float(alike[:-1].max() + alike[-1]) / 2

    def _logit(self, terms: Terms) -> float:
        return float(np.dot(self._fit.weights[" ".join(terms)], list(terms.values())))

    def _distinct(self, vectors: Vectors) -> Vectors:
        common = self._fit.common
        return unit(vectors - vectors @ common.T @ common) if self._is_fitted else vectors


def _squared(photo: Pixels) -> tuple[Pixels, float, float]:
    """Filled out with the colour of its rim, and the shares that it has of that width and height."""
    height, width, _ = photo.shape
    side = max(height, width)
    rim = np.concatenate([photo[0], photo[-1], photo[:, 0], photo[:, -1]])
    square = np.full((side, side, 3), np.median(rim, axis=0), np.uint8)
    top, left = (side - height) // 2, (side - width) // 2
    square[top : top + height, left : left + width] = photo
    return square, width / side, height / side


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
        raise TagmemError(f"{image.width}x{image.height} pixels are too few to recognise an object by")
    image.thumbnail((SIDE, SIDE))
    return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB"))
