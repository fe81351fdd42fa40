"""From frames to snapshots. A snapshot is an upright pinhole picture, with its pose and its depth."""

import math
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors import decode, images, packets, topics
from tagmem_ros.sensors.cameras import change
from tagmem_ros.sensors.cameras.coverage import SurfaceCoverage
from tagmem_ros.sensors.cameras.keyframes import LOOK_PERIOD, Frame, KeyframeSelector, Reason
from tagmem_ros.sensors.cameras.revisits import Repeated, Revisits
from tagmem_ros.sensors.cameras.rig import MAX_SKEW, DepthMessage, Rig, nearest
from tagmem_ros.sensors.cameras.shot import Shot
from tagmem_ros.sensors.problems import Problems
from tagmem_ros.settings import Snapshots
from tagmem_ros.store.detections import PICTURE_PARTS
from tagmem_ros.store.log import Depth, Log
from tagmem_ros.store.records import Snapshot

STILL_PERIOD = 10.0  # seconds between two notes that a camera's view has not changed
UNCHECKED = 100  # of a camera's snapshots from before it first saw the floor, the latest that can be mended


class _Keyframe(NamedTuple):
    """A frame with its geometry, which is cheap. Its pixels are worked on only if it is kept."""

    frame: Frame
    shot: Shot
    quarters: int  # anticlockwise turns that stand it upright
    snapshot: Snapshot


@dataclass
class _Past:
    """What one camera has sent so far."""

    own_stamp: float | None = None  # in its latest frame's header
    black: float = -1.0  # the stamp of its latest black frame
    waiting: list[Frame] = field(default_factory=list)
    coverage: SurfaceCoverage[_Keyframe] = field(default_factory=SurfaceCoverage)
    # Its snapshots whose depth the floor has not yet confirmed, each with the scale that it had.
    unchecked: deque[tuple[int, float]] = field(default_factory=lambda: deque(maxlen=UNCHECKED))
    jpeg: bytes = b""  # of its latest keyframe
    # The frame that was last stored or found to repeat, what it shows, and when that was last noted.
    standing: tuple[Frame, Repeated, float] | None = None


