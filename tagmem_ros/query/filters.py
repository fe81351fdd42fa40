"""A search's filters, held against a track. What is not known to meet one is left out."""

import math
from collections.abc import Callable
from functools import cache
from itertools import islice, pairwise

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.english import the
from tagmem_ros.language.names import name_key
from tagmem_ros.objects.identify import Candidate
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.places.place import Place
from tagmem_ros.queries import Period
from tagmem_ros.query.answers import RADIUS, SearchRequest
from tagmem_ros.query.conditions import MAX_HOPS, hops_during
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.store.vocabulary import is_at
from tagmem_ros.tasks.homes import Home, is_home

_ROBOT, _SOMEONE = name_key("robot"), name_key("someone")


class Filters:
    """For one request. `home` tells where a name belongs, if that is sure."""

    def __init__(
        self,
        request: SearchRequest,
        beliefs: Beliefs,
        evidence: Evidence,
        home: Callable[[str], Home | None],
    ) -> None:
        self._request = request
        self._evidence = evidence
        self._places = beliefs.maps.places
        self.home = cache(home)
        self._is_wanted = cache(self._is_named)
        is_timed = request.since or request.until
        self.span = Period("", request.since, request.until or math.inf) if is_timed else None
        vocabulary = beliefs.vocabulary
        rooms = vocabulary.meaning(request.room, "room")
        self._rooms = set(map(name_key, rooms.names if rooms.sure else ()))
        self._is_exact = vocabulary.has("surf", request.surface)
        self._unplaced: set[Candidate] = set()

    @property
    def places(self) -> list[Place]:
        """The listed surfaces that it asks about."""
        request, places = self._request, self._places
        listed = [Place(places.room_of(each), each.name) for each in places.surfaces]
        return list(filter(self._is_wanted, listed)) if request.room or request.surface else []

    @property
    def notes(self) -> list[str]:
        """What it could not hold against anything."""
        notes = []
        if self._request.room and not self._rooms:
            notes.append(f"I do not know {the(self._request.room)}.")
        if self._unplaced:
            notes.append(f"Left out for having no position: {len(self._unplaced):,}.")
        return notes

    def during(self, track: Track) -> list[Hop]:
        """The hops at which it was seen or reported in the span, newest first."""
        span = self.span
        return [hop for hop in hops_during(track, span) if span.has(hop.last_known)] if span else []

    def distance(self, hop: Hop) -> float:
        """Metres from the point that it must be near: 0 without one, and endless without a position."""
        if not (near := self._request.near):
            return 0.0
        position, _ = self._evidence.position(hop)
        return math.dist(near, position[:2]) if position and not hop.held else math.inf

    def passes(self, found: Candidate, hop: Hop) -> bool:
        if not hop.is_present or (self._request.actor and not self._was_moved(found.track)):
            return False
        request = self._request
        if (request.room or request.surface) and not self._is_wanted(self._evidence.place(hop)):
            return False
        if (distance := self.distance(hop)) == math.inf:
            self._unplaced.add(found)
        return distance <= (request.radius or RADIUS) and (
            not request.out_of_place or self._strays(found, hop)
        )

    def _is_named(self, place: Place) -> bool:
        room, surface = self._request.room, self._request.surface
        if room and name_key(place.room) not in self._rooms:
            return False
        is_on_it = is_at(place, surface, exactly=self._is_exact) and not is_at(Place(place.room), surface)
        return not surface or (bool(place.surface or place.container) and is_on_it)

    def _strays(self, found: Candidate, hop: Hop) -> bool:
        """What is only known to be in its home's room may well be at home."""
        if hop.held or not (home := self.home(found.name)) or is_home(hop.place, home.place):
            return False
        return bool(hop.surface or hop.container) or not hop.place.agrees_with(Place(home.place.room))

    def _was_moved(self, track: Track) -> bool:
        actor, span = name_key(self._request.actor), self.span
        hops = islice(track.hops(span.end if span else math.inf), MAX_HOPS)
        return any(
            actor in _movers(hop, before) and (not span or span.has(hop.stamp))
            for hop, before in pairwise([*hops, None])
            if hop
        )


def _movers(hop: Hop, before: Hop | None) -> set[str]:
    """What merely turned up elsewhere was moved by someone, and not by whoever saw it there."""
    if hop.verb == "miss":
        return set()
    if hop.verb == "see" or hop.source == "vision":
        if before and before.held:  # its placing went unreported
            return _movers(before, None)
        return {_SOMEONE} if before and before.is_apart_from(hop) else set()
    return (
        {_ROBOT, name_key(hop.begun_by)}
        if name_key(hop.actor) in ("", _ROBOT)
        else {_SOMEONE, name_key(hop.actor)}
    )
