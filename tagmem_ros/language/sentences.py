"""What a reported action says, whether it came as fields, as a sentence, or as both."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

import inflection

from tagmem_ros.facts.records import MAX_NAME, Action
from tagmem_ros.language import verbs
from tagmem_ros.language.lexicon import is_room
from tagmem_ros.language.phrases import Clause, Phrase, clauses
from tagmem_ros.language.place_names import NamedPlaces

MAX_STEPS = 200  # of one sentence
ROOM_WORDS = 12  # the most that can name a room before a surface, as in "the living room table"

_PLAIN_ROOMS = ("room", "kitchen", "office", "garage")  # a "laundry basket" can stand anywhere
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
    """The room and surface that some phrases name, as in "on the kitchen counter"."""
    fields: dict[str, str] = {}
    for phrase in phrases:
        if phrase.is_pronoun:
            continue
        name = phrase.text[:MAX_NAME]
        if known.is_room(name) or (is_room(name) and not known.is_name(name)):
            fields.setdefault("room", name)
            continue
        for cut in () if known.is_name(name) else range(min(len(phrase.words) - 1, ROOM_WORDS), 0, -1):
            room = " ".join(phrase.words[:cut])[:MAX_NAME]
            if known.is_room(room) or (not known.rooms and room.endswith(_PLAIN_ROOMS)):
                fields.setdefault("room", room)
                name = " ".join(phrase.words[cut:])[:MAX_NAME]
                break
        fields.setdefault("surface", name)
    return fields


def _read(text: str, known: NamedPlaces) -> Iterator[dict[str, Any]]:
    things: list[Phrase] = []
    for clause in clauses(_GONE.sub(r"\1 not", text), known.is_name):
        verb = verbs.canonical(clause.verb) or ("see" if _IS.search(text) and _locates(clause) else "")
        is_thrown = verb == "place" and verbs.is_parting(f"{clause.verb} away")
        if is_thrown and _AWAY.search(text) and not clause.related("on", "in"):
            verb = "throw away"
        elif verbs.is_parting(verb) and _TO_ME.search(text):
            continue
        named = [phrase for phrase in clause.related("") if not phrase.is_pronoun]
        if verb in ("pick", "place") and named and is_room(named[0].text):
            continue  # "left the kitchen"
        things = named or things
        if not verb or (
            not clause.phrases
            and verb not in ("pick", "place", "press", "see")
            and not verbs.is_parting(verb)
        ):
            continue
        state: dict[str, Any] = {}
        if clause.subject in ("someone", "somebody", "he", "she", "people"):
            state["actor"] = "person"
        if verb == "see" and clause.negated:
            verb = "miss"
        elif clause.negated or _FAILED.search(text):
            state["status"] = "failed"
        elif verb != "see" and (re.search(r"\w{2}(?<!br)ing$", clause.verb) or _PLANNED.search(text)):
            state["status"] = "started"
        parts = list(_step_fields(verb, clause, things, known))
        yield from (part | state for _ in range(clause.times or 1) for part in parts)


def _locates(clause: Clause) -> bool:
    return clause.negated or bool(clause.related("on", "in"))


def _step_fields(
    verb: str, clause: Clause, things: list[Phrase], known: NamedPlaces
) -> Iterator[dict[str, Any]]:
    origin, destination = _ends(clause)
    if verb == "navigate" or (verb == "move" and not clause.related("")):
        yield {"verb": "navigate", **place_fields(clause.related("") + destination, known)}
        return
    for name in _names(things) or [""]:
        if verb == "move" or (verb == "pick" and clause.related("to")) or (verb == "place" and origin):
            yield {"verb": "pick", "object": name, **place_fields(origin, known)}
            yield {"verb": "place", "object": name, **place_fields(destination, known)}
        elif verbs.is_parting(verb):  # to a person, who is no surface
            yield {"verb": verb, "object": name}
        else:
            yield {"verb": verb, "object": name, **place_fields(origin + destination, known)}


def _ends(clause: Clause) -> tuple[list[Phrase], list[Phrase]]:
    """In "from the desk in the study to the shelf", the study belongs with the desk."""
    origin: list[Phrase] = []
    destination: list[Phrase] = []
    end = destination
    for phrase in clause.related("from", "to", "on", "in"):
        if phrase.relation != "in" or not is_room(phrase.text):
            end = origin if phrase.relation == "from" else destination
        end.append(phrase)
    return origin, destination


def _names(things: list[Phrase]) -> list[str]:
    names = []
    for thing in things:
        name = inflection.singularize(thing.text) if thing.count else thing.text
        names += [name[:MAX_NAME]] * min(thing.count or 1, MAX_STEPS + 1)
    return names[: MAX_STEPS + 1]
