"""A planner's question, taken apart: which things, how many, at what time, and what was not understood."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

from tagmem_ros.language import verbs
from tagmem_ros.language.grammar import is_closed, is_grammar
from tagmem_ros.language.lexicon import POINTERS, is_room, only_describes, word_set
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.periods import Period, period_in
from tagmem_ros.language.phrases import Clause, IsName, Phrase, clauses_in
from tagmem_ros.language.questions import MOVED, Asks, as_where, asked_for
from tagmem_ros.language.tenses import When, events_in, is_past, when_of
from tagmem_ros.language.tokens import STOPS, tokens

__all__ = ["MAX_ITEMS", "Item", "Query", "When", "parse_query"]

MAX_ITEMS = 50  # of one query that models work on

_BY_ROBOT = re.compile(rf"\b(i|you|we|robot)( \w+){{0,2}} {MOVED}\b")
_BY_OTHER = re.compile(rf"\b(someone|somebody|anyone|person|people|they|he|she)( \w+){{0,2}} {MOVED}\b")
_BY_NAME = re.compile(
    rf"\b(?:(did|has|that|which|before) (?:my |the )?(\w+)(?= (?:last |just )?{MOVED}\b)"
    rf"|(?<=ed )by (?:my )?(\w+)(?= [,.?!]|$))"
)
_PURPOSE = re.compile(
    r"\b(?:(?:(?:some|any)(?:thing|where)|a (?:thing|tool|place)) (?:to|for|(?:that )?(?:i|we) (?:can|could))"
    r"(?: use (?:to|for))?(?! (?:me|us|you)\b)"
    r"|(?:what|where) (?:can|could|should|do) (?:i|we) (?:use|go) (?:to|for)"
    r"|(?:what|where) (?:can|could) (?:i|we)(?! (?:find|get|see|put|keep|store|look for|use)\b))"
    r" (?P<purpose>\w[\w ]*?)(?= (?:in|from) (?:the|my) (?!dark|rain)| please| [,.?!]|$)"
)
_WISH = re.compile(
    r"\bi (?:want|need|would like|like|have) to (\w[\w ]*?)(?: [,.])?"
    r" (?:what|where) (?:can|could|should|do) i (?:use|go|look|do (?:it|that|this|so))(?: \w+)*"
)
# The parser passes over these, and they change which one is meant.
_COMPARING = re.compile(
    r"\b(?:except|without|besides|apart from|than|instead of|(?:closest|nearest)(?! to))\b"
)
_REWORDED = [
    (re.compile(pattern), words)
    for pattern, words in {
        r"'s( \w+)? (place|spot|location|position|home|whereabouts)\b": "",
        r"\b(do|done) with\b|\b(happened to|became of)\b": "put",
        r"\bhow many\b|^count\b": "all",
        r"\b(take|bring|lead|guide|walk|drive|show|get) (me|us) (back |the way )?(?=to\b)": "go ",
        r"\bget (?=to the)": "go ",
        r"\bbring (?=(me|us)\b)": "get ",  # then "on the shelf" is not where it goes
        r"\b(come|came) across\b": "see",
        r"\b(any chance|by any chance|of course|no idea|excuse me|at the moment|in (all|total))\b": "",
    }.items()
]
# Between these, all is a name: "Where does the toy pickup truck belong?"
_FRAME = re.compile(
    r"where (?:is|are|does|do|should) (?:the|my|this|these|our) ([^,.?!]+?)"
    r"( belong| go| live)?(?: [.?!])?"
)
_ASIDES = word_set("open close turn look walk go head drive navigate")
_GIVES = word_set("give hand pass bring show get fetch")
_UNDERSTOOD = word_set(
    "belong belongs live lives keep kept stay stays need needs want wants wanted end ends ended look looking "
    "search show locate help start started begin began try tried trying touch touched handled lost lose "
    "misplaced mind like tidy clear restore check make"
)
_WHICH_PLACE = word_set(
    "first last old earlier former initial right rightful correct designated assigned current present known "
    "whole entire exact"
)
_NOT_THINGS = word_set(
    "item items thing things stuff object objects everything anything something place places spot spots "
    "location locations position home moment time move way start beginning idea following room surface "
    "house flat apartment sorry"
)


@dataclass(frozen=True)
class Item:
    """One kind of thing asked for."""

    name: str
    count: int | None = 1  # None asks for all of them
    plural: bool = False
    is_mine: bool = False  # and a query does not say who asks
    is_purpose: bool = False  # then `name` is what it is for: "write with"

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
    near: tuple[str, ...] = ()  # and beside it
    asks: Asks = "where"
    mover: str = ""  # who is said to have moved it, by name
    during: Period | None = None  # it asks where the thing was then
    moved_during: Period | None = None
    unread: tuple[str, ...] = ()  # the words that have no part in any of the above

    @property
    def is_plain(self) -> bool:
        """Whether it only names things, and asks where they are."""
        places = self.at + self.came_from + self.holding + self.near
        return self.when == "now" and not (places or self.moved_by or self.during or self.moved_during)


def parse_query(text: str, is_name: IsName = lambda _: False, clock: Callable[[], float] = float) -> Query:
    """Times such as "yesterday" count from the stamp that `clock` gives."""
    if is_name(text):
        return Query(text, (Item(text.strip(), plural=Phrase(plain(text).split()).is_plural),))
    now = clock()
    period, said = period_in(as_where(" ".join(tokens(text))), now)
    events, said = events_in(_WISH.sub(r"something to \1", said))
    purposes = [Item(found["purpose"], is_purpose=True) for found in _PURPOSE.finditer(said)]
    said = _PURPOSE.sub("something", said)
    query = Query(text, tuple(purposes), when_of(said), asks=asked_for(said))
    if "where" in said.split() or is_past(said):  # in a command they say when to act
        query = replace(query, unread=tuple(events))
    query = replace(query, unread=(*query.unread, *_COMPARING.findall(said)))
    query, said = _with_mover(query, said)
    query = _with_period(query, period, said, now) if period else query
    for pattern, words in _REWORDED:
        said = pattern.sub(words, said)
    framed = _framed_name(said)
    query = _with_things(query, clauses_in(said, lambda name: name == framed or is_name(name)))
    if not query.items and len(word := plain(text).split()) == 1 and not _is_empty(word[0]):
        return Query(text, (Item(word[0]),))  # "can", "watch"
    return query


def _is_empty(word: str) -> bool:
    return is_closed(word) or word in _NOT_THINGS or word in ("and", "of", "no", "not", "yes")


def _framed_name(said: str) -> str:
    """A verb before the name's last word is a noun, unless it is a participle or the name is broken up."""
    framed = _FRAME.fullmatch(said)
    name = framed[1].split() if framed else []
    is_whole = framed and (framed[2] or not (is_grammar(name[-1]) or verbs.meaning(name[-1])))
    breaks = (
        (is_closed(word) and word != "robot") or word in STOPS or word in ("and", "of", "not")
        for word in name
    )
    return " ".join(name) if is_whole and not any(breaks) else ""


