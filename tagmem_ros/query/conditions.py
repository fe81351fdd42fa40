"""What a query says of a thing besides its name, held against a track."""

from itertools import islice, takewhile

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.english import is_a_persons, the
from tagmem_ros.language.lexicon import ATTRIBUTES, POINTERS, is_room
from tagmem_ros.language.meanings import Synonyms, meaning_among
from tagmem_ros.language.names import name_key, plain, words
from tagmem_ros.language.variants import parts_of
from tagmem_ros.objects.identify import LIKELY, Candidate
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.places.maps import NOW
from tagmem_ros.places.place import Place
from tagmem_ros.queries import Item, Period, Query
from tagmem_ros.store.vocabulary import is_at

MAX_HOPS = 200  # of one track that a time is held against


class Conditions:
    def __init__(self, beliefs: Beliefs, query: Query, synonyms: Synonyms | None) -> None:
        self._states, self._maps = beliefs.states, beliefs.maps
        self._query = query
        self._synonyms = synonyms
        vocabulary, said = beliefs.vocabulary, query.places + query.named("from")
        self._exact = {each for each in said if vocabulary.has("surf", each)}
        #: The query's places that the memory has met.
        self.known = [
            each for each in said if any(vocabulary.meaning(each, facet).names for facet in ("room", "surf"))
        ]

    def fit(self, track: Track, sought: Hop | None) -> float:
        """How well a track bears out the places in a query. Planners also name the place that it has left."""
        query = self._query
        if not (query.landmarks):
            return 0
        places = [hop.place for hop in track.recent]
        origins = [hop.place for hop in track.recent if hop.verb == "pick"]
        here = [] if track.now.held else [track.now.place]
        if query.then:
            here = places = [sought.place] if sought and not sought.held else []
        fits = [self._bears_out(said, places, best=here) for said in query.places]
        fits += [self._bears_out(said, places, best=origins) for said in query.named("from")]
        company = len(query.named("with") + query.named("near")) - len(
            self._absent_company(track, sought or track.now)
        )
        return min(fits, default=0) + sum(fits) / 100 + company / 10

    def was_moved_so(self, track: Track) -> bool:
        """By the person, and at the time, that the query names."""
        mover, period = _person(self._query), self._query.changed and self._query.period
        if not (mover or period):
            return True
        by_robot = self._query.mover == "robot"
        return any(
            (not mover or name_key(hop.actor or hop.handler) == name_key(mover))
            and not (by_robot and hop.actor)
            for hop in (hops_during(track, period) if period else track.recent)
            if is_move(track, hop) and (not period or period.has(hop.stamp))
        )

    def hop_then(self, track: Track, period: Period) -> tuple[Hop | None, bool]:
        """Where it was at a time, and whether it is clear which of its places is meant."""
        hops = [hop for hop in hops_during(track, period) if hop.status in ("there", "held")]
        if self._query.mover and (put := [h for h in hops if h.verb == "place" and period.has(h.stamp)]):
            return put[0], True
        there = [hop for hop in hops if not hop.held] or hops
        said = self._query.places
        if named := [hop for hop in there if said and all(self._is_at(hop.place, each) for each in said)]:
            return named[0], True
        spans = {hop: min(hop.until, period.end) - max(hop.stamp, period.start) for hop in there}
        at_moment = (hop for hop in there if period.moment and hop.stamp <= period.moment < hop.until)
        best = next(at_moment, None) or max(there, key=spans.__getitem__, default=None)
        elsewhere = sum(span for hop, span in spans.items() if best and hop.is_apart_from(best))
        return best, elsewhere <= sum(spans.values()) * (0.51 if period.moment else 0.1)

    def unmet(self, found: Candidate, hop: Hop, item: Item) -> list[str]:
        """The query's words that nothing known of this object bears out."""
        query, track = self._query, found.track
        places = (
            [hop.place, *(each.place for each in track.recent)] if query.places or query.named("from") else []
        )
        unmet = unmet_in_name(found, item) + self._absent_company(track, hop)
        unmet += [
            f"{word} {the(said)}"
            for word, phrases in (("at", query.places), ("from", query.named("from")))
            for said in phrases
            if not any(self._is_at(place, said) for place in places)
        ]
        called = {word for place in places for name in place for word in words(name)}
        unmet += [
            word
            for said in query.places
            for word in words(said)[:-1]
            if word in ATTRIBUTES and word not in called
        ]
        if not self.was_moved_so(track):
            how = [
                _person(query) and f"by {query.actor}",
                query.period.words * query.changed if query.period else "",
            ]
            unmet.append(" ".join(filter(None, ["moved", *how])))
        return unmet

    def holds(self, found: Candidate, hop: Hop) -> bool:
        """Whether all is borne out, and it is where the query says, not merely was."""
        query, track = self._query, found.track
        is_there = all(self._is_at(hop.place, said) and not hop.held for said in query.places)
        return is_there and self._has_mover(track) and not self.unmet(found, hop, Item(""))

    def is_moved(self, found: Candidate) -> bool:
        """Whether it was moved as the query says. A question of its earlier place says that it was moved."""
        track, query = found.track, self._query
        if query.mover or query.when == "now" or found.named:
            return self._has_mover(track) and self.was_moved_so(track)
        return bool(track.mover or track.previous or track.now.state.gone >= LIKELY)

    def is_on_this_map(self, track: Track) -> bool:
        return not self._maps.are_apart(track.now.state.entry, NOW)

    def _has_mover(self, track: Track) -> bool:
        if (who := self._query.mover) in ("", "robot"):
            return not who or (track.mover == "robot" and not all(hop.handler for hop in _moves(track)))
        has_left = track.now.status == "missing" or track.now.state.gone >= LIKELY
        return (
            track.mover == "other"
            or has_left
            or any(
                is_move(track, each)
                and (each.actor or each.verb == "see" or (_person(self._query) and each.handler))
                for each in track.recent
            )
        )

    def _absent_company(self, track: Track, hop: Hop) -> list[str]:
        """What is said to be in it or beside it, and is not known to be."""
        query = self._query
        contents = self._states.contents(part.track for part in track.parts) if query.named("with") else []
        beside = self._states.current(spot=hop.state.spot) if query.named("near") and hop.surface else []
        around = [each.name for each in beside if each.track != hop.state.track] + [*hop.place]
        return [
            f"{word} {the(thing)}"
            for word, things, names in (
                ("with", query.named("with"), [each.name for each in contents]),
                ("near", query.named("near"), around),
            )
            for thing in things
            if not meaning_among(thing, [plain(name) for name in names if name]).names
        ]

    def _bears_out(self, said: str, places: list[Place], *, best: list[Place]) -> int:
        """2 if a phrase names one of the best places, and 1 if another."""
        if any(self._is_at(place, said) for place in best):
            return 2
        return 1 if any(self._is_at(place, said) for place in places) else 0

    def _is_at(self, place: Place, said: str) -> bool:
        if said in self._exact or not self._synonyms:
            return is_at(place, said, exactly=said in self._exact)
        names = [plain(name) for name in (place.surface, place.container) if name]
        is_another_word = not is_room(said.partition(" ")[0]) and self._synonyms(plain(said), names)
        return is_at(place, said) or bool(is_another_word)


