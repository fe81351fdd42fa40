"""Where things belong: by the rules that were heard or declared, else by where such things keep being put."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.entries import tag
from tagmem_ros.beliefs.hops import Place
from tagmem_ros.beliefs.rules import StandingRule, standing_rules
from tagmem_ros.beliefs.vocabulary import Synonyms, meaning_among
from tagmem_ros.facts.records import Source, Task
from tagmem_ros.language.names import name_key, plain, singular
from tagmem_ros.models.kinds import Kinds
from tagmem_ros.read.answers import Match
from tagmem_ros.read.evidence import Evidence
from tagmem_ros.read.tracked import Finding

PLACINGS = 2000  # the latest that are looked at
HABIT = 2  # placings that make a habit
STRONG_HABIT = 3  # placings of the very thing that outweigh a rule for its class
AKIN = 0.15  # the least likeness for a placing to count towards a class's habit
FAINT = 0.04  # the least membership for a rule to be offered at all
UNSURE = 0.45


class Placing(NamedTuple):
    """Something was put somewhere, by the robot or a person."""

    stamp: float
    entry: int
    object: str
    place: Place
    source: Source


class _Reason(NamedTuple):
    rank: tuple[float, ...]
    confidence: float
    places: list[Place]  # more than one if the room is in doubt
    stamp: float
    entries: tuple[int, ...]
    source: Source = "action"


class Belongs:
    """A specific rule beats a general one, and a newer one an older."""

    def __init__(self, beliefs: Beliefs, evidence: Evidence, kinds: Callable[[], Kinds]) -> None:
        self._beliefs = beliefs
        self._evidence = evidence
        self._kinds = kinds

    def find(
        self,
        name: str,
        origins: Sequence[str],
        since: float,
        seen: Sequence[Placing],
        synonyms: Synonyms | None,
    ) -> Finding:
        """`origins` are where the thing is now, and `seen` are placings that only pictures show."""
        name = singular(name)
        placings = [placing for placing in (*self._placings(), *seen) if placing.stamp >= since]
        rules = [rule for rule in standing_rules(self._beliefs.directives) if rule.stamp >= since]
        reasons = [
            *self._by_rules(name, origins, rules, placings, synonyms),
            *self._by_habit(name, placings, synonyms),
        ]
        reasons.sort(key=lambda reason: reason.rank, reverse=True)
        matches: dict[tuple[str, ...], Match] = {}
        for index, reason in enumerate(reasons):
            for place in reason.places:
                matches.setdefault(place.key, self._match(name, reason, place, is_best=index == 0))
        best, *others = [*matches.values()] or [None]
        if best is None:
            return Finding([], [], f"No rule or habit tells where the {name} belongs.")
        doubt = (
            f"The rule for the {name} does not say which room."
            if len(reasons[0].places) > 1 or not best.room
            else ""
        )
        return Finding([best], [match for match in others if match], doubt)

    def _by_rules(
        self,
        name: str,
        origins: Sequence[str],
        rules: list[StandingRule],
        placings: list[Placing],
        synonyms: Synonyms | None,
    ) -> list[_Reason]:
        fits = {standing: self._fit(name, standing.rule.object, synonyms) for standing in rules}
        sure = [standing.rule.object for standing, fit in fits.items() if 0.5 <= fit <= 1]
        reasons = []
        for standing, fit in fits.items():
            rule = standing.rule
            if fit < FAINT:
                continue
            narrower_than = (
                sum(self._kinds().is_narrower(rule.object, other) for other in sure) if fit <= 1 else 0
            )
            from_there = 0 if not (rule.origin and origins) else 1 if _is_among(rule.origin, origins) else -1
            # Among classes that surely hold it, how surely does not matter, but a stretch loses to a plain fit.
            level = 1 + fit if fit > 1 else 1 if fit >= 0.5 else fit
            rank = (level, from_there, narrower_than, fit > 0.75, standing.stamp)
            places = self._places_for(standing, placings, synonyms)
            confidence = min(0.95, 0.35 + 0.6 * fit) if fit >= 0.5 else min(fit, UNSURE)
            reasons.append(_Reason(rank, confidence, places, standing.stamp, (standing.entry,)))
        return reasons

    def _fit(self, name: str, subject: str, synonyms: Synonyms | None) -> float:
        """3 for the very name, 2 for one that covers it, as "mug" does "red mug"; else its class membership."""
        if name_key(name) == name_key(subject):
            return 3
        if _is_same(name, subject, synonyms) and not self._kinds().is_class(subject):
            return 2
        return self._kinds().membership(name, subject)

    def _by_habit(self, name: str, placings: list[Placing], synonyms: Synonyms | None) -> list[_Reason]:
        names = {plain(placing.object) for placing in placings}
        meaning = meaning_among(name, sorted(names), synonyms)
        same = set(meaning.names if meaning.sure else ())
        likeness = {other: 1.0 if other in same else self._kinds().likeness(name, other) for other in names}
        at_place: dict[tuple[str, ...], list[Placing]] = defaultdict(list)
        for placing in placings:
            if likeness[plain(placing.object)] >= AKIN:
                at_place[placing.place.key].append(placing)
        weights = {key: _weight(here, likeness) for key, here in at_place.items()}
        reasons = []
        for key, here in at_place.items():
            own = sum(plain(placing.object) in same for placing in here)
            share = weights[key] / sum(weights.values())
            if len(here) >= HABIT or weights[key] >= 0.5:
                strength = (
                    min(weights[key] / (HABIT + 1), 1.0) * (0.5 + share / 2) if len(here) >= HABIT else 0.03
                )
                level = 2 if own >= STRONG_HABIT and share > 0.5 else 0.99 * strength + 0.001 * own
                confidence = 0.8 if level == 2 or (own >= HABIT and share > 0.6) else 0.85 * strength
                last = max(here)
                entries = tuple(placing.entry for placing in sorted(here)[-10:])
                reasons.append(
                    _Reason(
                        (level, weights[key], last.stamp),
                        confidence,
                        [last.place],
                        last.stamp,
                        entries,
                        last.source,
                    )
                )
        return reasons

    def _placings(self) -> list[Placing]:
        """What was put somewhere on request shows no habit."""
        asked = [
            said for said in self._beliefs.directives.since(0.0, Task) if isinstance(said.directive, Task)
        ]
        errands = {
            (name_key(task.object), name_key(task.target)) for _, _, task in asked if isinstance(task, Task)
        }
        reported = [hop for hop in self._beliefs.hops.placings(PLACINGS) if hop.object]
        return [
            Placing(hop.stamp, hop.entry, hop.object, hop.place, hop.source)
            for hop in reported or self._beliefs.guesses.placings(PLACINGS)
            if any(hop.place)
            and hop.object
            and (name_key(hop.object), name_key(hop.container or hop.surface)) not in errands
        ]

    def _places_for(
        self, standing: StandingRule, placings: list[Placing], synonyms: Synonyms | None
    ) -> list[Place]:
        """A rule without a room takes it from where such things were put, or from the only such surface."""
        rule = standing.rule
        room = next(iter(self._beliefs.vocabulary.meaning(rule.room, "room").names), rule.room)
        known = [
            place for place in self._places_named(rule.surface, synonyms) if place.agrees_with(Place(room))
        ]
        if len(known) <= 1:
            return [known[0]._replace(room=known[0].room or room)] if known else [Place(room, rule.surface)]
        used = [
            (placing.stamp >= standing.stamp, placing.stamp, place)
            for placing in placings
            for place in known
            if place.key == placing.place.key
            and self._fit(singular(placing.object), rule.object, synonyms) >= AKIN
        ]
        if used:
            return [max(known, key=lambda place: _usage(place, used))]
        return known

    def _places_named(self, surface: str, synonyms: Synonyms | None) -> list[Place]:
        if not surface:
            return []
        containers = [
            hop for hop in self._beliefs.hops.named(surface) if hop.surface and not (hop.missing or hop.held)
        ]
        places = self._beliefs.whereabouts.places
        found = [
            Place(hop.room, hop.surface, hop.object)
            for hop in containers
            if not places.surfaces_named(surface)
        ]
        for name in () if found else self._beliefs.vocabulary.meaning(surface, "surf", synonyms).names:
            listed = [Place(places.room_of(each), each.name) for each in places.surfaces_named(name)]
            met = self._beliefs.entries.tagged(tag("surf", name), 0, float("inf"), PLACINGS)
            found += (
                [place for place in listed if place.room]
                or [Place(e.room, e.surface) for e in met if e.room and e.verb != "instruct"]
                or listed
            )
        return list({place.key: place for place in found}.values())

    def _match(self, name: str, reason: _Reason, place: Place, *, is_best: bool) -> Match:
        is_plain = is_best and len(reason.places) == 1 and place.room
        confidence = reason.confidence if is_plain else min(reason.confidence, UNSURE) / len(reason.places)
        match = Match(
            object=name, confidence=confidence, source=reason.source, stamp=reason.stamp, **place._asdict()
        )
        return self._located(replace(match, entries=reason.entries), place)

    def _located(self, match: Match, place: Place) -> Match:
        """With the picture and viewpoint of the last time that the robot was there."""
        for hop in self._beliefs.hops.at(place.room, place.surface):
            if hop.verb == "place" and not hop.actor:
                there = self._evidence.match(hop, 0.0)
                return replace(
                    match, image_id=there.image_id, viewpoint=there.viewpoint, position=there.position,
                    position_radius=there.position_radius, map_id=there.map_id,
                )  # fmt: skip
        return replace(match, map_id=self._beliefs.whereabouts.places.map)


def _weight(placings: list[Placing], likeness: dict[str, float]) -> float:
    """Newer placings count a little more, so that a habit can change."""
    newest_first = sorted(placings, reverse=True)
    return sum(likeness[plain(placing.object)] * 0.9**age for age, placing in enumerate(newest_first))


def _usage(place: Place, used: list[tuple[bool, float, Place]]) -> tuple[int, int, float]:
    here = [(is_after, stamp) for is_after, stamp, where in used if where == place]
    return sum(is_after for is_after, _ in here), len(here), max((stamp for _, stamp in here), default=0.0)


def _is_same(name: str, subject: str, synonyms: Synonyms | None) -> bool:
    return bool(
        meaning_among(subject, [plain(name)], synonyms).names or meaning_among(name, [plain(subject)]).names
    )


def _is_among(place: str, origins: Sequence[str]) -> bool:
    return bool(meaning_among(place, [plain(origin) for origin in origins]).names)
