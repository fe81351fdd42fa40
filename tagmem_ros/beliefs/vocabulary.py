"""The names that the memory has met, and which of them a phrase means."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from tagmem_ros.beliefs.entries import Facet, tag
from tagmem_ros.beliefs.observations import Place
from tagmem_ros.beliefs.whereabouts import Whereabouts
from tagmem_ros.facts.store import Store
from tagmem_ros.language.lexicon import ATTRIBUTES, COLOURS, UNITS
from tagmem_ros.language.names import name_key, plain

Synonyms = Callable[[str, Sequence[str]], list[str]]
"""Which of some names a phrase means, best first."""


class Meaning(NamedTuple):
    names: tuple[str, ...] = ()
    sure: bool = True
    attributes: tuple[str, ...] = ()  # words of the phrase that no name accounts for, such as "red"
    wider: tuple[str, ...] = ()  # other names that the phrase covers: "butter knife" beside "knife"


class Vocabulary:
    def __init__(self, store: Store, whereabouts: Whereabouts) -> None:
        self._store = store
        self._whereabouts = whereabouts

    def names(self, facet: Facet) -> list[str]:
        """In plain words. Rooms and surfaces include those of the places file."""
        sql = "SELECT group_concat(name) FROM names WHERE tag > ? AND tag < ?"  # plain words have no comma
        joined: str | None = self._store.value(sql, f"{facet}=", f"{facet}>")
        met, listed = list(_split(joined)) if joined else [], self._listed(facet)
        return list({name_key(name): name for name in met + listed}.values()) if listed else met

    def has(self, facet: Facet, name: str) -> bool:
        listed = name_key(name) in map(name_key, self._listed(facet))
        return listed or bool(self._store.value("SELECT 1 FROM names WHERE tag = ?", tag(facet, name)))

    def is_name(self, name: str) -> bool:
        return self.has("obj", name) or self.has("surf", name) or self.has("room", name)

    def meaning(self, phrase: str, facet: Facet = "obj", synonyms: Synonyms | None = None) -> Meaning:
        return meaning_among(phrase, self.names(facet), synonyms)

    def prune(self) -> None:
        """Drop the names that no entry and no track has any more."""
        self._store.db.execute(
            "DELETE FROM names WHERE NOT EXISTS (SELECT 1 FROM tags WHERE tags.tag = names.tag)"
            " AND NOT ((tag GLOB 'track=*' OR tag GLOB 'guess=*') AND EXISTS (SELECT 1 FROM states"
            " WHERE name_key = iif(tag GLOB 'guess=*', '?', '') || substr(tag, 7) AND name_key != ''))"
        )
        things = "tag IN ('obj=' || kept.name, 'track=' || kept.name, 'guess=' || kept.name)"
        self._store.db.execute(
            f"DELETE FROM name_vectors AS kept WHERE NOT EXISTS (SELECT 1 FROM names WHERE {things})"
        )

    def _listed(self, facet: Facet) -> list[str]:
        places = self._whereabouts.places
        listed = places.rooms if facet == "room" else places.surfaces if facet == "surf" else ()
        return [plain(place.name) for place in listed]


def is_at(place: Place, said: str) -> bool:
    """Whether a phrase such as "the kitchen table" names the place or a part of it."""
    names = [plain(name) for name in (*place, f"{place.room} {place.surface}") if plain(name)]
    return bool(meaning_among(said, names).names)


def meaning_among(phrase: str, names: Sequence[str], synonyms: Synonyms | None = None) -> Meaning:
    """From the surest reading to the loosest. Names are in plain words."""
    said = plain(phrase).split()
    readings = _readings(said) if names else []
    for words in readings:
        for cut in range(len(words)):
            if cut and words[cut - 1] not in ATTRIBUTES:
                break
            same, longer = _named(words[cut:], names)
            longer = [name for name in longer if not _colours_differ(words, name.split())]
            if same or longer:
                return Meaning(tuple(same or longer), True, tuple(words[:cut]), tuple(longer if same else ()))
    attributes = tuple(word for word in said[:-1] if word in ATTRIBUTES)
    fitting = [name for name in names if not _colours_differ(said, name.split())]
    if synonyms and (meant := synonyms(" ".join(said), fitting)):
        return Meaning(tuple(meant[:1]), True, attributes, tuple(meant[1:]))
    for words in readings:
        # A "coffee mug" may be the mug, but a "pepper shaker" is never the salt shaker.
        for cut in range(1, len(words)):
            if same := _named(words[cut:], names)[0]:
                return Meaning(tuple(same), False, tuple(words[:cut]))
        # A "remote" may be the remote control.
        core = [name_key(word) for word in words if word not in attributes]
        if begun := [
            name for name in fitting if core == [name_key(word) for word in name.split()[: len(core)]]
        ]:
            return Meaning(tuple(begun), False, attributes)
    return Meaning(attributes=attributes)


def _readings(words: list[str]) -> list[list[str]]:
    """ "A roll of toilet paper" is also a "toilet paper roll", and "toilet paper"."""
    readings = [words]
    if "of" in words[1:-1]:
        at = words.index("of", 1)
        readings.append(words[: at - 1] + words[at + 1 :] + [words[at - 1]])
    if len(readings[-1]) > 1 and name_key(readings[-1][-1]) in map(name_key, UNITS):
        readings.append(readings[-1][:-1])
    return readings if words else []


def _named(words: list[str], names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The names that are these words, and the longer names that end in them."""
    key = name_key(" ".join(words))
    same, longer = [], []
    may_be_reordered = any(word.endswith("ed") for word in words)
    for name in names if may_be_reordered else _by_ending(tuple(names)).get(key, ()):
        if name_key(name) == key or (
            name.endswith("ed") and len(words) > 1 and sorted(name.split()) == sorted(words)
        ):
            same.append(name)
        elif " " in name and key in _endings(name):
            longer.append(name)
    return same, longer


@lru_cache(maxsize=32)
def _split(joined: str) -> tuple[str, ...]:
    return tuple(joined.split(","))


@lru_cache(maxsize=32)
def _by_ending(names: tuple[str, ...]) -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for name in filter(None, names):
        for key in _endings(name) | {name_key(name)}:
            index.setdefault(key, []).append(name)
    return index


@lru_cache(maxsize=8192)
def _endings(name: str) -> frozenset[str]:
    """What a name is a kind of. "Apple sliced" and "apple 2" are apples."""
    parts = name.split()
    core = parts[:-1] if parts[-1].endswith("ed") or parts[-1].isdecimal() else parts
    return frozenset(name_key(" ".join(core[cut:])) for cut in range(len(core)))


def _colours_differ(words: list[str], others: list[str]) -> bool:
    ours, theirs = COLOURS.intersection(words[:-1]), COLOURS.intersection(others[:-1])
    return bool(ours and theirs and not ours & theirs)
