"""Whether to believe a message's stamp, given when it arrived. The node and the bag reader share the rule."""

from dataclasses import dataclass

from tagmem_ros.sensors.problems import Problems

# All in seconds between a stamp and its message's arrival.
CLOSE = 1.5  # needs no remark; a localiser dates its transforms a second ahead
AHEAD = 2.0  # no delay explains more
BEHIND = 5.0  # a sensor that starts later than this has a clock of its own
HELD_UP = 30.0  # a sensor that was on time may be held up for this long
FAR = 3600.0  # an action may be reported this late
FROZEN = 0.4  # for which a sensor may repeat a stamp
STALE = 2.0  # before its link's last one, from which a transform is skipped
SET_BACK = 5.0  # for which such stamps must advance, to be those of a clock that was set back


@dataclass
class _Sensor:
    stamp: float
    received: float  # when that stamp first came
    is_off: bool  # whether its clock is another than the robot's
    is_frozen: bool = False


class Stamps:
    """A stamp that is unset, or is not believed, gives way to the time of arrival."""

    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._sensors: dict[tuple[str, str], _Sensor] = {}
        self._links: dict[str, tuple[float, float]] = {}  # by child: its last stamp, and when that came
        self._first_stale: dict[str, float] = {}

    def is_stale(self, topic: str, stamp: float, received: float, child: str) -> bool:
        """Whether to skip a transform that is stamped before its link's last, as after a relaunch of SLAM."""
        last, arrived = self._links.get(child, (stamp, received))
        is_old = stamp < min(last, received) - STALE and received >= arrived
        if is_old and stamp - self._first_stale.setdefault(child, stamp) < SET_BACK:
            self._problems.skip(topic, f"a transform of {child} is stamped before the last one")
            return True
        self._links[child] = stamp, received
        self._first_stale.pop(child, None)
        return False

    def of_sensor(self, topic: str, stamp: float, received: float, part: str = "") -> float:
        """`part` tells apart the publishers of one topic, such as TF's links."""
        if stamp <= 0:
            return received
        lag, last = received - stamp, self._sensors.get((topic, part))
        if last and stamp == last.stamp and received >= last.received:
            # A localiser repeats its transform until the next scan.
            last.is_frozen |= received - last.received > (BEHIND if part else FROZEN)
            if last.is_frozen:
                return self._arrival(topic, f"its stamps stand still as time passes{_of(part)}", received)
            return received if last.is_off else stamp
        if last and last.is_off:
            is_off = abs(lag) > CLOSE
        else:
            is_off = not -AHEAD <= lag <= (HELD_UP if last and stamp > last.stamp else BEHIND)
        self._sensors[topic, part] = _Sensor(stamp, received, is_off)
        if is_off:
            return self._arrival(topic, f"its clock is {_off_by(lag)} the robot's{_of(part)}", received)
        if abs(lag) > CLOSE:
            self._problems.doubt(topic, f"a stamp {_off_by(lag)} its arrival is kept{_of(part)}")
        return stamp

    def of_action(self, topic: str, stamp: float, received: float) -> float:
        """It may be reported late, unless it lags just as a sensor's clock does."""
        lag = received - stamp
        if stamp <= 0 or -AHEAD <= lag <= BEHIND:
            return stamp if stamp > 0 else received
        lags = (each.received - each.stamp for each in self._sensors.values() if each.is_off)
        if not 0 < lag <= FAR or any(abs(lag - other) <= CLOSE for other in lags):
            return self._arrival(topic, f"an action is stamped {_off_by(lag)} the robot's clock", received)
        self._problems.doubt(topic, f"a stamp {_off_by(lag)} its arrival is kept, as a late report")
        return stamp

    def _arrival(self, topic: str, cause: str, received: float) -> float:
        self._problems.doubt(topic, f"{cause}, so the time of arrival is used")
        return received


def _off_by(lag: float) -> str:
    return f"{abs(lag):,.1f} s {'behind' if lag > 0 else 'ahead of'}"


def _of(part: str) -> str:
    return f" for {part}" if part else ""
