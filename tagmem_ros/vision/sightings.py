"""The index's tables: which objects each snapshot showed, and which places it looked at."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagmem_ros.beliefs.hops import Place
from tagmem_ros.facts.records import Point
from tagmem_ros.facts.store import Store
from tagmem_ros.models.runtime import Vectors, unit
from tagmem_ros.vision.geometry import Box

SAME_LOOK = 0.86  # cosine
SAME_SPOT = 0.3  # metres
DRIFT, DRIFT_PER_METRE = 0.12, 0.09  # of `tolerance`
RECENT_SPOTS = 200  # of a cell, that a new sighting may join
EARLIEST, LATEST = 4, 24  # sightings of a spot that are read


class Sighting(NamedTuple):
    snapshot: int
    stamp: float
    cell: str
    place: Place
    objectness: float
    pixels: float  # along the box's longer side
    distance: float  # from the camera; 0 without a position
    position: Point | None
    box: Box
    vector: Vectors
    spot: int = 0  # once it is stored


class Sightings:
    """Call the methods that write inside `Store.writing`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, snapshot: int, stamp: float, cells: set[str], sightings: list[Sighting]) -> None:
        """What a snapshot shows, in place of what it was taken to show before."""
        db = self._store.db
        for table in ("views", "sightings"):
            db.execute(f"DELETE FROM {table} WHERE snapshot = ?", (snapshot,))
        db.executemany("INSERT INTO views VALUES (?, ?, ?)", [(snapshot, cell, stamp) for cell in cells])
        for cell in sorted({sighting.cell for sighting in sightings}):
            here = [sighting for sighting in sightings if sighting.cell == cell]
            for each, known in zip(here, self._known_spots(cell, here), strict=True):
                x, y, z = each.position or (None, None, None)
                vector = pack(each.vector)
                new_spot = "INSERT INTO spots VALUES (NULL, ?, ?, ?, ?, ?)"
                spot = known or db.execute(new_spot, (cell, stamp, x, y, vector)).lastrowid
                db.execute("UPDATE spots SET last = ?1 WHERE id = ?2 AND last < ?1", (stamp, spot))
                row = (
                    snapshot,
                    spot,
                    stamp,
                    cell,
                    *each.place[:2],
                    each.objectness,
                    each.pixels,
                    each.distance,
                )
                db.execute(
                    f"INSERT INTO sightings VALUES (NULL{', ?' * 17})", (*row, x, y, z, *each.box, vector)
                )

    def _known_spots(self, cell: str, sightings: list[Sighting]) -> list[int | None]:
        """Twins that stand side by side each get a spot of their own."""
        sql = "SELECT id, x, y, vector FROM spots WHERE cell = ? ORDER BY last DESC LIMIT ?"
        spots = self._store.db.execute(sql, (cell, RECENT_SPOTS)).fetchall()
        known: list[int | None] = [None] * len(sightings)
        if not spots:
            return known
        vectors = unit(unpack([spot[3] for spot in spots]).astype(np.float32))
        likeness = np.einsum("sd,pd->sp", np.stack([sighting.vector for sighting in sightings]), vectors)
        pairs = []
        for row, column in np.argwhere(likeness >= SAME_LOOK).tolist():
            (spot, x, y, _), position = spots[column], sightings[row].position
            apart = math.dist(position[:2], (x, y)) if position and x is not None else 0.0
            if apart <= SAME_SPOT:
                pairs.append((apart - likeness[row, column], row, spot))
        for _, row, spot in sorted(pairs):
            if known[row] is None and spot not in known:
                known[row] = spot
        return known

    def clear(self) -> None:
        for table in ("spots", "sightings", "views", "doubts"):
            self._store.db.execute(f"DELETE FROM {table}")

    def any(self) -> bool:
        return bool(self._store.value("SELECT 1 FROM spots LIMIT 1"))

    def snapshots(self) -> list[int]:
        """Those that are indexed, oldest first."""
        rows = self._store.db.execute("SELECT DISTINCT snapshot, stamp FROM views ORDER BY stamp, snapshot")
        return [snapshot for snapshot, _ in rows]

    def in_snapshot(self, snapshot: int) -> list[Sighting]:
        return self._select("WHERE snapshot = ? ORDER BY id", snapshot)

    def near(self, snapshots: Sequence[int], position: Point | None, distance: float) -> list[Sighting]:
        """What some snapshots show of a position that was seen from a distance. Without one, everything."""
        marks = ", ".join(f"?{5 + number}" for number in range(len(snapshots)))
        apart = "(x - ?1) * (x - ?1) + (y - ?2) * (y - ?2) + (z - ?3) * (z - ?3)"
        allowed = f"({DRIFT} + {DRIFT_PER_METRE} * max(distance, ?4))"
        rest = f"WHERE snapshot IN ({marks}) AND (?1 IS NULL OR {apart} <= {allowed} * {allowed})"
        return self._select(rest, *position or (None, None, None), distance, *snapshots)

    def of_spot(self, spot: int, since: float = 0.0) -> list[Sighting]:
        """Its first few and its latest, oldest first."""
        where = "WHERE spot = ? AND stamp >= ?"
        latest = self._select(f"{where} ORDER BY stamp DESC LIMIT ?", spot, since, LATEST)[::-1]
        if len(latest) < LATEST:
            return latest
        return (
            self._select(
                f"{where} AND stamp < ? ORDER BY stamp LIMIT ?", spot, since, latest[0].stamp, EARLIEST
            )
            + latest
        )

    def snapshots_of(self, spot: int) -> list[int]:
        """All that show a spot."""
        rows = self._store.db.execute("SELECT snapshot FROM sightings WHERE spot = ?", (spot,))
        return [snapshot for (snapshot,) in rows]

    def spots_in(self, cell: str, limit: int) -> list[int]:
        """The most recently seen first."""
        sql = "SELECT id FROM spots WHERE cell = ? ORDER BY last DESC LIMIT ?"
        return [spot for (spot,) in self._store.db.execute(sql, (cell, limit))]

    def views(self, cell: str, after: float, before: float, limit: int) -> list[tuple[int, float]]:
        """The snapshots that looked at a cell between two stamps, with their stamps, newest first."""
        sql = "SELECT snapshot, stamp FROM views WHERE cell = ? AND stamp > ? AND stamp < ?"
        return self._store.db.execute(
            f"{sql} ORDER BY stamp DESC LIMIT ?", (cell, after, before, limit)
        ).fetchall()

    def _select(self, rest: str, *values: Any) -> list[Sighting]:
        rows = self._store.db.execute(f"SELECT * FROM sightings {rest}", values).fetchall()
        if not rows:
            return []
        vectors = unit(unpack([row[-1] for row in rows]).astype(np.float32))
        return [_sighting(row, vector) for row, vector in zip(rows, vectors, strict=True)]


def _sighting(row: tuple[Any, ...], vector: Vectors) -> Sighting:
    _, snapshot, spot, stamp, cell, room, surface, objectness, pixels, distance, x, y, z, *box, _ = row
    place, position = Place(room, surface), None if x is None else (x, y, z)
    return Sighting(
        snapshot, stamp, cell, place, objectness, pixels, distance, position, Box(*box), vector, spot
    )


def tolerance(distance: float) -> float:
    """Metres by which two sightings of one position may differ, if the farther was at this distance."""
    return DRIFT + DRIFT_PER_METRE * distance


def pack(vector: Vectors) -> bytes:
    """A byte a dimension. Only the direction is kept."""
    return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())


def unpack(packed: Sequence[bytes]) -> NDArray[np.int8]:
    return np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), -1)
