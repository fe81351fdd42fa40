"""A planner's question, taken apart: which things, how many, and at what time."""

import re
from dataclasses import dataclass
from typing import Literal

from tagmem_ros.language import verbs
from tagmem_ros.language.lexicon import ATTRIBUTES, is_room, word_set
from tagmem_ros.language.names import plain
from tagmem_ros.language.phrases import Clause, IsName, Phrase, clauses
from tagmem_ros.language.tokens import tokens

When = Literal["now", "previous", "original", "belongs"]

MAX_ITEMS = 50  # of one query that models work on
_NOW: When = "now"

_MOVED = (
    r"(moved?|put|placed?|left|leave|carried|carry|brought|took|taken|dropped|drop|set|handled|relocated"
    r"|picked)"
)
_BY_ROBOT = re.compile(rf"\b(i|you|we|robot)( \w+){{0,2}} {_MOVED}\b")
_BY_OTHER = re.compile(rf"\b(someone|somebody|anyone|person|people|they|he|she)( \w+){{0,2}} {_MOVED}\b")
# "The mug you moved before" says which mug, and asks where it is now.
_WHICH = re.compile(
    rf"\b(previously {_MOVED}|{_MOVED}( up)? (before|previously)(?= [,.?!]| to | on | in |$))"
)
_CUES: dict[When, re.Pattern[str]] = {
    "belongs": re.compile(
        r"\bbelong|\b(put|pack|stow|store|tidy|file)\b.* away\b|\b(tidy|stow|unload|declutter)\b|\bclean up\b"
        r"|\bclear (the|off|out|up|away|every\w*|all|my|this|that|these)\b"
        r"|\b(proper|usual|right|rightful|correct|designated|assigned) (place|spot|home|location)"
        r"|\bwhere\b.*\b(does|do|should|ought|must|would|shall)\b.*\b(go|live|keep|kept|store|stored|put)\b"
        r"|\bwhere (it|they|each|each 1|things) (\w+ )?(go|goes|live|lives)\b|\b(supposed|meant) to (go|be)\b"
        r"|\b(usually|normally) (go|goes|kept|stored)\b|\bwhere (is|are)\b.* (kept|stored)\b"
    ),
    "original": re.compile(
        r"\b(original|initial)(ly)?\b"
        r"|\b(at|in|from) (the )?(very )?(first(?! \w)|first place|start|beginning|outset)\b"
        r"|\bfirst (saw|see|seen|found|find|spot\w*|notice\w*|was|known|place|location|position)\b"
        r"|\bto (begin|start) with\b|\bwhere\b.*\b(start|started|begin|began)\b|\b(was|were) .* first\b"
    ),
    "previous": re.compile(
        r"\b(put|take|move|bring|place|set|carry|get|go)\b(?! (me|us)\b).*(?<! the) back\b"
        r"|\b(return|restore|undo|before|previous(ly)?|prior|former(ly)?|used? to)\b"
        r"|\b(old|earlier) (place|spot|location)"
        r"|\bwhere\b.*\b(came|come|get|got|take|took|taken|pick|picked|moved?)\b.* from\b(?! (the|my|a)\b)"
        r"|\bwhere (was|were)\b(?!.* (last|left|put|placed|seen|moved to|taken to|dropped)\b)"
    ),
}
_ITS_PLACE = re.compile(r"(?i)(?<=['\u2019]s)( \w+)? (place|spot|location|position|home|whereabouts)\b")
_DO_WITH = re.compile(r"(?i)\b(do|done) with\b|\b(happened to|became of)\b")
_ASIDES = word_set("open close turn look walk go head drive navigate")
_NOT_THINGS = word_set(
    "item items thing things stuff object objects everything anything something place places spot spots "
    "location locations position home moment time move way start beginning idea following room surface"
)


