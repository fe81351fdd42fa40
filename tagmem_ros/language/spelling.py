"""Which known name a misspelt one is."""

from collections.abc import Callable, Iterable

from tagmem_ros.language.names import name_key, words
from tagmem_ros.language.variants import are_others

SHORTEST = 5  # letters of a word with a slip: "desk" and "deck" are two words. "Dsek" is none.
LONG = 9  # and of one that may have two


def respelt(name: str, known: Iterable[str], is_word: Callable[[str], bool]) -> str:
    """The one known name that differs by a slip in one word, or nothing. A word that `is_word` is no slip."""
    said, meant = words(name), {}
    for each in known:
        theirs = words(each)
        slips = [pair for pair in zip(said, theirs, strict=False) if pair[0] != pair[1]]
        if len(said) == len(theirs) and len(slips) == 1 and _is_slip(*slips[0]) and not is_word(slips[0][0]):
            meant[name_key(each)] = each
    fitting = [each for each in meant.values() if not are_others(name, each)]
    return fitting[0] if len(fitting) == 1 else ""


def _is_slip(word: str, right: str) -> bool:
    from rapidfuzz.distance import OSA  # most commands never need it

    is_long_enough = max(len(word), len(right)) >= SHORTEST or sorted(word) == sorted(right)
    most = 2 if len(right) >= LONG else 1
    is_near = word[0] == right[0] and OSA.distance(word, right, score_cutoff=most) <= most
    return is_long_enough and is_near and (word + right).isalpha() and name_key(word) != name_key(right)
