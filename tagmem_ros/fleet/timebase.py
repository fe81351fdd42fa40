"""Robots' clocks differ, so facts travel on the server's. Each store keeps them on its own."""

from pydantic import BaseModel

from tagmem_ros.write.clock import FIRST_DATE

SLACK = 0.25  # seconds by which a clock may be off without counting as off
MAX_OFFSET = 86400.0  # a clock that is farther off is a replay's, or was never set
HOLD = 60.0  # seconds for which an offset stands at least, as a replay's clock never stops drifting


class Timebase(BaseModel):
    #: From each stamp of this store on, the seconds by which the server's clock was ahead.
    offsets: list[tuple[float, float]] = []

    @property
    def offset(self) -> float:
        return self.offsets[-1][1] if self.offsets else 0.0

    def measure(self, before: float, server: float, after: float) -> bool:
        """Take in a reading of the server's clock, between two of this robot's. Whether it is news."""
        offset, error = server - (before + after) / 2, abs(after - before) / 2
        if before < FIRST_DATE or abs(offset) > MAX_OFFSET:
            return False
        is_off = abs(offset - self.offset) > SLACK + error
        if self.offsets and not (is_off and server > sum(self.offsets[-1]) + HOLD):
            return False
        is_right = abs(offset) <= SLACK + error
        self.offsets.append((before if self.offsets else 0.0, 0.0 if is_right else round(offset, 3)))
        return True

    def to_fleet(self, stamp: float) -> float:
        offsets = (offset for since, offset in reversed(self.offsets) if since <= stamp)
        return stamp + next(offsets, 0.0) if stamp >= FIRST_DATE else stamp

    def to_store(self, stamp: float) -> float:
        offsets = (offset for since, offset in reversed(self.offsets) if since + offset <= stamp)
        return stamp - next(offsets, 0.0) if stamp >= FIRST_DATE else stamp
