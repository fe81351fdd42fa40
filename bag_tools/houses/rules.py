"""Spoken rules about where things belong. Twin episodes hear the same rules with other places."""

from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from bag_tools.houses.cast import Cast
from bag_tools.houses.catalogue import CATALOGUE
from bag_tools.houses.layout import Furniture, Layout
from bag_tools.houses.things import Thing
from bag_tools.houses.wording import phrase, spoken

TWINS = ("a", "b")
RULES = 6


@dataclass
class Rule:
    subject: str  # a class or a category
    places: dict[str, Furniture]  # by twin
    texts: dict[str, str]


class _Subject(NamedTuple):
    name: str
    words: str
    plural: bool


def draw_rules(rng: Random, layout: Layout, cast: Cast) -> list[Rule]:
    """In the order spoken: three classes, one exception to a class, one object, and one change of mind."""
    subjects = []
    for group in cast.heard_groups:
        words = rng.choice(CATALOGUE.groups[group])
        subjects.append(_Subject(group, words, words.endswith("s")))
    named = [cast.heard[0], next(thing for thing in cast.singles if not thing.kind.group)]
    subjects += [_Subject(thing.category, f"the {thing.category}", thing.kind.plural) for thing in named]
    changed = subjects[1]
    rng.shuffle(subjects)
    topics = [("rule", subject) for subject in subjects] + [("new_rule", changed)]
    places = rng.sample(layout.surfaces, RULES)
    # One rule names no room because the robot has put such a thing on just one surface of that name.
    leaning = next(index for index, (_, subject) in enumerate(topics) if subject.name == cast.heard_groups[2])
    if used := _used_surface(cast, cast.heard_groups[2]):
        places = [places[leaning] if place == used else place for place in places]
        places[leaning] = used
    shift = rng.randrange(1, len(places))
    rules = []
    for index, (topic, subject) in enumerate(topics):
        homes = dict(zip(TWINS, (places[index], places[index - shift]), strict=True))
        seed = rng.random()
        texts = {}
        for twin, home in homes.items():
            only_one = sum(surface.name == home.name for surface in layout.surfaces) == 1
            implied = only_one or (index == leaning and home == used)
            texts[twin] = _text(Random(seed), topic, subject, home, room_implied=implied)
        rules.append(Rule(subject.name, homes, texts))
    return rules


def _used_surface(cast: Cast, group: str) -> Furniture | None:
    """Where the robot has left a thing of this class, if it never used another surface of that name."""
    members = [thing for thing in cast.things if thing.kind.group == group]
    used = {stay.surface for thing in members for stay in thing.stays if stay.surface and stay.mover}
    left = [t.surface for t in members if t.stays[-1].mover == "robot" and not t.stays[-1].container]
    return next((place for place in left if sum(other.name == place.name for other in used) == 1), None)


def _text(rng: Random, topic: str, subject: _Subject, home: Furniture, *, room_implied: bool) -> str:
    place = phrase(rng, "place_in_room", surface=home.name, room=home.room)
    if rng.random() < 0.8 and room_implied:
        place = f"the {home.name}"
    return spoken(rng, phrase(rng, topic, subject.plural, things=subject.words, place=place))


def rule_for(rules: list[Rule], thing: Thing) -> Rule | None:
    """A rule for the object beats one for its class, and a newer rule an older."""
    newest = {rule.subject: rule for rule in rules}
    return newest.get(thing.category) or newest.get(thing.kind.group or "")
