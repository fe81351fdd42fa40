"""The places of each map: those of the places file, those that the survey adds, and people's new names."""

from bisect import bisect
from typing import NamedTuple

from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.places.viewpoints import Viewpoints
from tagmem_ros.store.database import Store
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.log import Log
from tagmem_ros.store.places import Places, Room, S, Surface
from tagmem_ros.store.records import Naming


class _Map(NamedTuple):
    given: NamedPlaces
    places: NamedPlaces


class _Travels(NamedTuple):
    """A robot's places facts, in order of arrival, and the map that each names."""

    ids: list[int]
    maps: list[str]


class Maps:
    """A fact belongs to the map that its robot used when it arrived, in that map's latest description.

    A robot that has no places file is on the map that its fleet described last.
    """

    def __init__(self, store: Store, log: Log) -> None:
        self._store = store
        self._log = log
        self.reload()

    def reload(self) -> None:
        """Call it when places, namings, the grid or the survey have changed."""
        self._revision = self._store.get("maps_revision")
        versions = sorted(self._log.between(NamedPlaces), key=lambda v: (v[1].stamp, self._log.origin(v[0])))
        travels: dict[str, _Travels] = {}
        for fact_id, places in sorted(versions, key=lambda each: each[0]):
            ids, names = travels.setdefault(self._log.robot_of(fact_id), _Travels([], []))
            ids.append(fact_id)
            names.append(places.map)
        described = [places.model_copy(update={"stamp": 0.0}) for _, places in versions] or [NamedPlaces()]
        maps, default, namings = {}, described[-1].map, list(self._log.between(Naming))
        for name, given in {places.map: places for places in described}.items():
            places = combined(given, self.survey(name))
            for fact_id, naming in namings:
                if self._map_name(travels, default, fact_id) == name and _is_by_name(naming, given):
                    places = _renamed(places, naming)
            maps[name] = _Map(given, places)
        # In one step, as other threads read them.
        self._maps = maps, travels, default, maps[travels[""].maps[-1] if "" in travels else default]
        self.viewpoints = Viewpoints(self.places, lambda: self._log.get(Grid, self.grid_id()))

    def refresh(self) -> None:
        """The same, inside `Store.writing`."""
        self._store.put("maps_revision", self._store.get("maps_revision", 0) + 1)
        self._store.undo_on_rollback(self.reload)
        self.reload()

    def follow_writer(self) -> None:
        """For a memory that is read beside one."""
        if self._store.readonly and self._store.get("maps_revision") != self._revision:
            self.reload()

    @property
    def places(self) -> NamedPlaces:
        """Today's."""
        return self._maps[-1].places

    @property
    def given(self) -> NamedPlaces:
        """Today's places file."""
        return self._maps[-1].given

    def own_file(self) -> NamedPlaces:
        """What this robot was last given, whatever others were given since."""
        travels = self._maps[1].get("")
        places = travels and self._log.get(NamedPlaces, travels.ids[-1])
        return places.model_copy(update={"stamp": 0.0}) if places else NamedPlaces()

    def places_for(self, fact_id: int) -> NamedPlaces:
        return self._map_of(fact_id).places

    def given_for(self, fact_id: int) -> NamedPlaces:
        return self._map_of(fact_id).given

    def is_current(self, fact_id: int) -> bool:
        return self.given_for(fact_id) is self.given

    def are_apart(self, fact_id: int, other: int) -> bool:
        """Whether two robots recorded them, whose own places files put them on different maps."""
        maps, travels, _, _ = self._maps
        if len(maps) == 1:
            return False
        robots = {self._log.robot_of(fact_id), self._log.robot_of(other)}
        return len(robots & travels.keys()) == 2 and self._map_of(fact_id) is not self._map_of(other)

    def is_foreign(self, fact_id: int) -> bool:
        """Whether another robot recorded it, on another map than today's."""
        return not self.is_current(fact_id) and bool(self._log.robot_of(fact_id))

    def grid_id(self) -> int:
        """Of today's map, or 0. Another robot's serves until this one has its own."""
        grids = filter(self.is_current, self._log.ids(Grid))
        return max(grids, key=lambda id: (not self._log.robot_of(id), self._log.origin(id)), default=0)

    def survey(self, map_id: str) -> Places:
        return Places.model_validate_json(self._store.get(f"survey {map_id}", "{}"))

    def set_survey(self, survey: Places) -> None:
        """Of today's map. Call it when writing."""
        self._store.put(f"survey {self.given.map}", survey.model_dump_json(exclude_defaults=True))
        self.refresh()

    def _map_of(self, fact_id: int) -> _Map:
        maps, travels, default, today = self._maps
        return today if len(maps) == 1 else maps[self._map_name(travels, default, fact_id)]

    def _map_name(self, travels: dict[str, _Travels], default: str, fact_id: int) -> str:
        known = travels.get(self._log.robot_of(fact_id))
        return known.maps[max(bisect(known.ids, fact_id) - 1, 0)] if known else default


def combined(given: NamedPlaces, survey: Places) -> NamedPlaces:
    """What the file only names or marks gives way to the outline that has got that name."""
    if survey.is_empty:
        return given
    rooms, surfaces = ({name_key(each.name) for each in sites} for sites in (survey.rooms, survey.surfaces))
    kept_rooms = [each for each in given.rooms if each.polygon or name_key(each.name) not in rooms]
    kept = [each for each in given.surfaces if each.position or name_key(each.name) not in surfaces]
    return _of(given, [*kept_rooms, *survey.rooms], [*kept, *survey.surfaces])


def _is_by_name(naming: Naming, given: Places) -> bool:
    """One with a point is the survey's to apply, unless the file has taken that room over since."""
    outlined = (each for each in given.rooms if each.outline and name_key(each.name) == name_key(naming.was))
    return not naming.point or any(given.room_at(*naming.point[:2]) == each.name for each in outlined)


def _renamed(places: NamedPlaces, naming: Naming) -> NamedPlaces:
    """A place that only reports have named is listed from then on."""
    rooms, surfaces, was = list(places.rooms), list(places.surfaces), name_key(naming.was)
    if naming.of == "room":
        rooms += [] if places.is_room(naming.was) else [Room(name=naming.was)]
        rooms = [_called(each, naming.name) if name_key(each.name) == was else each for each in rooms]
        surfaces = [e.replace(room=naming.name) if name_key(e.room) == was else e for e in surfaces]
    elif naming.of == "surface":
        meant = places.surfaces_named(naming.was, naming.room)
        unlisted = [] if meant else [Surface(name=naming.was, room=naming.room)]
        surfaces = [_called(e, naming.name) if e in meant + unlisted else e for e in surfaces + unlisted]
    return _of(places, rooms, surfaces)


def _called(site: S, name: str) -> S:
    return site.replace(name=name, named_by="person", former=(*site.former, site.name))


def _of(places: Places, rooms: list[Room], surfaces: list[Surface]) -> NamedPlaces:
    """Rooms that only surfaces mention are listed too, as they must be once any is."""
    listed = {name_key(room.name) for room in rooms}
    mentioned = {name_key(each.room): each.room for each in surfaces if each.room and rooms}
    rooms += [Room(name=name) for key, name in mentioned.items() if key not in listed]
    return NamedPlaces(stamp=places.stamp, map=places.map, rooms=tuple(rooms), surfaces=tuple(surfaces))
