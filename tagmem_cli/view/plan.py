"""The floor plan's geometry, in the page's pixels: x to the right and y down."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tagmem_ros.facts.places import TYPICAL_SIZE, Places, Surface
from tagmem_ros.facts.records import Pose
from tagmem_ros.read.answers import Match

SIDE = 520  # pixels along the longer side
MARGIN = 0.8  # metres


@dataclass(frozen=True)
class Plan:
    places: Places
    things: Sequence[Match]
    matches: Sequence[Match]
    poses: Sequence[Pose]
    left: float
    top: float
    scale: float  # pixels a metre
    width: float
    height: float

    def at(self, point: Sequence[float]) -> str:
        return f"{(point[0] - self.left) * self.scale:.1f},{(self.top - point[1]) * self.scale:.1f}"

    def corners(self, polygon: Sequence[Sequence[float]]) -> str:
        return " ".join(map(self.at, polygon))

    def standing(self, pose: Pose) -> str:
        """An SVG transform."""
        return f"translate({self.at((pose.x, pose.y))}) rotate({-math.degrees(pose.yaw):.0f})"

    def extent(self, surface: Surface) -> list[float]:
        return [round(side * self.scale, 1) for side in surface.size or TYPICAL_SIZE]


def floor_plan(
    places: Places, things: Sequence[Match], matches: Sequence[Match], poses: Sequence[Pose]
) -> Plan | None:
    """None if nothing has a position."""
    points: list[Sequence[float] | None] = [
        *(corner for room in places.rooms for corner in room.polygon or [room.point]),
        *(surface.position for surface in places.surfaces),
        *(match.position for match in (*things, *matches)),
        *((pose.x, pose.y) for pose in (*poses, *(match.viewpoint for match in matches)) if pose),
    ]
    xs, ys = ([point[axis] for point in points if point] for axis in (0, 1))
    if not xs:
        return None
    width, height = max(xs) - min(xs) + 2 * MARGIN, max(ys) - min(ys) + 2 * MARGIN
    scale = SIDE / max(width, height, 5.0)
    left, top = min(xs) - MARGIN, max(ys) + MARGIN
    return Plan(places, things, matches, poses, left, top, scale, width * scale, height * scale)
