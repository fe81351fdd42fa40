"""One fact's changes to the tracks. One that is late or forgotten redoes what it touches, and no more."""

import math
from itertools import zip_longest
from typing import NamedTuple

from tagmem_ros.language.names import name_key
from tagmem_ros.objects.backlog import Backlog, key_of
from tagmem_ros.objects.observations import END, Moment, State
from tagmem_ros.objects.states import MAX_TWINS, States, carried
from tagmem_ros.places.maps import Maps
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import PER_FACT
from tagmem_ros.store.names import note_name, tracked_as

# Tracks swap their tails at once, but only so often in one revision if that renumbers so many states.
# A mix-up that goes on for ever is then followed fact by fact, at the cost of a reindex of its tracks.
LONG_SWAPS, LONG = 10, 100
EARLIER = "before"  # with a cell, the key of a fact that has read the earlier snapshots of that cell

_POINT = "UPDATE states SET until = ?, next = ? WHERE id = ?"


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
        self.note(key_of(**equal), since=found[-1].told if len(found) == limit else 0.0)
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

    def add(self, state: State, previous: State | None) -> State:
        """Put a state after another, or start a track with it."""
        state = State._make((*state.belief, *self._chain(state, previous)))
        self.states.insert(state)
        if not previous or (state.known_as, state.label) != (previous.known_as, previous.label):
            for name in filter(None, (state.known_as, state.label)):
                note_name(self._db, f"track={name_key(name)}", name)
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
        self._is_cut = False  # whether a state has left its tail behind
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
            states.delete(state)
            self._link(state.track, state.moment)

    def add(self, state: State, previous: State | None) -> State:
        state = super().add(state, previous)
        self._new[state.id] = _Link(state, previous.id if previous else 0)
        return state

    def finish(self) -> None:
        super().finish()
        fact = (self.stamp, self.entry)
        for column, _, cell in (key.partition(" ") for key in self._old_keys ^ self._lookups.keys()):
            if column == "visible_in":
                self._backlog.add_readers(f"{EARLIER} {cell}", fact)
        for id in self._old.keys() | self._new.keys():
            old, new = self._old.get(id), self._new.get(id)
            is_same = old and new and (old.state.belief, old.previous) == (new.state.belief, new.previous)
            if is_same and not self._is_cut:
                continue
            if old:
                self._backlog.add_next(old.state)
                self._backlog.watch_loss(old.state, fact, old.state.until)
            if new and (was := self.states.get(new.previous)):
                self._backlog.watch_loss(was, fact, new.state.until, heir=new.state)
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
                    self._is_cut = True
                    return track
        side = heads if is_short else tails
        self._db.execute(f"UPDATE states SET track = ?1 + ?2 - track WHERE {side}", both)
        self.states.changed |= {track, follower.track}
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
