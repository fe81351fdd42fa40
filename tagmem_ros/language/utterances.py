"""What people ask of a robot, and tell it, in ordinary English. Anything else means nothing here."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import get_args

from tagmem_ros.files import Strict
from tagmem_ros.language import verbs
from tagmem_ros.language.amendments import Amendment, amendment
from tagmem_ros.language.chores import TIDY, chores, errands, is_whereabouts, name_of, total_of
from tagmem_ros.language.groups import KEEPS, Group, groups, is_name
from tagmem_ros.language.lexicon import CONTROLS, MASSES, is_room
from tagmem_ros.language.phrases import Clause, Phrase, clauses_in
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.remarks import Remark, owned, remarks
from tagmem_ros.language.sentences import place_fields
from tagmem_ros.language.speech import Statement, any_of, statements
from tagmem_ros.language.variants import one_of
from tagmem_ros.store.records import MAX_NAME, Action, Rule, Task

EVERY_ROOM = "room"

_WANTS = any_of(
    "needs?|wants?|(would|i) (like|love|appreciate)|(have|has|got) to|should|must|can (i|we) (get|have)|let"
)
_MUST_GO = any_of("(needs?|has|have|got) to go|can go")
_NORM = any_of("(?<!there )(should|supposed to|meant to|are to|is to|gets?) (be|put)")
_IS = any_of("is|are|was|were|have|has|there")
_ALL_ROOMS = any_of(
    r"(every|each|all)( \w+){0,4}? rooms?|room (by|to) room|the rooms",
    "(whole|entire) (house|flat|apartment|home|place)",
)
_TOURS = any_of(
    r"(check|visit|go|walk|look|patrol|inspect|tour|search|sweep|driv|pop|run|peek|scan|survey|explor)\w{0,4}",
    "head|swing|stop|roll|cover|see|pass|wander|rounds?|lap|loop|do",
)


class Repeal(Strict):
    """The end of a rule: "fruit doesn't go in the fridge any more"."""

    object: str
    surface: str = ""


Directive = Task | Rule | Amendment | Repeal | Remark

_KINDS: dict[str, type[Directive]] = {kind.__name__: kind for kind in get_args(Directive)}


def meaning_of(utterance: Action, known: NamedPlaces) -> Iterator[Directive]:
    """What it is kept as meaning, or else what its words mean."""
    if utterance.meant is None:
        yield from directives(utterance.text, known, utterance.actor)
    for kind, body in utterance.meant or ():
        with suppress(KeyError, ValueError):  # a newer tagmem wrote it
            yield _KINDS[kind].model_validate_json(body)


def meant_as(utterance: Action, said: Iterable[Directive], text: str = "") -> Action:
    """With that meaning, whatever its words. Without any, its room and surface are names that it gave."""
    meant = tuple((type(each).__name__, each.model_dump_json(exclude_defaults=True)) for each in said)
    return utterance.model_copy(update={"verb": "instruct", "text": text, "meant": meant})


def directives(text: str, known: NamedPlaces, speaker: str = "") -> tuple[Directive, ...]:
    """In the order said. In a rule or a remark, "my cup" is the `speaker`'s."""
    return _directives(text, known, speaker)


@lru_cache(maxsize=1)  # the recorder asks about each utterance right after the beliefs
def _directives(text: str, known: NamedPlaces, speaker: str) -> tuple[Directive, ...]:
    found: list[Directive] = []
    things: list[Phrase] = []
    for statement in statements(text):
        told = remarks(statement, things, known, speaker)
        found += told
        if statement.is_past or any(each.actor for each in told):
            continue
        parts = clauses_in(statement.said, known.is_name)
        rules: list[Rule | Repeal] = []
        tasks: list[Task] = []
        grouped = list(groups(parts, things))
        are_kinds = _are_kinds([thing for group in grouped if group.is_whole for thing in group.things])
        for group in grouped:
            things = group.things or things
            if _is_rule(group, statement):
                rules += _rules(group, known, speaker)
            elif _was_told(group, told, known):
                continue
            elif placings := list(_placings(group, statement.said, known)):
                tasks += placings
                rules += _rules(group, known, speaker) if are_kinds and group.clause.verb == "put" else ()
            else:
                tasks += errands(group, statement.said, speaker)
        if not statement.is_habit:
            tasks += _repetitions(parts, statement.said)
            tasks += chores(parts, statement.said, known)
            tasks += _visits(parts, statement.said, known, is_all_there_is=not (rules or tasks))
        tasks.sort(key=lambda task: statement.said.find(task.object[:4]))
        change = None if rules or (told and not tasks) else amendment(statement.said, parts, tasks)
        found += (
            [change] if change else [*rules, *(task for task in tasks if task.object or task.verb == TIDY)]
        )
    return tuple(found)


def _was_told(group: Group, told: list[Remark], known: NamedPlaces) -> bool:
    """In "I need my glasses, they are by the lamp", the lamp is not where they go."""
    place = place_fields(group.places, known)
    return any(each.model_dump(include={"room", "surface"}, exclude_defaults=True) == place for each in told)


