"""Stays linked into trails: one object, from place to place."""

import numpy as np

from tagmem_ros.vision.stays import Stay

LIKELY = 0.5
SERIOUS = 0.25  # a stay this sure, or nearly as sure as any, is never linked with a doubtful one
SAME_OBJECT = 0.76  # cosine
# A stay that looks this much like a sure one is nearly as sure, though the words fit it less well.
UNLIKE, SAME_LOOK = 0.8, 0.92

Trail = list[Stay]
"""Oldest first."""


def share_confidence(stays: list[Stay]) -> None:
    """Pictures of one object resemble each other far more than either resembles its name."""
    vectors, own = np.array([stay.vector for stay in stays]), [stay.confidence for stay in stays]
    for stay in stays:
        shares = np.minimum(
            (np.einsum("sd,d->s", vectors, stay.vector) - UNLIKE) / (SAME_LOOK - UNLIKE), 0.95
        )
        stay.confidence = max(stay.confidence, float((shares * own).max()))


def link(stays: list[Stay]) -> list[Trail]:
    """The likeliest first.

    A stay follows a look-alike that was never seen again, if that one is gone or this one is new.
    Otherwise they are twins.
    """
    serious = min(SERIOUS, 0.4 * max((stay.confidence for stay in stays), default=0))
    trails = [[stay] for stay in stays if stay.confidence < serious]
    linked: list[Trail] = []
    for stay in sorted((stay for stay in stays if stay.confidence >= serious), key=lambda stay: stay.first):
        if ended := [trail for trail in linked if _may_follow(trail[-1], stay)]:
            max(ended, key=lambda trail: _fit(trail[-1], stay)).append(stay)
        else:
            linked.append([stay])
    return sorted(linked + trails, key=confidence_of, reverse=True)


def confidence_of(trail: Trail) -> float:
    return max(stay.confidence for stay in trail)


def previous_stay(trail: Trail) -> Stay | None:
    """The last one at another place than the present one."""
    return next((stay for stay in reversed(trail) if stay.place != trail[-1].place), None)


def _may_follow(earlier: Stay, later: Stay) -> bool:
    is_alike = earlier.likeness(later) >= SAME_OBJECT or min(earlier.confidence, later.confidence) >= LIKELY
    has_left = earlier.gone >= LIKELY or (
        later.new >= LIKELY and later.confidence >= 0.6 * earlier.confidence
    )
    return earlier.last < later.first and is_alike and has_left and abs(earlier.suits - later.suits) < 0.7


def _fit(earlier: Stay, later: Stay) -> tuple[float, float]:
    return round(earlier.gone + 4 * earlier.likeness(later) + earlier.confidence, 1), earlier.last
