"""From the messages of a robot's own detectors to actions. Each look waits here until TF has reached it."""

import math
from collections import defaultdict, deque
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.language.names import name_key
from tagmem_ros.sensors.cameras import POSE_WAIT, Cameras
from tagmem_ros.sensors.detector_input import MAX_DETECTIONS, Detected, Outlook, detected
from tagmem_ros.sensors.poses import Poses
from tagmem_ros.sensors.problems import Problems
from tagmem_ros.sensors.sightings import Sighting, Sightings
from tagmem_ros.settings import Detector
from tagmem_ros.store.records import MAX_NAME, Action, Point

LOOK_PERIOD = 0.4  # seconds between the messages that are read
REACH = 1.0  # metres from the base, within which a thing may be the one in the gripper


class _Look(NamedTuple):
    topic: str
    stamp: float
    frame: str
    things: list[Detected]


class Detectors:
    """`keep` is given each action."""

    def __init__(
        self,
        poses: Poses,
        cameras: Cameras,
        beliefs: Beliefs,
        settings: Detector,
        keep: Callable[[Action], object],
        problems: Problems,
    ) -> None:
        self._poses, self._cameras, self._beliefs = poses, cameras, beliefs
        self._settings = settings
        self._keep, self._problems = keep, problems
        self._sightings: dict[str, Sightings] = defaultdict(lambda: Sightings(settings.refresh))
        self._looked: dict[str, float] = defaultdict(lambda: -math.inf)
        self._waiting: deque[_Look] = deque()

    def take(self, topic: str, message: Any, stamp: float) -> None:
        """A malformed detection costs only itself. Raises TagmemError for a message with too many."""
        if len(message.detections) > MAX_DETECTIONS:
            raise TagmemError(f"it has more than {MAX_DETECTIONS} detections")
        if abs(stamp - self._looked[topic]) >= LOOK_PERIOD:
            self._looked[topic], things = stamp, []
            for detection in message.detections:
                try:
                    things.append(detected(detection, message.header.frame_id, self._settings))
                except TagmemError as error:
                    self._problems.doubt(topic, f"left out: {error}")
            self._waiting.append(_Look(topic, stamp, message.header.frame_id, [*filter(None, things)]))
        self.release(stamp)

    def renew(self) -> None:
        """After an action, or a write that was lost, what is in view is told again."""
        for sightings in self._sightings.values():
            sightings.renew()

    def release(self, now: float = 0.0) -> None:
        """Read the looks whose pose and depth are known, or have been waited for long enough."""
        while self._waiting:
            look = self._waiting[0]
            if now < look.stamp + POSE_WAIT and not self._cameras.has_reached(look.frame, look.stamp):
                return
            self._read(self._waiting.popleft())

    def _read(self, look: _Look) -> None:
        # Registering depth takes milliseconds, and most looks of a 3-D detector do without.
        outlook = cache(partial(self._outlook, look))
        pose = self._poses.transforms.base(look.stamp)
        held = {state.name_key for state in self._beliefs.states.current(spot="held") if not state.actor}
        seen: list[Sighting] = []
        for thing in look.things:
            new = Sighting(thing.name, thing.score, self._position(look, thing, outlook), pose)
            is_in_hand = held & {"", name_key(new.name)} and new.distance <= REACH
            if not is_in_hand and (new.position or all(each.name != new.name for each in seen)):
                seen.append(new)

        def shows(position: Point) -> bool:
            view = outlook()
            return bool(view and view.shows(position))

        for number, action in enumerate(self._sightings[look.topic].look(look.stamp, pose, seen, shows)):
            # So that a second run over a bag repeats it.
            self._keep(action.model_copy(update={"id": f"{look.stamp:.3f}-{number} {look.topic}"[:MAX_NAME]}))

    def _position(self, look: _Look, thing: Detected, outlook: Callable[[], Outlook | None]) -> Point | None:
        if thing.point:
            return self._poses.in_map(thing.point, thing.frame or self._poses.map, look.stamp)
        view = outlook() if thing.box else None
        position = view and thing.box and view.position_of(thing.box, self._beliefs.maps.given)
        if not position:
            lack = "depth or a surface under it" if view else "a camera info and TF for its frame"
            self._problems.doubt(look.topic, f"a detection has no position, for lack of {lack}")
        return position or None

    def _outlook(self, look: _Look) -> Outlook | None:
        try:
            return self._cameras.outlook(look.frame, look.stamp)
        except TagmemError as error:
            self._problems.doubt(look.topic, str(error))
            return None
