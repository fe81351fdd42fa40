"""The robot's cameras: each one's topics, its latest info and depth, and the wait for those."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from tagmem_ros.sensors import streams, topics
from tagmem_ros.sensors.cameras.floor_check import FloorCheck
from tagmem_ros.sensors.cameras.lens import Lens, Size
from tagmem_ros.sensors.cameras.mounts import Mounts
from tagmem_ros.sensors.localisation.transforms import Transforms
from tagmem_ros.settings import Settings, Topics

# Seconds.
PATIENCE = 1.0  # of data time, by which a frame, its TF and its depth may come before or after each other
MAX_SKEW = 0.25  # between a frame and its depth; TF makes up for the camera's motion meanwhile
SAME_MOMENT = 0.01

MAX_BYTES = 64 << 20  # that are held of one depth topic
MAX_MESSAGES = 200  # the same, for stamps that stand still


class DepthMessage(NamedTuple):
    """It is decoded only if it is used."""

    topic: str
    stamp: float
    data: Any  # an Image, a CompressedImage or a PointCloud2


def nearest(stamp: float, *messages: DepthMessage | None) -> DepthMessage | None:
    near = [message for message in messages if message and abs(message.stamp - stamp) <= MAX_SKEW]
    return min(near, key=lambda message: abs(message.stamp - stamp), default=None)


class Rig:
    """A camera is known by its colour topic."""

    def __init__(self, transforms: Transforms, settings: Settings) -> None:
        self.transforms, self.mounts = transforms, Mounts(transforms, settings.frames.camera_axes)
        self.wanted, self.max_side = settings.topics, settings.snapshots.max_side
        self.types: dict[str, str] = {}  # of the topics that are listened to
        self.cameras: list[str] = []
        self.depth_topics: dict[str, str] = {}  # by camera
        self.checks: dict[str, FloorCheck] = defaultdict(FloorCheck)  # by camera
        self.sent: dict[str, tuple[str, Size]] = {}  # the frame and the size of each camera's latest picture
        self.infos: dict[str, Any] = {}  # the latest CameraInfo of each info topic
        self.depths: dict[str, deque[DepthMessage]] = defaultdict(deque)  # the latest of each depth topic
        self.waiting: deque[tuple[float, Callable[[], set[str]], Callable[[], None]]] = deque()
        self._silent: set[str] = set()  # topics that were waited for in vain, until they speak again

    def expect(self, listened: Mapping[str, str], wanted: Topics) -> None:
        """Name the topics before they speak, so that even the first snapshot waits for its depth."""
        self.types, self.wanted = self.types | dict(listened), wanted
        taken = {*self.cameras, *self.depth_topics.values()}
        self.cameras = topics.cameras(self.types, wanted, taken)
        self.depth_topics = topics.depth_topics(self.types, wanted, taken)

    def frame(self, frame_id: str, topic: str) -> str:
        """The frame of TF that a topic means by a name."""
        return self.mounts.frame(frame_id, topic, is_only_camera=len(self.cameras) <= 1)

    def info_topic(self, topic: str) -> str:
        return topics.info_topic(topic, self.infos)

    def info(self, topic: str) -> Any:
        return self.infos.get(self.info_topic(topic))

    def lens(self, topic: str, size: Size) -> Lens | None:
        """None for a topic that is not calibrated. Raises TagmemError for an info that cannot be used."""
        info = self.info(topic)
        return None if info is None else Lens.of(info, size, is_rectified=streams.is_rectified(topic))

    def add_depth(self, message: DepthMessage) -> None:
        self._silent.discard(message.topic)
        held = self.depths[message.topic]
        held.append(message)
        while len(held) > 1 and (
            abs(message.stamp - held[0].stamp) > PATIENCE
            or len(held) > MAX_MESSAGES
            or sum(len(each.data.data) for each in held) > MAX_BYTES
        ):
            held.popleft()

    def depth_at(self, camera: str, stamp: float) -> DepthMessage | None:
        return nearest(stamp, *self.depths[self.depth_topics.get(camera, "")])

    def awaited(self, camera: str, stamp: float) -> set[str]:
        """The topics that should yet say something about what a camera saw at a stamp."""
        source = self.depth_topics.get(camera, "")
        infos = {topics.info_topic(topic, self.types) for topic in (camera, source) if topic}
        awaited = {info for info in infos if info in self.types and info not in self.infos}
        if source and not (self.depths[source] and self.depths[source][-1].stamp >= stamp - SAME_MOMENT):
            awaited.add(source)
        if not self.transforms.has_base:
            awaited |= {topic for topic, kind in self.types.items() if topics.is_moving(topic, kind)}
        return awaited

    def wait(self, stamp: float, awaited: Callable[[], set[str]], then: Callable[[], None]) -> None:
        """`release` calls `then` once TF has reached the stamp, and no topic is awaited."""
        self.waiting.append((stamp, awaited, then))

    def release(self, now: float = math.inf) -> None:
        """End, in order, the waits that are over or have lasted long enough. By default, all."""
        while self.waiting:
            stamp, awaited, then = self.waiting[0]
            missing = awaited() - self._silent
            if now < stamp + PATIENCE and (missing or not self.transforms.has_reached(stamp)):
                return
            self._silent |= missing
            self.waiting.popleft()
            then()
