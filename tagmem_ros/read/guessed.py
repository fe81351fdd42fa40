"""Find by a model's tags. They fill gaps and add places to look, so a poor writer spoils no other answer."""

from dataclasses import replace

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.vocabulary import Synonyms
from tagmem_ros.language.queries import Item, Query
from tagmem_ros.read.answers import Match
from tagmem_ros.read.evidence import Evidence
from tagmem_ros.read.tracked import Finding, Tracked

FAINT = 0.1  # the confidence below which a sighting yields to a model's word
HISTORY = 12  # hops of a reported track in which to look for an echo


class Guessed:
    def __init__(self, beliefs: Beliefs, evidence: Evidence) -> None:
        self._reports = beliefs.hops
        self._tracked = Tracked(beliefs, evidence, beliefs.guesses)

    def fill(
        self, finding: Finding, item: Item, query: Query, since: float, spare: int, synonyms: Synonyms | None
    ) -> Finding:
        """A finding from reports and pictures, with what only the model knows."""
        is_placed = all(match.surface or match.source == "action" for match in finding.matches)
        if finding.is_sure and is_placed and not finding.note:
            return finding
        guessed = self._tracked.find(item, query, since, spare, synonyms)
        fresh = [match for match in guessed.matches if not self._is_echo(match)]
        others = [match for match in guessed.alternatives if not self._is_echo(match)]
        if not fresh:
            return finding._replace(alternatives=finding.alternatives + others)
        firm = [match for match in finding.matches if match.source == "action" or match.confidence >= FAINT]
        matches = [_completed(match, fresh, others) for match in firm]
        wanted = max(item.count or 0, 0 if firm else len(fresh))
        added = fresh[: max(wanted - len(firm), 0)]
        faint = [match for match in finding.matches if match not in firm]
        alternatives = fresh[len(added) :] + faint + finding.alternatives + others
        note = finding.note if not added else guessed.note if len(matches + added) < wanted else ""
        return Finding(matches + added, alternatives, note)

    def _is_echo(self, guess: Match) -> bool:
        """The model also sees what the robot handles. That is no second object."""
        tracks = self._reports.named(guess.object)
        past = (hop for track in tracks for hop in self._reports.history(track.track, HISTORY))
        return any(hop.place.agrees_with(guess.place) for hop in past)


def _completed(match: Match, *pools: list[Match]) -> Match:
    """A sighting with the room and surface that the model gave it. That guess leaves its pool."""
    for pool in pools:
        for guess in pool:
            if match.source == "vision" and guess.place.agrees_with(match.place):
                pool.remove(guess)
                return replace(match, room=match.room or guess.room, surface=match.surface or guess.surface)
    return match
