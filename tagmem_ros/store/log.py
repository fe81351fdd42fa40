"""The append-only log of facts, with the pictures and depth that belong to them."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from tagmem_ros.store.database import Store
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.places import Places
from tagmem_ros.store.records import (
    Action,
    Chunk,
    Declaration,
    Fact,
    Floor,
    Naming,
    Pose,
    Release,
    Snapshot,
    Statement,
    Teaching,
)
from tagmem_ros.store.roster import Roster

F = TypeVar("F", bound=Fact)

Depth = NDArray[np.float32]
"""Metres along a camera's optical axis, and 0 where there is no reading."""

MAX_DEPTH = 65.535  # metres: the most that 16 bits of millimetres hold
_TIGHT = (cv2.IMWRITE_PNG_COMPRESSION, 6)  # OpenCV's default is up to twice the size
BODY = "CAST(body AS BLOB)"  # as text, one that is not UTF-8 would end the whole query
_CORRECTED = f"SELECT id, {BODY}, x, y, yaw FROM facts LEFT JOIN corrections ON fact = id"

KINDS: dict[str, type[Fact]] = {
    kind.kind: kind
    for kind in (Action, Snapshot, Chunk, Declaration, Naming, Teaching, Release, Places, Grid, Floor)
}
_EVENTS = (Action, Snapshot, Declaration)

logger = logging.getLogger(__name__)


class Origin(NamedTuple):
    """What a whole fleet knows a fact by: the id of the store that recorded it, and its id there."""

    robot: str
    id: int


