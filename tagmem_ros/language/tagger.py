"""The network that tags English words. It ships with the package, so a fact waits for no download.

`bag_tools.fit.marked` lists its acts and roles, and `bag_tools.fit.tagger` fits it.
"""

import json
import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from tagmem_ros.language import verbs
from tagmem_ros.language.lexicon import FUNCTION_WORDS
from tagmem_ros.language.names import words

MODEL = Path(__file__).with_suffix(".onnx")
ENDINGS = 1024  # classes into which the last letters of words are hashed
STOPS = frozenset(",.;:?!\n")
_TOKEN = re.compile(r"[,.;:?!\n]|(?:[^\s,.;:?!\"()\[\]]|(?<=\d)[.:](?=\d))+")
_NO_APOSTROPHE = re.compile(
    r"(?i)\b((?:is|are|was|were|do|does|did|has|have|had|could)n(?=t\b)|it(?=s (?:on|in|at|by|under|not)\b))"
)
CLITIC = re.compile(r"(?i)'(?:s|re|m|d|ll|ve)$")

Chances = NDArray[np.float32]


class Tagger:
    """Any thread may call it."""

    def __init__(self) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(MODEL, options, ["CPUExecutionProvider"])
        lists = json.loads(self._session.get_modelmeta().description)
        self._numbers = {word: number for number, word in enumerate(lists["words"])}
        self._fillers = FUNCTION_WORDS.union(lists["fillers"], STOPS)
        self.acts: list[str] = lists["acts"]
        self.roles: list[str] = lists["roles"]  # the first is none

    def tags(self, said: Sequence[str], marks: Sequence[int]) -> list[Chances]:
        """For each token, the chance of each act, of each role, and that it starts a clause and a phrase."""
        return [
            each[0] for each in self._session.run(None, {"rows": features(said, marks, self._numbers)[None]})
        ]

    def is_filler(self, word: str) -> bool:
        """Whether it often has no role."""
        return spelling(word)[1] in self._fillers


tagger = cache(Tagger)


def tokens(text: str) -> tuple[str, ...]:
    """Stops, and words as they were written. `PickupObject` and `pick_up` are two words each."""
    text = unicodedata.normalize("NFKC", text).replace("\u2019", "'").replace(" 's ", "'s ")
    text = _NO_APOSTROPHE.sub(r"\1'", text)  # "isnt", "its on the shelf"
    return tuple(part for written in _TOKEN.findall(text) for part in _parts(written))


@lru_cache(maxsize=8192)
def _parts(written: str) -> list[str]:
    said = words(written)
    if "_" in written or (len(said) > 1 and verbs.meaning(verbs.canonical(written))):
        return said
    return [written.strip("'")] if said or written in STOPS else []


def features(said: Sequence[str], marks: Sequence[int], numbers: dict[str, int]) -> NDArray[np.int64]:
    """A row for each token: its word, its last three and two letters, its capitals, and its mark."""
    has_case = any(word.islower() for word in said)
    rows = [
        (numbers.get(word) or numbers.get(stem, 0), *endings, has_case and written[0].isupper(), mark)
        for written, mark, (word, stem, endings) in zip(said, marks, map(spelling, said), strict=True)
    ]
    return np.array(rows, np.int64)


@lru_cache(maxsize=8192)
def shape(written: str) -> str:
    """All numbers are one to the network, so it reads "crate 12" and "crate 13" once."""
    return re.sub(r"\d+", "0", written)


@lru_cache(maxsize=32768)
def spelling(written: str) -> tuple[str, str, tuple[int, ...]]:
    """A word as the network knows it, what stands in if it does not, and its endings."""
    word = shape(written).lower().replace("\n", ",")
    endings = tuple(crc32(word[-n:].encode(errors="replace")) % ENDINGS for n in (3, 2))
    return word, CLITIC.sub("", word).rpartition("-")[2], endings
