"""A floor plan: rooms on a grid, doors between them, and furniture against the walls."""

import math
from dataclasses import dataclass
from itertools import accumulate, combinations, product
from random import Random
from typing import NamedTuple, TypeVar

import numpy as np
import shapely
from numpy.typing import NDArray

from bag_tools.houses.catalogue import CATALOGUE

Point = tuple[float, float]
Length = TypeVar("Length", float, NDArray[np.float64])
APPLIANCES = ("dryer", "washing machine")
WALL = 0.06  # each room's half of a wall's thickness
DOOR = 0.95
# Furniture keeps this near the walls, so any two points further in are joined by a free straight line.
MARGIN = 1.2
STAND_OFF = 0.72  # from the front of a piece of furniture to the robot that stops at it
SEAM = 0.001  # between a countertop and its sink


class DeadEndError(Exception):
    """The random choices so far cannot be completed. The caller draws again."""


class Pose(NamedTuple):
    x: float
    y: float
    yaw: float

    def ahead(self, x: Length, y: Length) -> tuple[Length, Length]:
        """A point, or many, of this pose's own frame, in the map."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return self.x + x * cos - y * sin, self.y + x * sin + y * cos


@dataclass(frozen=True)
class Furniture:
    """Its own frame has x along the wall and y into the wall."""

    name: str
    room: str
    model: str
    size: tuple[float, float, float]
    turn: float
    pose: Pose
    units: int = 1

    @property
    def width(self) -> float:
        return self.size[1 if self.turn else 0]

    @property
    def depth(self) -> float:
        return self.size[0 if self.turn else 1]

    @property
    def stop(self) -> Pose:
        return Pose(*self.pose.ahead(0, -self.depth / 2 - STAND_OFF), self.pose.yaw + math.pi / 2)

    def footprint(self, *, clearance: float = 0.0) -> shapely.Polygon:
        """The floor that it covers, and `clearance` metres in front of it."""
        front = self.pose.ahead(-self.width / 2, -self.depth / 2 - clearance)
        return shapely.box(*front, *self.pose.ahead(self.width / 2, self.depth / 2))


@dataclass(frozen=True)
class Layout:
    rooms: dict[str, shapely.Polygon]
    doors: dict[tuple[str, str], Pose]  # facing from the first room into the second; both ways are listed
    surfaces: list[Furniture]
    fixtures: list[Furniture]

    def route(self, start: str, goal: str) -> list[str]:
        """The fewest rooms that lead from one room to another, both included."""
        routes = [[start]]
        while (route := routes.pop(0))[-1] != goal:
            routes += [[*route, far] for near, far in self.doors if near == route[-1] and far not in route]
        return route

    def walls(self, room: str) -> list[shapely.Polygon]:
        """The room's walls, as rectangles with the doorways left out."""
        x0, y0, x1, y1 = self.rooms[room].bounds
        sides = shapely.box(
            [x0, x0, x0, x1 - WALL], [y0, y1 - WALL, y0, y0], [x1, x1, x0 + WALL, x1], [y0 + WALL, y1, y1, y1]
        )
        gaps = shapely.union_all([_doorway(door, 2 * WALL) for door in self.doors.values()])
        return list(shapely.get_parts(shapely.difference(sides, gaps)))


def draw_layout(rng: Random) -> Layout:
    names = ["kitchen", "living room", *rng.sample(["bedroom", "office", "bathroom"], rng.randint(1, 3))]
    rng.shuffle(names)
    least = 4.9 if len(names) == 3 else 4.1  # fewer rooms hold more furniture each
    xs = [round(x, 1) for x in accumulate([least + rng.uniform(0, 0.7) for _ in range(3)], initial=0.0)]
    ys = [round(y, 1) for y in accumulate([least + rng.uniform(0, 0.4) for _ in range(2)], initial=0.0)]
    cells = [(0, 0), (1, 0), (1, 1), (0, 1), (2, rng.randrange(2))]
    rooms = {
        name: shapely.box(xs[i], ys[j], xs[i + 1], ys[j + 1])
        for name, (i, j) in zip(names, cells, strict=False)
    }
    layout = Layout(rooms, _doors(rng, rooms), [], [])
    total = rng.randint(11, min(14, 4 * len(names)))
    laundry = "bathroom" if "bathroom" in rooms else "kitchen"
    for index, room in enumerate(sorted(names, key=lambda name: name == laundry)):
        kind = CATALOGUE.rooms[room]
        count = total // len(names) + (index < total % len(names))
        surfaces = [kind.surfaces[0], *rng.sample(kind.surfaces[1:], count - 1)]
        _furnish(rng, layout, room, [*surfaces, *(APPLIANCES if room == laundry else ()), *kind.fixtures])
    return layout


