"""A noun phrase, as something that a stay can be held against."""

import inflection
import numpy as np
from scipy.special import expit, logsumexp, softmax

from tagmem_ros.language.lexicon import ATTRIBUTES
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.models.household import FIXTURES, THINGS
from tagmem_ros.models.image_encoder import COLOURS, ImageEncoder
from tagmem_ros.models.runtime import Vectors, unit
from tagmem_ros.vision.stays import Stay

# A logistic model of "this stay is what the noun names", fitted on the tuning and development houses.
# Its terms are those of `Description.terms`.
WEIGHTS = np.array([0.03, 0.16, 0.72, 0.62])
NEAR_COLOUR = 0.5  # logits by which a colour may trail the best and still be meant

_ENTRIES = THINGS + FIXTURES
_KEYS = [{name_key(name) for name in names} for names in _ENTRIES]
_SPELLINGS = {"gray": "grey", "golden": "gold", "violet": "purple"}


class Description:
    """What a picture shows is weighed against all else that it could be: the household's other things."""

    def __init__(self, encoder: ImageEncoder, phrase: str) -> None:
        self._encoder = encoder
        attributes, noun = _split(phrase)
        colours = [_SPELLINGS.get(word, word) for word in attributes]
        self._colours = [COLOURS.index(colour) for colour in colours if colour in COLOURS]
        others = [word for word in colours if word not in COLOURS]
        senses = [row for row, keys in enumerate(_KEYS) if name_key(noun) in keys]
        said = encoder.phrase(noun)
        #: One for each meaning. "Shades" is more like sunglasses when both words are taken together.
        self.vectors = unit(said + encoder.household[senses]) if senses else said[None]
        self._nuance = None
        if others:
            # A large knife is a knife, but a hot dog is no dog.
            in_full = encoder.phrase(" ".join([*others, noun]))
            self.vectors, self._nuance = np.vstack([self.vectors, in_full]), in_full - said
        is_rival = [row not in senses and not _overlap(noun, names[0]) for row, names in enumerate(_ENTRIES)]
        self._rivals = encoder.household[is_rival]

    def judge(self, stays: list[Stay]) -> None:
        """Sets each stay's confidence."""
        for stay, odds in zip(stays, self.terms(stays) @ WEIGHTS if stays else (), strict=True):
            stay.confidence = float(expit(odds))

    def compare(self, stays: list[Stay]) -> None:
        """Sets how well each of some look-alikes suits the phrase's attributes."""
        if not stays:
            return
        vectors, suits = np.stack([stay.vector for stay in stays]), np.ones(len(stays))
        if self._colours:
            colours = self._logits(vectors, self._encoder.colours)
            behind = colours.max(axis=1) - colours[:, self._colours].max(axis=1)
            suits *= np.exp(-np.maximum(behind - NEAR_COLOUR, 0)).clip(min=0.05)
        if self._nuance is not None:
            # Words such as "large" or "clean" only break ties.
            nuance = self._logits(vectors, self._nuance[None])[:, 0]
            confidence = np.array([stay.confidence for stay in stays])
            best = nuance[confidence >= confidence.max() / 2].max()
            suits *= 0.75 + 0.25 * np.exp(np.minimum(nuance - best, 0))
        for stay, each in zip(stays, suits.tolist(), strict=True):
            stay.suits = each

    def terms(self, stays: list[Stay]) -> Vectors:
        """For each stay: 1, its fit to the phrase, its lead over the rivals, and how like an object it is."""
        vectors = np.stack([stay.vector for stay in stays])
        fit = self._logits(vectors, self.vectors).max(axis=1)
        lead = fit - logsumexp(self._logits(vectors, self._rivals), axis=1)
        objectness = [min(stay.clearest.objectness, -2) for stay in stays]
        return np.column_stack([np.ones(len(stays)), fit, lead.clip(max=3), objectness]).astype(np.float32)

    def _logits(self, vectors: Vectors, phrases: Vectors) -> Vectors:
        return np.asarray(self._encoder.sharpness * np.einsum("sd,pd->sp", vectors, phrases))


def label(encoder: ImageEncoder, stay: Stay) -> tuple[str, float]:
    """The household thing that a stay looks most like, and its share of the odds. Furniture has no label."""
    shares = softmax(encoder.sharpness * np.einsum("pd,d->p", encoder.household, stay.vector))
    best = int(shares.argmax())
    return (THINGS[best][0], float(shares[best])) if best < len(THINGS) else ("", 0.0)


def noun_of(phrase: str) -> str:
    """What one of the things is called: "red mug" for "red mugs"."""
    attributes, noun = _split(phrase)
    return " ".join([*attributes, noun])


def _split(phrase: str) -> tuple[list[str], str]:
    """The leading attributes, and the noun in the form that a caption would use."""
    words = plain(phrase).split() or [phrase]
    attributes = []
    while len(words) > 1 and words[0] in ATTRIBUTES and not _known(" ".join(words)):
        attributes.append(words.pop(0))
    return attributes, _known(" ".join(words)) or " ".join([*words[:-1], inflection.singularize(words[-1])])


def _known(noun: str) -> str:
    """The vocabulary's form of a noun: "scissors" stays plural, and "glasses" is not "glass"."""
    forms = [name for names in _ENTRIES for name in names if name_key(name) == name_key(noun)]
    return noun if noun in forms else next(iter(forms), "")


def _overlap(noun: str, name: str) -> bool:
    """Whether one is a kind of the other, as a wine bottle is of a bottle. Then they are not rivals."""
    return noun.endswith(f" {name}") or name.endswith(f" {noun}")
