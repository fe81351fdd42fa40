"""What people say of where things are: "I left the keys on the hall table"."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Literal

from tagmem_ros.files import Strict
from tagmem_ros.language.clauses import NEGATION, Clause, Phrase
from tagmem_ros.language.english import sentence
from tagmem_ros.language.lexicon import is_room
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.sentences import BESIDE, Beside, place_fields, relation_of
from tagmem_ros.language.variants import one_of
from tagmem_ros.store.records import MAX_NAME

MAX_REMARKS = 50  # of one thing
HERE = "room"  # as in "in this room"

Verb = Literal["see", "place", "miss", "give"]
VERBS: dict[str, Verb] = {"is": "see", "put": "place", "missing": "miss", "took": "miss", "gave": "give"}
"""Of each act that is a remark."""
_EQUATION = re.compile(r"^\w* ?(_ )+(is|are|was|were) (the|an?|my|our) _")  # "my toy is the best toy in town"


class Remark(Strict):
    """That something is, or is not, somewhere. Without an `object`, it is about the one last told of."""

    verb: Verb = "see"
    object: str = ""
    room: str = ""
    surface: str = ""
    actor: str = ""  # who put it there, unless that was the speaker
    is_definite: bool = True  # "the keys", not "some keys"
    is_supposed: bool = False  # "should be", "see if"
    is_hedged: bool = False  # "I think"
    relation: Beside = ""  # to that surface, if it is not on it
    is_correction: bool = False
    time: str = ""  # such as "yesterday"


def owned(thing: Phrase, speaker: str) -> str:
    """A thing's name, with its owner's if the speaker calls it "my"."""
    is_theirs = thing.determiner == "my" and speaker not in ("", "person") and "'" not in thing.text
    return f"{sentence(speaker)}'s {thing.text}" if is_theirs else thing.text


def remarks(clause: Clause, things: Sequence[Phrase], known: NamedPlaces, speaker: str) -> Iterator[Remark]:
    """What may have been misread is stored as if the speaker had said "I think"."""
    verb, is_supposed = VERBS.get(clause.act, "see"), bool(clause.of("should")) or clause.act == "whether"
    places = clause.of("from") if clause.act == "took" else clause.of("on", "in", "to", *BESIDE)
    place = {} if verb == "give" else place_fields(places + clause.of("from") * (verb == "miss"), known)
    is_unclear = not clause.is_sure or not {"is", "put", "thing"}.issuperset(clause.rivals)
    lead = " ".join(takewhile(lambda word: not places or word not in places[0].text.split(), clause.words))
    is_denied = verb != "miss" and bool(re.search(NEGATION, lead))
    is_supposed |= bool(re.search(r"\b(if|wish|suppose|imagine)\b", lead))
    is_unclear |= is_denied
    is_hedged = bool(clause.of("maybe", "odd") or is_unclear)
    if clause.of("fail", "start") or (is_denied and verb != "see"):
        return
    if clause.actor == "robot":  # it knows better what it did
        return
    if len(things) > 1 and clause.phrases[0].role == "thing" and _EQUATION.search(clause.between):
        return
    is_there = verb in ("see", "place")
    if (is_there and not place) or (not is_there and clause.of("maybe", "should")):
        return
    remark = Remark(
        verb="miss" if verb == "give" and is_unclear else verb,
        actor=clause.doer * (verb == "place"),
        is_supposed=is_supposed,
        is_hedged=is_hedged and is_there,
        relation=relation_of(places, clause) if "surface" in place else "",
        is_correction=bool(clause.of("fix")),
        time=" ".join(each.text for each in clause.of("time")),
        **place,
    )
    for thing in things:
        name = one_of(owned(thing, speaker)) if thing.number else owned(thing, speaker)
        is_definite = not thing.number and thing.determiner not in ("a", "an", "some", "any")
        if not is_room(name) and (is_definite or verb != "give"):  # "I ate an apple" says not which
            told = remark.model_copy(update={"object": name[:MAX_NAME], "is_definite": is_definite})
            yield from [told] * min(thing.number or 1, MAX_REMARKS)
    if not things and (remark.is_correction or clause.of("thing")):
        yield remark
