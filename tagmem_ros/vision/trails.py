"""Stays linked into trails: one object, from place to place."""

from __future__ import annotations

from tagmem_ros.vision.stays import Stay

LIKELY = 0.5
SAME_OBJECT = 0.76  # cosine
# A stay that looks this much like a sure one is nearly as sure, though the words fit it less well.
UNLIKE, SAME_LOOK = 0.8, 0.92

Trail = list[Stay]
"""Oldest first."""


def share_confidence(stays: list[Stay]) -> None:
    """Pictures of one object resemble each other far more than either resembles its name."""
    own = [stay.confidence for stay in stays]
    for stay in stays:
        for other, confidence in zip(stays, own, strict=True):
            if confidence > stay.confidence:
                share = min((stay.likeness(other) - UNLIKE) / (SAME_LOOK - UNLIKE), 0.95)
                stay.confidence = max(stay.confidence, share * confidence)


def link(stays: list[Stay]) -> list[Trail]:
    """A stay follows a look-alike that was never seen again, if that one is gone or this one is new.

    Otherwise they are twins.
    """
    trails: list[Trail] = []
    for stay in sorted(stays, key=lambda stay: stay.first):
        ended = [trail for trail in trails if _may_follow(trail[-1], stay)]
        if ended:
            max(ended, key=lambda trail: _fit(trail[-1], stay)).append(stay)
        else:
            trails.append([stay])
    return trails


def _may_follow(earlier: Stay, later: Stay) -> bool:
    is_alike = earlier.likeness(later) >= SAME_OBJECT or min(earlier.confidence, later.confidence) >= LIKELY
    return earlier.last < later.first and is_alike and max(earlier.gone, later.new) >= LIKELY


def _fit(earlier: Stay, later: Stay) -> tuple[float, float]:
    return round(earlier.gone + 4 * earlier.likeness(later) + earlier.confidence, 1), earlier.last
