"""Which room and surface a fact belongs to: from its pose and the places, else from the last navigation."""

from bisect import bisect
from typing import NamedTuple

from tagmem_ros.beliefs.hops import Place
from tagmem_ros.facts.log import Log
from tagmem_ros.facts.records import Action, Pose, Snapshot
from tagmem_ros.facts.store import Store
from tagmem_ros.language.lexicon import is_room
from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_names import NamedPlaces

ON_SURFACE = 0.3  # metres from a surface's edge within which a reported position is on it

_NO_PLACES = NamedPlaces()


class _Maps(NamedTuple):
    ids: list[int]
    places: list[NamedPlaces]


class Whereabouts:
    def __init__(self, store: Store, log: Log) -> None:
        self._store = store
        self._log = log
        self.reload()

    def reload(self) -> None:
        """Call it when places were added to the log."""
        versions = sorted(self._log.between(NamedPlaces), key=lambda version: version[0])
        latest = {places.map: places for _, places in versions}
        self._maps = _Maps(
            [fact_id for fact_id, _ in versions], [latest[places.map] for _, places in versions]
        )

    @property
    def places(self) -> NamedPlaces:
        """Today's."""
        return self._maps.places[-1] if self._maps.places else _NO_PLACES

    def places_for(self, fact_id: int) -> NamedPlaces:
        """The latest description of the map that was in use when a fact arrived."""
        ids, places = self._maps
        return places[max(bisect(ids, fact_id) - 1, 0)] if places else _NO_PLACES

    def of_snapshot(self, fact_id: int, snapshot: Snapshot) -> Place:
        return self._standing(self.places_for(fact_id), snapshot.stamp, snapshot.pose, "")

    def locate(self, fact_id: int, deed: Action) -> tuple[Action, str]:
        """The deed with its room and surface filled in, and the furniture that the robot stands at."""
        places = self.places_for(fact_id)
        room, surface = deed.room, deed.surface
        if deed.verb == "navigate" and deed.object and not (room and surface):
            goal = deed.object
            is_a_room = is_room(goal) or places.is_room(goal)
            room, surface = (room or goal, surface) if is_a_room else (room, surface or goal)
        if deed.position:
            room = room or places.room_at(*deed.position[:2])
            under = places.surface_at(*deed.position[:2], room, within=ON_SURFACE)
            surface = surface or (under.name if under else "")
        namesakes = places.surfaces_named(surface, room) if surface else []
        if not room and len(namesakes) == 1:
            room = places.room_of(namesakes[0])
        here = Place(room) if room and namesakes else self._standing(places, deed.stamp, deed.pose, room)
        if not surface and (deed.verb != "navigate" or not room):
            surface = here.surface
        furniture = surface if namesakes else here.surface
        if (here.room, surface) != (deed.room, deed.surface):
            deed = deed.model_copy(update={"room": here.room, "surface": surface})
        return deed, furniture

    def follow(self, entry: int, deed: Action) -> None:
        """The robot is where it last arrived, or last worked if that was another room."""
        if deed.actor or deed.source != "action" or deed.verb not in ("navigate", "pick", "place", "press"):
            return
        if deed.verb == "navigate":
            self._store.db.execute(
                "INSERT INTO arrivals VALUES (?, ?, ?, ?)", (deed.stamp, entry, deed.room, deed.surface)
            )
        elif name_key(deed.room) != name_key(self.last_arrival(deed.stamp).room):
            self._store.db.execute(
                "INSERT INTO arrivals VALUES (?, ?, ?, '')", (deed.stamp, entry, deed.room)
            )

    def rewind(self, stamp: float) -> None:
        self._store.db.execute("DELETE FROM arrivals WHERE stamp >= ?", (stamp,))

    def rooms_since(self, stamp: float) -> list[str]:
        rows = self._store.db.execute(
            "SELECT DISTINCT room FROM arrivals WHERE stamp >= ? AND room != ''", (stamp,)
        )
        guessed = (
            "SELECT DISTINCT room FROM entries WHERE source = 'model' AND verb = 'navigate' AND stamp >= ?"
        )
        return [room for (room,) in rows.fetchall() or self._store.db.execute(guessed, (stamp,))]

    def last_arrival(self, stamp: float = float("inf")) -> Place:
        sql = "SELECT room, surface FROM arrivals WHERE stamp <= ? ORDER BY stamp DESC, rowid DESC LIMIT 1"
        return Place(*self._store.db.execute(sql, (stamp,)).fetchone() or ())

    def _standing(self, places: NamedPlaces, stamp: float, pose: Pose | None, room: str) -> Place:
        """Where the robot stands, given that it is in `room` if that is known."""
        arrival = self.last_arrival(stamp)
        room = room or (places.room_at(pose.x, pose.y) if pose else "") or arrival.room
        if pose and any(surface.position for surface in places.surfaces):
            faced = places.surface_before(pose, room)
            if faced or any(surface.position for surface in places.surfaces_named(arrival.surface)):
                return Place(room or (places.room_of(faced) if faced else ""), faced.name if faced else "")
        return Place(room, arrival.surface if arrival.agrees_with(Place(room)) else "")
