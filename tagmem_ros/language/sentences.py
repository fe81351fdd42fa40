"""What a reported action says, whether it came as fields, as a sentence, or as both."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

from tagmem_ros.language import verbs
from tagmem_ros.language.grammar import is_grammar
from tagmem_ros.language.lexicon import POINTERS, is_enclosure, is_portable, is_room
from tagmem_ros.language.names import name_key
from tagmem_ros.language.phrases import Clause, Phrase, clauses
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.variants import one_of
from tagmem_ros.store.records import MAX_NAME, Action

MAX_STEPS = 200  # of one sentence
ROOM_WORDS = 12  # the most that can name a room before a surface, as in "the living room table"

_PLAIN_ROOMS = ("room", "kitchen", "office", "garage")  # a "laundry basket" can stand anywhere
_FITTINGS = ("shelf", "rack", "door")
_GRASPS = ("pick", "grab", "grasp", "grip")  # unlike "take", they carry nothing to anywhere
_FAILED = re.compile(r"\b(fail\w*|unsuccessful\w*|aborted|(tried|attempted) to)\b", re.IGNORECASE)
_PLANNED = re.compile(r"\b(will|about to|start\w*|trying to)\b", re.IGNORECASE)
_GONE = re.compile(r"\b(?:(is|are|was|were)\s+)(?:gone|missing)\b", re.IGNORECASE)
_AWAY = re.compile(r"\b(away|out)\b", re.IGNORECASE)
_TO_ME = re.compile(r"\b(me|us|to the robot)\b|\b(i|we) (was|were)\b", re.IGNORECASE)
_IS = re.compile(r"\b(is|are|was|were)(n.?t)?\b", re.IGNORECASE)


def steps(action: Action, known: NamedPlaces) -> list[Action]:
    """The action as steps with canonical verbs: "moved the mug to the shelf" is a pick and a place."""
    if action.source == "model":
        return [action]  # its fields were checked, and its sentence was not
    verb = verbs.canonical(action.verb)
    told = _told(action, known)[:MAX_STEPS]
    given = {name: value for name in ("object", "room", "surface") if (value := getattr(action, name))}
    if action.status != "succeeded":
        given["status"] = action.status
    if not verb:
        return [action.model_copy(update=fields | given) for fields in told] or [action]
    if verb == "move":
        verb = "place" if action.object or any("object" in fields for fields in told) else "navigate"
    fields = next((fields for fields in told if fields["verb"] == verb), {})
    fields = {name: value for name, value in fields.items() if name != "status"}
    if verb == action.verb and not fields:
        return [action]
    return [action.model_copy(update=fields | given | {"verb": verb})]


def is_cut(action: Action, known: NamedPlaces) -> bool:
    """Whether its sentence tells of more steps than are followed."""
    return len(_told(action, known)) > MAX_STEPS


def _told(action: Action, known: NamedPlaces) -> list[dict[str, Any]]:
    is_report = action.text and action.source != "model" and verbs.canonical(action.verb) != "instruct"
    return _first_steps(action.text, known) if is_report else []


@lru_cache(maxsize=1)  # the recorder asks about each sentence right after the beliefs
def _first_steps(text: str, known: NamedPlaces) -> list[dict[str, Any]]:
    return list(islice(_read(text, known), MAX_STEPS + 1))


def place_fields(phrases: list[Phrase], known: NamedPlaces) -> dict[str, str]:
    """The room and surface that some phrases name, as in "on the kitchen counter".

    A landmark, as in "next to the lamp", stands in only if no phrase names the place itself.
    """
    fields: dict[str, str] = {}
    named = [phrase for phrase in phrases if not (phrase.is_pronoun or phrase.is_direction)]
    for phrase in sorted(named, key=lambda phrase: phrase.relation == "near"):
        room, surface = room_and_surface(phrase.text[:MAX_NAME], known)
        if room:
            fields.setdefault("room", room)
        is_its_whole = phrase.relation == "in" and _is_within(fields.get("surface", ""), surface, known)
        if surface and (is_its_whole or "surface" not in fields):
            fields["surface"] = surface
    return fields


def room_and_surface(name: str, known: NamedPlaces) -> tuple[str, str]:
    """Of "the kitchen", "the kitchen counter", "the counter of the kitchen" or "the door of the fridge"."""
    if known.is_or_was_room(name) or (is_room(name) and " of " not in name and not known.is_name(name)):
        return name, ""
    if known.is_name(name):
        return "", name
    part, _, whole = name.partition(" of ")
    if whole and (known.is_or_was_room(whole) or is_room(whole)):
        return whole, part
    if whole and (known.is_name(whole) or _is_within(part, whole, known)) and not is_enclosure(part):
        return "", whole
    said = name.split()
    for cut in range(min(len(said) - 1, ROOM_WORDS), 0, -1):
        room = " ".join(said[:cut])
        if known.is_or_was_room(room) or (not known.rooms and room.endswith(_PLAIN_ROOMS)):
            return room, " ".join(said[cut:])
    return "", name


def _is_within(part: str, whole: str, known: NamedPlaces) -> bool:
    """What is on a shelf of the fridge is in the fridge."""
    return part.endswith(_FITTINGS) and is_enclosure(whole) and not (" " in part and known.is_name(part))


def _read(text: str, known: NamedPlaces) -> Iterator[dict[str, Any]]:
    things: list[Phrase] = []
    opened: list[Phrase] = []
    for clause in _one_thing_each(clauses(_GONE.sub(r"\1 not", text), known.is_name)):
        verb = verbs.canonical(clause.verb) or ("see" if _IS.search(text) and _locates(clause) else "")
        is_thrown = verb == "place" and verbs.is_parting(f"{clause.verb} away")
        if is_thrown and _AWAY.search(text) and not clause.related("on", "in"):
            verb = "throw away"
        elif verbs.is_parting(verb) and _TO_ME.search(text):
            continue
        named = [phrase for phrase in clause.related("") if not phrase.is_pronoun]
        if verb in ("pick", "place") and named and is_room(named[0].text):
            continue  # "left the kitchen"
        if verb == "place" and opened and not clause.related("") and len(clause.related("in")) == 1:
            named = clause.related("in")  # "put in the egg"
            clause = replace(clause, phrases=[replace(named[0], relation="")])
        state = _state(verb, clause, text)
        if verbs.verb_key(verb) == "open" and named and "status" not in state:
            opened = _opened(named[0])
            if opened and is_enclosure(opened[0].text):  # so the robot is there, also for its next report
                yield {"verb": "navigate", **place_fields(opened + clause.related("in"), known), **state}
        elif verb == "navigate":
            opened = []
        things, earlier = named or things, things
        if verb and (clause.phrases or verb in ("pick", "place", "press", "see") or verbs.is_parting(verb)):
            verb = "miss" if verb == "see" and clause.negated else verb
            parts = list(_step_fields(verb, _inside(clause, verb, opened, known), things, known))
            yield from (part | state for _ in range(clause.times or 1) for part in parts)
        if named and verb not in ("pick", "place", "move") and is_enclosure(named[0].text):
            things = earlier  # "took the egg, opened the fridge and put it in"


def _one_thing_each(parts: list[Clause]) -> Iterator[Clause]:
    """A thing that is listed after a place has a place of its own, or is one more landmark."""
    for clause in map(_with_subject, parts):
        runs: list[list[Phrase]] = [[]]
        for phrase in clause.phrases:
            run = runs[-1]
            if not phrase.relation and run and run[-1].relation and any(not each.relation for each in run):
                is_further = run[-1].relation in ("near", "with") and not (phrase.determiner or phrase.count)
                if phrase.listed and not is_further:
                    runs.append([phrase])
            elif phrase.relation or phrase.listed or not run or run[-1].relation or run[-1].is_pronoun:
                run.append(phrase)
        for number, run in enumerate(runs):
            if not number or len(run) > 1 or not clause.related("near", "with"):
                yield replace(clause, phrases=run)


def _with_subject(clause: Clause) -> Clause:
    """In "Ann took the apple", Ann is no thing."""
    who, *rest = clause.phrases or [Phrase([])]
    is_bare = len(who.words) == 1 and not (who.determiner or who.relation or who.count or who.is_pronoun)
    if clause.verb_at == 1 and is_bare and not clause.subject and rest and not rest[0].relation:
        return replace(clause, subject=who.text, phrases=rest, verb_at=0)
    return clause


def _state(verb: str, clause: Clause, text: str) -> dict[str, Any]:
    """Who did it, and whether it came about."""
    state: dict[str, Any] = {}
    if clause.subject in ("someone", "somebody", "he", "she", "people"):
        state["actor"] = "person"
    elif clause.subject and not is_grammar(clause.subject):
        state["actor"] = clause.subject.capitalize()
    if verb == "see" and clause.negated:
        return state
    if clause.negated or _FAILED.search(text):
        state["status"] = "failed"
    elif verb != "see" and (re.search(r"\w{2}(?<!br)ing$", clause.verb) or _PLANNED.search(text)):
        state["status"] = "started"
    return state


def _opened(thing: Phrase) -> list[Phrase]:
    """What things can now be put into. To open the fridge door is to open the fridge."""
    name = re.sub(r"^(door|lid) of | (door|lid)s?$", "", thing.text)
    holds = is_enclosure(name.partition(" of ")[0]) or is_portable(name)
    return [Phrase(name.split(), "in")] if holds else []


def _inside(clause: Clause, verb: str, opened: list[Phrase], known: NamedPlaces) -> Clause:
    """A pick or a placing is in what was just opened, unless it names a place that is no part of that."""
    if verb not in ("pick", "place") or not opened:
        return clause
    if any(name_key(thing.text) == name_key(opened[0].text) for thing in clause.related("")):
        return clause
    surface = place_fields(clause.related("from", "to", "on", "in"), known).get("surface")
    is_inside = not surface or _is_within(surface, opened[0].text, known)
    return replace(clause, phrases=clause.phrases + opened * is_inside)


def _locates(clause: Clause) -> bool:
    return clause.negated or bool(clause.related("on", "in"))


def _step_fields(
    verb: str, clause: Clause, things: list[Phrase], known: NamedPlaces
) -> Iterator[dict[str, Any]]:
    origin, destination = _ends(clause)
    if verb == "navigate" or (verb == "move" and not clause.related("")):
        yield {"verb": "navigate", **place_fields(clause.related("", "near") + destination, known)}
        return
    is_carried = verb == "pick" and any(each.relation == "to" for each in destination)
    is_carried &= not clause.verb.startswith(_GRASPS)
    is_moved = verb == "place" and bool(origin) and clause.related("from", "to", "on", "in")[0] in origin
    if verb == "move" and not origin and clause.verb.startswith(("carr", "br")):
        verb = "place"  # it may be in the gripper already
    if verb == "place" and len(holders := [each for each in destination if not each.is_pronoun]) > 1:
        under = place_fields(holders[1:], known)  # "in the bowl on the table"
        if is_portable(holders[0].text) and "surface" in under:
            yield {"verb": "see", "object": holders[0].text[:MAX_NAME], **under}
    for name in _names(things) or [""]:
        if verb == "move" or is_carried or is_moved:
            yield {"verb": "pick", "object": name, **place_fields(origin, known)}
            yield {"verb": "place", "object": name, **place_fields(destination, known)}
        elif verbs.is_parting(verb):  # to a person, who is no surface
            yield {"verb": verb, "object": name}
        else:
            yield {
                "verb": verb,
                "object": name,
                **place_fields(origin * (verb != "place") + destination, known),
            }


def _ends(clause: Clause) -> tuple[list[Phrase], list[Phrase]]:
    """In "from the desk in the study to the shelf", the study belongs with the desk."""
    origin: list[Phrase] = []
    destination: list[Phrase] = []
    end = destination
    for phrase in clause.related("from", "to", "on", "in"):
        if phrase.is_direction:
            continue
        if phrase.relation != "in" or not is_room(phrase.text):
            end = origin if phrase.relation == "from" else destination
        end.append(phrase)
    return origin, destination


def _names(things: list[Phrase]) -> list[str]:
    names = []
    for thing in things:
        name = " ".join(word for word in thing.words if word not in POINTERS) or thing.text
        name = one_of(name) if thing.count else name
        names += [name[:MAX_NAME]] * min(thing.count or 1, MAX_STEPS + 1)
    return names[: MAX_STEPS + 1]
