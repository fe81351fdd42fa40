"""WordNet's nouns, read in place from its database files, as the package wordnet-base installs them."""

import mmap
from bisect import bisect_left
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from tagmem_ros.errors import TagmemError

# Lexicographer files: artifact, communication, food, object, plant, possession, substance, top level.
_THINGS = {b"03", b"06", b"10", b"13", b"17", b"20", b"21", b"27"}
_PLANTS = b"20"


class _Synset(NamedTuple):
    file: bytes
    parents: tuple[int, ...]
    children: int


class WordNet:
    """A sense is known by its synset's offset. Raises TagmemError if the folder has no WordNet."""

    def __init__(self, folder: Path) -> None:
        try:
            self._index, self._data = _mapped(folder / "index.noun"), _mapped(folder / "data.noun")
        except (OSError, ValueError):
            raise TagmemError(f"WordNet is not in {folder}; `apt install wordnet-base` gets it") from None
        self.senses = lru_cache(maxsize=4096)(self._senses)
        self.ancestors = lru_cache(maxsize=16384)(self._ancestors)

    def things(self, noun: str) -> list[int]:
        """The senses that can be picked up, commonest first."""
        things = [sense for sense in self.senses(noun) if self._synset(sense).file in _THINGS]
        # In a home, a carrot is the vegetable before it is the plant.
        return sorted(things, key=lambda sense: self._synset(sense).file == _PLANTS)

    def breadth(self, sense: int) -> int:
        """How many kinds of it there are."""
        return self._synset(sense).children

    def _senses(self, noun: str) -> tuple[int, ...]:
        index, lemma = self._index, noun.replace(" ", "_").encode()

        def line_at(byte: int) -> bytes:
            return index[index.rfind(b"\n", 0, byte) + 1 : index.find(b"\n", byte)]

        line = line_at(bisect_left(range(len(index) - 1), lemma + b" n ", key=line_at))  # they are sorted
        fields = line.split()
        return tuple(map(int, fields[-int(fields[2]) :])) if line.startswith(lemma + b" n ") else ()

    def _ancestors(self, sense: int) -> frozenset[int]:
        """A sense, and all that it is a kind of."""
        return frozenset({sense}.union(*map(self.ancestors, self._synset(sense).parents)))

    def _synset(self, sense: int) -> _Synset:
        fields = self._data[sense : self._data.find(b"|", sense)].split()
        parents = tuple(int(fields[at + 1]) for at, field in enumerate(fields) if field == b"@")
        return _Synset(fields[1], parents, fields.count(b"~"))


@cache
def _mapped(path: Path) -> mmap.mmap:
    """Once for all the memories of a process, as it holds a descriptor."""
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
