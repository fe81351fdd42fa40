"""Which of some names a phrase means."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tagmem_ros.language import cues
from tagmem_ros.language.cues import Lookup
from tagmem_ros.language.lexicon import ATTRIBUTES, UNITS
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.variants import are_others

Synonyms = Callable[[str, Sequence[str]], list[str]]
"""Which of some names a phrase means, best first."""

MAX_WORDS = 100  # no name has more

_UNIT_KEYS = frozenset(map(name_key, UNITS))


class Meaning(NamedTuple):
    names: tuple[str, ...] = ()
    sure: bool = True
    attributes: tuple[str, ...] = ()  # words of the phrase that no name accounts for, such as "red"
    wider: tuple[str, ...] = ()  # other names that the phrase covers: "butter knife" beside "knife"


def meaning_among(phrase: str, names: Sequence[str], synonyms: Synonyms | None = None) -> Meaning:
    return meaning_of(
        phrase, lambda cue: [n for n in names if cue in cues.cues_of(n)], lambda: names, synonyms
    )


def meaning_of(
    phrase: str, lookup: Lookup, every: Callable[[], Iterable[str]], synonyms: Synonyms | None
) -> Meaning:
    """From the surest reading to the loosest. Names are in plain words. Only `synonyms` reads all."""
    said = plain(phrase).split()[-MAX_WORDS:]
    readings = _readings(said)
    for words in readings:
        for cut in range(len(words)):
            if cut and words[cut - 1] not in ATTRIBUTES:
                break
            same = _same(words[cut:], lookup)
            longer = [name for name in _fitting(words, lookup(cues.ending(words[cut:]))) if name not in same]
            if same or longer:
                return Meaning(tuple(same or longer), True, tuple(words[:cut]), tuple(longer if same else ()))
    attributes = tuple(word for word in said[:-1] if word in ATTRIBUTES)
    if synonyms and (meant := _meant(said, _fitting(said, every()), synonyms)):
        return Meaning(tuple(meant[:1]), True, attributes, tuple(meant[1:]))
    for words in readings[1:2] * ("of" in said) + readings:  # a "picture of flowers" is first a picture
        # A "coffee mug" may be the mug, but a "pepper shaker" is never the salt shaker.
        for cut in range(1, len(words)):
            if same := _same(words[cut:], lookup):
                return Meaning(tuple(same), False, tuple(words[:cut]))
        # A "remote" may be the remote control.
        core = [word for word in words if word not in attributes]
        if begun := _fitting(said, lookup(cues.beginning(core))):
            return Meaning(tuple(begun), False, attributes)
    return Meaning(attributes=attributes)


def _readings(words: list[str]) -> list[list[str]]:
    """ "A roll of toilet paper" is also a "toilet paper roll", and "toilet paper"."""
    readings = [words]
    if "of" in words[1:-1]:
        at = words.index("of", 1)
        readings.append(words[: at - 1] + words[at + 1 :] + [words[at - 1]])
    if len(readings[-1]) > 1 and name_key(readings[-1][-1]) in _UNIT_KEYS:
        readings.append(readings[-1][:-1])
    return readings if words else []


def _same(words: list[str], lookup: Lookup) -> list[str]:
    may_be_reordered = len(words) > 1 and any(word.endswith("ed") for word in words)
    others = lookup(cues.reordered(words)) if may_be_reordered else ()
    return list(dict.fromkeys([*lookup(cues.same(words)), *others]))


def _meant(said: list[str], names: list[str], synonyms: Synonyms) -> list[str]:
    """Numbered names are weighed once, as their kind: to an encoder, "carton 12" is much like "carton 21"."""
    kinds: dict[str, list[str]] = defaultdict(list)
    for name in names:
        kinds[_numbered(name.split())[0]].append(name)
    kind, number = _numbered(said)
    meant = [name for each in synonyms(kind, list(kinds)) for name in kinds[each]]
    return [name for name in meant if number in ("", _numbered(name.split())[1])]


def _numbered(words: list[str]) -> tuple[str, str]:
    has_number = len(words) > 1 and words[-1].isdecimal()
    return (" ".join(words[:-1]), words[-1]) if has_number else (" ".join(words), "")


def _fitting(words: list[str], names: Iterable[str]) -> list[str]:
    """Less those that the words rule out."""
    said = " ".join(words)
    return [name for name in names if len(words) < 2 or not are_others(said, name)]
