"""Sightings gathered into stays: one object at one place, from when it was first seen there until it was last."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tagmem_ros.beliefs.hops import Place
from tagmem_ros.facts.records import Point
from tagmem_ros.models.runtime import Vectors, unit
from tagmem_ros.vision.geometry import WHOLE
from tagmem_ros.vision.proposals import is_cut_off
from tagmem_ros.vision.sightings import Sighting

ALIKE = 0.74  # cosine; two different objects reach it in one pair of fifty
CLEAR = 80  # pixels across, from which more show no more


def tolerance(distance: float) -> float:
    """Metres by which two sightings of one position may differ, if the farther was at this distance."""
    return 0.12 + 0.09 * distance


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
        return unit(self.weights @ np.stack([sighting.vector for sighting in self.sightings]))

    @cached_property
    def position(self) -> Point | None:
        if self.clearest.position is None:
            return None
        x, y, z = np.average(
            [each.position for each in self.sightings], axis=0, weights=self.weights
        ).tolist()
        return x, y, z

    @cached_property
    def distance(self) -> float:
        return float(np.average([each.distance for each in self.sightings], weights=self.weights))

    @property
    def place(self) -> Place:
        return self.clearest.place

    def likeness(self, other: Stay) -> float:
        return float(self.vector @ other.vector)


def gather(spots: list[list[Sighting]]) -> list[Stay]:
    """One object makes several spots: from near and from far, whole and in part."""
    stays: list[Stay] = []
    for spot in sorted(
        (Stay(sightings) for sightings in spots if sightings), key=lambda spot: -spot.weights.sum()
    ):
        same = [stay for stay in stays if _is_same(stay, spot)]
        if not same:
            stays.append(spot)
            continue
        stay = min(same, key=lambda stay: _apart(stay, spot) - stay.likeness(spot))
        stays[stays.index(stay)] = Stay(sorted(stay.sightings + spot.sightings, key=lambda each: each.stamp))
    return stays


def _is_same(stay: Stay, spot: Stay) -> bool:
    if stay.place != spot.place or (stay.position is None) != (spot.position is None):
        return False
    if _apart(stay, spot) > tolerance(max(stay.distance, spot.distance)) or stay.likeness(spot) < ALIKE:
        return False
    # Seen together and apart, they are twins.
    ours = {each.snapshot: each.box for each in sorted(stay.sightings, key=lambda each: each.box.area)}
    together = [(ours[each.snapshot], each.box) for each in spot.sightings if each.snapshot in ours]
    apart = sum(one.overlap(other) < 0.6 * min(one.area, other.area) for one, other in together)
    return 2 * apart <= len(together)


def _apart(one: Stay, other: Stay) -> float:
    return math.dist(one.position, other.position) if one.position and other.position else 0.0
