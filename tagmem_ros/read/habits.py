"""Habits: where such things keep being put, by the robot or by people, whether reported or only seen."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.observations import Place
from tagmem_ros.beliefs.states import MAX_TWINS
from tagmem_ros.facts.places import FLOOR
from tagmem_ros.facts.records import Source, Task
from tagmem_ros.language.meanings import meaning_among
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.read.linking import LIKELY
from tagmem_ros.read.search import Search
from tagmem_ros.read.thesaurus import Thesaurus

PLACINGS = 2000  # the latest that are looked at
HABIT = 2  # placings that make a habit
STRONG_HABIT = 3  # placings of the very thing that outweigh a rule for its class
AKIN = 0.15  # the least likeness for a placing to count towards a class's habit
FADING = 0.9  # what a placing counts beside the next newer one, so that a habit can change
RECOGNISED = 0.2  # the least confidence for a sighting to count as a placing


class Placing(NamedTuple):
    """Something was put somewhere, by the robot or a person."""

    stamp: float
    entry: int
    object: str
    place: Place
    source: Source


class Habit(NamedTuple):
    """The placings at one place of a thing, and of things like it."""

    placings: list[Placing]  # oldest first
    own: int  # how many were of the thing itself
    weight: float  # their number, less for the older and the less alike
    share: float  # of the weight of all places

    @property
    def is_firm(self) -> bool:
        return self.own >= STRONG_HABIT and self.share > 0.5

    @property
    def strength(self) -> float:
        """From 0 to 1. A single placing is a hint at most."""
        if len(self.placings) < HABIT:
            return 0.03
        return min(self.weight / (HABIT + 1), 1.0) * (0.5 + self.share / 2)

    @property
    def confidence(self) -> float:
        return 0.8 if self.is_firm or (self.own >= HABIT and self.share > 0.6) else 0.85 * self.strength


class Habits:
    def __init__(self, beliefs: Beliefs, search: Search, thesaurus: Thesaurus) -> None:
        self._beliefs = beliefs
        self._search = search
        self._thesaurus = thesaurus

    def reported(self, since: float) -> list[Placing]:
        """A model's stand in for want of the robot's. What was put somewhere on request shows no habit."""
        errands = {
            (name_key(task.object), name_key(task.target))
            for _, _, task in self._beliefs.directives.since(0.0, Task)
            if isinstance(task, Task)
        }
        states = self._beliefs.states
        named = [state for state in states.placings(PLACINGS, by_model=False) if state.name]
        return [
            Placing(state.stamp, state.entry, state.name, state.place, state.source)
            for state in named or states.placings(PLACINGS, by_model=True)
            if state.name and any(state.place) and state.stamp >= since
            if (name_key(state.name), name_key(state.container or state.surface)) not in errands
        ]

    def seen(self, name: str, since: float) -> Iterator[Placing]:
        """Each time that such a thing turned up on a surface, with no report that names it."""
        found = self._search.with_sight(self._search.named(name, MAX_TWINS), name, since)
        least = max([RECOGNISED, *(0.55 * each.looks for each in found)])
        for each in (each for each in found if each.looks >= least):
            stays = [hop for hop in reversed(each.track.recent) if hop.status == "there"]
            for before, hop in zip([None, *stays], stays, strict=False):
                is_unreported = hop.source == "vision" or (hop.verb == "place" and not hop.state.name)
                if is_unreported and hop.surface not in ("", FLOOR) and hop.stamp >= since:
                    has_arrived = hop.verb == "place" or (
                        not before.place.agrees_with(hop.place)
                        if before
                        else self._search.novelty(each) >= LIKELY
                    )
                    if has_arrived:
                        yield Placing(hop.stamp, hop.entry, name, hop.place, "vision")

    def of(self, name: str, placings: list[Placing]) -> list[Habit]:
        names = sorted({plain(placing.object) for placing in placings})
        meaning = meaning_among(name, names, self._thesaurus.meant)
        same = set(meaning.names if meaning.sure else ())
        likeness = {
            each: 1.0 if each in same else self._thesaurus.kinds.likeness(name, each) for each in names
        }
        by_place: dict[tuple[str, ...], list[Placing]] = defaultdict(list)
        for placing in sorted(placings):
            if likeness[plain(placing.object)] >= AKIN:
                by_place[placing.place.key].append(placing)
        weights = [
            sum(likeness[plain(placing.object)] * FADING**age for age, placing in enumerate(reversed(here)))
            for here in by_place.values()
        ]
        return [
            Habit(here, sum(plain(placing.object) in same for placing in here), weight, weight / sum(weights))
            for here, weight in zip(by_place.values(), weights, strict=True)
            if len(here) >= HABIT or weight >= 0.5
        ]
