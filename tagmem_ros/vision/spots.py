"""The first step of a search: the spots that look most like a phrase."""

from __future__ import annotations

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagmem_ros.facts.store import Store
from tagmem_ros.models.runtime import Vectors
from tagmem_ros.vision.sightings import unpack

MAX_SPOTS = 200_000  # 150 MB. Past it, those that have gone unseen for longest are not searched.
BLOCK = 4096


class _Block(NamedTuple):
    ids: NDArray[np.int64]
    vectors: NDArray[np.int8]
    lengths: Vectors

    def joined(self, other: _Block) -> _Block:
        return _Block(
            np.concatenate([self.ids, other.ids]),
            np.concatenate([self.vectors, other.vectors]),
            np.concatenate([self.lengths, other.lengths]),
        )


class Spots:
    """An object that stays put is one spot however often it is seen: this grows with change, not time."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._blocks: list[_Block] = []
        self._newest = 0

    def nearest(self, phrases: Vectors, count: int, since: float = 0.0) -> list[int]:
        """The spots nearest to any of the phrases, best first, of those seen from `since` on."""
        blocks = self.refresh()
        if not blocks:
            return []
        ids = np.concatenate([block.ids for block in blocks])
        scores = np.concatenate([_scores(block, phrases) for block in blocks])
        if since:
            recent = self._store.db.execute("SELECT id FROM spots WHERE last >= ?", (since,)).fetchall()
            wanted = np.isin(ids, recent)
            ids, scores = ids[wanted], scores[wanted]
        best = np.argpartition(-scores, count)[:count] if count < len(ids) else np.arange(len(ids))
        return [int(spot) for spot in ids[best[np.argsort(-scores[best])]]]

    def refresh(self) -> list[_Block]:
        """Reads the spots that are new."""
        with self._lock:
            if sum(len(block.ids) for block in self._blocks) > 1.2 * MAX_SPOTS:
                self._blocks, self._newest = [], 0
            cutoff = None
            if not self._blocks:
                cutoff = self._store.value(
                    "SELECT last FROM spots ORDER BY last DESC LIMIT 1 OFFSET ?", MAX_SPOTS
                )
            sql = "SELECT id, vector FROM spots WHERE id > ? AND last > ? ORDER BY id"
            cursor = self._store.db.execute(sql, (self._newest, -1 if cutoff is None else cutoff))
            while rows := cursor.fetchmany(BLOCK):
                ids, packed = zip(*rows, strict=True)
                vectors = unpack(packed)
                lengths = np.sqrt(np.einsum("nd,nd->n", vectors, vectors, dtype=np.float32))
                block = _Block(np.array(ids), vectors, lengths)
                if self._blocks and len(self._blocks[-1].ids) < BLOCK:
                    block = self._blocks.pop().joined(block)
                self._blocks.append(block)
                self._newest = ids[-1]
            return list(self._blocks)

    def drop(self) -> None:
        """Call it when sightings were removed."""
        with self._lock:
            self._blocks, self._newest = [], 0


def _scores(block: _Block, phrases: Vectors) -> Vectors:
    products = [np.einsum("nd,d->n", block.vectors, phrase, dtype=np.float32) for phrase in phrases]
    return np.asarray(np.max(products, axis=0) / block.lengths)
