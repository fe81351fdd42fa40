"""What people say of where things are: "I left the keys on the hall table"."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal

from tagmem_ros.files import Strict
from tagmem_ros.language import verbs
from tagmem_ros.language.english import sentence
from tagmem_ros.language.grammar import VERBS
from tagmem_ros.language.groups import is_name
from tagmem_ros.language.lexicon import is_room, only_describes, word_set
from tagmem_ros.language.periods import period_in
from tagmem_ros.language.phrases import Clause, Phrase, clauses_in
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.sentences import place_fields
from tagmem_ros.language.speech import Statement
from tagmem_ros.language.variants import one_of
from tagmem_ros.store.records import MAX_NAME

MAX_REMARKS = 50  # of one statement
HERE = "room"  # as in "in this room"

_PLACE = (
    r"(?=(?:on|in|inside|at|under|underneath|behind|beside|by|near|between|to the"
    r"|above|below|beneath|against|opposite|(?:next|close) to) )"
)
_ADVERBS = (
    r"(?: (?:not|still|now|just|right|already|currently|also|back|over|down|up|all|really|actually|\w+ing))*"
)
_BE = r"(?:is|are|was|were|lies?|(?P<modal>should|must|might|may|could) be)"
_FORMS = re.compile(
    rf"\bthere {_BE}\b(?P<there>)|(?<!that )(?<!which )\b{_BE.replace('modal', 'modal_2')}{_ADVERBS} {_PLACE}"
    r"|\b(?!(?:the|a|my|your|on|to|far) )(?P<who>\w+) (?:(?:have|has|had|just|also|actually|already) )*"
    r"(?P<did>left|put|placed|dropped|hung|moved|stuck|hid|forgot|saw|found|spotted|lost)\b(?! (?:me|us)\b)"
    r"|\byou (?:can |will )?(?P<finds>find)(?<!can you find)\b"
)
_USED_UP = r"(?:eaten|used up|thrown (?:away|out)|given away|binned|discarded)"
_PARTINGS = re.compile(
    rf"^(?:\w+ (?:(?:have|has|had|just|already) )*(?:ate|(?:threw|gave) away|threw out|{_USED_UP}) (?P<a>.+)"
    rf"|\w+ (?:just )?(?:threw|gave) (?P<b>.+) (?:away|out)"
    rf"|(?P<c>.+) (?:was|were|is|are|(?:has|have) been) {_USED_UP}\b.*)"
)
_STARTS = re.compile(r".*(?:\b(?:whether|if|that)\b| , (?=the|my|it|they)|\b(?:actually|meant?)\b)")
_ENDS = re.compile(
    r" (?:(?:can|could|would|will) you|please|(?:,|and) (?:the|my|it|they) (?:\w+ ){0,3}(?:is|are))\b.*"
)
_PLACE_ALONE = re.compile(rf"actually(?: ,)?(?: (?:actually|i meant?|not))*(?: ,)? {_PLACE}")
_DOUBT = re.compile(r"\b(?:whether|if|unless|(?:check|verify|confirm|ensure|see|hope))\b")
_NOT_NOW = re.compile(r"\b(?:used to|will|would|going to|supposed to)\b(?! you)")
_NO_PLACES = word_set(
    "phone way news radio internet hurry mood rush meeting weekend afternoon day week month year air "
    "meantime past dark list menu agenda line move go rise run wrong"
)
_NO_THINGS = word_set("thing things something anything everything nothing problem message note one lot")
_PEOPLE = word_set("i we he she they someone somebody")

_Run = tuple[list[Phrase], list[Phrase]]  # some things, and their place


class Remark(Strict):
    """That something is, or is not, somewhere. Without an `object`, it is about the one last told of."""

    verb: Literal["see", "place", "miss", "give"] = "see"
    object: str = ""
    room: str = ""
    surface: str = ""
    actor: str = ""  # who put it there, unless that was the speaker
    is_definite: bool = True  # "the keys", not "some keys"
    is_supposed: bool = False  # "should be", "see if"
    is_hedged: bool = False  # "I think"
    relation: Literal["", "under", "above", "near", "behind"] = ""  # to that surface, if it is not on it
    is_correction: bool = False
    time: str = ""  # such as "yesterday"


def owned(thing: Phrase, speaker: str) -> str:
    """A thing's name, with its owner's if the speaker calls it "my"."""
    is_theirs = thing.determiner == "my" and speaker not in ("", "person") and "'" not in thing.text
    return f"{sentence(speaker)}'s {thing.text}" if is_theirs else thing.text


def remarks(statement: Statement, earlier: list[Phrase], known: NamedPlaces, speaker: str) -> list[Remark]:
    """`earlier` are the things that a pronoun would mean."""
    period, said = period_in(statement.said, 0.0)
    if statement.is_habit or _NOT_NOW.search(said):
        return []
    if parting := _PARTINGS.match(said):
        phrases = next(
            iter(clauses_in(parting["a"] or parting["b"] or parting["c"], known.is_name)), Clause()
        ).phrases
        things = [each for each in _things(phrases) if each.determiner in ("the", "my", "our", "your")]
        gone = Remark(verb="give", time=period.words if period else "")
        if things and not (
            statement.is_hedged or _DOUBT.search(said) or re.search(r"\b(not|never|nobody|who)\b", said)
        ):
            return list(_about(things, gone, speaker))
    is_correction = "actually" in said.split()
    if alone := _PLACE_ALONE.match(said):  # "sorry, in the drawer"
        said = f"actually it is {'not ' * ('not' in alone[0])}{said[alone.end() :]}"
    forms = list(_FORMS.finditer(said))[:MAX_REMARKS]
    told: list[Remark] = []
    for number, form in enumerate(forms):
        before = said[forms[number - 1].end() if number else 0 : form.start()]
        after = said[form.end() : forms[number + 1].end() if number + 1 < len(forms) else None]
        is_supposed = form["modal"] or form["modal_2"] or form["did"] == "lost" or _DOUBT.search(before)
        is_put = form["did"] and form["did"] not in ("saw", "found", "spotted", "lost")
        remark = Remark(
            verb="place" if is_put else "see",
            actor=_actor(form["who"]) if is_put else "",
            is_supposed=bool(is_supposed or statement.is_wished),
            is_hedged=statement.is_hedged,
            is_correction=is_correction,
            time=period.words if period else "",
        )
        if form["did"] == "put" and form[0].count(" ") == 1 and form["who"] not in _PEOPLE and not period:
            continue  # "Max put it on the shelf" may be an order to Max
        runs, is_denied = _read(form, before, _ENDS.sub("", after), known)
        if is_denied and (is_supposed or statement.is_hedged):
            continue
        for things, places in runs:
            if things and things[0].is_pronoun:
                named = [
                    each for clause in clauses_in(before, known.is_name) for each in _things(clause.phrases)
                ]
                things = [each for each in named if not each.is_pronoun][:1] or earlier or things
            if place := place_fields(places, known):
                is_landmark = "surface" in place and all(
                    p.relation == "near" or is_room(p.text) for p in places
                )
                word = re.search(r"\b(under|below|beneath|above|behind)", after)
                relation = "near" if not word else word[1] if word[1] in ("above", "behind") else "under"
                update = place | {
                    "relation": relation * is_landmark,
                    "verb": "miss" if is_denied else remark.verb,
                }
                told += _about(things, remark.model_copy(update=update), speaker)
                earlier = things or earlier
    return told[:MAX_REMARKS]


def _read(form: re.Match[str], before: str, after: str, known: NamedPlaces) -> tuple[list[_Run], bool]:
    """And whether it says that the things are not there."""
    rest = next(iter(clauses_in(after, known.is_name)), Clause())
    phrases = rest.phrases[: rest.verb_at] if rest.verb else rest.phrases
    lead = clauses_in(_STARTS.sub("", before), known.is_name)[-1:]
    runs = [(_things(run), _places(run, known)) for run in _runs(phrases)]
    if form["there"] is not None:
        opening = _places([each for clause in lead if not clause.verb for each in clause.phrases], known)
        return [(things, places or opening) for things, places in runs], rest.negated
    if form["did"] or form["finds"]:
        is_told = form["finds"] or (_is_person(form["who"]) and not re.search(r"(that|which|did) $", before))
        is_asked = form["finds"] and re.search(r"\b(can|could|would|will|may|did) $", before)
        return runs if is_told and not is_asked else [], False
    subject = [each for clause in lead for each in clause.phrases]
    if len(subject) > 1 and subject[-1].determiner and not (subject[-1].relation or subject[-1].listed):
        subject = subject[-1:]  # speech has no stops: "go to the den the book is on the desk"
    elif any(
        verbs.meaning(clause.verb) or clause.verb in VERBS or clause.subject for clause in lead
    ):  # "find the pen, it is on the desk"
        subject = [each for each in subject[-1:] if each.is_pronoun]
    elif subject and subject[-1].listed and any(each.relation for each in subject[:-1]):
        subject = subject[-1:]  # it follows the place of the thing before
    own = list(takewhile(lambda each: each.relation, phrases))
    return [(_things(subject), _places(own, known))], " not " in form[0]


def _runs(phrases: list[Phrase]) -> list[list[Phrase]]:
    """A thing that comes after a place starts anew, if it has a place of its own."""
    runs: list[list[Phrase]] = [[]]
    for at, phrase in enumerate(phrases):
        if at and phrases[at - 1].relation and not phrase.relation and any(p.relation for p in phrases[at:]):
            runs.append([])
        runs[-1].append(phrase)
    return runs


def _things(phrases: list[Phrase]) -> list[Phrase]:
    named = [each for each in phrases if not each.relation and is_name(each)]
    named = named[:1] + [each for each in named[1:] if each.listed]
    return [
        each
        for each in named
        if not (is_room(each.text) or only_describes(each.words) or each.words[-1] in _NO_THINGS)
    ]


def _places(phrases: list[Phrase], known: NamedPlaces) -> list[Phrase]:
    """ "On the shelf" is a place, and "on holiday" or "in a hurry" is not."""
    return [
        each
        for each in phrases
        if each.relation in ("on", "in", "to", "near") and is_name(each) and each.words[-1] not in _NO_PLACES
        if each.determiner or each.count or "'" in each.text or is_room(each.text) or known.is_name(each.text)
        if not each.is_pronoun and not re.search(r"\b(minute|hour|day|week|month|year)s$", each.text)
    ]


def _is_person(word: str) -> bool:
    """Who is told of as having done it. "You" is the robot, which knows better; "then put" is an order."""
    clause = next(iter(clauses_in(word, lambda _: False)), None)
    return word in _PEOPLE or bool(clause and not clause.verb)


def _actor(who: str) -> str:
    return "" if who in ("i", "we") else "person" if who in _PEOPLE else sentence(who)


def _about(things: list[Phrase], remark: Remark, speaker: str) -> Iterator[Remark]:
    for thing in things:
        name = "" if thing.is_pronoun else owned(thing, speaker)
        is_definite = not thing.count and thing.determiner not in ("a", "an", "some", "another", "any")
        update = {"object": (one_of(name) if thing.count else name)[:MAX_NAME], "is_definite": is_definite}
        yield from [remark.model_copy(update=update)] * min(thing.count or 1, MAX_REMARKS)
