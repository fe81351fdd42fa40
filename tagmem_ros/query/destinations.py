"""Rooms and surfaces as what is asked for: "take me to the kitchen"."""

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language import wording
from tagmem_ros.language.english import the
from tagmem_ros.language.names import name_key
from tagmem_ros.language.sentences import room_and_surface
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.place import Place
from tagmem_ros.query.answers import Finding, Match
from tagmem_ros.query.conditions import Conditions
from tagmem_ros.query.evidence import RECENT, Evidence
from tagmem_ros.query.locate import Lead
from tagmem_ros.store.entries import tag
from tagmem_ros.store.vocabulary import is_at


class Destinations:
    def __init__(self, beliefs: Beliefs, evidence: Evidence) -> None:
        self._beliefs = beliefs
        self._evidence = evidence

    def is_listed(self, name: str) -> bool:
        """Whether it is a room, or a surface of today's places. Then there is no need to look for it."""
        places = self._beliefs.maps.places
        room, surface = room_and_surface(name, places)
        return (
            bool(places.surfaces_named(surface, room))
            if surface
            else self._beliefs.vocabulary.has("room", room)
        )

    def find(self, said: Conditions, spare: int) -> Finding | None:
        """None if no place has that name."""
        item, query = said.item, said.query
        places = [
            place for place in self.named(item.name) if all(is_at(place, each) for each in query.places)
        ]
        if not places or not query.is_of_now or query.mover or query.changed or query.asks in ("who", "when"):
            return None
        maps, is_clear = self._beliefs.maps, False
        if item.extreme:
            order, is_clear = said.where.by_extreme([Lead(1.0, place) for place in places])
            places = [lead.place for lead in order]
        sites = [(place, floor) for place in places for floor in maps.floors_with(place.room)]
        sites = sorted(sites, key=lambda site: site[1].name != maps.today.name)
        rivals = sum(floor.name == maps.today.name for _, floor in sites) or len(sites)
        wanted = len(sites) if item.wants_all() else item.count or 1
        named = (self._evidence.destination(*site) for site in sites[: wanted + spare])
        # Here the name is what was asked for, so a doubt about it is a doubt about the answer.
        sure = PARAMETERS.reliability
        matches = [e.replace(object=e.surface or e.room, confidence=sure * e.place_confidence) for e in named]
        note = ""
        if item.extreme:
            note = "" if is_clear else wording.unconfirmed([item.extreme])
        elif rivals > wanted:
            note = f"There are {rivals} places of that name."
        elif len(query.landmarks) > len(query.places):
            note = f"I cannot tell what is by {the(item.name)}."
        elif not all(map(self._is_reachable, matches)):
            note = f"No pose is known for {the(item.name)}."
        return Finding(matches[:wanted], matches[wanted:]).doubted(note)

    def _is_reachable(self, match: Match) -> bool:
        """One on another floor has its pose when the robot is there."""
        is_elsewhere = match.map_id != self._beliefs.maps.today.name
        return bool(match.viewpoint or match.position or (match.surface and match.room) or is_elsewhere)

    def named(self, name: str) -> list[Place]:
        """The listed places with a name, and else those at which something was reported."""
        places, vocabulary = self._beliefs.maps.places, self._beliefs.vocabulary
        room, surface = (name, "") if vocabulary.has("room", name) else room_and_surface(name, places)
        if not surface:
            rooms = vocabulary.meaning(room, "room")
            listed = {name_key(each.name): each.name for each in places.rooms}
            return [Place(listed.get(name_key(each), each)) for each in rooms.names if rooms.sure]
        found: list[Place] = []
        meaning = vocabulary.meaning(surface, "surf")
        for each in meaning.names if meaning.sure and not meaning.attributes else ():
            met = self._beliefs.entries.tagged(tag("surf", each), 0, float("inf"), RECENT)
            found += [Place(places.room_of(one), one.name) for one in places.surfaces_named(each)] or [
                Place(entry.room, entry.surface) for entry in met if entry.verb != "instruct" and entry.room
            ]
        return list({place.key: place for place in found if place.agrees_with(Place(room))}.values())
