"""Search: every object that passes some filters. With none, all that is remembered to lie about."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.language.english import agreeing, counted, sentence, the
from tagmem_ros.language.purposes import use_for
from tagmem_ros.language.queries import MAX_ITEMS, Item, Query
from tagmem_ros.language.thesaurus import Thesaurus
from tagmem_ros.language.wording import SENTENCES, credit, listed, misunderstood, where
from tagmem_ros.objects.tracks import Hop
from tagmem_ros.perception.extractor import Pixels
from tagmem_ros.query.answers import (
    ALTERNATIVES,
    PAGE,
    SURE,
    UNSURE,
    FindRequest,
    Match,
    Page,
    SearchRequest,
    Status,
)
from tagmem_ros.query.conditions import Conditions, unmet_in_name
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.query.filters import Filters
from tagmem_ros.query.find import MAX_PENDING, Finder, Indexing
from tagmem_ros.query.linking import LIKELY, Candidate
from tagmem_ros.query.ranking import DISPUTED, GUESS, as_named, still_there, trust
from tagmem_ros.query.search import Search
from tagmem_ros.store.log import Log

MAX_THINGS = 10_000  # with a name, that a search looks at
MAX_ALIKE = 200  # that look like a phrase or a photograph
GLANCE = 300  # that were reported, and as many that were only seen, for a picture of the whole

_ANYTHING = Item("", None)
_NAMELESS = "The query names no object; leave it empty for all of them."
_QUESTION = "A search takes the names of things; `find` answers questions."


class _Hit(NamedTuple):
    found: Candidate
    hop: Hop
    confidence: float
    unmet: tuple[str, ...] = ()  # the words of its name in the query that nothing bears out


class Inventory:
    """Gathers tracks as find does, and gives a page of those that pass. Call it inside `Store.reading`."""

    def __init__(
        self,
        log: Log,
        beliefs: Beliefs,
        search: Search,
        finder: Finder,
        thesaurus: Thesaurus,
        indexing: Indexing,
    ) -> None:
        self._log = log
        self._beliefs = beliefs
        self._search = search
        self._finder = finder
        self._synonyms = thesaurus.meant
        self._indexing = indexing
        self._evidence = Evidence(log, beliefs)

    def search(self, request: SearchRequest, photo: Pixels | None) -> Page:
        query, filters = self._query(request.query), self._filters(request)
        if query.when != "now" or query.during or query.asks == "other":
            return Page("not_found", _QUESTION)
        if request.query and not query.items and query.is_plain:
            return Page("not_found", f"{_NAMELESS} {misunderstood(query.unread)}".strip())
        hits = (
            self._by_words(query, filters, MAX_THINGS)
            if photo is None
            else self._by_photo(photo, query, filters)
        )
        is_ranked = bool(query.items) or photo is not None
        hits.sort(key=lambda hit: _order(hit, filters, is_ranked=is_ranked))
        end = request.offset + (request.max_results or PAGE)
        page = hits[request.offset : end]
        matches = [self._match(hit) for hit in page]
        map_id = self._beliefs.maps.places.map
        told = [(match, credit(match, hit.hop, map_id)) for match, hit in zip(matches, page, strict=True)]
        notes = [misunderstood(query.unread), *filters.notes, *self._gaps(page, is_ranked=is_ranked)]
        return Page(
            _status(matches),
            " ".join(filter(None, [*_worded(told, len(hits), request, filters), *notes])),
            tuple(
                m if request.omit_images else replace(m, image=self._log.image(m.image_id)) for m in matches
            ),
            pending=self._indexing.pending(MAX_PENDING),
            total=len(hits),
            next_offset=end if end < len(hits) else 0,
        )

    def latest(self) -> list[Match]:
        """The first of the inventory, quick in any store: without pictures or a model's guesses."""
        hits = self._by_words(self._query(""), self._filters(SearchRequest()), GLANCE)
        reported = [hit for hit in hits if hit.found.is_reported]
        return list(map(self._match, reported + [hit for hit in hits if not hit.found.named][:GLANCE]))

    def history(self, match: Match, limit: int) -> list[tuple[str, Match]]:
        """The latest hops of a match's object, oldest first, each as its verb and a match."""
        for found in self._search.of_instance(match.instance)[:1]:
            found.name = match.object
            track = self._search.followed(found).track
            return [
                (hop.verb, self._evidence.match(match.object, track, hop, hop.state.confidence))
                for hop in reversed(list(islice(track.hops(), limit)))
            ]
        return []

    def _query(self, words: str) -> Query:
        """A purpose stands for the things that serve it."""
        query = self._finder.query(FindRequest(query=words)) if words else Query("", ())
        items, unread = [item for item in query.items if not item.is_purpose], list(query.unread)
        for purpose in (item.name for item in query.items if item.is_purpose):
            use = use_for(purpose)
            items += map(Item, use.things)
            unread += use.unread if use.things else [purpose]
        if len(items) > MAX_ITEMS:
            raise TagmemError(f"search: the query names more than the limit of {MAX_ITEMS} kinds of thing")
        return replace(query, items=tuple(items), unread=tuple(unread))

    def _filters(self, request: SearchRequest) -> Filters:
        self._beliefs.maps.follow_writer()
        return Filters(request, self._beliefs, self._evidence, self._finder.tidying.home)

    def _by_words(self, query: Query, filters: Filters, most: int) -> list[_Hit]:
        hits: list[_Hit] = []
        for item in query.items:
            since = filters.span.start if filters.span else 0.0
            found = as_named(self._finder.candidates(item, since, most, MAX_ALIKE), item)
            hits += _likely(list(self._passing(found, item, query, filters)), GUESS)
        if not query.items:
            found = self._search.everything(most, filters.places, filters.span)
            hits = [hit for hit in self._passing(found, _ANYTHING, query, filters) if _is_somewhere(hit)]
        once = {hit.found.track.parts[0].track: hit for hit in sorted(hits, key=lambda hit: hit.confidence)}
        return [hit for hit in hits if once[hit.found.track.parts[0].track] is hit]

    def _by_photo(self, photo: Pixels, query: Query, filters: Filters) -> list[_Hit]:
        """With words too, it is those that the words mean, by how much they look like the photograph."""
        if not self._search.may_look:
            raise TagmemError("search: an image needs the visual index, and vision.enabled is off")
        found = self._search.like(photo, filters.span.start if filters.span else 0.0, MAX_ALIKE)
        hits = list(self._passing(found, _ANYTHING, query, filters))
        if query.items:
            meant = self._by_words(query, filters, MAX_THINGS)
            by_track = {part.track: hit for hit in meant for part in hit.found.track.parts}
            hits = [
                hit._replace(confidence=min(hit.confidence, named.confidence))
                for hit in hits
                if (named := by_track.get(hit.hop.state.track))
            ]
        return _likely(hits, 0.0)

    def _passing(self, found: list[Candidate], item: Item, query: Query, filters: Filters) -> Iterator[_Hit]:
        """What the query says besides names, such as "on the desk", is a filter too."""
        said = Conditions(self._beliefs, query, self._synonyms)
        for each in found:
            hop = filters.hop(each)
            if not hop or (not query.is_plain and not said.holds(each, hop)):
                continue
            is_now = hop == each.track.now
            if is_now and not each.named and hop.state.source != "action" and each.gone >= LIKELY:
                continue
            unmet = tuple(unmet_in_name(each, item))
            confidence = trust(each, hop) * (max(each.suits, DISPUTED) if each.named else each.suits)
            confidence *= (DISPUTED if each.is_belied else 1.0) * (still_there(hop) if is_now else 1.0)
            is_doubted = unmet or query.unread or (is_now and each.is_rivalled)
            yield _Hit(each, hop, min(confidence, UNSURE if is_doubted else 1.0), unmet)

    def _match(self, hit: _Hit) -> Match:
        return self._evidence.match(
            hit.found.name, hit.found.track, hit.hop, hit.confidence, held=hit.hop.held
        )

    def _gaps(self, page: list[_Hit], *, is_ranked: bool) -> Iterator[str]:
        if unmet := list(dict.fromkeys(word for hit in page for word in hit.unmet)):
            yield f"For some, nothing that I know bears out {listed(unmet)}."
        if not is_ranked and self._search.is_cut(MAX_THINGS):
            yield "There are too many things to look at all; the oldest may be missing."
        if self._search.may_look and (problem := self._indexing.problem or self._search.problem):
            yield f"The pictures were not searched in full: {problem}."


