"""The memory's time, on a robot whose clock can be unset or set back, and with no robot at all."""

import hashlib
import logging
import math
import time
from collections import OrderedDict
from collections.abc import Callable

from tagmem_ros.sensors.problems import Problems
from tagmem_ros.sensors.stamps import BEHIND, FAR, Stamps
from tagmem_ros.store.database import Store
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import MAX_STAMP

JUMP = 5.0  # seconds that a clock must step back to count as reset
RECORDING = 30 * 86400.0  # messages that arrive this many seconds after their stamps are a recording
FIRST_DATE = 1e9  # earlier stamps count from the start of a video, a simulation or a computer
TODAY = 1.735e9  # a computer's clock that is before 2025 is wrong
DAY = 86400.0
LAST = MAX_STAMP - 365 * DAY  # a clock beyond what ROS can count goes on from here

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

    def take_back(self, unused: str) -> None:
        digest, _, number = unused.rpartition("-")
        self._seen[digest] = int(number) - 1


class Clock:
    """After the clock is set back, either the facts were stamped too late, or it is wrong now.

    In the first case they are moved back. In the second, stamps are shifted to go on from the newest fact.
    """

    def __init__(self, store: Store, log: Log, read: Callable[[], float] | None) -> None:
        """Without `read`, the data is all there is: its stamps are taken as they are."""
        self._store = store
        self._log = log
        self._read = read
        self._last: float = store.get("clock", 0.0)
        self.shift: float = store.get("clock_shift", 0.0) if read else 0.0
        self._judged = math.inf  # the stamp at which `put_right` last looked at the facts
        self._is_confirmed = False  # whether any message has agreed with the clock
        self._is_playing = False  # whether an old recording is played to a node on today's clock
        self.problems = Problems()
        self.stamps = Stamps(self.problems)
        self.repeats = Repeats()

    def read(self) -> float | None:
        """The live clock, as it is."""
        return self._read() if self._read else None

    def now(self) -> float:
        """What ages are counted from: the live clock, unless the facts are plainly not on it."""
        reading, newest = self._reading(), self._newest()
        if self._store.readonly and not self._read and self._store.get("is_live"):
            return max(newest, time.time())
        if not reading or self._is_playing or 0 < newest < FIRST_DATE <= reading:
            return newest or reading
        return max(reading, self._log.newest(reading + JUMP))

    def age(self, stamp: float) -> float:
        """For a person. Whoever only reads a store is at the wall's time, though the data ended earlier."""
        is_dated = self._store.readonly and not self._read and stamp >= FIRST_DATE
        return max(self.now(), time.time() * is_dated) - stamp

    def present(self) -> float:
        """A stamp for something stated just now: after what is stored, and before what comes next."""
        reading, newest = self._reading(), self._newest()
        if reading:
            is_current = not self._is_playing
        else:  # The wall clock serves a store that is kept on it.
            reading = min(time.time(), LAST)
            is_current = not newest or newest <= reading <= newest + RECORDING
            is_current |= newest >= FIRST_DATE and abs(newest - self._last) <= FAR
        return (max(reading, self._log.newest(reading + JUMP)) if is_current else newest) + 1e-5

    def sensed(self, topic: str, stamp: float, received: float | None, part: str = "") -> float:
        """The memory's time for a frame or a transform."""
        return self._dated(topic, stamp, received, lambda at: self.stamps.of_sensor(topic, stamp, at, part))

    def reported(self, topic: str, stamp: float, received: float | None) -> float:
        """The memory's time for an action that came on a topic."""
        return self._dated(topic, stamp, received, lambda at: self.stamps.of_action(topic, stamp, at))

    def stated(self, stamp: float, received: float | None) -> float:
        """The memory's time for an action that a caller records. It may lie any time back, but not ahead."""
        if received:
            self._follow(received)
            if stamp and stamp < min(FIRST_DATE, received - RECORDING):
                self._is_playing = not self._is_confirmed
            elif not stamp or stamp >= received - BEHIND:
                self._is_confirmed, self._is_playing = True, False
                stamp = self.stamps.of_action("record", stamp, received)
            return min(stamp + self.shift, MAX_STAMP)
        wall = time.time()
        if wall >= FIRST_DATE and stamp > wall + FAR:
            self.problems.doubt("record", "an action is stamped in the future, so the present is used")
            return self.present()
        if not self._read and abs(stamp - wall) <= JUMP:
            self._last = wall
            self._store.put("clock", wall)
        return min(self.reported("record", stamp, None), LAST)

    def put_right(self, finish: Callable[[], None]) -> bool:
        """Moves the facts back if the computer's clock was far ahead, and no longer is. Gives whether it did.

        Call it as a transaction starts. `finish` must store all that is still waiting.
        A clock that is set back looks just the same. It is taken for wrong if it lands among the facts, or
        before more of them than it follows, and than a day holds.
        """
        now = time.time() if self._read is None else self._read()
        was = min(self._last + self.shift, MAX_STAMP)
        if was - now <= FAR or now < TODAY or abs(now - time.time()) > FAR or self._judged <= now:
            return False
        self._store.restore_on_rollback(self)
        self._judged = now
        first, last = self._log.span(now, math.inf) or (was, was)
        oldest, before = self._log.span(FIRST_DATE, now) or (0.0, 0.0)
        if first - now <= FAR or last - first > max(DAY, before - oldest):
            return False
        end = max(was, last) + 1e-3
        self._last, self.shift, self._judged = now, 0.0, math.inf
        self.repeats, self.stamps = Repeats(), Stamps(self.problems)
        self._store.put("clock", now)
        self._store.put("clock_shift", self.shift)
        logger.warning("the clock was %.0f s ahead; what it stamped is moved to before now", was - now)
        # They keep their order and stay after all the others, so they may have to be closer together.
        scale = min((now - before) / (end - first + 1e-3), 1.0)
        finish()
        self._log.retime(now, lambda stamp: now - (end - stamp) * scale if stamp > now else stamp)
        return True

    def save(self) -> None:
        """Call it with each fact, so that a clock set back during a restart is noticed."""
        if self._read:
            self._store.put("clock", self._last)
            self._store.put("clock_shift", self.shift)
            self._store.put("is_live", not self._is_playing and abs(self._last - time.time()) <= FAR)

    def _reading(self) -> float:
        """0 with no clock, or with a simulated one that has not yet ticked."""
        reading = self.read()
        if not reading:
            return 0.0
        if reading < self._last - JUMP:
            return self._log.newest()
        reading += self.shift
        return reading if reading < MAX_STAMP - DAY else max(LAST, self._log.newest())

    def _newest(self) -> float:
        """One fact from the future does not make all the others old."""
        horizon = max(time.time(), self._last + self.shift)
        return self._log.newest(horizon + FAR if horizon >= FIRST_DATE else math.inf) or self._log.newest()

    def _dated(
        self, topic: str, stamp: float, received: float | None, sound: Callable[[float], float]
    ) -> float:
        """`sound` gives the stamp to believe, for a time of arrival."""
        if not received and stamp <= 0:
            return self._newest()
        if received and not self._is_recorded(topic, stamp, received):
            stamp = sound(received)
        return min(stamp + self.shift, MAX_STAMP)

    def _is_recorded(self, topic: str, stamp: float, received: float) -> bool:
        """Whether a stamp is long past, and nothing so far has agreed with the clock."""
        self._follow(received)
        self._is_confirmed |= stamp <= 0 or abs(received - stamp) <= FAR
        is_recorded = not self._is_confirmed and stamp < received
        # A replay gives the recording's time as that of arrival.
        self._is_playing = (self.read() or received) - (stamp if is_recorded else received) > RECORDING
        if is_recorded:
            self.problems.doubt(topic, "its stamps are kept as a recording's; use_sim_time follows a bag")
        return is_recorded

    def _follow(self, reading: float) -> None:
        if reading < self._last - JUMP:
            if (self.read() or 0.0) >= self._last:
                return  # not the clock: the message has waited in a queue
            self.shift = max(self._newest() + 1 - reading, 0.0)
            self.repeats, self.stamps = Repeats(), Stamps(self.problems)
            back = self._last - reading
            logger.warning("the clock went back by %.0f s; new facts are filed after the old", back)
        elif self.shift and reading > self._last + JUMP and reading >= self._newest():
            self.shift = 0.0
        if reading + self.shift >= MAX_STAMP - DAY:
            self.shift = max(LAST, self._log.newest() + 1e-3) - reading
        self._last = reading
