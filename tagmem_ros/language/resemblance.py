"""How much a thing is like those that go to a place, by the image model's vectors of their names.

A model that learnt words from pictures sorts household things better than one that learnt them from text.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tagmem_ros.perception.models.image_encoder import ImageEncoder
from tagmem_ros.perception.models.runtime import Vectors, unit

# Chosen on TidyBot's scenarios and on development houses. docs/benchmark.md has the scores.
CENTRING = 0.9  # how much is taken off of what all household things share
FEW = 3  # the things at one place that speak for it
ALONE = 0.9  # what is left of a likeness to a single one


class Resemblance:
    """It measures in cosines: about 0.1 between unrelated things, and 0.5 within a class."""

    def __init__(self, encoder: ImageEncoder) -> None:
        self._encoder = encoder
        self._centre = CENTRING * encoder.household.mean(axis=0)
        self._vector = lru_cache(maxsize=4096)(self._centred)

    def between(self, name: str, other: str) -> float:
        return float(self._vector(name) @ self._vector(other))

    def to_some(self, name: str, others: Sequence[str]) -> tuple[float, list[str]]:
        """To the mean of the few that are most like it, and which those are. A shelf may hold two classes."""
        ranked = sorted(dict.fromkeys(others), key=lambda other: -self.between(name, other))[:FEW]
        scores = unit(np.cumsum([self._vector(other) for other in ranked], axis=0)) @ self._vector(name)
        scores[0] *= ALONE if others.count(ranked[0]) == 1 else 1.0
        return float(scores.max()), ranked[: scores.argmax() + 1]

    def _centred(self, name: str) -> Vectors:
        return unit(self._encoder.phrase(name) - self._centre)
