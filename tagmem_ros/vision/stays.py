"""Sightings gathered into stays: one object at one place, from its first sighting there to its last."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tagmem_ros.beliefs.hops import Place
from tagmem_ros.facts.records import Point
from tagmem_ros.models.runtime import Vectors, unit
from tagmem_ros.vision.geometry import WHOLE, Box
from tagmem_ros.vision.proposals import is_cut_off
from tagmem_ros.vision.sightings import Sighting, tolerance

ALIKE = 0.74  # cosine; two different objects reach it in one pair of fifty
SPECK = 0.12  # of a box: what covers less is something on a tray or in a heap, not the same object
CLEAR = 80  # pixels across, from which more show no more


def clarity(sighting: Sighting) -> float:
    """How much a sighting counts: large, whole and object-like ones most."""
    cut_off = sighting.box != WHOLE and is_cut_off(sighting.box)
    return (
        min(sighting.pixels / CLEAR, 1) ** 2
        * (0.3 if cut_off else 1)
        / (1 + math.exp(-sighting.objectness - 3))
    )


@dataclass(eq=False)
class Stay:
    sightings: list[Sighting]  # oldest first
    confidence: float = 0.0  # that it is what was asked for
    suits: float = 1.0  # how well its colour and the like fit, from 0 to 1
    gone: float = 0.0  # the chance that it has left since
    new: float = 0.0  # the chance that the place had been seen without it
    first: float = field(init=False)
    last: float = field(init=False)

    def __post_init__(self) -> None:
        self.first, self.last = self.sightings[0].stamp, self.sightings[-1].stamp

    @cached_property
    def weights(self) -> Vectors:
        return np.array([clarity(sighting) for sighting in self.sightings], np.float32)

    @cached_property
    def clearest(self) -> Sighting:
        return self.sightings[int(self.weights.argmax())]

    @cached_property
    def picture(self) -> Sighting:
        """The latest sighting that is nearly as clear as any."""
        return self.sightings[int(np.flatnonzero(self.weights >= 0.7 * self.weights.max())[-1])]

    @cached_property
    def vector(self) -> Vectors:
        return unit(self.weights @ np.array([sighting.vector for sighting in self.sightings]))

    @cached_property
    def position(self) -> Point | None:
        if self.clearest.position is None:
            return None
        x, y, z = self._mean([each.position for each in self.sightings]).tolist()
        return x, y, z

    @cached_property
    def distance(self) -> float:
        return float(self._mean([each.distance for each in self.sightings]))

    @cached_property
    def boxes(self) -> dict[int, Box]:
        """Its largest box in each snapshot that shows it."""
        return {each.snapshot: each.box for each in sorted(self.sightings, key=lambda each: each.box.area)}

    @cached_property
    def place(self) -> Place:
        return self.clearest.place

    def joined(self, other: Stay) -> Stay:
        return Stay(sorted(self.sightings + other.sightings, key=lambda each: each.stamp), self.confidence)

    def likeness(self, other: Stay) -> float:
        return float(self.vector @ other.vector)

    def _mean(self, values: Sequence[Any]) -> NDArray[np.float64]:
        return np.asarray(self.weights @ np.array(values) / self.weights.sum(dtype=np.float64))


def gather(spots: list[list[Sighting]]) -> list[Stay]:
    """One object makes several spots: from near and from far, and as the light changes."""
    stays: list[Stay] = []
    for spot in sorted(map(Stay, filter(None, spots)), key=lambda spot: -spot.weights.sum()):
        here = [stay for stay in stays if stay.place == spot.place]
        alike = [stay for stay in here if _is_near(stay, spot, slack=1.0) and stay.likeness(spot) >= ALIKE]
        if same := [stay for stay in alike if _overlaps(stay, spot) is not False]:
            stay = min(same, key=lambda stay: _apart(stay, spot) - stay.likeness(spot))
            stays[stays.index(stay)] = stay.joined(spot)
        else:
            stays.append(spot)
    return stays


def join_pieces(stays: list[Stay]) -> list[Stay]:
    """For stays that all fit one phrase, likeliest first: a candle's flame is no second candle."""
    joined: list[Stay] = []
    for piece in stays:
        if whole := next((whole for whole in joined if _is_piece(piece, whole)), None):
            joined[joined.index(whole)] = whole.joined(piece)
        else:
            joined.append(piece)
    return joined


def _is_piece(piece: Stay, whole: Stay) -> bool:
    if piece.place != whole.place:
        return False
    overlaps = _overlaps(whole, piece)
    if overlaps is None:
        return piece.position is not None and _is_near(whole, piece, slack=1.4)
    return overlaps


def _overlaps(one: Stay, other: Stay) -> bool | None:
    """Whether their boxes mostly overlap when both are seen, if they ever are. Otherwise they are two."""
    pairs = [(one.boxes[each.snapshot], each.box) for each in other.sightings if each.snapshot in one.boxes]
    overlapping = sum(
        a.overlap(b) >= max(0.5 * min(a.area, b.area), SPECK * max(a.area, b.area)) for a, b in pairs
    )
    return 2 * overlapping >= len(pairs) if pairs else None


def _is_near(one: Stay, other: Stay, slack: float) -> bool:
    """For two stays at one place."""
    if (one.position is None) != (other.position is None):
        return False
    return _apart(one, other) <= slack * tolerance(max(one.distance, other.distance))


def _apart(one: Stay, other: Stay) -> float:
    return math.dist(one.position, other.position) if one.position and other.position else 0.0
