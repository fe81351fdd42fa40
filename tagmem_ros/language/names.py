"""Names as people and programs write them: SprayBottle, spray_bottle and "spray bottles" are one."""

import re
import unicodedata
from functools import lru_cache

import inflection

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W_]+")
_POSSESSIVE = re.compile(r"(?<=\w)['\u2019]s\b")
_singularize = lru_cache(maxsize=4096)(inflection.singularize)


def words(name: str) -> list[str]:
    """The lower-case words of a name. As in a parsed sentence, "dog's bowl" is "dog bowl"."""
    folded = _CAMEL.sub(" ", unicodedata.normalize("NFKC", name)).casefold()
    return _WORD.findall(_POSSESSIVE.sub("", folded))


@lru_cache(maxsize=8192)
def plain(name: str) -> str:
    """A name as it is said: "spray bottle"."""
    return " ".join(words(name))


@lru_cache(maxsize=8192)
def name_key(name: str) -> str:
    """The same for all spellings of a name.

    It is a plural, because plural rules agree where singular rules slip: "olives" is not "olife".
    """
    *first, last = words(name) or [""]
    last = re.sub(r"(?<=loa|lea)ves$", "f", last)
    return inflection.pluralize("".join(first) + (_singularize(last) or last))


@lru_cache(maxsize=4096)
def is_plural(word: str) -> bool:
    return (
        inflection.singularize(word) != word
        and inflection.pluralize(word) == word
        and word[-1] in "se"
        and not word.endswith(("us", "ics"))
    )


def singular(name: str) -> str:
    """In plain words. It keeps the name's key, which the library's rules alone do not always do."""
    *first, last = words(name) or [""]
    forms = (
        [last[:-1]] if last.endswith(("ives", "oves", "kies", "vies", "nies")) and last != "knives" else []
    )
    forms += [inflection.singularize(last)] if is_plural(last) else []
    return " ".join([*first, next((form for form in forms if name_key(form) == name_key(last)), last)])


def mentions(text: str, name: str) -> bool:
    """Whether a text has a name in it, in any spelling."""
    said, key = words(text), name_key(name)
    lengths = range(1, len(words(name)) + 2)
    return any(
        name_key(" ".join(said[at : at + length])) == key for at in range(len(said)) for length in lengths
    )
