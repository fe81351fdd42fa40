"""Names as people and programs write them: SprayBottle, spray_bottle and "spray bottles" are one."""

import re
import unicodedata
from functools import lru_cache

import inflection
import regex

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_UNSAID = regex.compile(r"[\u00a9\u00ae\u2122\p{Variation_Selector}\u00ad\u2060]")  # trade marks; invisibles
_POSSESSIVE = regex.compile(r"(?<=[\w+#])['\u2019]s(?![\p{L}\p{N}])")
_SHARP = r"#(?!\d)"  # in "mug#2" it only announces the number
_WORD = regex.compile(
    rf"[\p{{L}}\p{{N}}](?:[\p{{L}}\p{{N}}\p{{M}}]|(?<=\d)[./](?=\d)|[\u200c\u200d](?=\p{{L}}))*(?:\+|{_SHARP})*"
    r"|(?:\+|#(?!\s*\d))+"
    r"|(?![<=>|~])(?=[\p{So}\p{Sc}\p{Sm}])\X"  # as one sees it: a flag is two characters
)
_NUMBERS_MEET = re.compile(r"(?<=\d) (?=\d)")
_PLAIN = re.compile(r"[a-z0-9 ]*")
# The library tries some eighty rules on each word. One search tells that none but the rule of the s applies.
_RULES = [
    rule.removeprefix("(?i)") for rule, _ in (*inflection.SINGULARS, *inflection.PLURALS) if rule != "$"
]
_INFLECTS = re.compile(re.sub(r"\((?!\?)", "(?:", "|".join([*_RULES, *inflection.UNCOUNTABLES])))  # no groups
_LONGEST_ENDING = 12  # letters that a rule looks at
_UNKEYED = str.maketrans("\u0131", "i", " \u200c\u200d")  # both Turkish i's have the capital I


def words(name: str) -> list[str]:
    """The lower-case words of a name. As in a parsed sentence, "dog's bowl" is "dog bowl".

    Punctuation only parts words. Marks, symbols and the signs of "C++", "C#" and "1.5" belong to them.
    """
    if _PLAIN.fullmatch(name):
        return name.split()
    folded = _CAMEL.sub(" ", unicodedata.normalize("NFKC", _UNSAID.sub("", name))).casefold()
    folded = unicodedata.normalize("NFKC", folded.replace("i\u0307", "i").replace("\u2044", "/"))
    return _WORD.findall(_POSSESSIVE.sub("", folded))


def is_symbol(word: str) -> bool:
    return not word[:1].isalnum()


@lru_cache(maxsize=32768)
def plain(name: str) -> str:
    """A name as it is said: "spray bottle"."""
    return " ".join(words(name))


@lru_cache(maxsize=32768)
def name_key(name: str) -> str:
    """The same for all spellings of a name.

    It is a plural, because plural rules agree where singular rules slip: "olives" is not "olife".
    """
    joined = _NUMBERS_MEET.sub(".", plain(name)).translate(_UNKEYED)  # shelf 1-12 is not shelf 11-2
    if not ("a" <= joined[-1:] <= "z" and _INFLECTS.search(joined, len(joined) - _LONGEST_ENDING)):
        return joined and f"{joined}s"
    joined = re.sub(r"(?<=loa|lea)ves$", "f", joined)
    return inflection.pluralize(inflection.singularize(joined) or joined)


@lru_cache(maxsize=4096)
def is_plural(word: str) -> bool:
    return (
        word.endswith(("s", "e"))
        and inflection.singularize(word) != word
        and inflection.pluralize(word) == word
        and not word.endswith(("us", "ics", "slice", "pumice", "thermos", "lens", "canvas", "atlas"))
    )


@lru_cache(maxsize=4096)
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