def _are_kinds(things: list[Phrase]) -> bool:
    """ "Put toys in the box" is about all toys, now and later. "Put the toys in the box" is about some."""
    is_bare = not any(thing.count or thing.determiner or thing.is_pronoun for thing in things)
    return is_bare and any(
        thing.is_plural or thing.words[-1] in MASSES or thing.text.endswith("ware") for thing in things
    )


def _is_rule(group: Group, statement: Statement) -> bool:
    verb, said, is_habit = group.clause.verb, statement.said, statement.is_habit
    if not group.is_whole or any(thing.count for thing in group.things):
        return False
    if verb in KEEPS or verb == "go":
        return verb in KEEPS or is_habit or not _MUST_GO.search(said)
    if group.clause.subject == "we" and group.moves and not _WANTS.search(said):
        return True
    return bool(_NORM.search(said) or (is_habit and (group.moves or _WANTS.search(said))))


def _rules(group: Group, known: NamedPlaces, speaker: str) -> Iterator[Rule | Repeal]:
    place, first = place_fields(group.places, known), group.places[0]
    is_errand = group.clause.verb in ("go", "goes") and first.relation in ("to", "near")
    if not place or (is_errand and "room" not in place and not known.is_name(first.text)):
        return  # "the kids go to school"
    origin = group.origins[0].text[:MAX_NAME] if group.origins else ""
    for name in (one_of(owned(thing, speaker))[:MAX_NAME] for thing in group.things if not thing.is_pronoun):
        if group.clause.negated:
            yield Repeal(object=name, surface=place.get("surface", ""))
        elif not is_room(name):
            yield Rule(object=name, origin=origin, **place)


def _placings(group: Group, said: str, known: NamedPlaces) -> Iterator[Task]:
    clause = group.clause
    is_wanted = bool(_WANTS.search(said))
    is_ordered = group.moves and (clause.subject in ("", "you") or is_wanted)
    is_counted = any(thing.count for thing in group.things)
    is_bare = clause.verb in ("", "go") and is_counted and not _IS.search(said)
    is_asked = is_ordered or is_bare or (is_wanted and (is_counted or clause.verb))
    place = place_fields([each for each in group.places if not is_whereabouts(each)], known)
    is_tour = _ALL_ROOMS.search(said) and "surface" not in place
    if not is_asked or clause.negated or is_tour or not (place or (is_ordered and is_counted)):
        return
    for thing in group.things:
        total = total_of(thing, said)
        target, room = place.get("surface", ""), place.get("room", "")
        yield Task(verb="place", object=name_of(thing), target=target, room=room, total=total)


def _repetitions(parts: list[Clause], said: str) -> Iterator[Task]:
    """Presses, and any other verb with a number of times."""
    for index, clause in enumerate(parts):
        verb = verbs.canonical(clause.verb)
        is_open = bool(clause.times and verb and not verbs.meaning(clause.verb) and verb not in KEEPS)
        is_report = clause.subject not in ("", "you") or clause.verb.endswith("ed")
        if not (verb == "press" or is_open) or clause.negated or (is_report and not _WANTS.search(said)):
            continue
        neighbours = [other for other in parts[max(index - 1, 0) : index + 2] if other is not clause]
        times = clause.times or next(
            (c.times for c in neighbours if verbs.meaning(c.verb) != "press" and c.times), 1
        )
        last = parts[index - 1] if index else Clause()
        before = _named(last.phrases[last.verb_at :]) or _named(last.phrases)
        named = _named(clause.phrases[clause.verb_at :]) or _named(clause.phrases) or before
        for name in named or [""]:
            yield Task(verb=verb, object=name, total=times)


def _named(phrases: list[Phrase]) -> list[str]:
    """The first thing among some phrases, and those listed with it."""
    things = [p for p in phrases if p.relation in ("", "on", "to", "for") and not p.is_pronoun and is_name(p)]
    twins = [p for p in things[1:] if p.listed and p.words[-1] == things[0].words[-1]]
    return [_with_owner(phrase, phrases)[:MAX_NAME] for phrase in things[:1] + twins]


def _with_owner(thing: Phrase, phrases: list[Phrase]) -> str:
    """The button on the dryer is the dryer button. The bell on the desk is only the bell."""
    owners = [each for each in phrases[phrases.index(thing) + 1 :][:1] if each.relation == "on"]
    is_owned = thing.words[-1] in CONTROLS and owners and is_name(owners[0]) and not owners[0].is_pronoun
    return f"{owners[0].text} {thing.text}" if is_owned else thing.text


def _visits(parts: list[Clause], said: str, known: NamedPlaces, *, is_all_there_is: bool) -> Iterator[Task]:
    """Going to one room is a task only by itself: in "go to the kitchen and ...", it is a means."""
    if not parts or parts[0].negated or (parts[0].subject not in ("", "you") and not _WANTS.search(said)):
        return
    if _ALL_ROOMS.search(said) and _TOURS.search(said):
        yield Task(verb="visit", object=EVERY_ROOM, total=None)
    elif is_all_there_is:
        going = [clause for clause in parts if clause.verb in ("check", "visit", "go", "patrol", "inspect")]
        for goal in (phrase.text for clause in going for phrase in clause.phrases):
            if is_room(goal) or known.is_room(goal):
                yield Task(verb="visit", object=goal[:MAX_NAME])
