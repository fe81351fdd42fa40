"""Which rooms this robot was in, by its reports and by where it took its pictures."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from tagmem_ros.language.names import name_key
from tagmem_ros.objects.belief import HOUR
from tagmem_ros.places.place import Place, spot_of
from tagmem_ros.queries import Period
from tagmem_ros.store.database import Store

# Seconds without a record, after which the robot may have been elsewhere. One that reports its arrivals would
# have said so, but a camera stores nothing in a private room, and little on a round that it has made before.
SILENCE_AFTER_REPORT, SILENCE = 4 * HOUR, 300.0

_TRACES = """
SELECT stamp, entry, room, 1 FROM arrivals WHERE robot = '' AND stamp <= ?1 UNION ALL
SELECT stamp, id, room, 0 FROM entries WHERE kind = 'image' AND robot = '' AND stamp <= ?1 UNION ALL
SELECT revisits.stamp, id, room, 0 FROM revisits JOIN entries ON id = snapshot WHERE revisits.stamp <= ?1
ORDER BY 1 DESC
"""


class _Trace(NamedTuple):
    stamp: float
    entry: int
    room: str
    is_report: bool


class Stay(NamedTuple):
    """The part of it that lies in a period. It lasts until the first record from another place."""

    room: str
    start: float
    end: float
    stamp: float  # of its last record, which may be from before the period
    entry: int
    is_unbroken: bool  # by a long silence


class Stays:
    """Call it inside `Store.reading`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def during(self, period: Period) -> Iterator[Stay]:
        """Newest first."""
        end = period.end
        for room, group in groupby(self._traces(period), key=lambda trace: name_key(trace.room)):
            traces = list(group)
            last, stamps = traces[0], [end, *(trace.stamp for trace in traces)]
            silence = SILENCE_AFTER_REPORT if any(trace.is_report for trace in traces) else SILENCE
            is_unbroken = all(later - earlier <= silence for later, earlier in pairwise(stamps))
            if room:
                yield Stay(last.room, max(stamps[-1], period.start), end, last.stamp, last.entry, is_unbroken)
            end = stamps[-1]

    def has_looked(self, room: str, period: Period) -> bool:
        """Into a room, perhaps from another."""
        sql = "SELECT 1 FROM looks WHERE spot = ? AND stamp BETWEEN ? AND ? LIMIT 1"
        return bool(self._store.value(sql, spot_of(Place(room)), period.start, period.end))

    def _traces(self, period: Period) -> Iterator[_Trace]:
        """Newest first, down to the last one before the period."""
        for trace in map(_Trace._make, self._store.db.execute(_TRACES, (period.end,))):
            yield trace
            if trace.stamp <= period.start:
                return
