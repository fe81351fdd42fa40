"""The append-only log of facts, with the pictures and depth that belong to them."""

from collections.abc import Iterator
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from tagmem_ros.facts.records import Action, Declaration, Fact, Snapshot
from tagmem_ros.facts.store import Store

F = TypeVar("F", bound=Fact)

Depth = NDArray[np.float32]
"""Metres along a camera's optical axis, and 0 where there is no reading."""

MAX_DEPTH = 65.535  # metres: the most that 16 bits of millimetres hold


class Log:
    """A fact's id is its order of arrival. Its stamp is its order in time."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def append(self, fact: Fact, jpeg: bytes | None = None, depth: Depth | None = None) -> int | None:
        """The new fact's id, or None for a repeat. Call it inside `Store.writing`."""
        if self.id_of(fact) is not None:
            return None
        db = self._store.db
        row = (fact.kind, fact.stamp, fact.key, fact.model_dump_json(exclude_defaults=True))
        fact_id = db.execute("INSERT INTO facts (kind, stamp, key, body) VALUES (?, ?, ?, ?)", row).lastrowid
        if jpeg is not None:
            db.execute("INSERT INTO images VALUES (?, ?)", (fact_id, jpeg))
        if depth is not None:
            millimetres = np.where((depth > 0) & (depth <= MAX_DEPTH), depth * 1000, 0).round()
            png = cv2.imencode(".png", millimetres.astype(np.uint16))[1].tobytes()
            db.execute("INSERT INTO depths VALUES (?, ?)", (fact_id, png))
        return fact_id

    def remove(self, fact_id: int) -> None:
        """With its picture and all else that refers to it. Beliefs are the caller's to mend."""
        self._store.db.execute("DELETE FROM facts WHERE id = ?", (fact_id,))

    def id_of(self, fact: Fact) -> int | None:
        """The id of the stored fact that this one repeats."""
        if fact.key is None:
            return None
        found: int | None = self._store.value(
            "SELECT id FROM facts WHERE key = ? AND kind = ?", fact.key, fact.kind
        )
        return found

    def get(self, kind: type[F], fact_id: int) -> F | None:
        body = self._store.value("SELECT body FROM facts WHERE id = ? AND kind = ?", fact_id, kind.kind)
        return None if body is None else kind.model_validate_json(body)

    def image(self, fact_id: int) -> bytes | None:
        jpeg: bytes | None = self._store.value("SELECT jpeg FROM images WHERE fact = ?", fact_id)
        return jpeg

    def depth(self, snapshot_id: int) -> Depth | None:
        """It covers exactly the snapshot's picture, in fewer pixels."""
        png = self._store.value("SELECT png FROM depths WHERE fact = ?", snapshot_id)
        if png is None:
            return None
        millimetres = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)
        return np.divide(millimetres, 1000, dtype=np.float32)

    def between(
        self, kind: type[F], since: float = 0.0, until: float = float("inf")
    ) -> Iterator[tuple[int, F]]:
        """Facts of one kind with their ids, in order of time. Both ends are included."""
        rows = self._store.db.execute(
            "SELECT id, body FROM facts WHERE kind = ? AND stamp BETWEEN ? AND ? ORDER BY stamp, id",
            (kind.kind, since, until),
        )
        return ((fact_id, kind.model_validate_json(body)) for fact_id, body in rows)

    def count(self, kind: type[Fact]) -> int:
        return int(self._store.value("SELECT count(*) FROM facts WHERE kind = ?", kind.kind))

    def newest(self, until: float = float("inf")) -> float:
        """The stamp of the latest action, snapshot or declaration up to a time, or 0."""
        latest = "SELECT max(stamp) FROM facts WHERE kind = ? AND stamp <= ?"
        kinds = (Action, Snapshot, Declaration)
        return max(float(self._store.value(latest, kind.kind, until) or 0.0) for kind in kinds)
