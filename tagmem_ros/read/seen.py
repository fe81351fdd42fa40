"""Find by sight: what the pictures add to the robot's reports, and where they overrule them."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.hops import Hop, Place
from tagmem_ros.beliefs.vocabulary import Meaning, Synonyms, meaning_among
from tagmem_ros.language.names import plain
from tagmem_ros.language.queries import Item, Query
from tagmem_ros.read.answers import Match
from tagmem_ros.read.evidence import Evidence
from tagmem_ros.read.tracked import SURE, Finding
from tagmem_ros.vision.checks import LAG, Verdict
from tagmem_ros.vision.description import noun_of
from tagmem_ros.vision.stays import Stay
from tagmem_ros.vision.trails import LIKELY, Trail
from tagmem_ros.vision.vision import Vision

GUESS = 0.04  # the confidence below which a sighting is only an alternative
DISPUTED = 0.3  # of its confidence is left to a report that the pictures dispute
ELSEWHERE = 0.5  # and to a sighting that is not where the query says
UNMOVED = 0.3  # and to one that the query says was moved, with no sign of that


class _Candidate(NamedTuple):
    rank: float
    match: Match


class Seen:
    def __init__(self, beliefs: Beliefs, vision: Vision, evidence: Evidence, synonyms: Synonyms) -> None:
        self._synonyms = synonyms
        self._hops = beliefs.hops
        self._whereabouts = beliefs.whereabouts
        self._vision = vision
        self._evidence = evidence

    def revise(
        self, reported: Finding, item: Item, meaning: Meaning, query: Query, since: float, wanted: int | None
    ) -> Finding:
        """The answer from reports and pictures together: `wanted` matches, or all if that is None."""
        trails = self._vision.trails(item.name, since)
        if not trails:
            return reported
        tracks = {
            hop.instance: hop
            for name in meaning.names + meaning.wider
            for hop in self._vision.doubts.tracks(name)
        }
        verdicts = self._vision.checks.verdicts(list(tracks.values()), trails)
        candidates, notes = [], []
        for order, match in enumerate(reported.matches + reported.alternatives):
            hop = tracks.get(match.instance)
            verdict = verdicts[hop.track] if hop else Verdict()
            # Reports that stand keep their order, and a sure one goes before anything that was only seen.
            lead = (
                match.confidence >= SURE
                or (hop is not None and verdict.trail is not None and query.when == "now")
            ) - order / 100
            candidates += self._reported(match, hop, verdict, query, lead)
            notes += [_note(hop, verdict)] if hop and not order and query.when == "now" else []
        claimed = [verdict.trail for verdict in verdicts.values()]
        name = noun_of(item.name)
        candidates += [
            each
            for trail in trails
            if not any(trail is own for own in claimed)
            for each in self._only_seen(name, trail, query)
        ]
        ranked = [
            match for _, match in sorted(candidates, key=lambda candidate: candidate.rank, reverse=True)
        ]
        matches = [match for match in ranked if match.confidence >= LIKELY * 0.9][:wanted]
        matches += [match for match in ranked if match.confidence >= GUESS and match not in matches][
            : (wanted or 1) - len(matches) if len(matches) < (wanted or 1) else 0
        ]
        others = _one_a_place([match for match in ranked if match not in matches], matches)
        note = (
            f"Only {len(matches)} of {wanted} {item.name} are known."
            if wanted and 0 < len(matches) < wanted
            else ""
        )
        is_sure = bool(matches) and min(match.confidence for match in matches) >= SURE
        return Finding(matches, others, note or ("" if is_sure else "".join(notes) or reported.note))

    def lying_about(self, reported: Finding, query: Query, since: float) -> Finding:
        """For "what is on the desk?": the reported things, and those that were only seen."""
        places, matches = self._whereabouts.places, list(reported.matches)
        for surface in places.surfaces:
            place = Place(places.room_of(surface), surface.name)
            if not query.at or query.when != "now" or not all(_is_at(place, said) for said in query.at):
                continue
            known = [plain(match.object) for match in reported.matches if match.place.agrees_with(place)]
            for name, stay in self._vision.things_on(surface, since):
                confidence = stay.confidence * (1 - stay.gone)
                if confidence >= SURE and not meaning_among(name, known, self._synonyms).names:
                    matches.append(self._evidence.sighting(name, stay, confidence))
        return Finding(matches, reported.alternatives, "" if matches else reported.note)

    def _reported(
        self, match: Match, hop: Hop | None, verdict: Verdict, query: Query, lead: float
    ) -> list[_Candidate]:
        trail = verdict.trail or []
        disputed = replace(match, confidence=match.confidence * DISPUTED)
        seen: Stay | None = None
        if query.when == "original":
            seen = verdict.origin
        elif verdict.outcome == "moved" and query.when == "now":
            seen = trail[-1]
        elif verdict.outcome in ("moved", "gone") and query.when == "previous" and query.moved_by != "robot":
            seen = trail[-2] if verdict.outcome == "moved" else trail[-1]
        elif verdict.outcome != "stands" and query.when == "now":
            return [_Candidate(disputed.confidence, disputed)]
        if seen is None:
            if trail and match.place.agrees_with(trail[-1].place) and query.when == "now" and not match.held:
                match = replace(
                    match, confidence=max(match.confidence, trail[-1].confidence * (1 - trail[-1].gone))
                )
            fit = (
                UNMOVED
                if query.moved_by == "other" and not (hop and (hop.actor or hop.verb == "see"))
                else 1 + lead
            )
            return [_Candidate(match.confidence * fit, match)]
        confidence = max(stay.confidence for stay in trail or [seen]) * (
            1 - seen.gone if query.when == "now" else 1
        )
        sighting = replace(self._evidence.sighting(match.object, seen, confidence), instance=match.instance)
        return [_Candidate(confidence + lead, sighting), _Candidate(disputed.confidence / 2, disputed)]

    def _only_seen(self, name: str, trail: Trail, query: Query) -> list[_Candidate]:
        """The stay that the query asks for, and the trail's others as places to look next."""
        latest, has_moved = trail[-1], len(trail) > 1 or trail[-1].gone >= LIKELY
        if query.when == "now":
            sought, share = latest, 1 - 0.9 * latest.gone
        elif query.when == "original":
            sought, share = trail[0], 1.0
        else:
            sought, share = (trail[-2], 1.0) if len(trail) > 1 else (latest, max(0.8 * latest.gone, UNMOVED))
        confidence = sought.confidence * share
        if not all(any(_is_at(stay.place, said) for stay in trail) for said in query.at + query.came_from):
            confidence *= ELSEWHERE
        fit = 1.0
        if query.moved_by or query.when != "now":
            fit = 1.0 if has_moved else UNMOVED
        if query.moved_by and has_moved and self._was_put_down(latest) != (query.moved_by == "robot"):
            fit = 0.8
        others = [(0.05 * stay.confidence, stay) for stay in trail if stay is not sought]
        weighed = [(confidence, fit, sought), *((chance, 1.0, stay) for chance, stay in others)]
        return [
            _Candidate(chance * each, self._evidence.sighting(name, stay, chance))
            for chance, each, stay in weighed
        ]

    def _was_put_down(self, stay: Stay) -> bool:
        """Whether it turned up as the robot put something there that it did not name."""
        return any(abs(hop.stamp - stay.first) <= LAG for hop in self._hops.at(*stay.place[:2], ""))


def _note(hop: Hop, verdict: Verdict) -> str:
    if verdict.outcome == "stands":
        return ""
    said = "being carried" if hop.held else hop.place
    return f"The {plain(hop.object)} was reported {said}, but the pictures show otherwise."


def _is_at(place: Place, said: str) -> bool:
    names = [plain(name) for name in (*place, f"{place.room} {place.surface}") if plain(name)]
    return bool(meaning_among(said, names).names)


def _one_a_place(others: list[Match], matches: list[Match]) -> list[Match]:
    """A robot that searches a table once has searched it."""
    by_place = {match.place.key[:2]: match for match in reversed(matches + others)}
    return [match for match in others if by_place[match.place.key[:2]] is match]
