"""One link of TF: its latest samples, and what they tell of a stamp."""

from __future__ import annotations

import math
from bisect import bisect
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tagmem_ros.errors import TagmemError
from tagmem_ros.perception.geometry import axes_of
from tagmem_ros.store.records import Point, Quaternion

HISTORY = 60.0  # seconds
FRESH = 2.0  # seconds for which a sample stands, however fast the link moves
MAX_GAP = 10.0  # seconds between two samples that are still interpolated: the length of tf2's cache
DRIFT = 0.3  # metres or radians by which a sample may have become wrong, and still stand
LEAP = 1.0  # metres
MAX_OFFSET = 1e8  # metres; a frame of the whole Earth needs less
UNIT = 0.01  # tf2's tolerance for the squared length of a quaternion

Matrix = NDArray[np.float64]

Kind = Literal["static", "stream", "pose", "on change"]
"""A `stream` expires. A `pose` stands while at rest, and one sent `on change` stands until the next."""


class Transform(NamedTuple):
    parent: str
    child: str
    stamp: float
    position: Point
    orientation: Quaternion

    def check(self) -> None:
        """Raises TagmemError for one that tf2 ignores."""
        x, y, z, w = self.orientation
        if not self.parent or not self.child or self.parent == self.child:
            fault = "needs two different frames"
        elif not math.hypot(*self.position) < MAX_OFFSET:
            fault = "is not finite"
        elif not abs(x * x + y * y + z * z + w * w - 1) < UNIT:
            fault = "has no unit quaternion"
        else:
            return
        raise TagmemError(f"the transform from {self.parent!r} to {self.child!r} {fault}")


class Link(NamedTuple):
    parent: str
    child: str
    kind: Kind
    samples: list[Transform]

    @classmethod
    def extended(cls, link: Link | None, sample: Transform, kind: Kind) -> Link:
        """The link with one more sample. It starts anew if that is of another link, or is long past."""
        ends = sample.parent, sample.child, kind
        if link is None or link[:3] != ends or sample.stamp < link.samples[-1].stamp - HISTORY:
            return cls(*ends, [sample])
        samples, at = link.samples, link._after(sample.stamp)
        start = at - 1 if at and samples[at - 1].stamp == sample.stamp else at
        samples[start:at] = [sample]
        while len(samples) > 3 and samples[1].stamp < samples[-1].stamp - HISTORY:
            del samples[0]
        return link

    def is_contested(self, sample: Transform) -> bool:
        """Whether a new sample leaps as it does where two publishers disagree: at once, or straight back."""
        if math.dist(sample.position, self.samples[-1].position) < LEAP:
            return False
        before, last = self.samples[-2:][0], self.samples[-1]
        is_back = math.dist(sample.position, before.position) < math.dist(sample.position, last.position) / 2
        return sample.stamp == last.stamp or (is_back and abs(sample.stamp - last.stamp) < 1)

    def at(self, stamp: float, max_age: float) -> Matrix | None:
        """None where the samples do not tell."""
        at = self._after(stamp)
        before, after = self.samples[max(at - 1, 0)], self.samples[min(at, len(self.samples) - 1)]
        gap, age = after.stamp - before.stamp, stamp - before.stamp
        if 0 < gap <= (FRESH if self.kind == "on change" else MAX_GAP):
            return _blend(before, after, age / gap)
        if self.kind in ("static", "on change") or abs(age) <= FRESH:
            return _matrix(before.position, before.orientation)
        if gap and after.stamp - stamp <= FRESH:
            return _matrix(after.position, after.orientation)
        if age < 0 or (self.kind == "stream" and age > max_age):
            return None
        has_left = _change(before, after) > DRIFT if gap else self._has_moved_on(age)
        return None if has_left else _matrix(before.position, before.orientation)

    def _after(self, stamp: float) -> int:
        return bisect(self.samples, stamp, key=lambda sample: sample.stamp)

    def _has_moved_on(self, silence: float) -> bool:
        """It fell silent on the move. One step alone is no motion: a localiser's correction jumps."""
        steps = list(zip(self.samples[-3:], self.samples[-3:][1:], strict=False))
        if len(steps) < 2 or silence <= min(b.stamp - a.stamp for a, b in steps):
            return False
        return min(_change(a, b) / (b.stamp - a.stamp) for a, b in steps) * silence > DRIFT


def _change(one: Transform, other: Transform) -> float:
    lengths = math.hypot(*one.orientation) * math.hypot(*other.orientation)
    turn = 2 * math.acos(min(abs(np.dot(one.orientation, other.orientation)) / lengths, 1.0))
    return max(math.dist(one.position, other.position), turn)


def _blend(before: Transform, after: Transform, share: float) -> Matrix:
    # A quaternion and its negative are one rotation; blend the nearer of the two.
    sign = math.copysign(1.0, np.dot(before.orientation, after.orientation))
    turn = (1 - share) * np.array(before.orientation) + share * sign * np.array(after.orientation)
    return _matrix((1 - share) * np.array(before.position) + share * np.array(after.position), turn.tolist())


def _matrix(position: ArrayLike, orientation: Quaternion) -> Matrix:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = np.transpose(axes_of(orientation)), position
    return matrix
