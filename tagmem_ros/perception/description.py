"""A noun phrase, as something that a detection can be held against."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import scipy
from numpy.typing import NDArray

from tagmem_ros.perception.models.detector import Detector
from tagmem_ros.perception.models.household import FIXTURES, THINGS
from tagmem_ros.perception.models.image_encoder import COLOURS, ImageEncoder
from tagmem_ros.perception.models.runtime import Vectors, unit
from tagmem_ros.store.detections import Detection

# Logistic models of "this is what the noun names". `python -m bag_tools.confidence` fits them.
WEIGHTS_FILE = Path(__file__).with_name("weights.json")
TERMS = ("one", "fit", "lead", "clarity", "detector_lead")
TRAIT_TERMS = ("detector_lead",)
NEAR_COLOUR = 0.5  # logits by which a colour may trail the best and still be meant

_ENTRIES = THINGS + FIXTURES
_WEIGHTS = {
    model: np.array([weights.get(term, 0.0) for term in TERMS])
    for model, weights in json.loads(WEIGHTS_FILE.read_text("utf-8")).items()
}
_SPELLINGS = {"gray": "grey", "golden": "gold", "violet": "purple"}


class Description:
    """What a picture shows is weighed against all else that it could be: the household's other things."""

    def __init__(
        self,
        encoder: ImageEncoder,
        detector: Detector | None,
        attributes: Sequence[str],
        noun: str,
        known: tuple[Vectors, Vectors | None] | None = None,
    ) -> None:
        """With the `vectors` and `query` that an earlier one came to, it runs no model."""
        self._encoder = encoder
        colours = [_SPELLINGS.get(word, word) for word in attributes]
        self._colours = [COLOURS.index(colour) for colour in colours if colour in COLOURS]
        others = [word for word in colours if word not in COLOURS]
        senses = [row for row, names in enumerate(_ENTRIES) if noun in names]
        self._nuance = None
        if known:
            vectors, query = known
        else:
            said, query = (
                encoder.phrase(noun),
                detector.phrase(" ".join([*attributes, noun])) if detector else None,
            )
            # "Shades" is more like sunglasses when both words are taken together.
            vectors = unit(said + encoder.household[senses]) if senses else said[None]
            if attributes:
                # A large knife is a knife, but a hot dog is no dog.
                in_full = encoder.phrase(" ".join([*attributes, noun]))
                vectors = np.vstack([vectors, in_full])
                self._nuance = encoder.phrase(" ".join([*others, noun])) - said if others else None
        self.vectors = vectors  #: the image encoder's, one for each meaning
        self.query = query  #: the detector's
        self._is_rival = _rivals_of(noun)
        self._detector_rivals = detector.household if detector and query is not None else None

    def judge(self, things: Sequence[Detection]) -> list[float]:
        """The chance that each is what the noun names."""
        if not things:
            return []
        weights = [_WEIGHTS[self._model_for(thing)] for thing in things]
        return list(scipy.special.expit((self.terms(things) * weights).sum(axis=1)).tolist())

    def compare(self, things: Sequence[Detection], chances: Sequence[float]) -> list[float]:
        """How well each of some look-alikes suits the phrase's attributes, from 0 to 1."""
        if not things:
            return []
        vectors, suits = np.stack([thing.vector for thing in things]), np.ones(len(things))
        if self._colours:
            colours = self._logits(vectors, self._encoder.colours)
            behind = colours.max(axis=1) - colours[:, self._colours].max(axis=1)
            suits *= np.exp(-np.maximum(behind - NEAR_COLOUR, 0)).clip(min=0.05)
        if self._nuance is not None:
            # Words such as "large" or "clean" only break ties.
            nuance = self._logits(vectors, self._nuance[None])[:, 0]
            best = nuance[np.array(chances) >= max(chances) / 2].max()
            suits *= 0.75 + 0.25 * np.exp(np.minimum(nuance - best, 0))
        return list(suits.tolist())

    def terms(self, things: Sequence[Detection]) -> NDArray[np.float64]:
        """A row of TERMS for each.

        They are its fit to the phrase and its lead over the rivals by the image encoder, how clearly it was
        seen, and its lead by the detector.
        """
        vectors = np.stack([thing.vector for thing in things])
        fit = self._logits(vectors, self.vectors).max(axis=1)
        lead = fit - _log_sum(self._logits(vectors, self._encoder.household)[:, self._is_rival])
        clarity = np.log([thing.clarity + 0.05 for thing in things])
        second = np.zeros(len(things))
        if self._detector_rivals is not None and (
            rows := [n for n, thing in enumerate(things) if self._has_traits(thing)]
        ):
            traits = np.array([things[row].traits for row in rows])
            rivals = np.einsum("sd,pd->sp", traits, self._detector_rivals)[:, self._is_rival]
            second[rows] = traits @ self.query - _log_sum(rivals)
        return np.column_stack([np.ones(len(things)), fit, lead.clip(max=3), clarity, second])

    def _model_for(self, thing: Detection) -> str:
        """A box from a zoomed window is seldom part of something larger."""
        if not self._has_traits(thing):
            return "without_traits"
        return "on_surface" if thing.is_zoomed else "anywhere"

    def _has_traits(self, thing: Detection) -> bool:
        return thing.traits is not None and self._detector_rivals is not None

    def _logits(self, vectors: Vectors, phrases: Vectors) -> Vectors:
        return np.asarray(self._encoder.sharpness * np.einsum("sd,pd->sp", vectors, phrases))


def label(encoder: ImageEncoder, thing: Detection) -> tuple[str, float]:
    """The household thing that it looks most like, and its share of the odds. Furniture has no label."""
    shares = scipy.special.softmax(encoder.sharpness * np.einsum("pd,d->p", encoder.household, thing.vector))
    best = int(shares.argmax())
    return (THINGS[best][0], float(shares[best])) if best < len(THINGS) else ("", 0.0)


def _log_sum(logits: Vectors) -> Vectors:
    """Of each row's odds. SciPy's takes ten times as long."""
    most = logits.max(axis=1)
    return np.asarray(most + np.log(np.exp(logits - most[:, None]).sum(axis=1)))


@lru_cache(maxsize=4096)
def _rivals_of(noun: str) -> NDArray[np.bool_]:
    return np.array([noun not in names and not _overlap(noun, names[0]) for names in _ENTRIES])


def _overlap(noun: str, name: str) -> bool:
    """Whether one is a kind of the other, as a wine bottle is of a bottle. Then they are not rivals.

    Nor is a basket, or an apple, a rival of a basket of apples.
    """
    parts = noun.split(" of ")
    return name.endswith(f" {noun}") or any(f" {part}".endswith((f" {name}", f" {name}s")) for part in parts)
