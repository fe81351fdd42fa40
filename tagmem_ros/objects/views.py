"""Indexed snapshots as the tracker needs them: what each shows, and which parts of the map it covers."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from tagmem_ros.language.names import name_key
from tagmem_ros.objects.observations import Place
from tagmem_ros.places.semantic_map import SemanticMap
from tagmem_ros.store.detections import Detection
from tagmem_ros.store.entries import Entries
from tagmem_ros.store.log import Log
from tagmem_ros.store.places import REACH, Places, Surface
from tagmem_ros.store.records import Point, Snapshot

CELL = 2.0  # metres along a side
HEADINGS = 8
AFTER = 3.0  # seconds after an action in which a snapshot shows its result
BEFORE = 60.0  # seconds for which an earlier snapshot stands: an unchanged view adds none
ANY_SURFACE = "any surface"  # the key of a snapshot that cannot tell which one it shows


class Sight(Protocol):
    """What vision makes of one snapshot."""

    detections: list[Detection]
    watched: list[Surface]
    has_surfaces: bool

    def coverage(self) -> Iterable[Point]:
        """Points all over what the camera can see."""
        ...

    def may_show(self, position: Point | None) -> bool: ...

    def absence(self, thing: Detection) -> float:
        """How much likelier this picture is if the thing is not there than if it is. 0 if it shows it."""
        ...


class Perception(Protocol):
    """What beliefs need of `vision`, which they may not import."""

    def sight(self, snapshot_id: int, snapshot: Snapshot, given: Places) -> Sight | None:
        """None until the snapshot is indexed."""
        ...

    def recognise(self, name_key: str, things: Sequence[Detection]) -> list[float] | None:
        """The chance that each is what a name names. None until a model has read the name."""
        ...


class View(NamedTuple):
    """An indexed snapshot, and the places that it looks at."""

    stamp: float
    sight: Sight
    map: str
    standing: Place  # of what geometry puts on no surface
    outlook: str  # the cell of what has no position
    watched: list[Place]

    @property
    def knows_surfaces(self) -> bool:
        return self.sight.has_surfaces or bool(self.standing.surface)

    def place_of(self, thing: Detection) -> Place:
        if thing.surface:
            return Place(thing.room, thing.surface).filled_from(Place(self.standing.room))
        is_in_reach = thing.distance <= 1.5 * REACH
        return Place(thing.room or self.standing.room, self.standing.surface if is_in_reach else "")

    def cell_of(self, position: Point | None) -> str:
        return cell_at(self.map, position) if position else self.outlook

    @property
    def cells(self) -> list[str]:
        points = [*self.sight.coverage(), *(each.position for each in self.sight.detections), None]
        return sorted(set(map(self.cell_of, points)))


def cell_at(map_id: str, position: Point | None) -> str:
    return f"{map_id} {int(position[0] // CELL)} {int(position[1] // CELL)}" if position else ""


class Views:
    def __init__(self, log: Log, entries: Entries, maps: SemanticMap, perception: Perception) -> None:
        self._log = log
        self._entries = entries
        self._maps = maps
        self._perception = perception

    def get(self, snapshot_id: int, snapshot: Snapshot | None = None) -> View | None:
        places, given = self._maps.places_for(snapshot_id), self._maps.given_for(snapshot_id)
        snapshot = snapshot or self._log.get(Snapshot, snapshot_id)
        sight = snapshot and self._perception.sight(snapshot_id, snapshot, given)
        if not (snapshot and sight):
            return None
        guess = self._maps.guess(snapshot_id, snapshot)
        standing = Place(guess.room, guess.surface)
        # Without a pose, a robot that is on the move has left the surface where it last arrived.
        has_left = snapshot.pose is None and snapshot.reason == "period" and guess.chance == 1
        if has_left or sight.has_surfaces or (snapshot.camera_pose and places.has_tops):
            standing = Place(standing.room)
        outlook = [places.map, *standing.key[:2], snapshot.camera]
        if (pose := snapshot.pose) and not standing.surface:
            heading = round(pose.yaw / math.tau * HEADINGS) % HEADINGS
            outlook.append(f"{round(pose.x)} {round(pose.y)} {heading}")
        watched = [Place(places.room_of(surface), surface.name) for surface in sight.watched]
        return View(snapshot.stamp, sight, places.map, standing, "/".join(outlook), watched)

    def recognise(self, name: str, things: Sequence[Detection]) -> list[float]:
        """The chance that each is what a name names: 0 until a model has read the name."""
        return (self._perception.recognise(name_key(name), things) if things else None) or [0.0] * len(things)

    def just_reported(self, stamp: float, robot: str) -> list[Place]:
        reports = self._entries.latest("text", stamp - AFTER, math.nextafter(stamp, 0), -1, robot)
        return [Place(entry.room, entry.surface) for entry in reports]

    def around(self, stamp: float, robot: str) -> tuple[View | None, View | None]:
        """A robot's last view up to a moment, and the first just after it."""
        before = self._entries.latest("image", stamp - BEFORE, stamp, 1, robot)
        after = self._entries.earliest("image", math.nextafter(stamp, math.inf), stamp + AFTER, 1, robot)
        return self.get(before[0].id) if before else None, self.get(after[0].id) if after else None
