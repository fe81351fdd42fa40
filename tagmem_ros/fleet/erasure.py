"""A `forget` from start to end: in this store, in its unindexed pictures, and across a fleet."""

import math
import time
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from functools import partial

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.fleet.membership import Membership, is_member
from tagmem_ros.fleet.timebase import Timebase
from tagmem_ros.fleet.tombstones import Phrases, Tombstone, tombstones
from tagmem_ros.perception.screening import Screening
from tagmem_ros.sensors.clock import Clock
from tagmem_ros.store.database import Store, StoreError
from tagmem_ros.store.forget import Forgetter, Forgotten, Removals
from tagmem_ros.store.log import Log, Origin
from tagmem_ros.store.selection import AROUND, ForgetRequest


class Erasure:
    """Call it inside a batch of the memory, but for `scrub` and `forget_in_parts`."""

    def __init__(
        self,
        store: Store,
        log: Log,
        beliefs: Beliefs,
        clock: Clock,
        forgetter: Forgetter,
        screening: Screening,
        scrub: Callable[[], None],
    ) -> None:
        self._store, self._log, self._beliefs, self._clock = store, log, beliefs, clock
        self._forgetter, self._screening, self._scrub = forgetter, screening, scrub

    def forget(self, request: ForgetRequest) -> Forgotten:
        removals = self._forgetter.select(request, self._screening.showing)
        forgotten = self._forgetter.count(removals)
        self._forgetter.begin(request)
        self._forgetter.forget(removals)
        self._screening.hold(request)
        self._announce(request)
        return forgotten

    def forget_in_parts(self, request: ForgetRequest) -> Forgotten:
        """For a full disk: each part makes room for the next. Raises StoreError if not one fact fits."""
        store = self._store
        with store.reading():
            removals = self._forgetter.select(request, self._screening.showing)
            forgotten = self._forgetter.count(removals)
        store.make_room()
        try:
            with store.writing():
                self._forgetter.begin(request)
                self._screening.hold(request)
                self._announce(request)
            self._forget_fitting(removals)
            store.make_room()
        finally:
            store.reserve()
        return forgotten

    def _forget_fitting(self, removals: Removals) -> None:
        try:
            with self._store.writing():
                self._forgetter.forget(removals)
        except StoreError:
            if len(removals) < 2:
                raise
            items = sorted(removals.items(), key=lambda each: each[1].stamp)
            for part in (items[: len(items) // 2], items[len(items) // 2 :]):
                self._store.make_room()
                self._forget_fitting(dict(part))

    def _announce(self, request: ForgetRequest) -> None:
        """Have the other robots forget the same, of all that has happened so far."""
        if not is_member(self._store):
            return
        now = max(self._clock.now(), time.time() if self._clock.read() is None else 0.0)
        to_fleet = Membership.of(self._store).timebase.to_fleet
        span = to_fleet(request.since), to_fleet(min(request.until or now, now))
        reach = {self._log.robot: self._log.last_id()}
        Tombstone.of(*span, request.room, request.object, reach).save(self._store, is_news=True)

    def obey(self, requests: Sequence[Tombstone], withdrawn: Sequence[Origin], timebase: Timebase) -> None:
        """The requests come first, while the names that they are about are still known.

        A robot passes on the loss of its own facts in any case, as it may just have sent them again.
        """
        ids = set(map(self._log.id_from, withdrawn if requests else ()))
        known = Phrases(self._store, until=math.inf)
        for tombstone in requests:
            if tombstone.save(self._store, is_news=False):
                self._apply(tombstone, known, timebase, ids, is_new=True)
        for origin in withdrawn:
            self._log.note_withdrawal(origin, is_news=self._log.is_own(origin))
        stamp = partial(self._store.value, "SELECT stamp FROM facts WHERE id = ?")
        self._forgetter.remove({id: stamp(id) for id in map(self._log.id_from, withdrawn) if id})

    def screen(self, since: float, until: float, timebase: Timebase) -> None:
        """Hold the tombstones against the new facts, which lie between two stamps of the fleet."""
        since, until = since - AROUND, until + AROUND
        known = Phrases(self._store, timebase.to_store(since), timebase.to_store(until))
        for tombstone in tombstones(self._store, "until >= ? AND since <= ?", since, until):
            self._beliefs.settle()
            span = {"since": max(tombstone.since, since), "until": min(tombstone.until, until)}
            self._apply(tombstone.model_copy(update=span), known, timebase, is_new=False)

    def scrub(self) -> None:
        with suppress(StoreError):  # a long read is under way, and each `sync` tries again
            self._scrub()

    def _apply(
        self,
        tombstone: Tombstone,
        known: Phrases,
        timebase: Timebase,
        withdrawn: Container[int | None] = (),
        *,
        is_new: bool,
    ) -> None:
        since, until = timebase.to_store(tombstone.since), timebase.to_store(tombstone.until)
        if not (0 < until >= since and (names := tombstone.names(known))):
            return
        request = ForgetRequest(since=since, until=until, room=names[0], object=names[1])
        own = self._log.robot

        def is_reached(fact_id: int) -> bool:
            return any(
                origin.id <= tombstone.reach[origin.robot] or (is_new and origin.robot == own)
                for origin in (self._log.origin(fact_id), self._log.source(fact_id))
                if origin and origin.robot in tombstone.reach
            )

        try:
            removals, has_looked = self._forgetter.select(request, self._screening.showing, is_reached), True
        except TagmemError as error:  # or else nothing would be exchanged until there are models
            self._clock.problems.doubt("another robot's forget", f"it went by names alone: {error}")
            removals, has_looked = self._forgetter.select(request, lambda _: set(), is_reached), False
        self._forgetter.forget(removals, withdrawn)
        if is_new:
            self._forgetter.begin(request)
            self._screening.hold(request, has_looked=has_looked)
