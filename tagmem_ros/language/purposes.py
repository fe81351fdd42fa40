"""Which things serve a purpose: "to write with" a pen."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from tagmem_ros.language.lexicon import FUNCTION_WORDS
from tagmem_ros.language.names import singular, words
from tagmem_ros.language.verbs import stem

_EMPTY = FUNCTION_WORDS | {"something", "things", "stuff", "go", "use", "get"}


class Use(NamedTuple):
    things: tuple[str, ...] = ()  # the best first
    unread: tuple[str, ...] = ()  # the purpose's words that played no part


@cache
def _uses() -> list[tuple[frozenset[str], tuple[str, ...]]]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    rows = [line.split(": ") for line in lines if not line.startswith("#")]
    return [
        (frozenset(map(_root, way.split())), tuple(things.split(", ")))
        for ways, things in rows
        for way in ways.split(", ")
    ]


def use_for(purpose: str) -> Use:
    said = words(purpose)
    roots = [_root(word) for word in said]
    fitting = [use for use in _uses() if use[0].issubset(roots)]
    if not fitting:
        return Use()
    way, things = max(fitting, key=lambda use: (len(use[0]), -min(map(roots.index, use[0]))))
    read = way.union(*(other for other, same in _uses() if same == things))
    unread = [word for word in said if _root(word) not in read and word not in _EMPTY]
    return Use(things, tuple(unread))


def _root(word: str) -> str:
    return stem(singular(word))
