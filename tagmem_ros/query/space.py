"""How two things stand to each other, by their boxes in the floor's frame."""

import math
from typing import NamedTuple

import shapely

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.places.place import Place
from tagmem_ros.queries import Relation
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Action, Snapshot

NEAR = 0.4  # metres between the boxes of two things that are next to each other
REACH = 1.0  # and the most, to which that grows with the length of the landmark
SLACK = 0.08  # metres by which depth misplaces the side of a box
OVERHANG = 0.3  # of what hangs on the wall above something
POSES = 20  # the latest entries, among which one with the robot's pose is sought


class Body(NamedTuple):
    outline: shapely.Geometry  # seen from above
    bottom: float = math.nan  # so that no test of an unknown height passes
    top: float = math.nan

    @property
    def middle(self) -> float:
        return (self.bottom + self.top) / 2

    @property
    def length(self) -> float:
        left, near, right, far = self.outline.bounds
        return float(max(right - left, far - near))

    def gap(self, other: "Body") -> float:
        """Metres along the floor."""
        return float(self.outline.distance(other.outline))

    def is_(self, relation: Relation, mark: "Body") -> bool:
        aside = self.outline.centroid.distance(mark.outline)
        if relation == "under":
            return bool(
                not aside and self.middle < mark.bottom - SLACK / 8 and self.top <= mark.bottom + SLACK
            )
        if relation == "above":
            return bool(aside <= OVERHANG and self.bottom >= mark.top + SLACK)
        if relation == "near":
            reach = min(max(NEAR, mark.length / 2), REACH)
            return self.gap(mark) <= reach and not max(self.bottom - mark.top, mark.bottom - self.top) > REACH
        is_within = not aside and self.length < mark.length and self.middle > mark.middle - SLACK
        if relation == "in":
            return is_within and self.bottom < mark.middle and self.middle > mark.bottom
        return is_within and self.middle >= mark.top and self.bottom <= mark.top + SLACK


class Space:
    """Only what is on today's map has a body. Call it inside `Store.reading`."""

    def __init__(self, log: Log, beliefs: Beliefs) -> None:
        self._log, self._entries, self._maps = log, beliefs.entries, beliefs.maps

    def of_thing(self, track: Track, hop: Hop) -> Body | None:
        """Without depth it is a point."""
        position = hop.state.position
        if not position or hop.held or not self._maps.is_current(hop.state.entry):
            return None
        look = track.appearance_at(hop)
        (x, y, z), (dx, dy, dz) = position, (side / 2 for side in (look and look.extent) or (0, 0, 0))
        return Body(
            shapely.box(x - dx, y - dy, x + dx, y + dy) if dx and dy else shapely.Point(x, y), z - dz, z + dz
        )

    def of_place(self, place: Place) -> Body | None:
        """The top of a surface, or the middle of a room, if just one has that name."""
        places = self._maps.places
        if not place.surface:
            centres = [room.centre for room in places.rooms if room.name == place.room and room.centre]
            return Body(shapely.Point(centres[0])) if centres else None
        surfaces = places.surfaces_named(place.landmark, place.room)
        if len(surfaces) != 1 or not (surfaces[0].top and surfaces[0].position) or surfaces[0].is_floor:
            return None
        return Body(surfaces[0].top, *surfaces[0].position[2:] * 2)

    def of_robot(self) -> Body | None:
        """By its latest snapshot or action that has a pose, unless it has reported an arrival since."""
        entries = [
            each for kind in ("image", "text") for each in self._entries.latest(kind, 0, math.inf, POSES, "")
        ]
        for entry in sorted(entries, key=lambda each: (each.stamp, each.id), reverse=True):
            fact = self._log.any(entry.id)
            if not self._maps.is_current(entry.id):
                return None
            if isinstance(fact, Action | Snapshot) and fact.pose:
                return Body(shapely.Point(fact.pose.x, fact.pose.y))
            if entry.verb == "navigate":
                break
        return self.of_place(self._maps.last_arrival(""))


def size_of(track: Track) -> float | None:
    """The diagonal of its box, in metres."""
    look = track.appearance
    return math.hypot(*look.extent) if look and look.extent else None