def _with_mover(query: Query, said: str) -> tuple[Query, str]:
    for found in _BY_NAME.finditer(said):
        name = found[2] or found[3]
        if not (is_grammar(name) or verbs.meaning(name) or name in _WHICH_PLACE | POINTERS):
            rest = f"{said[: found.start()]}{found[1] + ' someone' if found[1] else ''}{said[found.end() :]}"
            return replace(query, moved_by="other", mover=name * (name != "person")), rest
    if _BY_OTHER.search(said):
        return replace(query, moved_by="other"), said
    is_request = re.search(rf"\b(can|could|would|will) you (please )?{MOVED}|\byou to {MOVED}", said)
    return replace(query, moved_by="robot" if _BY_ROBOT.search(said) and not is_request else ""), said


def _with_period(query: Query, period: Period, said: str, now: float) -> Query:
    """A time is of where it was, or of its move. In "where is it today", it adds nothing."""
    is_of_move = query.moved_by or query.asks == "who" or re.search(r"\b(moved|placed)\b", said)
    if query.when == "previous" and is_of_move and re.search(r"\b(before|from|back)\b", said):
        return replace(query, moved_during=period)
    if is_past(said) and query.when in ("now", "previous") and ("where" in said or not is_of_move):
        return replace(query, when="now", during=period)
    if is_of_move:
        return replace(query, moved_during=period)
    return query if period.end >= now else replace(query, unread=(*query.unread, period.words))


def _with_things(query: Query, parts: list[Clause]) -> Query:
    parts = _without_addressees(parts)
    cleared = [clause for clause in parts if query.when == "belongs" and _clears_a_place(clause)]
    things = [] if query.items else _things([clause for clause in parts if clause not in cleared])
    if not things and cleared:
        things, cleared = _things(cleared, rooms=True), []  # a thing or a place: only the memory can tell
    elif not things and not query.items:
        things = _goals(parts)
    is_asked = {id(thing) for thing in things}
    qualifiers = [each for clause in parts for each in _qualifiers(clause) if id(each) not in is_asked]
    qualifiers += [Phrase(phrase.words, "on") for clause in cleared for phrase in clause.related("")[:1]]

    def places(*relations: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(phrase.text for phrase in qualifiers if phrase.relation in relations))

    names = {name_key(thing.text) for thing in things}
    unread = [words for clause in parts for words in _unread(clause, names, is_asked)]
    items = [Item(thing.text, _count(thing), thing.is_plural, thing.determiner == "my") for thing in things]
    return replace(
        query,
        items=query.items + tuple(items),
        at=places("on", "in"),
        came_from=places("from"),
        holding=places("with"),
        near=places("near"),
        unread=tuple(dict.fromkeys([*query.unread, *unread])),
    )


