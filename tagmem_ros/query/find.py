"""Find: where it is, was or belongs."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.language.english import is_many, sentence, spoken
from tagmem_ros.language.lexicon import COLOURS, is_portable, is_room
from tagmem_ros.language.meanings import Synonyms
from tagmem_ros.language.names import name_key, plain, words
from tagmem_ros.language.purposes import use_for
from tagmem_ros.language.queries import MAX_ITEMS, Item, Query, parse_query
from tagmem_ros.language.sentences import room_and_surface
from tagmem_ros.language.thesaurus import Thesaurus
from tagmem_ros.language.variants import OWNER, one_of, parts_of
from tagmem_ros.language.wording import REFUSAL, misunderstood, worded
from tagmem_ros.objects.observations import Place
from tagmem_ros.objects.states import MAX_TWINS
from tagmem_ros.query.answers import (
    ALTERNATIVES,
    MAX_RESULTS,
    UNSURE,
    Answer,
    Finding,
    FindRequest,
    Match,
    Status,
)
from tagmem_ros.query.destinations import Destinations
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.query.linking import Candidate
from tagmem_ros.query.ranking import Ranking
from tagmem_ros.query.search import SEEN, Search
from tagmem_ros.store.log import Log
from tagmem_ros.store.vocabulary import is_at
from tagmem_ros.tasks.belongs import Belongs
from tagmem_ros.tasks.habits import Habits
from tagmem_ros.tasks.tidying import Tidying, is_home

MAX_PENDING = 1000  # an answer counts no further, so that a backlog does not slow it
SOUGHT = 3  # things for one purpose that are sought by sight
INSTANT = 64  # the most words of a query, and names and tracks that it may mean, for an instant answer
SHORTLIST = 8  # tracks weighed for a query that only names the object

_EVERYTHING = Item("", None)
_PAST_ALL = MAX_RESULTS + 1  # tracks: with one more than an answer holds, it is known that some are left out


class _Instance(Item):
    """An object asked for by its id."""


class Indexing(Protocol):
    """How far the pictures can be searched."""

    @property
    def problem(self) -> str: ...

    def pending(self, limit: int) -> int: ...


class Finder:
    """A query's words are searched for tracks, the tracks are ranked, and the best are put into words.

    Names are searched first. Words' meanings and pictures are for what they leave open. Call it inside
    `Store.reading`.
    """

    def __init__(
        self,
        log: Log,
        beliefs: Beliefs,
        search: Search,
        thesaurus: Thesaurus,
        now: Callable[[], float],
        indexing: Indexing,
    ) -> None:
        self._indexing = indexing
        self._log = log
        self._vocabulary = beliefs.vocabulary
        self._maps = beliefs.maps
        self._search = search
        self._synonyms = thesaurus.meant
        self._now = now
        self._is_word = thesaurus.is_word
        evidence = Evidence(log, beliefs)
        self._ranking = Ranking(beliefs, evidence, search.novelty)
        self._destinations = Destinations(beliefs, evidence)
        self._belongs = Belongs(beliefs, evidence, Habits(beliefs, search, thesaurus), thesaurus)
        self.tidying = Tidying(search, self._belongs)

    def find(self, request: FindRequest) -> Answer:
        query = self.query(request)
        if query.asks == "other":
            return Answer("not_found", REFUSAL)
        if query.when == "belongs":
            return self._homes(query, request)
        findings = [
            (item, self._find(item, query, _effort_for(rank, request)))
            for rank, item in enumerate(_items(query))
        ]
        return self._answer(findings, query, request)

    def find_instantly(self, request: FindRequest) -> Answer | None:
        """The same answer, or None if that may take a model, or long enough to hold up other calls."""
        if len(plain(request.query).split()) > INSTANT:
            return None
        query, findings, left = self.query(request), [], INSTANT
        if query.asks == "other":
            return Answer("not_found", REFUSAL)
        if query.when == "belongs":
            return None
        for rank, item in enumerate(_items(query)):
            if not item.name or item.is_purpose or self._is_crowded(item.name):
                return None
            found = self._named(item, query, INSTANT + 1)
            if not any(each.named == 1 and each.is_exact for each in found) and self._destinations.named(
                item.name
            ):
                return None
            left -= len(found)
            finding = None if left < 0 else self._by_name(found, item, query, _effort_for(rank, request))
            if finding is None:
                return None
            findings.append((item, finding))
        return self._answer(findings, query, request)

    def candidates(self, item: Item, since: float, named: int, seen: int = SEEN) -> list[Candidate]:
        """All that an item may mean: up to so many tracks of each name, and so many that were only seen."""
        if isinstance(item, _Instance):
            return list(map(self._search.followed, self._search.of_instance(item.name)))
        return self._search.with_sight(self._called(item.name, named, self._synonyms), item.name, since, seen)

    def since(self, request: FindRequest) -> float:
        return max(self._now() - request.max_age, 0.0) if request.max_age else 0.0

    def query(self, request: FindRequest) -> Query:
        if self._search.of_instance(request.query):
            query = Query(request.query, (_Instance(request.query),))
        else:
            query = parse_query(request.query, self._vocabulary.is_name, self._now)
        if len(query.items) == 1 and query.when != "belongs":
            query = self._with_room_apart(query)
        if sum(item.count or 1 for item in query.items) > MAX_RESULTS:
            raise TagmemError(f"find: the query asks for more than the limit of {MAX_RESULTS:,} things")
        return replace(query, when=request.when, during=None) if request.when else query

    def _with_room_apart(self, query: Query) -> Query:
        """ "The hall lamp" is the lamp in the hall, unless something has that very name."""
        (item,), places = query.items, self._maps.places
        room, rest = room_and_surface(item.name, places) if " " in item.name else ("", "")
        if not (room and rest and self._vocabulary.has("track", rest)) or self._vocabulary.is_name(item.name):
            return query
        return replace(query, items=(replace(item, name=rest),), at=(*query.at, room))

    def _may_look(self, request: FindRequest) -> bool:
        return self._search.may_look and request.effort != "beliefs"

    def _find(self, item: Item, query: Query, request: FindRequest) -> Finding:
        """A listed place is not looked for in the pictures, unless a thing has its name."""
        if item.is_purpose:
            return self._serving(item, query, request)
        named = self._named(item, query)
        if not item.name or any(each.named == 1 and each.is_exact for each in named):
            return self._thing(named, item, query, request)
        place = self._destinations.find(item, query, _spare(request))
        if place and self._destinations.is_listed(item.name):
            return place
        finding = self._thing(named, item, query, request)
        if finding.is_sure:
            return finding
        is_junk = finding.matches and not (named or any(map(self._is_word, words(item.name))))
        return place or (Finding([], finding.matches + finding.alternatives) if is_junk else finding)

    def _serving(self, item: Item, query: Query, request: FindRequest) -> Finding:
        """The best thing for a purpose that is known by name, or else by sight."""
        things, unread = use_for(item.name)
        by_name = request.model_copy(update={"effort": "beliefs"})
        tries = [(thing, by_name) for thing in things]
        tries += [(thing, request) for thing in things[:SOUGHT] if self._may_look(request)]
        best = Finding([], [], f'I know of nothing for the purpose "{item.name}".')
        for thing, asked in tries:
            finding = self._find(Item(thing), query, asked)
            is_guess = finding.matches and asked is by_name and not finding.is_sure
            is_guess = is_guess and name_key(finding.matches[0].object) != name_key(thing)  # a pen holder
            if not is_guess and _confidence(finding) > _confidence(best):
                best = finding
            if best.is_sure:
                break
        return _doubted(best, unread)

    def _thing(self, named: list[Candidate], item: Item, query: Query, request: FindRequest) -> Finding:
        if (finding := self._by_name(named, item, query, request)) is not None:
            return finding
        if item.name:
            found = self.candidates(item, self.since(request), _limit(item, query))
        else:
            found = self._search.everything(_PAST_ALL, self._places_in(query), by_sight=True)
        return self._ranked(found, item, query, request, self._synonyms)

    def _is_crowded(self, name: str) -> bool:
        meanings = (self._vocabulary.meaning(name, facet, limit=INSTANT + 1) for facet in ("track", "guess"))
        return any(len(meaning.names + meaning.wider) > INSTANT for meaning in meanings)

    def _named(self, item: Item, query: Query, most: int = _PAST_ALL) -> list[Candidate]:
        """What names alone give, with at most so many tracks of each."""
        if not item.name:
            return self._search.everything(most, self._places_in(query), by_sight=False)
        if isinstance(item, _Instance):
            return self._search.of_instance(item.name)
        return self._called(item.name, min(_limit(item, query), most))

    def _called(self, name: str, limit: int, synonyms: Synonyms | None = None) -> list[Candidate]:
        """ "Ann's cup" is also Ann's red cup."""
        if owned := OWNER.match(name):
            all_of_them = self._search.named(name[owned.end() :], limit, synonyms)
            if theirs := [each for each in all_of_them if parts_of(each.name).owner == parts_of(name).owner]:
                return theirs
        return self._search.named(name, limit, synonyms)

    def _by_name(
        self, found: list[Candidate], item: Item, query: Query, request: FindRequest
    ) -> Finding | None:
        """None if it is worth looking further."""
        found = self._search.linked(found) if item.name else found
        finding = self._ranked(found, item, query, request)
        if not self._may_look(request):
            return finding
        if (
            not finding.is_sure
            or finding.note
            or (self._search.has_seen and _asks_for_more(finding, item, query))
        ):
            return None
        chosen = {match.instance for match in finding.matches}
        is_settled = not self._search.has_seen or all(
            self._search.is_undisputed(each) for each in found if each.track.instance in chosen
        )
        return finding if is_settled else None

    def _ranked(
        self,
        found: list[Candidate],
        item: Item,
        query: Query,
        request: FindRequest,
        synonyms: Synonyms | None = None,
    ) -> Finding:
        finding = self._ranking.finding(found, item, query, self.since(request), _spare(request), synonyms)
        is_cut = not item.name and len(found) > MAX_RESULTS and not self._places_in(query)
        return (
            finding._replace(note=f"Only the latest {MAX_RESULTS:,} things were looked at.")
            if is_cut
            else finding
        )

    def _places_in(self, query: Query) -> list[Place]:
        places = self._maps.places
        surfaces = (
            [Place(places.room_of(surface), surface.name) for surface in places.surfaces] if query.at else []
        )
        return [place for place in surfaces if all(is_at(place, said) for said in query.at)]

    def _homes(self, query: Query, request: FindRequest) -> Answer:
        """One match for each item, in the order listed. That of an item with no known home has no place."""
        names = [item.name.removeprefix("other ") for item in query.items for _ in range(item.count or 1)]
        there: Sequence[Match] = ()
        if len(names) == 1 and self._is_place(names[0]):
            query, names = replace(query, at=(names[0], *query.at)), []
        if not names and (query.at or query.came_from):
            there = self._find(_EVERYTHING, replace(query, when="now", items=()), request).matches
            there = [match for match in there if not match.container and not match.held]
            names = [spoken(match.object) for match in there]
        if not names:
            return Answer("not_found", "Nothing is known to be there, and the query lists no items.")
        origins, since = query.at + query.came_from, self.since(request)
        homes = {
            name: self._belongs.find(
                name, origins, since, _spare(request), may_look=self._may_look(_effort_for(rank, request))
            )
            for rank, name in enumerate(dict.fromkeys(names))
        }
        if there:
            names = [
                name for name, thing in zip(names, there, strict=True) if not _lies_in(thing, homes[name])
            ]
            if not names:
                return Answer("not_found", "Nothing that is known to be there is out of place.")
        homes = {name: _doubted(homes[name], query.unread) for name in names}
        query = replace(query, unread=())
        answer = self._answer([(Item(name), home) for name, home in homes.items()], query, request)
        if answer.status == "not_found":
            return answer
        placeless = Match(object="", confidence=0.0, source="action", stamp=0.0)
        matches = [next(iter(homes[n].matches), replace(placeless, object=one_of(n))) for n in names]
        return replace(answer, matches=self._illustrated(matches[: request.max_results or None], request))

    def _is_place(self, name: str) -> bool:
        """To tidy up the desk is about what is on it. A bowl that things were put in is still a thing."""
        is_thing = self._vocabulary.has("track", name) or is_portable(name)
        return not is_thing and bool(
            self._vocabulary.meaning(name, "surf").names or self._destinations.named(name) or is_room(name)
        )

    def _answer(self, items: list[tuple[Item, Finding]], query: Query, request: FindRequest) -> Answer:
        if not items:
            return Answer("not_found", f"The query names no object. {misunderstood(query.unread)}".strip())
        items = [(item, _doubted(each, query.unread, says=not at)) for at, (item, each) in enumerate(items)]
        findings = [finding for _, finding in items]
        matches = [match for finding in findings for match in finding.matches]
        alternatives = [match for finding in findings for match in finding.alternatives]
        status = _status(findings)
        map_id = self._maps.places.map
        sentences = [worded(item, finding, query, self._now, map_id) for item, finding in items]
        if len(matches) > MAX_RESULTS and not request.max_results:
            status, matches = "unsure", matches[:MAX_RESULTS]
            sentences.append(f"Only the first {MAX_RESULTS:,} are listed, which is the limit of an answer.")
        if self._may_look(request) and len(items) > MAX_ITEMS:
            sentences.append(f"Those after the first {MAX_ITEMS} were sought by name alone.")
        problem = self._indexing.problem or self._search.problem
        if self._may_look(request) and status != "found" and problem:
            sentences.append(f"The pictures were not searched in full: {problem}.")
        return Answer(
            status,
            " ".join(sentences),
            self._illustrated(matches[: request.max_results or None], request),
            self._illustrated(alternatives[: _spare(request)], request),
            self._indexing.pending(MAX_PENDING),
        )

    def _illustrated(self, matches: list[Match], request: FindRequest) -> tuple[Match, ...]:
        if request.omit_images:
            return tuple(matches)
        return tuple(replace(match, image=self._log.image(match.image_id)) for match in matches)


