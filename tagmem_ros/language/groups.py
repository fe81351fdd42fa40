"""Which things go with which place, in any order: "in the bowl two pears, and a plum on the tray"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from tagmem_ros.language import verbs
from tagmem_ros.language.lexicon import is_portable, is_room, word_set
from tagmem_ros.language.names import is_plural
from tagmem_ros.language.phrases import Clause, Phrase

KEEPS = word_set("belong belongs live lives keep keeps kept store stores stored stay stays goes")

_PUTS = word_set("fill stick pop chuck shove dump slide tuck pile pack add line arrange shift run haul plonk")
_NO_NAMES = word_set(
    "future total way end mind fact general case order morning evening night minute moment time"
)


@dataclass
class Group:
    things: list[Phrase] = field(default_factory=list)
    places: list[Phrase] = field(default_factory=list)
    origins: list[Phrase] = field(default_factory=list)
    clause: Clause = field(default_factory=Clause)  # the one whose verb joins them

    @property
    def moves(self) -> bool:
        """Whether its verb asks for something to be put somewhere."""
        verb = self.clause.verb
        is_past = re.search(r"(?<!ne)ed$|^(left|took|taken|brought|threw|hung|laid)$", verb)
        return not is_past and (verbs.meaning(verb) in ("place", "move", "pick") or verb in _PUTS)

    @property
    def is_whole(self) -> bool:
        return bool(self.things and self.places)


def is_name(phrase: Phrase) -> bool:
    return phrase.text not in _NO_NAMES and not phrase.is_direction


def groups(parts: list[Clause], earlier: list[Phrase]) -> Iterator[Group]:
    """`earlier` are the things that a pronoun would mean."""
    group = Group()
    for clause in parts:
        is_going = clause.verb == "move" and bool(clause.phrases) and not (clause.related("") or group.things)
        if (is_going or verbs.meaning(clause.verb) in ("navigate", "press")) and not _things_go(
            clause, group
        ):
            yield group
            group = Group([phrase for phrase in clause.related("") if phrase.listed and is_name(phrase)])
            continue
        if clause.verb and group.is_whole:
            if group.clause.verb in KEEPS | {"go"} or (group.moves and group.clause.subject in ("", "you")):
                following = Group(_run_on(group) if clause.verb in KEEPS | {"go"} else [])
                yield group
                earlier, group = group.things, following
            elif clause.related("on", "in", "to") or any(each.is_pronoun for each in clause.related("")):
                # "Toys left on the floor go in the box", "there is a cup on the desk, bring it"
                group.origins, group.places = group.places, []
        if (clause.verb and not group.is_whole) or not group.clause.verb:
            group.clause = clause
        for phrase in filter(is_name, _unrun(clause)):
            if not phrase.relation and group.is_whole:
                yield group
                earlier, group = group.things, Group(clause=group.clause)
            _add(group, phrase, clause, earlier)
    yield group


def _add(group: Group, phrase: Phrase, clause: Clause, earlier: list[Phrase]) -> None:
    if phrase.relation == "with" and clause.verb in ("fill", "load", "stock", "pack"):
        group.things, group.places = [phrase], group.places + group.things
    elif phrase.relation in ("on", "in", "to", "near"):
        is_origins_room = (
            phrase.relation == "in" and is_room(phrase.text) and group.origins and not group.places
        )
        is_picked_there = verbs.meaning(clause.verb) == "pick" and not _is_taken_to(phrase, group, clause)
        (group.origins if is_origins_room or is_picked_there else group.places).append(phrase)
    elif phrase.relation == "from":
        group.origins.append(phrase)
    elif phrase.is_pronoun and not phrase.relation:
        meant = group.things or earlier
        group.things = (
            [Phrase(meant[0].words, count=phrase.count)] if meant and phrase.count else meant or [phrase]
        )
    elif not phrase.relation:
        group.things = [*group.things, phrase] if phrase.listed else [phrase]


def _is_taken_to(place: Phrase, group: Group, clause: Clause) -> bool:
    """ "Take the cup on the shelf" says which cup. A shelf stands on nothing, so a second "on" is a goal."""
    if place.is_goal or group.places:
        return clause.verb not in ("pick", "grab", "grasp") or any(thing.count for thing in group.things)
    if clause.verb == "take" and place.relation == "on" and not place.text.endswith(("wall", "floor")):
        return any(each.relation == "on" and not is_portable(each.text) for each in group.origins[-1:])
    return clause.verb == "get" and place.relation != "near" and any(thing.count for thing in group.things)


def _things_go(clause: Clause, group: Group) -> bool:
    """Things go in the basket; the robot goes to the kitchen."""
    has_subject = bool(group.things or clause.verb_at)
    return clause.verb in ("go", "goes") and has_subject and not clause.subject


def _run_on(group: Group) -> list[Phrase]:
    """Speech has no stops: in "sheets go in the chest pillows go on the bed", the pillows begin anew."""
    place = group.places[-1]
    if len(place.words) < 2:
        return []
    group.places[-1] = replace(place, words=place.words[:-1])
    return [Phrase(place.words[-1:])]


def _unrun(clause: Clause) -> Iterator[Phrase]:
    """Nor has it commas: "in the kitchen mugs go here", "pens pencils and tape"."""
    for phrase, following in zip(clause.phrases, [*clause.phrases[1:], None], strict=False):
        words = phrase.words
        cuts = [at for at in range(1, len(words)) if is_room(words[at - 1])]
        if cuts and clause.verb_at == 1 and phrase is clause.phrases[0] and phrase.relation:
            yield from (Phrase(words[: cuts[-1]], phrase.relation), Phrase(words[cuts[-1] :]))
        elif following and following.listed and not phrase.relation and not phrase.count:
            ends = [0, *(at for at in range(1, len(words)) if is_plural(words[at - 1])), len(words)]
            for start, end in pairwise(ends):
                yield replace(phrase, words=words[start:end], listed=phrase.listed or start > 0)
        else:
            yield phrase
