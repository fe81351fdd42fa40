"""The tasks that name no destination: bring it, put it back or away, tidy a room, water three plants."""

import re
from collections.abc import Iterator

from tagmem_ros.language import verbs
from tagmem_ros.language.grammar import WHEREABOUTS
from tagmem_ros.language.groups import Group, is_name
from tagmem_ros.language.lexicon import ATTRIBUTES, is_room
from tagmem_ros.language.names import singular
from tagmem_ros.language.phrases import Clause, Phrase
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.sentences import place_fields
from tagmem_ros.language.speech import any_of
from tagmem_ros.store.records import MAX_NAME, Task

BRING, PUT_BACK, PUT_AWAY, TIDY = "give", "put back", "put away", "tidy"
"""Their verbs. To bring something is to give it to someone."""

_TO_ME = any_of(r"(give|hand|pass|get) (me|us)|(give|hand|pass|take)( [\w']+){1,5} to (me|us)")
_BACK = any_of(r"back|return")
_AWAY = any_of(r"away|where (it|they) (belongs?|go|goes)")
_TIDIES = any_of("tidy|declutter|(clean|clear|straighten) up|clear (the|off|out)")
_NO_THINGS = ("hand", "break", "minute", "second", "moment", "favour", "favor", "hug", "call", "shout", "5")


def name_of(thing: Phrase) -> str:
    return "" if thing.is_pronoun else singular(thing.text)[:MAX_NAME]


def total_of(thing: Phrase, said: str) -> int | None:
    all_of_them = 2 if "both" in said.split() else None
    return thing.count or (all_of_them if thing.every or thing.is_plural else 1)


def is_whereabouts(phrase: Phrase) -> bool:
    """ "In its old place" names none."""
    return phrase.words[-1] in WHEREABOUTS and ATTRIBUTES.issuperset(phrase.words[:-1])


def errands(group: Group, said: str, speaker: str) -> Iterator[Task]:
    """For things that are to go somewhere which is not named."""
    clause = group.clause
    if not _is_asked(clause) or not all(map(is_whereabouts, group.places)):
        return
    if _AWAY.search(said) and clause.verb in ("put", "pack", "stow", "tidy", "clear"):
        verb = PUT_AWAY
    elif clause.verb in ("bring", "fetch") or (_TO_ME.search(said) and _TO_ME.search(f"{clause.verb} me")):
        verb = BRING
    elif _BACK.search(said) and group.moves:
        verb = PUT_BACK
    else:
        return
    for thing in group.things:
        if name_of(thing) not in _NO_THINGS and not is_room(thing.text):
            is_some = thing.is_plural and not (thing.count or thing.every)  # keys, or an unknown few
            total = 1 if is_some and verb == BRING else total_of(thing, said)
            yield Task(verb=verb, object=name_of(thing), target=speaker * (verb == BRING), total=total)


def chores(parts: list[Clause], said: str, known: NamedPlaces) -> Iterator[Task]:
    """Work on things where they are. With a number of times, it is a repetition instead."""
    for clause in filter(_is_asked, parts):
        named = [each for each in clause.phrases[clause.verb_at :] if is_name(each) and not each.is_pronoun]
        things = [each for each in named if not each.relation]
        if clause.verb in ("tidy", "declutter", "clean", "clear", "straighten") and _TIDIES.search(said):
            for area in () if _AWAY.search(said) else [[each] for each in things] or [[]]:
                place = place_fields(area + clause.related("in"), known)
                yield Task(verb=TIDY, target=place.get("surface", ""), room=place.get("room", ""), total=None)
        elif clause.verb in verbs.CHORES and not clause.times and not clause.verb_at:
            for thing in things:
                if thing.count or clause.verb not in verbs.LOOKS:
                    yield Task(verb=clause.verb, object=name_of(thing), total=total_of(thing, said))


def _is_asked(clause: Clause) -> bool:
    is_to_robot = not clause.subject or (clause.subject == "you" and clause.is_request)
    return is_to_robot and not clause.negated and not re.search(r"(?<!fe)ed$|s$(?<!ss)", clause.verb)
