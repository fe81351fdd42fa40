"""Where in the house the objects of a snapshot are."""

import math

from tagmem_ros.beliefs.hops import Place
from tagmem_ros.beliefs.whereabouts import Whereabouts
from tagmem_ros.facts.places import Surface
from tagmem_ros.facts.records import Snapshot
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.vision.eye import Detection
from tagmem_ros.vision.geometry import WHOLE
from tagmem_ros.vision.scene import Scene
from tagmem_ros.vision.sightings import Sighting

STANDPOINT = 1.0  # metres
HEADINGS = 8


def locate(
    snapshot_id: int, snapshot: Snapshot, scene: Scene, detections: list[Detection], whereabouts: Whereabouts
) -> tuple[set[str], list[Sighting]]:
    """The cells that a snapshot looked at, and its sightings.

    An object is on the surface under its box. If the geometry is unknown, it is where the robot stands.
    """
    places, standing = whereabouts.places_for(snapshot_id), whereabouts.of_snapshot(snapshot_id, snapshot)
    # Without a pose, a robot that is on the move has left the surface where it last arrived.
    if scene.has_surfaces or (snapshot.pose is None and snapshot.reason == "period"):
        standing = Place(standing.room)
    standpoint = _standpoint(places, snapshot, standing)
    watched = [window.surface for window in scene.windows if window.surface]
    sightings = []
    for box, objectness, vector in detections:
        surface, position = scene.footing(box) or (None, None)
        if box == WHOLE and watched:
            surface, position = watched[0], None
        cell, place = (
            (surface_cell(places, surface), Place(places.room_of(surface), surface.name))
            if surface
            else (standpoint, standing)
        )
        pixels = max(box.width * snapshot.width, box.height * snapshot.height)
        distance = scene.camera.distance(position) if scene.camera and position else 0.0
        sightings.append(
            Sighting(
                snapshot_id, snapshot.stamp, cell, place, objectness, pixels, distance, position, box, vector
            )
        )
    return {standpoint, *(surface_cell(places, surface) for surface in watched)}, sightings


def surface_cell(places: NamedPlaces, surface: Surface) -> str:
    """Two shelves in one room are told apart by their order in the places file."""
    room = places.room_of(surface)
    namesakes = places.surfaces_named(surface.name, room)
    return "/".join((places.map, *Place(room, surface.name).key[:2], str(namesakes.index(surface))))


def _standpoint(places: NamedPlaces, snapshot: Snapshot, standing: Place) -> str:
    where = [places.map, *standing.key[:2], snapshot.camera]
    if (pose := snapshot.pose) and not standing.surface:
        heading = round(pose.yaw / math.tau * HEADINGS) % HEADINGS
        where.append(f"{round(pose.x / STANDPOINT)} {round(pose.y / STANDPOINT)} {heading}")
    return "/".join(where)