@dataclass(frozen=True)
class Item:
    """One kind of thing asked for."""

    name: str
    count: int | None = 1  # None asks for all of them
    plural: bool = False

    def wants_all(self, *, is_pair: bool = False) -> bool:
        """ "The mugs" are all of them, but "the scissors" are one pair."""
        return self.count is None or (self.plural and self.count == 1 and not is_pair)


@dataclass(frozen=True)
class Query:
    text: str
    items: tuple[Item, ...]
    when: When = "now"
    moved_by: Literal["", "robot", "other"] = ""
    at: tuple[str, ...] = ()  # places where it is said to be
    came_from: tuple[str, ...] = ()  # places where it is said to have been
    holding: tuple[str, ...] = ()  # what is said to be in it


def parse_query(text: str, is_name: IsName = lambda _: False) -> Query:
    if is_name(text):
        return Query(text, (Item(plain(text), plural=Phrase(plain(text).split()).is_plural),))
    said = " ".join(tokens(text))
    parts = clauses(_DO_WITH.sub("put", _ITS_PLACE.sub("", text)), is_name)
    when: When = next((name for name, cue in _CUES.items() if cue.search(_WHICH.sub("moved", said))), _NOW)
    cleared = [clause for clause in parts if when == "belongs" and _clears_a_place(clause)]
    things = _things([clause for clause in parts if clause not in cleared])
    if not things:
        things, cleared = _things(cleared, rooms=True), []  # a thing or a place: only the memory can tell
    items = [Item(thing.text, _count(thing), thing.is_plural) for thing in things]
    if not items and not cleared and len(plain(text).split()) == 1:
        items = [Item(plain(text))]
    qualifiers = [phrase for clause in parts for phrase in _qualifiers(clause) if phrase not in things]
    qualifiers += [Phrase(phrase.words, "on") for clause in cleared for phrase in clause.related("")[:1]]

    def places(*relations: str) -> tuple[str, ...]:
        return tuple(phrase.text for phrase in qualifiers if phrase.relation in relations)

    moved_by: Literal["", "robot", "other"] = (
        "other" if _BY_OTHER.search(said) else "robot" if _BY_ROBOT.search(said) else ""
    )
    return Query(text, tuple(items), when, moved_by, places("on", "in"), places("from"), places("with"))


def _is_thing(phrase: Phrase) -> bool:
    return not phrase.is_pronoun and phrase.words[-1] not in _NOT_THINGS and not _is_only_attributes(phrase)


def _is_only_attributes(phrase: Phrase) -> bool:
    return ATTRIBUTES.issuperset(phrase.words) and phrase.words[-1] not in ("glass", "orange", "light")


def _clears_a_place(clause: Clause) -> bool:
    return clause.verb in ("clear", "tidy", "empty", "unload", "declutter", "clean") and not clause.related(
        "from"
    )


def _things(parts: list[Clause], *, rooms: bool = False) -> list[Phrase]:
    """The first thing named outside an aside such as "open the cabinet", and all listed with it."""
    for clause in sorted(parts, key=lambda clause: clause.verb in _ASIDES and not clause.related("for")):
        named = [
            phrase
            for phrase in clause.related("", "for")
            if _is_thing(phrase) and (rooms or not is_room(phrase.text))
        ]
        if named:
            return [named[0], *(phrase for phrase in named[1:] if phrase.listed or phrase.count)]
    return []


def _count(thing: Phrase) -> int | None:
    return thing.count or (None if thing.every else 1)


def _qualifiers(clause: Clause) -> list[Phrase]:
    """The phrases that tell which one is meant. "Put it on the shelf" tells where it goes instead."""
    phrases = [phrase for phrase in clause.phrases if _is_thing(phrase) or is_room(phrase.text)]
    if verbs.meaning(clause.verb) in ("place", "move"):
        if not clause.subject or clause.verb in ("bring", "move", "place", "carry", "return"):
            return [phrase for phrase in phrases if phrase.relation in ("from", "with")]
        return [Phrase(phrase.words, "on") if phrase.relation == "to" else phrase for phrase in phrases]
    return phrases
