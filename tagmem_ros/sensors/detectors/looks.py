"""From a detector's messages to actions. Each look waits for its TF and depth, and its things are placed."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.language.names import name_key
from tagmem_ros.sensors.cameras.lens import Lens, Size
from tagmem_ros.sensors.cameras.rig import Rig
from tagmem_ros.sensors.detectors.framing import Framing
from tagmem_ros.sensors.detectors.messages import Detected, detected
from tagmem_ros.sensors.detectors.outlook import Outlook, camera_with
from tagmem_ros.sensors.detectors.sightings import REMEMBERED, Sighting, Sightings
from tagmem_ros.sensors.localisation.poses import Localisation
from tagmem_ros.sensors.problems import Problems
from tagmem_ros.settings import Detector
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import MAX_NAME, Action, Point

LOOK_PERIOD = 0.4  # seconds between the messages that are read
MAX_DETECTIONS = 300  # in one message
REACH = 1.0  # metres from the base, within which a thing may be the one in the gripper
MAX_DISTANCE = 50.0  # metres from the base; no camera on it places a thing further away
OAK_LENS = Lens((1280, 720), 1000.0, 1000.0, 639.5, 359.5)  # roughly, for one whose info is not at hand


class _Look(NamedTuple):
    topic: str
    stamp: float
    frame: str
    things: list[Detected]


class Detectors:
    """`keep` is given each action."""

    def __init__(
        self,
        rig: Rig,
        localisation: Localisation,
        log: Log,
        beliefs: Beliefs,
        settings: Detector,
        problems: Problems,
        keep: Callable[[Action], object],
    ) -> None:
        self._rig, self._localisation, self._log, self._beliefs = rig, localisation, log, beliefs
        self._settings, self._problems, self._keep = settings, problems, keep
        self._sightings: dict[str, Sightings] = {}
        self._framings: dict[tuple[str, Size, Size], Framing] = {}
        self._scales: dict[str, float] = {}  # of the depth that each detector last looked with
        self._looked: dict[str, float] = defaultdict(lambda: -math.inf)

    def take(self, topic: str, message: Any, stamp: float) -> None:
        """A malformed detection costs only itself. Raises TagmemError for a message with too many."""
        if len(message.detections) > MAX_DETECTIONS:
            raise TagmemError(f"it has more than {MAX_DETECTIONS} detections")
        if abs(stamp - self._looked[topic]) >= LOOK_PERIOD:
            self._looked[topic], look = stamp, _Look(topic, stamp, message.header.frame_id, [])
            for detection in message.detections:
                try:
                    if thing := detected(detection, look.frame, self._settings):
                        look.things.append(thing)
                except TagmemError as error:
                    self._problems.doubt(topic, f"left out: {error}")
            self._rig.wait(stamp, partial(self._awaited, look), partial(self._read, look))
        self._rig.release(stamp)

    def renew(self) -> None:
        """After an action, what is in view is told again."""
        for sightings in self._sightings.values():
            sightings.renew()

    def restart(self) -> None:
        """After a change of floor, or a write that was lost, what was told is read from the store again."""
        self._sightings.clear()

    def _awaited(self, look: _Look) -> set[str]:
        """A look with no camera may yet turn out to be of one whose info is still to come."""
        rig, camera = self._rig, camera_with(self._rig, look.frame, look.topic)
        possible = [camera] if camera else [each for each in rig.cameras if not rig.info(each)]
        awaited = {topic for each in possible for topic in rig.awaited(each, look.stamp)}
        return awaited | {camera} if camera in rig.depth_topics and camera not in rig.sent else awaited

    def _read(self, look: _Look) -> None:
        topic, stamp, camera = look.topic, look.stamp, camera_with(self._rig, look.frame, look.topic)
        if topic not in self._sightings:
            self._sightings[topic] = Sightings(self._settings.refresh, self._told_before(look))
        # Registering depth takes milliseconds, and most looks that show nothing do without.
        outlook = cache(partial(self._outlook, look, camera))
        view = outlook() if look.things else None
        sightings, pose = self._sightings[topic], self._rig.transforms.base(stamp)
        scale = self._rig.checks[camera].scale
        is_rescaled, self._scales[topic] = self._scales.get(topic, scale) != scale, scale
        undone = (
            sightings.take_back(stamp, pose) if is_rescaled or (view and self._refutes(look, view)) else []
        )
        held = {state.name_key for state in self._beliefs.states.current(spot="held") if not state.actor}
        seen: list[Sighting] = []
        for thing in look.things:
            position = None
            if not self._rig.checks[camera].fault:  # whose cause has been told
                position = self._by_point(look, camera, thing, view) or self._by_box(topic, thing, view)
            new = Sighting(thing.name, thing.score, position, pose)
            if new.distance > MAX_DISTANCE:
                self._problems.doubt(topic, f"a position is left out: it is {new.distance:.0f} m away")
                new = new._replace(position=None)
            is_in_hand = held & {"", name_key(new.name)} and new.distance <= REACH
            if not is_in_hand and (new.position or all(each.name != new.name for each in seen)):
                seen.append(new)

        def shows(position: Point) -> bool:
            view = outlook()
            return bool(view and view.shows(position, self._framing(topic, view)))

        for number, action in enumerate(chain(undone, sightings.look(stamp, pose, seen, shows))):
            # So that a second run over a bag repeats it.
            self._keep(action.model_copy(update={"id": f"{stamp:.3f}-{number} {topic}"[:MAX_NAME]}))

    def _told_before(self, look: _Look) -> Iterator[Action]:
        """The detector's sightings on this floor that are still the last word on their objects."""
        for state in reversed(self._beliefs.states.latest(REMEMBERED, named=True)):
            action = self._log.get(Action, state.entry)
            if not (action and action.verb == "see" and action.id.endswith(f" {look.topic}")):
                continue
            is_here = self._beliefs.maps.is_current(state.entry) and not self._log.robot_of(state.entry)
            if is_here and action.stamp < look.stamp:
                yield action

    def _outlook(self, look: _Look, camera: str) -> Outlook | None:
        try:
            return Outlook.of(self._rig, camera, look.stamp) if camera else None
        except TagmemError as error:
            self._problems.doubt(look.topic, str(error))
            return None

    def _refutes(self, look: _Look, view: Outlook) -> bool:
        """Learns which pixels its boxes are in. True if the earlier ones were taken for the wrong pixels."""
        boxes = [(thing.name, thing.box) for thing in look.things if thing.box and not thing.point]
        framing, counts = self._framing(look.topic, view), Counter(name for name, _ in boxes)
        for _, box in boxes:
            framing.learn(box, view.lens, view.depth)
        lone = {name: box for name, box in boxes if counts[name] == 1}
        return view.depth is not None and framing.follow(lone, view.lens, view.camera, view.depth)

    def _by_point(self, look: _Look, camera: str, thing: Detected, view: Outlook | None) -> Point | None:
        point = thing.point
        if point and thing.box and thing.may_be_mirrored:
            point = self._framing(look.topic, view).upright(thing.box, point, view.lens if view else OAK_LENS)
        if not point:
            return None
        if not (frame := self._rig.frame(thing.frame, camera or look.topic)):
            self._problems.doubt(look.topic, "a position is left out: its header names no frame")
            return None
        position = self._localisation.on_floor(point, frame, look.stamp)
        # The detector most likely took it from the same depth, but without the correction.
        if position and view and view.contradicts(position, is_strict=self._rig.checks[camera].scale != 1):
            self._problems.doubt(look.topic, f"a position is left out: the depth of {camera} contradicts it")
            return None
        return position

    def _by_box(self, topic: str, thing: Detected, view: Outlook | None) -> Point | None:
        if thing.point and not thing.box:
            return None  # the cause has been told
        if not thing.box:
            lack = "a pose in its camera's view"
        elif not view:
            lack = "a camera info and TF for its frame"
        elif (corners := self._framing(topic, view).region(thing.box, view.lens)) is None:
            lack = "the size that its box is measured in; see detector.width"
        elif position := view.position_of(corners, self._beliefs.maps.given):
            return position
        else:
            lack = "depth or a surface under it"
        self._problems.doubt(topic, f"a detection has no position, for lack of {lack}")
        return None

    def _framing(self, topic: str, view: Outlook | None) -> Framing:
        stated, sent = (view.stated, view.lens.size) if view else (OAK_LENS.size, OAK_LENS.size)
        if (key := (topic, stated, sent)) not in self._framings:
            self._framings[key] = Framing(stated, sent, self._settings, is_network="/nn/" in topic)
        return self._framings[key]
