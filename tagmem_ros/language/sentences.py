"""What a reported action says, whether it came as fields, as a sentence, or as both."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, Literal, cast

from tagmem_ros.language import verbs
from tagmem_ros.language.clauses import Clause, Phrase, clauses
from tagmem_ros.language.lexicon import POINTERS, is_enclosure, is_portable, is_room
from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.variants import beside, one_of
from tagmem_ros.store.records import MAX_NAME, Action

MAX_STEPS = 200  # of one sentence
ROOM_WORDS = 12  # the most that can name a room before a surface, as in "the living room table"
BESIDE = ("under", "above", "near", "by")  # the roles of a landmark, which is not itself the place

Beside = Literal["", "under", "above", "near", "behind"]

_PLAIN_ROOMS = ("room", "kitchen", "office", "garage")  # a "laundry basket" can stand anywhere
_FITTINGS = ("shelf", "rack", "door")
# An executive may report a step in the words that it was ordered in.
_VERBS = {"took": "pick", "take": "pick", "put": "place", "place": "place", "back": "place", "is": "see"}
_VERBS |= {"went": "navigate", "go": "navigate", "missing": "miss", "gave": "give"}


def steps(action: Action, known: NamedPlaces) -> list[Action]:
    """The action as steps with canonical verbs: "moved the mug to the shelf" is a pick and a place."""
    if action.source == "model":
        return [action]  # its fields were checked, and its sentence was not
    verb = verbs.canonical(action.verb)
    if verb == action.verb != "move" and not action.text:
        return [action]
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


@lru_cache(maxsize=1024)
def _first_steps(text: str, known: NamedPlaces) -> list[dict[str, Any]]:
    return list(islice(_read(text, known), MAX_STEPS + 1))


def place_fields(phrases: Sequence[Phrase], known: NamedPlaces) -> dict[str, str]:
    """The room and surface that some phrases name, as in "on the kitchen counter".

    A landmark, as in "next to the lamp", stands in only if no phrase names the place itself.
    """
    fields: dict[str, str] = {}
    named = [phrase for phrase in phrases if not phrase.is_pronoun]
    for phrase in sorted(named, key=lambda phrase: phrase.role in BESIDE):
        room, surface = room_and_surface(phrase.text[:MAX_NAME], known)
        if room:
            fields.setdefault("room", room)
        is_its_whole = phrase.role not in BESIDE and _is_within(fields.get("surface", ""), surface, known)
        if surface and (is_its_whole or "surface" not in fields):
            fields["surface"] = surface
    return fields


def relation_of(places: Sequence[Phrase], clause: Clause) -> Beside:
    """How a thing stands to the first of some places, if none of them but a room holds it."""
    roles = [each.role for each in places if not (each.is_pronoun or is_room(each.text))]
    if not roles or any(role not in BESIDE for role in roles):
        return ""
    if roles[0] in ("under", "above"):
        return cast(Beside, roles[0])
    return "behind" if "behind" in clause.words else "near"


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
    earlier: list[Phrase] = []
    opened: list[Phrase] = []
    for clause in clauses(text, known.is_name):
        verb = _VERBS.get(clause.act) or (
            verbs.canonical(clause.text("verb")) * (clause.act in ("deed", "do"))
        )
        is_undone = clause.of("should") and clause.act in ("put", "took", "gave", "deed")  # "should have"
        if not verb or is_undone or not (clause.is_sure or clause.of("thing")):
            continue
        things, state = clause.things(earlier), _state(clause, verb)
        if verb in ("pick", "place") and things and is_room(things[0].text):
            continue  # "left the kitchen"
        if verbs.verb_key(verb) == "open" and clause.things() and "status" not in state:
            opened = _opened(things[0])
            if opened and is_enclosure(opened[0].text):  # so the robot is there, also for its next report
                yield {"verb": "navigate", **place_fields(opened + clause.of("in"), known), **state}
        elif verb == "navigate":
            opened = []
        parts = list(_step_fields(verb, _inside(clause, verb, opened, known), things, known))
        yield from (part | state for _ in range(clause.number("times") or 1) for part in parts)
        if things and (verb in ("pick", "place") or not _opened(things[0]) or is_portable(things[0].text)):
            earlier = things  # but not in "took the egg, opened the fridge and put it in"


def _state(clause: Clause, verb: str) -> dict[str, Any]:
    """Who did it, and whether it came about."""
    is_begun = clause.of("start") or verbs.is_ongoing(clause.text("verb"))
    status = "" if verb == "miss" else "failed" if clause.of("fail") else "started" if is_begun else ""
    return {name: value for name, value in (("actor", clause.doer[:MAX_NAME]), ("status", status)) if value}


def _opened(thing: Phrase) -> list[Phrase]:
    """What things can now be put into. To open the fridge door is to open the fridge."""
    name = re.sub(r"^(door|lid) of (the )?| (door|lid)s?$", "", thing.text)
    return [Phrase("in", name)] if is_enclosure(name.partition(" of ")[0]) or is_portable(name) else []


def _inside(clause: Clause, verb: str, opened: list[Phrase], known: NamedPlaces) -> Clause:
    """A pick or a placing is in what was just opened, unless it names a place that is no part of that."""
    if verb not in ("pick", "place") or not opened:
        return clause
    if any(name_key(thing.text) == name_key(opened[0].text) for thing in clause.things()):
        return clause
    surface = place_fields(clause.of("from", "to", "on", "in"), known).get("surface")
    is_inside = not surface or _is_within(surface, opened[0].text, known)
    return clause._replace(phrases=(*clause.phrases, *opened * is_inside))


def _step_fields(
    verb: str, clause: Clause, things: list[Phrase], known: NamedPlaces
) -> Iterator[dict[str, Any]]:
    origin, there = clause.of("from"), clause.of("to", "on", "in")
    if verb == "navigate":
        yield {"verb": verb, **place_fields(there + clause.of(*BESIDE), known)}
        return
    if clause.of("to"):
        origin, there = origin + clause.of("on", "in"), clause.of("to")
    under = place_fields(there[1:], known)
    if verb == "place" and "surface" in under and is_portable(there[0].text):  # "in the bowl on the table"
        yield {"verb": "see", "object": there[0].text[:MAX_NAME], **under}
    # What is carried or brought may be in the gripper already.
    told = clause.between.split()
    is_moved = any(
        verbs.meaning(word) in ("move", "pick") and not word.startswith(("carr", "br")) for word in told
    )
    places = [] if verb == "give" else there if verb == "place" else origin + there
    places += clause.of(*BESIDE) * (verb in ("place", "see"))
    if "surface" in (place := place_fields(places, known)):
        place["surface"] = beside(relation_of(places, clause), place["surface"])[:MAX_NAME]
    for name in _names(things) or [""]:
        if verb == "place" and (origin or is_moved):
            yield {"verb": "pick", "object": name, **place_fields(origin, known)}
        yield {"verb": verb, "object": name, **place}


def _names(things: list[Phrase]) -> list[str]:
    names = []
    for thing in things:
        name = " ".join(word for word in thing.text.split() if word not in POINTERS) or thing.text
        name = one_of(name) if thing.number else name
        names += [name[:MAX_NAME]] * min(thing.number or 1, MAX_STEPS + 1)
    return names[: MAX_STEPS + 1]
