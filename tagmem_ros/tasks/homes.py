"""Where things belong: by the rules that were heard or declared, else by habit."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.meanings import meaning_among
from tagmem_ros.language.names import name_key, plain, singular, words
from tagmem_ros.language.resemblance import Resemblance
from tagmem_ros.language.thesaurus import Thesaurus
from tagmem_ros.language.variants import are_others, one_of, parts_of
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.place import Place
from tagmem_ros.store.entries import tag
from tagmem_ros.store.records import Source
from tagmem_ros.tasks.directives import StandingRule
from tagmem_ros.tasks.habits import AKIN, HABIT, PLACINGS, Habit, Habits, Placing, by_place, habits_in
from tagmem_ros.tasks.scopes import EXCLUDED, FAINT, MEMBER, Scopes, subject_of

# Ranks among the fits of rules. A thing's own habit is above its kind's, and a firm one above a class's rule.
FIRM_HABIT, OWN_HABIT, LIKENESS = 2.0, 0.999, 0.99
FIRM = 3  # placings
MAX_KNOWN = 64  # names of rules' subjects, and of things put somewhere, that a thing is compared with

# In terms of Resemblance:
CLASSED = 0.15  # is added for being of one class
TOLD, SIBLING = 0.1, -0.2  # for a rule, and for one that is about just one other thing
KIN = 0.1  # for each further thing of its class that was put there
ONCE = 0.15  # for the thing itself having been put there once
CLEAR, LEAD = 0.3, 0.1  # the least for a sure home, and its least lead over any other
NEAREST, ONLY = 0.05, 0.2  # the least for a guess among several homes, and at the only one


# The chance that a home is right:
RULED = 0.97  # by a rule for the thing itself
HABITUAL = 0.9  # by its own habit, or that of its household class
BY_ANALOGY = 0.7  # by the things whose names are most like its own, at best
HINTED = 0.45  # by less, at best


class Home(NamedTuple):
    """Where something may belong, and the rule or the placings that say so."""

    place: Place
    confidence: float
    source: Source
    stamp: float
    entries: tuple[int, ...]
    is_roomless: bool = False  # it is not known which room's furniture is meant


class _Reason(NamedTuple):
    rank: tuple[float, ...]
    confidence: float
    places: list[Place]  # more than one if the room is in doubt
    stamp: float
    entries: tuple[int, ...]
    source: Source = "action"
    score: float | None = None  # its resemblance, if it has its confidence from that


class Homes:
    """A specific rule beats a general one, and a newer one an older."""

    def __init__(self, beliefs: Beliefs, habits: Habits, thesaurus: Thesaurus) -> None:
        self._beliefs = beliefs
        self._habits = habits
        self._thesaurus = thesaurus
        self._scopes = Scopes(thesaurus)

    def sure(self) -> Callable[[str], Home | None]:
        """Gives each name's home, if that is sure. It is for one request, and reads the placings once."""
        reported = cache(self._habits.reported)

        @cache
        def home_of(name: str) -> Home | None:
            homes = self._of(name, (), 0.0, reported(0.0), may_look=self._habits.may_look)
            return homes[0] if homes and homes[0].confidence >= PARAMETERS.found else None

        return home_of

    def ruled(self, name: str) -> list[Home]:
        """By the rules that have its very name. It needs no model, and hardly any time."""
        places, keys, homes = self._beliefs.maps.places, {name_key(name), parts_of(name).key}, []
        for stamp, entry, rule in self._beliefs.directives.rules():
            if name_key(rule.object) in keys:
                tops = places.surfaces_named(rule.surface, rule.room)
                named = [Place(places.room_of(e), e.name) for e in tops] or [Place(rule.room, rule.surface)]
                homes += [Home(each, RULED / len(named), "action", stamp, (entry,)) for each in named]
        return homes[::-1]

    def of(
        self, name: str, origins: Sequence[str] = (), since: float = 0.0, *, may_look: bool = False
    ) -> list[Home]:
        """The likeliest first. `origins` are where the query says that it is."""
        return self._of(name, origins, since, self._habits.reported(since), may_look=may_look)

    def _of(
        self, name: str, origins: Sequence[str], since: float, placings: list[Placing], *, may_look: bool
    ) -> list[Home]:
        """The image model is asked, first about words and then about pictures, only while that is open."""
        name = one_of(name)
        if not origins:
            origins = [part for hop in self._reported(name) for part in hop.place if part]
        rules = self._rules_for(name, since)
        placings = [each for each in placings if not are_others(name, each.object)]
        reasons = self._reasons(name, origins, rules, placings, None)
        if may_look and not (reasons and reasons[0].rank[0] > 1) and (alike := self._thesaurus.resemblance):
            reasons = self._reasons(name, origins, rules, placings, alike)
            best = reasons[0] if reasons else None
            if not (best and best.confidence >= PARAMETERS.found and best.rank[0] >= OWN_HABIT):
                placings += self._habits.by_sight(name, since)
                reasons = self._reasons(name, origins, rules, placings, alike)
        homes: dict[tuple[str, ...], Home] = {}
        for _, confidence, places, stamp, entries, source, _ in reasons:
            for place in places:
                is_roomless = len(places) > 1 or not place.room
                chance = (min(confidence, HINTED) if homes or is_roomless else confidence) / len(places)
                homes.setdefault(place.key, Home(place, chance, source, stamp, entries, is_roomless))
        return list(homes.values())

    def _rules_for(self, name: str, since: float) -> list[StandingRule]:
        """Beside a rule for its very name the others are only alternatives, so the latest of them do."""
        key, rules = (
            name_key(name),
            [each for each in self._beliefs.directives.rules() if each.stamp >= since],
        )
        own = [each for each in rules if name_key(each.rule.object) == key]
        rules = list(dict.fromkeys(own + rules[-MAX_KNOWN:])) if own else rules
        return [each for each in rules if not are_others(name, each.rule.object)]

    def _reasons(
        self,
        name: str,
        origins: Sequence[str],
        rules: list[StandingRule],
        placings: list[Placing],
        alike: Resemblance | None,
    ) -> list[_Reason]:
        """The best first."""
        own = self._habits.own(name, placings)
        reasons = [_by_own(habit) for habit in habits_in(own) if len(habit.placings) >= HABIT]
        if alike:
            subjects = self._shortlist(name, [subject_of(each.rule.object) for each in reversed(rules)])
            others = self._shortlist(name, [singular(each.object) for each in sorted(placings, reverse=True)])
            scores = {
                subject: alike.between(plain(name), subject)
                + (SIBLING if self._scopes.is_one_thing(subject) else TOLD)
                for subject in subjects
            }
            reasons += self._by_likeness(name, placings, set(own), set(others), alike, has_rules=bool(rules))
        else:
            scores = {}
            reasons += map(_by_kind, self._habits.of_kind(name, placings, own))
        reasons += self._by_rules(name, origins, rules, placings, scores)
        return _weighed(sorted(reasons, key=lambda reason: reason.rank, reverse=True))

    def _shortlist(self, name: str, names: list[str]) -> list[str]:
        """Each costs the image model a tenth of a second, once. So of many, those of its class go first."""
        names = list(dict.fromkeys(names))
        if len(names) > MAX_KNOWN:
            names.sort(key=lambda other: self._thesaurus.kinds.likeness(name, other) < AKIN)
        return names[:MAX_KNOWN]

    def _by_likeness(
        self,
        name: str,
        placings: list[Placing],
        own: set[Placing],
        known: set[str],
        alike: Resemblance,
        *,
        has_rules: bool,
    ) -> Iterator[_Reason]:
        likeness = self._thesaurus.kinds.likeness
        for here in by_place([each for each in placings if each in own or singular(each.object) in known]):
            names = [singular(each.object) for each in here if each not in own]
            score, nearest = alike.to_some(plain(name), names) if names else (0.0, [])
            if has_rules:  # those gain by their classes too
                akin = sorted((likeness(name, each) for each in names), reverse=True)
                score += KIN * sum(akin[1:FIRM])
            shown = [each for each in here if each in own or singular(each.object) in nearest]
            score = max(score + ONCE, CLEAR) if any(each in own for each in here) else score
            alikes = [each for each in shown if alike.between(plain(name), singular(each.object)) >= ONLY]
            kin = sum(each in own or likeness(name, singular(each.object)) >= MEMBER for each in alikes)
            chance = HABITUAL if kin >= HABIT else BY_ANALOGY if len(alikes) >= HABIT else HINTED
            yield _by_placings(shown, (min(score, LIKENESS),), chance)._replace(score=score)

    def _by_rules(
        self,
        name: str,
        origins: Sequence[str],
        rules: list[StandingRule],
        placings: list[Placing],
        scores: dict[str, float],
    ) -> Iterator[_Reason]:
        """If it is of any rule's class, rules decide, and `scores` tell which one fits best."""
        kinds, places_named = self._thesaurus.kinds, cache(self._places_named)
        fits = {standing: self._scopes.fit(name, standing.rule.object) for standing in rules}
        classes = {
            subject_of(each.rule.object): each.stamp for each, fit in fits.items() if MEMBER <= fit <= 1
        }

        @cache
        def yields(kind: str) -> bool:
            """To a narrower class that holds it too, or to a newer rule for the same class."""
            return any(
                stamp > classes[kind] if kinds.is_same(other, kind) else kinds.is_narrower(other, kind)
                for other, stamp in classes.items()
            )

        for standing, fit in fits.items():
            rule, subject = standing.rule, subject_of(standing.rule.object)
            score = scores[subject] + CLASSED * fit if subject in scores and fit <= 1 else None
            if fit == EXCLUDED or (score is None and fit < FAINT):
                continue
            if fit > 1:
                level, sureness = fit, float(len(words(subject)))
            elif score is None:
                level, sureness = 1 if fit >= MEMBER else fit, fit > 0.75
            else:
                level, sureness = 1 if classes else min(score, LIKENESS), score
            from_there = 0 if not (rule.origin and origins) else 1 if _is_among(rule.origin, origins) else -1
            is_general = subject in classes and yields(subject)
            if fit >= MEMBER:
                chance = RULED if fit > 1 else HABITUAL
            else:
                is_analogy = score is not None and self._scopes.may_reach(name, rule.object)
                chance = BY_ANALOGY if is_analogy else min(level, HINTED)
            yield _Reason(
                rank=(level, from_there, not is_general, sureness, standing.stamp),
                confidence=chance,
                places=self._places_for(standing, places_named(rule.surface), placings),
                stamp=standing.stamp,
                entries=(standing.entry,),
                score=score if fit < MEMBER else None,
            )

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
                if placing.place.key == place.key
                and self._scopes.fit(singular(placing.object), rule.object) >= AKIN
            ]
            return sum(stamp >= standing.stamp for stamp in stamps), len(stamps), max(stamps, default=0.0)

        most_used = max(known, key=usage)
        return [most_used] if any(usage(most_used)) else known

    def _places_named(self, surface: str) -> list[Place]:
        """A container such as "the toy box" is wherever it is now."""
        if not surface:
            return []
        places = self._beliefs.maps.places
        containers = [] if places.surfaces_named(surface) else self._reported(surface)
        found = [Place(e.room, e.surface, e.state.name) for e in containers if e.surface and not e.held]
        if not found:
            names = self._beliefs.vocabulary.meaning(surface, "surf", self._thesaurus.meant).names
            found = [place for name in names for place in self._surfaces_named(name)]
        return list({place.key: place for place in found}.values())

    def _surfaces_named(self, name: str) -> list[Place]:
        """Each with its room: by the places, or else by the reports."""
        places = self._beliefs.maps.places
        listed = [Place(places.room_of(each), each.name) for each in places.surfaces_named(name)]
        if roomed := [place for place in listed if place.room]:
            return roomed
        met = self._beliefs.entries.tagged(tag("surf", name), 0, float("inf"), PLACINGS)
        return [Place(e.room, e.surface) for e in met if e.room and e.verb != "instruct"] or listed

    def _reported(self, name: str) -> list[Hop]:
        states = self._beliefs.states
        hops = [Track(states, state).now for state in states.current(name_key=name_key(name))]
        return [hop for hop in hops if hop.status in ("there", "held")]


