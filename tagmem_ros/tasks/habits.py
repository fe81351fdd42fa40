"""Habits: where such things keep being put, by the robot or by people, whether reported or only seen."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.lexicon import is_portable
from tagmem_ros.language.meanings import meaning_among
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.thesaurus import Thesaurus
from tagmem_ros.objects.candidates import LIKELY, Candidate
from tagmem_ros.objects.identify import Identifier
from tagmem_ros.objects.observations import CONTAINER, State
from tagmem_ros.objects.states import MAX_TWINS, carried
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.places.place import Place
from tagmem_ros.store.places import FLOOR
from tagmem_ros.store.records import Source, Task

PLACINGS = 2000  # the latest that are looked at
UNNAMED = 200  # and those of them that are named by sight
HABIT = 2  # placings that make a habit
AKIN = 0.15  # the least likeness for a placing to count towards a class's habit
FADING = 0.9  # what a placing counts beside the next newer one, so that a habit can change
ERRAND = 2 * 86400.0  # seconds before the oldest placing, from which requests are read
RECOGNISED = 0.2  # the least confidence for a sighting to count as a placing


class Placing(NamedTuple):
    """Something was put somewhere, by the robot or a person."""

    stamp: float
    entry: int
    object: str
    place: Place
    source: Source
    recognised: float = 1.0  # the chance that it was that object


class Habit(NamedTuple):
    """The placings at one place of a thing itself, or of things like it."""

    placings: list[Placing]  # oldest first
    weight: float  # their number, less for the older and the less alike
    share: float  # of the weight of all places

    @property
    def strength(self) -> float:
        """From 0 to 1. A single placing is a hint at most."""
        if len(self.placings) < HABIT:
            return 0.03
        return min(self.weight / (HABIT + 1), 1.0) * (0.5 + self.share / 2)


class Habits:
    def __init__(self, beliefs: Beliefs, identifier: Identifier, thesaurus: Thesaurus) -> None:
        self._beliefs = beliefs
        self._identifier = identifier
        self._thesaurus = thesaurus

    @property
    def may_look(self) -> bool:
        return self._identifier.may_look

    def reported(self, since: float) -> list[Placing]:
        """A model's stand in for want of the robot's."""
        states = self._beliefs.states
        named = [state for state in states.placings(PLACINGS, by_model=False) if state.name]
        placings = [
            Placing(state.stamp, state.entry, name, place, state.source)
            for state in named or states.placings(PLACINGS, by_model=True)
            if state.stamp >= since and (name := state.known_as) and any(place := state.place)
            if not (state.actor and self._was_corrected(state))
        ]
        return self._unasked(placings)

    def by_sight(self, name: str, since: float) -> list[Placing]:
        """The unreported placings of such a thing, and the robot's unnamed ones of any other."""
        noted = {each.entry for each in self._beliefs.states.placings(PLACINGS, by_model=True)}
        own = [each for each in self._seen(name, since) if each.entry not in noted]
        entries = {each.entry for each in own}
        return self._unasked(own + [each for each in self._unnamed(since) if each.entry not in entries])

    def _unasked(self, placings: list[Placing]) -> list[Placing]:
        """What was put somewhere on request shows no habit."""
        since = min((each.stamp for each in placings), default=math.inf) - ERRAND
        tasks = [task for _, _, task in self._beliefs.directives.since(since, Task) if isinstance(task, Task)]
        errands = {(name_key(task.object), name_key(task.target)) for task in tasks}
        errands |= {
            (name_key(each.object), name_key(CONTAINER)) for each in tasks if is_portable(each.target)
        }
        return [
            each
            for each in placings
            if (name_key(each.object), name_key(each.place.container or each.place.surface)) not in errands
        ]

    def _unnamed(self, since: float) -> Iterator[Placing]:
        """The robot's placings that name nothing, each under the name that its object's looks suggest."""
        states = self._beliefs.states
        placed = [each for each in states.placings(UNNAMED, by_model=False) if not each.name]
        for state in (each for each in placed if each.surface and each.stamp >= since):
            name, chance = self._identifier.label(Track(states, state))
            if chance >= RECOGNISED:
                place = carried(state, list(states.containers(state, state.moment))).place
                yield Placing(state.stamp, state.entry, name, place, "vision", chance)

    def _was_corrected(self, state: State) -> bool:
        following = self._beliefs.states.get(state.next)
        return bool(following and not following.arrives and not following.place.agrees_with(state.place))

    def _seen(self, name: str, since: float) -> Iterator[Placing]:
        """Each time that such a thing turned up on a surface, with no report that names it."""
        found = self._identifier.with_sight(self._identifier.named(name, MAX_TWINS), name, since)
        found = [each for each in found if not each.track.state.is_stray]
        least = max([RECOGNISED, *(0.55 * each.looks for each in found)])
        counted: list[Hop] = []
        for each in sorted((each for each in found if each.chance >= least), key=lambda each: -each.chance):
            for hop in self._unreported_arrivals(each, since):
                if not any(_coincide(hop, other) for other in counted):
                    counted.append(hop)
                    yield Placing(hop.stamp, hop.entry, name, hop.place, "vision", each.chance)

    def _unreported_arrivals(self, found: Candidate, since: float) -> Iterator[Hop]:
        stays = [hop for hop in reversed(found.track.recent) if hop.status == "there"]
        for before, hop in zip([None, *stays], stays, strict=False):
            is_unreported = hop.source == "vision" or (
                hop.verb == "place" and not hop.state.name and hop.source != "model"
            )
            if not is_unreported or hop.surface in ("", FLOOR) or hop.stamp < since:
                continue
            if hop.verb == "place" or (
                not before.place.agrees_with(hop.place) if before else self._is_new(found, hop)
            ):
                yield hop

    def _is_new(self, found: Candidate, hop: Hop) -> bool:
        look = found.track.appearance_at(hop)
        return bool(look and self._beliefs.views.novelty(hop.state.cell, hop.stamp, look) >= LIKELY)

    def own(self, name: str, placings: list[Placing]) -> list[Placing]:
        """Those of the thing itself, by any name for it."""
        objects = {each: plain(each) for each in {placing.object for placing in placings}}
        meaning = meaning_among(name, sorted(set(objects.values())), self._thesaurus.meant)
        return [each for each in placings if objects[each.object] in meaning.names] if meaning.sure else []

    def of_kind(self, name: str, placings: list[Placing], own: list[Placing]) -> list[Habit]:
        """By the things of its household class."""
        likeness = {each.object: 1.0 for each in own}
        for other in {each.object for each in placings} - likeness.keys():
            likeness[other] = self._thesaurus.kinds.likeness(name, plain(other))
        akin = [each for each in placings if likeness[each.object] >= AKIN]
        return habits_in(akin, lambda each: likeness[each.object])


def _coincide(one: Hop, other: Hop) -> bool:
    """What lies in one spot at one time came by one placing, though it may have a box for each part."""
    here, there = one.state.position, other.state.position
    is_one_spot = here and there and math.dist(here, there) <= min(one.state.radius, other.state.radius) / 2
    return bool(is_one_spot) and one.stamp <= other.until and other.stamp <= one.until


def by_place(placings: list[Placing]) -> list[list[Placing]]:
    """Each oldest first."""
    places: dict[tuple[str, ...], list[Placing]] = defaultdict(list)
    for placing in sorted(placings):
        places[placing.place.key].append(placing)
    return list(places.values())


def habits_in(placings: list[Placing], weigh: Callable[[Placing], float] = lambda _: 1.0) -> list[Habit]:
    places = by_place(placings)
    weights = [sum(weigh(each) * FADING**age for age, each in enumerate(reversed(here))) for here in places]
    return [
        Habit(here, weight, weight / sum(weights))
        for here, weight in zip(places, weights, strict=True)
        if len(here) >= HABIT or weight >= 0.5
    ]
