"""The tracks that were lately asked about, with all that has been worked out from their pasts."""

import math
import threading
import weakref
from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from tagmem_ros.objects.observations import State
from tagmem_ros.objects.states import States
from tagmem_ros.objects.tracks import Track
from tagmem_ros.objects.views import AFTER
from tagmem_ros.places.maps import Maps
from tagmem_ros.store.database import Store
from tagmem_ros.store.log import Log

KEPT = 1024  # tracks
GRAIN = 60.0  # seconds, within which two rewrites share a row

_VERSION = """
SELECT (SELECT version FROM rewrites WHERE since <= ?1 ORDER BY since DESC LIMIT 1),
       (SELECT id FROM entries WHERE kind = 'image' AND stamp <= ?1 ORDER BY stamp DESC LIMIT 1)
"""


class _Kept(NamedTuple):
    track: Track
    present: list[State]  # its own, and those of its containers
    end: float  # the last stamp that it rests on
    basis: tuple[object, ...]  # which changes with anything up to then


class TrackCache:
    """A track is used again while its present state, and all that came before it, are as they were.

    If only its present state is new, it reads just what has come since.
    The store holds the version of each part of the past, so this is right in every thread and process.
    """

    def __init__(self, store: Store, log: Log, states: States, maps: Maps) -> None:
        self._store, self._log, self.states, self._maps = store, log, states, maps
        self._kept: OrderedDict[int, _Kept] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, state: State) -> Track:
        """Call it inside `Store.reading`."""
        present = [self.states.revisited(state), *self.states.containers(state)]
        end = max(each.stamp for each in present) + AFTER  # its picture is taken a little later
        new = _Kept(Track(self.states, state), present, end, self._basis(end))
        if (old := self._kept.get(state.track)) and old[1:] == new[1:]:
            new = old
        elif old and self._precedes(old.track.state, state) and old.basis == self._basis(old.end):
            new.track.inherit(old.track)
        with self._lock:
            self._kept[state.track] = new
            self._kept.move_to_end(state.track)
            if len(self._kept) > KEPT:
                self._kept.popitem(last=False)
        return new.track

    def of_all(self, states: Sequence[State]) -> list[Track]:
        """So many that they would only push each other out are not kept."""
        return [self.of(each) if len(states) <= KEPT / 2 else Track(self.states, each) for each in states]

    def note_rewrite(self, since: float) -> None:
        """That beliefs from a stamp on may have changed, other than by a fact that came in order."""
        start = math.floor(since / GRAIN) * GRAIN
        self._store.db.execute("DELETE FROM rewrites WHERE since >= ?", (start,))
        self._store.db.execute("INSERT INTO rewrites VALUES (?, random())", (start,))

    def drop(self) -> None:
        """Call it when facts were forgotten, so that their names and vectors leave the process too."""
        with self._lock:
            self._kept.clear()

    def _basis(self, end: float) -> tuple[object, ...]:
        places = weakref.ref(self._maps.viewpoints)  # it is made anew whenever the places change
        return *self._store.db.execute(_VERSION, (end,)).fetchone(), places, self._log.corrected

    def _precedes(self, earlier: State, state: State) -> bool:
        """A late fact can give a track's number to another, or find that it continues one."""
        same = earlier.moment <= state.moment and self.states.get(earlier.id)
        return bool(same and (same.track, same.continues) == (state.track, state.continues))
