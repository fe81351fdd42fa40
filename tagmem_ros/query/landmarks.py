"""Where a query says that a thing is: at a place, by another object, near a point, or nearest of all."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.english import the
from tagmem_ros.language.lexicon import is_room
from tagmem_ros.language.meanings import meaning_among
from tagmem_ros.language.names import plain
from tagmem_ros.language.thesaurus import Thesaurus
from tagmem_ros.language.variants import parts_of
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.places.place import Place
from tagmem_ros.queries import Item, Landmark, Query
from tagmem_ros.query.descriptions import lacking
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.query.locate import Lead
from tagmem_ros.query.space import Body, Space, size_of
from tagmem_ros.store.places import FLOOR, WALL
from tagmem_ros.store.vocabulary import is_at
from tagmem_ros.tasks.homes import Homes

BIGGER = 1.5  # the ratio of two sizes from which depth has their order right in 19 real pairs of 20
_PLACES = ("at", "on", "in", "from")


class Sources(NamedTuple):
    """What conditions are looked up in."""

    beliefs: Beliefs
    evidence: Evidence
    space: Space
    homes: Homes
    things: Callable[[str], list[Lead]]  # the objects that a landmark's name means
    fits_better: Callable[[Track, str, str], bool]  # than a wider name, by its looks
    thesaurus: Thesaurus | None  # if there is time for models


class Landmarks:
    """For one item of a query."""

    def __init__(self, sources: Sources, query: Query, item: Item, *, is_list: bool) -> None:
        self._sources, self._beliefs, self._space = sources, sources.beliefs, sources.space
        self._query, self._item, self._is_list = query, item, is_list
        is_origin = item.extreme in ("nearest", "farthest")
        self.required = [each for each in query.landmarks if not (is_origin and each.relation == "near")]
        self.unplaced: set[int] = set()  # the tracks that were left out for having no position

    @cached_property
    def surfaces(self) -> list[Place]:
        """The listed ones that the query is about."""
        said = self._query.places
        return (
            [place for place in self._listed if all(self._is_at(place, each) for each in said)]
            if said
            else []
        )

    @cached_property
    def unknown(self) -> list[str]:
        """The landmarks that are no known place and no known object."""
        return [name for _, name in self._query.landmarks if not (self._is_place(name) or self._things(name))]

    def against(
        self, landmark: Landmark, track: Track, stays: list[tuple[Place, Hop]]
    ) -> tuple[int, float, list[str]]:
        """Its fit, the chance of that, and the words that are left unconfirmed."""
        relation, name = landmark
        unmet = [f"{relation} {the(name)}"]
        if relation == "with":
            contents = self._beliefs.states.contents(track.chains)
            return (
                (2, 1.0, [])
                if meaning_among(name, [plain(e.name) for e in contents]).names
                else (0, 1.0, unmet)
            )
        for place, _ in stays:
            if self._is_said(relation, name, place):
                return 2, 1.0, self._in_place(name, place)
        if marks := [each for _, hop in stays for each in self._by_position(landmark, track, hop)]:
            is_measured, chance = max(marks)
            return 2, chance, [] if is_measured else unmet
        # Planners also name the place that it has left. Who moved it there, or when, is not its last move.
        is_of_deed = self._query.asks in ("who", "when") and relation != "from"
        for hop in track.recent if relation in _PLACES and not (self._query.then or self._is_list) else ():
            if self._is_said(relation, name, hop.place):
                return 1, 1.0, unmet if is_of_deed else self._in_place(name, hop.place)
        return 0, 1.0, unmet

    def is_enough(self, landmark: Landmark, fit: int) -> bool:
        """A command may say "from" of where a thing lies, or name a place that is not known."""
        if fit == 2 or self._is_list or landmark.relation not in _PLACES:
            return fit == 2
        return (fit == 1 and landmark.relation == "from") or not self._is_place(landmark.name)

    def is_origin(self, track: Track) -> bool:
        """Nothing is the nearest thing to itself."""
        found = (lead.candidate for *_, lead in self._origin_marks if lead)
        return any(each and each.track.state.track == track.state.track for each in found)

    def distance(self, hop: Hop) -> float:
        """Metres from the middle of `within`: 0 without that, and endless without a position."""
        if not (circle := self._query.within):
            return 0.0
        position, _ = self._sources.evidence.position(hop)
        return math.dist(circle[:2], position[:2]) if position and not hop.held else math.inf

    def is_within(self, hop: Hop) -> bool:
        if (distance := self.distance(hop)) == math.inf:
            self.unplaced.add(hop.state.track)
        return not self._query.within or distance <= self._query.within[2]

    def by_extreme(self, leads: Sequence[Lead]) -> tuple[list[Lead], bool]:
        """With the most extreme first, and whether the measures leave no doubt about those asked for."""
        extreme, count = self._item.extreme, self._item.count or 1
        sign = -1 if extreme in ("farthest", "biggest") else 1
        measures = {lead: self._measure(lead) for lead in leads}
        known = sorted((sign * each, at) for at, each in enumerate(measures.values()) if each is not None)
        order = [leads[at] for _, at in known] + [lead for lead in leads if measures[lead] is None]
        edge = sorted(abs(each) for each, _ in known[count - 1 : count + 1])  # the last taken, and the next
        if extreme in ("nearest", "farthest"):
            is_tie = not self._item.name and len(set(edge)) < len(edge)  # either of two bins will do
            return order, len(leads) <= count or (len(known) == len(leads) and not is_tie)
        return order, len(known) == len(leads) > count and edge[1] >= BIGGER * edge[0]

    @cached_property
    def _things(self) -> Callable[[str], list[Lead]]:
        return cache(self._sources.things)

    @cached_property
    def _is_at(self) -> Callable[[Place, str], bool]:
        return cache(self._names)

    @cached_property
    def _listed(self) -> list[Place]:
        places = self._beliefs.maps.places
        return [Place(places.room_of(each), each.name) for each in places.surfaces]

    @cached_property
    def _origins(self) -> list[Body]:
        """From which distances are measured."""
        bodies = [body or self._space.of_place(place) for body, place, _ in self._origin_marks]
        return list(filter(None, bodies if self._query.named("near") else [self._space.of_robot()]))

    @cached_property
    def _origin_marks(self) -> list[tuple[Body | None, Place, Lead | None]]:
        near = (each for each in self._query.landmarks if each not in self.required)
        return [mark for each in near for mark in self._marks(each, math.inf)]

    def _measure(self, lead: Lead) -> float | None:
        track = lead.candidate.track if lead.candidate else None
        if self._item.extreme in ("biggest", "smallest"):
            return size_of(track) if track else None
        if lead.hop and not self._beliefs.maps.is_current(lead.hop.state.entry):
            return math.inf
        body = self._space.of_thing(track, lead.hop) if track and lead.hop else None
        body = body or self._space.of_place(lead.place)
        return min(map(body.gap, self._origins), default=None) if body else None

    def _is_said(self, relation: str, name: str, place: Place) -> bool:
        """By the place's names alone."""
        if place.relation:
            is_loose = relation in ("at", "near", "from")
            surface = place.landmark if is_loose or relation == place.relation else ""
            room = (
                place.room
                if relation in _PLACES or (surface and not self._is_at(Place(place.room), name))
                else ""
            )
            return self._is_at(Place(room, surface, place.container), name)
        if relation == "near":  # what is on the sofa is not next to it
            return self._beliefs.vocabulary.has("room", name) and self._is_at(place, name)
        return relation in _PLACES and self._is_at(place, name)

    def _in_place(self, name: str, place: Place) -> list[str]:
        """The "coffee table" may be a table, but nothing says so. Another word for it is taken whole."""
        left, head = lacking(name, *place), parts_of(name).head
        return [] if head in left else left

    def _by_position(self, landmark: Landmark, track: Track, hop: Hop) -> Iterator[tuple[bool, float]]:
        """For each landmark to which it may stand so: whether positions show that, and its chance."""
        relation, name = landmark
        body = self._space.of_thing(track, hop)
        if relation == "from" or hop.held or not (body or relation == "near"):
            return
        if relation in _PLACES and self._is_place(name):
            return
        until = min(hop.until, self._query.then.end if self._query.then else math.inf)
        for mark, place, lead in self._marks(landmark, until):
            if lead and lead.candidate and lead.candidate.track.state.track == track.state.track:
                continue
            is_one_surface = place.key[:2] == hop.place.key[:2] and place.surface not in ("", FLOOR, WALL)
            if is_one_surface and not lead:
                continue
            if body.is_(relation, mark) if body and mark else relation == "near" and is_one_surface:
                yield bool(body and mark), lead.probability if lead else 1.0

    def _marks(self, landmark: Landmark, until: float) -> list[tuple[Body | None, Place, Lead | None]]:
        """The listed surfaces of that name, or else the objects, where they were at a stamp."""
        name = landmark.name
        if self._beliefs.vocabulary.has("room", name):
            return [(self._space.of_place(Place(name)), Place(name), None)] * (landmark.relation == "near")
        if tops := [
            place for place in self._listed if self._is_at(place, name) and not self._in_place(name, place)
        ]:
            return [(self._space.of_place(place), place, None) for place in tops]
        marks: list[tuple[Body | None, Place, Lead | None]] = []
        for lead in self._things(name):
            if lead.candidate:
                track = lead.candidate.track
                hop = lead.hop if until == math.inf else next(track.hops(until), None)
                marks += [(self._space.of_thing(track, hop), hop.place, lead)] if hop and not hop.held else []
        return marks

    def _is_place(self, name: str) -> bool:
        vocabulary = self._beliefs.vocabulary
        return any(vocabulary.meaning(name, facet).names for facet in ("room", "surf"))

    def _names(self, place: Place, said: str) -> bool:
        """Whether a phrase names a place. One that is the very name of another does not."""
        vocabulary, thesaurus = self._beliefs.vocabulary, self._sources.thesaurus
        is_exact = vocabulary.has("surf", said) or vocabulary.has("room", said)
        if is_at(place, said, exactly=is_exact):
            return True
        names = [plain(name) for name in (place.surface, place.container) if name]
        is_a_word = not (is_exact or is_room(said.partition(" ")[0]))
        return bool(thesaurus and is_a_word and thesaurus.meant(plain(said), names))
