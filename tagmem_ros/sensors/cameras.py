"""From frames to snapshots: each camera's keyframes wait here until their pose and depth are known."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from tagmem_ros.errors import TagmemError
from tagmem_ros.places.semantic_map import SemanticMap
from tagmem_ros.sensors import change, decode, images, packets, pairing, topics
from tagmem_ros.sensors.coverage import SurfaceCoverage
from tagmem_ros.sensors.devices import Devices
from tagmem_ros.sensors.keyframes import LOOK_PERIOD, Candidate, KeyframeSelector, Reason
from tagmem_ros.sensors.pairing import DepthMessage
from tagmem_ros.sensors.revisits import Repeated, Revisits
from tagmem_ros.sensors.snapshots import Keyframe, SnapshotMaker
from tagmem_ros.sensors.transforms import Transforms
from tagmem_ros.settings import Settings, Topics
from tagmem_ros.store.detections import PICTURE_PARTS, Detections
from tagmem_ros.store.log import Depth, Log
from tagmem_ros.store.records import Snapshot

POSE_WAIT = 1.0  # seconds of data time that a snapshot waits for TF and depth to catch up
STILL_PERIOD = 10.0  # seconds between two notes that a camera's view has not changed


class _Waiting(NamedTuple):
    camera: str
    frame: Candidate
    reason: Reason | None  # without one, it is kept only as the best view of a surface


class Cameras:
    """`keep` stores a snapshot with its JPEG and depth. `skip` is given a topic, and why it was of no use."""

    def __init__(
        self,
        transforms: Transforms,
        maps: SemanticMap,
        log: Log,
        detections: Detections,
        settings: Settings,
        keep: Callable[[Snapshot, bytes, Depth | None], int | None],
        skip: Callable[[str, str], None],
        is_paused_at: Callable[[float], bool],
    ) -> None:
        self._transforms = transforms
        self._maps = maps
        self._keep, self._skip, self._is_paused_at = keep, skip, is_paused_at
        self._maker = SnapshotMaker(transforms, settings, skip)
        self.devices = Devices(self._maker, settings.topics)
        self._selectors: dict[str, KeyframeSelector] = defaultdict(
            lambda: KeyframeSelector(settings.snapshots.period)
        )
        self._coverage: dict[str, SurfaceCoverage[Keyframe]] = defaultdict(SurfaceCoverage)
        self._revisits = Revisits(log, settings.snapshots.refresh)
        self._detections = detections
        # By camera: the frame that was last stored or found to repeat, what it shows, and when.
        self._standing: dict[str, tuple[Candidate, Repeated, float]] = {}
        self._pictures: dict[str, bytes] = {}  # the JPEG of each camera's latest keyframe
        self._reader = packets.FrameReader()
        self._own_stamps: dict[str, float] = {}  # each camera's latest
        self._black: dict[str, float] = {}  # the stamp of each camera's latest black frame
        self._waiting: deque[_Waiting] = deque()
        self._silent: set[str] = set()  # topics that were waited for in vain, until they speak again
        self.depth_problems: dict[str, str] = {}  # by camera: why its latest snapshot has no depth, if so

    @property
    def depth_topics(self) -> dict[str, str]:
        return self.devices.depth_topics

    @property
    def has_waiting(self) -> bool:
        return bool(self._waiting)

    def expect(self, listened: Mapping[str, str], wanted: Topics) -> None:
        """Name the topics before they speak, so that even the first snapshot waits for its depth."""
        self.devices.expect(listened, wanted)

    def calibrate(self, topic: str, info: Any) -> None:
        self._maker.infos[topic] = info
        self.release(0.0)

    def take(self, topic: str, type_name: str, message: Any, stamp: float) -> None:
        """A frame, a depth image or a cloud. Raises TagmemError for a wanted frame that cannot be decoded."""
        if topic not in self.devices.types:
            self.expect({topic: type_name}, self.devices.wanted)
        if topic in self.depth_topics.values() or topics.is_depth(topic, type_name, self.devices.wanted):
            self._pair(DepthMessage(topic, stamp, message))
        else:
            for header, taken, picture in self._reader.frames(topic, message, stamp):
                self._look(topic, header, taken, picture)
        self.release(stamp)

    def mark(self, stamp: float, *, insists: bool = False) -> None:
        """An action happened. Keep the views from before it, and soon those after it."""
        for camera, selector in self._selectors.items():
            if before := selector.mark(stamp, insists=insists):
                self._waiting.append(_Waiting(camera, before, "action"))
        self.release(math.inf)

    def renew(self) -> None:
        """Have the next `mark` keep each camera's last frame, even if the view is the same."""
        for selector in self._selectors.values():
            selector.renew()

    def restart(self, camera: str = "") -> None:
        """Keep its next frame even if the view is the same. By default, every camera's."""
        for each in [camera] if camera else list(self._selectors):
            self._selectors.pop(each, None)

    def finish(self) -> None:
        """Keep each camera's last view."""
        for camera, selector in self._selectors.items():
            if best := selector.sharpest(None):
                self._waiting.append(_Waiting(camera, best, "period"))
            if last := selector.take_last():
                self._waiting.append(_Waiting(camera, last, "period"))
        self.release(math.inf)

    def release(self, now: float) -> None:
        """Hand on the frames whose pose and depth are known, or have been waited for long enough."""
        while self._waiting:
            camera, frame, reason = self._waiting[0]
            awaited = self._awaited(camera, frame)
            if now < frame.stamp + POSE_WAIT and (awaited or not self._transforms.has_reached(frame.stamp)):
                return
            self._silent |= awaited
            self._waiting.popleft()
            keyframe = self._maker.situate(camera, frame, reason or "period")
            places, coverage = self._maps.given, self._coverage[camera]
            if passed := coverage.look(keyframe, keyframe.snapshot, places, is_kept=bool(reason)):
                self._store(passed)
            if reason:
                self._store(keyframe)

    def _look(self, camera: str, header: Any, stamp: float, picture: Callable[[], images.Decoded]) -> None:
        # A frame is known by its own stamp, unless that is unset or stands still.
        own, previous = decode.seconds(header.stamp), self._own_stamps.get(camera)
        self._own_stamps[camera] = own
        if (
            not self._selectors[camera].wants(stamp)
            or self._is_paused_at(stamp)
            or abs(stamp - self._black.get(camera, -1.0)) < LOOK_PERIOD
        ):
            return
        frame_id = self.devices.frame(header.frame_id, camera)
        if self._transforms.is_on_another_robot(frame_id) and camera not in self.devices.wanted.cameras:
            raise TagmemError(f"its frame {frame_id} is on another robot than frames.base")
        decoded = picture()
        self.devices.sent[camera] = header.frame_id, decoded.size
        key = f"{camera} {own if own and own != previous else stamp:.6f}"
        frame = Candidate(stamp, frame_id, key, decoded, change.View(decoded.glance))
        if frame.view.is_black:  # it would seem to show that everything is gone
            self._black[camera] = stamp
            raise TagmemError("the picture is black")
        frame.depth = self.devices.depth_at(camera, stamp)
        selector = self._selectors[camera]
        if not self._transforms.has_base and (edge := selector.bracket(frame)):
            self._waiting.append(_Waiting(camera, edge, "rest"))
        reason = selector.look(frame)
        kept, repeated, noted = self._standing.get(camera, (None, {}, stamp))
        if kept and not reason and abs(stamp - noted) >= STILL_PERIOD and selector.repeats(frame) is kept:
            self._note(camera, kept, repeated, stamp)
        if self._maps.given.has_tops:
            self._waiting.append(_Waiting(camera, frame, reason))
            return
        # Where depth and pose will tell what a frame adds, more are offered than at the steady rate.
        is_offered = (
            reason in (None, "period") and self.depth_problems.get(camera) == "" and self._transforms.has_base
        )
        if best := selector.sharpest(frame if is_offered else None):
            self._waiting.append(_Waiting(camera, best, "period"))
        if reason and not is_offered:
            self._waiting.append(_Waiting(camera, frame, reason))

    def _pair(self, message: DepthMessage) -> None:
        is_first = not self.devices.buffers[message.topic].messages
        self.devices.buffers[message.topic].add(message)
        self._silent.discard(message.topic)
        for camera, selector in self._selectors.items():
            if self.depth_topics.get(camera) == message.topic:
                for frame in filter(
                    None,
                    [selector.last, *selector.burst, *(w.frame for w in self._waiting if w.camera == camera)],
                ):
                    frame.depth = pairing.nearest(frame.stamp, frame.depth, message)
                # Or a robot that stands still would keep only the view from before its depth came up.
                if is_first and self.depth_problems.get(camera):
                    selector.renew()

    def _awaited(self, camera: str, frame: Candidate) -> set[str]:
        """The topics that should yet say something about a frame."""
        awaited = self.devices.awaited(camera, frame.stamp)
        if not self._transforms.has_base:
            awaited |= {topic for topic, kind in self.devices.types.items() if topics.is_moving(topic, kind)}
        return awaited - self._silent

    def _store(self, keyframe: Keyframe) -> None:
        try:
            jpeg = self._maker.jpeg(keyframe)
        except TagmemError as error:
            self._skip(keyframe.snapshot.camera, str(error))
            return
        snapshot, depth = keyframe.snapshot, self._depth(keyframe)
        if self.devices.check_of(snapshot.camera).fault:  # or its boxes would be stood on surfaces
            snapshot = snapshot.model_copy(update={"intrinsics": None})
        before, self._pictures[snapshot.camera] = self._pictures.get(snapshot.camera), jpeg
        if before and snapshot.reason != "period":
            snapshot = snapshot.model_copy(update={"change": change.between(before, jpeg, depth)})
        repeated = (
            self._revisits.repeated(snapshot, jpeg, depth)
            if depth is not None and snapshot.reason != "action"
            else None
        )
        if repeated is not None:
            self._note(snapshot.camera, keyframe.frame, repeated, snapshot.stamp)
        elif (fact_id := self._keep(snapshot, jpeg, depth)) is not None:
            self._standing[snapshot.camera] = (
                keyframe.frame,
                {fact_id: range(math.prod(PICTURE_PARTS))},
                snapshot.stamp,
            )

    def _note(self, camera: str, frame: Candidate, repeated: Repeated, stamp: float) -> None:
        """A frame that needs no snapshot still tells that what earlier ones show is there now."""
        self._standing[camera] = frame, repeated, stamp
        for snapshot_id, parts in repeated.items():
            self._detections.note_revisit(snapshot_id, parts, stamp)

    def _depth(self, keyframe: Keyframe) -> Depth | None:
        camera, message = keyframe.snapshot.camera, keyframe.frame.depth
        source = self.depth_topics.get(camera)
        if source is None or not self.devices.buffers[source].messages:
            self.depth_problems[camera] = f"{source} has sent nothing" if source else "it has no depth topic"
            return None
        try:
            if message is None:
                raise TagmemError(f"it had no stamp within {pairing.MAX_SKEW} s of the picture's")
            depth = self._maker.depth(keyframe, message)
        except TagmemError as error:
            self.depth_problems[camera] = f"{source}: {error}"
            self._skip(source, str(error))
            return None
        self.depth_problems[camera] = ""
        return depth
