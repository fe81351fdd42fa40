"""Search: every object that passes some filters. With none, all that is remembered to lie about."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, get_args

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.language import wording
from tagmem_ros.language.purposes import use_for
from tagmem_ros.language.thesaurus import Thesaurus
from tagmem_ros.objects.identify import LIKELY, Candidate, Identifier
from tagmem_ros.objects.tracks import Hop
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.perception.indexer import Indexer
from tagmem_ros.perception.picture import Pixels
from tagmem_ros.queries import MAX_ITEMS, FindAsks, Item, Query
from tagmem_ros.query.answers import ALTERNATIVES, PAGE, FindRequest, Match, Page, SearchRequest, status_of
from tagmem_ros.query.conditions import Conditions, unmet_in_name
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.query.filters import Filters
from tagmem_ros.query.find import MAX_PENDING, Finder
from tagmem_ros.query.locate import Lead, earlier
from tagmem_ros.query.ranking import is_listed
from tagmem_ros.tasks.homes import Homes

MAX_THINGS = 10_000  # with a name, that a search looks at
MAX_ALIKE = 200  # that look like a phrase or a photograph
LATEST = 300  # that were reported, and as many that were only seen, for a picture of the whole

_ANYTHING = Item("", None)
_NAMELESS = "The query names no object; leave it empty for all of them."
_QUESTION = "A search takes the names of things; `find` answers questions."


class _Hit(NamedTuple):
    found: Candidate
    hop: Hop
    lead: Lead
    unmet: tuple[str, ...] = ()  # the words of its name in the query that nothing confirms


class Searcher:
    """It has find's candidates and probabilities. Call it inside `Store.reading`."""

    def __init__(
        self,
        beliefs: Beliefs,
        identifier: Identifier,
        homes: Homes,
        evidence: Evidence,
        thesaurus: Thesaurus,
        indexer: Indexer,
        finder: Finder,
    ) -> None:
        self._beliefs, self._identifier, self._homes, self._evidence = beliefs, identifier, homes, evidence
        self._synonyms, self._indexer, self._finder = thesaurus.meant, indexer, finder

    def search(self, request: SearchRequest, photo: Pixels | None) -> Page:
        query, filters = self._query(request.query, request.asked), self._filters(request)
        if query.when != "now" or query.then or query.asks not in get_args(FindAsks):
            return Page("not_understood", _QUESTION)
        if request.query and not request.asked and not query.items and query.is_plain:
            return Page("not_understood", f"{_NAMELESS} {wording.misunderstood(query.unread)}".strip())
        hits = (
            self._by_words(query, filters, MAX_THINGS)
            if photo is None
            else self._by_photo(photo, query, filters)
        )
        is_ranked = bool(query.items) or photo is not None
        hits.sort(key=lambda hit: _order(hit, filters, is_ranked=is_ranked))
        end = request.offset + (request.max_results or PAGE)
        page = hits[request.offset : end]
        matches = [self._evidence.match(hit.lead) for hit in page]
        told = [
            (match, hit.hop, filters.home(match.object) if request.out_of_place else None)
            for match, hit in zip(matches, page, strict=True)
        ]
        unmet = list(dict.fromkeys(word for hit in page for word in hit.unmet))
        is_cut = not is_ranked and self._identifier.is_cut(MAX_THINGS)
        sentences = [
            *wording.paged(told, len(hits), request, self._beliefs.maps.places.map),
            wording.misunderstood(query.unread),
            *filters.notes,
            wording.unconfirmed(unmet),
            "There are too many things to look at all; the oldest may be missing." * is_cut,
            self._finder.gaps(),
        ]
        return Page(
            status_of(matches[:1]),
            " ".join(filter(None, sentences)),
            self._evidence.illustrated(matches, request),
            pending=self._indexer.pending(MAX_PENDING),
            total=len(hits),
            next_offset=end if end < len(hits) else 0,
        )

    def latest(self) -> list[Match]:
        """The first of the inventory, quick in any store: without pictures or a model's guesses."""
        hits = self._by_words(self._query(""), self._filters(SearchRequest()), LATEST)
        reported = [hit for hit in hits if hit.found.named and not hit.found.track.is_guess]
        seen = [hit for hit in hits if not hit.found.named][:LATEST]
        return [self._evidence.match(hit.lead) for hit in reported + seen]

    def history(self, match: Match, limit: int) -> list[tuple[str, Match]]:
        """The latest hops of a match's object, oldest first, each as its verb and a match."""
        for found in self._identifier.of_instance(match.instance)[:1]:
            found.name, hops = match.object, reversed(list(islice(found.track.hops(), limit)))
            return [(hop.verb, self._evidence.match(earlier(found, hop), is_now=False)) for hop in hops]
        return []

    def _query(self, words: str, asked: Query | None = None) -> Query:
        """A purpose stands for the things that serve it."""
        query = (
            self._finder.query(FindRequest(query=words or "*", asked=asked)) if words or asked else Query()
        )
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
        return Filters(request, self._beliefs, self._evidence, self._homes.sure)

    def _by_words(self, query: Query, filters: Filters, most: int) -> list[_Hit]:
        hits: list[_Hit] = []
        for item in query.items:
            found = self._finder.candidates(
                item, filters.span.start if filters.span else 0.0, most, MAX_ALIKE
            )
            hits += _likely(list(self._passing(found, item, query, filters)), PARAMETERS.guess)
        if not query.items:
            found = self._identifier.everything(most, filters.places, filters.span)
            passing = self._passing(found, _ANYTHING, query, filters)
            hits = [hit for hit in passing if is_listed(hit.lead) and _is_somewhere(hit)]
        once = {
            hit.found.track.state.track: hit for hit in sorted(hits, key=lambda hit: hit.lead.probability)
        }
        return [hit for hit in hits if once[hit.found.track.state.track] is hit]

    def _by_photo(self, photo: Pixels, query: Query, filters: Filters) -> list[_Hit]:
        """With words too, it is those that the words mean, by how much they look like the photograph."""
        if not self._identifier.may_look:
            raise TagmemError("search: an image needs the visual index, and vision.enabled is off")
        found = self._identifier.like(photo, filters.span.start if filters.span else 0.0, MAX_ALIKE)
        if query.items:
            meant = {
                hit.hop.state.track: hit.found.chance for hit in self._by_words(query, filters, MAX_THINGS)
            }
            found = [each for each in found if each.track.state.track in meant]
            for each in found:
                each.chance = min(each.chance, meant[each.track.state.track])
        return _likely(list(self._passing(found, _ANYTHING, query, filters)), 0.0)

    def _passing(self, found: list[Candidate], item: Item, query: Query, filters: Filters) -> Iterator[_Hit]:
        """What the query says besides names, such as "on the desk", is a filter too."""
        said, now = Conditions(self._beliefs, query, self._synonyms), self._finder.now()
        for each in found:
            if filters.span:
                lead = next(
                    (earlier(each, hop) for hop in filters.during(each.track) if filters.passes(each, hop)),
                    None,
                )
            else:
                lead = next(iter(self._finder.locator.known(each, now)), None)
                lead = lead if lead and lead.hop and filters.passes(each, lead.hop) else None
            if lead and lead.hop and (query.is_plain or said.holds(each, lead.hop)):
                unmet = tuple(unmet_in_name(each, item))
                lead.probability *= PARAMETERS.unconfirmed if unmet or query.unread else 1.0
                yield _Hit(each, lead.hop, lead, unmet)


def _likely(hits: list[_Hit], least: float) -> list[_Hit]:
    """Only if none is likely, the best few guesses."""
    guesses = (
        hit
        for hit in hits
        if hit.lead.is_last and hit.found.chance < LIKELY and hit.lead.probability >= least
    )
    likely = [hit for hit in hits if is_listed(hit.lead)]
    return likely or sorted(guesses, key=lambda hit: -hit.lead.probability)[:ALTERNATIVES]


def _is_somewhere(hit: _Hit) -> bool:
    return bool(hit.found.named or hit.hop.surface or hit.hop.state.position)


def _order(hit: _Hit, filters: Filters, *, is_ranked: bool) -> tuple[float, ...]:
    """Nothing in it changes between two pages, unless the memory does."""
    found, hop = hit.found, hit.hop
    fit = (not found.is_exact, -found.chance, 0 if found.named else -found.looks) if is_ranked else ()
    is_unsure = hit.lead.probability < PARAMETERS.found
    return is_unsure, *fit, filters.distance(hop), not found.named, -hop.last_known, hop.state.id
