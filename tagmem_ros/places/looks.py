"""When each place was looked at, and what was sought there in vain."""

import json
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import NamedTuple

from tagmem_ros.places.maps import NOW, Maps
from tagmem_ros.places.place import Place, spot_of
from tagmem_ros.store.database import Store

MAX_MISSES, MAX_LOOKS = 50, 200  # the latest that are read


class Miss(NamedTuple):
    stamp: float
    place: Place
    is_search: bool  # for one particular object, which it then cannot have overlooked

    def covers(self, place: Place) -> bool:
        """One that names only a room says nothing of the room's furniture."""
        return bool(self.place.surface) == bool(place.surface) and self.place.agrees_with(place)


class Looks:
    def __init__(self, store: Store, maps: Maps) -> None:
        self._store, self._maps = store, maps

    def add(self, entry: int, stamp: float, places: Iterable[Place], *, is_open: bool = True) -> None:
        """A look `is_open` unless it was for one thing. A look at a surface is one into its room."""
        spots = {spot_of(each) for place in places for each in (place, Place(place.room)) if any(each)}
        rows = [(spot, stamp, entry, is_open) for spot in spots]
        self._store.db.executemany("INSERT OR IGNORE INTO looks VALUES (?, ?, ?, ?)", rows)

    def add_miss(self, entry: int, sought: str, miss: Miss) -> None:
        """`sought` is a name's key, or an instance."""
        row = (sought, miss.stamp, entry, miss.place.room, miss.place.surface, miss.is_search)
        self._store.db.execute("INSERT OR IGNORE INTO misses VALUES (?, ?, ?, ?, ?, ?)", row)

    def remove(self, entry: int) -> None:
        for table in ("looks", "misses"):
            self._store.db.execute(f"DELETE FROM {table} WHERE entry = ?", (entry,))

    def last(self, place: Place, *, is_open: bool = False) -> float:
        """The stamp of the latest look at a room or a surface of today's floor, or 0."""
        sql = "SELECT stamp, entry FROM looks WHERE spot = ? AND is_open >= ? ORDER BY stamp DESC LIMIT ?"
        with closing(self._store.db.execute(sql, (spot_of(place), is_open, MAX_LOOKS))) as rows:
            here = (stamp for stamp, entry in rows if not self._maps.are_apart(entry, NOW))
            return float(next(here, 0.0))

    def last_open(self, places: Sequence[Place]) -> list[float]:
        """The same for each of many, of the looks that were for nothing in particular."""
        if len(self._maps.known) > 1:
            return [self.last(place, is_open=True) for place in places]
        latest = "SELECT stamp FROM looks WHERE spot = value AND is_open ORDER BY stamp DESC LIMIT 1"
        spots = json.dumps(list(map(spot_of, places)))
        rows = self._store.db.execute(f"SELECT ({latest}) FROM json_each(?)", (spots,))
        return [stamp or 0.0 for (stamp,) in rows]

    def misses(self, sought: Iterable[str], after: tuple[float, int], near: int = NOW) -> list[Miss]:
        """Of any of some names' keys and instances, after a stamp and an entry, on the floor of a fact."""
        keys = [*{key for key in sought if key}]
        marks = ", ".join("?" * len(keys))
        rows = self._store.db.execute(
            f"SELECT entry, stamp, room, surface, is_search FROM misses WHERE sought IN ({marks})"
            f" AND (stamp, entry) > (?, ?) ORDER BY stamp DESC LIMIT {MAX_MISSES}",
            (*keys, *after),
        )
        return [
            Miss(stamp, Place(room, surface), bool(is_search))
            for entry, stamp, room, surface, is_search in rows
            if not self._maps.are_apart(entry, near)
        ]
