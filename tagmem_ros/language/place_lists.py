"""The rooms and surfaces that a model may choose from, and the check of what it chose."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from tagmem_ros.language.names import name_key
from tagmem_ros.store.places import Places


def quoted(value: object) -> str:
    """Text from outside as JSON on one line, so that in a prompt it cannot pose as anything else."""
    return json.dumps(value, ensure_ascii=False).translate({0x85: " ", 0x2028: " ", 0x2029: " "})


@dataclass(frozen=True)
class PlaceLists:
    """An empty list leaves the model free."""

    rooms: tuple[str, ...] = ()
    surfaces: tuple[tuple[str, str], ...] = ()  # each with its room, or with "" if that is unknown

    @classmethod
    def of(cls, places: Places | None) -> "PlaceLists":
        places = places or Places()
        surfaces = [(surface.name, places.room_of(surface)) for surface in places.surfaces]
        return cls().extended([room.name for room in places.rooms], surfaces)

    def extended(self, rooms: Iterable[str], surfaces: Iterable[tuple[str, str]]) -> "PlaceLists":
        """With more names. One that is listed already keeps its spelling."""
        pairs: dict[tuple[str, str], tuple[str, str]] = {}
        for surface, room in (*self.surfaces, *surfaces):
            pairs.setdefault((name_key(surface), name_key(room)), (surface, room))
        names: dict[str, str] = {}
        for room in (*self.rooms, *rooms, *(room for _, room in pairs.values())):
            names.setdefault(name_key(room), room)
        return PlaceLists(
            tuple(filter(None, names.values())), tuple(pair for pair in pairs.values() if pair[0])
        )

    def __str__(self) -> str:
        by_room: dict[str, list[str]] = {}
        for surface, room in self.surfaces:
            by_room.setdefault(room or "any room", []).append(surface)
        rooms = quoted(self.rooms) if self.rooms else "not listed; use everyday names"
        surfaces = quoted(by_room) if by_room else "not listed; use everyday names"
        return f"Rooms: {rooms}\nSurfaces: {surfaces}"

    def checked(self, room: str, surface: str) -> tuple[str, str]:
        """A room and surface as the lists spell them. One not listed, or not in that room, is empty."""
        if self.rooms:
            room = next((name for name in self.rooms if name_key(name) == name_key(room)), "")
        if not self.surfaces:
            return room, surface
        named = [pair for pair in self.surfaces if name_key(pair[0]) == name_key(surface)]
        if not room:
            return (named[0][1] if len(named) == 1 else ""), (named[0][0] if named else "")
        return room, next((name for name, home in named if name_key(home) in ("", name_key(room))), "")
