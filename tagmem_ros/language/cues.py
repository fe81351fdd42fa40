"""The keys by which a phrase finds a name, so that no search has to read all names."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from tagmem_ros.language.names import name_key
from tagmem_ros.language.variants import core

Lookup = Callable[[str], Sequence[str]]
"""The names, in plain words, that have a cue."""


def same(words: Sequence[str]) -> str:
    return f"={name_key(' '.join(words))}"


def reordered(words: Sequence[str]) -> str:
    """ "Sliced apple" is "apple sliced"."""
    return f"~{' '.join(sorted(words))}"


def ending(words: Sequence[str]) -> str:
    """Of the longer names that are a kind of this. "Apple sliced" and "apple 2" are apples."""
    return f">{name_key(' '.join(words))}"


def beginning(words: Sequence[str]) -> str:
    return f"<{' '.join(map(name_key, words))}"


@lru_cache(maxsize=8192)
def cues_of(name: str) -> frozenset[str]:
    words = name.split()
    cues = {same(words), *(beginning(words[: cut + 1]) for cut in range(len(words)))}
    if len(words) > 1:
        is_past = words[-1].endswith("ed")
        for noun in (words[:-1] if is_past or words[-1].isdecimal() else words, core(words)):
            cues.update(ending(noun[cut:]) for cut in range(len(noun)))
        cues.update([reordered(words)] * is_past)
    return frozenset(cues)


class Index:
    """Of names that are not in a store."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._by_cue: dict[str, list[str]] = {}
        for name in self.names:
            for cue in cues_of(name):
                self._by_cue.setdefault(cue, []).append(name)

    def lookup(self, cue: str) -> Sequence[str]:
        return self._by_cue.get(cue, ())
