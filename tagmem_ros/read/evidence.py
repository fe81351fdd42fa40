"""What backs a match: its picture, where the robot stood, and where the object lies."""

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.entries import Entry, tag
from tagmem_ros.beliefs.hops import Hop, Place
from tagmem_ros.facts.log import Log
from tagmem_ros.facts.records import Action, Point, Pose, Snapshot
from tagmem_ros.language.names import name_key
from tagmem_ros.read.answers import Box, Match
from tagmem_ros.vision.geometry import WHOLE
from tagmem_ros.vision.sightings import tolerance
from tagmem_ros.vision.stays import Stay

AFTER = 3.0  # seconds after an action in which a snapshot shows its result
BEFORE = 60.0  # seconds for which an earlier snapshot may stand in: an unchanged view adds none
REACHING = 1.0  # seconds before a pick in which the object may be in the gripper already
SURE_OF_SIGHT = 0.97  # the most confidence that pictures alone give
RECENT = 200  # entries at surfaces of one name, among which those at one of them are sought
REPORTED_RADIUS = 0.1  # metres


class Evidence:
    def __init__(self, log: Log, beliefs: Beliefs) -> None:
        self._log = log
        self._entries = beliefs.entries
        self._whereabouts = beliefs.whereabouts

    def snapshot_for(self, verb: str, stamp: float, place: Place) -> Entry | None:
        """The view before a pick, and after anything else. Views of that very surface come first."""
        earlier = self._entries.latest("image", stamp - BEFORE, stamp, limit=8)
        if verb == "pick":
            views = sorted(earlier, key=lambda view: view.stamp > stamp - REACHING)
        else:
            later = self._entries.earliest("image", stamp, stamp + AFTER, limit=4)
            views = sorted(later, key=lambda view: view.stamp == stamp and verb != "see") + earlier[:1]
        here = [view for view in views if place.agrees_with(Place(view.room))]
        return min(here, key=lambda view: name_key(view.surface) != name_key(place.surface), default=None)

    def match(self, hop: Hop, confidence: float, *, held: bool = False) -> Match:
        """A hop as a match, less the picture's bytes. What is `held` is with the robot, not at the hop."""
        place = hop.place
        view = self.snapshot_for(hop.verb, hop.stamp, place)
        viewpoint, position, radius = None, None, 0.0
        map_id = self._whereabouts.places_for(hop.entry).map
        if held:
            room = hop.room if hop.actor else self._robot_room(hop)
            place = Place(room, "", hop.container if hop.verb == "carry" else "")
        elif map_id == self._whereabouts.places.map and (action := self._log.get(Action, hop.entry)):
            viewpoint = self._viewpoint(action, view, place)
            position, radius = (
                (action.position, REPORTED_RADIUS) if action.position else self.position_of(place)
            )
        return Match(
            object=hop.object,
            instance=hop.instance,
            room=place.room,
            surface=place.surface,
            container=place.container,
            held=held,
            confidence=confidence,
            source=hop.source,
            stamp=hop.stamp,
            image_id=view.id if view else 0,
            entries=(hop.entry, view.id) if view else (hop.entry,),
            viewpoint=viewpoint,
            position=position,
            position_radius=radius,
            map_id=map_id,
        )

    def sighting(self, name: str, stay: Stay, confidence: float) -> Match:
        """A stay as a match, less the picture's bytes."""
        seen = stay.picture
        snapshot = self._log.get(Snapshot, seen.snapshot)
        assert snapshot
        map_id = self._whereabouts.places_for(seen.snapshot).map
        is_on_this_map = map_id == self._whereabouts.places.map
        position = stay.position if is_on_this_map else None
        left, right = (round(side * snapshot.width) for side in (seen.box.left, seen.box.right))
        top, bottom = (round(side * snapshot.height) for side in (seen.box.top, seen.box.bottom))
        return Match(
            object=name,
            room=stay.place.room,
            surface=stay.place.surface,
            confidence=min(confidence, SURE_OF_SIGHT),
            source="vision",
            stamp=stay.last,
            image_id=seen.snapshot,
            box=None if seen.box == WHOLE else Box(left, top, right - left, bottom - top),
            entries=tuple(dict.fromkeys(each.snapshot for each in [seen, *stay.sightings[:-8:-1]])),
            viewpoint=snapshot.pose if is_on_this_map else None,
            position=position,
            position_radius=tolerance(stay.distance) if position else 0.0,
            map_id=map_id,
        )

    def destination(self, place: Place) -> Match:
        """A place to put something, with its latest picture, and where the robot last stood at it."""
        map_id = self._whereabouts.places.map
        met = self._entries.tagged(tag("surf", place.surface), 0, float("inf"), RECENT)
        here = [entry for entry in met if place.agrees_with(Place(entry.room))]
        poses = (self._standpoint(e, place) for e in here if self._whereabouts.places_for(e.id).map == map_id)
        position, radius = self.position_of(place)
        return Match(
            object="",
            **place._asdict(),
            confidence=0.0,
            source="action",
            stamp=0.0,
            image_id=next((entry.id for entry in here if entry.kind == "image"), 0),
            viewpoint=next(filter(None, poses), None),
            position=position,
            position_radius=radius,
            map_id=map_id,
        )

    def position_of(self, place: Place) -> tuple[Point | None, float]:
        """The centre and radius of its surface, if the places file has just one such."""
        surfaces = self._whereabouts.places.surfaces_named(place.surface, place.room) if place.surface else []
        if len(surfaces) != 1 or not surfaces[0].position:
            return None, 0.0
        x, y, z, *_ = (*surfaces[0].position, 0.0)
        return (x, y, z), surfaces[0].radius

    def _standpoint(self, entry: Entry, place: Place) -> Pose | None:
        """Driving past a place, or being told of it, is not standing at it."""
        if snapshot := self._log.get(Snapshot, entry.id):
            return snapshot.pose if snapshot.reason != "period" else None
        action = self._log.get(Action, entry.id)
        is_own = action and not action.actor and entry.verb != "instruct"
        return self._viewpoint(action, None, place) if action and is_own else None

    def _robot_room(self, pick: Hop) -> str:
        view = self._entries.latest("image", pick.stamp, float("inf"), limit=1)
        text = self._entries.latest("text", pick.stamp, float("inf"), limit=1)
        if view and view[0].room and view[0].stamp > max([entry.stamp for entry in text], default=0):
            return view[0].room
        return self._whereabouts.last_arrival().room or pick.room

    def _viewpoint(self, action: Action, view: Entry | None, place: Place) -> Pose | None:
        snapshot = self._log.get(Snapshot, view.id) if view and not action.pose else None
        pose = action.pose or (snapshot.pose if snapshot else None)
        # The robot can be told of something that happened in another room.
        is_there = pose and place.agrees_with(Place(self._whereabouts.places.room_at(pose.x, pose.y)))
        return pose if is_there else None
