"""Entries: each action and snapshot as a sentence with tags. Text is the index of the pictures."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from tagmem_ros.language.english import the
from tagmem_ros.language.lexicon import content_words
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.verbs import past, verb_key
from tagmem_ros.places.place import Place
from tagmem_ros.store.database import Store
from tagmem_ros.store.names import note_name
from tagmem_ros.store.notes import Note
from tagmem_ros.store.records import Action, Snapshot, Source

Kind = Literal["text", "image"]
Facet = Literal["obj", "act", "room", "surf", "word", "track"]
"""`word` tags free text by its nouns. `track` is no tag: it lists the names of tracked objects."""

_IN_SPAN = "WHERE kind = ? AND stamp BETWEEN ? AND ? AND robot = coalesce(?, robot)"
_OWN = "AND +robot = ''"  # the sign keeps SQLite from its index
_PHRASINGS = {
    "pick": ("pick up {thing}", "picked up {thing}"),
    "place": ("put down {thing}", "put {thing}"),
    "navigate": ("go", "arrived"),
    "press": ("press {thing}", "pressed {thing}"),
    "see": ("see {thing}", "saw {thing}"),
    "give": ("give away {thing}", "gave away {thing}"),
    "miss": ("look for {thing}", "did not find {thing}"),
    "learn": ("learn {thing}", "learned what {thing} looks like"),
    "instruct": ("speak of {thing}", "spoke of {thing}"),
}


class Entry(NamedTuple):
    id: int
    stamp: float
    kind: Kind
    source: Source
    text: str
    objects: tuple[str, ...]
    verb: str
    room: str
    surface: str
    robot: str = ""  # of the fleet, if another one recorded it

    @property
    def tags(self) -> Mapping[str, str]:
        """Each tag, with the name that it stands for."""
        is_free = self.verb == "instruct" or not (self.objects or self.room or self.surface)
        named: list[tuple[Facet, str]] = [("act", self.verb), ("room", self.room), ("surf", self.surface)]
        named += [("obj", name) for name in self.objects]
        if self.kind == "text" and is_free:
            named += [("word", word) for word in content_words(self.text)]
        return {tag(facet, name): name for facet, name in named if name_key(name)}


@lru_cache(maxsize=8192)
def tag(facet: Facet, name: str) -> str:
    return f"{facet}={verb_key(name) if facet == 'act' else name_key(name)}"


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (entry.stamp, entry.id))


def text_entry(fact_id: int, steps: Sequence[Action], robot: str = "") -> Entry:
    last = steps[-1]
    objects = tuple(dict.fromkeys(step.object for step in steps if step.object and step.verb != "navigate"))
    text = _sentence(
        last.verb, last.status, last.actor, last.object, Place(last.room, last.surface), last.text
    )
    return Entry(
        fact_id, last.stamp, "text", last.source, text, objects, last.verb, last.room, last.surface, robot
    )


def image_entry(fact_id: int, snapshot: Snapshot, place: Place, robot: str, note: Note) -> Entry:
    where = "".join(
        f" {word} the {plain(name)}" for word, name in [("at", place.surface), ("in", place.room)] if name
    )
    text = f"The view{where}." if where else f"The view of {snapshot.camera}."
    text += f" A model sees: {', '.join(note.objects)}." if note.objects else ""
    named = tuple(dict.fromkeys(vote.name for vote in note.votes if vote.name))
    return Entry(
        fact_id, snapshot.stamp, "image", "action", text, named, "", place.room, place.surface, robot
    )


@lru_cache(maxsize=4096)
def _sentence(verb: str, status: str, actor: str, name: str, place: Place, text: str) -> str:
    if text and (status == "succeeded" or verb == "instruct"):
        return text
    thing = the(name) if name else "something"
    plain_form = f"{verb} {{thing}}" if name else verb
    attempt, done = _PHRASINGS.get(verb) or (plain_form, past(plain_form))
    what = done if status == "succeeded" else f"{status} to {attempt}"
    on = {"pick": "from", "place": "on", "see": "on", "miss": "on"}.get(verb, "at")
    surface = "" if on == "at" and name == place.surface else place.surface  # "wiped the table"
    where = [f"{word} the {plain(part)}" for word, part in [(on, surface), ("in", place.room)] if part]
    sentence = " ".join(filter(None, [actor, what.replace("{thing}", thing), *where]))
    return f"{sentence[:1].upper()}{sentence[1:]}." + (f" ({text})" if text else "")


class Entries:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.named: set[str] = set()  # some of the tags that are in the table of names

    def add(self, entry: Entry) -> None:
        db = self._store.db
        objects = "\n".join(name.replace("\n", " ") for name in entry.objects)
        db.execute(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (*entry[:5], objects, *entry[6:])
        )
        tags = entry.tags
        db.executemany("INSERT INTO tags VALUES (?, ?, ?)", [(each, entry.stamp, entry.id) for each in tags])
        for each, name in tags.items():
            if each not in self.named:
                note_name(db, each, name)
                self.named.add(each)

    def remove(self, entry_id: int) -> Entry | None:
        for entry in self.get([entry_id]):
            self.named.clear()  # a name may go with its last tag
            rows = [(tag, entry.stamp, entry.id) for tag in entry.tags]
            self._store.db.executemany("DELETE FROM tags WHERE tag = ? AND stamp = ? AND entry = ?", rows)
            self._store.db.execute("DELETE FROM entries WHERE id = ?", (entry.id,))
            return entry
        return None

    def any_after(self, stamp: float) -> bool:
        """Whether a fact with this stamp bears on any entry. A snapshot takes its place from one as early."""
        sql = "SELECT 1 FROM entries WHERE (kind = 'text' AND stamp > ?1) OR (kind = 'image' AND stamp >= ?1)"
        return bool(self._store.value(f"{sql} LIMIT 1", stamp))

    def any_since(self, stamp: float, robot: str, but: int) -> bool:
        sql = "SELECT 1 FROM entries WHERE robot = ? AND kind IN ('text', 'image') AND stamp >= ? AND id != ?"
        return bool(self._store.value(f"{sql} LIMIT 1", robot, stamp, but))

    def get(self, ids: Iterable[int]) -> list[Entry]:
        return [entry for entry_id in ids for entry in self._select("WHERE id = ?", entry_id)]

    def last_id(self) -> int:
        return int(self._store.value("SELECT max(id) FROM entries") or 0)

    def after(self, entry_id: int, limit: int) -> list[Entry]:
        """Those that arrived after an entry, in order of arrival."""
        return self._select("WHERE id > ? ORDER BY id LIMIT ?", entry_id, limit)

    def tagged(self, tag: str, since: float, until: float, limit: int, *, own: bool = False) -> list[Entry]:
        """The newest entries with a tag, newest first."""
        rest = "JOIN tags ON id = entry WHERE tag = ? AND tags.stamp BETWEEN ? AND ?"
        order = f"{_OWN * own} ORDER BY tags.stamp DESC, entry DESC LIMIT ?"
        return self._select(f"{rest} {order}", tag, since, until, limit)

    def first_with(self, tag: str, but: int = 0) -> tuple[float, int]:
        """The stamp and the id of the first entry with a tag. If there is none, it is in the far future."""
        sql = "SELECT stamp, entry FROM tags WHERE tag = ? AND entry != ? ORDER BY stamp, entry LIMIT 1"
        return self._store.db.execute(sql, (tag, but)).fetchone() or (math.inf, 0)

    def latest(
        self, kind: Kind, since: float, until: float, limit: int, robot: str | None = None
    ) -> list[Entry]:
        """Newest first. By default, of any robot."""
        return self._select(
            f"{_IN_SPAN} ORDER BY stamp DESC, id DESC LIMIT ?", kind, since, until, robot, limit
        )

    def naming(self, letters: str, since: float, until: float, limit: int) -> list[Entry]:
        """The newest text entries that have some letters in the name of an object."""
        rest = (
            "WHERE kind = 'text' AND stamp BETWEEN ? AND ? AND instr(lower(objects), ?) ORDER BY stamp DESC"
        )
        return self._select(f"{rest} LIMIT ?", since, until, letters, limit)

    def earliest(
        self,
        kind: Kind,
        since: float = 0.0,
        until: float = math.inf,
        limit: int = -1,
        robot: str | None = None,
    ) -> list[Entry]:
        return self._select(f"{_IN_SPAN} ORDER BY stamp, id LIMIT ?", kind, since, until, robot, limit)

    def has_picture(self, view: Entry) -> bool:
        """It may have been thinned out, or have stayed on another robot."""
        return bool(self._store.value("SELECT 1 FROM images WHERE fact = ?", view.id))

    def pictured(
        self, since: float, until: float, limit: int, place: Place, *, newest_first: bool
    ) -> list[Entry]:
        """Snapshots whose pictures are here, of a place's room and surface where it names them."""
        order = "stamp DESC, id DESC" if newest_first else "stamp, id"
        there = "? COLLATE NOCASE IN ('', room) AND ? COLLATE NOCASE IN ('', surface)"
        rest = f"{_IN_SPAN} AND {there} AND id IN (SELECT fact FROM images) ORDER BY {order} LIMIT ?"
        return self._select(rest, "image", since, until, None, place.room, place.surface, limit)

    def places(self, limit: int) -> list[Place]:
        """Where the robot reported that things were done or seen."""
        sql = "SELECT DISTINCT room, surface FROM entries WHERE kind = 'text' AND verb != 'instruct'"
        rows = self._store.db.execute(f"{sql} AND source != 'model' ORDER BY 1, 2 LIMIT ?", (limit,))
        return [Place(*row) for row in rows]

    def any_action(self, since: float) -> bool:
        """Whether anything was reported as done by this robot, and not only as said or seen."""
        passive = "('instruct', 'see', 'miss', 'learn', '')"
        rest = f"kind = 'text' AND stamp >= ? AND robot = '' AND source != 'model' AND verb NOT IN {passive}"
        return bool(self._store.value(f"SELECT 1 FROM entries WHERE {rest} LIMIT 1", since))

    def count_guesses(self, verb: str | None = None) -> int:
        sql = "SELECT count(*) FROM entries WHERE source = 'model' AND verb = coalesce(?, verb)"
        return int(self._store.value(sql, verb))

    def count(self, tag: str) -> int:
        return int(self._store.value("SELECT count(*) FROM tags WHERE tag = ?", tag))

    def _select(self, rest: str, *values: Any) -> list[Entry]:
        rows = self._store.db.execute(f"SELECT entries.* FROM entries {rest}", values)
        return [Entry._make((*row[:5], tuple(filter(None, row[5].split("\n"))), *row[6:])) for row in rows]
