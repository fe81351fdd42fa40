"""Find: where it is, or was."""

from collections import Counter
from dataclasses import replace

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.vocabulary import Synonyms
from tagmem_ros.facts.log import Log
from tagmem_ros.language.lexicon import COLOURS
from tagmem_ros.language.names import is_plural, plain
from tagmem_ros.language.queries import Item, Query
from tagmem_ros.read.answers import Answer, Effort, FindRequest, Match, Status
from tagmem_ros.read.evidence import Evidence
from tagmem_ros.read.guessed import Guessed
from tagmem_ros.read.seen import Seen
from tagmem_ros.read.tracked import Finding, Tracked
from tagmem_ros.vision.vision import Vision

ALTERNATIVES = 5
MAX_PENDING = 1000  # an answer counts no further, so that a backlog does not slow it


class Finder:
    """Reports answer first. Words' meanings and pictures are for what they leave open."""

    def __init__(
        self, log: Log, beliefs: Beliefs, vision: Vision, synonyms: Synonyms, effort: Effort
    ) -> None:
        self._log = log
        self._vision = vision
        self._synonyms = synonyms
        self._effort = effort
        evidence = Evidence(log, beliefs)
        self._tracked = Tracked(beliefs, evidence)
        self._guessed = Guessed(beliefs, evidence)
        self._seen = Seen(beliefs, vision, evidence, synonyms)

    def find(
        self, query: Query, request: FindRequest, now: float, *, instantly: bool = False
    ) -> Answer | None:
        """None only if it is wanted `instantly`, and needs a model."""
        query = replace(query, when=request.when or query.when)
        since = now - request.max_age if request.max_age else 0.0
        spare = request.max_results or ALTERNATIVES
        may_look = self._vision.enabled and (request.effort or self._effort) != "beliefs"
        items, findings = _items(query), []
        if not items:
            return Answer("not_found", "The query names no object.")
        for item in items:
            finding = self._tracked.find(item, query, since, spare)
            if may_look and not self._is_settled(finding, item, query):
                if instantly:
                    return None
                finding = self._look(item, query, since, spare)
            findings.append(
                self._guessed.fill(finding, item, query, since, spare, self._synonyms if may_look else None)
            )
        matches = [match for finding in findings for match in finding.matches][: request.max_results or None]
        alternatives = [match for finding in findings for match in finding.alternatives][:spare]
        status = _status(findings)
        sentences = [_sentence(item, finding, query) for item, finding in zip(items, findings, strict=True)]
        if may_look and status != "found" and self._vision.problem:
            sentences.append(f"The pictures were not searched in full: {self._vision.problem}.")
        return Answer(
            status,
            " ".join(sentences),
            self._illustrated(matches, request),
            self._illustrated(alternatives, request),
            self._vision.pending(MAX_PENDING),
        )

    def _is_settled(self, finding: Finding, item: Item, query: Query) -> bool:
        if not finding.is_sure or finding.note:
            return False
        if not self._vision.has_seen:
            return True
        names = {match.object for match in finding.matches}
        return not _asks_for_more(finding, item, query) and not self._vision.doubts.about(names)

    def _look(self, item: Item, query: Query, since: float, spare: int) -> Finding:
        reported = self._tracked.find(item, query, since, spare, self._synonyms)
        if not self._vision.has_seen:
            return reported
        if not item.name:
            return self._seen.whatever(reported, query, since)
        return self._seen.revise(reported, item, query, since)

    def _illustrated(self, matches: list[Match], request: FindRequest) -> tuple[Match, ...]:
        if request.omit_images:
            return tuple(matches)
        return tuple(replace(match, image=self._log.image(match.image_id)) for match in matches)


def _items(query: Query) -> list[Item]:
    """A name listed twice asks for two. "What is on the desk?" asks for all things, whatever their names."""
    if not query.items:
        return [Item("", None)] if query.at or query.came_from or query.moved_by else []
    listed = Counter(query.items)
    return [replace(item, count=item.count and item.count * times) for item, times in listed.items()]


def _asks_for_more(finding: Finding, item: Item, query: Query) -> bool:
    """No report tells of twins that were never touched, of colours, or of what people did unannounced."""
    is_one_pair = any(is_plural(plain(match.object).rpartition(" ")[2]) for match in finding.matches)
    wants_all = item.count is None or (item.plural and item.count == 1 and not is_one_pair)
    colours = COLOURS.intersection(item.name.split()[:-1])
    has_colours = all(colours <= set(plain(match.object).split()) for match in finding.matches)
    return wants_all or not has_colours or query.moved_by == "other"


def _status(findings: list[Finding]) -> Status:
    if all(finding.is_sure and not finding.note for finding in findings):
        return "found"
    return "unsure" if any(finding.matches for finding in findings) else "not_found"


def _sentence(item: Item, finding: Finding, query: Query) -> str:
    if not finding.matches:
        return finding.note or (f"No {item.name} is known." if item.name else "Nothing is known there.")
    verb = {"now": "is", "previous": "was", "original": "was first", "belongs": "belongs"}[query.when]
    doubt = "" if finding.is_sure else "Perhaps "
    sentences = [
        f"{doubt}the {plain(match.object)} {verb} {'being carried' if match.held else match.place}."
        for match in finding.matches[:ALTERNATIVES]
    ]
    if len(finding.matches) > ALTERNATIVES:
        sentences.append(f"There are {len(finding.matches) - ALTERNATIVES} more.")
    return " ".join(sentence[0].upper() + sentence[1:] for sentence in [finding.note, *sentences] if sentence)
