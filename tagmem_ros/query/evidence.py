"""What backs a match: its picture, where the robot stood, and where the object lies."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.objects.views import AFTER, BEFORE
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.maps import Map
from tagmem_ros.places.place import Place
from tagmem_ros.query.answers import Box, CameraInfo, FindRequest, Match, Picture, SearchRequest
from tagmem_ros.query.locate import Lead
from tagmem_ros.store.detections import WHOLE, Region
from tagmem_ros.store.entries import Entry, tag
from tagmem_ros.store.log import Log
from tagmem_ros.store.places import FLOOR, WALL
from tagmem_ros.store.records import Action, Point, Pose, Snapshot
from tagmem_ros.tasks.homes import Home

REACHING = 1.0  # seconds before a pick in which the object may be in the gripper already
# The chance that a thing which was seen on no known surface really is on none, on the floor or on the wall.
NO_SURFACE = {"": 0.5, FLOOR: 0.9, WALL: 0.75}
TOLERANCE = 1.5  # metres by which a pose may be off, and the thing still be in sight from it
CITED = 12  # entries behind an answer that is no object
BESIDE = 1.0  # metres further at which a thing may lie, if it is under or near a surface
RECENT = 200  # entries at surfaces of one name, among which those at one of them are sought


class _Records(NamedTuple):
    """Behind a hop."""

    view: Entry | None
    snapshot: Snapshot | None  # of that view, if it is what showed the object
    action: Action | None


class Evidence:
    def __init__(self, log: Log, beliefs: Beliefs) -> None:
        self._log = log
        self._entries = beliefs.entries
        self._states = beliefs.states
        self._maps = beliefs.maps
        self._beliefs = beliefs

    def snapshot_for(self, verb: str, stamp: float, place: Place, robot: str) -> Entry | None:
        """A robot's view before a pick, and after anything else. Views of that very surface come first."""
        earlier = self._entries.latest("image", stamp - BEFORE, stamp, 8 if verb == "pick" else 1, robot)
        if verb == "pick":
            views = sorted(earlier, key=lambda view: view.stamp > stamp - REACHING)
        else:
            later = self._entries.earliest("image", stamp, stamp + AFTER, 4, robot)
            views = sorted(later, key=lambda view: view.stamp == stamp and verb != "see") + earlier
        here = [view for view in views if place.agrees_with(Place(view.room))]
        return min(here, key=lambda view: name_key(view.surface) != name_key(place.surface), default=None)

    def picture_of(self, hop: Hop) -> Entry | None:
        """The best view of the object there, else the view at the time."""
        if look := self._states.appearance_at(hop.state):
            return next(iter(self._entries.get([look.picture.snapshot])), None)
        stamp, robot = (hop.state.told, hop.robot) if hop.verb == "see" else (hop.stamp, hop.begun_by)
        return self.snapshot_for(hop.verb, stamp, hop.place, robot)

    def match(self, lead: Lead, name: str = "", *, is_now: bool = True) -> Match:
        """A lead as a match, less the picture's bytes. `name` is for an object that was never seen."""
        found, hop = lead.candidate, lead.hop
        chance = lead.probability * (PARAMETERS.unconfirmed if self._beliefs.is_behind() else 1.0)
        if found and hop:
            match = self._at_hop(found.track, hop, held=is_now and lead.is_last and hop.held)
            chance *= match.confidence
            return match.replace(object=found.name, instance=found.track.instance, confidence=chance)
        match = self.destination(lead.place).replace(object=name, confidence=chance)
        if isinstance(home := lead.at, Home):
            match = match.replace(source=home.source, stamp=home.stamp, entries=home.entries)
        return match.replace(object=found.name, instance=found.track.instance) if found else match

    def illustrated(
        self, matches: Iterable[Match], request: FindRequest | SearchRequest
    ) -> tuple[Match, ...]:
        if request.omit_images:
            return tuple(matches)
        return tuple(each.replace(image=self._log.image(each.image_id)) for each in matches)

    def entries(self, ids: Iterable[int]) -> tuple[Picture, ...]:
        """The first few, without pictures."""
        return tuple(Picture(each, None) for each in self._entries.get([*dict.fromkeys(ids)][:CITED]))

    def shown_in(self, match: Match, image_id: int) -> Match:
        """With a snapshot for its picture, and the camera that took that."""
        if not (snapshot := image_id and self._log.get(Snapshot, image_id)):
            return match.replace(image_id=image_id, camera_info=None, camera_pose=None)
        lens, w, h = snapshot.intrinsics, snapshot.width, snapshot.height
        info = CameraInfo(w, h, lens.fx * w, lens.fy * h, lens.cx * w, lens.cy * h) if lens else None
        pose = snapshot.camera_pose if self._maps.is_current(image_id) else None
        pose = pose and self._maps.today.alignment.camera_out(pose)
        return match.replace(image_id=image_id, camera_info=info, camera_pose=pose)

    def _at_hop(self, track: Track, hop: Hop, *, held: bool) -> Match:
        """What is `held` is with the robot, not at the hop."""
        view, snapshot, action = track.kept(self._records, hop)
        error = self._pose_error(fact, hop.robot) if not held and (fact := action or snapshot) else 0.0
        if held or (view and not self._entries.has_picture(view)):  # thinning may have taken its entry too
            return self._match(track, hop, error, self._records(track, hop), held=held)
        return track.kept(self._match, hop, error)

    def _records(self, track: Track, hop: Hop) -> _Records:
        look = track.appearance_at(hop)
        view = self._entries.get([look.picture.snapshot])[0] if look else self.picture_of(hop)
        is_source = look or hop.state.source == "model"
        snapshot = self._log.get(Snapshot, view.id) if view and is_source else None
        return _Records(view, snapshot, self._log.get(Action, hop.state.entry))

    def _match(
        self, track: Track, hop: Hop, error: float, records: _Records | None = None, *, held: bool = False
    ) -> Match:
        """It has no name yet, and its confidence is that of the position, given that the object is there."""
        state, place, look = hop.state, hop.place, track.appearance_at(hop)
        view, snapshot, action = records or track.kept(self._records, hop)
        image_id = view.id if view and self._entries.has_picture(view) else 0
        is_seen, guessed = state.source == "vision" and not held, 1.0
        views = [each.snapshot for each in reversed(look.views)] if look else []
        viewpoint, position, radius = None, None, 0.0
        today, map_id = self._maps.today, self._maps.map_of(state.entry).name
        is_told = bool(action and not action.position and _names_room(action, place))
        placed = 1.0 if is_told else _chance_of_pose(error)
        if held:
            place = self.place(hop)
            map_id = map_id if state.robot or hop.actor or hop.until < math.inf else today.name
        elif map_id == today.name:
            viewpoint = self._viewpoint(action, view, place) if action else None
            viewpoint = viewpoint or (snapshot.pose if snapshot else None)
            viewpoint = None if is_told and _chance_of_pose(error) < PARAMETERS.found else viewpoint
            position, radius = (
                (state.position, state.radius + error) if state.position else self._centre(place)
            )
            if position:
                viewpoint = self._maps.viewpoints.of_point(
                    position[:2], place.room, place.landmark, viewpoint
                )
            viewpoint = viewpoint or self._maps.viewpoints.of_place(place.room, place.landmark, None)
        if view and snapshot and not (held or snapshot.pose):  # then a guess by sight is all that places it
            guessed = self._maps.guess(view.id, snapshot).chance
        match = Match(
            object="",
            room=place.room,
            surface=place.surface,
            container=place.container,
            held=held,
            confidence=guessed * placed,
            place_confidence=self._maps.places_for(state.entry).sureness(place)
            * guessed
            * placed
            * (NO_SURFACE.get(place.surface, 1) if is_seen else 1),
            source=state.source,
            stamp=max(state.seen, hop.stamp if hop.status == "there" else 0.0),
            box=_in_pixels(look.picture.region, snapshot) if look and snapshot and image_id else None,
            entries=tuple(filter(None, dict.fromkeys([state.entry, hop.entry, view and view.id, *views]))),
            viewpoint=today.alignment.pose_out(viewpoint),
            position=position and today.alignment.point_out(position),
            position_radius=radius,
            extent=today.alignment.extent_out(look.extent) if look and look.extent else None,
            robot=state.robot,
            map_id=map_id,
        )
        return self.shown_in(match, image_id)

    def _pose_error(self, fact: Action | Snapshot, robot: str) -> float:
        return max(fact.pose_error, self._maps.unsettled(fact.stamp) if fact.pose and not robot else 0.0)

    def place(self, hop: Hop) -> Place:
        """What is being carried is on no surface, and in the room of whoever has it."""
        if not hop.held:
            return hop.place
        is_with_robot = not hop.actor and hop.until == math.inf
        return Place(
            self._robot_room(hop) if is_with_robot else hop.room, "", hop.container * bool(hop.state.inside)
        )

    def position(self, hop: Hop) -> tuple[Point | None, float]:
        """In today's map, with its radius: its own, or else its surface's."""
        state = hop.state
        if not self._maps.is_current(state.entry):
            return None, 0.0
        position, radius = (state.position, state.radius) if state.position else self._centre(hop.place)
        return position and self._maps.today.alignment.point_out(position), radius

    def destination(self, place: Place, floor: Map | None = None) -> Match:
        """A room or a place to put something, with its latest picture and a pose to drive to."""
        today, places = self._maps.today, (floor or self._maps.floors_with(place.room)[0]).places
        map_id, place = places.map, Place(*places.today(place.room, place.surface), place.container)
        name = tag("surf", place.surface) if place.surface else tag("room", place.room)
        met = self._entries.tagged(name, 0, float("inf"), RECENT)
        here = [e for e in met if place.agrees_with(Place(e.room)) and not self._maps.is_foreign(e.id)]
        here.sort(key=lambda entry: not self._maps.is_on(map_id, entry.id))
        viewpoint, position, radius = None, None, 0.0
        if map_id == today.name:
            poses = (self._stood_at(e, place) for e in here if self._maps.is_current(e.id))
            viewpoint = self._maps.viewpoints.of_place(*place[:2], next(filter(None, poses), None))
            position, radius = self._centre(place)
        views = (entry for entry in here if entry.kind == "image" and self._entries.has_picture(entry))
        match = Match(
            object="",
            **place._asdict(),
            confidence=0.0,
            place_confidence=places.sureness(place),
            source="action",
            stamp=0.0,
            viewpoint=today.alignment.pose_out(viewpoint),
            position=position and today.alignment.point_out(position),
            position_radius=radius,
            map_id=map_id,
        )
        return self.shown_in(match, next((view.id for view in views), 0))

    def _centre(self, place: Place) -> tuple[Point | None, float]:
        """Of its surface in the floor's frame, with its radius, if there is just one such."""
        surfaces = self._maps.places.surfaces_named(place.landmark, place.room) if place.surface else []
        if len(surfaces) != 1 or not surfaces[0].position:
            return None, 0.0
        x, y, z, *_ = (*surfaces[0].position, 0.0)
        return (x, y, z), surfaces[0].radius + bool(place.relation) * BESIDE

    def _stood_at(self, entry: Entry, place: Place) -> Pose | None:
        """Driving past a place, or being told of it, is not standing at it."""
        if snapshot := self._log.get(Snapshot, entry.id):
            return snapshot.pose if snapshot.reason != "period" else None
        action = self._log.get(Action, entry.id)
        is_own = action and not action.actor and entry.verb != "instruct"
        return self._viewpoint(action, None, place) if action and is_own else None

    def _robot_room(self, pick: Hop) -> str:
        view = self._entries.latest("image", pick.stamp, float("inf"), 1, pick.robot)
        text = self._entries.latest("text", pick.stamp, float("inf"), 1, pick.robot)
        if view and view[0].room and view[0].stamp > max([entry.stamp for entry in text], default=0):
            return view[0].room
        return self._maps.last_arrival(pick.robot).room or pick.room

    def _viewpoint(self, action: Action, view: Entry | None, place: Place) -> Pose | None:
        snapshot = self._log.get(Snapshot, view.id) if view and not action.pose else None
        pose = action.pose or (snapshot.pose if snapshot else None)
        # The robot can be told of something that happened in another room.
        is_there = pose and place.agrees_with(Place(self._maps.places.room_at(pose.x, pose.y)))
        return pose if is_there else None


def _chance_of_pose(error: float) -> float:
    """That a pose is within TOLERANCE, if its error is normal with that standard deviation on each axis."""
    return -math.expm1(-((TOLERANCE / error) ** 2) / 2) if error else 1.0


def _names_room(action: Action, place: Place) -> bool:
    return bool(action.room or (place.room and plain(place.room) in plain(action.text)))


def _in_pixels(region: Region, snapshot: Snapshot) -> Box | None:
    left, right = (round(side * snapshot.width) for side in (region.left, region.right))
    top, bottom = (round(side * snapshot.height) for side in (region.top, region.bottom))
    return None if region == WHOLE else Box(left, top, right - left, bottom - top)
