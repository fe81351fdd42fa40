"""Tracks in any order of arrival: a late or forgotten fact redoes what it touches, and no more.

Each fact notes the keys by which it looked for states. When a state changes, the next fact that looked under
one of its keys is derived again, and so on until the states come out as they were.
"""

import heapq
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tagmem_ros.beliefs.observations import Moment, State
from tagmem_ros.beliefs.states import MAX_TWINS, States, carried, facet_of, keys_of
from tagmem_ros.facts.detections import PER_FACT
from tagmem_ros.facts.store import Store
from tagmem_ros.language.names import name_key, plain

SHORT = 100  # states: a track's head is renumbered, rather than its tail, while it has fewer

_INSERT = f"INSERT INTO states VALUES ({', '.join('?' * (len(State._fields) + 3))})"


class _Watch(NamedTuple):
    """A change that those who look under a key must hear of, for as long as a state stands."""

    key: str
    changed: float
    state: int  # or 0, and then it is `until` that ends it
    until: float = math.inf


class Backlog:
    """The facts that must be derived again."""

    def __init__(self, store: Store, states: States) -> None:
        self._store = store
        self._states = states
        self._queue: list[Moment] = []
        self._watches: dict[Moment, set[_Watch]] = {}

    def add(self, stamp: float, entry: int) -> set[_Watch]:
        if (stamp, entry) not in self._watches:
            heapq.heappush(self._queue, (stamp, entry))
        return self._watches.setdefault((stamp, entry), set())

    def add_next(self, state: State) -> None:
        if state.next:
            self.add(state.until, state.next // PER_FACT)

    def watch(self, state: State, changed: Moment, *, until: float | None = None) -> None:
        """For as long as the state stands. One that is no more, `until` a stamp, concerns only reports."""
        keys = {"instance": state.instance, **keys_of(state)}
        for column, value in keys.items():
            if value and until is None:
                self._pass_on(_Watch(f"{column} {value}", changed[0], state.id), changed)
            elif value and until and column in ("name_key", "instance"):
                self._pass_on(_Watch(f"{column} {value}", changed[0], 0, until), changed)

    def readers(self, key: str, since: float, until: float, limit: int = -1) -> list[Moment]:
        """The facts that looked under a key between two stamps, newest first."""
        sql = "SELECT stamp, entry FROM lookups WHERE key = ? AND stamp >= ? AND stamp < ?"
        return self._store.db.execute(
            f"{sql} ORDER BY stamp DESC LIMIT ?", (key, since, until, limit)
        ).fetchall()

    def drain(self) -> Iterator[Moment]:
        """In order of time. Derive each before taking the next, since that may add more."""
        while self._queue:
            fact = heapq.heappop(self._queue)
            watches = self._watches.pop(fact)
            yield fact
            for watch in watches:
                self._pass_on(watch, fact)

    def clear(self) -> None:
        self._queue.clear()
        self._watches.clear()

    def _pass_on(self, watch: _Watch, after: Moment) -> None:
        state = self._states.get(watch.state)
        if state or not watch.state:
            reader = self._store.db.execute(
                "SELECT stamp, entry FROM lookups WHERE key = ? AND (stamp, entry) > (?, ?) AND stamp <= ?"
                " AND since <= ? ORDER BY stamp, entry LIMIT 1",
                (watch.key, *after, state.until if state else watch.until, watch.changed),
            ).fetchone()
            if reader:
                self.add(*reader).add(watch)


class Revision:
    """One fact's part in the tracks, made afresh. It sees them as they stood just before the fact."""

    def __init__(
        self, store: Store, states: States, backlog: Backlog | None, stamp: float, entry: int
    ) -> None:
        """`backlog` is None for a new fact that nothing follows."""
        self.stamp, self.entry = stamp, entry
        self.states = states
        self._db, self._backlog = store.db, backlog
        self._next_id = entry * PER_FACT
        self._lookups: dict[str, float] = {}
        self._old: dict[int, tuple[State, State | None]] = {}  # each with the state before it
        self._new: dict[int, tuple[State, State | None]] = {}
        if backlog:
            self._take_back()

    @property
    def now(self) -> Moment:
        """Of the next observation."""
        return self.stamp, self._next_id

    def skip_to(self, id: int) -> None:
        self._next_id = id

    def current(self, limit: int = MAX_TWINS, **equal: str) -> list[State]:
        """As `States.current`, with what is in a container put where that is."""
        column, value = next(iter(equal.items()))
        self.note(f"{column} {value}")
        return [
            carried(state, self.containers(state)) for state in self.states.current(self.now, limit, **equal)
        ]

    def containers(self, state: State) -> list[State]:
        containers = list(self.states.containers(state, self.now)) if state.inside else []
        for each in containers:
            self.note(f"name_key {keys_of(each)['name_key']}")
        return containers

    def note(self, key: str) -> None:
        """That any change under this key may bear on the fact."""
        self._lookups[key] = 0.0

    def first(self, name_key: str, spot: str) -> State | None:
        """The state last told of, for a caller that takes it. Then nothing older can change its mind."""
        key, found = f"name_key {name_key}", self.states.current(self.now, 1, name_key=name_key, spot=spot)
        self._lookups[key] = min(found[0].told if found else 0.0, self._lookups.get(key, math.inf))
        return found[0] if found else None

    def add(self, state: State, previous: State | None, *, is_distinct: bool = False) -> State:
        """Put a state after another, or start a track with it. A view that `is_distinct` is searched."""
        track = previous.track if previous else self._new_track()
        if self._backlog:
            previous = previous and self.states.get(previous.id)
            track = self._bring_tail(state, previous.track if previous else track)
            until, next_id = self._link(track, state.moment, state.moment)
        else:
            until, next_id = math.inf, 0
            if previous:
                self._db.execute(
                    "UPDATE states SET until = ?, next = ? WHERE id = ?", (*state.moment, previous.id)
                )
        state = State._make((*state.belief, track, until, next_id))
        self._db.execute(_INSERT, (*state, *keys_of(state).values()))
        if state.name and (not previous or previous.name != state.name):
            row = (f"{facet_of(state.source)}={name_key(state.name)}", plain(state.name))
            self._db.execute("INSERT OR IGNORE INTO names VALUES (?, ?)", row)
        if is_distinct:
            self._db.execute("INSERT OR IGNORE INTO distinct_views (view) VALUES (?)", (state.id,))
        elif state.id in self._old:
            self._db.execute("DELETE FROM distinct_views WHERE view = ?", (state.id,))
        self._new[state.id] = state, previous
        self._next_id = state.id + 1
        return state

    def finish(self) -> None:
        if self._lookups:
            rows = [(key, self.stamp, self.entry, since) for key, since in self._lookups.items()]
            self._db.executemany("INSERT INTO lookups VALUES (?, ?, ?, ?)", rows)
        if backlog := self._backlog:
            for id in self._old.keys() | self._new.keys():
                (old, was_after), (new, is_after) = (
                    self._old.get(id, (None, None)),
                    self._new.get(id, (None, None)),
                )
                if old and new and old.belief == new.belief and _id(was_after) == _id(is_after):
                    continue
                if old and not new:
                    self._db.execute("DELETE FROM distinct_views WHERE view = ?", (id,))
                if old:
                    backlog.add_next(old)
                    backlog.watch(old, (self.stamp, self.entry), until=old.until)
                if new and is_after and (is_after.name, is_after.source) != (new.name, new.source):
                    backlog.watch(is_after, (self.stamp, self.entry), until=new.until)
                for state in self._standing([_id(was_after), _id(new)]):
                    backlog.add_next(state)
                    backlog.watch(state, (self.stamp, self.entry))

    def _standing(self, ids: Iterable[int]) -> Iterator[State]:
        """Those that the fact leaves as their track's last word."""
        states = filter(None, map(self.states.get, ids))
        return (state for state in states if state.next // PER_FACT != self.entry)

    def _take_back(self) -> None:
        self._db.execute("DELETE FROM lookups WHERE entry = ?", (self.entry,))
        for state in self.states.of_entry(self.entry):
            is_last = state.next // PER_FACT != self.entry
            previous = self.states.before(state.track, state.moment)
            self._old[state.id] = state if is_last else state._replace(next=0, until=state.stamp), previous
        for state, _ in self._old.values():
            self._db.execute("DELETE FROM states WHERE id = ?", (state.id,))
            self._link(state.track, state.moment)

    def _bring_tail(self, state: State, track: int) -> int:
        """What followed an observation follows it still, if it now continues another track.

        The two tracks swap all that comes later, in one statement. Gives the state's track.
        """
        old, _ = self._old.get(state.id, (None, None))
        follower = self.states.get(old.next) if old and old.verb == state.verb != "miss" else None
        if follower is None or follower.track == track:
            return track
        both = (track, follower.track, *state.moment)
        heads = "track IN (?1, ?2) AND (stamp, id) < (?3, ?4)"
        count = self._db.execute(
            f"SELECT count(*) FROM (SELECT 1 FROM states WHERE {heads} LIMIT {SHORT})", both
        )
        is_short = count.fetchone()[0] < SHORT
        side = heads if is_short else heads.replace("<", ">")
        self._db.execute(f"UPDATE states SET track = ?1 + ?2 - track WHERE {side}", both)
        own, other = (follower.track, track) if is_short else (track, follower.track)
        until, next_id = self._link(other, state.moment)
        assert self._backlog
        if next_id:
            self._backlog.add(until, next_id // PER_FACT)
        for each in (own, other):  # what was in either may now be in the other
            if last := self.states.before(each, state.moment):
                self._backlog.watch(last, (self.stamp, self.entry), until=math.inf)
        return own

    def _link(self, track: int, at: Moment, to: Moment | None = None) -> Moment:
        """Point a track's last state before a moment `to` another, else to its first after. Gives that."""
        after = self.states.after(track, at)
        following = after.moment if after else (math.inf, 0)
        if before := self.states.before(track, at):
            self._db.execute(
                "UPDATE states SET until = ?, next = ? WHERE id = ?", (*(to or following), before.id)
            )
        return following

    def _new_track(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(track), 0) + 1 FROM states").fetchone()[0])


def _id(state: State | None) -> int:
    return state.id if state else 0
