"""Tracks in any order of arrival: a late or forgotten fact redoes what it touches, and no more.

Each fact notes the keys by which it looked for states. When a state changes, the next fact that looked under
one of its keys is derived again, and so on until the states come out as they were.
"""

import heapq
import math
import time
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from tagmem_ros.language.names import name_key
from tagmem_ros.objects.observations import END, Moment, State
from tagmem_ros.objects.states import MAX_TWINS, States, carried
from tagmem_ros.places.maps import Maps
from tagmem_ros.places.place import Place
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import PER_FACT
from tagmem_ros.store.names import note_name, tracked_as

# Tracks swap their tails at once, but only so often in one revision if that renumbers so many states.
# A mix-up that goes on for ever is then followed fact by fact, at the cost of a reindex of its tracks.
LONG_SWAPS, LONG = 10, 100
EARLIER = "before"  # with a cell, the key of a fact that has read the earlier snapshots of that cell

_NAMES = ("instance", "name_key", "label_key", "noun", "kind")
_POINT = "UPDATE states SET until = ?, next = ? WHERE id = ?"
_UNSEARCH = "DELETE FROM distinct_views WHERE view = ?"
_NEXT_READER = """
    SELECT stamp, entry FROM lookups AS own
    WHERE key = ?1 AND (stamp, entry) > (?2, ?3) AND since <= ?4
    AND stamp <= iif(?5, (SELECT until FROM states WHERE id = ?5), ?6)
    AND NOT EXISTS (SELECT 1 FROM lookups WHERE ?7 != '' AND (key, stamp, entry) = (?7, own.stamp, own.entry))
    ORDER BY stamp, entry LIMIT 1
"""


def _key(**equal: str) -> str:
    return " ".join([f"{column} {value}" for column, value in equal.items()])


def _names(state: State) -> set[str]:
    """The keys under which reports look for it."""
    keys = {f"{column} {value}" for column in _NAMES if (value := getattr(state, column))}
    return keys | {_key(name_key=state.name_key, spot=state.spot)} if state.known_as else keys


class _Watch(NamedTuple):
    """A change that those who look under a key must hear of, for as long as a state stands."""

    key: str
    changed: float
    state: int  # or 0, and then it is `until` that ends it
    until: float
    unless: str  # a key whose readers have their own watch