def _without_addressees(parts: list[Clause]) -> list[Clause]:
    """Less who is called, as in "Max, find my book", and who gets it, as in "give Ann the book"."""

    def is_bare(phrase: Phrase) -> bool:
        is_word = len(phrase.words) == 1 and not (phrase.is_plural or phrase.is_pronoun)
        return is_word and not (phrase.determiner or phrase.relation or phrase.count)

    if parts and parts[0].phrases and is_bare(parts[0].phrases[0]):
        first, later = parts[0], [parts[0].phrases[1:], *(clause.phrases for clause in parts[1:])]
        is_apart = first.verb_at == 1 or (not first.verb and len(first.phrases) == 1)
        named = (phrase for phrases in later for phrase in phrases if phrase.relation in ("", "for"))
        if is_apart and not first.subject and any(map(_is_thing, named)):
            parts = [replace(first, verb_at=0, phrases=first.phrases[1:]), *parts[1:]]
    return [
        replace(clause, phrases=objects[1:])
        if clause.verb in _GIVES
        and len(objects := clause.phrases) > 1
        and is_bare(objects[0])
        and not (clause.verb_at or objects[1].relation or objects[1].listed or not objects[1].determiner)
        else clause
        for clause in parts
    ]


def _is_thing(phrase: Phrase) -> bool:
    is_vague = phrase.is_pronoun or phrase.is_direction or only_describes(phrase.words)
    return not is_vague and phrase.words[-1] not in _NOT_THINGS


def _is_named_room(phrase: Phrase) -> bool:
    return is_room(phrase.text) and phrase.text != "room"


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
            if (rooms and _is_named_room(phrase)) or (_is_thing(phrase) and not is_room(phrase.text))
        ]
        if clause.verb in ("search", "check") and clause.related("for"):  # "search the desk for a pen"
            named = [phrase for phrase in named if phrase.relation or phrase.listed] or named
        if named:
            return [named[0], *(phrase for phrase in named[1:] if phrase.listed or phrase.count)]
    return []


def _goals(parts: list[Clause]) -> list[Phrase]:
    """What a query that names no thing may still ask for: "go to the sofa", "where is the kitchen?"."""
    going = [
        clause for clause in parts if verbs.meaning(clause.verb) == "navigate" or clause.verb == "return"
    ]
    going += [clause for clause in parts if verbs.meaning(clause.verb) == "move" and not clause.related("")]
    if any(clause.related("on", "in", "from") for clause in parts if clause not in going):
        return []
    goals = [
        phrase for clause in going for phrase in clause.phrases if _is_thing(phrase) or _is_named_room(phrase)
    ]
    return goals[:1] or _things(parts, rooms=True)


def _count(thing: Phrase) -> int | None:
    return thing.count or (None if thing.every else 1)


def _is_order(clause: Clause) -> bool:
    """Whether it tells the robot what to do, and so not which thing is meant."""
    is_plain_verb = clause.verb and not clause.verb.endswith(("ed", "ing")) and not clause.verb_at
    return bool(is_plain_verb and (not clause.subject or clause.is_request))


def _qualifiers(clause: Clause) -> list[Phrase]:
    """The phrases that tell which one is meant. "Put it on the shelf" tells where it goes instead."""
    phrases = [phrase for phrase in clause.phrases if _is_thing(phrase) or _is_named_room(phrase)]
    if clause.verb in ("search", "check") and clause.related("for"):
        return [Phrase(phrase.words, "on") if phrase is clause.phrases[0] else phrase for phrase in phrases]
    if verbs.meaning(clause.verb) in ("place", "move"):
        if _is_order(clause) or clause.verb in ("bring", "move", "place", "carry", "return"):
            return [phrase for phrase in phrases if phrase.relation in ("from", "with")]
        return [Phrase(phrase.words, "on") if phrase.relation == "to" else phrase for phrase in phrases]
    if verbs.meaning(clause.verb) == "pick" and _is_order(clause):
        return list(takewhile(lambda phrase: not phrase.is_goal, phrases))
    is_aside = clause.verb in _ASIDES and not clause.related("for")
    return [phrase for phrase in phrases if not (is_aside and phrase.relation == "near")]


def _unread(clause: Clause, names: set[str], is_asked: set[int]) -> Iterator[str]:
    """What a clause says of the things, and no field of a query holds."""
    is_order, meaning = _is_order(clause), verbs.meaning(clause.verb)
    if clause.verb and not (is_order or clause.verb in _UNDERSTOOD or (meaning and meaning != "press")):
        yield clause.verb
    if clause.negated and meaning != "see" and (clause.phrases or clause.verb) and not clause.subject:
        yield "not"
    is_step = is_order and is_asked and not any(id(phrase) in is_asked for phrase in clause.phrases)
    for phrase in () if is_step else clause.phrases:
        if id(phrase) in is_asked or phrase.is_pronoun or name_key(phrase.text) in names:
            continue
        if is_order and (phrase.is_goal or (phrase.relation and meaning in ("place", "move"))):
            continue
        if phrase.words[-1] in _NOT_THINGS and not _is_named_room(phrase):
            yield from (word for word in phrase.words[:-1] if word not in POINTERS | _WHICH_PLACE)
        elif not (_is_thing(phrase) or _is_named_room(phrase)):
            yield from (word for word in phrase.words if word not in POINTERS | _WHICH_PLACE - {"right"})
        elif phrase.relation in ("", "for") and not (phrase is clause.phrases[0] and is_order):
            yield phrase.text
