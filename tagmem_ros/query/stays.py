"""Which rooms this robot was in, by its reports and by where it took its pictures."""

from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.names import name_key
from tagmem_ros.objects.belief import HOUR
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.place import Place, spot_of
from tagmem_ros.queries import Period
from tagmem_ros.store.database import Store
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Snapshot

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

    def __init__(self, store: Store, log: Log, beliefs: Beliefs) -> None:
        self._store, self._log, self._maps, self._vocabulary = store, log, beliefs.maps, beliefs.vocabulary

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

    def rooms(self, period: Period) -> dict[str, bool]:
        """Each that is known, and whether the robot was in it or looked into it."""
        names = [*self._vocabulary.names("room"), *(each.name for each in self._maps.places.rooms)]
        rooms = {name_key(name): name for name in names}
        sql = "SELECT 1 FROM looks WHERE spot = ? AND stamp BETWEEN ? AND ? LIMIT 1"
        unseen = {
            key
            for key, name in rooms.items()
            if not self._store.value(sql, spot_of(Place(name)), period.start, period.end)
        }
        for trace in takewhile(lambda trace: unseen and period.has(trace.stamp), self._traces(period)):
            unseen.discard(name_key(trace.room))
        return {name: key not in unseen for key, name in rooms.items()}

    def is_guessed(self, stay: Stay) -> bool:
        """Whether only looks tell which room that was, or what it is called."""
        snapshot = self._log.get(Snapshot, stay.entry)
        if not snapshot:
            return False
        chance = self._maps.guess(stay.entry, snapshot).chance * self._maps.places.sureness(Place(stay.room))
        return chance < PARAMETERS.found

    def _traces(self, period: Period) -> Iterator[_Trace]:
        """Newest first, down to the last one before the period."""
        for trace in map(_Trace._make, self._store.db.execute(_TRACES, (period.end,))):
            yield trace
            if trace.stamp <= period.start:
                return
