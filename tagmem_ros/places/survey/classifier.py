"""Names by sight: what kind of room or furniture some views show, weighed with what such places are like."""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

from tagmem_ros.perception.models.image_encoder import ImageEncoder
from tagmem_ros.perception.models.runtime import Vectors, unit
from tagmem_ros.places.kinds import furniture, kind_of, kinds

# Scores are logits.
TELLTALES = 2  # the views of a room that count, of those that best show what gives its kind away
NO_TELLTALE = -4.0  # for a kind that has none
ODD_ROOM = 2.5
CONFUSED = 5  # names

Scores = NDArray[np.float64]


def odds_for(chance: float) -> float:
    """The logits by which a model's vote for a name leads each of the names that it might confuse it with."""
    return max(float(scipy.special.logit(min(chance, 0.99)) + np.log(CONFUSED)), 0.0)


def usual(room: str, surfaces: Sequence[str]) -> Scores:
    """For each surface, what it costs to be in such a room."""
    kind, homes = kind_of(room, kinds().rooms), [furniture(name).rooms for name in surfaces]
    return np.array([-ODD_ROOM if kind and rooms and kind not in rooms else 0.0 for rooms in homes])


class Classifier:
    """Names are in plain words."""

    def __init__(self, encoder: ImageEncoder) -> None:
        self._encoder = encoder

    def room(self, views: Vectors, names: Sequence[str]) -> Scores:
        """For each name, from all views of one room. One clear view of a stove tells more than many walls."""
        telltales = np.sort(self.telltales(views, names), axis=0)[-TELLTALES:].mean(axis=0)
        return np.asarray(telltales + self.looks(views, names).mean(axis=0))

    def looks(self, views: Vectors, names: Sequence[str]) -> Scores:
        """For each view, the logarithm of each name's share."""
        return np.asarray(scipy.special.log_softmax(self._logits(views, names), axis=1))

    def telltales(self, views: Vectors, rooms: Sequence[str]) -> Scores:
        """For each view and room, by how much what gives that away leads all else that the view may show."""
        others = scipy.special.logsumexp(self._encoder.sharpness * views @ self._encoder.household.T, axis=1)
        leads = [
            scipy.special.logsumexp(self._logits(views, kinds().rooms[kind]), axis=1) - others
            if (kind := kind_of(room, kinds().rooms))
            else np.full(len(views), NO_TELLTALE)
            for room in rooms
        ]
        return np.column_stack(leads)

    def _logits(self, views: Vectors, names: Sequence[str]) -> Scores:
        said = ((name, *furniture(name).also) for name in names)
        phrases = unit(np.array([np.sum([*map(self._encoder.phrase, each)], axis=0) for each in said]))
        return np.asarray(self._encoder.sharpness * views @ phrases.T)
