"""Search: every object that meets a query. With an empty one, all that is remembered to lie about."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.language import wording
from tagmem_ros.language.english import the
from tagmem_ros.language.purposes import use_for
from tagmem_ros.objects.candidates import LIKELY, Candidate
from tagmem_ros.objects.identify import Identifier
from tagmem_ros.objects.tracks import Hop
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.perception.indexer import Indexer
from tagmem_ros.perception.picture import Pixels
from tagmem_ros.queries import MAX_ITEMS, Item, Query
from tagmem_ros.query.answers import (
    ALTERNATIVES,
    PAGE,
    Finding,
    FindRequest,
    Match,
    Page,
    SearchRequest,
    status_of,
)
from tagmem_ros.query.conditions import Conditions, is_of_a_place
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.query.find import EVERYTHING, MAX_PENDING, Finder
from tagmem_ros.query.locate import earlier
from tagmem_ros.query.ranking import Ranked, Ranking, is_listed

MAX_THINGS = 10_000  # with a name, that a search looks at
MAX_ALIKE = 200  # that look like a phrase or a photograph
LATEST = 300  # that were reported, and as many that were only seen, for a picture of the whole


class _Hit(NamedTuple):
    found: Candidate
    hop: Hop
    ranked: Ranked
    said: Conditions


class Searcher:
    """It has find's candidates, conditions and probabilities. Call it inside `Store.reading`."""

    def __init__(
        self, beliefs: Beliefs, identifier: Identifier, evidence: Evidence, indexer: Indexer, finder: Finder
    ) -> None:
        self._beliefs, self._identifier, self._evidence = beliefs, identifier, evidence
        self._indexer, self._finder = indexer, finder

    def search(self, query: Query, request: SearchRequest, photo: Pixels | None) -> Page:
        """The `request` gives the page. Its filters are in the query."""
        if not is_of_a_place(query):
            return Page("not_understood", wording.REFUSAL)
        if mistake := self._misnamed(request):
            return Page("not_found", mistake)
        query = _for_things(self._finder.query(_thorough(query)))
        each_item = [self._conditions(query, item) for item in query.items or [EVERYTHING]]
        hits = self._by_words(each_item, MAX_THINGS) if photo is None else self._by_photo(photo, each_item)
        is_ranked = bool(query.items) or photo is not None
        if not any(item.extreme for item in query.items):
            hits.sort(key=lambda hit: _order(hit, is_ranked=is_ranked))
        end = request.offset + (request.max_results or PAGE)
        page = hits[request.offset : end]
        matches = [Ranking(hit.said).match(hit.ranked.lead) for hit in page]
        homes = each_item[0].homes_of(hit.ranked.lead for hit in page)
        finding = Finding(matches, [], tracks=[hit.found.track for hit in page], homes=homes)
        unplaced = {track for said in each_item for track in said.where.unplaced}
        is_cut = not is_ranked and self._identifier.is_cut(MAX_THINGS)
        sentences = [
            *wording.paged(finding, len(hits), request.offset, query, self._beliefs.maps.places.map),
            wording.misunderstood(query.unread),
            "" if hits else wording.unknown(each_item[0].where.unknown),
            f"Left out for having no position: {len(unplaced):,}." * bool(unplaced),
            wording.unconfirmed(list(dict.fromkeys(word for hit in page for word in hit.ranked.unmet))),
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
        self._beliefs.maps.follow_writer()
        hits = self._by_words([self._conditions(Query(), EVERYTHING)], LATEST)
        reported = [hit for hit in hits if hit.found.named and hit.found.track.name]
        seen = [hit for hit in hits if not hit.found.named][:LATEST]
        return [self._evidence.match(hit.ranked.lead) for hit in reported + seen]

    def history(self, match: Match, limit: int) -> list[tuple[str, Match]]:
        """The latest hops of a match's object, oldest first, each as its verb and a match."""
        for found in self._identifier.of_instance(match.instance)[:1]:
            found.name, hops = match.object, reversed(list(islice(found.track.hops(), limit)))
            return [(hop.verb, self._evidence.match(earlier(found, hop), is_now=False)) for hop in hops]
        return []

    def _misnamed(self, request: SearchRequest) -> str:
        """A landmark may be any place, but the `room` filter is only of rooms, and `surface` never."""
        meaning, room, surface = self._beliefs.vocabulary.meaning, request.room, request.surface
        if room and not meaning(room, "room").names:
            return f"I do not know {the(room)} as a room."
        if surface and meaning(surface, "room").names and not meaning(surface, "surf").names:
            return f'"{surface}" is a room, not a surface.'
        return ""

    def _conditions(self, query: Query, item: Item) -> Conditions:
        return self._finder.conditions(query, item, _thorough(query), is_list=True)

    def _by_words(self, each_item: list[Conditions], most: int) -> list[_Hit]:
        hits: list[_Hit] = []
        for said in each_item:
            if said.item.name:
                found = self._finder.candidates(said.item, _start(said.query), most, MAX_ALIKE)
                fitting = _likely(list(self._passing(found, said)), PARAMETERS.guess)
            else:
                passing = self._passing(self._finder.everything(said, most), said)
                fitting = [hit for hit in passing if is_listed(hit.ranked.lead) and _is_somewhere(hit)]
            if said.item.extreme:
                of_lead = {hit.ranked.lead: hit for hit in fitting}
                chosen, unmet = Ranking(said).extremes([hit.ranked for hit in fitting])
                fitting = [
                    of_lead[e.lead]._replace(ranked=e._replace(unmet=(*e.unmet, *unmet))) for e in chosen
                ]
            hits += fitting
        by_chance = sorted(hits, key=lambda hit: hit.ranked.lead.probability)
        once = {hit.found.track.state.track: hit for hit in by_chance}
        return _doubted([hit for hit in hits if once[hit.found.track.state.track] is hit])

    def _by_photo(self, photo: Pixels, each_item: list[Conditions]) -> list[_Hit]:
        """With words too, it is those that the words mean, by how much they look like the photograph."""
        if not self._identifier.may_look:
            raise TagmemError("search: an image needs the visual index, and vision.enabled is off")
        query = each_item[0].query
        found = self._identifier.like(photo, _start(query), MAX_ALIKE)
        if query.items:
            meant = {hit.hop.state.track: hit.found.chance for hit in self._by_words(each_item, MAX_THINGS)}
            found = [each for each in found if each.track.state.track in meant]
            for each in found:
                each.chance = min(each.chance, meant[each.track.state.track])
        said = self._conditions(query, EVERYTHING) if query.items else each_item[0]
        return _doubted(_likely(list(self._passing(found, said)), 0.0))

    def _passing(self, found: list[Candidate], said: Conditions) -> Iterator[_Hit]:
        """Each object at its likeliest place, if it meets the query there."""
        ranking, now = Ranking(said), self._finder.now()
        for each in (each for each in ranking.meant(found) if not said.mover or said.moved(each)):
            leads, note = ranking.leads(each, now, 0.0)
            for ranked in ranking.ranked(leads[:1], note) if leads else ():
                hop = ranked.lead.hop or each.track.now
                if ranked.meets and (hop.is_present or not said.query.is_of_now or said.query.changed):
                    yield _Hit(each, hop, ranked, said)


def _thorough(query: Query) -> FindRequest:
    return FindRequest(query="search", asked=query, effort="vision")


def _for_things(query: Query) -> Query:
    """A purpose stands for the things that serve it."""
    items, unread = [item for item in query.items if not item.is_purpose], list(query.unread)
    for purpose in (item.name for item in query.items if item.is_purpose):
        use = use_for(purpose)
        items += map(Item, use.things)
        unread += use.unread if use.things else [purpose]
    if len(items) > MAX_ITEMS:
        raise TagmemError(f"search: the query names more than the limit of {MAX_ITEMS} kinds of thing")
    return replace(query, items=tuple(items or query.items), unread=tuple(unread))


def _start(query: Query) -> float:
    """Before which no picture need be searched."""
    return query.period.start if query.period and query.verb == "see" else 0.0


def _likely(hits: list[_Hit], least: float) -> list[_Hit]:
    """Only if none is likely, the best few guesses."""
    guesses = (
        hit
        for hit in hits
        if hit.ranked.lead.is_last and hit.found.chance < LIKELY and hit.ranked.lead.probability >= least
    )
    likely = [hit for hit in hits if is_listed(hit.ranked.lead)]
    return likely or sorted(guesses, key=lambda hit: -hit.ranked.lead.probability)[:ALTERNATIVES]


def _doubted(hits: list[_Hit]) -> list[_Hit]:
    for hit in hits:
        hit.ranked.lead.probability *= (
            PARAMETERS.unconfirmed if hit.ranked.unmet or hit.said.query.unread else 1.0
        )
    return hits


def _is_somewhere(hit: _Hit) -> bool:
    return bool(hit.found.named or hit.hop.surface or hit.hop.state.position)


def _order(hit: _Hit, *, is_ranked: bool) -> tuple[float, ...]:
    """Nothing in it changes between two pages, unless the memory does."""
    found, hop = hit.found, hit.hop
    fit = (not found.is_exact, -found.chance, 0 if found.named else -found.looks) if is_ranked else ()
    is_unsure = hit.ranked.lead.probability < PARAMETERS.found
    return is_unsure, *fit, hit.said.where.distance(hop), not found.named, -hop.last_known, hop.state.id
