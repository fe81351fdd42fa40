"""What people ask of a robot, and tell it, in ordinary English. Anything else means nothing here."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import get_args

from tagmem_ros.files import Strict
from tagmem_ros.language import verbs
from tagmem_ros.language.clauses import Clause, IsName, Phrase, clauses
from tagmem_ros.language.lexicon import MASSES, content_words, is_room
from tagmem_ros.language.names import words
from tagmem_ros.language.orders import CHANGES, Amendment, amendment, tasks
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.remarks import VERBS, Remark, owned, remarks
from tagmem_ros.language.sentences import place_fields
from tagmem_ros.language.variants import one_of
from tagmem_ros.store.records import MAX_NAME, Action, Rule, Task

_ORDERS = ("place", "thing", "bring", "back", "away", "tidy", "tour", "do")


class Repeal(Strict):
    """The end of a rule: "fruit doesn't go in the fridge any more"."""

    object: str
    surface: str = ""


Directive = Task | Rule | Amendment | Repeal | Remark

_KINDS: dict[str, type[Directive]] = {kind.__name__: kind for kind in get_args(Directive)}


def meaning_of(utterance: Action, known: NamedPlaces, is_thing: IsName | None = None) -> Iterator[Directive]:
    """What it is kept as meaning, or else what its words mean."""
    if utterance.meant is None:
        yield from directives(utterance.text, known, utterance.actor, is_thing)
    for kind, body in utterance.meant or ():
        with suppress(KeyError, ValueError):  # a newer tagmem wrote it
            yield _KINDS[kind].model_validate_json(body)


def meant_as(utterance: Action, said: Iterable[Directive], text: str = "") -> Action:
    """With that meaning, whatever its words. Without any, its room and surface are names that it gave."""
    meant = tuple((type(each).__name__, each.model_dump_json(exclude_defaults=True)) for each in said)
    return utterance.model_copy(update={"verb": "instruct", "text": text, "meant": meant})


def directives(
    text: str, known: NamedPlaces, speaker: str = "", is_thing: IsName | None = None
) -> tuple[Directive, ...]:
    """In the order said. In a rule or a remark, "my cup" is the `speaker`'s."""
    parts: Sequence[Clause] = clauses(text, known.is_name)
    parts = _reread(text, parts, known, is_thing) if is_thing else parts
    are_kinds = _are_kinds([each for clause in parts if clause.act == "place" for each in clause.things()])
    is_only_a_trip = all(clause.act in ("go", "other") for clause in parts)  # else going there is a means
    found: list[Directive] = []
    earlier: list[Phrase] = []
    before = Clause("")
    for clause, following in zip(parts, [*parts[1:], Clause("")], strict=False):
        if clause.act == before.act and not clause.of("verb", "who"):  # "press this twice, and that once"
            clause = clause._replace(phrases=(*before.of("verb", "who"), *clause.phrases))
        if clause.act == before.act == "is" and clause.phrases == tuple(clause.of("thing", "n")):
            clause = clause._replace(phrases=(*clause.phrases, *before.of("on", "in", "near")))  # "and a rug"
        things, before = clause.things(earlier), clause
        earlier = things or clause.of("to") * (clause.act == "go") or earlier
        goes_on = following.act in ("put", "place") and not following.things()  # "take it and put it there"
        if clause.act in VERBS or (clause.act == "whether" and clause.words[0] not in ("is", "are", "was")):
            found += () if goes_on and clause.act == "took" else remarks(clause, things, known, speaker)
        elif goes_on or (clause.act in CHANGES and "other" in clause.rivals):
            continue
        elif clause.act in ("rule", "repeal"):
            found += _rules(clause, things, known, speaker)
        elif clause.act in CHANGES or (clause.act == "place" and clause.of("fix")):
            if clause.act == "place":
                clause = clause._replace(act="total" if clause.number("n") else "instead")
            found += filter(None, [amendment(clause, list(tasks(clause, things, known, speaker)), known)])
        elif clause.act in _ORDERS or (clause.act == "go" and is_only_a_trip):
            found += _rules(clause, things, known, speaker) if are_kinds and clause.act == "place" else ()
            found += tasks(clause, things, known, speaker)
    return tuple(found)


def _reread(text: str, parts: Sequence[Clause], known: NamedPlaces, is_thing: IsName) -> Sequence[Clause]:
    """With the known things pointed out that were lost or cut in two, such as "the salt and pepper".

    That makes the tagger hear remarks in chatter too, so it counts only if it leaves a plain sentence.
    """
    read = "|".join(f" {phrase.text} " for each in parts for phrase in each.phrases).lower()
    again = clauses(text, lambda name: known.is_name(name) or (f" {name} " not in read and is_thing(name)))
    if again == parts:
        return parts
    named = {word for each in again for phrase in each.phrases for word in words(phrase.text)}
    if any(verbs.meaning(word) not in ("place", "move") for word in set(content_words(text)) - named):
        return parts
    return again if read else [each._replace(is_sure=False) for each in again]  # "the radio is on the blink"


def _are_kinds(things: list[Phrase]) -> bool:
    """ "Put toys in the box" is about all toys, now and later. "Put the toys in the box" is about some."""
    return not any(thing.number or thing.determiner for thing in things) and any(
        thing.is_plural or thing.text.split()[-1] in MASSES or thing.text.endswith("ware") for thing in things
    )


def _rules(
    clause: Clause, things: Sequence[Phrase], known: NamedPlaces, speaker: str
) -> Iterator[Rule | Repeal]:
    place = place_fields(clause.of("to", "by"), known)
    origin = next((each.text[:MAX_NAME] for each in clause.of("from", "on", "in")), "")
    for name in (one_of(owned(thing, speaker))[:MAX_NAME] for thing in things if place):
        if clause.act == "repeal":
            yield Repeal(object=name, surface=place.get("surface", ""))
        elif not is_room(name):
            yield Rule(object=name, origin=origin, **place)
