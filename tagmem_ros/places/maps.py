"""The places of each map: those of the places file, those that the survey adds, and people's new names."""

from collections import defaultdict
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.places.alignment import Alignment
from tagmem_ros.places.travels import UNNAMED, Travels
from tagmem_ros.places.viewpoints import Viewpoints
from tagmem_ros.store.database import Store
from tagmem_ros.store.grid import FREE, Grid
from tagmem_ros.store.log import Log
from tagmem_ros.store.outlines import lattice
from tagmem_ros.store.places import Places, Room, S, Surface
from tagmem_ros.store.records import STILL, Floor, Naming, Pose

NOW = 1 << 62  # stands for the id of this robot's next fact


class Map(NamedTuple):
    """One floor, in its own frame."""

    given: NamedPlaces  # by its places file
    places: NamedPlaces
    grid_id: int  # or 0. Another robot's serves until this one has its own.
    alignment: Alignment
    is_nameless: bool  # nobody has said that it is a floor of its own, so it may be a known one, mapped again

    @property
    def name(self) -> str:
        return self.given.map


class _Atlas(NamedTuple):
    maps: dict[str, Map]
    travels: dict[str, Travels]  # by robot, of those that have a places file or have changed floor
    default: str

    def name_at(self, robot: str, fact_id: int) -> str:
        return self.called(robot, self.travels[robot].at(fact_id) if robot in self.travels else UNNAMED)

    def called(self, robot: str, name: str) -> str:
        """What is meant today by a robot's name for a map."""
        travels = self.travels.get(robot) or Travels()
        return self.default if travels.today(name) == UNNAMED and not travels.file else travels.today(name)


