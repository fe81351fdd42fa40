"""The longer and shorter names of one thing: "the gray knife" is the knife, and so is "the butter knife"."""

import re
from functools import lru_cache
from typing import NamedTuple

from tagmem_ros.language.lexicon import ATTRIBUTES, COLOURS, PORTIONS, UNITS, word_set
from tagmem_ros.language.names import name_key, plain, singular, words

OWNER = re.compile(r"(.+)['\u2019]s\s+(?=\S)", re.IGNORECASE)
_PACKETS = ("box", "bottle", "can", "jar", "bag", "carton", "tube", "tin")
_BESIDE = re.compile(r"(under|above|near|behind) (?:the |(?=\S+['\u2019]s ))(.+)")
# A thing is at most one of each line. The words between two commas mean the same.
_CONTRASTS = [
    {word: sense for sense in line.split(", ") for word in sense.split()}
    for line in (
        "left, right",
        "big large, small little tiny",
        "tall long, short",
        "top upper, middle, bottom lower",
        "front, rear back",
        "first, second, third",
        "clean, dirty",
        "full, empty",
        "open, closed",
        "wet, dry",
        "hot warm, cold",
        "old, new",
        "dark, light pale",
        "round, square",
        "wooden, metal steel, plastic, glass, ceramic, leather, paper",
    )
]
# The plural of each is another thing as well: glasses are worn, and tablets are swallowed.
_OTHER_IN_PLURAL = word_set(
    "glass tablet shade spectacle short trunk boxer brace drop iron clipper chip green pump flat jack"
)
# One of each is a pair, or has no singular.
_ONLY_PLURAL = word_set(
    "scissors shears secateurs pliers pincers tongs tweezers forceps clippers calipers headphones earphones "
    "earmuffs sunglasses eyeglasses spectacles goggles binoculars trousers pants underpants sweatpants jeans "
    "shorts leggings tights overalls pyjamas pajamas clothes"
)
_WORN = ("reading glasses", "safety glasses", "sun glasses", "eye glasses")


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
    """Whether one's noun ends in the other's, and no other word tells them apart."""
    ours, theirs = sorted((parts_of(name), parts_of(other)), key=lambda parts: len(parts.noun))
    if are_others(name, other):
        return False
    return ours.key in (theirs.key, name_key(" ".join(theirs.noun[-len(ours.noun) :])))


def may_mean(said: str, known: str) -> bool:
    """The same, or the one is what the other is a packet of."""
    return may_be_one(said, known) or name_key(parts_of(said).contents) == name_key(known) != ""


@lru_cache(maxsize=8192)
def are_others(name: str, other: str) -> bool:
    """Whether they have different owners or colours, or opposite words: a left shoe is no right shoe."""
    ours, theirs = (set(words(each)[:-1]) for each in (name, other))
    senses = [(ours & COLOURS, theirs & COLOURS)] if ours and theirs else []
    for line in _CONTRASTS if senses else ():
        senses.append(({line[w] for w in ours if w in line}, {line[w] for w in theirs if w in line}))
    has_owners = len({parts_of(name).owner, parts_of(other).owner} - {""}) > 1
    return has_owners or any(one and two and one.isdisjoint(two) for one, two in senses)


def differ_in_number(name: str, other: str) -> bool:
    """Whether they are as "glass" and "glasses". Wine glasses are only the plural of a wine glass."""
    ours, theirs = parts_of(name), parts_of(other)
    is_one_word = ours.head != theirs.head and name_key(ours.head) == name_key(theirs.head)
    return (
        is_one_word and singular(ours.head) in _OTHER_IN_PLURAL and min(len(ours.noun), len(theirs.noun)) == 1
    )


def beside(relation: str, name: str) -> str:
    """The name of a place that is not on a surface: "under the table"."""
    return f"{relation} {'' if OWNER.match(name) else 'the '}{name}" if relation else name


@lru_cache(maxsize=4096)
def relation_in(surface: str) -> tuple[str, str]:
    """The relation and the name from which `beside` makes a surface's."""
    found = _BESIDE.fullmatch(surface)
    return (found[1], found[2]) if found else ("", surface)


def fuller(known: str, said: str) -> str:
    """The name to go by. A known one gives way only to one that says more of the same noun."""
    old, new = parts_of(known), parts_of(said)
    adds = new.attributes - old.attributes or (new.owner and not old.owner)
    return said if adds and old.key == new.key and (new.owner or not old.owner) else known


def one_of(name: str) -> str:
    """The singular, if it has one, with its owner as it was written."""
    if owned := OWNER.match(name):
        return owned[0] + one_of(name[owned.end() :])
    said = plain(name)
    return said if said.rpartition(" ")[2] in _ONLY_PLURAL or said.endswith(_WORN) else singular(name)
