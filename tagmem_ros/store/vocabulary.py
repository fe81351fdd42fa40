"""The names that the memory has met, and which of them a phrase means."""

from collections.abc import Sequence

from tagmem_ros.language import cues
from tagmem_ros.language.lexicon import is_room
from tagmem_ros.language.meanings import Meaning, Synonyms, meaning_among, meaning_of
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.sentences import ROOM_WORDS
from tagmem_ros.places.place import Place
from tagmem_ros.places.semantic_map import SemanticMap
from tagmem_ros.store.database import Store
from tagmem_ros.store.entries import Facet, tag

_UNLISTED = cues.Index(())


class Vocabulary:
    def __init__(self, store: Store, maps: SemanticMap) -> None:
        self._store = store
        self._maps = maps

    def names(self, facet: Facet) -> list[str]:
        """In plain words. Rooms and surfaces include those of the places file."""
        sql = "SELECT group_concat(name) FROM names WHERE tag > ? AND tag < ?"  # plain words have no comma
        joined: str | None = self._store.value(sql, f"{facet}=", f"{facet}>")
        return _merged(joined.split(",") if joined else [], self._listed(facet).names)

    def has(self, facet: Facet, name: str) -> bool:
        listed = bool(self._listed(facet).lookup(cues.same([name])))
        return listed or bool(self._store.value("SELECT 1 FROM names WHERE tag = ?", tag(facet, name)))

    def is_name(self, name: str) -> bool:
        return self.has("obj", name) or self.has("surf", name) or self.has("room", name)

    def meaning(
        self, phrase: str, facet: Facet = "obj", synonyms: Synonyms | None = None, limit: int = -1
    ) -> Meaning:
        """With a `limit`, it reads no more names than that for each way to take the phrase."""

        def lookup(cue: str) -> list[str]:
            sql = "SELECT name FROM cues JOIN names USING (tag) WHERE cue = ? ORDER BY cues.tag LIMIT ?"
            met = [name for (name,) in self._store.db.execute(sql, (facet + cue, limit))]
            return _merged(met, self._listed(facet).lookup(cue))

        return meaning_of(phrase, lookup, lambda: self.names(facet), synonyms)

    def prune(self) -> None:
        """Drop the names that no entry and no track has any more."""
        self._store.db.execute(
            "DELETE FROM names WHERE NOT EXISTS (SELECT 1 FROM tags WHERE tags.tag = names.tag)"
            " AND NOT (tag GLOB 'track=*' AND ("
            " EXISTS (SELECT 1 FROM states WHERE name_key = substr(tag, 7) AND name_key != '')"
            " OR EXISTS (SELECT 1 FROM states WHERE label_key = substr(tag, 7) AND label_key != '')))"
        )
        self._store.db.execute("DELETE FROM cues WHERE tag NOT IN (SELECT tag FROM names)")
        things = "tag IN ('obj=' || kept.name, 'track=' || kept.name)"
        self._store.db.execute(
            f"DELETE FROM name_vectors AS kept WHERE NOT EXISTS (SELECT 1 FROM names WHERE {things})"
        )

    def _listed(self, facet: Facet) -> cues.Index:
        places = self._maps.places
        return (
            places.room_names if facet == "room" else places.surface_names if facet == "surf" else _UNLISTED
        )


def is_at(place: Place, said: str, *, exactly: bool = False) -> bool:
    """Whether a phrase such as "the kitchen table" names the place or a part of it.

    Unless it is meant `exactly`, "the coffee table" may be a table. It is never one in another room.
    """
    names = [plain(name) for name in (*place, f"{place.room} {place.surface}") if plain(name)]
    meaning = meaning_among(said, names)
    if meaning.names and meaning.sure and not (exactly and meaning.attributes):
        return True
    first = plain(said).split()[:ROOM_WORDS]
    part, _, whole = " ".join(first).partition(" of ")
    splits = [
        (whole, part),
        *((" ".join(first[:cut]), " ".join(first[cut:])) for cut in range(len(first))[::-1]),
    ]
    for room, rest in splits:
        if room and (is_room(room) or name_key(room) == name_key(place.room)):
            is_in_it = not place.room or bool(meaning_among(room, [plain(place.room)]).names)
            return is_in_it and not exactly and is_at(place._replace(room=""), rest)
    return bool(meaning.names) and not exactly


def _merged(met: list[str], listed: Sequence[str]) -> list[str]:
    """The places file's spelling counts."""
    return list({name_key(name): name for name in (*met, *listed)}.values()) if listed else met
