"""The facts that must be derived again, because a state that they looked for has changed.

Each fact notes the keys by which it looked for states. When a state changes, the next fact that looked under
one of its keys is derived again, and so on until the states come out as they were.
"""

import heapq
import math
import time
from collections.abc import Iterator
from typing import NamedTuple

from tagmem_ros.objects.observations import Moment, State
from tagmem_ros.places.place import Place
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import PER_FACT

_NEXT_READER = """
    SELECT stamp, entry FROM lookups AS own
    WHERE key = ?1 AND (stamp, entry) > (?2, ?3) AND since <= ?4
    AND stamp <= iif(?5, (SELECT until FROM states WHERE id = ?5), ?6)
    AND NOT EXISTS (SELECT 1 FROM lookups WHERE ?7 != '' AND (key, stamp, entry) = (?7, own.stamp, own.entry))
    ORDER BY stamp, entry LIMIT 1
"""


def key_of(**equal: str) -> str:
    return " ".join([f"{column} {value}" for column, value in equal.items()])


def _keys(state: State, *columns: str) -> set[str]:
    """Those under which reports look for it, and those of some more columns."""
    columns += ("instance", "name_key", "label_key", "noun", "kind")
    keys = {f"{column} {value}" for column in columns if (value := getattr(state, column))}
    return keys | {key_of(name_key=state.name_key, spot=state.spot)} if state.known_as else keys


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
        self._watch(state, _keys(state, "spot", "visible_in"), changed, state.id, 0.0)

    def watch_loss(self, state: State, changed: Moment, until: float, heir: State | None = None) -> None:
        """Tell the reports up to a stamp that a state is no more. A snapshot that took it was its `next`."""
        self._watch(state, _keys(state) - _keys(heir) if heir else _keys(state), changed, 0, until)

    def add_readers(self, key: str, after: Moment = (0.0, 0), until: float = math.inf) -> None:
        """The facts that looked under a key, after a moment and before a stamp."""
        sql = "SELECT stamp, entry FROM lookups WHERE key = ? AND (stamp, entry) > (?, ?) AND stamp < ?"
        for reader in self._store.db.execute(sql, (key, *after, until)):
            self.add(*reader)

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
            unless = key_of(name_key=state.name_key) if key.startswith("noun") else ""
            self._pass_on(_Watch(key, changed[0], id, until, unless), changed)

    def _pass_on(self, watch: _Watch, after: Moment) -> None:
        if reader := self._store.db.execute(_NEXT_READER, (watch.key, *after, *watch[1:])).fetchone():
            self.add(*reader).add(watch)
