"""A noun phrase, as something that a detection can be held against."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logsumexp, softmax

from tagmem_ros.facts.detections import Detection
from tagmem_ros.models.household import FIXTURES, THINGS
from tagmem_ros.models.image_encoder import COLOURS, ImageEncoder
from tagmem_ros.models.runtime import Vectors, unit

# A logistic model of "this is what the noun names", fitted on the tuning and development houses.
# Its terms are those of `Description.terms`.
WEIGHTS = np.array([0.03, 0.16, 0.72, 0.62])
NEAR_COLOUR = 0.5  # logits by which a colour may trail the best and still be meant

_ENTRIES = THINGS + FIXTURES
_SPELLINGS = {"gray": "grey", "golden": "gold", "violet": "purple"}


class Description:
    """What a picture shows is weighed against all else that it could be: the household's other things."""

    def __init__(
        self, encoder: ImageEncoder, attributes: Sequence[str], noun: str, vectors: Vectors | None = None
    ) -> None:
        """With the `vectors` of an earlier one, it runs no model."""
        self._encoder = encoder
        colours = [_SPELLINGS.get(word, word) for word in attributes]
        self._colours = [COLOURS.index(colour) for colour in colours if colour in COLOURS]
        others = [word for word in colours if word not in COLOURS]
        senses = [row for row, names in enumerate(_ENTRIES) if noun in names]
        self._nuance = None
        if vectors is None:
            said = encoder.phrase(noun)
            # "Shades" is more like sunglasses when both words are taken together.
            vectors = unit(said + encoder.household[senses]) if senses else said[None]
            if others:
                # A large knife is a knife, but a hot dog is no dog.
                in_full = encoder.phrase(" ".join([*others, noun]))
                vectors, self._nuance = np.vstack([vectors, in_full]), in_full - said
        #: One for each meaning.
        self.vectors = vectors
        is_rival = [row not in senses and not _overlap(noun, names[0]) for row, names in enumerate(_ENTRIES)]
        self._rivals = encoder.household[is_rival]

    def judge(self, things: Sequence[Detection]) -> list[float]:
        """The chance that each is what the noun names."""
        return list(expit(self.terms(things) @ WEIGHTS).tolist()) if things else []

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

    def terms(self, things: Sequence[Detection]) -> Vectors:
        """For each: 1, its fit to the phrase, its lead over the rivals, and how like an object it is."""
        vectors = np.stack([thing.vector for thing in things])
        fit = self._logits(vectors, self.vectors).max(axis=1)
        lead = fit - logsumexp(self._logits(vectors, self._rivals), axis=1)
        objectness = [min(thing.objectness, -2) for thing in things]
        return np.column_stack([np.ones(len(things)), fit, lead.clip(max=3), objectness]).astype(np.float32)

    def _logits(self, vectors: Vectors, phrases: Vectors) -> Vectors:
        return np.asarray(self._encoder.sharpness * np.einsum("sd,pd->sp", vectors, phrases))


def label(encoder: ImageEncoder, thing: Detection) -> tuple[str, float]:
    """The household thing that it looks most like, and its share of the odds. Furniture has no label."""
    shares = softmax(encoder.sharpness * np.einsum("pd,d->p", encoder.household, thing.vector))
    best = int(shares.argmax())
    return (THINGS[best][0], float(shares[best])) if best < len(THINGS) else ("", 0.0)


def _overlap(noun: str, name: str) -> bool:
    """Whether one is a kind of the other, as a wine bottle is of a bottle. Then they are not rivals."""
    return noun.endswith(f" {name}") or name.endswith(f" {noun}")
