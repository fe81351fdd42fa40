"""Rooms and surfaces, looked up by what people call them."""

from functools import cached_property

from tagmem_ros.language.cues import Index
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.parameters import logistic
from tagmem_ros.store.places import XY, Places, Site, Surface

SURE_OF_SIGHT = 0.97  # the most for a name that was guessed from pictures, so that it never passes for a fact


class NamedPlaces(Places):
    """Places with the indexes of their present and former names."""

    @classmethod
    def of(cls, places: Places) -> "NamedPlaces":
        if isinstance(places, cls):
            return places
        return cls(stamp=places.stamp, map=places.map, rooms=places.rooms, surfaces=places.surfaces)

    def is_or_was_room(self, name: str) -> bool:
        """What was said before a room was renamed is read again afterwards."""
        return self.is_room(name) or (self.has_renamed and any(_was(each, name) for each in self.rooms))

    def is_name(self, name: str) -> bool:
        return self.is_room(name) or name_key(name) in self._namesakes

    def surfaces_named(self, name: str, room: str = "") -> list[Surface]:
        """The surfaces of that name, in that room if one is given."""
        return self._in_room(self._namesakes.get(name_key(name), []), room)

    def sureness(self, place: tuple[str, ...]) -> float:
        """The chance that a room and a surface have the right names. One that is not listed was reported."""
        room, surface = place[:2]
        rooms = self.rooms_named(room)
        tops = (each for each in self.surfaces_named(surface, room) if not each.is_floor)
        return min(map(_sureness, rooms), default=1.0) * min(map(_sureness, tops), default=1.0)

    def today(self, room: str, surface: str, at: XY | None = None) -> tuple[str, str]:
        """What a place is called now. A name that another has taken since is told apart by the point `at`."""
        if not self.has_renamed:
            return room, surface
        once, here = [each.name for each in self.rooms if _was(each, room)], self.room_at(*at) if at else ""
        if once and (here in once or not self.is_room(room)):
            room = here if here in once else once[0]
        if not self.surfaces_named(surface, room):
            surface = next((each.name for each in self.surfaces_in(room) if _was(each, surface)), surface)
        return room, surface

    @cached_property
    def has_renamed(self) -> bool:
        return any(each.former for each in (*self.rooms, *self.surfaces))

    @cached_property
    def room_names(self) -> Index:
        return Index(dict.fromkeys(plain(room.name) for room in self.rooms))

    @cached_property
    def surface_names(self) -> Index:
        return Index(dict.fromkeys(plain(surface.name) for surface in self.surfaces))

    @cached_property
    def _namesakes(self) -> dict[str, list[tuple[Surface, str]]]:
        namesakes: dict[str, list[tuple[Surface, str]]] = {}
        for surface, room in self._sited:
            namesakes.setdefault(name_key(surface.name), []).append((surface, room))
        return namesakes


def _sureness(site: Site) -> float:
    """By the encoder's own odds. Fitted to simulated furniture, they are far too sure of real tables."""
    if site.named_by == "sight":
        return min(logistic(site.lead), SURE_OF_SIGHT)
    return float(site.named_by != "nobody")


def _was(site: Site, name: str) -> bool:
    return name_key(name) in map(name_key, site.former)