def _likely(hits: list[_Hit], least: float) -> list[_Hit]:
    """Those that have the name or likely look it. Only if there are none, the best few guesses."""
    likely = [hit for hit in hits if hit.found.named or hit.found.looks * hit.found.suits >= LIKELY]
    guesses = sorted((hit for hit in hits if hit.confidence >= least), key=lambda hit: -hit.confidence)
    return likely or guesses[:ALTERNATIVES]


def _is_somewhere(hit: _Hit) -> bool:
    return bool(hit.found.named or hit.hop.surface or hit.hop.state.position)


def _order(hit: _Hit, filters: Filters, *, is_ranked: bool) -> tuple[float, ...]:
    """Nothing in it changes between two pages, unless the memory does."""
    fit = (
        (not hit.found.is_exact, -hit.confidence, 0 if hit.found.named else -hit.found.looks)
        if is_ranked
        else ()
    )
    found, hop = hit.found, hit.hop
    return (
        hit.confidence < SURE,
        *fit,
        filters.distance(hop),
        not found.is_reported,
        -hop.last_known,
        hop.state.id,
    )


def _status(matches: list[Match]) -> Status:
    return "not_found" if not matches else "found" if matches[0].confidence >= SURE else "unsure"


def _worded(
    matches: list[tuple[Match, str]], total: int, request: SearchRequest, filters: Filters
) -> Iterator[str]:
    """Each match comes with its `credit`."""
    if not total:
        yield "Nothing that I know of fits."
        return
    yield f"{counted(total, 'object')} {'fits' if total == 1 else 'fit'}."
    if not matches:
        yield f"The offset, {request.offset}, is past the last."
    elif len(matches) < total:
        yield f"This page has numbers {request.offset + 1} to {request.offset + len(matches)}."
    twins = Counter(
        (each.object or "object", each.place, each.held, each.confidence >= SURE, by) for each, by in matches
    )
    for (name, place, is_held, is_sure, by), count in twins.items() if len(twins) <= SENTENCES else ():
        subject, like = (the(name), name) if count == 1 else (counted(count, name), "things")
        said = f"{subject} {agreeing('was' if filters.span else 'is', like)} "
        said += ("being carried" if is_held else where(place)) + by
        home = request.out_of_place and filters.home(name)
        said += f", and {agreeing('belongs', like)} {where(home.place)}." if home else "."
        yield sentence(said if is_sure else f"perhaps {said}")
