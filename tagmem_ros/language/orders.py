"""Orders as tasks, and second thoughts about them: "two more", "never mind the apples"."""

from collections.abc import Iterator, Sequence
from typing import Literal

from tagmem_ros.files import Strict
from tagmem_ros.language import verbs
from tagmem_ros.language.clauses import Clause, Phrase
from tagmem_ros.language.lexicon import CONTROLS, is_room
from tagmem_ros.language.names import singular
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.sentences import place_fields
from tagmem_ros.store.records import MAX_NAME, MAX_TOTAL, Task

BRING, PUT_BACK, PUT_AWAY, TIDY = "give", "put back", "put away", "tidy"
"""The verbs of the tasks that name no destination. To bring something is to give it to someone."""
EVERY_ROOM = "room"

Change = Literal["add", "set", "cancel", "cancel all", "redirect"]
CHANGES: dict[str, Change] = {
    "more": "add",
    "fewer": "add",
    "total": "set",
    "instead": "redirect",
    "cancel": "cancel",
}
"""Of each act that amends a task."""

_ERRANDS = {"bring": BRING, "back": PUT_BACK, "away": PUT_AWAY}


class Amendment(Strict):
    """A change to the latest task that its words fit. If none does, `otherwise` is asked for."""

    change: Change
    number: int = 0
    about: tuple[str, ...] = ()  # nouns
    verb: str = ""
    target: str = ""
    room: str = ""
    otherwise: Task | None = None


def tasks(clause: Clause, things: Sequence[Phrase], known: NamedPlaces, speaker: str) -> Iterator[Task]:
    """`things` are those that it speaks of, by name or by a pronoun."""
    is_counted = clause.act == "thing" and any(each.number for each in things)  # "two pears in the bowl"
    is_put = clause.act == "place" and "take" not in clause.words  # "take the book near the lamp" says which
    there = clause.of("on", "in", "under", "near") * (is_counted or is_put)
    goal = place_fields(clause.of("to", "by") or there, known)
    # The last verb counts, as in "give it two taps".
    verb = next((verbs.canonical(each.text) for each in reversed(clause.of("verb"))), "")
    times = clause.number("times") or (clause.act in CHANGES and clause.number("n"))
    if clause.act == "tour":
        yield from [Task(verb="visit", object=EVERY_ROOM, total=None)] * _is_only_a_visit(clause)
    elif clause.act == "go":
        rooms = (each.text for each in clause.of("to") if is_room(each.text) or known.is_room(each.text))
        yield from (Task(verb="visit", object=room[:MAX_NAME]) for room in rooms if "surface" not in goal)
    elif clause.act == "tidy":
        areas = [
            place_fields([each], known) for each in clause.of("on", "in", "thing") if not each.is_pronoun
        ]
        areas = [place_fields(clause.of("on", "in"), known)] if clause.of("on") or not areas else areas
        yield from (
            Task(verb=TIDY, target=at.get("surface", ""), room=at.get("room", ""), total=None) for at in areas
        )
    elif (goal and clause.act != "do") or (clause.act == "place" and clause.number("n")):
        target, room = goal.get("surface", ""), goal.get("room", "")
        yield from (
            Task(verb="place", object=_name(each), target=target, room=room, total=_total(each))
            for each in things
        )
    elif errand := _ERRANDS.get(clause.act):
        for thing in (each for each in things if not is_room(each.text)):
            total = 1 if errand == BRING and thing.number == 0 else _total(thing)  # keys, or an unknown few
            yield Task(verb=errand, object=_name(thing), target=speaker * (errand == BRING), total=total)
    elif verb == "press" or (verb and times and not verbs.meaning(verb)):
        for thing in things:
            # The button on the dryer is the dryer button. The bell on the desk is only the bell.
            owner = clause.text("on") if thing.text.split()[-1] in CONTROLS else ""
            yield Task(
                verb=verb, object=f"{owner} {thing.text}".strip()[:MAX_NAME], total=min(times or 1, MAX_TOTAL)
            )
    elif verb in verbs.CHORES:
        counted = (each for each in things if each.number or verb not in verbs.LOOKS)
        yield from (Task(verb=verb, object=_name(each), total=_total(each)) for each in counted)


def amendment(clause: Clause, asked: list[Task], known: NamedPlaces) -> Amendment | None:
    """`asked` is what the clause would ask for, if it amended nothing."""
    change, number = CHANGES[clause.act], clause.number("n") or clause.number("times")
    named = clause.things() or clause.of("on", "in", "to") * (change != "redirect")
    goal = place_fields(clause.of("to", "by") * (change == "redirect"), known)
    needs_number = change == "set" or (change == "add" and clause.of("n"))
    if (needs_number and not number) or (change == "redirect" and not goal):
        return None
    is_all = change == "cancel" and not named and any(each.number is None for each in clause.of("n"))
    is_press = any(verbs.meaning(word) == "press" for word in clause.words)
    return Amendment(
        change="cancel all" if is_all else change,
        number=(number or 1) * (-1 if clause.act == "fewer" else 1) * (change in ("add", "set")),
        about=tuple(word for each in named for word in each.text.split() if word != "of"),
        verb="press" * is_press,
        target=goal.get("surface", ""),
        room=goal.get("room", ""),
        otherwise=asked[0] if len(asked) == 1 and change != "cancel" else None,
    )


def _is_only_a_visit(tour: Clause) -> bool:
    """To paint every room is more than to see it. The tagger leaves a tour's own words without a role."""
    is_looking = any(word == "visit" or word in verbs.LOOKS for word in map(verbs.plain_form, tour.words))
    return is_looking or not (tour.unread or tour.of("thing", "verb"))


def _name(thing: Phrase) -> str:
    return singular(thing.text)[:MAX_NAME]


def _total(thing: Phrase) -> int | None:
    if thing.number:
        return min(thing.number, MAX_TOTAL)
    return None if thing.number is None or thing.is_plural else 1