def _doors(rng: Random, rooms: dict[str, shapely.Polygon]) -> dict[tuple[str, str], Pose]:
    doors = {}
    for a, b in combinations(rooms, 2):
        shared = rooms[a].intersection(rooms[b])
        if shared.length:
            at = shared.interpolate(rng.uniform(MARGIN + 0.2, shared.length - MARGIN - 0.2))
            here, there = rooms[a].centroid, rooms[b].centroid
            yaw = math.atan2(there.y - here.y, there.x - here.x)
            doors[a, b], doors[b, a] = Pose(at.x, at.y, yaw), Pose(at.x, at.y, yaw + math.pi)
    return doors


def _doorway(door: Pose, reach: float) -> shapely.Polygon:
    return shapely.box(*door.ahead(-reach, -DOOR / 2), *door.ahead(reach, DOOR / 2))


def _furnish(rng: Random, layout: Layout, room: str, names: list[str]) -> None:
    doorways = [_doorway(door, 0.7) for (near, _), door in layout.doors.items() if near == room]
    for _ in range(8):
        placed: list[Furniture] = []
        taken = list(doorways)
        for name in names:
            tries = (_against_a_wall(rng, name, room, layout.rooms[room]) for _ in range(40))
            if not (piece := next((p for p in tries if _has_space(p, taken)), None)):
                break
            placed.append(piece)
            taken.append(piece.footprint(clearance=0.2))
        else:
            placed += _sinks(placed, layout.rooms[room], doorways)
            layout.surfaces.extend(piece for piece in placed if piece.name in CATALOGUE.surfaces)
            layout.fixtures.extend(piece for piece in placed if piece.name in CATALOGUE.fixtures)
            return
    raise DeadEndError


def _against_a_wall(rng: Random, name: str, room: str, floor: shapely.Polygon) -> Furniture:
    category = CATALOGUE.surfaces.get(name) or CATALOGUE.fixtures[name]
    assert category.size
    width, depth = category.size[1::-1] if category.turn else category.size[:2]
    x0, y0, x1, y1 = floor.bounds
    side = rng.randrange(4)
    along, across = (y1 - y0, x1 - x0) if side % 2 else (x1 - x0, y1 - y0)
    stopped_at = name in CATALOGUE.surfaces or name in APPLIANCES
    reach = along / 2 - (MARGIN if stopped_at else width / 2 + 2 * WALL)
    centre = Pose((x0 + x1) / 2, (y0 + y1) / 2, side * math.pi / 2)
    x, y = centre.ahead(rng.uniform(-reach, reach), across / 2 - WALL - 0.02 - depth / 2)
    model = rng.choice(category.models)
    return Furniture(name, room, model, category.size, category.turn, Pose(x, y, centre.yaw), category.units)


def _sinks(
    placed: list[Furniture], floor: shapely.Polygon, doorways: list[shapely.Polygon]
) -> list[Furniture]:
    """One at an end of the countertop, as wide as there is space for."""
    kind = CATALOGUE.fixtures["sink"]
    assert kind.size
    for top in (piece for piece in placed if piece.name == "countertop"):
        taken = doorways + [piece.footprint(clearance=0.2) for piece in placed if piece is not top]
        for share, side in product((1.0, 0.8, 0.6), (1, -1)):
            width = share * kind.size[0]
            pose = Pose(*top.pose.ahead(side * ((top.width + width) / 2 + SEAM), 0), top.pose.yaw)
            sink = Furniture("sink", top.room, kind.models[0], (width, *kind.size[1:]), 0.0, pose)
            area = sink.footprint()
            if floor.buffer(-WALL).contains(area) and not shapely.intersects(area, taken).any():
                return [sink]
    return []


def _has_space(piece: Furniture, taken: list[shapely.Polygon]) -> bool:
    return not shapely.dwithin(piece.footprint(clearance=0.2), taken, 0.12).any()
