"""Where one object is now: a Bayes filter over the places where it has been, and "elsewhere".

The object stays put for a random time. It then goes to a place that is drawn from its habit at that hour.
How often that happens is unknown, so the filter runs at many rates, weighed by the object's own history.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagmem_ros.parameters import PARAMETERS, Parameters

HOUR, DAY = 3600.0, 86400.0
STAYS = np.geomspace(HOUR / 2, 3650 * DAY, 16)  # the mean times at one place that are considered
SLOTS = 48  # into which a day is divided
PRIOR_LOOKS = 5  # for which `Parameters.overlooked` stands

Array = NDArray[np.float64]


class Look(NamedTuple):
    """A place was looked at, and the object was not seen."""

    stamp: float
    place: int
    likelihood: float | None  # of that, if it was there. None for a reported miss: the history tells.


class Sighting(NamedTuple):
    stamp: float
    place: int = 0  # places are numbered from 0
    was_put: bool = False  # it was reported to be put there, so that move did not go unnoticed
    was_overlooked: bool = False  # it had been missed at this very place


class Filter:
    """For one object. Fitting it to the sightings is the slow part, and is done once a day."""

    def __init__(self, sightings: Sequence[Sighting], given: Parameters = PARAMETERS) -> None:
        """Oldest first. The last is of where the object was last known to be."""
        stamps, places, was_put, was_overlooked = zip(*sightings, strict=True)
        self._stamps, self._places, self._was_put = np.array(stamps), np.array(places), np.array(was_put)
        overlooked = sum(was_overlooked) + PRIOR_LOOKS * given.overlooked
        self._overlooked = overlooked / (len(stamps) + PRIOR_LOOKS)
        self._last, self._given = sightings[-1], given
        self._fit: tuple[float, Array, Array] | None = None

    def where(self, now: float, looks: Iterable[Look] = ()) -> list[float]:
        """The probability of each place, and lastly that of all others together."""
        stamp = self._last.stamp
        habit, belief = self._fitted(max(now - stamp, 0.0) // DAY)
        for look in sorted(looks, key=lambda look: look.stamp):
            belief = _predict(belief, look.stamp - stamp, habit[_slot(look.stamp)])
            stamp = max(look.stamp, stamp)
            belief[:, look.place] *= self._overlooked if look.likelihood is None else look.likelihood
        chances = _predict(belief, now - stamp, habit[_slot(now)]).sum(axis=0)
        return list((chances / chances.sum()).tolist())

    def _fitted(self, days: float) -> tuple[Array, Array]:
        """Its habit so many days after its last sighting, and the belief just after that sighting."""
        if not (fit := self._fit) or fit[0] != days:
            slots = np.rint(self._stamps * (SLOTS / DAY)).astype(np.intp) % SLOTS
            habit, reliability = self._habit(slots, self._last.stamp + days * DAY), self._given.reliability
            belief = (1 - reliability) * habit[slots[-1]]
            belief[self._last.place] += reliability
            fit = self._fit = days, habit, np.outer(self._rates(slots, habit), belief)
        return fit[1:]

    def _habit(self, slots: NDArray[np.intp], now: float) -> Array:
        """For each slot of the day, where the object goes when it is moved."""
        given = self._given
        weights = np.exp(np.minimum(self._stamps - now, 0) / (given.fading_days * DAY))
        weights[-1] = 1.0  # with nothing newer, its last place stays the one to try
        seen = np.zeros((SLOTS, self._places.max() + 2))
        np.add.at(seen, (slots, self._places), weights)
        total = weights.sum()
        habit = _around(given.hour_width) @ seen + given.any_hour * seen.sum(axis=0) / total
        habit *= total / habit.sum(axis=1, keepdims=True)
        habit[:, -1] = given.elsewhere
        return np.asarray(habit / (total + given.elsewhere))

    def _rates(self, slots: NDArray[np.intp], habit: Array) -> Array:
        """The probability of each of STAYS, by how well it foretells each sighting from the one before."""
        stamps, places, given = self._stamps, self._places, self._given
        later = np.flatnonzero(~self._was_put[1:]) + 1
        stayed = given.reliability * np.exp((stamps[later - 1] - stamps[later])[:, None] / STAYS)
        drawn = habit[slots[later], places[later], None]
        likelihoods = stayed * (places[later] == places[later - 1])[:, None] + (1 - stayed) * drawn
        logs = np.log(likelihoods + 1e-12).sum(axis=0)
        logs -= (np.log10(STAYS / (given.stay_days * DAY)) / given.stay_spread) ** 2 / 2
        return np.asarray(np.exp(logs - logs.max()))


def gone(absence: float) -> float:
    """That an object has left a place, if the pictures are `absence` times likelier without it there."""
    return 1 - 1 / (1 + PARAMETERS.absent * (absence - 1))


def unseen(absence: float) -> float:
    """The likelihood of a `Look` that leaves a fresh sighting with that chance of being gone."""
    return 1 / (1 + PARAMETERS.absent * (absence - 1) / (1 - PARAMETERS.reliability))


def _predict(belief: Array, seconds: float, habit: Array) -> Array:
    """A belief has a row for each of STAYS."""
    stays = np.exp(-max(seconds, 0.0) / STAYS)[:, None]
    return np.asarray(stays * belief + (1 - stays) * belief.sum(axis=1, keepdims=True) * habit)


def _slot(stamp: float) -> int:
    return round(stamp * (SLOTS / DAY)) % SLOTS


@lru_cache(maxsize=1)
def _around(hours: float) -> Array:
    """How much a sighting in each slot counts for each other."""
    apart = np.cos(np.subtract.outer(*[np.arange(SLOTS)] * 2) * math.tau / SLOTS)
    return np.asarray(np.exp((apart - 1) / (hours * math.tau / 24) ** 2))
