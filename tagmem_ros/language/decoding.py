"""From the tagger's chances for each token to clauses and spans."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tagmem_ros.language.lexicon import ATTRIBUTES, DETERMINERS, FUNCTION_WORDS, word_set
from tagmem_ros.language.tagger import STOPS, Chances, tagger

RARELY_IDLE = 0.1  # how much less likely it is that a word has no role, if it is no filler
SURE = 0.6  # the probability below which a role is a guess
RIVAL = 0.25  # and that from which a second act is possible
HEARD = 0.1  # and from which what may say where a thing is, is not taken for chatter

_LOCATING = ("is", "put", "missing")
_NAMES = ("thing", "on", "in", "under", "above", "near", "from", "to")
_ASIDES = FUNCTION_WORDS | STOPS | word_set("um uh er erm same very damn bloody")
_COPULAS = word_set("is are was were")
_LINKS = STOPS | {"and", "then"}  # alone, they are no clause


class Span(NamedTuple):
    start: int  # among its clause's tokens
    end: int
    role: str
    is_sure: bool


class Reading(NamedTuple):
    """Of one clause. The fillers that have no role are in no span."""

    start: int  # among the text's tokens
    end: int
    act: str
    rivals: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()


@lru_cache(maxsize=4096)
def decoded(said: tuple[str, ...], marks: tuple[int, ...]) -> tuple[Reading, ...]:
    acts, roles, starts = tagger().tags(said, marks)
    lower = [word.lower() for word in said]
    for at in reversed(range(len(said))):
        if marks[at] == 3:  # a known name is whole, with the role of its last word
            roles[at - 1], starts[at] = roles[at], 0
    _close_names(lower, roles, starts)
    best, opens = acts.argmax(axis=1).tolist(), starts[:, 0].tolist()
    found = {at for at in range(1, len(said)) if opens[at] > (0.5 if best[at] == best[at - 1] else 0.2)}
    cuts = [0, *(at for at in sorted(found) if at + 1 not in found or said[at] not in _LINKS), len(said)]
    readings = []
    for a, b in pairwise(cuts):
        act, rivals = _act(acts[a:b], has_name=any(marks[a:b]))
        spans = () if act == "other" else _spans(lower[a:b], roles[a:b], starts[a:b, 1].tolist())
        readings.append(Reading(a, b, act, rivals, spans))
    return tuple(readings)


def _close_names(said: Sequence[str], roles: Chances, starts: Chances) -> None:
    """A name reaches from its article to its verb: "the right shoe is", "the pump house is"."""
    is_idle = (roles[:, 0] > 0.5).tolist()
    is_name = (roles[:, [tagger().roles.index(role) for role in _NAMES]].sum(axis=1) > 0.5).tolist()
    for at in (at for at in reversed(range(len(said) - 1)) if is_idle[at] and said[at] not in _ASIDES):
        if is_name[at + 1] and (said[at - 1] in DETERMINERS if at else said[at] in ATTRIBUTES):
            roles[at], starts[at, 1], starts[at + 1] = roles[at + 1], 1, 0
        elif (
            at > 1
            and is_name[at - 1]
            and said[at - 2] in DETERMINERS
            and _ends_subject(*said[at - 1 : at + 2])
        ):
            roles[at], starts[at] = roles[at - 1], 0


def _ends_subject(before: str, word: str, after: str) -> bool:
    """But "the kettle's place is" speaks of the kettle."""
    return "'" not in before and (after in _COPULAS or (word.endswith("'s") and word[:-2] not in _ASIDES))


def _act(acts: Chances, *, has_name: bool) -> tuple[str, tuple[str, ...]]:
    """And its rivals."""
    chance = dict(zip(tagger().acts, (acts.sum(axis=0) / len(acts)).tolist(), strict=True))
    act, locating = max(chance, key=chance.__getitem__), max(_LOCATING, key=chance.__getitem__)
    if act in ("other", locating) and chance[locating] >= HEARD:  # a lost remark leaves a wrong place `found`
        act = locating
        chance["other"] *= not has_name  # "on the table" is no idiom where there is a table
    return act, tuple(each for each in chance if chance[each] >= RIVAL and act not in (each, "other"))


def _spans(said: Sequence[str], roles: Chances, starts: Sequence[float]) -> tuple[Span, ...]:
    """A word without a role stands alone. Two names seldom meet, and none ends in "of"."""
    is_filler = [tagger().is_filler(word) for word in said]
    roles[:, 0] *= np.where(is_filler, 1.0, RARELY_IDLE)
    roles /= roles.sum(axis=1, keepdims=True)
    is_idle, best = (roles[:, 0] > 0.5).tolist(), roles[:, 1:].argmax(axis=1).tolist()
    cuts = [0] + [
        at
        for at in range(1, len(said))
        if is_idle[at - 1]
        or is_idle[at]
        or (said[at - 1] != "of" and starts[at] > (0.9 if best[at] == best[at - 1] else 0.3))
    ]
    sums = np.add.reduceat(roles, cuts)
    rows = zip(pairwise([*cuts, len(said)]), sums.argmax(axis=1), sums.max(axis=1).tolist(), strict=True)
    spans = (Span(a, b, tagger().roles[role], total >= SURE * (b - a)) for (a, b), role, total in rows)
    return tuple(each for each in spans if each.role or not (each.is_sure and is_filler[each.start]))