class Log:
    """A fact's id is its order of arrival. Its stamp is its order in time.

    A garbled fact stays in the store. It is named once, and read as if it were not there.
    The log also holds what other robots of a fleet have recorded. Its own robot goes by the empty name.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self.garbled: set[int] = set()
        self.corrected = 0  # how often a pose has been, for those who keep poses
        self.roster = Roster(store)
        self._is_file_checked = False
        self._inserted = 0, ""  # the last fact's id and its robot's, which is asked for at once
        self.robot_of = lru_cache(maxsize=4096)(self._robot_of)
        store.on_rollback.append(self.robot_of.cache_clear)

    @property
    def robot(self) -> str:
        """This store's id."""
        return str(self._store.get("robot"))

    def check_file(self) -> None:
        """Call it when writing, before the id is used. Opening does not, as the disk may be full."""
        if not self._is_file_checked:
            self._store.restore_on_rollback(self)
            self.roster.check_file(self.last_id())
            self._is_file_checked = True

    def append(self, fact: Fact, jpeg: bytes | None = None, depth: Depth | None = None) -> int | None:
        """The new fact's id, or None for a repeat. Call it inside `Store.writing`."""
        if self.id_of(fact) is not None:
            return None
        png = None
        if depth is not None:
            millimetres = np.where((depth > 0) & (depth <= MAX_DEPTH), depth * 1000, 0).round()
            png = cv2.imencode(".png", millimetres.astype(np.uint16), _TIGHT)[1].tobytes()
        return self.insert(fact, jpeg, png)

    def insert(
        self,
        fact: Fact,
        jpeg: bytes | None,
        png: bytes | None,
        origin: Origin | None = None,
        fact_id: int | None = None,
    ) -> int:
        """As it is. One with an `origin` is another robot's, and repeats none of this robot's."""
        self.check_file()
        db, body = self._store.db, fact.model_dump_json(exclude_defaults=True)
        row = (fact_id, fact.kind, fact.stamp, None if origin else fact.key, body, *(origin or (None, None)))
        fact_id = db.execute("INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0
        if jpeg is not None:
            db.execute("INSERT INTO images VALUES (?, ?)", (fact_id, jpeg))
        if png is not None:
            db.execute("INSERT INTO depths VALUES (?, ?)", (fact_id, png))
        if isinstance(fact, Statement) and fact.rest_of:
            origin = Origin(*fact.rest_of)
            db.execute("INSERT INTO rests VALUES (?, ?, ?)", (fact_id, *origin))
        self._inserted = fact_id, origin.robot if origin else ""
        return fact_id

    def remove(self, fact_id: int) -> None:
        """From this store alone, with all that refers to it. Beliefs are the caller's to mend."""
        self._store.db.execute("DELETE FROM facts WHERE id = ?", (fact_id,))
        self.garbled.discard(fact_id)

    def withdraw(self, fact_id: int) -> None:
        """The same, and from every store that this one exchanges facts with."""
        for origin in self.origins(fact_id):
            self.note_withdrawal(origin, is_news=True)
        self.remove(fact_id)

    def recorded(self, fact_id: int) -> Fact | None:
        """Whatever its kind, and with no correction."""
        row = self._store.db.execute(f"SELECT kind, {BODY} FROM facts WHERE id = ?", (fact_id,)).fetchone()
        return self._read(KINDS[row[0]], fact_id, row[1]) if row and row[0] in KINDS else None

    def replace(self, fact_id: int, fact: Fact) -> None:
        """For what differs from store to store: the stamp, and the ids that it names."""
        row = (fact.stamp, fact.model_dump_json(exclude_defaults=True), fact_id)
        self._store.db.execute("UPDATE facts SET stamp = ?, body = ? WHERE id = ?", row)

    def restamp(self, fact_id: int, stamp: float) -> None:
        if fact := self.recorded(fact_id):
            self.replace(fact_id, fact.model_copy(update={"stamp": stamp}))

    def origin(self, fact_id: int) -> Origin | None:
        row = self._store.db.execute("SELECT robot, origin_id FROM facts WHERE id = ?", (fact_id,)).fetchone()
        return row and (Origin(*row) if row[0] else self.own_origin(fact_id))

    def origins(self, fact_id: int) -> list[Origin]:
        """A rest has one for each store that has logged it."""
        twins = self._store.db.execute("SELECT robot, origin_id FROM twins WHERE fact = ?", (fact_id,))
        return [Origin(*each) for each in (self.origin(fact_id), *twins) if each]

    def add_origin(self, fact_id: int, origin: Origin) -> None:
        self._store.db.execute("INSERT INTO twins VALUES (?, ?, ?)", (*origin, fact_id))

    def source(self, fact_id: int) -> Origin | None:
        """Where it was first recorded: its origin, or that of the fact whose rest it is."""
        sql = "SELECT robot, origin_id FROM rests WHERE fact = ?"
        row = self._store.db.execute(sql, (fact_id,)).fetchone()
        return Origin(*row) if row else self.origin(fact_id)

    def rests(self, source: Origin) -> list[int]:
        rows = self._store.db.execute("SELECT fact FROM rests WHERE robot = ? AND origin_id = ?", source)
        return [fact_id for (fact_id,) in rows]

    def own_origin(self, fact_id: int) -> Origin:
        """Of a fact that this file recorded, whether or not it is still here."""
        return Origin(self.roster.recorder_of(fact_id), fact_id)

    def is_recorded_here(self, fact_id: int) -> bool:
        return bool(self._store.value("SELECT robot IS NULL FROM facts WHERE id = ?", fact_id))

    def is_own(self, origin: Origin) -> bool:
        """Whether this file recorded it, also as the store that it is a copy of."""
        return origin.id <= self.roster.up_to(origin.robot)

    def id_from(self, origin: Origin) -> int | None:
        if self.is_own(origin):
            return origin.id if self.is_recorded_here(origin.id) else None
        known = "WHERE robot = ?1 AND origin_id = ?2"
        sql = f"SELECT id FROM facts {known} UNION ALL SELECT fact FROM twins {known}"
        return cast(int | None, self._store.value(sql, *origin))

    def first_since(self, fact_id: int, origin_id: int) -> int:
        """The id here of the first fact that another's robot recorded from an id of its own store on."""
        if self.is_recorded_here(fact_id):
            return origin_id or fact_id
        robot = "robot = (SELECT robot FROM facts WHERE id = ?)"
        sql = f"SELECT id FROM facts WHERE {robot} AND origin_id >= ? ORDER BY origin_id LIMIT 1"
        return int((origin_id and self._store.value(sql, fact_id, origin_id)) or fact_id)

    def own_since(self, fact_id: int) -> list[int]:
        """The ids of this file's facts from one on."""
        rows = self._store.db.execute("SELECT id FROM facts WHERE id >= ? AND +robot IS NULL", (fact_id,))
        return [each for (each,) in rows]

    def has_met(self, origin: Origin) -> bool:
        """Whether a fact is this file's own, is here, or was withdrawn."""
        gone = "SELECT 1 FROM withdrawn WHERE robot = ? AND origin_id = ?"
        return self.is_own(origin) or bool(self.id_from(origin) or self._store.value(gone, *origin))

    def withdrawn(self, *, news: int = 0) -> list[Origin]:
        """All, or up to so many of those that the fleet has yet to hear of."""
        rest = f"WHERE is_news LIMIT {news}" if news else ""
        rows = self._store.db.execute(f"SELECT robot, origin_id FROM withdrawn {rest}").fetchall()
        return [Origin(robot, id) if robot else self.own_origin(id) for robot, id in rows]

    def note_withdrawal(self, origin: Origin, *, is_news: bool) -> None:
        """One that is known stays as it is."""
        row = (*self._withdrawal(origin), is_news)
        self._store.db.execute("INSERT OR IGNORE INTO withdrawn VALUES (?, ?, ?)", row)

    def note_told(self, origins: Iterable[Origin]) -> None:
        sql = "UPDATE withdrawn SET is_news = 0 WHERE robot = ? AND origin_id = ?"
        self._store.db.executemany(sql, list(map(self._withdrawal, origins)))

    def last_id(self) -> int:
        """That was ever given."""
        return int(self._store.value("SELECT seq FROM sqlite_sequence WHERE name = 'facts'") or 0)

    def skip_to(self, last_id: int) -> None:
        """Give no id up to this one."""
        if last_id > self.last_id():
            self.remove(self.insert(Chunk(start=0), None, None, fact_id=last_id))

    def id_of(self, fact: Fact) -> int | None:
        """The id of the stored fact that this one repeats."""
        if fact.key is None:
            return None
        found: int | None = self._store.value(
            "SELECT id FROM facts WHERE key = ? AND kind = ?", fact.key, fact.kind
        )
        return found

    def get(self, kind: type[F], fact_id: int) -> F | None:
        sql = f"{_CORRECTED} WHERE id = ? AND kind = ?"
        row = self._store.db.execute(sql, (fact_id, kind.kind)).fetchone()
        return row and self._read(kind, *row)

    def any(self, fact_id: int) -> Fact | None:
        """Whatever its kind."""
        sql = _CORRECTED.replace("SELECT", "SELECT kind,")
        row = self._store.db.execute(f"{sql} WHERE id = ?", (fact_id,)).fetchone()
        return self._read(KINDS[row[0]], *row[1:]) if row and row[0] in KINDS else None

    def correction(self, fact_id: int) -> Pose:
        """The move that has been applied to a fact's poses whenever it is read."""
        row = self._store.db.execute("SELECT x, y, yaw FROM corrections WHERE fact = ?", (fact_id,))
        x, y, yaw = row.fetchone() or (0.0, 0.0, 0.0)
        return Pose(x=x, y=y, yaw=yaw)

    def correct(self, fact_id: int, move: Pose) -> None:
        """In place of any earlier correction. Beliefs are the caller's to mend."""
        row, self.corrected = (fact_id, move.x, move.y, move.yaw), self.corrected + 1
        self._store.db.execute("INSERT OR REPLACE INTO corrections VALUES (?, ?, ?, ?)", row)

    def image(self, fact_id: int) -> bytes | None:
        jpeg: bytes | None = self._store.value("SELECT jpeg FROM images WHERE fact = ?", fact_id)
        return jpeg

    def depth(self, snapshot_id: int) -> Depth | None:
        """It covers exactly the snapshot's picture, in fewer pixels."""
        png = self._store.value("SELECT png FROM depths WHERE fact = ?", snapshot_id)
        if png is None:
            return None
        millimetres = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED) if png else None
        if millimetres is None:
            logger.warning("the depth of snapshot %d is garbled, and is left out", snapshot_id)
            return None
        return np.divide(millimetres, 1000, dtype=np.float32)

    def between(
        self, kind: type[F], since: float = 0.0, until: float = float("inf"), *, own: bool = False
    ) -> Iterator[tuple[int, F]]:
        """Facts of one kind with their ids, in order of time. Both ends are included."""
        whose = "AND robot IS NULL" if own else ""
        rows = self._store.db.execute(
            f"{_CORRECTED} WHERE kind = ? AND stamp BETWEEN ? AND ? {whose} ORDER BY stamp, id",
            (kind.kind, since, until),
        )
        return ((row[0], fact) for row in rows if (fact := self._read(kind, *row)))

    def shown_at(self, stamps: Collection[float]) -> dict[int, float]:
        """The teachings that came of utterances with these stamps, each with its own."""
        teachings = self.between(Teaching, min(stamps), max(stamps)) if stamps else ()
        return {id: each.stamp for id, each in teachings if each.is_shown and each.stamp in stamps}

    def garbled_between(self, since: float, until: float) -> dict[int, float]:
        """The facts of those times that cannot be read, each with its stamp."""
        sql = f"SELECT id, stamp, kind, {BODY} FROM facts WHERE kind IN {tuple(KINDS)}"
        rows = self._store.db.execute(f"{sql} AND stamp BETWEEN ? AND ?", (since, until))
        return {id_: stamp for id_, stamp, kind, body in rows if not self._read(KINDS[kind], id_, body)}

    def check_rows(self) -> None:
        """Name the facts that no reading would come upon."""
        sql = f"SELECT id FROM facts WHERE kind NOT IN {tuple(KINDS)} OR typeof(stamp) != 'real' OR stamp < 0"
        for (fact_id,) in self._store.db.execute(sql):
            self._name(fact_id, "its kind or its stamp is unknown")

    def ids(self, kind: type[Fact]) -> list[int]:
        """In order of arrival."""
        rows = self._store.db.execute("SELECT id FROM facts WHERE kind = ? ORDER BY id", (kind.kind,))
        return [fact_id for (fact_id,) in rows]

    def count(self, kind: type[Fact]) -> int:
        return int(self._store.value("SELECT count(*) FROM facts WHERE kind = ?", kind.kind))

    def thinned(self) -> int:
        """How many snapshots have lost their pictures to the quota."""
        return int(self._store.value("SELECT count(*) FROM thinned"))

    def newest(self, until: float = float("inf"), kinds: Sequence[type[Fact]] = _EVENTS) -> float:
        """The stamp of the latest fact of some kinds up to a time, or 0."""
        latest = "SELECT max(stamp) FROM facts WHERE kind = ? AND stamp <= ?"
        return max(float(self._store.value(latest, kind.kind, until) or 0.0) for kind in kinds)

    def span(self, after: float, until: float) -> tuple[float, float] | None:
        """The first and the last stamp of the reports, snapshots and declarations between two times."""
        earliest = "SELECT min(stamp) FROM facts WHERE kind = ? AND stamp > ? AND stamp <= ?"
        firsts = [self._store.value(earliest, kind.kind, after, until) for kind in _EVENTS]
        return (min(filter(None, firsts)), self.newest(until)) if any(firsts) else None

    def retime(self, after: float, moved: Callable[[float], float]) -> None:
        """Move all that is later than a stamp. Beliefs are the caller's to mend."""
        db = self._store.db
        for (fact_id,) in db.execute("SELECT id FROM facts WHERE stamp > ?", (after,)).fetchall():
            if fact := self.recorded(fact_id):
                times = fact.model_dump(include={"stamp", "start"})
                self.replace(fact_id, fact.model_copy(update={key: moved(at) for key, at in times.items()}))
        db.create_function("moved", 1, moved)
        for table in ("glances", "revisits", "ties"):
            db.execute(f"UPDATE {table} SET stamp = moved(stamp) WHERE stamp > ?", (after,))

    def _robot_of(self, fact_id: int) -> str:
        sql = "SELECT coalesce(rests.robot, facts.robot, '') FROM facts LEFT JOIN rests ON fact = id"
        inserted, robot = self._inserted
        if fact_id != inserted:
            robot = self._store.value(f"{sql} WHERE id = ?", fact_id)
        return "" if robot is None else self.roster.label(robot or self.roster.recorder_of(fact_id))

    def _withdrawal(self, origin: Origin) -> tuple[str, int]:
        return "" if self.is_own(origin) else origin.robot, origin.id

    def _read(self, kind: type[F], fact_id: int, body: bytes, *move: float | None) -> F | None:
        try:
            fact, (x, y, yaw) = kind.model_validate_json(body), move or (None,) * 3
            return fact if x is None else fact.moved(Pose.model_validate({"x": x, "y": y, "yaw": yaw}))
        except ValidationError as error:
            problem = error.errors()[0]
            self._name(fact_id, ": ".join([*map(str, problem["loc"]), problem["msg"]]))
            return None

    def _name(self, fact_id: int, cause: str) -> None:
        if fact_id not in self.garbled:
            self.garbled.add(fact_id)
            logger.warning("fact %d is garbled, and is left out: %s", fact_id, cause)