def is_home(place: Place, home: Place) -> bool:
    spot = name_key(home.container or home.surface)
    is_on_it = not spot or spot in (name_key(place.container), name_key(place.surface))
    return is_on_it and place.agrees_with(Place(home.room)) and bool(spot or place.room)


def _by_own(habit: Habit) -> _Reason:
    level = FIRM_HABIT if len(habit.placings) >= FIRM and habit.share > 0.5 else OWN_HABIT
    return _by_placings(habit.placings, (level, habit.weight), HABITUAL if habit.share > 0.5 else HINTED)


def _by_kind(habit: Habit) -> _Reason:
    return _by_placings(
        habit.placings, (LIKENESS * habit.strength, habit.weight), HABITUAL * min(habit.strength / 0.7, 1)
    )


def _by_placings(placings: list[Placing], rank: tuple[float, ...], confidence: float) -> _Reason:
    """A habit is no surer than the placings that it takes to make one."""
    last, entries = placings[-1], tuple(placing.entry for placing in placings[-10:])
    confidence = min(confidence, *sorted(placing.recognised for placing in placings)[-HABIT:])
    return _Reason((*rank, last.stamp), confidence, [last.place], last.stamp, entries, last.source)


def _weighed(ranked: list[_Reason]) -> list[_Reason]:
    """A resemblance is sure if it is clear, and well ahead of those to other places. A faint one is none."""
    scores = {each.places[0].key: each.score for each in ranked[::-1] if each.score is not None}
    homes = {each.places[0].key for each in ranked}
    weighed = []
    for reason in ranked:
        if reason.score is None:
            weighed.append(reason)
        elif reason.score >= (NEAREST if len(homes) > 1 else ONLY):
            rival = max((score for key, score in scores.items() if key != reason.places[0].key), default=0.0)
            is_clear = reason.score >= max(CLEAR, rival + LEAD)
            weighed.append(reason if is_clear else reason._replace(confidence=min(reason.score, HINTED)))
    return weighed


def _is_among(phrase: str, names: Sequence[str]) -> bool:
    return bool(meaning_among(phrase, [plain(name) for name in names]).names)
