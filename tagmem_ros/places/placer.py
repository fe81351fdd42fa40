"""Puts older facts at their new places after a survey, a rename or a loop closure, and derives them again."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.names import name_key
from tagmem_ros.objects.backlog import Backlog
from tagmem_ros.perception.indexer import Indexer
from tagmem_ros.perception.vision import Vision
from tagmem_ros.places.supports import supported
from tagmem_ros.store import jobs
from tagmem_ros.store.database import Store
from tagmem_ros.store.entries import Entry, tag
from tagmem_ros.store.log import Log
from tagmem_ros.store.outlines import DOORWAY
from tagmem_ros.store.places import Places, Site
from tagmem_ros.store.records import Action, Snapshot

BATCH = 5  # facts that are placed anew in one transaction
SLICE = 0.2  # seconds for which other writes wait

_TAGGED = "SELECT entry, stamp FROM tags WHERE tag = ? ORDER BY stamp DESC LIMIT ?"
_ROOMLESS = (
    "SELECT id, stamp FROM (SELECT id, stamp, room FROM entries ORDER BY id DESC LIMIT ?2) WHERE room = ?1"
)


class Placer:
    """It calls `on_news`, while writing, when the beliefs have followed."""

    def __init__(
        self,
        store: Store,
        log: Log,
        beliefs: Beliefs,
        vision: Vision,
        indexer: Indexer,
        on_news: Callable[[], None],
    ) -> None:
        self._store, self._log, self._beliefs, self._maps = store, log, beliefs, beliefs.maps
        self._vision, self._indexer, self._on_news = vision, indexer, on_news
        self._to_move, self._to_place = jobs.Jobs(store, jobs.MOVE), jobs.Jobs(store, jobs.PLACE)
        self._to_redo = jobs.Jobs(store, jobs.REDO)
        self._postponed = Backlog(store)
        self._is_planned = False  # whether that holds what is left of `_to_redo`

    def queue(self, before: Places, after: Places, limit: int = -1) -> None:
        """Queue the facts of the places that differ. Call it when writing.

        With a `limit`, no more facts of each than that, unless someone has given it a new name.
        """
        old, new = ({e.replace(lead=0.0) for e in (*each.rooms, *each.surfaces)} for each in (before, after))
        told = {(e.name, e.named_by) for e in new} - {(e.name, e.named_by) for e in old}
        queries = set()
        for site in old ^ new:
            is_renamed = (site.name, site.named_by) in told and site.named_by not in ("nobody", "sight")
            queries |= {(each, -1 if is_renamed else limit) for each in _tags(site, before, after)}
        for each, most in queries:
            for fact_id, stamp in self._store.db.execute(
                _TAGGED if each else _ROOMLESS, (each, most)
            ).fetchall():
                self._to_place.add(fact_id, -stamp)

    def step(self) -> bool:
        """Put a few facts at their new poses and places. Only when all are there are beliefs mended."""
        queue = next((each for each in (self._to_move, self._to_place) if each.count(1)), None)
        if queue is None:
            return self._redo()
        with self._store.writing():
            for _ in range(BATCH):
                if (fact_id := queue.next()) is None:
                    break
                queue.finish(fact_id)
                if queue is self._to_move:
                    self._indexer.locate(fact_id)
                for entry in self._beliefs.entries.get([fact_id]):
                    if queue is self._to_move or self._support(fact_id) or self._is_misplaced(entry):
                        self._to_redo.add(fact_id)
                        self._is_planned = False
        return True

    def _redo(self) -> bool:
        """A change runs on through the later facts, so they are all taken in one pass, a slice at a time."""
        if not self._to_redo.count(1):
            return False
        with self._store.writing(), self._beliefs.postponing(self._postponed):
            self._store.undo_on_rollback(partial(setattr, self, "_is_planned", False))
            if not self._is_planned:
                for entry in self._beliefs.entries.get(self._to_redo.all()):
                    self._beliefs.revisit(entry.id, entry.stamp)
                self._is_planned = True
            self._beliefs.settle(time.monotonic() + SLICE)
            if not self._postponed:
                for fact_id in self._to_redo.all():
                    self._to_redo.finish(fact_id)
                self._on_news()  # labels may have moved
        return True

    def _is_misplaced(self, entry: Entry) -> bool:
        """Whether today's places may put it elsewhere."""
        if snapshot := self._log.get(Snapshot, entry.id):
            return self._maps.guess(entry.id, snapshot)[:2] != (entry.room, entry.surface)
        action = self._log.get(Action, entry.id)
        if action is None or action.text:  # a sentence may tell of several places
            return True
        located, furniture = self._maps.locate(entry.id, action.model_copy(update={"verb": entry.verb}))
        return (located.room, located.surface, furniture) != (entry.room, entry.surface, entry.surface)

    def _support(self, snapshot_id: int) -> bool:
        """Put what a snapshot shows on today's surfaces. Whether that changes anything."""
        detections, places = self._vision.detections, self._maps.places_for(snapshot_id)
        changed = False
        for old in detections.of(snapshot_id) or ():
            room, surface = places.today(old.room, old.surface)
            if old.position and not places.surfaces_named(surface, room):
                room = places.room_at(*old.position[:2]) or room
            new = supported(old, places) if old.extent else old._replace(room=room, surface=surface)
            if (new.room, new.surface) != (old.room, old.surface):
                detections.set_place(new)
                changed = True
        return changed


def _tags(site: Site, before: Places, after: Places) -> Iterator[str]:
    """Those of a place, and of the rooms that it can be seen from. "" is for no room."""
    for name in (site.name, *site.former):
        yield from (tag("room", name), tag("surf", name))
    yield from (tag("room", e.name) for e in after.rooms if name_key(site.name) in map(name_key, e.former))
    if shape := site.outline or getattr(site, "top", None):
        yield ""
        rooms = (each for each in (*before.rooms, *after.rooms) if each.outline)
        yield from (tag("room", each.name) for each in rooms if shape.dwithin(each.outline, DOORWAY))
