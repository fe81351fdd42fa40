"""Find with `when` = belongs: one match for each item."""

from dataclasses import replace

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.entries import Facet
from tagmem_ros.facts.log import Log
from tagmem_ros.language.lexicon import is_portable
from tagmem_ros.language.names import plain
from tagmem_ros.language.queries import Item, Query
from tagmem_ros.models.lexicon import Lexicon
from tagmem_ros.read.answers import Answer, FindRequest, Match, Status
from tagmem_ros.read.belongs import Belongs
from tagmem_ros.read.evidence import Evidence
from tagmem_ros.read.tracked import Tracked

ALTERNATIVES = 5


class Routine:
    def __init__(self, log: Log, beliefs: Beliefs, lexicon: Lexicon) -> None:
        self._vocabulary = beliefs.vocabulary
        self._lexicon = lexicon
        evidence = Evidence(log, beliefs)
        self._tracked = Tracked(beliefs, evidence)
        self._belongs = Belongs(beliefs, evidence, lambda: lexicon.kinds)

    def find(self, query: Query, request: FindRequest, now: float) -> Answer:
        since = now - request.max_age if request.max_age else 0.0
        names = [item.name for item in query.items for _ in range(item.count or 1)]
        if len(names) == 1 and self._is_place(names[0]):
            query, names = replace(query, at=(names[0], *query.at)), []
        if not names and (query.at or query.came_from):
            there = self._tracked.find(Item("", None), replace(query, when="now"), 0.0, 0).matches
            names = [plain(match.object) for match in there if not match.container and not match.held]
        if not names:
            return Answer("not_found", "Nothing is known to be there, and the query lists no items.")
        findings = {
            name: self._belongs.find(name, query.at + query.came_from, since, (), self._lexicon.meant)
            for name in names
        }
        blank = Match(object="", confidence=0.0, source="action", stamp=0.0)
        matches = [next(iter(findings[name].matches), replace(blank, object=name)) for name in names]
        alternatives = [match for finding in findings.values() for match in finding.alternatives]
        message = " ".join(
            " ".join(
                filter(None, [finding.note, *(f"The {name} belongs {m.place}." for m in finding.matches)])
            )
            for name, finding in findings.items()
        )
        if not any(finding.matches for finding in findings.values()):
            return Answer("not_found", message)
        status: Status = "found" if all(f.is_sure and not f.note for f in findings.values()) else "unsure"
        return Answer(
            status,
            message,
            tuple(matches[: request.max_results or None]),
            tuple(alternatives[: request.max_results or ALTERNATIVES]),
        )

    def _is_place(self, name: str) -> bool:
        """ "Tidy up the desk" is about what is on it. A bowl that things were put in is still a thing."""
        facets: tuple[Facet, ...] = ("surf", "room")
        is_thing = self._vocabulary.has("track", name) or is_portable(name)
        return not is_thing and any(self._vocabulary.meaning(name, facet).names for facet in facets)
