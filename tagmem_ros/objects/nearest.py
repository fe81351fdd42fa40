"""The first step of a search by sight: the objects that look most like a phrase."""

import threading

import numkong
import numpy as np
from numpy.typing import NDArray

from tagmem_ros.objects.states import States
from tagmem_ros.objects.tracks import Track
from tagmem_ros.perception.models.runtime import Vectors
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import pack, unpack

CLEAR = 1.0  # the weight of views from which an object's earlier places add nothing to its look
BATCH = 4096
_ROW = np.dtype([("track", np.int64), ("seen", np.float64), ("length", np.float32)])
_FREE = (0, -1.0, 1.0)


class Nearest:
    """It has one vector for each object, so it grows neither with sightings nor with moves.

    All are scanned. A graph index misses half of the nearest, as phrases lie far from every picture.
    """

    def __init__(self, store: Store, states: States) -> None:
        self._store, self._states = store, states
        self._lock = threading.RLock()
        self._made = ""
        self.drop()
        store.on_rollback.append(self.drop)

    def update(self) -> None:
        """Store the looks of the tracks that have changed. Call it when writing."""
        db, changed = self._store.db, self._states.changed
        lasts = {last.track: last for last in map(self._states.last, changed) if last and last.views}
        for number in changed | lasts.keys():
            track = Track(self._states, lasts[number]) if number in lasts else None
            if track and track.appearance and track.looks:
                look = track.appearance if track.appearance.weight >= CLEAR else track.looks
                row = (number, track.state.seen, pack(look.vector))
                db.execute("REPLACE INTO track_vectors VALUES (NULL, ?, ?, ?)", row)
            elif self._store.value("SELECT length(vector) FROM track_vectors WHERE track = ?", number):
                db.execute("REPLACE INTO track_vectors VALUES (NULL, ?, 0, NULL)", (number,))
        changed.clear()

    def tracks(self, phrases: Vectors, count: int, since: float = 0.0) -> list[int]:
        """Those nearest to any of the phrases, best first, that were seen from `since` on.

        Call it inside `Store.reading`.
        """
        revisited = (
            "SELECT min(facts.stamp) FROM revisits JOIN facts ON id = snapshot WHERE revisits.stamp >= ?"
        )
        since = since and min(since, self._store.value(revisited, since) or since)
        with self._lock:
            self._refresh()
            rows = self._rows[: len(self._slots) + len(self._free)]
            if not len(recent := np.flatnonzero(rows["seen"] >= since)):
                return []
            scores = (_products(self._vectors[: len(rows)], phrases) / rows["length"])[recent]
            best = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
            return list(rows["track"][recent[best[np.argsort(-scores[best])]]].tolist())

    def best_views(self, phrases: Vectors, count: int) -> list[int]:
        """Of each track, the detection that is nearest to the phrases, best first. It reads them all."""
        best: dict[int, tuple[float, int]] = {}
        cursor = self._store.db.execute("SELECT track, id, vector FROM detections JOIN states USING (id)")
        while rows := cursor.fetchmany(BATCH):
            vectors = unpack([vector for *_, vector in rows])
            scores = _products(vectors, phrases) / np.linalg.norm(vectors, axis=1)
            for (track, id, _), score in zip(rows, scores.tolist(), strict=True):
                best[track] = max(best.get(track, (score, id)), (score, id))
        return [id for _, id in sorted(best.values(), reverse=True)[:count]]

    def drop(self) -> None:
        """Call it when snapshots were forgotten, so that their vectors leave the process too."""
        with self._lock:
            self._rows, self._vectors = np.empty(0, _ROW), np.empty((0, 0), np.int8)
            self._slots: dict[int, int] = {}  # by track
            self._free: list[int] = []
            self._newest = 0

    def _refresh(self) -> None:
        """A row gets a new id whenever it changes, so only those after the newest are read."""
        if (made := self._store.get("beliefs_made")) != self._made:
            self.drop()
            self._made = made
        sql = "SELECT id, track, seen, vector FROM track_vectors WHERE id > ? ORDER BY id"
        for id, track, seen, packed in self._store.db.execute(sql, (self._newest,)):
            if (slot := self._slots.pop(track, None)) is not None:
                self._rows[slot], self._vectors[slot] = _FREE, 0
                self._free.append(slot)
            if packed:
                self._put(track, seen, np.frombuffer(packed, np.int8))
            self._newest = id

    def _put(self, track: int, seen: float, vector: NDArray[np.int8]) -> None:
        slot = self._slots[track] = self._free.pop() if self._free else len(self._slots)
        if slot == len(self._rows):
            self._rows = np.resize(self._rows, slot + BATCH)
            self._vectors.resize((slot + BATCH, len(vector)), refcheck=False)
        self._rows[slot], self._vectors[slot] = (track, seen, np.linalg.norm(vector)), vector


def _products(vectors: NDArray[np.int8], phrases: Vectors) -> Vectors:
    """Each one's greatest. In 8-bit arithmetic, which NumPy lacks and which is several times faster."""
    whole, steps = unpack(list(map(pack, phrases))), np.abs(phrases).max(axis=1) / 127
    products = np.asarray(numkong.cdist(vectors, whole, metric="dot", out_dtype="float32"))
    return np.asarray(np.maximum.reduce(np.multiply(products.T, steps[:, None], order="C")))
