"""The rooms and surfaces of a map, as a places file gives them or a survey finds them."""

import logging
import math
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator
from shapely import Point, Polygon, STRtree, box

from tagmem_ros.files import Keyword, Strict, load_yaml
from tagmem_ros.language.names import name_key
from tagmem_ros.store.outlines import Outlines
from tagmem_ros.store.records import Fact, Name, Pose

REACH = 1.2  # metres from the base to the edge of a surface that it works at
SUNK, TALL = 0.12, 0.6  # metres below and above a surface's top, between which a thing is on it
FLOOR, WALL = "floor", "wall"
TYPICAL_SIZE = (0.6, 0.6)

XY = tuple[float, float]
P = TypeVar("P", bound="Places")
S = TypeVar("S", bound="Site")
NamedBy = Literal["nobody", "sight", "report", "person", "file"]
"""Each outranks those before it, except that a person can rename anything."""

logger = logging.getLogger(__name__)


class Site(Strict):
    """What rooms and surfaces share."""

    name: Name = Field(min_length=1)
    polygon: Annotated[tuple[XY, ...], Field(min_length=3)] | None = None
    viewpoint: Pose | None = None  # a pose to drive to
    named_by: Keyword[NamedBy] = "file"
    former: tuple[Name, ...] = ()  # what it was called before a person renamed it
    lead: float = 0.0  # logits by which a name that was guessed by sight leads the next best
    looked_at: float | None = None  # when it was last well seen. Only `Memory.places` fills this in.

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    @cached_property
    def outline(self) -> Polygon | None:
        return Polygon(self.polygon) if self.polygon else None

    def replace(self: S, **fields: Any) -> S:
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | fields)

    def moved(self: S, by: Pose) -> S:
        polygon = self.polygon and by.apply(self.polygon).round(3).tolist()
        return self.replace(polygon=polygon, viewpoint=self.viewpoint and by.then(self.viewpoint))


class Room(Site):
    """An outline, or a point that claims all that is nearer to it than to another. Or just a name."""

    point: XY | None = None

    @property
    def centre(self) -> XY | None:
        """A point inside it, for its label."""
        inside = self.outline and self.outline.representative_point()
        return (inside.x, inside.y) if inside else self.point

    def moved(self, by: Pose) -> "Room":
        return super().moved(by).replace(point=self.point and by.apply(self.point).round(3).tolist())


class Surface(Site):
    """The centre of a top, with or without height, and its extent along x and y or its outline."""

    room: Name = ""
    position: Annotated[tuple[float, ...], Field(min_length=2, max_length=3)] | None = None
    size: tuple[Annotated[float, Field(gt=0)], Annotated[float, Field(gt=0)]] | None = None

    @model_validator(mode="after")
    def _outline_has_a_position(self) -> "Surface":
        if self.polygon and not self.position:
            raise ValueError(f"the surface {self.name!r} has a polygon, so give its position and height too")
        return self

    @property
    def radius(self) -> float:
        return math.hypot(*(self.size or TYPICAL_SIZE)) / 2

    @property
    def is_floor(self) -> bool:
        return self.name == FLOOR and self.polygon is not None

    @cached_property
    def top(self) -> Polygon | None:
        if self.outline or self.position is None:
            return self.outline
        (x, y), (width, depth) = self.position[:2], self.size or TYPICAL_SIZE
        return box(x - width / 2, y - depth / 2, x + width / 2, y + depth / 2)

    def gap(self, z: float) -> float:
        """From its top up to a height. Where the top's is unknown, anything off the floor may be on it."""
        return z - self.position[2] if self.position and self.position[2:] else min(z - 2 * SUNK, 0)

    def moved(self, by: Pose) -> "Surface":
        """A top that is turned needs an outline, as its size is along the axes."""
        if not (self.position and self.top):
            return super().moved(by)
        position = (*by.apply(self.position[:2]).round(3).tolist(), *self.position[2:])
        corners = by.apply(self.top.exterior.coords[:-1]).round(3)
        polygon = corners.tolist() if self.polygon or (by.yaw and self.size) else None
        size = self.size and np.ptp(corners, axis=0).clip(min=0.001).round(3).tolist()
        return super().moved(by).replace(position=position, polygon=polygon, size=size)

    def distance(self, x: float, y: float) -> float:
        """From a point to this surface's edge: 0 on it, and infinite if it has no position."""
        if self.position is None:
            return math.inf
        if self.outline:
            return float(self.outline.distance(Point(x, y)))
        width, depth = self.size or TYPICAL_SIZE
        across, along = abs(x - self.position[0]) - width / 2, abs(y - self.position[1]) - depth / 2
        return math.hypot(max(across, 0), max(along, 0))


_Sited = tuple[Surface, str]  # with the key of its room


