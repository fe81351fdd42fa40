"""Find by sight: what the pictures add to the robot's reports, and where they overrule them."""

from dataclasses import replace
from typing import NamedTuple

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.hops import Hop, Place
from tagmem_ros.beliefs.vocabulary import Synonyms, is_at, meaning_among
from tagmem_ros.language.names import is_plural, plain
from tagmem_ros.language.queries import Item, Query
from tagmem_ros.read.answers import Match
from tagmem_ros.read.evidence import Evidence
from tagmem_ros.read.tracked import SURE, Finding
from tagmem_ros.vision.checks import LAG, Verdict
from tagmem_ros.vision.description import noun_of
from tagmem_ros.vision.stays import Stay
from tagmem_ros.vision.trails import LIKELY, Trail, confidence_of, previous_stay
from tagmem_ros.vision.vision import Vision

GUESS = 0.04  # the confidence below which a sighting is only an alternative
ALL_OF = (GUESS, 0.2, 0.8)  # and the least for the first, second and each further one of "all"
TWIN = 0.9  # and for a second one at the same place

# What is left of a match's confidence, or of its rank, if:
DISPUTED = 0.3  # the pictures dispute its report
ELSEWHERE = 0.5  # it is not where the query says
UNMOVED = 0.3  # the query says that it was moved, and nothing shows that
OTHER_MOVER = 0.8  # it was moved, but seemingly not by whom the query says
LEFT = 0.05  # it was seen somewhere else since


class _Candidate(NamedTuple):
    rank: float
    match: Match


class Seen:
    def __init__(self, beliefs: Beliefs, vision: Vision, evidence: Evidence, synonyms: Synonyms) -> None:
        self._beliefs = beliefs
        self._vision = vision
        self._evidence = evidence
        self._synonyms = synonyms

    def revise(self, reported: Finding, item: Item, query: Query, since: float) -> Finding:
        """The answer from reports and pictures together."""
        trails = self._vision.trails(item.name, since)
        if not trails:
            return reported
        meaning = self._beliefs.vocabulary.meaning(item.name, "track", self._synonyms)
        tracks = [hop for name in meaning.names + meaning.wider for hop in self._vision.doubts.tracks(name)]
        verdicts = self._vision.checks.verdicts(tracks, trails)
        by_instance = {verdict.hop.instance: verdict for verdict in verdicts}
        candidates = []
        for order, match in enumerate(reported.matches + reported.alternatives):
            # Reports keep their order, and go before what was only seen.
            for rank, revised in self._reported(match, by_instance.get(match.instance), query):
                candidates.append(_Candidate(rank * (2 - order / 100), revised))
        for trail in trails:
            if not any(trail is verdict.trail for verdict in verdicts):
                candidates += self._only_seen(noun_of(item.name), trail, query)
        ranked = [match for _, match in sorted(candidates, key=lambda each: each.rank, reverse=True)]
        matches = _choose(ranked, item, is_pair=any(is_plural(name.split()[-1]) for name in meaning.names))
        finding = Finding(matches, _one_a_place(ranked, skip=matches))
        if item.count and 0 < len(matches) < item.count:
            return finding._replace(note=f"Only {len(matches)} of {item.count} {item.name} are known.")
        disputes = [_dispute(verdict.hop) for verdict in verdicts if verdict.outcome != "stands"]
        return finding if finding.is_sure else finding._replace(note=next(iter(disputes), reported.note))

    def whatever(self, reported: Finding, query: Query, since: float) -> Finding:
        """For "what is on the desk?" and "what did you move?": the reported things, and those only seen."""
        places, matches = self._beliefs.whereabouts.places, list(reported.matches)
        for surface in places.surfaces if query.when == "now" and not query.came_from else ():
            place = Place(places.room_of(surface), surface.name)
            if not all(is_at(place, said) for said in query.at):
                continue
            known = [plain(match.object) for match in reported.matches if match.place.agrees_with(place)]
            for name, stay in self._vision.things_on(surface, since):
                confidence = stay.confidence * (1 - stay.gone)
                mover = "robot" if self._unnamed_placing(stay) else "other" if stay.new >= LIKELY else ""
                is_meant = confidence >= SURE and query.moved_by in ("", mover)
                if is_meant and not meaning_among(name, known, self._synonyms).names:
                    matches.append(self._sighting(name, stay, confidence))
        return Finding(matches, reported.alternatives, "" if matches else reported.note)

    def _reported(self, match: Match, verdict: Verdict | None, query: Query) -> list[_Candidate]:
        if verdict is None:
            return [_Candidate(match.confidence, match)]
        trail = verdict.trail or []
        suits = max((stay.suits for stay in trail), default=1.0)
        disputed = _Candidate(
            match.confidence * DISPUTED / 2, replace(match, confidence=match.confidence * DISPUTED)
        )
        if instead := _instead(verdict, query):
            confidence = confidence_of(trail or [instead]) * (1 - instead.gone if query.when == "now" else 1)
            seen = replace(
                self._evidence.sighting(match.object, instead, confidence), instance=match.instance
            )
            return [_Candidate(max(confidence, LIKELY) * suits, seen), disputed]
        if verdict.outcome != "stands" and query.when == "now":
            return [disputed]
        confidence = match.confidence
        if trail and query.when == "now" and not match.held:
            confidence = max(confidence, trail[-1].confidence * (1 - trail[-1].gone))
        is_by_another = bool(verdict.hop.actor) or verdict.hop.verb == "see"
        rank = confidence * suits * (UNMOVED / 2 if query.moved_by == "other" and not is_by_another else 1)
        return [_Candidate(rank, replace(match, confidence=confidence * max(suits, DISPUTED)))]

    def _only_seen(self, name: str, trail: Trail, query: Query) -> list[_Candidate]:
        """The stay that the query asks for, and the trail's others as places to look next."""
        present, previous = trail[-1], previous_stay(trail)
        if query.when == "now":
            sought, share = present, 1 - 0.9 * present.gone
        elif query.when == "original":
            sought, share = trail[0], 1.0
        else:
            sought, share = (previous, 1.0) if previous else (present, max(0.8 * present.gone, UNMOVED))
        known = filter(self._is_known_place, query.at + query.came_from)
        if not all(any(is_at(stay.place, said) for stay in trail) for said in known):
            share *= ELSEWHERE
        fit = 1.0
        if (
            (query.moved_by or query.when != "now")
            and not previous
            and max(present.gone, present.new) < LIKELY
        ):
            fit = UNMOVED
        elif query.moved_by and bool(self._unnamed_placing(present)) != (query.moved_by == "robot"):
            fit = OTHER_MOVER
        chances = [
            (stay, stay.confidence * stay.suits * (share if stay is sought else LEFT)) for stay in trail
        ]
        return [_Candidate(chance * fit, self._sighting(name, stay, chance)) for stay, chance in chances]

    def _is_known_place(self, said: str) -> bool:
        vocabulary = self._beliefs.vocabulary
        return bool(vocabulary.meaning(said, "room").names or vocabulary.meaning(said, "surf").names)

    def _sighting(self, name: str, stay: Stay, confidence: float) -> Match:
        match = self._evidence.sighting(name, stay, confidence)
        placing = self._unnamed_placing(stay)
        return replace(match, entries=(placing.entry, *match.entries)) if placing else match

    def _unnamed_placing(self, stay: Stay) -> Hop | None:
        """The robot's report that it put something there, without saying what, just as this turned up."""
        placings = self._beliefs.hops.at(*stay.place[:2], "") if stay.place.surface else []
        return next((hop for hop in placings if not hop.held and 0 <= stay.first - hop.stamp <= LAG), None)


