"""Find by object tracks: what the robot's own reports say."""

from typing import NamedTuple

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.hops import MAX_TWINS, Hop, Hops
from tagmem_ros.beliefs.vocabulary import Meaning, Synonyms, is_at, meaning_among
from tagmem_ros.language.names import is_plural, name_key, plain
from tagmem_ros.language.queries import Item, Query
from tagmem_ros.read.answers import MAX_RESULTS, Match
from tagmem_ros.read.evidence import Evidence

SURE = 0.6
"""The confidence from which a match counts as found."""

_TRUST = {"pick": 0.98, "place": 0.98, "carry": 0.95, "see": 0.9, "miss": 0.9}
_DOUBT = 0.5  # for each of: a model's word, a loose name, a place that contradicts the query
_GUESS = 0.2
_HISTORY = 12  # hops of a track that are looked through
_SHORTLIST = 8  # tracks weighed for a query that only names the object


class Finding(NamedTuple):
    """For one item of a query."""

    matches: list[Match]
    alternatives: list[Match]
    note: str = ""  # why there is no match, or no sure one

    @property
    def is_sure(self) -> bool:
        return bool(self.matches) and all(match.confidence >= SURE for match in self.matches)


class Tracked:
    def __init__(self, beliefs: Beliefs, evidence: Evidence, hops: Hops | None = None) -> None:
        self._hops = hops or beliefs.hops
        self._vocabulary = beliefs.vocabulary
        self._evidence = evidence

    def find(
        self, item: Item, query: Query, since: float, spare: int, synonyms: Synonyms | None = None
    ) -> Finding:
        """Matches no older than `since`, and up to `spare` alternatives."""
        meaning = self._vocabulary.meaning(item.name, self._hops.facet, synonyms) if item.name else Meaning()
        wants_all = item.wants_all(is_pair=_is_plural_name(meaning))
        is_plain = not (query.at or query.came_from or query.holding or query.moved_by or query.when != "now")
        limit = MAX_RESULTS if wants_all else _SHORTLIST + (item.count or 0) if is_plain else MAX_TWINS
        tracks = [hop for hop in self._tracks(item, query, meaning, limit) if hop.stamp >= since]
        ranked = sorted(tracks, key=lambda hop: self._rank(hop, query, meaning), reverse=True)
        sought = [(track, hop) for track in ranked if (hop := self._sought(track, query, since))]
        if not sought:
            return self._fall_back(item, query, ranked, spare)
        if wants_all:
            chosen = [pair for pair in sought if self._is_meant(pair[0], query, meaning)]
        else:
            chosen = sought[: item.count]
        others = [pair for pair in sought[: len(chosen) + spare] if pair not in chosen][:spare]
        matches = [self._match(*pair, query, meaning) for pair in chosen]
        alternatives = [self._match(*pair, query, meaning, share=_DOUBT) for pair in others]
        if not wants_all and len(chosen) < (item.count or 0):
            return Finding(
                matches, alternatives, f"Only {len(chosen)} of {item.count} {item.name} are known."
            )
        return Finding(matches, alternatives, "" if chosen else f"No {item.name} known fits that.")

    def _tracks(self, item: Item, query: Query, meaning: Meaning, limit: int) -> list[Hop]:
        if not item.name:
            return [hop for hop in self._hops.everything(limit) if hop.object]
        if named := self._hops.of_instance(query.text):
            return named
        return [hop for name in meaning.names + meaning.wider for hop in self._hops.named(name, limit)]

    def _sought(self, track: Hop, query: Query, since: float) -> Hop | None:
        """The hop that the query asks for."""
        if query.when == "original":
            return self._hops.first(track.track, since)
        if query.when == "previous":
            previous = self._hops.previous(track)
            return previous if previous and previous.stamp >= since else None
        return None if track.missing else track

    def _rank(self, track: Hop, query: Query, meaning: Meaning) -> tuple[float, ...]:
        has_moved = track.before is not None or bool(track.held)
        return (
            self._fit(track, query),
            _is_named(track, meaning),
            _was_moved_as_said(track, query),
            has_moved and query.when != "now",
            track.id,
        )

    def _is_meant(self, track: Hop, query: Query, meaning: Meaning) -> bool:
        """For a query that asks for all, what would else be a preference is a condition."""
        is_named = _is_named(track, meaning) or not meaning.names
        is_there = self._fit(track, query) >= (2 if query.at else 1) or not (
            self._names_a_known_place(query) or (not meaning.names and (query.at or query.came_from))
        )
        return is_named and is_there and _was_moved_as_said(track, query)

    def _fit(self, track: Hop, query: Query) -> float:
        """How well a track bears out the places in a query. Planners also name the place that it has left."""
        if not (query.at or query.came_from or query.holding):
            return 0
        past = self._hops.history(track.track, _HISTORY)
        fits = [
            2
            if is_at(track.place, place) and not track.held
            else any(is_at(hop.place, place) for hop in past)
            for place in query.at
        ]
        fits += [
            any(is_at(hop.place, place) for hop in past)
            + any(is_at(hop.place, place) for hop in past if hop.verb == "pick")
            for place in query.came_from
        ]
        contents = [plain(thing.object) for thing in self._hops.inside(track.track)] if query.holding else []
        return (
            min(fits, default=0)
            + sum(fits) / 100
            + sum(bool(meaning_among(thing, contents).names) for thing in query.holding)
        )

    def _names_a_known_place(self, query: Query) -> bool:
        return any(
            self._vocabulary.meaning(place, "room").names or self._vocabulary.meaning(place, "surf").names
            for place in query.at + query.came_from
        )

    def _match(self, track: Hop, hop: Hop, query: Query, meaning: Meaning, share: float = 1.0) -> Match:
        is_elsewhere = self._names_a_known_place(query) and not self._fit(track, query)
        doubts = (hop.source == "model") + (not meaning.sure) + is_elsewhere
        confidence = _TRUST[hop.verb] * hop.confidence * _DOUBT**doubts * share
        return self._evidence.match(hop, confidence, held=bool(hop.held) and query.when == "now")

    def _fall_back(self, item: Item, query: Query, tracks: list[Hop], spare: int) -> Finding:
        """No track answers. For an object that is gone, offer the other places where it has been."""
        if not tracks:
            return Finding([], [])
        if query.when == "previous":
            guess = self._evidence.match(tracks[0], _GUESS)
            return Finding([guess], [], f"No move of the {item.name} is known.")
        past = [hop for track in tracks[:_SHORTLIST] for hop in self._hops.history(track.track, _HISTORY)]
        emptied = {hop.place.key for hop in past if hop.missing}
        left = {
            hop.place.key: hop for hop in reversed(past) if hop.place.key not in emptied and any(hop.place)
        }
        guesses = [
            self._evidence.match(hop, _GUESS) for hop in sorted(left.values(), reverse=True)[: spare + 1]
        ]
        return Finding(guesses[:1], guesses[1:], f"The {item.name} is no longer {tracks[0].place}.")


def _is_plural_name(meaning: Meaning) -> bool:
    """ "Scissors" asks for one thing."""
    return any(is_plural(name.split()[-1]) for name in meaning.names)


def _is_named(track: Hop, meaning: Meaning) -> bool:
    return name_key(track.object) in map(name_key, meaning.names)


def _was_moved_as_said(track: Hop, query: Query) -> bool:
    if query.moved_by == "other":
        return track.before is not None and (track.verb == "see" or bool(track.actor))
    was_guessed_moved = track.source == "model" and (track.verb != "see" or track.before is not None)
    return not query.moved_by or track.moved is not None or was_guessed_moved
