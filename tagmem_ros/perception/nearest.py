"""The first step of a search by sight: the views that look most like a phrase."""

import json
import threading
from functools import reduce
from itertools import islice
from typing import NamedTuple

import numkong
import numpy as np
from numpy.typing import NDArray

from tagmem_ros.perception.models.runtime import Vectors
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import pack, unpack

MAX_VIEWS = 800_000  # 600 MB. Past it, the objects that have gone unseen for longest are not searched.
SPARE = 1.2  # times the views that there are have room, so that those which have gone are seldom cleared out
BATCH = 4096
SHORTLIST = 2  # times as many as are asked for, since a phrase in whole numbers ranks them a little otherwise

_LAST = (
    "(SELECT seen FROM states WHERE track = (SELECT track FROM states WHERE id = view)"
    " ORDER BY stamp DESC LIMIT 1)"
)


class _Views(NamedTuple):
    ids: NDArray[np.int64]
    vectors: NDArray[np.int8]
    lengths: Vectors

    def at(self, rows: slice | NDArray[np.intp]) -> "_Views":
        return _Views(self.ids[rows], self.vectors[rows], self.lengths[rows])


def _room_for(count: int, width: int) -> _Views:
    return _Views(np.empty(count, np.int64), np.empty((count, width), np.int8), np.empty(count, np.float32))


class Nearest:
    """Only distinct views are held, so it grows with change and not with time.

    All are scanned. A graph index misses half of the nearest, as phrases lie far from every picture.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._room = _room_for(0, 0)
        self._held, self._newest, self._made = 0, 0, ""

    def views(self, phrases: Vectors, count: int, since: float = 0.0) -> list[int]:
        """The detections nearest to any of the phrases, best first, of objects seen from `since` on.

        Call it inside `Store.reading`.
        """
        views = self._refreshed()
        if not len(views.ids):
            return []
        rough, most = _rough_scores(views, phrases), SHORTLIST * count
        near = views.at(self._best_since(since, views, rough, most) if since else _best(rough, most))
        scores = np.einsum("nd,pd->pn", near.vectors, phrases, dtype=np.float32).max(axis=0) / near.lengths
        return list(near.ids[_best(scores, count)].tolist())

    def drop(self) -> None:
        """Call it when snapshots were forgotten, so that their vectors leave the process too."""
        with self._lock:
            self._clear()

    def _best_since(self, since: float, views: _Views, scores: Vectors, count: int) -> NDArray[np.intp]:
        """To tell when a view's object was last seen is slow, so it is asked of ever more of the best."""
        sql = f"SELECT key FROM (SELECT key, value AS view FROM json_each(?)) WHERE {_LAST} >= ?"
        revisited = (
            "SELECT min(facts.stamp) FROM revisits JOIN facts ON id = snapshot WHERE revisits.stamp >= ?"
        )
        asked, since = count, min(since, self._store.value(revisited, since) or since)
        while True:
            rows = _best(scores, asked)
            recent = self._store.db.execute(sql, (json.dumps(views.ids[rows].tolist()), since))
            places = [place for (place,) in islice(recent, count)]
            if len(places) == count or asked >= len(scores):
                return rows[places]
            asked *= 8

    def _clear(self) -> None:
        self._room, self._held, self._newest = _room_for(0, 0), 0, 0

    def _refreshed(self) -> _Views:
        with self._lock:
            if (made := self._store.get("beliefs_made")) != self._made:
                self._clear()
                self._made = made
            new = self._store.value("SELECT count(*) FROM distinct_views WHERE id > ?", self._newest)
            if new:
                try:
                    self._read(new)
                except BaseException:
                    self._clear()
                    raise
            return self._room.at(slice(self._held))

    def _read(self, new: int) -> None:
        rest, newest = "WHERE d.id > ?", self._store.value("SELECT max(id) FROM distinct_views")
        if self._held + new > len(self._room.ids):
            if (total := self._store.value("SELECT count(*) FROM distinct_views")) > MAX_VIEWS:
                self._clear()
                rest += (
                    f" AND d.id IN (SELECT id FROM distinct_views ORDER BY {_LAST} DESC LIMIT {MAX_VIEWS})"
                )
            self._make_room(min(total, MAX_VIEWS))
        sql = "SELECT view, vector FROM distinct_views d JOIN detections ON detections.id = view"
        cursor = self._store.db.execute(f"{sql} {rest}", (self._newest,))
        while rows := cursor.fetchmany(BATCH):
            ids, packed = zip(*rows, strict=True)
            vectors = unpack(packed)
            lengths = np.sqrt(np.einsum("nd,nd->n", vectors, vectors, dtype=np.float32))
            self._append(_Views(np.array(ids), vectors, lengths))
        self._newest = newest

    def _make_room(self, total: int) -> None:
        """In new arrays, as a search may be reading the old. The views that have gone stay behind."""
        old = self._room.at(slice(self._held))
        known = self._store.db.execute("SELECT view FROM distinct_views WHERE id <= ?", (self._newest,))
        kept = np.intersect1d(old.ids, [view for (view,) in known], return_indices=True)[1]
        width = self._store.value("SELECT length(vector) FROM detections LIMIT 1") or 0
        self._room, self._held = _room_for(int(SPARE * total), width), 0
        for start in range(0, len(kept), BATCH):
            self._append(old.at(kept[start : start + BATCH]))

    def _append(self, views: _Views) -> None:
        free = self._room.at(slice(self._held, self._held + len(views.ids)))
        free.ids[:], free.vectors[:], free.lengths[:] = views
        self._held += len(views.ids)


def _rough_scores(views: _Views, phrases: Vectors) -> Vectors:
    """In 8-bit arithmetic, which NumPy lacks and which is several times faster."""
    whole, steps = unpack(list(map(pack, phrases))), np.abs(phrases).max(axis=1) / 127
    products = np.asarray(numkong.cdist(views.vectors, whole, metric="dot", out_dtype="float32"))
    scores: Vectors = reduce(np.maximum, map(np.multiply, products.T, steps))
    scores /= views.lengths
    return scores


def _best(scores: Vectors, count: int) -> NDArray[np.intp]:
    """Their places, best first."""
    rest = len(scores) - count
    best = np.argpartition(scores, rest - 1)[rest:] if rest > 0 else np.arange(len(scores))
    return best[np.argsort(-scores[best])]