def _effort_for(rank: int, request: FindRequest) -> FindRequest:
    """The request as it holds for one of its items."""
    return request if rank < MAX_ITEMS else request.model_copy(update={"effort": "beliefs"})


def _spare(request: FindRequest) -> int:
    return request.max_results or ALTERNATIVES


def _limit(item: Item, query: Query) -> int:
    """How many tracks of one name are weighed."""
    return _PAST_ALL if item.wants_all() else (SHORTLIST if query.is_plain else MAX_TWINS) + (item.count or 0)


def _items(query: Query) -> list[Item]:
    """A name listed twice asks for two. "What is on the desk?" asks for all things, whatever their names."""
    if not query.items:
        return [_EVERYTHING] if query.at or query.came_from or query.moved_by or query.moved_during else []
    counts = Counter(query.items)
    return [
        replace(item, count=item.count * n) if item.count and n > 1 else item for item, n in counts.items()
    ]


def _asks_for_more(finding: Finding, item: Item, query: Query) -> bool:
    """No report tells of twins that were never touched, of colours, or of what people did unannounced."""
    is_one_pair = any(is_many(match.object) for match in finding.matches)
    colours = COLOURS.intersection(item.name.split()[:-1])
    has_colours = all(colours <= set(plain(match.object).split()) for match in finding.matches)
    return (
        item.wants_all(is_pair=is_one_pair)
        or not has_colours
        or query.moved_by == "other"
        or query.when == "original"
        or query.during is not None
    )


def _doubted(finding: Finding, unread: Sequence[str], *, says: bool = True) -> Finding:
    """What answers only a part of the question is a guess."""
    if not unread:
        return finding
    matches, others = (
        [replace(match, confidence=min(match.confidence, UNSURE)) for match in each]
        for each in (finding.matches, finding.alternatives)
    )
    note = f"{misunderstood(unread) * says} {sentence(finding.note)}".strip()
    return finding._replace(matches=matches, alternatives=others, note=note)


def _confidence(finding: Finding) -> float:
    return min((match.confidence for match in finding.matches), default=0.0)


def _lies_in(thing: Match, home: Finding) -> bool:
    return any(is_home(thing.place, match) for match in home.matches)


def _status(findings: list[Finding]) -> Status:
    if all(finding.is_sure and not finding.note for finding in findings):
        return "found"
    return "unsure" if any(finding.matches for finding in findings) else "not_found"
