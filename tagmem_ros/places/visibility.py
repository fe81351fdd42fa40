"""Whether a fact was recorded in a room, or looks into it: by its depth, or else by the walls of the map."""

import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
import shapely
from numpy.typing import NDArray

from tagmem_ros.language.names import name_key
from tagmem_ros.perception.geometry import Camera
from tagmem_ros.places.semantic_map import SemanticMap
from tagmem_ros.store.grid import FREE, OCCUPIED, Grid
from tagmem_ros.store.log import Depth, Log
from tagmem_ros.store.outlines import holds
from tagmem_ros.store.places import Places, Room
from tagmem_ros.store.records import Action, Pose, Snapshot

ARRIVING = 2.0  # seconds before a reported arrival in which a picture with no pose shows that place
RANGE, STEP = 15.0, 0.04  # metres along a line of sight; a step is less than a map's cell
WALL = 0.2  # metres to each side of an outline in which its wall may stand, with the pose's error
HALF_VIEW = math.radians(50)  # of a camera that has no calibration or no pose of its own
_U, _V = (each.ravel() for each in np.meshgrid(np.linspace(0, 0.999, 96), np.linspace(0, 0.999, 24)))

Points = NDArray[np.float64]


class Presence:
    """A room may be called by a name that it had before."""

    def __init__(self, log: Log, maps: SemanticMap) -> None:
        self._log, self._maps = log, maps
        self._grid = lru_cache(maxsize=1)(partial(log.get, Grid))

    def shows(self, fact_id: int, snapshot: Snapshot, depth: Callable[[], Depth | None], room: str) -> bool:
        maps = self._maps
        grid = self._grid(maps.map_of(fact_id).grid_id)
        places, rooms = maps.places_for(fact_id), [maps.guess(fact_id, snapshot).room]
        if not snapshot.pose:
            rooms += [maps.last_arrival(self._log.robot_of(fact_id), (snapshot.stamp + ARRIVING, 0)).room]
        return any(self.is_room(fact_id, each, room) for each in rooms) or _looks_into(
            snapshot, depth, places.today(room, "")[0], places, grid
        )

    def is_in(self, fact_id: int, step: Action, room: str) -> bool:
        """An utterance is where it was heard."""
        return self.is_room(fact_id, self._maps.locate(fact_id, step)[0].room, room)

    def is_room(self, fact_id: int, name: str, room: str) -> bool:
        today = self._maps.places_for(fact_id).today
        return name_key(today(name, "")[0]) == name_key(today(room, "")[0])


def _looks_into(
    snapshot: Snapshot, depth: Callable[[], Depth | None], room: str, places: Places, grid: Grid | None
) -> bool:
    """With neither depth nor a grid, no door is known, so every wall is taken to be open."""
    camera, pose, rooms = Camera.of(snapshot), snapshot.pose, tuple(places.rooms_named(room))
    if camera:
        origin = np.array(camera.position[:2])
        rays = camera.unproject(_U, _V, np.ones(_U.size)) - camera.position
        if (image := depth()) is not None:
            ahead = image[(_V * image.shape[0]).astype(int), (_U * image.shape[1]).astype(int)]
            if _any_inside(origin + (rays[:, :2] * ahead[:, None])[ahead > 0], rooms, places):
                return True
            rays = rays[ahead == 0]  # too far, too near, or glass
        headings = np.arctan2(rays[:, 1], rays[:, 0])
        to_floor = np.hypot(*rays[:, :2].T) * camera.position[2] / np.maximum(-rays[:, 2], 1e-6)
        lengths = np.where(to_floor > 0, to_floor, RANGE)
    elif pose:
        origin = np.array([pose.x, pose.y])
        headings = _yaw(snapshot, pose) + np.linspace(-HALF_VIEW, HALF_VIEW, 101)
        lengths = np.full(len(headings), RANGE)
    else:
        return False
    degrees, line = np.unique(np.degrees(headings).round(), return_inverse=True)
    reach = np.zeros(len(degrees))
    np.maximum.at(reach, line, np.minimum(lengths, RANGE))
    directions = np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    if not any(each.point for each in rooms):  # then only the lines that cross an outline are followed
        lines = shapely.linestrings(
            origin + np.multiply.outer(reach, [0, 1])[..., None] * directions[:, None]
        )
        crosses = shapely.intersects(lines, _inner(rooms))
        directions, reach = directions[crosses], reach[crosses]
    return bool(reach.size) and _any_inside(_in_sight(origin, directions, reach, places, grid), rooms, places)


def _yaw(snapshot: Snapshot, base: Pose) -> float:
    """Which way a camera without intrinsics looks."""
    if not snapshot.camera_pose:
        return base.yaw
    x, y, z, w = snapshot.camera_pose.orientation
    return math.atan2(y * z - x * w, x * z + y * w)


def _in_sight(origin: Points, directions: Points, reach: Points, places: Places, grid: Grid | None) -> Points:
    """Points along level lines, each up to the first wall. A camera sees over the furniture in a grid."""
    steps = np.arange(0, reach.max() + STEP, STEP)
    points = origin + steps[None, :, None] * directions[:, None]
    is_wall = np.zeros(points.shape[:2], bool)
    if grid:
        cells = grid.at(points.reshape(-1, 2)).reshape(is_wall.shape)
        # A wall behind furniture is unknown in the grid.
        is_wall = (cells != FREE) & ((cells == OCCUPIED).cumsum(axis=1) > 0)
        if outlines := tuple(each.outline for each in places.rooms if each.outline):
            is_wall[is_wall] = holds(_walls(outlines), points[is_wall])
    return np.asarray(points[(steps <= reach[:, None]) & (is_wall.cumsum(axis=1) == 0)])


def _any_inside(points: Points, rooms: tuple[Room, ...], places: Places) -> bool:
    marked = {each.name for each in rooms if each.point}
    coarse = np.unique((points / WALL).round(), axis=0) * WALL if marked else ()
    return bool(holds(_inner(rooms), points).any()) or any(places.room_at(*e) in marked for e in coarse)


@lru_cache(maxsize=16)
def _inner(rooms: tuple[Room, ...]) -> shapely.Geometry:
    return shapely.union_all([each.outline.buffer(-WALL) for each in rooms if each.outline])


@lru_cache(maxsize=4)
def _walls(outlines: tuple[shapely.Polygon, ...]) -> shapely.Geometry:
    return shapely.union_all([each.boundary.buffer(WALL) for each in outlines])
