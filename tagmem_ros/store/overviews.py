"""What each snapshot shows of the places: how it looks as a whole, and the level patches in its depth."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely import Polygon

from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import Vector, pack, unpack
from tagmem_ros.store.records import Point

CELL, STOREY = 1.0, 0.1  # metres across and up
PER_CELL = 24  # the latest patches, or overviews, of one cell that are read


class Patch(NamedTuple):
    """A part of a surface, as one snapshot shows it."""

    height: float
    outline: Polygon
    vector: Vector | None = None  # of the furniture beneath it
    snapshot: int = 0  # once it is stored


class Overview(NamedTuple):
    snapshot: int
    stamp: float
    vector: Vector  # of the whole picture
    palette: Vector
    x: float | None = None  # what the camera looks at
    y: float | None = None


class Guess(NamedTuple):
    """Where a snapshot without a pose was taken, by its looks."""

    room: str = ""
    surface: str = ""
    chance: float = 1.0


class Overviews:
    def __init__(self, store: Store) -> None:
        self._store = store

    def put(self, snapshot: int, overview: Overview | None, patches: Sequence[Patch]) -> None:
        """In place of what it was taken to show before. Call it when writing."""
        db = self._store.db
        db.execute("DELETE FROM patches WHERE snapshot = ?", (snapshot,))
        if overview:
            cell = None if overview.x is None or overview.y is None else _cell(overview.x, overview.y, 0.0)
            where = (snapshot, cell, overview.stamp, overview.x, overview.y)
            sql = "INSERT OR REPLACE INTO glances VALUES (?, ?, ?, ?, ?, ?, ?, '', '', 1)"
            db.execute(sql, (*where, pack(overview.vector), pack(overview.palette)))
        for height, outline, vector, _ in patches:
            row = (snapshot, _cell(outline.centroid.x, outline.centroid.y, height), height, outline.wkb)
            db.execute(
                "INSERT INTO patches VALUES (?, ?, ?, ?, ?)", (*row, None if vector is None else pack(vector))
            )

    def unseen(self) -> list[int]:
        """The snapshots that have no overview."""
        sql = "SELECT id FROM facts WHERE kind = 'snapshot' AND id NOT IN (SELECT snapshot FROM glances)"
        return [snapshot for (snapshot,) in self._store.db.execute(sql)]

    def clear(self) -> None:
        """Of all that a model made."""
        self._store.db.execute("DELETE FROM glances")
        self._store.db.execute("UPDATE patches SET vector = NULL")

    def patches(self, wanted: Callable[[int], bool]) -> list[Patch]:
        """Of the snapshots that are `wanted`."""
        rows = self._latest("patches", "height, outline, vector", "snapshot", wanted)
        return [Patch(z, shapely.from_wkb(wkb), look and _unit(look), id) for id, z, wkb, look in rows]

    def patches_of(self, snapshot: int) -> list[Patch]:
        rows = self._store.db.execute("SELECT height, outline FROM patches WHERE snapshot = ?", (snapshot,))
        return [Patch(height, shapely.from_wkb(wkb), None, snapshot) for height, wkb in rows]

    def showing(self, point: Point) -> int:
        """The latest snapshot with a patch at a point, or 0."""
        near = {_cell(*np.add(point, step)) for step in product(*([-s, 0, s] for s in (CELL, CELL, STOREY)))}
        sql = f"SELECT snapshot, outline FROM patches WHERE cell IN ({', '.join('?' * len(near))})"
        rows = self._store.db.execute(f"{sql} ORDER BY snapshot DESC", tuple(near))
        return next((id for id, wkb in rows if shapely.intersects_xy(shapely.from_wkb(wkb), *point[:2])), 0)

    def placed(self, wanted: Callable[[int], bool]) -> list[Overview]:
        rows = self._latest("glances", "stamp, vector, palette, x, y", "stamp", wanted)
        return list(map(_overview, rows))

    def unplaced(self, limit: int) -> list[Overview]:
        """The latest of those that have no pose, oldest first."""
        sql = "SELECT snapshot, stamp, vector, palette FROM glances WHERE cell IS NULL ORDER BY stamp DESC"
        return list(map(_overview, reversed(self._store.db.execute(f"{sql} LIMIT ?", (limit,)).fetchall())))

    def guess(self, snapshot: int) -> Guess:
        sql = "SELECT room, surface, chance FROM glances WHERE snapshot = ?"
        return Guess(*self._store.db.execute(sql, (snapshot,)).fetchone() or ())

    def set_guess(self, snapshot: int, guess: Guess) -> None:
        sql = "UPDATE glances SET room = ?, surface = ?, chance = ? WHERE snapshot = ?"
        self._store.db.execute(sql, (*guess, snapshot))

    def _latest(
        self, table: str, columns: str, age: str, wanted: Callable[[int], bool]
    ) -> list[tuple[Any, ...]]:
        """It steps from cell to cell in the index, so a floor's older rows cost nothing."""
        db, is_wanted, cell, latest = self._store.db, cache(wanted), "", list[str]()
        sql = f"SELECT snapshot, rowid FROM {table} WHERE cell = ? ORDER BY {age} DESC, rowid DESC"
        while cell := self._store.value(f"SELECT min(cell) FROM {table} WHERE cell > ?", cell):
            with closing(db.execute(sql, (cell,))) as rows:
                latest += islice((str(row) for snapshot, row in rows if is_wanted(snapshot)), PER_CELL)
        sql = f"SELECT snapshot, {columns} FROM {table} WHERE rowid IN ({','.join(latest)})"
        return db.execute(f"{sql} ORDER BY snapshot, rowid").fetchall()


def _overview(row: tuple[Any, ...]) -> Overview:
    return Overview(row[0], row[1], _unit(row[2]), _unit(row[3]), *row[4:])


def _cell(x: float, y: float, z: float) -> str:
    return f"{x // CELL:.0f} {y // CELL:.0f} {round(z / STOREY)}"


def _unit(packed: bytes) -> Vector:
    vector = unpack([packed])[0].astype(np.float32)
    return np.asarray(vector / np.linalg.norm(vector), np.float32)