class Maps:
    """A fact belongs to the map that its robot used when it arrived, in that map's latest description.

    A robot that has no places file is on the map that its fleet described last.
    """

    def __init__(self, store: Store, log: Log) -> None:
        self._store = store
        self._log = log
        #: Metres by which this robot's pose at a stamp may yet be corrected.
        self.unsettled: Callable[[float], float] = lambda _: 0.0
        self.reload()

    def reload(self) -> None:
        """Call it when places, floors, namings, a grid or the survey have changed."""
        self._revision, log = self._store.get("maps_revision"), self._log
        versions = sorted(log.between(NamedPlaces), key=lambda v: (v[1].stamp, log.origin(v[0])))
        files = {places.map: places.model_copy(update={"stamp": 0.0}) for _, places in versions}
        atlas = _Atlas({}, self._travels(versions), versions[-1][1].map if versions else UNNAMED)
        grids = {}
        for fact_id in sorted(log.ids(Grid), key=lambda id: (not log.robot_of(id), log.origin(id))):
            robot, grid = log.robot_of(fact_id), log.get(Grid, fact_id)
            if grid:
                name = atlas.called(robot, grid.floor) if grid.floor else atlas.name_at(robot, fact_id)
                grids[name] = fact_id
        visited = [atlas.called(robot, name) for robot, each in atlas.travels.items() for name in each.maps]
        namings = [(atlas.name_at(log.robot_of(id), id), naming) for id, naming in log.between(Naming)]
        for name in dict.fromkeys([*files, *visited, *[atlas.default] * (not files)]):
            renames = [naming for on, naming in namings if on == name]
            atlas.maps[name] = self._read(name, files.get(name), grids.get(name, 0), renames, atlas.travels)
        today = atlas.maps[atlas.name_at("", NOW)]
        self._atlas, self.today = atlas, today
        self.viewpoints = Viewpoints(today.places, lambda: log.get(Grid, today.grid_id))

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
        return self.today.places

    @property
    def given(self) -> NamedPlaces:
        """Today's places file."""
        return self.today.given

    @property
    def known(self) -> dict[str, Map]:
        """By name, other robots' too."""
        return self._atlas.maps

    @property
    def floors(self) -> list[Map]:
        """Those that this robot moves between, today's first."""
        atlas = self._atlas
        travels = atlas.travels.get("") or Travels()
        visited = dict.fromkeys(reversed(travels.maps)) if travels.has_floors else travels.maps[-1:]
        return [atlas.maps[name] for name in dict.fromkeys(atlas.called("", each) for each in visited)]

    def floors_with(self, room: str) -> list[Map]:
        """Those of `floors` that have such a room, or else today's."""
        return [each for each in self.floors if each.places.is_or_was_room(room)] or [self.today]

    def is_taken(self, name: str) -> bool:
        """Whether a map has that name, or had it."""
        return name in self.known or any(each.today(name) != name for each in self._atlas.travels.values())

    def own_file(self) -> NamedPlaces:
        """What this robot was last given, whatever others were given since."""
        travels = self._atlas.travels.get("")
        places = travels and self._log.get(NamedPlaces, travels.file)
        return places.model_copy(update={"stamp": 0.0}) if places else NamedPlaces()

    def map_of(self, fact_id: int) -> Map:
        atlas = self._atlas
        if len(atlas.maps) == 1:
            return next(iter(atlas.maps.values()))
        return atlas.maps[atlas.name_at(self._log.robot_of(fact_id), fact_id)]

    def places_for(self, fact_id: int) -> NamedPlaces:
        return self.map_of(fact_id).places

    def given_for(self, fact_id: int) -> NamedPlaces:
        return self.map_of(fact_id).given

    def is_on(self, name: str, fact_id: int) -> bool:
        return self.map_of(fact_id).name == name

    def is_current(self, fact_id: int) -> bool:
        return self.is_on(self.today.name, fact_id)

    def are_apart(self, fact_id: int, other: int) -> bool:
        """Whether they are of different floors. One robot's new places file may be of the same floor."""
        maps, travels, _ = self._atlas
        if len(maps) == 1 or self.is_on(self.map_of(fact_id).name, other):
            return False
        known = [travels[each] for each in {*map(self._log.robot_of, (fact_id, other))} if each in travels]
        return len(known) == 2 or any(each.has_floors for each in known)

    def is_foreign(self, fact_id: int) -> bool:
        """Whether another robot recorded it, on another map than today's."""
        return not self.is_current(fact_id) and bool(self._log.robot_of(fact_id))

    def survey(self, name: str) -> Places:
        return Places.model_validate_json(self._store.get(f"survey {name}") or "{}")

    def set_survey(self, name: str, survey: Places) -> None:
        """Call it when writing."""
        self._store.put(f"survey {name}", survey.model_dump_json(exclude_defaults=True))
        self.refresh()

    def align(self, name: str, alignment: Alignment) -> None:
        """Call it when writing."""
        self._store.put(f"alignment {name}", alignment.model_dump_json(exclude_defaults=True))
        self.refresh()

    def _read(
        self,
        name: str,
        file: NamedPlaces | None,
        grid_id: int,
        namings: list[Naming],
        travels: dict[str, Travels],
    ) -> Map:
        aliases = [name, *travels[""].former(name)] if "" in travels else [name]
        kept = filter(None, (self._store.get(f"alignment {each}") for each in aliases))
        given, alignment = file or NamedPlaces(map=name), Alignment.model_validate_json(next(kept, "{}"))
        if len(alignment.origins) > 1 and not given.is_empty:
            given = _fitted(given, alignment.origins, self._log.get(Grid, grid_id))
        places = reduce(
            _renamed, (e for e in namings if _is_by_name(e, given)), combined(given, self.survey(name))
        )
        is_named = file or name == UNNAMED or any(each.former(name) for each in travels.values())
        return Map(given, places, grid_id, alignment, not is_named)

    def _travels(self, files: list[tuple[int, NamedPlaces]]) -> dict[str, Travels]:
        travels: dict[str, Travels] = defaultdict(Travels)
        events: list[tuple[int, Places | Floor]] = [*files, *self._log.between(Floor)]
        for fact_id, fact in sorted(events, key=lambda each: each[0]):
            own = travels[self._log.robot_of(fact_id)]
            if isinstance(fact, Places):
                own.describe(fact_id, fact.map)
            elif fact.was:
                own.rename(fact.was, fact.map)
            else:
                own.arrive(self._log.first_since(fact_id, fact.since), fact.map)
        return dict(travels)


def _fitted(given: NamedPlaces, origins: list[Pose], grid: Grid | None) -> NamedPlaces:
    """A file is in the frame of one of its floor's maps: that in which most of it lies on free floor."""
    points = [each.point for each in given.rooms if each.point]
    points += [(each.position[0], each.position[1]) for each in given.surfaces if each.position]
    points += [point for each in given.rooms if each.outline for point in lattice(each.outline, 12)]
    if not (grid and points):
        return given
    shares = {origin: (grid.at(origin.apply(points)) == FREE).mean() for origin in origins}
    best = max(shares, key=shares.__getitem__)
    return given if shares[best] <= shares[STILL] + 0.05 else given.moved(best)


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
    outlined = (each for each in given.rooms_named(naming.was) if each.outline)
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
