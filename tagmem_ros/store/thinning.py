"""A snapshot's picture goes, and what it showed stays.

Of its detections, those stay that begin or end a hop, that an object is recognised by or was in the first
hour of a hop, that its habits are counted from, that a move was weighed against, or that are the first of a
day. The others only repeat what is known, and are cut out of their tracks.
"""

from tagmem_ros.objects.belief import DAY, HOUR
from tagmem_ros.objects.observations import State
from tagmem_ros.objects.states import VISITS, States
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import PER_FACT
from tagmem_ros.store.entries import Entries
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Snapshot

_TELLS = """
SELECT 1 FROM absences WHERE snapshot = ?1 UNION ALL SELECT 1 FROM notes WHERE snapshot = ?1 UNION ALL
SELECT 1 FROM looks AS own WHERE entry = ?1
AND NOT EXISTS (SELECT 1 FROM looks WHERE spot = own.spot AND stamp > own.stamp AND is_open)
"""
_VISITS = "INDEXED BY visits WHERE is_visit AND track = ? ORDER BY stamp DESC LIMIT ? OFFSET ?"


class Thinner:
    def __init__(self, store: Store, log: Log, entries: Entries, states: States) -> None:
        self._store, self._log, self._entries, self._states = store, log, entries, states

    def thin(self, snapshot: int) -> None:
        """Call it when writing, once beliefs have settled. A snapshot of which nothing stays is removed."""
        visited = {state.track for state in self._states.of_entry(snapshot) if state.is_visit}
        self._strip(snapshot)
        # Visits that stayed for the sake of a habit go once it no longer counts them. A day has 24 at most.
        old = [each for track in visited for each in self._states.select(_VISITS, track, 24, VISITS)]
        for earlier in {each.id // PER_FACT for each in old if self._only_repeats(each)}:
            if self._states.detections.is_thinned(earlier):
                self._strip(earlier)

    def _strip(self, snapshot: int) -> None:
        db, states = self._store.db, self._states.of_entry(snapshot)
        repeats = [state for state in states if self._only_repeats(state)]
        for state in repeats:
            self._cut(state)
        fact = self._log.get(Snapshot, snapshot)
        tells = self._store.value(_TELLS, snapshot)
        if len(repeats) == len(states) and not (tells or (fact and fact.change and fact.reason == "action")):
            self._entries.remove(snapshot)
            for table in ("lookups", "looks"):
                db.execute(f"DELETE FROM {table} WHERE entry = ?", (snapshot,))
            self._log.remove(snapshot)
            return
        db.execute(
            "DELETE FROM detections WHERE snapshot = ? AND id NOT IN (SELECT id FROM states)", (snapshot,)
        )
        for table in ("images", "depths", "jobs"):
            db.execute(f"DELETE FROM {table} WHERE fact = ?", (snapshot,))
        db.execute("INSERT OR IGNORE INTO thinned VALUES (?)", (snapshot,))

    def _only_repeats(self, state: State) -> bool:
        states = self._states
        if state.verb != "see" or state.arrives:
            return False
        previous, follower = states.before(state.track, state.moment), states.get(state.next)
        if not (previous and previous.is_seen and follower) or follower.verb != "see" or follower.arrives:
            return False
        if (
            state.stamp // DAY != previous.seen // DAY
            or previous.absence > 1
            or (state.vote, state.sure) != (previous.vote, previous.sure)
            or state.since > previous.since
            or self._was_sought(state)
            or (state.id in state.view_ids and state.stamp - states.arrival(state).stamp < HOUR)
        ):
            return False
        uncounted = states.select(_VISITS, state.track, 1, VISITS) if state.is_visit else [state]
        if all(each.stamp < state.stamp for each in uncounted):
            return False
        end = states.after(state.track, state.moment, arrives=True)
        last = states.before(state.track, end.moment) if end else states.before(state.track)
        holds = "SELECT 1 FROM states INDEXED BY contents WHERE inside AND inside = ?"
        is_container = state.name_key and self._store.value(holds, state.id)
        return not is_container and state.id not in (last or state).view_ids

    def _was_sought(self, state: State) -> bool:
        """By its name or its kind, while it stood. Then it may have told that object from a twin."""
        sql = "SELECT 1 FROM lookups WHERE key IN (?, ?) AND stamp BETWEEN ? AND ?"
        keys = f"kind {state.kind}", f"name_key {state.name_key}"
        return bool(self._store.value(sql, *keys, state.stamp, state.until))

    def _cut(self, state: State) -> None:
        db, previous = self._store.db, self._states.before(state.track, state.moment)
        assert previous
        db.execute("DELETE FROM states WHERE id = ?", (state.id,))
        db.execute(
            "UPDATE states SET until = ?, next = ? WHERE id = ?", (state.until, state.next, previous.id)
        )
