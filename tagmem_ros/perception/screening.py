"""A `forget` holds for the pictures that the models had yet to look at. They are screened once they do."""

import json

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.files import Strict
from tagmem_ros.fleet.tombstones import Phrases, Tombstone
from tagmem_ros.language.captions import caption
from tagmem_ros.language.names import name_key, words
from tagmem_ros.objects.identify import Identifier
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.perception.vision import Vision
from tagmem_ros.store.database import Store
from tagmem_ros.store.forget import Forgetter
from tagmem_ros.store.jobs import INDEX, Jobs
from tagmem_ros.store.log import Log
from tagmem_ros.store.selection import ForgetRequest

LIKELY = 0.3  # a picture that may show the object goes too

_KEY = "screens"
_HOUSEHOLD = frozenset(map(name_key, NAMES))


class _Screen(Strict):
    tombstone: Tombstone  # so that the store does not hold the name
    first: int  # the ids of the first snapshot that was not indexed, and of the last fact
    last: int


class Screening:
    def __init__(
        self,
        store: Store,
        log: Log,
        beliefs: Beliefs,
        vision: Vision,
        identifier: Identifier,
        forgetter: Forgetter,
    ) -> None:
        self._store, self._log, self._beliefs = store, log, beliefs
        self._vision, self._identifier, self._forgetter = vision, identifier, forgetter
        self._requests: dict[str, ForgetRequest] = {}  # by salt

    def showing(self, name: str) -> set[int]:
        """The indexed snapshots of what a name means. Raises TagmemError if the models cannot look."""
        return self._identifier.snapshots(name, LIKELY)

    def unindexed(self, request: ForgetRequest) -> list[int]:
        """The pictures that may show a request's object, unknown to the index."""
        sql = (
            "SELECT id FROM entries WHERE kind = 'image' AND stamp BETWEEN ? AND ? AND id NOT IN indexed"
            " AND id IN (SELECT fact FROM images) ORDER BY stamp"
        )
        return [id for (id,) in self._store.db.execute(sql, request.span)] if request.object else []

    def hold(self, request: ForgetRequest, *, has_looked: bool = True) -> None:
        """Call it when writing, once all that is known to show the object has gone."""
        unindexed, last = self.unindexed(request), self._log.last_id()
        is_blind = self._vision.detections.any() and not (has_looked and self._vision.enabled)
        if unindexed or (request.object and is_blind):
            said = words(request.object)
            endings = (" ".join(said[cut:]) for cut in range(len(said)))
            kind = next((each for each in endings if name_key(each) in _HOUSEHOLD), request.object)
            tombstone = Tombstone.of(request.since, request.until, request.room, kind, {})
            self._requests[tombstone.salt] = request
            screen = _Screen(tombstone=tombstone, first=min(unindexed, default=last + 1), last=last)
            self._save([*self._screens(), screen])

    def prepare(self) -> None:
        """Runs the models on the names, so that `screen` holds up no write with that."""
        with self._store.reading():
            requests = [*filter(None, map(self._request_of, self._screens()))]
        for request in requests:
            self._vision.describe(*caption(request.object, NAMES))

    def screen(self, snapshot_id: int | None) -> None:
        """Call it in the transaction that indexes a snapshot, and with None when no more are to come."""
        if not (screens := self._screens()):
            return
        if snapshot_id is None and self._vision.has_seen:
            self.prepare()
        with self._store.writing():
            if snapshot_id is None and len(Jobs(self._store, INDEX)):
                return
            for screen in (each for each in self._screens() if (snapshot_id or 0) <= each.last):
                self._apply(screen, snapshot_id)
            if snapshot_id is None:
                self._save([each for each in self._screens() if each not in screens])

    def _request_of(self, screen: _Screen) -> ForgetRequest | None:
        """After a restart, only if the store still knows its name."""
        tombstone = screen.tombstone
        if tombstone.salt not in self._requests and (names := tombstone.names(Phrases(self._store))):
            self._requests[tombstone.salt] = ForgetRequest(
                since=tombstone.since, until=tombstone.until, room=names[0], object=names[1]
            )
        return self._requests.get(tombstone.salt)

    def _apply(self, screen: _Screen, snapshot_id: int | None) -> None:
        if request := self._request_of(screen):
            found = self._forgetter.select(request, self.showing, lambda id: id <= screen.last)
            self._forgetter.forget(found)
            return
        # The name is lost, so nothing that this picture shows may be found.
        since, until = screen.tombstone.since, screen.tombstone.until
        for entry in self._beliefs.entries.get([snapshot_id] if snapshot_id else []):
            if entry.id >= screen.first and since <= entry.stamp <= (until or entry.stamp):
                self._store.db.execute("DELETE FROM indexed WHERE snapshot = ?", (entry.id,))
                self._beliefs.revisit(entry.id, entry.stamp)
                self._beliefs.settle()

    def _screens(self) -> list[_Screen]:
        return [_Screen.model_validate_json(each) for each in json.loads(self._store.get(_KEY, "[]"))]

    def _save(self, screens: list[_Screen]) -> None:
        self._store.put(_KEY, json.dumps([each.model_dump_json() for each in screens]))
