"""Which tracks are one object. It is settled only when someone asks, since the words asked with help."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

from tagmem_ros.objects.appearance import ALIKE, SAME_LOOK, Appearance
from tagmem_ros.objects.tracker import PLAUSIBLE, SAME_OBJECT
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.objects.views import AFTER

LIKELY, CLEARLY = 0.5, 0.7
SERIOUS = 0.3  # what is this sure, or nearly as sure as any, is never linked with what is doubtful
HELD = 0.3  # the chance that what the robot holds was put down, before any picture says so


@dataclass(eq=False)
class Candidate:
    """A track, and how well it fits what was asked for."""

    track: Track
    name: str
    named: float = 0.0  # by its name: 1, less if that is loosely meant, and 0 without one
    looks: float = 0.0  # the chance, by its looks
    suits: float = 1.0  # how well its colour and the like fit
    kind: str = ""  # only those of one kind are linked, where not all were found by one phrase
    is_exact: bool = True  # it has the very name, not a longer one
    is_belied: bool = False  # the pictures show it elsewhere, and never where it was reported
    is_rivalled: bool = False  # they show its place without it, and since then its like elsewhere

    @property
    def is_reported(self) -> bool:
        return bool(self.named) and not self.track.is_guess

    @property
    def appearance(self) -> Appearance | None:
        return self.track.appearance

    @cached_property
    def first(self) -> Hop:
        return self.track.first() or self.track.now

    @cached_property
    def established(self) -> float:
        return max(self.first.stamp, self.track.established())

    @property
    def gone(self) -> float:
        now = self.track.now
        if now.status == "there" or now.source == "vision":
            return now.state.gone
        return HELD if now.held else 1.0

    @property
    def fit(self) -> float:
        return self.named or self.looks

    def likeness(self, other: Candidate, unseen: float) -> float:
        return self.appearance.likeness(other.appearance) if self.appearance and other.appearance else unseen


Novelty = Callable[[Candidate], float]
"""The chance that the place where something was first seen had been seen without it."""


def linked(candidates: list[Candidate], novelty: Novelty) -> list[Candidate]:
    """One for each object: without the second boxes and echoes, and with moves that nobody reported."""
    if all(each.is_reported and each.track.now.status != "missing" for each in candidates):
        return candidates
    novelty = cache(novelty)
    serious = min(SERIOUS, 0.6 * max(each.looks for each in candidates))
    wholes: list[Candidate] = []
    for each in sorted(candidates, key=_standing, reverse=True):
        is_loose = each.track.is_guess or not (each.named or each.track.mover)
        if not (is_loose and any(_absorbs(whole, each, serious) for whole in wholes)):
            wholes.append(each)
    chains: dict[str, list[Candidate]] = defaultdict(list)
    linkable = [each for each in wholes if each.named or each.looks >= serious]
    for later in sorted(linkable, key=lambda each: each.first.stamp):
        chain = chains[later.kind]
        if ended := [earlier for earlier in chain if _may_follow(earlier, later, novelty)]:
            _join(max(ended, key=lambda earlier: _link_rank(earlier, later)), later)
            wholes.remove(later)
        else:
            chain.append(later)
    return wholes


def _standing(found: Candidate) -> tuple[float, ...]:
    return found.is_reported, not found.track.is_guess, bool(found.track.mover), found.looks


def _absorbs(whole: Candidate, piece: Candidate, serious: float) -> bool:
    """A candle's flame is no second candle, and what a model sees the robot handle is no second object."""
    last, is_kin = piece.track.now.state, whole.kind == piece.kind
    hops = (hop for hop in whole.track.recent if hop.place.agrees_with(last.place))
    if piece.track.is_guess:
        return is_kin and not whole.track.is_guess and any(hops)
    fits_too = piece.looks >= PLAUSIBLE if whole.named else min(whole.looks, piece.looks) >= serious
    may_be_it = (is_kin and fits_too) or whole.likeness(piece, unseen=0.0) >= SAME_LOOK
    for hop in hops:
        if not piece.appearance or hop.status != "there" or last.seen > hop.until:
            continue
        if seen := whole.track.appearance_at(hop):
            is_meant = is_kin and piece.looks >= serious
            is_alike = is_meant or seen.likeness(piece.appearance) >= ALIKE
            was_there = last.status == "there" or last.stamp >= hop.stamp
            if is_alike and was_there and seen.overlaps(piece.appearance, slack=1.4 if is_meant else 1.0):
                whole.looks = max(whole.looks, piece.looks) if is_kin else whole.looks
                return True
        elif may_be_it and last.seen >= hop.stamp - AFTER and bool(hop.surface) == bool(last.surface):
            if hop.until == math.inf and last.status == "there":  # so the report gets its picture
                whole.track = whole.track.seen_as(last)
                whole.looks, whole.suits = piece.looks, piece.suits
            return True
    return False


def _may_follow(earlier: Candidate, later: Candidate, novelty: Novelty) -> bool:
    """A look-alike follows one that was never seen again, if that one is gone or this one is new."""
    last, first = earlier.track.now, later.first
    if earlier.track.is_guess != later.track.is_guess or last.status == "given":
        return False
    if earlier.track.parts[-1].instance and later.track.parts[-1].instance:
        return False
    are_twins = last.state.seen >= first.stamp and last.state.seen >= later.established
    if are_twins and not (earlier.gone >= LIKELY and _begins_at(later, earlier)):
        return False
    if earlier.named and later.named:
        was_there = later.track.now.status != "missing" or later.track.now.stamp > last.stamp
        return last.status == "missing" and first.verb == "see" and was_there
    is_alike = earlier.likeness(later, unseen=0.0) >= SAME_OBJECT
    if not (is_alike or min(earlier.fit, later.fit) >= LIKELY) or abs(earlier.suits - later.suits) >= 0.7:
        return False
    if earlier.named:  # a report stands unless the pictures clearly say otherwise
        if not is_alike and later.looks < SERIOUS:
            return False
        return earlier.gone >= LIKELY or (3 * earlier.gone >= LIKELY and novelty(later) >= LIKELY)
    if later.named:  # and where it came from is rewritten no more lightly
        is_clear = min(earlier.gone, earlier.looks) >= CLEARLY and novelty(later) >= CLEARLY
        return is_clear or (earlier.gone >= LIKELY and last.place.agrees_with(first.place))
    if earlier.gone >= LIKELY:
        return True
    return first.verb == "see" and later.looks >= 0.6 * earlier.looks and novelty(later) >= LIKELY


def _begins_at(later: Candidate, earlier: Candidate) -> bool:
    """Whether one was first seen in the spot where the other was last."""
    at_first = later.track.appearance_at(later.first)
    return bool(earlier.appearance and at_first and earlier.appearance.overlaps(at_first))


def _link_rank(earlier: Candidate, later: Candidate) -> tuple[float, float]:
    """Of those that fit about as well, the last seen is followed."""
    fit = earlier.gone + 4 * earlier.likeness(later, unseen=0.8) + earlier.fit
    return round(fit, 1), earlier.track.now.state.seen


def _join(earlier: Candidate, later: Candidate) -> None:
    earlier.track = earlier.track.followed_by(later.track)
    earlier.name = later.name if later.named else earlier.name
    earlier.named, earlier.looks = max(earlier.named, later.named), max(earlier.looks, later.looks)
    earlier.suits = max(earlier.suits, later.suits)
