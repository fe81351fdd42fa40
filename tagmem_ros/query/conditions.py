"""All that a query says of a thing besides its noun, held against an object.

`find` prefers what meets it, and doubts what does not. `search` leaves that out.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple, get_args

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language import verbs
from tagmem_ros.language.english import the
from tagmem_ros.language.lexicon import is_room
from tagmem_ros.language.meanings import meaning_among
from tagmem_ros.language.names import plain
from tagmem_ros.language.thesaurus import Thesaurus
from tagmem_ros.language.variants import parts_of
from tagmem_ros.objects.candidates import LIKELY, Candidate
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.places.place import Place
from tagmem_ros.queries import ANY_ROBOT, FindAsks, Item, Landmark, Query
from tagmem_ros.query.descriptions import compounds, lacking, unconfirmed
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.query.locate import Lead
from tagmem_ros.query.moves import EVER, Move, Mover, last_move, moves
from tagmem_ros.query.space import Body, Space, size_of
from tagmem_ros.store.places import FLOOR, WALL
from tagmem_ros.store.vocabulary import is_at
from tagmem_ros.tasks.homes import Home, is_home

BIGGER = 1.5  # the ratio of two sizes from which depth has their order right in 19 real pairs of 20
_PLACES = ("at", "on", "in", "from")


class Sources(NamedTuple):
    """What conditions are looked up in."""

    beliefs: Beliefs
    evidence: Evidence
    space: Space
    home: Callable[[str], Home | None]  # where a name surely belongs
    things: Callable[[str], list[Lead]]  # the objects that a landmark's name means
    fits_better: Callable[[Track, str, str], bool]  # than a wider name, by its looks
    thesaurus: Thesaurus | None  # if there is time for models


class Verdict(NamedTuple):
    fit: float = 0.0  # 2 where the query says, 1 if it once was, and a little for each further condition
    is_there: bool = True
    is_moved: bool = True  # as the query says
    unmet: tuple[str, ...] = ()  # the query's words that nothing confirms
    chance: float = 1.0  # that the landmarks are what and where they seem, and that its change was one


class Conditions:
    """For one item. Those of a list are about the place that is given, and others about the present one."""

    def __init__(self, sources: Sources, query: Query, item: Item, *, is_list: bool) -> None:
        self._sources, self._beliefs, self._space = sources, sources.beliefs, sources.space
        self.query, self.item, self.is_list = query, item, is_list
        self.mover = query.mover
        is_origin = item.extreme in ("nearest", "farthest")
        self._landmarks = [each for each in query.landmarks if not (is_origin and each.relation == "near")]
        self.unplaced: set[int] = set()  # the tracks that were left out for having no position

    @cached_property
    def home(self) -> Callable[[str], Home | None]:
        return cache(self._sources.home)

    @cached_property
    def surfaces(self) -> list[Place]:
        """The listed ones that the query is about."""
        said = self.query.places
        return (
            [place for place in self._listed if all(self._is_at(place, each) for each in said)]
            if said
            else []
        )

    @cached_property
    def unknown(self) -> list[str]:
        """The landmarks that are no known place and no known object."""
        return [name for _, name in self.query.landmarks if not (self._is_place(name) or self._things(name))]

    def take_speaker_from(self, found: Sequence[Candidate], least: float) -> None:
        """ "I" is the robot's own planner if the robot has moved any of these, and else a person."""
        if self.mover == "me":
            moved = {each.track.mover for each in found if each.named or each.chance >= least}
            self.mover = "robot" if "robot" in moved else "someone"

    def of(self, lead: Lead) -> Verdict:
        query, found = self.query, lead.candidate
        if not found or query.is_plain:
            return Verdict(unmet=self._in_name(found) if found else ())
        track, is_given = found.track, self.is_list or query.then
        hop = (lead.hop if is_given else track.now) or track.now
        place = lead.place if is_given and query.when != "now" else self._sources.evidence.place(hop)
        stays = [(place, hop)]
        if self.is_list and query.changed:  # it may have come there, or left
            ends = 1 if verbs.meaning(query.verb) == "place" else 2
            stays = [(h.place, h) for move in self.moves(track) for h in (move.hop, move.before)[:ends] if h]
        fits, chances, unmet = [], [], [*self._in_name(found)]
        for landmark in self._landmarks:
            fit, chance, words = self._against(landmark, track, stays)
            fits.append(fit)
            chances.append(chance)
            unmet += words
        is_there = (
            all(map(self._is_enough, self._landmarks, fits)) and track.state.track not in self._origin_tracks
        )
        if is_there and not self.is_within(hop):
            is_there, unmet = False, [*unmet, "within"]
        if query.out_of_place and not self._strays(found, hop):
            is_there, unmet = False, [*unmet, "out of place"]
        is_there = is_there and (not query.way or self._has_crossed(track))
        moved = self.moved(found)
        if not moved and (deed := self._deed(track)):
            unmet.append(deed)
        liking = min(fits, default=0) + sum(fits) / 100
        return Verdict(liking, is_there, bool(moved), tuple(unmet), math.prod(chances) * (moved or 1.0))

    def is_at(self, track: Track, hop: Hop) -> bool:
        """Whether a hop is where the query says."""
        stays = [(hop.place, hop)]
        return all(self._against(each, track, stays)[0] == 2 for each in self._landmarks)

    def moves(self, track: Track) -> Iterator[Move]:
        """Those that the query speaks of, newest first."""
        return self._mover.moves(track) if self.mover else moves(track, self.query.period or EVER)

    def homes_of(self, leads: Iterable[Lead]) -> list[Place]:
        """Where each belongs, if the query is for what is out of place."""
        found = (lead.candidate for lead in leads if self.query.out_of_place)
        homes = (self.home(each.name) if each else None for each in found)
        return [home.place if home else Place() for home in homes]

    def distance(self, hop: Hop) -> float:
        """Metres from the middle of `within`: 0 without that, and endless without a position."""
        if not (circle := self.query.within):
            return 0.0
        position, _ = self._sources.evidence.position(hop)
        return math.dist(circle[:2], position[:2]) if position and not hop.held else math.inf

    def is_within(self, hop: Hop) -> bool:
        if (distance := self.distance(hop)) == math.inf:
            self.unplaced.add(hop.state.track)
        return not self.query.within or distance <= self.query.within[2]

    def by_extreme(self, leads: Sequence[Lead]) -> tuple[list[Lead], bool]:
        """With the most extreme first, and whether the measures leave no doubt about those asked for."""
        extreme, count = self.item.extreme, self.item.count or 1
        sign = -1 if extreme in ("farthest", "biggest") else 1
        measures = {lead: self._measure(lead) for lead in leads}
        known = sorted((sign * each, at) for at, each in enumerate(measures.values()) if each is not None)
        order = [leads[at] for _, at in known] + [lead for lead in leads if measures[lead] is None]
        edge = sorted(abs(each) for each, _ in known[count - 1 : count + 1])  # the last taken, and the next
        if extreme in ("nearest", "farthest"):
            is_tie = not self.item.name and len(set(edge)) < len(edge)  # either of two bins will do
            return order, len(leads) <= count or (len(known) == len(leads) and not is_tie)
        return order, len(known) == len(leads) > count and edge[1] >= BIGGER * edge[0]

    @cached_property
    def _things(self) -> Callable[[str], list[Lead]]:
        return cache(self._sources.things)

    @cached_property
    def _is_at(self) -> Callable[[Place, str], bool]:
        return cache(self._names)

    @cached_property
    def _mover(self) -> Mover:
        return Mover(self._beliefs.states, self.mover, self.query.period or EVER)

    @cached_property
    def _listed(self) -> list[Place]:
        places = self._beliefs.maps.places
        return [Place(places.room_of(each), each.name) for each in places.surfaces]

    @cached_property
    def _origins(self) -> list[Body]:
        """From which distances are measured."""
        bodies = [body or self._space.of_place(place) for body, place, _ in self._origin_marks]
        return list(filter(None, bodies if self.query.named("near") else [self._space.of_robot()]))

    @cached_property
    def _origin_marks(self) -> list[tuple[Body | None, Place, Lead | None]]:
        near = (each for each in self.query.landmarks if each not in self._landmarks)
        return [mark for each in near for mark in self._marks(each, math.inf)]

    @cached_property
    def _origin_tracks(self) -> set[int]:
        """Nothing is the nearest thing to itself."""
        return {
            lead.candidate.track.state.track for *_, lead in self._origin_marks if lead and lead.candidate
        }

    def _measure(self, lead: Lead) -> float | None:
        track = lead.candidate.track if lead.candidate else None
        if self.item.extreme in ("biggest", "smallest"):
            return size_of(track) if track else None
        if lead.hop and not self._beliefs.maps.is_current(lead.hop.state.entry):
            return math.inf
        body = self._space.of_thing(track, lead.hop) if track and lead.hop else None
        body = body or self._space.of_place(lead.place)
        return min(map(body.gap, self._origins), default=None) if body else None

    def _in_name(self, found: Candidate) -> tuple[str, ...]:
        thesaurus, fits_better = self._sources.thesaurus, self._sources.fits_better
        left = unconfirmed(self.item, found, thesaurus)
        narrower = compounds(self.item.name, thesaurus) if left and found.looks and thesaurus else ()
        shown = {
            word for word, noun, wider in narrower if word in left and fits_better(found.track, noun, wider)
        }
        return tuple(word for word in left if word not in shown)

    def _against(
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
        if relation == "from":
            stays = [(hop.place, hop) for hop in self._left(track)]
        for place, _ in stays:
            if self._is_said(relation, name, place):
                return 2, 1.0, self._in_place(name, place)
        if marks := [each for _, hop in stays for each in self._by_position(landmark, track, hop)]:
            is_measured, chance = max(marks)
            return 2, chance, [] if is_measured else unmet
        # Planners also name the place that it has left. Who moved it there, or when, is not its last move.
        is_of_deed = self.query.asks in ("who", "when") and relation != "from"
        for hop in track.recent if relation in _PLACES and not self.query.then else ():
            if self._is_said(relation, name, hop.place):
                return 1, 1.0, unmet if is_of_deed else self._in_place(name, hop.place)
        return 0, 1.0, unmet

    def _is_enough(self, landmark: Landmark, fit: int) -> bool:
        """A command may say "from" of where a thing lies, or name a place that is not known."""
        if fit == 2 or self.is_list or landmark.relation not in _PLACES:
            return fit == 2
        return (fit == 1 and landmark.relation == "from") or not self._is_place(landmark.name)

    def _left(self, track: Track) -> list[Hop]:
        """The hops at the places that it was taken from, or has gone from."""
        if not self.is_list:
            return [hop for hop in track.recent if hop.verb == "pick"]
        ends = (each.hop if each.hop.held else each.before for each in self.moves(track))
        return [hop for hop in ends if hop]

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
        until = min(hop.until, self.query.then.end if self.query.then else math.inf)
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

    def _strays(self, found: Candidate, hop: Hop) -> bool:
        """What is only known to be in its home's room may well be at home."""
        if hop.held or not (home := self.home(found.name)) or is_home(hop.place, home.place):
            return False
        return bool(hop.surface or hop.container) or not hop.place.agrees_with(Place(home.place.room))

    def _has_crossed(self, track: Track) -> bool:
        """Whether it came to where the query says, or went from there. A move within that is neither."""

        def is_in(hop: Hop | None) -> bool:
            return bool(hop and hop.is_present and self.is_at(track, hop))

        now = track.now
        is_still = is_in(now) and now.state.gone < LIKELY and not (now.held and self._landmarks)
        if self.query.way == "went":
            return not is_still
        comings = (each for each in self.moves(track) if is_in(each.hop) and not is_in(each.before))
        return is_still and any(each.chance(track, self._beliefs) >= LIKELY for each in comings)

    def moved(self, found: Candidate) -> float:
        """The chance that it was moved as the query says. A question of its earlier place says so."""
        query, track = self.query, found.track
        if query.verb and query.verb != "see" and not _is_a_move(query.verb):
            return 0.0
        if self.mover:
            return float(any(self.moves(track)))
        if query.changed:
            chance = next(
                (each.chance(track, self._beliefs) for each in moves(track, query.period or EVER)), 0.0
            )
            return chance if chance >= LIKELY else 0.0
        if query.verb not in ("", "see"):
            return float(bool(last_move(track)))
        is_asked = query.when in ("previous", "original") and not found.named
        return float(not is_asked or bool(track.mover or track.previous or track.now.state.gone >= LIKELY))

    def _deed(self, track: Track) -> str:
        """The words for a move that is not known, unless they only ask where the thing is."""
        query = self.query
        period = query.period if query.changed else None
        if query.verb not in ("", "see") and not _is_a_move(query.verb):
            return query.verb
        if not (query.mover or query.changed):
            return "moved" if query.verb == "move" and query.is_of_now else ""
        if query.mover == "me" and verbs.meaning(query.verb) == "place" and not period:
            return ""
        if self.mover == "robot" and any(each.is_by(ANY_ROBOT) for each in moves(track, period or EVER)):
            return ""  # the answer says which other robot it was
        who = f"by {query.mover}" if query.mover not in ("", "me", "robot", "someone") else ""
        return " ".join(filter(None, ["moved", who, period and period.words]))


def is_of_a_place(query: Query) -> bool:
    """ "Who moved the plants?" is for `find`, but "Who watered them?" is only for `ask`."""
    is_of_deed = query.asks in ("who", "when") and query.verb not in ("", "see")
    return query.asks in get_args(FindAsks) and (not is_of_deed or _is_a_move(query.verb))


def _is_a_move(verb: str) -> bool:
    return verbs.meaning(verb) in ("pick", "place", "move") or verbs.is_parting(verb)