def _instead(verdict: Verdict, query: Query) -> Stay | None:
    """The stay that answers the query better than the report does."""
    if query.when == "original":
        return verdict.origin
    if verdict.trail is None or verdict.outcome not in ("moved", "gone"):
        return None
    if query.when == "now":
        return verdict.trail[-1] if verdict.outcome == "moved" else None
    if query.moved_by == "robot":
        return None
    return previous_stay(verdict.trail) if verdict.outcome == "moved" else verdict.trail[-1]


def _choose(ranked: list[Match], item: Item, *, is_pair: bool) -> list[Match]:
    plausible = [match for match in ranked if match.confidence >= GUESS]
    if item.count is None:
        return _all_of(plausible)
    if item.count > 1 or not item.plural or is_pair or noun_of(item.name) == item.name:
        return _without_echoes(plausible)[: item.count] if item.count > 1 else plausible[:1]
    # "The mugs" are all of them, but "the slippers" are one pair, which may have a box for each foot.
    least = max(SURE, 0.85 * max((match.confidence for match in plausible), default=0))
    seen = [match for match in plausible if match.source == "vision" and match.confidence >= least]
    reported = [match for match in plausible if match.source != "vision" and match.confidence >= SURE]
    return reported + _one_a_place(seen, skip=reported) or plausible[:1]


def _all_of(plausible: list[Match]) -> list[Match]:
    """Who asks for all expects at least two. Each further one has to be surer."""
    chosen: list[Match] = []
    for match in _without_echoes(plausible):
        least = ALL_OF[min(len(chosen), len(ALL_OF) - 1)]
        if match.confidence >= (least if match.source == "vision" else min(least, SURE)):
            chosen.append(match)
    return chosen


def _without_echoes(ranked: list[Match]) -> list[Match]:
    """A second sighting on one table is often a piece of the first, unless it is just as sure."""
    best = {match.place.key[:2]: match for match in reversed(ranked)}

    def is_echo(match: Match) -> bool:
        first = best[match.place.key[:2]]
        return match is not first and match.source == "vision" and match.confidence < TWIN

    return [match for match in ranked if not is_echo(match)]


def _one_a_place(ranked: list[Match], skip: list[Match]) -> list[Match]:
    """A robot that has searched a table once has searched it."""
    first = {match.place.key[:2]: match for match in reversed(ranked)}
    taken = {match.place.key[:2] for match in skip}
    return [
        match for match in ranked if first[match.place.key[:2]] is match and match.place.key[:2] not in taken
    ]


def _dispute(hop: Hop) -> str:
    said = "being carried" if hop.held else hop.place
    return f"The {plain(hop.object)} was reported {said}, but the pictures show otherwise."
