"""What people ask of a robot, and tell it, in ordinary English. Anything else means nothing here."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tagmem_ros.facts.places import Places
from tagmem_ros.facts.records import MAX_NAME, Rule, Task
from tagmem_ros.files import Strict
from tagmem_ros.language import verbs
from tagmem_ros.language.amendments import Amendment, amendment
from tagmem_ros.language.lexicon import is_room, word_set
from tagmem_ros.language.names import singular
from tagmem_ros.language.phrases import Clause, Phrase, clauses, tokens
from tagmem_ros.language.sentences import place_fields

EVERY_ROOM = "room"


class Repeal(Strict):
    """The end of a rule: "fruit doesn't go in the fridge any more"."""

    object: str
    surface: str = ""


Directive = Task | Rule | Amendment | Repeal

_BREAK = re.compile(
    r"[.;?!]|\b(?:and )?(?:then|after that|afterwards|but)\b"
    r"|(?=\b(?:actually|no wait|oh wait|wait no|make (?:that|it) \d|i mean|scratch that|never mind)\b)"
)
_FILLER = re.compile(
    r"\b(you know|you see|i think|i guess|i reckon|by the way|for me|for us|if you (can|could|would|like|do not mind|please)"
    r"|(when|whenever|once|if) you (get|have|are|find)( \w+){0,2} (chance|moment|minute|second|sec|time|free|ready|done)"
    r"|do me a favou?r|be a dear|go ahead|(would|do) you mind|(do not|never) forget|make sure|be sure|right (now|away)"
    r"|real quick|in a row|no rush|cheers|alright|all right|yeah|yep|hmm|erm|er|listen|mate|buddy|robot|asap|maybe"
    r"|(in|at|around) (this|our|my) (house|home|household|flat|apartment|family)|around here|(of|in) the (house|flat|apartment|home)"
    r"|just so|(i )?(have )?changed my mind|any more|for (future reference|the record)|fyi|heads up|good (morning|afternoon|evening)|1 (by 1|at a time))\b"
)
_HABIT = re.compile(
    r"\b(always|whenever|every time|any ?time|from (now|today|here) on|going forward|in (the )?future|as a rule|rule"
    r"|usually|normally|generally|when you (tidy|clean|clear|find|see|come across|unpack|unload)( up)?|if you (ever )?(find|see|come across))\b"
)
_KEEPS = word_set("belong belongs live lives keep keeps kept store stores stored stay stays goes")
_HOME = r"(?:place|spot|home|location)"
_IN = r"(?:on|in|inside|at)"
# Other ways to say "X belongs in Y".
_INVERSIONS = [
    (re.compile(rf"^.*?\b{_HOME} (?:for|of|to (?:keep|put|store)) (.+?) (?:is|are|will be|should be)(?: now)?(?: {_IN})? (.+)"), r"\1 belongs in \2"),
    (re.compile(rf"^(?:{_IN} )?(.+?) (?:is|are)(?: \w+){{0,3}}? {_HOME} (?:for|of) (.+)"), r"\2 belongs in \1"),
    (re.compile(rf"^(?:{_IN} )?(.+?) is (?:always |now )?where (.+?)(?: (?:should|must|always))?(?: (?:go|goes|belongs?|lives?|stays?|(?:is|are|gets?) (?:kept|stored)))\b.*"), r"\2 belongs in \1"),
    (re.compile(rf"^(?:{_IN} )?(.+?) is where (?:we|i|you) (?:\w+ ){{0,2}}?(?:keep|store|put|want|like) (.+)"), r"\2 belongs in \1"),
    (re.compile(rf"^(.+?) (?:\w+ )?{_HOME} is(?: {_IN})? (.+)"), r"\1 belongs in \2"),
]  # fmt: skip
_QUESTION = re.compile(
    r"^(?:(?:hey|hi|so|ok|okay|um|uh|oh|and|,) )*(?:(?:where|what|who|why|how many|how much|which|when (?:did|is|will))\b"
    r"|(?:is|are|was|were|did|does|has|have) (?:you|the|it|there|my|we|that|any\w*|some\w*)\b|do (?:you|we|i|the)\b)"
)
_PAST = re.compile(r"\b(yesterday|earlier|ago|already|used to|last (night|week|time|year)|this morning)\b")
_WANTS = re.compile(
    r"\b(needs?|want|wants|would like|i like|have to|has to|got to|should|must|can (i|we) (get|have)|let)\b"
)
_TOUR = re.compile(
    r"\b(?:(?:every|each|all)(?: \w+){0,4}? rooms?|room (?:by|to) room|(?:whole|entire) (?:house|flat|apartment|home|place)|the rooms)\b"
)
_TOURS = word_set(
    "check visit go walk look patrol inspect tour search sweep do have take make drive pop run peek scan "
    "survey explore head swing stop roll cover see give pass wander need needs want checked visited checking"
)
_PRESSES = re.compile(
    r"\b(\d+|a|another) ((?:more|extra|good|quick|firm) )*(?:press|push|tap|click|hit|poke)(?:e?s)?\b"
)
_PLACES = word_set(
    "fill stick pop chuck shove dump slide tuck pile pack add throw line arrange shift run haul plonk"
)
_NO_NAMES = word_set(
    "future total way end mind fact general case order morning evening night minute moment time day while lot"
)


@dataclass
class _Group:
    """Some things, and the place that they go to."""

    things: list[Phrase] = field(default_factory=list)
    places: list[Phrase] = field(default_factory=list)
    origins: list[Phrase] = field(default_factory=list)
    clause: Clause = field(default_factory=Clause)


def directives(text: str, known: Places) -> list[Directive]:
    """In the order said."""
    found: list[Directive] = []
    things: list[Phrase] = []
    whole = re.sub(r"\s+", " ", _FILLER.sub(" ", " ".join(tokens(text))))
    for said in filter(None, (part.strip(" ,") for part in _BREAK.split(whole))):
        if _QUESTION.match(said) or _PAST.search(said):
            continue
        is_habit = bool(_HABIT.search(said))
        plain = _HABIT.sub(" , ", said) if is_habit else said
        inverted = next(
            (pattern.sub(form, plain) for pattern, form in _INVERSIONS if pattern.match(plain)), plain
        )
        parts = clauses(
            _PRESSES.sub(r", press \1 \2 times ", inverted).replace("press a times", "press once"),
            known.is_name,
        )
        groups = list(_groups(parts, things))
        things = next((group.things for group in reversed(groups) if group.things), things)
        rules = [rule for group in groups if _is_rule(group, said, is_habit) for rule in _rules(group, known)]
        tasks = [
            task
            for group in groups
            if not _is_rule(group, said, is_habit)
            for task in _tasks(group, said, known)
        ]
        tasks = _with_counted_and_tours(tasks, parts, said, known) if not (is_habit or rules) else tasks
        change = None if rules else amendment(said, parts, tasks, is_correcting=False)
        found += [change] if change else [*rules, *(task for task in tasks if task.object)]
    return found


def _groups(parts: list[Clause], earlier: list[Phrase]) -> Iterator[_Group]:
    """Word order is free, and verbs may be left out: "in the bowl, two pears, and a plum on the tray"."""
    group = _Group()
    for clause in parts:
        if verbs.meaning(clause.verb) in ("navigate", "press") and not _is_goes(clause, group):
            yield group
            group = _Group(
                things=[phrase for phrase in clause.related("") if phrase.listed and _is_name(phrase)]
            )
            continue
        if clause.verb and group.things and group.places and clause.related("on", "in", "to"):
            if _moves(group.clause) and not group.clause.subject:
                yield group
                earlier, group = group.things, _Group()
            else:  # "toys left on the floor go in the box"
                group.origins, group.places = group.places, []
        if clause.verb or not group.clause.verb:
            group.clause = clause
        for phrase in filter(_is_name, clause.phrases):
            if phrase.relation == "with" and clause.verb in ("fill", "load", "stock", "pack", "top"):
                group.things, group.places = [phrase], group.places + group.things
            elif phrase.relation in ("on", "in", "to", "near"):
                is_origin = (
                    phrase.relation == "in" and is_room(phrase.text) and group.origins and not group.places
                )
                picks = (
                    verbs.meaning(clause.verb) == "pick"
                    and phrase.relation != "to"
                    and clause is not parts[-1]
                )
                (group.origins if is_origin or picks else group.places).append(phrase)
            elif phrase.relation == "from":
                group.origins.append(phrase)
            elif not phrase.relation:
                if group.things and group.places:
                    yield group
                    earlier, group = group.things, _Group(clause=group.clause)
                group.things = _with(group.things, phrase, earlier)
    yield group


def _with(things: list[Phrase], phrase: Phrase, earlier: list[Phrase]) -> list[Phrase]:
    if not phrase.is_pronoun:
        return [*things, phrase] if phrase.listed else [phrase]
    meant = things or earlier
    return [Phrase(meant[0].words, count=phrase.count)] if meant and phrase.count else meant or [phrase]


def _is_name(phrase: Phrase) -> bool:
    return phrase.words[-1] not in _NO_NAMES


def _is_goes(clause: Clause, group: _Group) -> bool:
    """Things go in the basket; the robot goes to the kitchen."""
    has_subject = group.things or (clause.phrases and not clause.phrases[0].relation)
    return clause.verb in ("go", "goes", "going") and bool(has_subject) and not clause.subject


def _moves(clause: Clause) -> bool:
    is_present = not re.search(r"(?<!ne)ed$|^(left|took|taken|brought|threw|hung|laid)$", clause.verb)
    return is_present and (verbs.meaning(clause.verb) in ("place", "move", "pick") or clause.verb in _PLACES)


def _is_rule(group: _Group, said: str, is_habit: bool) -> bool:
    verb = group.clause.verb
    if not group.things or not group.places or any(thing.count for thing in group.things):
        return False
    if verb in _KEEPS or verb == "go":
        return (
            verb in _KEEPS or not re.search(r"\b(needs?|has|have|got) to go\b|\bcan go\b", said) or is_habit
        )
    if group.clause.subject == "we" and verb in ("put", "leave", "hang", "stack") and not _WANTS.search(said):
        return True
    is_norm = bool(
        re.search(r"\b(should|supposed to|meant to|are to|is to|gets?) (always )?(be|put)\b", said)
    )
    return (is_habit or is_norm) and (_moves(group.clause) or is_norm or bool(_WANTS.search(said)))


def _rules(group: _Group, known: Places) -> Iterator[Rule | Repeal]:
    place = place_fields(group.places, known)
    origin = group.origins[0].text[:MAX_NAME] if group.origins else ""
    for thing in (thing for thing in group.things if place and not thing.is_pronoun):
        name = singular(thing.text)[:MAX_NAME]
        if group.clause.negated:
            yield Repeal(object=name, surface=place.get("surface", ""))
        else:
            yield Rule(object=name, origin=origin, **place)


def _tasks(group: _Group, said: str, known: Places) -> Iterator[Task]:
    clause = group.clause
    is_wanted = bool(_WANTS.search(said))
    is_ordered = _moves(clause) and (clause.subject in ("", "you") or is_wanted)
    is_bare = clause.verb in ("", "go") and not re.search(r"\b(is|are|was|were|have|has|there)\b", said)
    is_counted = any(thing.count for thing in group.things)
    if clause.negated or not (
        is_ordered or (is_wanted and (is_counted or clause.verb)) or (is_bare and is_counted)
    ):
        return
    place = place_fields(group.places, known)
    for thing in group.things if place or (is_ordered and is_counted) else ():
        total = thing.count or (None if thing.every or thing.is_plural else 1)
        total = 2 if total is None and re.search(r"\bboth\b", said) else total
        name = "" if thing.is_pronoun else singular(thing.text)[:MAX_NAME]
        yield Task(
            verb="place",
            object=name,
            target=place.get("surface", ""),
            room=place.get("room", ""),
            total=total,
        )


def _with_counted_and_tours(
    placings: list[Task], parts: list[Clause], said: str, known: Places
) -> list[Task]:
    tasks = list(_counted(parts, said))
    is_asked = not any(
        clause.negated or (clause.subject in ("i", "we", "he", "she") and not _WANTS.search(said))
        for clause in parts
    )
    tour = _TOUR.search(said)
    if (
        tour
        and is_asked
        and _TOURS.intersection(
            (verbs.stem(word) in _TOURS and verbs.stem(word)) or word for word in said.split()
        )
    ):
        tasks.append(Task(verb="visit", object=EVERY_ROOM, total=None))
        placings = [task for task in placings if task.target and task.object != EVERY_ROOM]
    elif is_asked and not tasks and not placings:
        visited = [
            p for c in parts if c.verb in ("check", "visit", "go", "patrol", "inspect") for p in c.phrases
        ]
        tasks += [
            Task(verb="visit", object=p.text[:MAX_NAME])
            for p in visited
            if is_room(p.text) or known.is_room(p.text)
        ]
    return sorted(tasks + placings, key=lambda task: said.find(task.object.partition(" ")[0][:4]))


def _counted(parts: list[Clause], said: str) -> Iterator[Task]:
    """Presses, and any other verb with a number of times."""
    for index, clause in enumerate(parts):
        verb = verbs.canonical(clause.verb)
        before, after = parts[max(index - 1, 0)], parts[min(index + 1, len(parts) - 1)]
        times = clause.times or next(
            (c.times for c in (before, after) if c.times and verbs.meaning(c.verb) != "press"), None
        )
        is_report = clause.subject not in ("", "you") or clause.verb.endswith("ed")
        if clause.negated or (is_report and not _WANTS.search(said)):
            continue
        if verb == "press" or (
            clause.times and verb and not verbs.meaning(clause.verb) and verb not in _KEEPS
        ):
            named = [
                p
                for c in (clause, before)
                for p in c.related("", "on", "to", "for")
                if not p.is_pronoun and _is_name(p)
            ]
            yield Task(verb=verb, object=named[0].text[:MAX_NAME] if named else "", total=times or 1)
