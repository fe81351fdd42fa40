"""From TF and pose messages to the robot's pose, with a word wherever that is missing or unsure."""

from typing import Any

from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors import decode, topics
from tagmem_ros.sensors.clock import Clock
from tagmem_ros.sensors.links import Transform
from tagmem_ros.sensors.transforms import Transforms
from tagmem_ros.settings import Frames
from tagmem_ros.store.records import Point, Pose

POSE = "pose"  # what its doubts are counted under


class Poses:
    def __init__(self, clock: Clock, frames: Frames) -> None:
        self._clock, self._problems = clock, clock.problems
        self._frames = frames
        self.map = frames.map
        self.transforms = Transforms(frames)

    def take(self, topic: str, type_name: str, message: Any, received: float | None) -> None:
        """As in tf2, a broken link costs only itself."""
        for link in decode.transforms(message, self._frames):
            try:
                if oddity := self._add(topic, type_name, link, received):
                    self._problems.doubt(topic, oddity)
            except TagmemError as error:
                self._problems.skip(topic, str(error))

    def account_for(self, what: str, stamp: float, pose: Pose | None, *, is_needed: bool = False) -> None:
        """A robot that never sent a transform is not expected to have a pose, unless it `is_needed`."""
        if self.transforms.is_empty:
            cause = f"{what} has none: no TF or pose has come" if is_needed else ""
        else:
            cause = (
                self.transforms.doubt(stamp)
                if pose
                else f"{what} has none: {self.transforms.why_lost(stamp)}"
            )
        if cause:
            self._problems.doubt(POSE, cause)

    def origin_of(self, frame: str) -> Pose:
        """Where a fixed frame lies in the map. Raises TagmemError if that is unknown."""
        if frame.lstrip("/") in ("", self._frames.map.lstrip("/")):
            return Pose(x=0, y=0)
        if not (origin := self.transforms.pose_of(frame, self.transforms.newest)):
            raise TagmemError(f"no TF leads from its frame {frame} to {self._frames.map}; see frames.map")
        return origin

    def in_map(self, point: Point, frame: str, stamp: float) -> Point | None:
        moved = self.transforms.in_map(point, frame, stamp)
        if moved is None:
            self._problems.doubt(
                POSE, f"a position is left out: no TF leads from {frame} to {self._frames.map}"
            )
        return moved

    def _add(self, topic: str, type_name: str, link: Transform, received: float | None) -> str:
        is_tf, is_static = type_name == topics.TF, topics.is_static(topic)
        part = link.child if is_tf else ""
        stamp = 0.0 if is_static else self._clock.sensed(topic, link.sample.stamp, received, part)
        if stamp != link.sample.stamp:
            link = link._replace(sample=link.sample._replace(stamp=stamp))
        if is_tf:
            return self.transforms.add(link, "static" if is_static else "stream")
        self.transforms.add_pose(link, "on change" if type_name == topics.ESTIMATE else "pose")
        return ""
