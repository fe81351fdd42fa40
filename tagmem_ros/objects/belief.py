"""Where one object is now: a Bayes filter over the places where it has been, and "elsewhere".

The object stays put for a random time. It then goes to a place that is drawn from its habit at that hour.
How often that happens is unknown, so the filter runs at many rates, weighed by the object's own history.
"""

import math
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


class History(NamedTuple):
    """Places are numbered from 0. The last sighting is of where the object was last known to be."""

    stamps: Array  # of its sightings, oldest first
    places: NDArray[np.intp]
    was_put: NDArray[np.bool_]  # it was reported to be put there, so that move did not go unnoticed
    overlooked: int  # how often it was missed, and next seen at that very place
    looks: list[Look]  # since the last sighting


def where(history: History, now: float, given: Parameters = PARAMETERS) -> Array:
    """The probability of each place, and lastly that of all others together."""
    habit = _habit(history, now, given)
    stamp = history.stamps[-1]
    belief = (1 - given.reliability) * habit[_slot(stamp)]
    belief[history.places[-1]] += given.reliability
    belief = np.outer(_rates(history, habit, given), belief)
    overlooked = (history.overlooked + PRIOR_LOOKS * given.overlooked) / (len(history.stamps) + PRIOR_LOOKS)
    for look in sorted(history.looks, key=lambda look: look.stamp):
        belief, stamp = _predict(belief, look.stamp - stamp, habit[_slot(look.stamp)]), max(look.stamp, stamp)
        belief[:, look.place] *= overlooked if look.likelihood is None else look.likelihood
    chances = _predict(belief, now - stamp, habit[_slot(now)]).sum(axis=0)
    return np.asarray(chances / chances.sum())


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


def _habit(history: History, now: float, given: Parameters) -> Array:
    """For each slot of the day, where the object goes when it is moved."""
    weights = np.exp(-(now - history.stamps).clip(min=0) / (given.fading_days * DAY))
    seen = np.zeros((SLOTS, history.places.max() + 2))
    np.add.at(seen, (_slot(history.stamps), history.places), weights)
    around = np.exp((_APART - 1) / (given.hour_width * math.tau / 24) ** 2)
    habit = around @ seen + given.any_hour * seen.sum(axis=0) / weights.sum()
    habit *= weights.sum() / habit.sum(axis=1, keepdims=True)
    habit[:, -1] = given.elsewhere
    return np.asarray(habit / (weights.sum() + given.elsewhere))


def _rates(history: History, habit: Array, given: Parameters) -> Array:
    """The probability of each of STAYS, by how well it foretells each sighting from the one before."""
    stamps, places = history.stamps, history.places
    stayed = given.reliability * np.exp(-(stamps[1:] - stamps[:-1])[:, None] / STAYS)
    drawn = habit[_slot(stamps[1:]), places[1:], None]
    likelihoods = stayed * (places[1:] == places[:-1])[:, None] + (1 - stayed) * drawn
    logs = np.log(likelihoods[~history.was_put[1:]] + 1e-12).sum(axis=0)
    logs -= (np.log10(STAYS / (given.stay_days * DAY)) / given.stay_spread) ** 2 / 2
    return np.asarray(np.exp(logs - logs.max()))


def _slot(stamps: Array | float) -> NDArray[np.intp]:
    return np.asarray(np.rint(np.multiply(stamps, SLOTS / DAY)) % SLOTS, np.intp)


_APART = np.cos(np.subtract.outer(*[np.arange(SLOTS)] * 2) * math.tau / SLOTS)
