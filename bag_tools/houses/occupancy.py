"""A house's Nav2 map: what a 2-D lidar sees of it from the robot's path."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
import trimesh
from numpy.typing import NDArray

from bag_tools.houses import models
from bag_tools.houses.layout import Furniture, Layout, Pose
from tagmem_ros.files import write_yaml

RESOLUTION = 0.05  # metres a cell
BORDER = 0.5  # metres of unknown around the house
LIDAR_HEIGHT, LIDAR_RANGE, BEAMS = 0.2, 6.0, 720
OCCUPIED, UNKNOWN, FREE = 0, 205, 254  # as Nav2's map saver writes them


def write_map(layout: Layout, path: Sequence[Pose], episodes: Iterable[Path]) -> None:
    """Write map.pgm and map.yaml into each folder. map.yaml appears last, and whole."""
    image = cv2.imencode(".pgm", _scanned(_obstacles(layout), path)[::-1])[1].tobytes()
    description = {
        "image": "map.pgm",
        "mode": "trinary",
        "resolution": RESOLUTION,
        "origin": [-BORDER, -BORDER, 0.0],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,
    }
    for episode in episodes:
        (episode / "map.pgm").write_bytes(image)
        write_yaml(episode / "map.part", description)
        (episode / "map.part").replace(episode / "map.yaml")


def _cells(points: NDArray[np.float64]) -> NDArray[np.int32]:
    return np.asarray((points + BORDER) / RESOLUTION, np.int32)


def _obstacles(layout: Layout) -> NDArray[np.uint8]:
    columns, rows = _cells(np.max([floor.bounds[2:] for floor in layout.rooms.values()], axis=0) + BORDER)
    grid = np.zeros((rows, columns), np.uint8)
    for room in layout.rooms:
        for wall in layout.walls(room):
            x0, y0, x1, y1 = _cells(np.array(wall.bounds))
            grid[y0 : y1 + 1, x0 : x1 + 1] = 1
    for piece in layout.surfaces + layout.fixtures:
        cv2.polylines(grid, list(_cells(_section(piece))), isClosed=False, color=(1,), lineType=cv2.LINE_4)
    return grid


def _section(piece: Furniture) -> NDArray[np.float64]:
    """The line segments, in the map, along which the lidar's plane cuts it: of a table, only the legs."""
    scale = piece.size / models.real_size(piece.model)
    meshes = (trimesh.Trimesh(p.points * scale, p.faces, process=False) for p in models.load(piece.model))
    cut = trimesh.intersections.mesh_plane
    ends = np.vstack([cut(mesh, (0, 0, 1), (0, 0, LIDAR_HEIGHT)) for mesh in meshes])  # type: ignore[no-untyped-call]
    turned = piece.pose._replace(yaw=piece.pose.yaw + math.radians(piece.turn))
    return np.stack(turned.ahead(ends[..., 0], ends[..., 1]), axis=-1)


def _scanned(obstacles: NDArray[np.uint8], path: Sequence[Pose]) -> NDArray[np.uint8]:
    """Each beam frees the cells up to its first obstacle. What no beam reaches stays unknown."""
    angles = np.linspace(0, math.tau, BEAMS, endpoint=False)[:, None]
    ranges = np.arange(0, LIDAR_RANGE, RESOLUTION / 2)
    beams = np.stack([ranges * np.cos(angles), ranges * np.sin(angles)])
    reached = np.zeros(obstacles.shape, bool)
    for x, y in {(round(pose.x * 4) / 4, round(pose.y * 4) / 4) for pose in path}:
        columns = _cells(beams[0] + x).clip(0, obstacles.shape[1] - 1)
        rows = _cells(beams[1] + y).clip(0, obstacles.shape[0] - 1)
        hits = obstacles[rows, columns]
        unblocked = hits.cumsum(axis=1, dtype=np.int16) == hits
        reached[rows[unblocked], columns[unblocked]] = True
    return np.where(reached, np.where(obstacles, OCCUPIED, FREE), UNKNOWN).astype(np.uint8)
