"""Where things belong: by the rules that were heard or declared, else by habit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.entries import tag
from tagmem_ros.beliefs.observations import Place
from tagmem_ros.beliefs.rules import StandingRule, standing_rules
from tagmem_ros.beliefs.tracks import Hop, Track
from tagmem_ros.facts.records import Source
from tagmem_ros.language.meanings import meaning_among
from tagmem_ros.language.names import name_key, plain, singular
from tagmem_ros.read.answers import SURE, Finding, Match
from tagmem_ros.read.evidence import Evidence
from tagmem_ros.read.habits import AKIN, PLACINGS, Habit, Habits, Placing
from tagmem_ros.read.thesaurus import Thesaurus

# How well a rule's subject fits a thing. Up to 1, it is the thing's membership of that class.
FAINT, MEMBER, COVERED, NAMED = 0.04, 0.5, 3.0, 4.0
FIRM_HABIT = 2.0  # ranks among those: above a rule for a class, below one for the thing itself
UNSURE = 0.45


class _Reason(NamedTuple):
    rank: tuple[float, ...]
    confidence: float
    places: list[Place]  # more than one if the room is in doubt
    stamp: float
    entries: tuple[int, ...]
    source: Source = "action"


class Belongs:
    """A specific rule beats a general one, and a newer one an older."""

    def __init__(self, beliefs: Beliefs, evidence: Evidence, habits: Habits, thesaurus: Thesaurus) -> None:
        self._beliefs = beliefs
        self._evidence = evidence
        self._habits = habits
        self._thesaurus = thesaurus
        self._fit = lru_cache(maxsize=16384)(self._fit_of)

    def find(self, name: str, origins: Sequence[str], since: float, spare: int, *, may_look: bool) -> Finding:
        """Its home, and up to `spare` alternatives. `origins` are where the query says it is.

        Pictures are searched only if words leave it open.
        """
        name = singular(name)
        if not origins:
            origins = [part for hop in self._reported(name) for part in hop.place if part]
        placings = self._habits.reported(since)
        by_rules = list(self._by_rules(name, origins, since, placings))
        reasons = by_rules + list(map(_by_habit, self._habits.of(name, placings)))
        if may_look and not any(reason.confidence >= SURE for reason in reasons):
            placings += self._habits.seen(name, since)
            reasons = by_rules + list(map(_by_habit, self._habits.of(name, placings)))
        if not reasons:
            return Finding([], [], f"No rule or habit tells where the {name} belongs.")
        reasons.sort(key=lambda reason: reason.rank, reverse=True)
        matches: dict[tuple[str, ...], Match] = {}
        for reason in reasons:
            for place in reason.places:
                if place.key not in matches and len(matches) <= spare:
                    matches[place.key] = self._match(name, reason, place, is_best=reason is reasons[0])
        best, *others = matches.values()
        is_roomless = len(reasons[0].places) > 1 or not best.room
        return Finding([best], others, f"It is not known which room the {name} goes in." * is_roomless)

    def _by_rules(
        self, name: str, origins: Sequence[str], since: float, placings: list[Placing]
    ) -> Iterator[_Reason]:
        rules = [standing for standing in standing_rules(self._beliefs.directives) if standing.stamp >= since]
        fits = {standing: self._fit(name, standing.rule.object) for standing in rules}
        classes = Counter(standing.rule.object for standing, fit in fits.items() if MEMBER <= fit <= 1)
        is_narrower, places_named = self._thesaurus.kinds.is_narrower, cache(self._places_named)
        narrowness = cache(
            lambda kind: sum(count for other, count in classes.items() if is_narrower(kind, other))
        )
        for standing, fit in fits.items():
            if fit < FAINT:
                continue
            rule = standing.rule
            # Among classes that hold it, the narrower goes before the surer.
            level = 1 if MEMBER <= fit <= 1 else fit
            from_there = 0 if not (rule.origin and origins) else 1 if _is_among(rule.origin, origins) else -1
            yield _Reason(
                rank=(
                    level,
                    from_there,
                    narrowness(rule.object) if fit <= 1 else 0,
                    fit > 0.75,
                    standing.stamp,
                ),
                confidence=min(0.95, 0.35 + 0.6 * fit) if fit >= MEMBER else min(fit, UNSURE),
                places=self._places_for(standing, places_named(rule.surface), placings),
                stamp=standing.stamp,
                entries=(standing.entry,),
            )

    def _fit_of(self, name: str, subject: str) -> float:
        """A name is covered by another word for it, and "red mug" by "mug"."""
        if name_key(name) == name_key(subject):
            return NAMED
        kinds = self._thesaurus.kinds
        is_covered = meaning_among(subject, [plain(name)], self._thesaurus.meant).names or _is_among(
            name, [subject]
        )
        return COVERED if is_covered and not kinds.is_class(subject) else kinds.membership(name, subject)

    def _places_for(self, standing: StandingRule, named: list[Place], placings: list[Placing]) -> list[Place]:
        """A rule without a room takes it from where such things were put, or from the only such surface."""
        rule = standing.rule
        room = next(iter(self._beliefs.vocabulary.meaning(rule.room, "room").names), rule.room)
        known = [place for place in named if place.agrees_with(Place(room))]
        if len(known) <= 1:
            return [known[0]._replace(room=known[0].room or room)] if known else [Place(room, rule.surface)]

        def usage(place: Place) -> tuple[int, int, float]:
            stamps = [
                placing.stamp
                for placing in placings
                if placing.place.key == place.key and self._fit(singular(placing.object), rule.object) >= AKIN
            ]
            return sum(stamp >= standing.stamp for stamp in stamps), len(stamps), max(stamps, default=0.0)

        most_used = max(known, key=usage)
        return [most_used] if any(usage(most_used)) else known

    def _places_named(self, surface: str) -> list[Place]:
        """A container such as "the toy box" is wherever it is now."""
        if not surface:
            return []
        places = self._beliefs.whereabouts.places
        containers = [] if places.surfaces_named(surface) else self._reported(surface)
        found = [
            Place(hop.room, hop.surface, hop.state.name) for hop in containers if hop.surface and not hop.held
        ]
        names = (
            () if found else self._beliefs.vocabulary.meaning(surface, "surf", self._thesaurus.meant).names
        )
        for name in names:
            listed = [Place(places.room_of(each), each.name) for each in places.surfaces_named(name)]
            met = self._beliefs.entries.tagged(tag("surf", name), 0, float("inf"), PLACINGS)
            found += (
                [place for place in listed if place.room]
                or [Place(e.room, e.surface) for e in met if e.room and e.verb != "instruct"]
                or listed
            )
        return list({place.key: place for place in found}.values())

    def _reported(self, name: str) -> list[Hop]:
        states = self._beliefs.states
        hops = [Track(states, state).now for state in states.current(name_key=name_key(name))]
        return [hop for hop in hops if hop.status in ("there", "held")]

    def _match(self, name: str, reason: _Reason, place: Place, *, is_best: bool) -> Match:
        is_plain = is_best and len(reason.places) == 1 and place.room
        confidence = reason.confidence if is_plain else min(reason.confidence, UNSURE) / len(reason.places)
        return replace(
            self._evidence.destination(place),
            object=name,
            confidence=confidence,
            source=reason.source,
            stamp=reason.stamp,
            entries=reason.entries,
        )


def _by_habit(habit: Habit) -> _Reason:
    last = habit.placings[-1]
    level = FIRM_HABIT if habit.is_firm else 0.99 * habit.strength + 0.001 * habit.own
    entries = tuple(placing.entry for placing in habit.placings[-10:])
    return _Reason(
        (level, habit.weight, last.stamp), habit.confidence, [last.place], last.stamp, entries, last.source
    )


def _is_among(phrase: str, names: Sequence[str]) -> bool:
    return bool(meaning_among(phrase, [plain(name) for name in names]).names)
