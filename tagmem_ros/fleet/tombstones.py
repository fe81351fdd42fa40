"""A `forget` for the whole fleet. The robot that was asked may not hold all that the request is about.

Another robot may have been offline, or the quota may have thinned a picture that others still have. So the
request itself goes round, with salted digests in place of the names that are to be forgotten.
"""

from collections.abc import Iterator
from hashlib import blake2b
from uuid import uuid4

from tagmem_ros.files import Strict
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.store.database import Store

MAX_WORDS = 8  # of a name, among which the forgotten one is sought


class Tombstone(Strict):
    since: float  # on the fleet's clock
    until: float
    salt: str
    room: str = ""  # digests, or empty for any
    object: str = ""
    #: The robots that it is for, each with the last fact that it had sent. It answers for the later ones.
    reach: dict[str, int]

    @classmethod
    def of(cls, since: float, until: float, room: str, object: str, reach: dict[str, int]) -> "Tombstone":
        salt = uuid4().hex
        room, object = (name and _digest(salt, name) for name in (room, object))
        return cls(since=since, until=until, salt=salt, room=room, object=object, reach=reach)

    def names(self, store: Store) -> tuple[str, str] | None:
        """Its room and its object, if the store knows of them."""
        known = {"": ""}
        if self.room or self.object:
            known |= {_digest(self.salt, name): name for name in set(_phrases(store))}
        return (known[self.room], known[self.object]) if {self.room, self.object} <= known.keys() else None

    def save(self, store: Store, *, is_news: bool) -> bool:
        """False if the store had it already."""
        row = (self.salt, self.model_dump_json(), self.since, self.until, is_news)
        return store.db.execute("INSERT OR IGNORE INTO bans VALUES (?, ?, ?, ?, ?)", row).rowcount > 0


def tombstones_between(store: Store, since: float, until: float) -> list[Tombstone]:
    rows = store.db.execute("SELECT body FROM bans WHERE until >= ? AND since <= ?", (since, until))
    return [Tombstone.model_validate_json(body) for (body,) in rows]


def _phrases(store: Store) -> Iterator[str]:
    yield from NAMES
    declared = "SELECT atom FROM directives, json_each(body) WHERE type = 'text'"
    for (text,) in store.db.execute(f"SELECT name FROM names UNION {declared}"):
        yield text
        words = plain(text).split()
        for start in range(len(words)):
            yield from (" ".join(words[start : start + length + 1]) for length in range(MAX_WORDS))


def _digest(salt: str, name: str) -> str:
    return blake2b(name_key(name).encode(), digest_size=16, key=salt.encode()).hexdigest()