class Backlog:
    """The facts that must be derived again."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._queue: list[Moment] = []
        self._watches: dict[Moment, set[_Watch]] = {}
        self.stood: dict[Moment, Place] = {}  # where a queued fact's robot was when it was last derived
        self.long_swaps = 0  # since it was last empty

    def add(self, stamp: float, entry: int) -> set[_Watch]:
        if (stamp, entry) not in self._watches:
            heapq.heappush(self._queue, (stamp, entry))
        return self._watches.setdefault((stamp, entry), set())

    def add_next(self, state: State) -> None:
        if state.next:
            self.add(state.until, state.next // PER_FACT)

    def watch(self, state: State, changed: Moment) -> None:
        """Tell those who look for a state that has changed, for as long as it stands."""
        places = {
            f"{column} {value}" for column in ("spot", "visible_in") if (value := getattr(state, column))
        }
        self._watch(state, _names(state) | places, changed, state.id, 0.0)

    def watch_loss(self, state: State, changed: Moment, until: float, but: Iterable[str] = ()) -> None:
        """Tell the reports up to a stamp that a state is no more. A snapshot that took it was its `next`."""
        self._watch(state, _names(state).difference(but), changed, 0, until)

    def readers(self, key: str, since: float, until: float) -> list[Moment]:
        """The facts that looked under a key between two stamps."""
        sql = "SELECT stamp, entry FROM lookups WHERE key = ? AND stamp >= ? AND stamp < ?"
        return self._store.db.execute(sql, (key, since, until)).fetchall()

    def __bool__(self) -> bool:
        return bool(self._queue)

    def drain(self, deadline: float = math.inf) -> Iterator[Moment]:
        """In order of time. Derive each before taking the next, since that may add more."""
        while self._queue and time.monotonic() < deadline:
            fact = heapq.heappop(self._queue)
            watches = self._watches.pop(fact)
            yield fact
            for watch in watches:
                self._pass_on(watch, fact)
        if not self._queue:
            self.clear()

    def clear(self) -> None:
        self._queue.clear()
        self._watches.clear()
        self.stood.clear()
        self.long_swaps = 0

    def _watch(self, state: State, keys: set[str], changed: Moment, id: int, until: float) -> None:
        for key in keys:
            # A noun's readers matter only if they did not yet know of this name.
            unless = _key(name_key=state.name_key) if key.startswith("noun") else ""
            self._pass_on(_Watch(key, changed[0], id, until, unless), changed)

    def _pass_on(self, watch: _Watch, after: Moment) -> None:
        if reader := self._store.db.execute(_NEXT_READER, (watch.key, *after, *watch[1:])).fetchone():
            self.add(*reader).add(watch)


class Revision:
    """One fact's part in the tracks. It sees them as they stood just before the fact, which none follows."""

    def __init__(
        self, store: Store, states: States, maps: Maps, stamp: float, entry: int, robot: str
    ) -> None:
        self.stamp, self.entry, self.robot = stamp, entry, robot
        self.states = states
        self._db, self._maps = store.db, maps
        self._next_id = entry * PER_FACT
        self._lookups: dict[str, float] = {}

    @property
    def now(self) -> Moment:
        """Of the next observation."""
        return self.stamp, self._next_id

    def skip_to(self, id: int) -> None:
        self._next_id = id

    def current(self, limit: int = MAX_TWINS, **equal: str) -> list[State]:
        """As `States.current`, with what is in a container put where that is."""
        found = self.states.current(self._sees(), limit, **equal)
        self.note(_key(**equal), since=found[-1].told if len(found) == limit else 0.0)
        here = (state for state in found if "instance" in equal or self._is_on_this_map(state))
        return [carried(state, self.containers(state)) if state.inside else state for state in here]

    def names_ending(self, noun: str) -> list[str]:
        """The keys of the tracks' names that are a noun, or end in it."""
        self.note(f"noun {name_key(noun)}")
        return tracked_as(self._db, noun)

    def containers(self, state: State) -> list[State]:
        containers = list(self.states.containers(state, self.now)) if state.inside else []
        for each in containers:
            self.note(f"name_key {each.name_key}" if each.name_key else f"kind {each.kind}")
        return containers

    def note(self, key: str, since: float = 0.0) -> None:
        """That any change under this key, from a stamp on, may bear on the fact."""
        self._lookups[key] = min(since, self._lookups.get(key, since))

    def add(self, state: State, previous: State | None, *, is_distinct: bool = False) -> State:
        """Put a state after another, or start a track with it. A view that `is_distinct` is searched."""
        state = State._make((*state.belief, *self._chain(state, previous)))
        self.states.insert(state)
        if not previous or (state.known_as, state.label) != (previous.known_as, previous.label):
            for name in filter(None, (state.known_as, state.label)):
                note_name(self._db, f"track={name_key(name)}", name)
        if is_distinct:
            self._db.execute("INSERT OR IGNORE INTO distinct_views (view) VALUES (?)", (state.id,))
        self._next_id = state.id + 1
        return state

    def finish(self) -> None:
        for key, since in self._lookups.items():
            self._db.execute("INSERT INTO lookups VALUES (?, ?, ?, ?)", (key, self.stamp, self.entry, since))

    def _sees(self) -> Moment:
        return END

    def _chain(self, state: State, previous: State | None) -> tuple[int, float, int]:
        """Makes room for a state in its track. Gives that, and the moment of the next state."""
        if previous:
            self._db.execute(_POINT, (*state.moment, previous.id))
        return (previous.track if previous else self._new_track()), *END

    def _is_on_this_map(self, state: State) -> bool:
        """Another floor may have a kitchen table, too. What the robot holds rides the lift with it."""
        is_in_hand = (state.status, state.robot, state.actor) == ("held", self.robot, "")
        return is_in_hand or not self._maps.are_apart(state.entry, self.entry)

    def _new_track(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(track), 0) + 1 FROM states").fetchone()[0])


class _Link(NamedTuple):
    state: State
    previous: int  # the id of the state before it, or 0


