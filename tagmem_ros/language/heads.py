"""A name means the things that it is the head of: "diary" the red diary, "coffee" not the coffee table."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from os.path import commonprefix

from tagmem_ros.language import verbs
from tagmem_ros.language.lexicon import ATTRIBUTES, DETERMINERS, FUNCTION_WORDS
from tagmem_ros.language.names import name_key, singular, words
from tagmem_ros.language.variants import parts_of

_NUMBER = re.compile(r"(?<=\w)[\s_#-]+\d+$")
_PHRASE_END = re.compile(r"[,;:?!\n]|\.(?!\d)|['\u2019]s\b")
_GAPS = re.compile(r"[\W_]")
_ASCII_GAPS = bytes(code for code in range(128) if not chr(code).isalnum())
_FOLLOWING = 3  # words that may go on to make a longer name


@lru_cache(maxsize=8192)
def is_head(name: str, thing: str) -> bool:
    """Whether the thing is such a one, whatever else its own name says of it."""
    if not name_key(thing):
        return False
    ours, theirs = parts_of(name), parts_of(thing)
    endings = (
        name_key(" ".join(noun[cut:]))
        for noun in (theirs.noun, parts_of(_NUMBER.sub("", thing)).noun)
        for cut in range(len(noun))
    )
    is_such = ours.owner in ("", theirs.owner) and ours.attributes <= theirs.attributes
    return name_key(name) == name_key(thing) or (is_such and ours.key in endings)


def speaks_of(text: str, name: str, is_name: Callable[[str], bool], is_noun: Callable[[str], bool]) -> bool:
    """Whether a text has a name in it, other than as the start of a longer one.

    Nothing here tells a noun from a verb, so only known names and nouns count: "Émile fell" speaks of Émile.
    """
    key, longest = name_key(name), len(words(name)) + 1
    # An owner ends a phrase, but a name may have one in it.
    for piece in [text] if _PHRASE_END.search(name) else _PHRASE_END.split(text):
        said = words(piece)
        for start, before in enumerate(["", *said[:-1]]):
            for end in range(start + 1, min(start + longest, len(said)) + 1):
                if name_key(" ".join(said[start:end])) != key:
                    continue
                longer = (said[start:last] for last in range(end + 1, min(end + _FOLLOWING, len(said)) + 1))
                after = "".join(said[end : end + 1])
                is_open = before in DETERMINERS | ATTRIBUTES and not (
                    after in FUNCTION_WORDS or verbs.meaning(after)
                )
                if not (any(is_name(" ".join(each)) for each in longer) or (is_open and is_noun(after))):
                    return True
    return False


def stem(name: str) -> str:
    """Letters that any text which speaks of it has, once that is `folded`."""
    head = parts_of(name).head
    return commonprefix([folded(each) for each in (head, singular(head), name_key(head))])  # noqa: RUF071


def folded(text: str) -> str:
    if text.isascii():  # a forget folds every fact, and this is many times quicker
        return text.encode().translate(None, _ASCII_GAPS).decode().lower()
    return _GAPS.sub("", unicodedata.normalize("NFKD", text.casefold()).replace("\u0131", "i").casefold())
