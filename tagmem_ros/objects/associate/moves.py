"""Which two tracks are one object, that has moved without a report."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from tagmem_ros.language.variants import may_be_one
from tagmem_ros.objects.appearance import Appearance
from tagmem_ros.objects.associate import TWINS
from tagmem_ros.objects.associate.reports import chance_of_same
from tagmem_ros.objects.observations import GONE, State
from tagmem_ros.objects.revisions import EARLIER, Revision
from tagmem_ros.objects.tracks import APART
from tagmem_ros.objects.views import Views
from tagmem_ros.parameters import PARAMETERS, logistic, updated

PUT_DOWN = 0.3  # the chance that what the robot holds was put down, before any picture says so
HAS_TWIN = 0.3  # the chance that an object has a double, which is all that a doubt about its move leaves
# What is left of the chance of a move: if a double is known elsewhere, and if only one of its ends was seen.
AMONG_TWINS, ONE_END = 0.5, 0.8
KINDS = 3  # the likeliest of a track's, under which its other part is sought


class Move(NamedTuple):
    """An earlier track and a later one that are one object."""

    earlier: State
    later: State
    chance: float  # that the later is that object, or a twin that goes by the same names
    tie: float  # and that it is that very one


def moved(views: Views, at: Revision, state: State) -> Move | None:
    """One of its two tracks is `state`.

    The later was first seen after the earlier was last, they are alike, and either the earlier has gone
    or the later lies where nothing like it was.
    """
    is_earlier = state.verb == "miss"
    if not (is_earlier or state.since) or (state.vote and state.sure < 0.5 and not state.views):
        return None
    looks = at.states.appearances([state])
    kinds = _kinds(views, state, looks)
    keys = sorted(kinds, key=kinds.__getitem__)[-KINDS:] if state.kind else []
    others = [each for key in keys for each in at.current(kind=key)]
    others += [each for key in {*keys, state.name_key} - {""} for each in at.current(TWINS, name_key=key)]
    pairs = [(state, each) if is_earlier else (each, state) for each in dict.fromkeys(others)]
    pairs = [pair for pair in pairs if _may_follow(*pair)]
    looks |= at.states.appearances(each for pair in pairs for each in pair if each != state)
    alike = {pair: _alike(views, *pair, looks) for pair in pairs}

    @cache
    def came(later: State) -> float:
        """The chance that its place had been seen without it. That reads many pictures."""
        if later.id not in looks or (later.mover and later.status != "held"):
            return 0.0
        if (before := at.states.before(later.track, (later.since, 0))) and before.status == "missing":
            return 0.0  # it has come back
        at.note(f"{EARLIER} {later.cell}")
        return views.novelty(later.cell, later.since, looks[later.id], keeps=True)

    chances = {
        pair: _chance(*pair, fit, came(pair[1]) if fit * _gone(pair[0]) < 0.5 else 0.0)
        for pair, fit in alike.items()
        if fit >= 0.5
    }
    if not (likely := [pair for pair, chance in chances.items() if chance >= 0.5]):
        return None
    # Twins differ by rounding errors alone, and then the one that was last seen has moved.
    earlier, later = pair = max(likely, key=lambda pair: (round(chances[pair], 3), pair[0].seen, pair))
    chance = _chance(*pair, alike[pair], came(later) if _gone(earlier) < GONE else 0.0)
    chance = updated(chance, 1 / HAS_TWIN)
    twins = [each for each in others if _is_elsewhere(each, earlier) and _is_elsewhere(each, later)]
    looks |= at.states.appearances(twins)
    if any(_alike(views, each, later, looks) >= 0.5 for each in twins):
        return Move(*pair, chance, chance * AMONG_TWINS)
    has_left = _gone(earlier) >= 0.5 or earlier.status == "held"
    is_in_order = earlier.stamp <= later.since or came(later) >= 0.5  # else both may have been there at once
    return Move(*pair, chance, chance * (1.0 if has_left and is_in_order else ONE_END))


def _gone(state: State) -> float:
    is_missed = state.status == "missing" and state.source != "vision"
    is_missed |= state.status == "held" and state.source == "model"
    return 1.0 if is_missed else PUT_DOWN if state.status == "held" else state.gone


def _chance(earlier: State, later: State, alike: float, came: float) -> float:
    # Within one chore, a twin is as likely as a move of what was just put down. Later, a move is likelier.
    gone, same = _gone(earlier), chance_of_same(later.since - earlier.seen)
    trust = max(same, 0.5) if earlier.source == "action" else 1.0
    if earlier.name and later.name and not earlier.is_seen and same > 0.5:  # no picture can tell that it left
        gone = max(gone, same)
    return alike * (gone + (1 - gone) * trust * came)


def _alike(views: Views, one: State, other: State, looks: dict[int, Appearance]) -> float:
    if one.name and other.name:
        return 1.0
    if (ours := _name(one)) and (theirs := _name(other)):
        return float(may_be_one(ours, theirs)) * min(each.sure for each in (one, other) if not each.name)
    if (one.vote and other.is_stray) or (other.vote and one.is_stray):
        return 0.0
    if not (one.id in looks and other.id in looks):
        return _overlap(_kinds(views, one, looks), _kinds(views, other, looks))
    if np.dot(PARAMETERS.same_object, (1.0, looks[one.id].likeness(looks[other.id]), 1.0)) < 0:
        return 0.0  # even if their kinds, which take longer, agree
    return logistic(
        float(np.dot(PARAMETERS.same_object, likeness_terms(views, looks[one.id], looks[other.id])))
    )


def _name(state: State) -> str:
    return state.name or state.vote * (state.sure >= 0.5)


def _is_elsewhere(state: State, other: State) -> bool:
    if state.status not in ("there", "held") or state.gone >= 0.5 or state.track == other.track:
        return False
    if state.position and other.position:
        return math.dist(state.position, other.position) > APART
    return not state.place.agrees_with(other.place)


def _kinds(views: Views, state: State, looks: dict[int, Appearance]) -> dict[str, float]:
    return views.kinds(looks[state.id]) if state.id in looks else {state.name_key: 1.0}


def likeness_terms(views: Views, look: Appearance, other: Appearance) -> list[float]:
    """Of `Parameters.same_object`."""
    return [1.0, look.likeness(other), _overlap(views.kinds(look), views.kinds(other))]


def _overlap(kinds: dict[str, float], others: dict[str, float]) -> float:
    """The chance that two things are of one kind."""
    return sum(share * others.get(kind, 0.0) for kind, share in kinds.items())


def _may_follow(earlier: State, later: State) -> bool:
    if earlier.track == later.track or earlier.status == "given" or later.status not in ("there", "held"):
        return False
    if (earlier.instance and later.instance) or (earlier.label and later.label):
        return False
    if later.source == "model" and (earlier.name or earlier.label) and not later.views:
        return False  # a vote alone never moves what a report has named
    return earlier.seen < later.since and (
        not (earlier.name and later.name) or may_be_one(earlier.name, later.name)
    )
