"""A noun phrase, as something that a detection can be held against."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import scipy
from numpy.typing import NDArray

from tagmem_ros.language.names import name_key
from tagmem_ros.language.variants import parts_of
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.perception.models.detector import Detector
from tagmem_ros.perception.models.household import FIXTURES, LENGTHS, NAMES, THINGS
from tagmem_ros.perception.models.image_encoder import COLOURS, ImageEncoder
from tagmem_ros.perception.models.runtime import Vectors, unit
from tagmem_ros.store.detections import Detection

# Of the logistic model of "it is what the noun names".
TERMS = ("one", "fit", "lead", "clarity", "detector_lead", "odd_size")
SIZES = 0.45, 1.5  # times its usual length, which a thing may measure: a part of it is often hidden
SYNONYM = 0.95  # cosine of two names; nine in ten listed things have no other that near
NEAR_COLOUR = 0.5  # logits by which a colour may trail the best and still be meant

_ENTRIES = THINGS + FIXTURES
_NOUNS = {name_key(name): name for name in reversed(NAMES)}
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
        """It runs no model for a household thing, or with the `vectors` and `query` of an earlier one."""
        self._encoder = encoder
        colours = [_SPELLINGS.get(word, word) for word in attributes]
        self._colours = [COLOURS.index(colour) for colour in colours if colour in COLOURS]
        others = [word for word in colours if word not in COLOURS]
        senses = _senses_of(noun)
        self._nuance = None
        self._lengths = LENGTHS[senses if not others else []]  # a large mug may have any size
        if known:
            (vectors, query), said = known, known[0][0]
        else:
            said, phrase = encoder.phrase(noun), " ".join([*attributes, noun])
            query = detector.phrase(phrase) if detector else None
            # "Shades" is more like sunglasses when both words are taken together.
            vectors = unit(said + encoder.household[senses]) if senses else said[None]
            if attributes:
                # Halfway between the noun and the phrase: a large knife is a knife, but a hot dog is no dog.
                vectors = unit(vectors + encoder.phrase(phrase))
                self._nuance = encoder.phrase(" ".join([*others, noun])) - said if others else None
        self.vectors = vectors  #: the image encoder's, one for each meaning
        self.query = query  #: the detector's
        self._is_rival = _rivals_of(noun)
        if not senses:  # a "waste bin" is not listed, but the trash can is no rival of it
            self._is_rival = self._is_rival & (np.einsum("kd,d->k", encoder.household, said) < SYNONYM)
        self._detector_rivals = detector.household if detector and query is not None else None

    def judge(self, things: Sequence[Detection]) -> list[float]:
        """The chance that each is what the noun names."""
        if not things:
            return []
        # A box from a zoomed window is seldom part of something larger.
        weights = [PARAMETERS.on_surface if thing.is_zoomed else PARAMETERS.anywhere for thing in things]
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
        seen, its lead by the detector, and how far its size is from the usual. Without a detector, the
        encoder's lead stands in for that one's.
        """
        vectors = np.stack([thing.vector for thing in things])
        fit = self._logits(vectors, self.vectors).max(axis=1)
        lead = fit - _log_sum(self._logits(vectors, self._encoder.household)[:, self._is_rival])
        clarity = np.log([thing.clarity + 0.05 for thing in things])
        second = lead.clip(max=3).astype(float)
        if self._detector_rivals is not None and (
            rows := [n for n, thing in enumerate(things) if thing.traits is not None]
        ):
            traits = np.array([things[row].traits for row in rows])
            rivals = np.einsum("sd,pd->sp", traits, self._detector_rivals)[:, self._is_rival]
            second[rows] = traits @ self.query - _log_sum(rivals)
        odd = [*map(self._odd_size, things)]
        return np.column_stack([np.ones(len(things)), fit, lead.clip(max=3), clarity, second, odd])

    def _odd_size(self, thing: Detection) -> float:
        """The logarithm of the factor by which it is too large or too small, up to 1."""
        if not (thing.extent and len(self._lengths)):
            return 0.0
        times = max(*thing.extent, 0.01) / self._lengths
        return float(np.abs(np.log(times / times.clip(*SIZES))).min(initial=1.0))

    def _logits(self, vectors: Vectors, phrases: Vectors) -> Vectors:
        return np.asarray(self._encoder.sharpness * np.einsum("sd,pd->sp", vectors, phrases))


def shares(encoder: ImageEncoder, thing: Detection) -> Vectors:
    """Of the odds, for each of THINGS and then of FIXTURES."""
    fits = np.einsum("pd,d->p", encoder.household, thing.vector)  # `@` would wake BLAS's threads
    odds = np.exp(encoder.sharpness * (fits - fits.max()))
    return np.asarray(odds / odds.sum())


def lead_over(encoder: ImageEncoder, thing: Detection, noun: str, other: str) -> float:
    """The logits by which one name fits it better than another."""
    return float(encoder.sharpness * np.dot(thing.vector, encoder.phrase(noun) - encoder.phrase(other)))


def household_noun(name: str) -> str:
    """The household thing that a name is of, or nothing: "Tom's red mugs" are of a mug."""
    return _NOUNS.get(name_key(name)) or _NOUNS.get(parts_of(name).key, "")


def is_listed(name: str) -> bool:
    """Whether it is a household thing's name, and says no more."""
    return name_key(name) in _NOUNS


def usual_name(name: str) -> str:
    """A key that a thing's names share, such as "candle" and "candlestick"."""
    senses = _senses_of(_NOUNS.get(name_key(name), ""))
    return name_key(_ENTRIES[senses[0]][0] if senses else name)


@lru_cache(maxsize=4096)
def are_rivals(name: str, other: str) -> bool:
    """Whether two names are of different household things, so that one object cannot have both."""
    ours, theirs = household_noun(name), household_noun(other)
    if not (ours and theirs) or ours.endswith(theirs) or theirs.endswith(ours):  # a basketball is a ball
        return False
    return bool(_rivals_of(ours)[_senses_of(theirs)].all())


@lru_cache(maxsize=4096)
def _senses_of(noun: str) -> list[int]:
    return [row for row, names in enumerate(_ENTRIES) if noun in names]


def _log_sum(logits: Vectors) -> Vectors:
    """Of each row's odds. SciPy's takes ten times as long."""
    most = logits.max(axis=1)
    return np.asarray(most + np.log(np.exp(logits - most[:, None]).sum(axis=1)))


@lru_cache(maxsize=4096)
def _rivals_of(noun: str) -> NDArray[np.bool_]:
    senses = _senses_of(noun)
    meant = {noun, *(name for row in senses for name in _ENTRIES[row])}
    # A "floor lamp" has the desk lamp for a rival, as the list tells them apart. A "reading lamp" has not.
    known = (names[: 1 if senses else None] for names in _ENTRIES)
    is_rival = np.array(
        [not any(_overlap(each, name) for each in meant for name in names) for names in known]
    )
    is_rival[senses] = False
    return is_rival


def _overlap(noun: str, name: str) -> bool:
    """Whether one is a kind of the other, as a wine bottle is of a bottle. Then they are not rivals.

    Nor is a basket, or an apple, a rival of a basket of apples.
    """
    parts = noun.split(" of ")
    return name.endswith(f" {noun}") or any(f" {part}".endswith((f" {name}", f" {name}s")) for part in parts)
