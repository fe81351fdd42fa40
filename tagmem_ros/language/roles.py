"""The part that each phrase of a query plays: what is asked for, what tells which one, and the rest."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from tagmem_ros.language import verbs
from tagmem_ros.language.lexicon import POINTERS, is_room, only_describes, word_set
from tagmem_ros.language.names import name_key
from tagmem_ros.language.phrases import Clause, Phrase

_ASIDES = word_set("open close turn look walk go head drive navigate")
_GIVES = word_set("give hand pass bring show get fetch")
_UNDERSTOOD = word_set(
    "belong belongs live lives keep kept stay stays need needs want wants wanted end ends ended look looking "
    "search show locate help start started begin began try tried trying touch touched handled lost lose "
    "misplaced mind like tidy clear restore check make"
)
WHICH_PLACE = word_set(
    "first last old earlier former initial right rightful correct designated assigned current present known "
    "whole entire exact"
)
NOT_THINGS = word_set(
    "item items thing things stuff object objects everything anything something place places spot spots "
    "location locations position home moment time move way start beginning idea following room surface "
    "house flat apartment sorry"
)


class Roles(NamedTuple):
    things: list[Phrase]
    qualifiers: list[Phrase]
    unread: list[str]

    def related(self, *relations: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.text for each in self.qualifiers if each.relation in relations))


def roles_in(parts: list[Clause], *, is_tidying: bool, has_purpose: bool) -> Roles:
    """With a purpose, that is what is asked for."""
    parts = _without_addressees(parts)
    cleared = [clause for clause in parts if is_tidying and _clears_a_place(clause)]
    things = [] if has_purpose else _things([clause for clause in parts if clause not in cleared])
    if not things and cleared:
        things, cleared = _things(cleared, rooms=True), []  # a thing or a place: only the memory can tell
    elif not things and not has_purpose:
        things = _goals(parts)
    is_asked, names = {id(thing) for thing in things}, {name_key(thing.text) for thing in things}
    qualifiers = [each for clause in parts for each in _qualifiers(clause) if id(each) not in is_asked]
    qualifiers += [Phrase(phrase.words, "on") for clause in cleared for phrase in clause.related("")[:1]]
    return Roles(things, qualifiers, [said for clause in parts for said in _unread(clause, names, is_asked)])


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
    return not is_vague and phrase.words[-1] not in NOT_THINGS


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
        if phrase.words[-1] in NOT_THINGS and not _is_named_room(phrase):
            yield from (word for word in phrase.words[:-1] if word not in POINTERS | WHICH_PLACE)
        elif not (_is_thing(phrase) or _is_named_room(phrase)):
            yield from (word for word in phrase.words if word not in POINTERS | WHICH_PLACE - {"right"})
        elif phrase.relation in ("", "for") and not (phrase is clause.phrases[0] and is_order):
            yield phrase.text
