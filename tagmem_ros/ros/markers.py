"""Rooms, surfaces, viewpoints and remembered objects, as RViz markers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from tagmem_ros.language.names import plain
from tagmem_ros.query.answers import Match
from tagmem_ros.ros.convert import point, pose_stamped, vector
from tagmem_ros.store.places import TYPICAL_SIZE, XY, Places, Site
from tagmem_ros.store.records import Point

LETTER = 0.12  # metres
THINNEST = 0.01  # metres; RViz refuses a box with a side of 0

_COLOURS = {
    "rooms": ColorRGBA(r=0.45, g=0.6, b=0.9, a=1.0),
    "surfaces": ColorRGBA(r=0.8, g=0.7, b=0.5, a=0.8),
    "viewpoints": ColorRGBA(r=0.6, g=0.6, b=0.6, a=0.8),
    "reported": ColorRGBA(r=0.1, g=0.8, b=0.45, a=1.0),
    "seen": ColorRGBA(r=1.0, g=0.65, b=0.1, a=1.0),
}


def markers(places: Places, things: Sequence[Match], frame: str) -> MarkerArray:
    """The whole picture, in place of the last. With stamps of zero, RViz takes the latest transform."""
    drawn = [Marker(action=Marker.DELETEALL), *_rooms(places), *_surfaces(places), *_things(things)]
    drawn += _viewpoints(places)
    for number, marker in enumerate(drawn):
        marker.id, marker.header.frame_id = number, frame
    return MarkerArray(markers=drawn)


def _rooms(places: Places) -> Iterator[Marker]:
    for room in places.rooms:
        if room.polygon:
            yield _outline("rooms", room.polygon, 0.0)
        if centre := room.centre:
            yield _label("rooms", _caption(room), (*centre, 0.2), 3 * LETTER)


def _surfaces(places: Places) -> Iterator[Marker]:
    for surface in places.surfaces:
        if surface.position and not surface.is_floor:
            x, y, z, *_ = (*surface.position, 0.0)
            if surface.polygon:
                yield _outline("surfaces", surface.polygon, z)
            else:
                size = (*(surface.size or TYPICAL_SIZE), 0.04)
                yield _marker("surfaces", Marker.CUBE, (x, y, z - 0.02), size)
            yield _label("surfaces", _caption(surface), (x, y, z - 2 * LETTER), LETTER)


def _viewpoints(places: Places) -> Iterator[Marker]:
    for site in (*places.rooms, *(each for each in places.surfaces if not each.is_floor)):
        if pose := site.viewpoint:
            arrow = _marker("viewpoints", Marker.ARROW, (pose.x, pose.y, 0.02), (0.35, 0.05, 0.05))
            arrow.pose.orientation = pose_stamped(pose, "").pose.orientation
            yield arrow


def _outline(group: str, polygon: Sequence[XY], height: float) -> Marker:
    corners = [point(*corner, height) for corner in (*polygon, polygon[0])]
    return _marker(group, Marker.LINE_STRIP, (0, 0, 0), (0.04, 0, 0), points=corners)


def _caption(site: Site) -> str:
    return f"{site.name}?" if site.named_by == "sight" else site.name


def _things(things: Sequence[Match]) -> Iterator[Marker]:
    """Things known only by their surface share its centre, so their names are stacked."""
    stacks: dict[Point, int] = defaultdict(int)
    for thing in things:
        if thing.position:
            group, (x, y, z) = "seen" if thing.source == "vision" else "reported", thing.position
            stacks[thing.position] += 1
            if thing.extent:
                length, width, height = (max(side, THINNEST) for side in thing.extent)
                yield _marker(group, Marker.CUBE, thing.position, (length, width, height))
                z += height / 2
            elif stacks[thing.position] == 1:
                yield _marker(group, Marker.SPHERE, thing.position, (0.08, 0.08, 0.08))
            name = plain(thing.object) or "something"
            yield _label(group, name, (x, y, z + stacks[thing.position] * LETTER * 1.2), LETTER)


def _label(group: str, text: str, at: Point, height: float) -> Marker:
    return _marker(group, Marker.TEXT_VIEW_FACING, at, (0, 0, height), text=text)


def _marker(group: str, shape: int, at: Point, size: Point, **fields: Any) -> Marker:
    marker = Marker(ns=group, type=shape, scale=vector(*size), color=_COLOURS[group], **fields)
    marker.pose.position = point(*at)
    return marker
