"""Which of several look-alikes is one particular object. It is at one place at a time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tagmem_ros.objects.appearance import Appearance
from tagmem_ros.objects.tracks import Track
from tagmem_ros.perception.likeness import Likeness

# The most that looks can say for an unseen move. So twins that were seen one after the other stay in doubt.
TELLING = 30.0
NEGLIGIBLE = 0.01
FAIR = 0.4

Judged = tuple[Track, Appearance, float]


def particular(judged: Sequence[Judged], others: Sequence[Likeness]) -> list[Judged]:
    """From each track's chance by its looks alone, the chance that it is where the object last turned up.

    `others` are the other objects that were taught, which a track may be instead.
    """
    wholes: list[Judged] = []
    for track, look, chance in sorted(judged, key=lambda each: -each[2]):
        is_part = any(
            look.overlaps(seen) and not track.now.is_apart_from(whole.now) for whole, seen, _ in wholes
        )
        if chance >= NEGLIGIBLE and not is_part:
            wholes.append((track, look, chance))
    wholes.sort(key=lambda each: each[0].now.stamp)
    looks, weights = [look for _, look, _ in wholes], np.zeros(len(wholes))
    rivals = (other for other in others if looks and other.may_be_among(np.array([e.vector for e in looks])))
    odds = _odds([chance for *_, chance in wholes]) / (1 + sum(_odds(other.judge(looks)) for other in rivals))
    for number, (track, *_) in enumerate(wholes):
        moves = [_may_have_left(earlier, track.now.stamp) for earlier, *_ in wholes]
        weights[number] = odds[number] + min(odds[number], TELLING) * (weights @ moves)
    chances = (weights / (1 + weights.sum())).tolist()
    # What was taught is usually about, so a weak best is right more often than its looks say.
    if best := max(chances, default=0.0):
        chances[chances.index(best)] = max(best, min(best**0.5, FAIR))
    return [(track, look, chance) for (track, look, _), chance in zip(wholes, chances, strict=True)]


def _may_have_left(track: Track, stamp: float) -> float:
    now = track.now
    if now.state.seen >= stamp:
        return 0.0
    return max(now.state.gone if now.status == "there" else 1.0, 1 / TELLING)


def _odds(chances: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(np.divide(chances, np.subtract(1 + 1e-6, chances)))
