"""From frames to snapshots: each camera's chosen frames wait here until their pose is known."""

import math
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any, NamedTuple

from tagmem_ros.beliefs.whereabouts import Whereabouts
from tagmem_ros.facts.records import Intrinsics, Snapshot
from tagmem_ros.settings import Snapshots
from tagmem_ros.write import decode, images, topics
from tagmem_ros.write.change import View
from tagmem_ros.write.coverage import SurfaceCoverage
from tagmem_ros.write.keyframes import Candidate, KeyframeSelector, Reason
from tagmem_ros.write.transforms import Transforms

POSE_WAIT = 1.0  # seconds of data time that a snapshot waits for TF to catch up


class _Chosen(NamedTuple):
    camera: str
    frame: Candidate
    reason: Reason | None  # without one, it is kept only as the best view of a surface


class Cameras:
    """`keep` is given each snapshot with its JPEG."""

    def __init__(
        self,
        transforms: Transforms,
        whereabouts: Whereabouts,
        settings: Snapshots,
        keep: Callable[[Snapshot, bytes], None],
    ) -> None:
        self._transforms = transforms
        self._whereabouts = whereabouts
        self._settings = settings
        self._keep = keep
        self._choosers: dict[str, KeyframeSelector] = defaultdict(lambda: KeyframeSelector(settings.period))
        self._passing: dict[str, SurfaceCoverage[tuple[Snapshot, Candidate]]] = defaultdict(SurfaceCoverage)
        self._waiting: deque[_Chosen] = deque()
        self.intrinsics: dict[str, Intrinsics | None] = {}  # by the topic of the camera's info

    @property
    def has_waiting(self) -> bool:
        return bool(self._waiting)

    def look(self, camera: str, image: Any, stamp: float) -> None:
        """Take an Image or a CompressedImage. Raises TagmemError if it is wanted and cannot be decoded."""
        if self._choosers[camera].wants(stamp):
            decoded = images.decode(image)
            key = f"{camera} {decode.seconds(image.header.stamp) or stamp:.6f}"
            frame = Candidate(stamp, image.header.frame_id, key, decoded, View(decoded.glance))
            reason = self._choosers[camera].look(frame)
            if reason or any(surface.position for surface in self._whereabouts.places.surfaces):
                self._waiting.append(_Chosen(camera, frame, reason))
        self.release(stamp)

    def mark(self, stamp: float) -> None:
        """An action happened. Keep the views from before it, and soon those after it."""
        for camera, chooser in self._choosers.items():
            if before := chooser.mark(stamp):
                self._waiting.append(_Chosen(camera, before, "action"))
        self.release(math.inf)

    def finish(self) -> None:
        """Keep each camera's last view."""
        for camera, chooser in self._choosers.items():
            if last := chooser.take_last():
                self._waiting.append(_Chosen(camera, last, "period"))
        self.release(math.inf)

    def release(self, now: float) -> None:
        """Hand on the chosen frames whose pose is known, or has been waited for long enough."""
        while self._waiting:
            stamp = self._waiting[0].frame.stamp
            if not (self._transforms.has_reached(stamp) or now >= stamp + POSE_WAIT):
                return
            self._consider(*self._waiting.popleft())

    def _consider(self, camera: str, frame: Candidate, reason: Reason | None) -> None:
        snapshot = Snapshot(
            stamp=frame.stamp,
            id=frame.id,
            camera=camera,
            width=0,
            height=0,
            reason=reason or "period",
            pose=self._transforms.base(frame.stamp),
            camera_pose=self._transforms.camera(frame.frame_id, frame.stamp),
            intrinsics=self.intrinsics.get(topics.info_topic(camera)),
        )
        places = self._whereabouts.places
        if passed := self._passing[camera].look((snapshot, frame), snapshot, places, is_kept=bool(reason)):
            self._develop(*passed)
        if reason:
            self._develop(snapshot, frame)

    def _develop(self, snapshot: Snapshot, frame: Candidate) -> None:
        jpeg, width, height = frame.image.encoded(self._settings)
        self._keep(snapshot.model_copy(update={"width": width, "height": height}), jpeg)
