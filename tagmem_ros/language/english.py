"""Names and times as an answer words them."""

import re
from collections.abc import Callable
from functools import lru_cache

import inflection

from tagmem_ros.language import verbs
from tagmem_ros.language.lexicon import FUNCTION_WORDS, is_enclosure
from tagmem_ros.language.names import is_plural, plain, singular, words
from tagmem_ros.language.periods import SECONDS
from tagmem_ros.language.variants import OWNER, relation_in

Spelling = Callable[[str], str]

_HOLLOW = ("box", "basket", "bag", "bucket", "crate", "can", "sink", "basin", "tub")
_TOPPED = ("cabinet", "cupboard", "chest", "washer", "dryer")  # things stand on these as often as in them
_FLAT = ("plate", "tray")


@lru_cache(maxsize=4096)
def spoken(name: str) -> str:
    """ "SprayBottle" is a spray bottle, but an iPhone and Ann's cup stay as they are."""
    if owned := OWNER.match(name):
        return owned[0] + spoken(name[owned.end() :])
    said = words(name)
    is_brand = len(said) > 1 and any(word in FUNCTION_WORDS or verbs.meaning(word) for word in said)
    return name if name.isalpha() and is_brand else plain(name)


@lru_cache(maxsize=4096)
def the(name: str, spelt: Spelling = spoken) -> str:
    said = spelt(name)
    return said if is_a_persons(said) or re.fullmatch(r"(room|surface) \d+", said) else f"the {said}"


def _located(name: str, spelt: Spelling, *, is_container: bool = False) -> str:
    """ "On the shelf", but "in the drawer"."""
    relation, landmark = relation_in(name)
    if relation:
        return f"{relation} {the(landmark, spelt)}"
    is_hollow = (
        is_container
        or (is_enclosure(name) and not plain(name).endswith(_TOPPED))
        or plain(name).endswith(_HOLLOW)
    )
    return f"{'in' if is_hollow and not plain(name).endswith(_FLAT) else 'on'} {the(name, spelt)}"


@lru_cache(maxsize=4096)
def where(place: tuple[str, ...], spelt: Spelling = spoken) -> str:
    """Of a room, a surface and a container. Nothing, if none of them has a name."""
    room, surface, container = place
    parts = [
        container and _located(container, spelt, is_container=True),
        surface and _located(surface, spelt),
        room and f"in {the(room, spelt)}",
    ]
    return " ".join(filter(None, parts))


def is_a_persons(name: str) -> bool:
    """ "Ann's cup" is; a "chef's knife" is a kind of knife."""
    return name[:1].isupper() and bool(OWNER.match(name))


@lru_cache(maxsize=4096)
def is_many(name: str) -> bool:
    """Keys are, and a bunch of keys is not."""
    return is_plural(plain(name).partition(" of ")[0].rpartition(" ")[2])


@lru_cache(maxsize=4096)
def agreeing(verb: str, name: str) -> str:
    """A verb, given in the singular, for a name as its subject."""
    first, *rest = verb.split()
    plural = {"is": "are", "was": "were", "has": "have"}.get(first, first.removesuffix("s"))
    return " ".join([plural if is_many(name) else first, *rest])


def counted(number: int, name: str) -> str:
    head, of, rest = spoken(name).partition(" of ")
    return f"{number} {singular(head) if number == 1 else inflection.pluralize(head)}{of}{rest}"


def ago(seconds: float) -> str:
    if seconds >= 30 * SECONDS["year"]:  # its stamp counts from the start of a video or a simulation
        return "in a recording that has no date"
    units = [unit for unit, length in SECONDS.items() if 0.95 * length <= seconds]
    return f"{counted(round(seconds / SECONDS[units[-1]]), units[-1])} ago" if units else "just now"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
