"""The first step of a search by sight: the views that look most like a phrase."""

from __future__ import annotations

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagmem_ros.facts.detections import unpack
from tagmem_ros.facts.store import Store
from tagmem_ros.models.runtime import Vectors

MAX_VIEWS = 200_000  # 150 MB. Past it, the objects that have gone unseen for longest are not searched.
BLOCK = 4096

_LAST = (
    "(SELECT seen FROM states WHERE track = (SELECT track FROM states WHERE id = view)"
    " ORDER BY stamp DESC LIMIT 1)"
)


class _Block(NamedTuple):
    ids: NDArray[np.int64]
    vectors: NDArray[np.int8]
    lengths: Vectors

    def joined(self, other: _Block) -> _Block:
        return _Block._make(np.concatenate((self[n], other[n])) for n in range(len(self)))


class Nearest:
    """Only distinct views are held, so it grows with change and not with time."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._blocks: list[_Block] = []
        self._newest, self._made = 0, ""

    def views(self, phrases: Vectors, count: int, since: float = 0.0) -> list[int]:
        """The detections nearest to any of the phrases, best first, of objects seen from `since` on."""
        blocks = self._refreshed()
        if not blocks:
            return []
        ids = np.concatenate([block.ids for block in blocks])
        scores = np.concatenate([_scores(block, phrases) for block in blocks])
        if since:
            recent = self._store.db.execute(f"SELECT view FROM distinct_views WHERE {_LAST} >= ?", (since,))
            wanted = np.isin(ids, recent.fetchall())
            ids, scores = ids[wanted], scores[wanted]
        best = np.argpartition(-scores, count)[:count] if count < len(ids) else np.arange(len(ids))
        return list(ids[best[np.argsort(-scores[best])]].tolist())

    def drop(self) -> None:
        """Call it when snapshots were forgotten, so that their vectors leave the process too."""
        with self._lock:
            self._blocks, self._newest = [], 0

    def _refreshed(self) -> list[_Block]:
        with self._lock:
            made = self._store.get("beliefs_made")
            if made != self._made or sum(len(block.ids) for block in self._blocks) > 1.2 * MAX_VIEWS:
                self._blocks, self._newest, self._made = [], 0, made
            rest = "WHERE d.id > ?"
            if not self._blocks and self._store.value("SELECT count(*) FROM distinct_views") > MAX_VIEWS:
                rest += (
                    f" AND d.id IN (SELECT id FROM distinct_views ORDER BY {_LAST} DESC LIMIT {MAX_VIEWS})"
                )
            sql = "SELECT d.id, view, vector FROM distinct_views d JOIN detections ON detections.id = view"
            cursor = self._store.db.execute(f"{sql} {rest} ORDER BY d.id", (self._newest,))
            while rows := cursor.fetchmany(BLOCK):
                numbers, ids, packed = zip(*rows, strict=True)
                vectors = unpack(packed)
                lengths = np.sqrt(np.einsum("nd,nd->n", vectors, vectors, dtype=np.float32))
                block = _Block(np.array(ids), vectors, lengths)
                if self._blocks and len(self._blocks[-1].ids) < BLOCK:
                    block = self._blocks.pop().joined(block)
                self._blocks.append(block)
                self._newest = numbers[-1]
            return list(self._blocks)


def _scores(block: _Block, phrases: Vectors) -> Vectors:
    products = [np.einsum("nd,d->n", block.vectors, phrase, dtype=np.float32) for phrase in phrases]
    return np.asarray(np.max(products, axis=0) / block.lengths)
