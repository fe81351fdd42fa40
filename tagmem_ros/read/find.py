"""Find: where it is, was or belongs."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.facts.log import Log
from tagmem_ros.language.lexicon import COLOURS, is_portable
from tagmem_ros.language.names import is_plural, plain, singular
from tagmem_ros.language.queries import Item, Query, parse_query
from tagmem_ros.read.answers import ALTERNATIVES, Answer, FindRequest, Match, Status
from tagmem_ros.read.belongs import Belongs
from tagmem_ros.read.evidence import Evidence
from tagmem_ros.read.guessed import Guessed
from tagmem_ros.read.habits import Habits
from tagmem_ros.read.seen import Seen
from tagmem_ros.read.thesaurus import Thesaurus
from tagmem_ros.read.tracked import Finding, Tracked
from tagmem_ros.vision.vision import Vision

MAX_PENDING = 1000  # an answer counts no further, so that a backlog does not slow it
SENTENCES = 5  # for the matches of one item

_EVERYTHING = Item("", None)


class Finder:
    """Reports answer first. Words' meanings and pictures are for what they leave open.

    Call it inside `Store.reading`.
    """

    def __init__(
        self, log: Log, beliefs: Beliefs, vision: Vision, thesaurus: Thesaurus, now: Callable[[], float]
    ) -> None:
        self._log = log
        self._vocabulary = beliefs.vocabulary
        self._vision = vision
        self._synonyms = thesaurus.meant
        self._now = now
        evidence = Evidence(log, beliefs)
        self._tracked = Tracked(beliefs, evidence)
        self._guessed = Guessed(beliefs, evidence)
        self._seen = Seen(beliefs, vision, evidence, thesaurus.meant)
        self._belongs = Belongs(beliefs, evidence, Habits(beliefs, vision, thesaurus), thesaurus)

    def find(self, request: FindRequest) -> Answer:
        query = self._query(request)
        if query.when == "belongs":
            return self._homes(query, request)
        findings = [(item, self._find(item, query, request)) for item in _items(query)]
        return self._answer(findings, query, request)

    def find_instantly(self, request: FindRequest) -> Answer | None:
        """The same answer, or None if that may take a model."""
        query = self._query(request)
        if query.when == "belongs":
            return None
        findings = []
        for item in _items(query):
            finding = self._tracked.find(item, query, self.since(request), _spare(request))
            if self._may_look(request) and not self._is_settled(finding, item, query):
                return None
            findings.append((item, self._with_guesses(finding, item, query, request)))
        return self._answer(findings, query, request)

    def since(self, request: FindRequest) -> float:
        return max(self._now() - request.max_age, 0.0) if request.max_age else 0.0

    def _query(self, request: FindRequest) -> Query:
        query = parse_query(request.query, self._vocabulary.is_name)
        return replace(query, when=request.when) if request.when else query

    def _may_look(self, request: FindRequest) -> bool:
        return self._vision.enabled and request.effort != "beliefs"

    def _find(self, item: Item, query: Query, request: FindRequest) -> Finding:
        since, spare = self.since(request), _spare(request)
        finding = self._tracked.find(item, query, since, spare)
        if self._may_look(request) and not self._is_settled(finding, item, query):
            finding = self._look(item, query, since, spare)
        return self._with_guesses(finding, item, query, request)

    def _with_guesses(self, finding: Finding, item: Item, query: Query, request: FindRequest) -> Finding:
        synonyms = self._synonyms if self._may_look(request) else None
        return self._guessed.fill(finding, item, query, self.since(request), _spare(request), synonyms)

    def _homes(self, query: Query, request: FindRequest) -> Answer:
        """One match for each item, in the order listed. That of an item with no known home has no place."""
        names = [item.name.removeprefix("other ") for item in query.items for _ in range(item.count or 1)]
        if len(names) == 1 and self._is_place(names[0]):
            query, names = replace(query, at=(names[0], *query.at)), []
        if not names and (query.at or query.came_from):
            there = self._find(_EVERYTHING, replace(query, when="now"), request).matches
            names = [plain(match.object) for match in there if not match.container and not match.held]
        if not names:
            return Answer("not_found", "Nothing is known to be there, and the query lists no items.")
        origins, since = query.at + query.came_from, self.since(request)
        homes = {
            name: self._belongs.find(name, origins, since, may_look=self._may_look(request))
            for name in dict.fromkeys(names)
        }
        answer = self._answer([(Item(name), home) for name, home in homes.items()], query, request)
        if answer.status == "not_found":
            return answer
        placeless = Match(object="", confidence=0.0, source="action", stamp=0.0)
        matches = [next(iter(homes[n].matches), replace(placeless, object=singular(n))) for n in names]
        return replace(answer, matches=self._illustrated(matches[: request.max_results or None], request))

    def _is_place(self, name: str) -> bool:
        """To tidy up the desk is about what is on it. A bowl that things were put in is still a thing."""
        is_thing = self._vocabulary.has("track", name) or is_portable(name)
        meaning = self._vocabulary.meaning
        return not is_thing and bool(meaning(name, "surf").names or meaning(name, "room").names)

    def _answer(self, items: list[tuple[Item, Finding]], query: Query, request: FindRequest) -> Answer:
        if not items:
            return Answer("not_found", "The query names no object.")
        findings = [finding for _, finding in items]
        matches = [match for finding in findings for match in finding.matches]
        alternatives = [match for finding in findings for match in finding.alternatives]
        status = _status(findings)
        sentences = [_sentence(item, finding, query) for item, finding in items]
        if self._may_look(request) and status != "found" and self._vision.problem:
            sentences.append(f"The pictures were not searched in full: {self._vision.problem}.")
        return Answer(
            status,
            " ".join(sentences),
            self._illustrated(matches[: request.max_results or None], request),
            self._illustrated(alternatives[: _spare(request)], request),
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


def _spare(request: FindRequest) -> int:
    return request.max_results or ALTERNATIVES


def _items(query: Query) -> list[Item]:
    """A name listed twice asks for two. "What is on the desk?" asks for all things, whatever their names."""
    if not query.items:
        return [_EVERYTHING] if query.at or query.came_from or query.moved_by else []
    listed = Counter(query.items)
    return [replace(item, count=item.count and item.count * times) for item, times in listed.items()]


def _asks_for_more(finding: Finding, item: Item, query: Query) -> bool:
    """No report tells of twins that were never touched, of colours, or of what people did unannounced."""
    is_one_pair = any(is_plural(plain(match.object).rpartition(" ")[2]) for match in finding.matches)
    colours = COLOURS.intersection(item.name.split()[:-1])
    has_colours = all(colours <= set(plain(match.object).split()) for match in finding.matches)
    return item.wants_all(is_pair=is_one_pair) or not has_colours or query.moved_by == "other"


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
        for match in finding.matches[:SENTENCES]
    ]
    if len(finding.matches) > SENTENCES:
        sentences.append(f"There are {len(finding.matches) - SENTENCES} more.")
    return " ".join(sentence[0].upper() + sentence[1:] for sentence in [finding.note, *sentences] if sentence)
