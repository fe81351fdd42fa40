"""A `forget` for the whole fleet. The robot that was asked may not hold all that the request is about.

Another robot may have been offline, or the quota may have thinned a picture that others still have. So the
request itself goes round, with salted digests in place of the names that are to be forgotten.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from hashlib import blake2b
from uuid import uuid4

from tagmem_ros.files import Strict
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.store.database import Store
from tagmem_ros.store.log import Log

MAX_WORDS = 8  # of a name that is sought in other names
MAX_SAID = 3  # and in sentences, which are many more

_NAMES = "SELECT name FROM names UNION SELECT atom FROM directives, json_each(body) WHERE type = 'text'"
_SAID = """
    SELECT DISTINCT text FROM facts JOIN entries USING (id) WHERE facts.kind = 'action'
    AND facts.stamp BETWEEN ? AND ? AND (instr(body, '"text":') OR instr(body, '"actor":'))
"""


class Phrases:
    """What a forgotten name may be: a store's names, and the words said between two of its stamps."""

    def __init__(self, store: Store, since: float = 0.0, until: float = 0.0) -> None:
        self._store, self._span = store, (since, until)

    def behind(self, salt: str, digest: str) -> str | None:
        if not digest:
            return ""
        return _match(self._names, salt, digest) or _match(self._said, salt, digest)

    @cached_property
    def _names(self) -> dict[str, str]:
        rows = self._store.db.execute(_NAMES)
        return {name_key(each): each for each in (*NAMES, *_phrases(rows, MAX_WORDS))}

    @cached_property
    def _said(self) -> dict[str, str]:
        rows = self._store.db.execute(_SAID, self._span)
        return {name_key(each): each for each in {*_phrases(rows, MAX_SAID)}}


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
        room, object = (name and _digest(salt, name_key(name)) for name in (room, object))
        return cls(since=since, until=until, salt=salt, room=room, object=object, reach=reach)

    def names(self, known: Phrases) -> tuple[str, str] | None:
        """Its room and its object, if both are known."""
        room, object = known.behind(self.salt, self.room), known.behind(self.salt, self.object)
        return None if room is None or object is None else (room, object)

    def reaching(self, log: Log) -> "Tombstone":
        """As it holds for all that a store has recorded by now, also under earlier ids."""
        ours = {each.id: min(log.roster.up_to(each.id), log.last_id()) for each in log.roster.lineage()}
        reach = {robot: max(last, self.reach.get(robot, 0)) for robot, last in ours.items()}
        return self.model_copy(update={"reach": self.reach | reach})

    def inherited(self, log: Log) -> "Tombstone":
        """One that is for a store is for its copies too."""
        return self.reaching(log) if any(map(log.roster.up_to, self.reach)) else self

    def save(self, store: Store, *, is_news: bool) -> bool:
        """False if the store had it already, and then that one stays as it is."""
        row = (self.salt, self.model_dump_json(), self.since, self.until, is_news)
        return store.db.execute("INSERT OR IGNORE INTO bans VALUES (?, ?, ?, ?, ?)", row).rowcount > 0

    def update(self, store: Store, *, is_news: bool) -> None:
        row = (self.model_dump_json(), is_news, self.salt)
        store.db.execute("UPDATE bans SET body = ?, is_news = ? WHERE salt = ?", row)


def tombstones(store: Store, where: str, *values: float) -> list[Tombstone]:
    """Those that meet a condition on `since`, `until` and `is_news`."""
    rows = store.db.execute(f"SELECT body FROM bans WHERE {where}", values)
    return [Tombstone.model_validate_json(body) for (body,) in rows]


def _match(phrases: dict[str, str], salt: str, digest: str) -> str | None:
    return next((phrase for key, phrase in phrases.items() if _digest(salt, key) == digest), None)


def _phrases(rows: Iterable[tuple[str]], longest: int) -> Iterator[str]:
    for (text,) in rows:
        yield text
        words = plain(text).split()
        for start in range(len(words)):
            for end in range(start, min(start + longest, len(words))):
                yield " ".join(words[start : end + 1])


def _digest(salt: str, key: str) -> str:
    return blake2b(key.encode(), digest_size=16, key=salt.encode()).hexdigest()
