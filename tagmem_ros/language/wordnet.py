"""WordNet's nouns, read in place from its database files, as the package wordnet-base installs them."""

import mmap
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
        at = self._index.find(f"\n{noun.replace(' ', '_')} n ".encode())
        if at < 0:
            return ()
        fields = _line(self._index, at + 1)
        return tuple(map(int, fields[-int(fields[2]) :]))

    def _ancestors(self, sense: int) -> frozenset[int]:
        """A sense, and all that it is a kind of."""
        return frozenset({sense}.union(*map(self.ancestors, self._synset(sense).parents)))

    def _synset(self, sense: int) -> _Synset:
        fields = _line(self._data, sense)
        fields = fields[: fields.index(b"|")]
        parents = tuple(int(fields[at + 1]) for at, field in enumerate(fields) if field == b"@")
        return _Synset(fields[1], parents, fields.count(b"~"))


@cache
def _mapped(path: Path) -> mmap.mmap:
    """Once for all the memories of a process, as it holds a descriptor."""
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _line(file: mmap.mmap, start: int) -> list[bytes]:
    return file[start : file.find(b"\n", start)].split()