class Cameras:
    """`keep` stores a snapshot with its JPEG and depth, and gives its id. `withdraw` takes it back."""

    def __init__(
        self,
        rig: Rig,
        log: Log,
        beliefs: Beliefs,
        settings: Snapshots,
        problems: Problems,
        is_paused_at: Callable[[float], bool],
        keep: Callable[[Snapshot, bytes, Depth | None], int | None],
        withdraw: Callable[[int], None],
    ) -> None:
        self.rig, self._log, self._beliefs, self._settings = rig, log, beliefs, settings
        self._problems, self._is_paused_at = problems, is_paused_at
        self._keep, self._withdraw = keep, withdraw
        self._reader = packets.FrameReader()
        self._selectors: dict[str, KeyframeSelector] = defaultdict(lambda: KeyframeSelector(settings.period))
        self._pasts: dict[str, _Past] = defaultdict(_Past)
        self._revisits = Revisits(log, beliefs.maps, settings.refresh)
        self.depth_problems: dict[str, str] = {}  # by camera: why its latest snapshot has no depth, if so

    def take(self, topic: str, type_name: str, message: Any, stamp: float) -> None:
        """A frame, a depth image or a cloud. Raises TagmemError for a wanted frame that cannot be decoded."""
        rig = self.rig
        if topic not in rig.types:
            rig.expect({topic: type_name}, rig.wanted)
        if topic in rig.depth_topics.values() or topics.is_depth(topic, type_name, rig.wanted):
            self._pair(DepthMessage(topic, stamp, message))
        else:
            for header, taken, picture in self._reader.frames(topic, message, stamp):
                if frame := self._decoded(topic, header, taken, picture):
                    self._select(topic, frame)
        rig.release(stamp)

    def mark(self, stamp: float, *, insists: bool = False) -> None:
        """An action happened. Keep the views from before it, and soon those after it."""
        for camera, selector in self._selectors.items():
            self._offer(camera, selector.mark(stamp, insists=insists), "action")
        self.rig.release()

    def renew(self) -> None:
        """Have the next `mark` keep each camera's last frame, even if the view is the same."""
        for selector in self._selectors.values():
            selector.renew()

    def restart(self) -> None:
        """Keep each camera's next frame, even if the view is the same."""
        self._selectors.clear()

    def finish(self) -> None:
        """Keep each camera's last view."""
        for camera, selector in self._selectors.items():
            self._offer(camera, selector.sharpest(None), "period")
            self._offer(camera, selector.take_last(), "period")
        self.rig.release()

    def _decoded(
        self, camera: str, header: Any, stamp: float, picture: Callable[[], images.Decoded]
    ) -> Frame | None:
        """None for one that is not worth decoding."""
        rig, past = self.rig, self._pasts[camera]
        own, previous = decode.seconds(header.stamp), past.own_stamp
        past.own_stamp = own
        is_due = self._selectors[camera].wants(stamp) and abs(stamp - past.black) >= LOOK_PERIOD
        if not is_due or self._is_paused_at(stamp):
            return None
        frame_id = rig.frame(header.frame_id, camera)
        if rig.transforms.is_on_another_robot(frame_id) and camera not in rig.wanted.cameras:
            raise TagmemError(f"its frame {frame_id} is on another robot than frames.base")
        image = picture()
        rig.sent[camera] = header.frame_id, image.size
        if (thumbnail := change.Thumbnail(image.glance)).is_black:  # it would show that everything is gone
            past.black = stamp
            raise TagmemError("the picture is black")
        # A frame is known by its own stamp, unless that is unset or stands still.
        key = f"{camera} {own if own and own != previous else stamp:.6f}"
        return Frame(stamp, frame_id, key, image, thumbnail, rig.depth_at(camera, stamp))

    def _pair(self, message: DepthMessage) -> None:
        """The rig holds only the last second of depth, so each frame that is still at hand holds its own."""
        is_first = not self.rig.depths[message.topic]
        self.rig.add_depth(message)
        for camera, selector in self._selectors.items():
            if self.rig.depth_topics.get(camera) == message.topic:
                for frame in filter(None, [selector.last, *selector.burst, *self._pasts[camera].waiting]):
                    frame.depth = nearest(frame.stamp, frame.depth, message)
                # Or a robot that stands still would keep only the view from before its depth came up.
                if is_first and self.depth_problems.get(camera):
                    selector.renew()

    def _select(self, camera: str, frame: Frame) -> None:
        selector, has_pose = self._selectors[camera], self.rig.transforms.has_base
        if not has_pose:
            self._offer(camera, selector.bracket(frame), "rest")
        reason = selector.look(frame)
        kept, repeated, noted = self._pasts[camera].standing or (None, {}, frame.stamp)
        if (
            kept
            and not reason
            and abs(frame.stamp - noted) >= STILL_PERIOD
            and selector.repeats(frame) is kept
        ):
            self._note(camera, kept, repeated, frame.stamp)
        if self._beliefs.maps.given.has_tops:
            self._offer(camera, frame, reason)
            return
        # Where depth and pose will tell what a frame adds, more are offered than at the steady rate.
        is_in_burst = reason in (None, "period") and has_pose and self.depth_problems.get(camera) == ""
        self._offer(camera, selector.sharpest(frame if is_in_burst else None), "period")
        if reason and not is_in_burst:
            self._offer(camera, frame, reason)

    def _offer(self, camera: str, frame: Frame | None, reason: Reason | None) -> None:
        """Without a reason, it is kept only as the best view of a surface."""
        if frame:
            self._pasts[camera].waiting.append(frame)
            awaited = partial(self.rig.awaited, camera, frame.stamp)
            self.rig.wait(frame.stamp, awaited, partial(self._situate, camera, reason))

    def _situate(self, camera: str, reason: Reason | None) -> None:
        rig, past = self.rig, self._pasts[camera]
        frame, lens = past.waiting.pop(0), None
        try:
            lens = rig.lens(camera, frame.image.size)
        except TagmemError as error:
            self._problems.skip(rig.info_topic(camera), str(error))
        shot = Shot(rig, camera, frame.stamp, frame.frame_id, frame.image.size, lens)
        quarters = rig.mounts.quarter_turns(frame.frame_id, frame.stamp)
        snapshot = shot.snapshot(
            quarters, id=frame.id, reason=reason or "period", detail=frame.thumbnail.detail
        )
        keyframe = _Keyframe(frame, shot, quarters, snapshot)
        if passed := past.coverage.look(keyframe, snapshot, self._beliefs.maps.given, is_kept=bool(reason)):
            self._store(camera, passed)
        if reason:
            self._store(camera, keyframe)

    def _store(self, camera: str, keyframe: _Keyframe) -> None:
        try:
            jpeg = _upright(keyframe).encoded(self._settings)
        except TagmemError as error:  # it is damaged, which a glance did not show
            self._problems.skip(camera, str(error))
            return
        snapshot, depth, past = keyframe.snapshot, self._depth(camera, keyframe), self._pasts[camera]
        if (check := self.rig.checks[camera]).is_confirmed:
            self._rescale(camera, check.scale)
        if check.fault:  # or its boxes would be stood on surfaces
            snapshot = snapshot.model_copy(update={"intrinsics": None})
        before, past.jpeg = past.jpeg, jpeg
        if before and snapshot.reason != "period":
            snapshot = snapshot.model_copy(update={"change": change.between(before, jpeg, depth)})
        if snapshot.reason != "action" and (repeated := self._revisits.repeated(snapshot, jpeg, depth)):
            self._note(camera, keyframe.frame, repeated, snapshot.stamp)
        elif fact_id := self._keep(snapshot, jpeg, depth):
            past.standing = keyframe.frame, {fact_id: range(math.prod(PICTURE_PARTS))}, snapshot.stamp
            if depth is not None and not check.is_confirmed:
                past.unchecked.append((fact_id, check.scale))

    def _rescale(self, camera: str, right: float) -> None:
        """Stores again the snapshots whose depth turns out to be in another unit."""
        while unchecked := self._pasts[camera].unchecked:
            fact_id, scale = unchecked.popleft()
            snapshot = self._log.get(Snapshot, fact_id) if scale != right else None
            if not (snapshot and snapshot.camera == camera and self._beliefs.maps.is_current(fact_id)):
                continue
            if (jpeg := self._log.image(fact_id)) and (depth := self._log.depth(fact_id)) is not None:
                self._withdraw(fact_id)
                self._keep(snapshot.model_copy(update={"change": None}), jpeg, depth * (right / scale))

    def _depth(self, camera: str, keyframe: _Keyframe) -> Depth | None:
        source = self.rig.depth_topics.get(camera)
        if source is None or not self.rig.depths[source]:
            self.depth_problems[camera] = f"{source} has sent nothing" if source else "it has no depth topic"
            return None
        try:
            if keyframe.frame.depth is None:
                raise TagmemError(f"it had no stamp within {MAX_SKEW} s of the picture's")
            depth = keyframe.shot.depth(keyframe.frame.depth)
        except TagmemError as error:
            self.depth_problems[camera] = f"{source}: {error}"
            self._problems.skip(source, str(error))
            return None
        self.depth_problems[camera] = ""
        return np.ascontiguousarray(np.rot90(depth, keyframe.quarters))

    def _note(self, camera: str, frame: Frame, repeated: Repeated, stamp: float) -> None:
        """A frame that needs no snapshot still tells that what earlier ones show is there now."""
        self._pasts[camera].standing = frame, repeated, stamp
        for snapshot_id, parts in repeated.items():
            self._beliefs.states.detections.note_revisit(snapshot_id, parts, stamp)


def _upright(keyframe: _Keyframe) -> images.Decoded:
    image, lens = keyframe.frame.image, keyframe.shot.lens
    if not (keyframe.quarters or lens.distortion):
        return image
    pixels = (
        lens.resample(image.pixels, lens.pinhole(), cv2.INTER_LINEAR) if lens.distortion else image.pixels
    )
    pixels = np.ascontiguousarray(np.rot90(pixels, keyframe.quarters))
    return images.Decoded(pixels, (pixels.shape[1], pixels.shape[0]))
