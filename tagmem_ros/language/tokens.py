"""A sentence as tokens."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from text_to_num import alpha2digit

from tagmem_ros.language import verbs
from tagmem_ros.language.grammar import DETERMINERS, is_grammar
from tagmem_ros.language.names import words

STOPS = frozenset(",.;:?!")

_STOP = re.compile(r"([,;:?!\n]|(?<!\d)\.|\.(?!\d))")
_ORDINALS = {"1st": "first", "2nd": "second", "3rd": "third"}
_SPELT_OUT = [
    (re.compile(pattern, re.IGNORECASE), full)
    for pattern, full in {
        "[\u2019']+": "'",
        r"\bcan'?t\b": "cannot",
        r"(n't|(?<=\bdo)nt|(?<=did)nt|(?<=\bis)nt|(?<=was)nt|(?<=ould)nt)\b": " not",
        r"\b(what|where|there)(?: ?')?s\b": r"\1 is",
        r"\b(it|that|here|who|he|she|how|when) ?'s\b": r"\1 is",
        r"'s(?= (?:not|still|on|in|at|under|behind|by|next) (?:the|my|your|our|a|on|in|to)\b)": " is",
        r"'re\b": " are",
        r"'m\b": " am",
        r"'(d|ll|ve)\b|(?<=\blet)'s\b|(?<!\S)'s\b": "",
        r"\bhalf a dozen\b": "6",
        r"\b(a lot|lots|plenty) of\b": "some",
        r"#\s+(?=\d)": "#",
    }.items()
]
_MIXED_CASE = re.compile(r"[a-z][A-Z]")


def tokens(text: str) -> list[str]:
    """Lower-case words and punctuation, with numbers as digits and contractions spelt out.

    An owner keeps its 's. A word of a name keeps a capital if it could be taken for grammar: "Connect Four".
    """
    for pattern, full in _SPELT_OUT:
        text = pattern.sub(full, text)
    pieces = _STOP.split(text)
    found = []
    for piece, stop in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        # The library is shown only letters and digits: it would take "C++" apart.
        for is_plain, run in groupby(_marked(piece.split()), lambda w: w.isalnum() and w == w.lower()):
            said = " ".join(run)
            found += words(alpha2digit(said, "en", threshold=0)) if is_plain else said.split()
        found += stop.replace("\n", ",")
    return [_ORDINALS.get(token, token) for token in found]


def _marked(written: list[str]) -> Iterator[str]:
    """A title starts after a determiner or with two capitals, and runs as far as capitals and digits do."""
    is_title = False
    for before, word, after in zip(["", *written], written, [*written[1:], ""], strict=False):
        is_first = before in DETERMINERS or (before.islower() and _is_capital(after))
        is_title = (_is_capital(word) and (is_title or is_first)) or (is_title and word.isdecimal())
        parts = _parts(word)
        is_compound = "-" in word and len(parts) > 1 and not all(map(_is_structural, parts))
        if is_title or is_compound:
            parts = tuple(p.capitalize() if _is_structural(p) or before.isdecimal() else p for p in parts)
        yield from parts


@lru_cache(maxsize=8192)
def _parts(written: str) -> tuple[str, ...]:
    """SprayBottle is two words. An iPhone or a GoPro is one, and `PickupObject` is a verb."""
    parts = words(written)
    is_brand = written.isalpha() and _MIXED_CASE.search(written) and any(map(_is_structural, parts))
    if is_brand and not verbs.meaning(verbs.canonical(written)):
        parts = ["".join(parts)]
    if parts and written.lower().endswith("'s"):
        parts[-1] += "'s"
    return tuple(parts)


def _is_capital(word: str) -> bool:
    return word[:1].isupper() and word != "I"


@lru_cache(maxsize=8192)
def _is_structural(word: str) -> bool:
    is_number = word.isalpha() and alpha2digit(word, "en", threshold=0) != word
    return is_number or is_grammar(word) or bool(verbs.meaning(word))
