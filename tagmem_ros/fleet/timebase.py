"""Robots' clocks differ, so facts travel on the server's. Each store keeps them on its own."""

from collections.abc import Iterable

from pydantic import BaseModel

from tagmem_ros.sensors.clock import FIRST_DATE
from tagmem_ros.sensors.stamps import FAR

SLACK = 0.25  # seconds by which a clock may be off without counting as off
MAX_OFFSET = 86400.0  # a clock that is farther behind is a replay's, or was never set
HOLD = 60.0  # seconds for which an offset stands at least, as a replay's clock never stops drifting


class Timebase(BaseModel):
    #: From each stamp of this store on, the seconds by which the server's clock was ahead.
    offsets: list[tuple[float, float]] = []

    @property
    def offset(self) -> float:
        return self.offsets[-1][1] if self.offsets else 0.0

    def measure(self, before: float, server: float, after: float, unsent: Iterable[float]) -> bool:
        """Take in a reading of the server's clock, between two of this robot's. Whether it is news.

        `unsent` are the stamps of the facts that have yet to travel, newest first.
        """
        offset, error = server - (before + after) / 2, abs(after - before) / 2
        if min(before, server) < FIRST_DATE or offset > MAX_OFFSET:
            return False
        new = 0.0 if abs(offset) <= SLACK + error else round(offset, 3)
        was_ahead = self.offset < -FAR < offset  # so the stamps of that time have been moved back
        if was_ahead or not self.offsets:
            self.offsets = [each for each in self.offsets if each[1] >= -FAR]
            self.offsets.append((before if self.offsets else 0.0, new))
            return True
        is_held = new and server <= sum(self.offsets[-1]) + HOLD
        if is_held or abs(offset - self.offset) <= SLACK + error:
            return False
        self.offsets.append((_stepped_at(before, self.offset - new, unsent), new))
        return True

    def to_fleet(self, stamp: float) -> float:
        offsets = (offset for since, offset in reversed(self.offsets) if since <= stamp)
        return stamp + next(offsets, 0.0) if stamp >= FIRST_DATE else stamp

    def to_store(self, stamp: float) -> float:
        offsets = (offset for since, offset in reversed(self.offsets) if since + offset <= stamp)
        return stamp - next(offsets, 0.0) if stamp >= FIRST_DATE else stamp


def _stepped_at(now: float, step: float, stamps: Iterable[float]) -> float:
    """A clock that was put forward left a gap in the stamps. Only there can facts keep their order."""
    for stamp in stamps:
        if now - stamp >= step:
            break
        now = min(now, stamp)
    return now
