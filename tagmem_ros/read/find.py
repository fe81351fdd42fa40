"""Find: where it is, or was."""

from collections import Counter
from dataclasses import replace

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.facts.log import Log
from tagmem_ros.language.names import plain
from tagmem_ros.language.queries import Item, Query, parse_query
from tagmem_ros.read.answers import Answer, FindRequest, Match, Status
from tagmem_ros.read.evidence import Evidence
from tagmem_ros.read.tracked import Finding, Tracked

ALTERNATIVES = 5


class Finder:
    def __init__(self, log: Log, beliefs: Beliefs) -> None:
        self._log = log
        self._vocabulary = beliefs.vocabulary
        self._tracked = Tracked(beliefs, Evidence(log, beliefs))

    def find(self, request: FindRequest, now: float) -> Answer:
        query = parse_query(request.query, self._vocabulary.is_name)
        query = replace(query, when=request.when or query.when)
        since = now - request.max_age if request.max_age else 0.0
        spare = request.max_results or ALTERNATIVES
        items = _items(query)
        if not items:
            return Answer("not_found", "The query names no object.")
        findings = [self._tracked.find(item, query, since, spare) for item in items]
        matches = [match for finding in findings for match in finding.matches][: request.max_results or None]
        alternatives = [match for finding in findings for match in finding.alternatives][:spare]
        return Answer(
            _status(findings),
            " ".join(_sentence(item, finding, query) for item, finding in zip(items, findings, strict=True)),
            self._illustrated(matches, request),
            self._illustrated(alternatives, request),
        )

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
