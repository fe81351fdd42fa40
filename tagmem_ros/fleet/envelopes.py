"""A fact as it travels between stores."""

from typing import NamedTuple

from tagmem_ros.fleet import findings, tiebreak
from tagmem_ros.fleet.timebase import Timebase
from tagmem_ros.objects.instances import referred
from tagmem_ros.store.database import Store
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.log import Log, Origin
from tagmem_ros.store.places import Places
from tagmem_ros.store.records import Floor, Snapshot, Teaching

TIMELESS = (Places.kind, Grid.kind, Floor.kind)  # their stamps only tell which is the latest


class Envelope(NamedTuple):
    origin: Origin
    kind: str  # the fact's, or `findings.KIND`
    stamp: float  # on the fleet's clock
    body: str  # JSON, with the ids of the store that packed it
    references: dict[int, Origin]  # the fact that each of those stands for
    jpeg: bytes | None = None
    png: bytes | None = None

    @property
    def size(self) -> int:
        return len(self.body) + len(self.jpeg or b"") + len(self.png or b"")


class Packer:
    """Call it inside `Store.reading`. It gives None for a fact that is garbled or gone."""

    def __init__(self, store: Store, log: Log, timebase: Timebase, *, with_pictures: bool) -> None:
        self._store, self._log, self._timebase = store, log, timebase
        self._with_pictures = with_pictures

    def fact(self, fact_id: int) -> Envelope | None:
        if not (fact := self._log.recorded(fact_id)) or not (origin := self._log.origin(fact_id)):
            return None
        stamp = fact.stamp if fact.kind in TIMELESS else self._stamp(fact_id, fact.stamp)
        references = {id: named for id in referred(fact) if id < fact_id and (named := self._log.origin(id))}
        envelope = Envelope(origin, fact.kind, stamp, fact.model_dump_json(exclude_defaults=True), references)
        if self._with_pictures and isinstance(fact, Snapshot | Teaching):
            png = self._store.value("SELECT png FROM depths WHERE fact = ?", fact_id)
            return envelope._replace(jpeg=self._log.image(fact_id), png=png)
        return envelope

    def findings(self, fact_id: int) -> Envelope | None:
        body, fact = findings.packed(self._store, self._log, fact_id), self._log.recorded(fact_id)
        if not (body and fact and (origin := self._log.origin(fact_id))):
            return None
        return Envelope(origin, findings.KIND, self._stamp(fact_id, fact.stamp), body, {})

    def _stamp(self, fact_id: int, stamp: float) -> float:
        return self._timebase.to_fleet(tiebreak.true_stamp(self._store, fact_id, stamp))
