"""A snapshot's picture goes, and what it showed stays.

Of its detections, those stay that begin or end a hop, that an object is recognised by, or that are the first
of a day. The others only repeat what is known, and are cut out of their tracks.
"""

from tagmem_ros.objects.belief import DAY
from tagmem_ros.objects.observations import State
from tagmem_ros.objects.states import States
from tagmem_ros.store.database import Store
from tagmem_ros.store.entries import Entries
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Snapshot


class Thinner:
    def __init__(self, store: Store, log: Log, entries: Entries, states: States) -> None:
        self._store, self._log, self._entries, self._states = store, log, entries, states

    def thin(self, snapshot: int) -> None:
        """Call it when writing, once beliefs have settled. A snapshot of which nothing stays is removed."""
        db, states = self._store.db, self._states.of_entry(snapshot)
        repeats = [state for state in states if self._only_repeats(state)]
        for state in repeats:
            self._cut(state)
        fact = self._log.get(Snapshot, snapshot)
        sql = "SELECT 1 FROM absences WHERE snapshot = ?1 UNION ALL SELECT 1 FROM notes WHERE snapshot = ?1"
        tells = self._store.value(sql, snapshot)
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
        db.execute("INSERT INTO thinned VALUES (?)", (snapshot,))

    def _only_repeats(self, state: State) -> bool:
        states = self._states
        previous, follower = states.before(state.track, state.moment), states.get(state.next)
        if state.verb != "see" or not (previous and follower) or follower.verb != "see":
            return False
        if (
            state.arrives
            or follower.arrives
            or state.stamp // DAY != previous.seen // DAY
            or previous.absence > 1
            or (state.vote, state.sure) != (previous.vote, previous.sure)
        ):
            return False
        end = states.after(state.track, state.moment, arrives=True)
        last = states.before(state.track, end.moment) if end else states.before(state.track)
        holds = "SELECT 1 FROM states INDEXED BY contents WHERE inside AND inside = ?"
        is_container = state.name_key and self._store.value(holds, state.id)
        return not is_container and state.id not in (last or state).view_ids

    def _cut(self, state: State) -> None:
        db, previous = self._store.db, self._states.before(state.track, state.moment)
        assert previous
        db.execute("DELETE FROM states WHERE id = ?", (state.id,))
        db.execute(
            "UPDATE states SET until = ?, next = ? WHERE id = ?", (state.until, state.next, previous.id)
        )
