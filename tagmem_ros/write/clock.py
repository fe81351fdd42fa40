"""Stamps for a live robot, whose clock can be unset, be set back, or disagree with a camera's."""

import hashlib
import logging
import time
from collections import OrderedDict
from collections.abc import Callable

from tagmem_ros.facts.log import Log
from tagmem_ros.facts.store import Store

JUMP = 5.0  # seconds that a clock must step back to count as reset
FAR = 3600.0  # a stamp this many seconds from the clock comes from another clock
RECORDING = 30 * 86400.0  # data this many seconds from the clock is a recording

logger = logging.getLogger(__name__)


class Repeats:
    """Ids for events that have none, such that a second run over the same events repeats them.

    Two equal events with one stamp are numbered, and so stay two.
    """

    def __init__(self) -> None:
        self._seen: OrderedDict[str, int] = OrderedDict()

    def id_for(self, stamp: float, content: str) -> str:
        """It starts with the second, so that new ids land on one page of the log's index."""
        digest = f"{stamp:.0f}-{hashlib.blake2b(content.encode(), digest_size=8).hexdigest()}"
        self._seen[digest] = number = self._seen.pop(digest, 0) + 1
        if len(self._seen) > 10_000:
            self._seen.popitem(last=False)
        return f"{digest}-{number}"


class Clock:
    """After the clock is set back, stamps are shifted to go on from the newest fact."""

    def __init__(self, store: Store, log: Log, read: Callable[[], float] | None) -> None:
        """Without `read`, the data is all there is: its stamps are taken as they are."""
        self._store = store
        self._log = log
        self._read = read
        self._last: float = store.get("clock", 0.0)
        self._shift: float = store.get("clock_shift", 0.0) if read else 0.0
        self._is_confirmed = False
        self.repeats = Repeats()

    def read(self) -> float | None:
        """The live clock, as it is."""
        return self._read() if self._read else None

    def now(self) -> float:
        """What ages are counted from."""
        return self._present(self._read() + self._shift if self._read else 0.0)

    def present(self) -> float:
        """A stamp for something stated just now: after all that is stored, by the wall clock if need be."""
        return self._present(self._read() + self._shift if self._read else time.time()) + 1e-5

    def _present(self, reading: float) -> float:
        newest = self._log.newest()
        return reading if not newest or newest <= reading <= newest + RECORDING else newest

    def stamp(self, stamp: float, received: float | None, *, doubtful: bool = False) -> float:
        """The memory's time for a message. A `doubtful` stamp yields to a clock that others agree with."""
        if not received:
            return stamp + self._shift if stamp else self._log.newest()
        self._follow(received)
        is_near = not stamp or abs(stamp - received) <= FAR
        self._is_confirmed |= is_near and not doubtful
        trusted = stamp and (is_near or not doubtful or not self._is_confirmed)
        return (stamp if trusted else received) + self._shift

    def save(self) -> None:
        """Call it with each fact, so that a clock set back during a restart is noticed."""
        if self._read:
            self._store.put("clock", self._last)
            self._store.put("clock_shift", self._shift)

    def _follow(self, reading: float) -> None:
        if reading < self._last - JUMP:
            self._shift = max(self._log.newest() + 1 - reading, 0.0)
            self.repeats = Repeats()
            logger.warning(
                "the clock went back by %.0f s; new facts are filed after the old", self._last - reading
            )
        elif self._shift and reading > self._last + JUMP and reading >= self._log.newest():
            self._shift = 0.0
        self._last = reading