class Places(Fact):
    """The geometry of a map. All English spellings of a name are one: "kid's rooms" is the kid room."""

    kind = "places"

    map: Name = "map"
    rooms: tuple[Room, ...] = ()
    surfaces: tuple[Surface, ...] = ()

    @model_validator(mode="after")
    def _surfaces_are_in_known_rooms(self) -> "Places":
        for surface in self.surfaces:
            if self.rooms and surface.room and not self.is_room(surface.room):
                raise ValueError(
                    f"the surface {surface.name!r} is in {surface.room!r}, which is not under rooms"
                )
        return self

    @classmethod
    def load(cls: type[P], file: Path) -> P:
        """Raises TagmemError for a bad file. An empty one is how a map starts, and gets a warning."""
        places = load_yaml(file, cls)
        if places.is_empty:
            logger.warning("%s names no rooms or surfaces yet", file)
        return places

    @property
    def is_empty(self) -> bool:
        return not (self.rooms or self.surfaces)

    @cached_property
    def has_tops(self) -> bool:
        """Whether it is known where any furniture stands."""
        return any(surface.position and not surface.is_floor for surface in self.surfaces)

    def __hash__(self) -> int:
        """Caches ask for it with each sentence, so it does not read the outlines."""
        return hash((self.map, len(self.rooms), len(self.surfaces)))

    def model_copy(self: P, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> P:
        """Made anew, or the copy would keep the look-up tables of this one."""
        return type(self)(**{name: getattr(self, name) for name in Places.model_fields} | dict(update or {}))

    def moved(self: P, by: Pose) -> P:
        rooms, surfaces = (tuple(each.moved(by) for each in sites) for sites in (self.rooms, self.surfaces))
        return self.model_copy(update={"rooms": rooms, "surfaces": surfaces})

    def rooms_named(self, name: str) -> list[Room]:
        return self._rooms.get(name_key(name), [])

    def is_room(self, name: str) -> bool:
        return name_key(name) in self._rooms

    def room_at(self, x: float, y: float) -> str:
        """The name of the room at a point, or nothing."""
        if outlined := self._outlines.at(x, y):
            return outlined
        names, points = self._marked
        return names[np.hypot(*(points - (x, y)).T).argmin()] if names else ""

    def room_of(self, surface: Surface) -> str:
        return surface.room or (self.room_at(*surface.position[:2]) if surface.position else "")

    def surfaces_in(self, room: str) -> list[Surface]:
        """The surfaces that may be in a room: its own, and those of no known room. With no room, all."""
        return self._in_room(self._sited, room)

    def surfaces_near(self, x: float, y: float, room: str, *, within: float) -> list[Surface]:
        """Those of `surfaces_in` whose edges are within that many metres."""
        hits = self._tops.query(box(x - within, y - within, x + within, y + within))
        near = self._in_room([self._sited[index] for index in sorted(hits)], room)
        return [surface for surface in near if surface.distance(x, y) <= within]

    def surface_at(self, x: float, y: float, room: str, *, within: float) -> Surface | None:
        """The nearest surface of a room, if it is within that many metres."""
        near = self.surfaces_near(x, y, room, within=within)
        return min(near, key=lambda surface: surface.distance(x, y), default=None)

    def surface_under(self, x: float, y: float, z: float, room: str, *, within: float) -> Surface | None:
        """The surface that bears what rests at a height: the nearest, and of shelves the highest below it."""
        near = [
            each for each in self.surfaces_near(x, y, room, within=within) if -SUNK <= each.gap(z) <= TALL
        ]
        return min(near, key=lambda each: each.distance(x, y) + abs(each.gap(z)), default=None)

    def is_on_floor(self, z: float, room: str) -> bool:
        """Where depth has not shown the floor, it is at a height of 0."""
        return abs(z - self._floors.get(name_key(room), self._floors.get("", 0.0))) <= SUNK

    def surface_before(self, pose: Pose, room: str) -> Surface | None:
        """The surface that the robot faces and can reach."""
        ahead = REACH / 2
        x, y = pose.x + ahead * math.cos(pose.yaw), pose.y + ahead * math.sin(pose.yaw)
        return self.surface_at(x, y, room, within=REACH - ahead)

    def _in_room(self, surfaces: list[_Sited], room: str) -> list[Surface]:
        keys = ("", name_key(room))
        return [surface for surface, key in surfaces if not room or key in keys]

    @cached_property
    def _outlines(self) -> Outlines:
        return Outlines((room.name, room.outline) for room in self.rooms if room.outline)

    @cached_property
    def _marked(self) -> tuple[list[str], NDArray[np.float64]]:
        marked = sorted((room.name, room.point) for room in self.rooms if room.point)
        return [name for name, _ in marked], np.array([point for _, point in marked])

    @cached_property
    def _tops(self) -> STRtree:
        return STRtree([None if each.is_floor or not each.position else each.top for each in self.surfaces])

    @cached_property
    def _floors(self) -> dict[str, float]:
        floors = [(each.position, key) for each, key in self._sited if each.is_floor]
        return {key: position[2] for position, key in floors if position and position[2:]}

    @cached_property
    def _rooms(self) -> dict[str, list[Room]]:
        rooms = defaultdict(list)
        for room in self.rooms:
            rooms[name_key(room.name)].append(room)
        return rooms

    @cached_property
    def _sited(self) -> list[_Sited]:
        return [(each, name_key(self.room_of(each))) for each in self.surfaces]
