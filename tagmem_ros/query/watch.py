"""Following the changes as they become known.

Pictures are indexed late, and states are derived again, so a new row is no sign of news. For each object that
a new fact touches, the watch tells the hops which began after the moment that it last knew of the object.
"""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile
from typing import NamedTuple

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.names import name_key
from tagmem_ros.objects.candidates import Candidate, distinct
from tagmem_ros.objects.identify import Identifier
from tagmem_ros.objects.observations import Moment, State
from tagmem_ros.objects.tracks import APART, RECENT, Hop, Track
from tagmem_ros.query.answers import Change, Match
from tagmem_ros.query.changes import change_between
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.query.find import Finder
from tagmem_ros.query.locate import earlier
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import PER_FACT

POLL = 0.05  # seconds. The writer may be another process.
BATCH = 250  # facts that are read at once
BACKLOG = 100  # of the latest snapshots at the start, those that are not yet indexed are still news
ENDS = 8  # states at each end of a track by which it is known again, as its number does not last

_UNINDEXED = "kind = 'image' AND id NOT IN indexed"


class _Known(NamedTuple):
    """Of one object."""

    moment: Moment
    ends: set[int]


class Watch:
    """The changes since it was made, each once, as matches without the picture's bytes. For one thread."""

    def __init__(
        self, store: Store, beliefs: Beliefs, identifier: Identifier, evidence: Evidence, finder: Finder
    ) -> None:
        self._store, self._beliefs, self._states = store, beliefs, beliefs.states
        self._identifier, self._evidence, self._finder = identifier, evidence, finder
        self._known: dict[int, _Known] = {}  # by each of its `ends`
        with store.reading():
            self._first = self._last = beliefs.entries.last_id()
            newest = "SELECT max(stamp) FROM entries WHERE kind = ?"
            self._since = max(store.value(newest, kind) or 0.0 for kind in ("text", "image"))
            latest = f"SELECT id, kind FROM entries WHERE kind = 'image' ORDER BY stamp DESC LIMIT {BACKLOG}"
            self._backlog = self._awaited = self._ids(f"SELECT id FROM ({latest}) WHERE {_UNINDEXED}")

    def __iter__(self) -> Iterator[Match]:
        while True:
            yield from self.wait()

    def wait(self, timeout: float | None = None) -> list[Match]:
        """Those since the last call, as soon as there are any. There are none if `timeout` seconds pass."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while True:
            with self._store.reading():
                touched = self._touched(entries) if (entries := self._news()) else []
                changes = [change for found in touched for change in self._of(found, entries)]
            if changes or not (entries or time.monotonic() < deadline):
                return sorted(changes, key=lambda match: match.stamp)
            time.sleep(0 if entries else POLL)

    def _news(self) -> set[int]:
        """The entries that were stored or indexed since. What is left of a forgotten one is no news."""
        is_new = f"id > {self._last} AND id NOT IN (SELECT fact FROM rests)"
        new = self._ids(f"SELECT id FROM entries WHERE {is_new} ORDER BY id LIMIT {BATCH}")
        self._last, entries = max(new, default=self._last), new | self._awaited
        if entries and self._identifier.may_look:
            self._awaited = self._ids(
                f"SELECT id FROM entries WHERE id IN ({_listed(entries)}) AND {_UNINDEXED}"
            )
        else:
            self._awaited = set()
        return entries - self._awaited

    def _touched(self, entries: set[int]) -> list[Candidate]:
        """The objects that those tell of, and what is in them."""
        states = self._states.present(state.id for entry in entries for state in self._states.of_entry(entry))
        inner = states
        while inner:
            inner = [each for each in self._states.contents(s.track for s in inner) if each not in states]
            states += inner
        self._beliefs.maps.follow_writer()
        return self._identifier.listed(states)

    def _of(self, found: Candidate, entries: set[int]) -> Iterator[Match]:
        track, known = found.track, self._last_known(found.track)
        if known is None and self._is_echo(found):
            return
        ends = set().union(*map(self._ends, islice(track.parts(), RECENT)))
        for id in {id for end in ends & self._known.keys() for id in self._known[end].ends}:
            self._known.pop(id, None)
        self._known.update(dict.fromkeys(ends, _Known(_moment(track.now), ends)))
        new = list(
            takewhile(lambda h: (h.stamp, h.entry) > known if known else h.until > self._since, track.hops())
        )
        before = next(islice(track.hops(), len(new), None), None) if known else None
        for hop in reversed(new):
            if change := change_between(before, hop):
                yield self._match(found, hop, change)
            before = hop
        if not new and self._is_corrected(track.state, entries):
            yield self._match(found, track.now, "moved")

    def _last_known(self, track: Track) -> Moment | None:
        """Two objects that turn out to be one have moved, since the earlier was last known."""
        moments = (
            max((self._known[id].moment for id in self._ends(part) if id in self._known), default=None)
            or self._at_start(part)
            for part in islice(track.parts(), RECENT)
        )
        return min(filter(None, moments), default=None)

    def _at_start(self, part: State) -> Moment | None:
        state = self._states.before(part.track, (math.nextafter(self._since, math.inf), 0))
        while state and (state.id // PER_FACT > self._first or state.id // PER_FACT in self._backlog):
            state = self._states.before(part.track, state.moment)
        if not (state and self._identifier.listed([state])):
            return None
        return (self._since, self._first) if state.inside else (state.stamp, state.id // PER_FACT)

    def _ends(self, part: State) -> set[int]:
        ids = f"SELECT id FROM states WHERE track = {part.track} ORDER BY stamp"
        return self._ids(f"{ids} LIMIT {ENDS}") | self._ids(f"{ids} DESC LIMIT {ENDS}")

    def _is_echo(self, found: Candidate) -> bool:
        """Whether it is a second track on an object that is known."""
        if found.named and found.track.name:
            return False
        state, name = found.track.state, name_key(found.name)
        peers = {*self._states.current(kind=state.kind), *self._states.current(name_key=name)} - {state}
        here = [each for each in peers if _may_overlap(each, state)]
        return any(
            len(distinct([replace(found), peer], are_one_kind=False)) == 1 and self._last_known(peer.track)
            for peer in self._identifier.listed(here)
        )

    def _is_corrected(self, state: State, entries: set[int]) -> bool:
        """A person's correction changes the place of a hop, and starts none."""
        before = self._states.before(state.track, state.moment)
        is_told = state.id // PER_FACT in entries and state.entry in entries and state.source == "action"
        return bool(is_told and before and not (state.arrives or state.place.agrees_with(before.place)))

    def _match(self, found: Candidate, hop: Hop, change: Change) -> Match:
        leads = self._finder.locator.known(found, self._finder.now()) if hop.until == math.inf else []
        match = self._evidence.match(next((each for each in leads if each.is_last), earlier(found, hop)))
        return replace(match, change=change, stamp=max(match.stamp, hop.stamp))

    def _ids(self, sql: str) -> set[int]:
        return {id for (id,) in self._store.db.execute(sql)}


def _may_overlap(one: State, other: State) -> bool:
    if one.position and other.position:
        return math.dist(one.position, other.position) <= APART
    return one.place.agrees_with(other.place)


def _moment(hop: Hop) -> Moment:
    """A stamp and an entry."""
    return max((hop.stamp, hop.entry), (hop.state.seen, 0))


def _listed(ids: set[int]) -> str:
    return ",".join(map(str, ids))
