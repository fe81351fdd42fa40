"""The table behind object tracks. Rows are only added and ended, so any moment can be returned to."""

from typing import Any, Literal, NamedTuple

from tagmem_ros.facts.records import Source
from tagmem_ros.facts.store import Store
from tagmem_ros.language.names import name_key, plain

GUESSES = 1 << 40  # a model's hops have ids from here, in an order of time of their own
MAX_TWINS = 100
"""How many of an object's tracks are looked at, newest first."""


class Place(NamedTuple):
    """Each part is empty where unknown."""

    room: str = ""
    surface: str = ""
    container: str = ""

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(map(name_key, self))

    def agrees_with(self, other: "Place") -> bool:
        """Whether the two can be one place: no part that both know differs."""
        return all(a == b for a, b in zip(self.key, other.key, strict=True) if a and b)

    def __str__(self) -> str:
        parts = zip(("in", "on", "in"), (self.container, self.surface, self.room), strict=True)
        return " ".join(f"{word} the {name}" for word, name in parts if name) or "in an unnamed place"


class Hop(NamedTuple):
    """What was believed about one object from `stamp` on. If held, its place is where it was taken from."""

    id: int
    track: int  # the id of the track's first hop
    stamp: float
    entry: int
    verb: str  # pick, place, see, miss, or carry when its container moved
    object: str
    instance: str
    room: str
    surface: str
    container: str
    inside: int | None  # the container's track
    held: bool
    missing: bool
    actor: str
    source: Source
    confidence: float
    moved: float | None  # when the robot last handled it
    before: int | None  # the last hop at the previous place

    @property
    def place(self) -> Place:
        return Place(self.room, self.surface, self.container)


_COLUMNS = ", ".join(Hop._fields)
_INSERT = f"INSERT INTO hops VALUES ({', '.join('?' * (len(Hop._fields) + 3))}, NULL)"


class Hops:
    """The robot's tracks, or else a model's. They are apart so that a guess never overrules a report."""

    def __init__(self, store: Store, *, by_model: bool = False) -> None:
        self._store = store
        self._own = "source = 'model'" if by_model else "source != 'model'"
        self._ids = (GUESSES, 2 * GUESSES) if by_model else (0, GUESSES)
        self.facet: Literal["track", "guess"] = "guess" if by_model else "track"

    def next_id(self) -> int:
        last = self._store.value("SELECT max(id) FROM hops WHERE id > ? AND id < ?", *self._ids)
        return int(last or self._ids[0]) + 1

    def add(self, hop: Hop) -> None:
        keys = (name_key(hop.object), name_key(hop.room), name_key(hop.surface))
        self._store.db.execute(_INSERT, hop + keys)
        if keys[0]:
            self._store.db.execute(
                "INSERT OR IGNORE INTO names VALUES (?, ?)", (f"{self.facet}={keys[0]}", plain(hop.object))
            )

    def end(self, hop: Hop, stamp: float) -> None:
        self._store.db.execute("UPDATE hops SET until = ? WHERE id = ?", (stamp, hop.id))

    def rewind(self, stamp: float) -> None:
        """Take back everything from `stamp` on. Hops are added in order of time, so it is a tail."""
        db = self._store.db
        last = "SELECT id FROM hops WHERE id > ? AND id < ? AND stamp < ? ORDER BY id DESC LIMIT 1"
        kept = self._store.value(last, *self._ids, stamp) or self._ids[0]
        db.execute("DELETE FROM hops WHERE id > ? AND id < ?", (kept, self._ids[1]))
        db.execute(f"UPDATE hops SET until = NULL WHERE until >= ? AND {self._own}", (stamp,))

    def named(self, name: str, limit: int = MAX_TWINS) -> list[Hop]:
        """The present hop of each track of that name. This and the next six give the newest first."""
        return self._present("present_by_name", "name = ?", name_key(name), limit=limit)

    def at(self, room: str, surface: str, name: str | None = None) -> list[Hop]:
        where, keys = "surface_key = ? AND room_key = ?", [name_key(surface), name_key(room)]
        if name is None:
            return self._present("present_by_place", where, *keys)
        return self._present("present_by_place", f"{where} AND name = ?", *keys, name_key(name), limit=10)

    def of_instance(self, instance: str) -> list[Hop]:
        return self._present("present_by_instance", "instance = ?", instance)

    def held(self, name: str | None = None) -> list[Hop]:
        if name is None:
            return self._present("present_held", "held")
        return self._present("present_held", "held AND name = ?", name_key(name), limit=10)

    def missing(self, name: str) -> list[Hop]:
        return self._present("present_missing", "missing AND name = ?", name_key(name), limit=10)

    def inside(self, track: int) -> list[Hop]:
        return self._present("present_inside", "inside = ?", track, limit=-1)

    def everything(self, limit: int) -> list[Hop]:
        return self._present("present_by_name", "TRUE", limit=limit)

    def placings(self, limit: int) -> list[Hop]:
        """The latest, whether or not their objects are still there."""
        rest = f"INDEXED BY placings WHERE verb = 'place' AND {self._own} ORDER BY id DESC LIMIT ?"
        return self._select(rest, limit)

    def previous(self, hop: Hop) -> Hop | None:
        """The last hop at the place before the last move."""
        if hop.held or hop.missing:
            return hop
        return next(iter(self._select("WHERE id = ?", hop.before)), None)

    def first(self, track: int, since: float = 0.0) -> Hop | None:
        rest = "WHERE track = ? AND stamp >= ? AND NOT missing ORDER BY stamp, id LIMIT 1"
        return next(iter(self._select(rest, track, since)), None)

    def history(self, track: int, limit: int, until: float = float("inf")) -> list[Hop]:
        """A track's latest hops, newest first."""
        return self._select(
            "WHERE track = ? AND stamp <= ? ORDER BY stamp DESC, id DESC LIMIT ?", track, until, limit
        )

    def _present(self, index: str, where: str, *values: Any, limit: int = MAX_TWINS) -> list[Hop]:
        rest = f"INDEXED BY {index} WHERE until IS NULL AND {where} AND {self._own} ORDER BY id DESC LIMIT ?"
        return self._select(rest, *values, limit)

    def _select(self, rest: str, *values: Any) -> list[Hop]:
        return list(map(Hop._make, self._store.db.execute(f"SELECT {_COLUMNS} FROM hops {rest}", values)))
