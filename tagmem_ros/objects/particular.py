"""Which of several look-alikes is one particular object. It is at one place at a time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tagmem_ros.objects.appearance import Appearance
from tagmem_ros.objects.observations import State
from tagmem_ros.objects.tracks import Track
from tagmem_ros.perception.likeness import Likeness
from tagmem_ros.perception.showing import SHOWING

# The best odds that looks can give, as one thing in so many has a twin. So twins share the chance evenly.
TELLING = 30.0
NEGLIGIBLE = 0.01
FAIR = 0.4
MISSED = 0.5  # the chance that it has gone

Judged = tuple[Track, Appearance, float]


def particular(judged: Sequence[Judged], others: Sequence[Likeness], shown: State | None) -> list[Judged]:
    """From each track's chance by its looks alone, the chance that it is where the object last turned up.

    `others` are the other objects that were taught, which a track may be instead.
    `shown` is the sighting in which a person last showed it.
    """
    wholes: list[Judged] = []
    for track, look, chance in sorted(judged, key=lambda each: -each[2]):
        if chance >= NEGLIGIBLE and not any(are_one(track, whole) for whole, *_ in wholes):
            wholes.append((track, look, chance))
    wholes.sort(key=lambda each: each[0].now.stamp)
    looks, weights = [look for _, look, _ in wholes], np.zeros(len(wholes))
    rivals = (other for other in others if looks and other.may_be_among(np.array([e.vector for e in looks])))
    odds = _odds([chance for *_, chance in wholes]) / (1 + sum(_odds(other.judge(looks)) for other in rivals))
    for number, (track, *_) in enumerate(wholes):
        moves = [_may_have_left(earlier, track.now.stamp) for earlier, *_ in wholes]
        weights[number] = odds[number] * (1 + _odds(_followed(track, shown)) + weights @ moves)
    chances = (weights / (1 + weights.sum())).tolist()
    # What was taught is usually about, so a weak best is right more often than its looks say.
    if best := max(chances, default=0.0):
        chances[chances.index(best)] = max(best, min(best**0.5, FAIR))
    return [(track, look, chance) for (track, look, _), chance in zip(wholes, chances, strict=True)]


def are_one(track: Track, other: Track) -> bool:
    """Whether they are one track, or parts of one object."""
    ours, theirs = track.appearance, other.appearance
    return track.state.track == other.state.track or bool(
        ours and theirs and ours.overlaps(theirs) and not track.now.is_apart_from(other.now)
    )


def _followed(track: Track, shown: State | None) -> float:
    """The chance that it is the thing that was shown, if it has been seen since and is still there."""
    now = track.now
    if not (shown and now.is_present and now.last_known > shown.stamp + SHOWING):
        return 0.0
    if all(part.track != shown.track for part in track.parts()):
        return 0.0
    return track.tie_to(track.hop_of(shown.track, shown.moment)) * (1 - now.state.gone)


def _may_have_left(track: Track, stamp: float) -> float:
    """Unless it was missed, a look-alike that turns up later is as likely to be its twin."""
    now = track.now
    if now.state.seen >= stamp:
        return 0.0
    gone = now.state.gone if now.status == "there" else 1.0
    return gone if gone >= MISSED else 1 / TELLING


def _odds(chances: ArrayLike) -> NDArray[np.float64]:
    """They rise to TELLING."""
    return np.asarray(np.divide(chances, 1 - np.multiply(chances, 1 - 1 / TELLING)))