def hops_during(track: Track, period: Period) -> list[Hop]:
    """Newest first."""
    return list(islice(takewhile(lambda hop: hop.until > period.start, track.hops(period.end)), MAX_HOPS))


def is_move(track: Track, hop: Hop) -> bool:
    """Whether it was handled, or turned up after being somewhere else."""
    if hop.verb != "see":
        return hop.verb != "miss"
    return any(each.stamp < hop.stamp and each.is_apart_from(hop) for each in track.recent)


def unmet_in_name(found: Candidate, item: Item) -> list[str]:
    """Pictures can tell what a thing is like, but not whose it is."""
    if not item.name or name_key(item.name) == name_key(found.track.name):
        return []
    is_unowned = is_a_persons(item.name) and not parts_of(found.track.name).owner
    owner = item.name.split()[:1] if is_unowned else []
    if found.looks or not found.named:
        return owner
    known = words(found.name)
    asked = words(item.name)[len(owner) : -1]
    lacking = [word for word in asked if word not in known and word not in POINTERS and word != "of"]
    return owner + [word for word in lacking if found.named < 1 or word in ATTRIBUTES]


def _person(query: Query) -> str:
    return "" if query.mover in ("robot", "someone", "me") else query.mover


def _moves(track: Track) -> list[Hop]:
    """The latest that were made by a robot. Its present place stands in, if they are too long ago."""
    return [hop for hop in track.recent if hop.verb in ("pick", "place", "give")] or [track.now]
