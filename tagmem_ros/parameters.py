"""The parameters of the belief. Their values are in parameters.json, which `tagmem fit` writes.

docs/belief.md has the formulas, and says which values are fitted and why the others are what they are.
"""

import json
import math
from pathlib import Path
from typing import NamedTuple

FILE = Path(__file__).with_suffix(".json")

Weights = list[float]
"""Of a logistic model. The first is its constant."""


class Parameters(NamedTuple):
    # From probabilities to a status.
    found: float  # the probability from which a match is `found`
    guess: float  # and from which a place is a match at all, not only an alternative

    # What was asked for.
    on_surface: Weights  # that a view is of what a noun names, where the detector zoomed in on a surface
    anywhere: Weights  # the same elsewhere. Both are over `perception.description.TERMS`.
    unplaced: float  # what is left of that where the view is on no surface, though surfaces are known
    unconfirmed: float  # that an object meets a condition of the query that nothing confirms
    unshown: float  # that an unnamed pick is of the object that was taken for it, if no change shows which

    # Each source.
    reliability: float  # that an observation has the place right; and that a report has the name right
    remark: float  # that a person's plain statement is true
    hedge: float  # the same for a hedged one, and for a model's word that came with no likelihood

    # The writer. Lists are by what it says of itself: sure, likely, a guess.
    named: list[float]  # that its name for an object or a surface is right
    roomed: list[float]  # and that for the room
    roomed_in_passing: list[float]  # the same with no furniture near, as in a doorway
    skipped: float  # that a numbered box which it does not name holds no object
    unlisted: float  # how much likelier a whole list without an object is if that has gone

    # Where it is now.
    stay_days: float  # the median time for which an unknown object stays where it is
    stay_spread: float  # the standard deviation of that time's decimal logarithm
    hour_width: float  # hours around a sighting for which it shows a daily habit
    any_hour: float  # sightings' worth of weight for the object's habits at all hours
    elsewhere: float  # sightings' worth of weight for places where it was never seen
    fading_days: float  # after which a sighting counts 1/e for a habit
    overlooked: float  # that a reported miss overlooked the object, until its own history tells
    unnoticed: float  # that a look at a place, which was for nothing in particular, did not notice it
    absent: float  # the odds that it has gone, against which pictures without it are weighed

    # Which object it is.
    same_object: Weights  # that two tracks look the same, over their cosine and their kinds' overlap


def logistic(logit: float) -> float:
    return 0.5 + math.tanh(logit / 2) / 2


def updated(chance: float, ratio: float) -> float:
    """By Bayes' rule: its odds times a likelihood ratio."""
    return ratio * chance / (ratio * chance + 1 - chance)


PARAMETERS = Parameters(**json.loads(FILE.read_text("utf-8")))
