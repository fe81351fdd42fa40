"""The longer and shorter names of one thing: "the gray knife" is the knife, and so is "the butter knife"."""

import re
from functools import lru_cache
from typing import NamedTuple

from tagmem_ros.language.lexicon import ATTRIBUTES, COLOURS, PORTIONS, UNITS
from tagmem_ros.language.names import name_key, singular, words

OWNER = re.compile(r"(.+)['\u2019]s\s+(?=\S)", re.IGNORECASE)
_PACKETS = ("box", "bottle", "can", "jar", "bag", "carton", "tube", "tin")


class Parts(NamedTuple):
    """Of "Ann's red slice of water melon": Ann, red, and water melon."""

    owner: str
    attributes: frozenset[str]
    noun: tuple[str, ...]
    contents: str = ""  # of a packet, by which it may be called: a "box of tissues" is the tissues

    @property
    def key(self) -> str:
        return name_key(" ".join(self.noun))

    @property
    def head(self) -> str:
        return "".join(self.noun[-1:])


@lru_cache(maxsize=8192)
def parts_of(name: str) -> Parts:
    owned = OWNER.match(name)
    said = words(name[owned.end() :] if owned else name)
    noun = core(said)
    while len(noun) > 1 and (noun[0] in ATTRIBUTES or (noun[0].endswith("ed") and len(noun[0]) > 4)):
        noun = noun[1:]
    attributes = frozenset(word for word in said if word in ATTRIBUTES and word not in noun)
    packet, _, contents = " ".join(said).partition(" of ")
    contents *= packet.endswith(_PACKETS)
    return Parts(name_key(owned[1]) if owned else "", attributes, tuple(noun), contents)


def core(said: list[str]) -> list[str]:
    """A "bar of soap" and a "soap bar" are soap. A "bottle of lotion" is a lotion bottle."""
    while "of" in said[1:-1]:
        at = said.index("of", 1)
        is_measure = singular(said[at - 1]) in UNITS | PORTIONS
        said = said[at + 1 :] if is_measure else [*said[: at - 1], *said[at + 1 :], said[at - 1]]
    if len(said) > 1 and singular(said[-1]) in PORTIONS and not ATTRIBUTES.issuperset(said[:-1]):
        return said[:-1]
    return said


def is_variant(name: str, other: str) -> bool:
    """Whether they have one noun, and one only says more: whose it is, or what it is like."""
    ours, theirs = parts_of(name), parts_of(other)
    is_nested = ours.attributes <= theirs.attributes or theirs.attributes <= ours.attributes
    return ours.key == theirs.key and is_nested and may_be_one(name, other)


def may_be_one(name: str, other: str) -> bool:
    """Whether one's noun ends in the other's, and no owner or colour tells them apart."""
    ours, theirs = sorted((parts_of(name), parts_of(other)), key=lambda parts: len(parts.noun))
    colours, other_colours = ours.attributes & COLOURS, theirs.attributes & COLOURS
    if are_others(name, other) or (colours and other_colours and colours.isdisjoint(other_colours)):
        return False
    return ours.key in (theirs.key, name_key(" ".join(theirs.noun[-len(ours.noun) :])))


def may_mean(said: str, known: str) -> bool:
    """The same, or the one is what the other is a packet of."""
    return may_be_one(said, known) or name_key(parts_of(said).contents) == name_key(known) != ""


def are_others(name: str, other: str) -> bool:
    """Whether they have different owners."""
    return len({parts_of(name).owner, parts_of(other).owner} - {""}) > 1


def fuller(known: str, said: str) -> str:
    """The name to go by. A known one gives way only to one that says more of the same noun."""
    old, new = parts_of(known), parts_of(said)
    adds = new.attributes - old.attributes or (new.owner and not old.owner)
    return said if adds and old.key == new.key and (new.owner or not old.owner) else known


def one_of(name: str) -> str:
    """The singular, with its owner as it was written."""
    owned = OWNER.match(name)
    return f"{owned[0]}{singular(name[owned.end() :])}" if owned else singular(name)
