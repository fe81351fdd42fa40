"""Where to drive to: free space, in the room of what is wanted, with nothing in between, and facing it."""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray

from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.store.grid import FREE, OCCUPIED, Grid
from tagmem_ros.store.outlines import holds, lattice
from tagmem_ros.store.places import XY, Room, Surface
from tagmem_ros.store.records import Pose

# Metres.
RADIUS = 0.3  # of the base
STAND_OFF = 0.6  # from what it looks at, or from that one's furniture
NEAR = 2.0  # a pose that the robot has stood at serves for what is this near
FURNITURE = 0.35  # around a thing on no known surface, in which an obstacle is what it lies on

AHEAD = math.radians(15)  # to each side


def _ring(radii: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    angles = np.arange(count) * math.tau / count
    return np.asarray(np.multiply.outer(radii, np.c_[np.cos(angles), np.sin(angles)]).reshape(-1, 2))


_AROUND = _ring(np.arange(0.5, 2.6, 0.15), 24)
_BASE = np.vstack([[0.0, 0.0], _ring(np.linspace(0, RADIUS, 7)[1:], 36)])


class Viewpoints:
    """The occupancy grid shows the walls, else the rooms' outlines do. A lidar misses tables' tops."""

    def __init__(self, places: NamedPlaces, grid: Callable[[], Grid | None]) -> None:
        self._places = places
        self._read_grid = grid
        self._found = lru_cache(maxsize=4096)(self._find)

    @cached_property
    def places(self) -> NamedPlaces:
        """With a viewpoint for all that has a position."""
        rooms = tuple(each.replace(viewpoint=self.of_room(each)) for each in self._places.rooms)
        surfaces = tuple(each.replace(viewpoint=self.of_surface(each)) for each in self._places.surfaces)
        return self._places.model_copy(update={"rooms": rooms, "surfaces": surfaces})

    def of_room(self, room: Room) -> Pose | None:
        """Its middle, or the free place that is nearest to that."""
        if room.viewpoint or not (centre := room.centre):
            return room.viewpoint
        if room.point or self._is_free(np.array([centre]), room.name)[0]:
            return Pose(x=centre[0], y=centre[1])
        if near := self._found(centre, room.name, None):
            return near
        spread = lattice(room.outline, 40)  # a corridor may ring its own middle
        free = spread[self._is_free(spread, room.name)] if len(spread) else ()
        return next((_facing(each, centre) for each in free), None)

    def of_surface(self, surface: Surface) -> Pose | None:
        if surface.viewpoint or not surface.position:
            return surface.viewpoint
        centre, room = (surface.position[0], surface.position[1]), self._places.room_of(surface)
        return self._found(centre, room, None if surface.is_floor else surface)

    def of_place(self, room: str, surface: str, stood: Pose | None) -> Pose | None:
        """Of a room, or a surface in it. Where the robot `stood` there serves unless another is given."""
        if not surface:
            return next(filter(None, map(self.of_room, self._places.rooms_named(room))), stood)
        meant = self._places.surfaces_named(surface, room)
        if len(meant) != 1 or not (position := meant[0].position):
            return stood
        if meant[0].viewpoint or not stood:
            return self.of_surface(meant[0])
        return self.of_point((position[0], position[1]), room, surface, stood)

    def of_point(self, point: XY, room: str, surface: str, stood: Pose | None) -> Pose | None:
        """Where the robot `stood`, turned to face the point, if that was near it and in its room."""
        if stood:
            turned = _facing((stood.x, stood.y), point)
            is_ahead = abs(math.remainder(turned.yaw - stood.yaw, math.tau)) <= AHEAD
            apart = math.dist((stood.x, stood.y), point)
            stood = stood if is_ahead or apart < RADIUS else turned
            if apart <= NEAR and self._places.room_at(stood.x, stood.y) == self._places.room_at(*point):
                return stood
        namesakes = [each for each in self._places.surfaces_named(surface, room) if not each.is_floor]
        under = min(namesakes, key=lambda each: each.distance(*point), default=None)
        if self._grid or self._rooms(room):
            return self._found(point, self._places.room_at(*point), under if under and under.top else None)
        return stood

    def _find(self, target: XY, room: str, surface: Surface | None) -> Pose | None:
        top = (surface and surface.top) or shapely.Point(target)
        points = target + _AROUND
        gaps = shapely.distance(top, shapely.points(points))
        costs = np.abs(gaps - STAND_OFF) + 0.5 * np.linalg.norm(_AROUND, axis=1)
        for nearest in np.array_split(points[np.argsort(costs, kind="stable")], 6):
            for point in nearest[self._is_free(nearest, room)]:
                if self._has_sight(point, target, top.buffer(0.1 if surface else FURNITURE)):
                    return _facing(point, target)
        return None

    def _is_free(self, points: NDArray[np.float64], room: str) -> NDArray[np.bool_]:
        is_free, spots = np.ones(len(points), bool), shapely.points(points)
        if self._grid:
            cells = self._grid.at(points[:, None] + _BASE)
            is_free &= (cells[:, 0] == FREE) & (cells != OCCUPIED).all(axis=1)
        if outlines := [each.outline for each in self._rooms(room)]:
            is_free &= np.any([holds(each, points) for each in outlines], axis=0)
            is_free[is_free] = [name_key(self._places.room_at(*e)) == name_key(room) for e in points[is_free]]
            for walls in () if self._grid else shapely.boundary(outlines):
                is_free &= ~shapely.dwithin(walls, spots, RADIUS)
        middle, reach = points.mean(axis=0), float(np.ptp(points, axis=0).sum()) + RADIUS
        for each in self._places.surfaces_near(middle[0], middle[1], "", within=reach):
            is_free &= ~shapely.dwithin(each.top, spots, RADIUS)
        return is_free

    def _has_sight(self, point: NDArray[np.float64], target: XY, furniture: shapely.Polygon) -> bool:
        if not self._grid:
            return True
        line = np.linspace(point, target, round(2 * math.dist(point, target) / self._grid.resolution) + 2)
        return not (self._grid.at(line[~holds(furniture, line)]) == OCCUPIED).any()

    def _rooms(self, name: str) -> list[Room]:
        return [each for each in self._places.rooms_named(name) if each.polygon]

    @cached_property
    def _grid(self) -> Grid | None:
        return self._read_grid()


def _facing(point: XY | NDArray[np.float64], target: XY) -> Pose:
    x, y = point
    return Pose(x=round(x, 3), y=round(y, 3), yaw=round(math.atan2(target[1] - y, target[0] - x), 3))
