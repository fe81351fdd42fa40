"""A snapshot goes to make room, and what was concluded from it stands.

To derive the later facts again would change each object's best views, and so run through all later history.
Here its observations are only cut out of their tracks.
"""

import math

from tagmem_ros.objects.observations import END, Moment, State
from tagmem_ros.objects.states import States
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import PER_FACT
from tagmem_ros.store.entries import Entries, Entry

HANDED_ON = PER_FACT // 2  # the first number, within a snapshot, of what it took over from an earlier one


class Thinner:
    def __init__(self, store: Store, entries: Entries, states: States) -> None:
        self._store, self._entries, self._states = store, entries, states

    def cut_out(self, snapshot: Entry) -> None:
        """Call it when writing, once beliefs have settled. The log is the caller's to mend."""
        self._entries.remove(snapshot.id)
        self._store.db.execute("DELETE FROM lookups WHERE entry = ?", (snapshot.id,))
        for state in self._states.of_entry(snapshot.id):
            if not (state.status == "missing" and self._hand_on(state, snapshot.robot)):
                self._cut(state)

    def _hand_on(self, loss: State, robot: str) -> bool:
        """What was found to be gone was gone by the next snapshot too, unless it has turned up before."""
        later = self._entries.earliest("image", math.nextafter(loss.stamp, math.inf), math.inf, 1, robot)
        if not later or later[0].stamp >= loss.until:
            return False
        heir, previous = later[0], self._states.before(loss.track, loss.moment)
        taken = [state.id + 1 for state in self._states.of_entry(heir.id)]
        id = max([heir.id * PER_FACT + HANDED_ON, *taken])
        self._store.db.execute("UPDATE states SET id = ?, stamp = ? WHERE id = ?", (id, heir.stamp, loss.id))
        self._point(previous, (heir.stamp, id))
        self._credit(loss, heir.id)
        self._repoint_contents(loss, id)
        return True

    def _cut(self, state: State) -> None:
        db = self._store.db
        previous, follower = self._states.before(state.track, state.moment), self._states.get(state.next)
        db.execute("DELETE FROM states WHERE id = ?", (state.id,))
        # No track starts with a view that lacks its object.
        while not previous and follower and follower.verb == "miss" and not follower.name:
            db.execute("DELETE FROM states WHERE id = ?", (follower.id,))
            follower = self._states.get(follower.next)
        self._point(previous, follower.moment if follower else END)
        if follower and state.arrives:
            db.execute("UPDATE states SET arrives = 1 WHERE id = ?", (follower.id,))
        if neighbour := previous or follower:
            self._credit(state, previous.entry if previous else neighbour.id // PER_FACT)
            self._repoint_contents(state, neighbour.id)
        if db.execute("DELETE FROM distinct_views WHERE view = ?", (state.id,)).rowcount:
            self._search_another_view(state)

    def _point(self, state: State | None, to: Moment) -> None:
        if state:
            self._store.db.execute("UPDATE states SET until = ?, next = ? WHERE id = ?", (*to, state.id))

    def _credit(self, gone: State, entry: int) -> None:
        """Have another entry speak for the states that its snapshot spoke for."""
        state = self._states.after(gone.track, gone.moment)
        while state and state.entry == gone.id // PER_FACT:
            self._store.db.execute("UPDATE states SET entry = ? WHERE id = ?", (entry, state.id))
            state = self._states.get(state.next)

    def _repoint_contents(self, gone: State, to: int) -> None:
        """What was put in a container while that state stood knows the container by it."""
        if gone.name:
            put_in = (
                "SELECT track FROM entries CROSS JOIN states AS put ON put.id >= entries.id * ?5"
                " AND put.id < (entries.id + 1) * ?5"
                " WHERE kind = 'text' AND entries.stamp BETWEEN ?3 AND ?4 AND put.inside = ?2"
            )
            sql = f"UPDATE states SET inside = ?1 WHERE +inside = ?2 AND track IN ({put_in})"
            self._store.db.execute(sql, (to, gone.id, gone.stamp, gone.until, PER_FACT))

    def _search_another_view(self, gone: State) -> None:
        """The next of its track, else the last."""
        views = "SELECT id FROM states CROSS JOIN detections USING (id) WHERE track = ? AND stamp"
        for side in (">= ? ORDER BY stamp", "< ? ORDER BY stamp DESC"):
            if view := self._store.value(f"{views} {side} LIMIT 1", gone.track, gone.stamp):
                self._store.db.execute("INSERT OR IGNORE INTO distinct_views (view) VALUES (?)", (view,))
                return