class LateRevision(Revision):
    """Of a fact that others follow. It replaces the states that the fact had, and tells the backlog."""

    def __init__(
        self, store: Store, states: States, maps: Maps, stamp: float, entry: int, robot: str, backlog: Backlog
    ) -> None:
        super().__init__(store, states, maps, stamp, entry, robot)
        self._backlog = backlog
        self._old: dict[int, _Link] = {}
        self._new: dict[int, _Link] = {}
        self._old_keys = {
            key for (key,) in self._db.execute("SELECT key FROM lookups WHERE entry = ?", (entry,))
        }
        if self._old_keys:
            self._db.execute("DELETE FROM lookups WHERE entry = ?", (entry,))
        for state in states.of_entry(entry):
            previous = states.before(state.track, state.moment)
            if state.next // PER_FACT == entry:  # no other fact saw it
                state = state._replace(next=0, until=stamp)
            self._old[state.id] = _Link(state, previous.id if previous else 0)
        for state, _ in self._old.values():
            self._db.execute("DELETE FROM states WHERE id = ?", (state.id,))
            self._link(state.track, state.moment)

    def add(self, state: State, previous: State | None, *, is_distinct: bool = False) -> State:
        state = super().add(state, previous, is_distinct=is_distinct)
        self._new[state.id] = _Link(state, previous.id if previous else 0)
        if state.id in self._old and not is_distinct:
            self._db.execute(_UNSEARCH, (state.id,))
        return state

    def finish(self) -> None:
        super().finish()
        fact = (self.stamp, self.entry)
        for column, _, cell in (key.partition(" ") for key in self._old_keys ^ self._lookups.keys()):
            if column == "visible_in":
                for reader in self._backlog.readers(f"{EARLIER} {cell}", self.stamp, math.inf):
                    if reader > fact:
                        self._backlog.add(*reader)
        for id in self._old.keys() | self._new.keys():
            old, new = self._old.get(id), self._new.get(id)
            if old and new and (old.state.belief, old.previous) == (new.state.belief, new.previous):
                continue
            if not new:
                self._db.execute(_UNSEARCH, (id,))
            if old:
                self._backlog.add_next(old.state)
                self._backlog.watch_loss(old.state, fact, old.state.until)
            if new and (was := self.states.get(new.previous)):
                self._backlog.watch_loss(was, fact, new.state.until, but=_names(new.state))
            for state in map(self.states.get, (id, old.previous if old else 0)):
                if state and state.next // PER_FACT != self.entry:  # the fact leaves it standing
                    self._backlog.add_next(state)
                    self._backlog.watch(state, fact)

    def _sees(self) -> Moment:
        return self.now

    def _chain(self, state: State, previous: State | None) -> tuple[int, float, int]:
        previous = previous and self.states.get(previous.id)  # its track may have been renumbered
        track = self._bring_tail(state, previous.track if previous else self._new_track())
        return track, *self._link(track, state.moment, state.moment)

    def _bring_tail(self, state: State, track: int) -> int:
        """What followed an observation follows it still, if it now continues another track.

        The two tracks swap all that comes later, in one statement. Gives the state's track.
        """
        old = self._old[state.id].state if state.id in self._old else None
        follower = self.states.get(old.next) if old and old.verb == state.verb != "miss" else None
        if follower is None or follower.track == track:
            return track
        both = (track, follower.track, *state.moment)
        heads, tails = (f"track IN (?1, ?2) AND (stamp, id) {order} (?3, ?4)" for order in "<>")
        # Either side can be renumbered, and the shorter one is found without reading the longer.
        sides = (self._db.execute(f"SELECT 1 FROM states WHERE {side}", both) for side in (heads, tails))
        is_short = False
        for length, (head, tail) in enumerate(zip_longest(*sides)):
            if (is_short := not head) or not tail:
                break
            if length == LONG:
                self._backlog.long_swaps += 1
                if self._backlog.long_swaps > LONG_SWAPS:
                    return track
        side = heads if is_short else tails
        self._db.execute(f"UPDATE states SET track = ?1 + ?2 - track WHERE {side}", both)
        own, other = (follower.track, track) if is_short else (track, follower.track)
        until, next_id = self._link(other, state.moment)
        if next_id:
            self._backlog.add(until, next_id // PER_FACT)
        for each in (own, other):  # what was in either may now be in the other
            if last := self.states.before(each, state.moment):
                self._backlog.watch_loss(last, (self.stamp, self.entry), math.inf)
        return own

    def _link(self, track: int, at: Moment, to: Moment | None = None) -> Moment:
        """Point a track's last state before a moment `to` another, else to its first after. Gives that."""
        after = self.states.after(track, at)
        following = after.moment if after else END
        if before := self.states.before(track, at):
            self._db.execute(_POINT, (*(to or following), before.id))
        return following
