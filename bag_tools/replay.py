"""The replay node: it plays an episode into a memory node, with /clock, and loses nothing."""

import math
import sys
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from tagmem_ros.srv import Flush

from bag_tools.episode import MAP_TOPIC, Episode, open_episode
from bag_tools.messages import SLAM_MSGS, TYPES, Message
from tagmem_ros.errors import TagmemError, validating
from tagmem_ros.ros import convert
from tagmem_ros.ros.client import MemoryClient
from tagmem_ros.ros.client.blocking import Level
from tagmem_ros.ros.inputs import message_class
from tagmem_ros.ros.process import forward_logs, parameter, run_process
from tagmem_ros.sensors import decode, topics
from tagmem_ros.sensors.clock import FIRST_DATE
from tagmem_ros.settings import Topics

CLOCK_PERIOD = 0.02
CLOCK_STEP = 0.25  # seconds by which the memory's clock may differ from a message's time
IN_FLIGHT = 8  # messages of one topic sent before the memory is waited for
DISCOVERY = 15.0  # seconds
PATIENCE = 60.0  # seconds for the memory to turn up, or to take a message


class Player:
    """Topics overtake each other in DDS, so each change of topic waits for the memory.

    That gives the same memory at any rate. A rate only slows it down.
    """

    def __init__(
        self, node: Node, offered: Mapping[str, str], memory: str = "tagmem", prefix: str = ""
    ) -> None:
        """Waits for the memory node of that name to listen. Raises TagmemError if there is none."""
        self._node = node
        self.memory = MemoryClient(node, memory, patience=PATIENCE)
        self._clock = node.create_publisher(Clock, "/clock", 1)
        self._actions = node.resolve_topic_name(f"{memory}/actions")
        kinds = {
            topic: kind for topic, kind in offered.items() if kind not in (topics.ACTION, topics.SENTENCE)
        }
        self._publishers: dict[str, Publisher] = {}
        for topic, kind in (kinds | {self._actions: topics.ACTION}).items():
            is_latched = topics.is_static(topic) or kind == topics.GRID
            latched = DurabilityPolicy.TRANSIENT_LOCAL if is_latched else DurabilityPolicy.VOLATILE
            name = "/" + topic.rsplit("/", 1)[-1] if kind == topics.TF else _under(prefix, topic)
            name = _under(prefix, MAP_TOPIC) if kind == topics.GRID else name
            try:
                self._publishers[topic] = node.create_publisher(
                    message_class(kind), name, QoSProfile(depth=100, durability=latched)
                )
            except ImportError as error:
                node.get_logger().warning(f"cannot play {topic}: {error}")
        self._counts: dict[str, int] = {}
        self._stamp = 0.0
        self._connect()

    def play(self, stream: Iterable[Message], rate: float = 0.0) -> int:
        """Play at `rate` times real speed, or with 0 as fast as the memory takes it. Gives the count."""
        played = unconfirmed = 0
        last_topic, last_time, origin = "", 0.0, None
        for message in stream:
            publisher = self._publishers.get(
                self._actions if message.type == topics.ACTION else message.topic
            )
            if publisher is None:
                continue
            # The memory holds each stamp against the time of arrival, which must neither run ahead nor lag.
            has_moved = origin is None or message.seconds > last_time + CLOCK_STEP
            if has_moved or message.topic != last_topic or unconfirmed >= IN_FLIGHT:
                self.flush("received", replay_time=max(message.seconds, 1e-6))
                last_topic, unconfirmed = message.topic, 0
            origin = origin or (time.monotonic(), message.seconds)
            while rate and (now := origin[1] + (time.monotonic() - origin[0]) * rate) < message.seconds:
                self._publish_clock(now)
                time.sleep(min(CLOCK_PERIOD, (message.seconds - now) / rate))
            if has_moved:
                self._publish_clock(message.seconds)
                last_time = message.seconds
            unread = bytes(512 * (message.type in SLAM_MSGS))  # zeros are empty fields of any type
            publisher.publish(bytes(TYPES.serialize_cdr(message.data, message.type)) + unread)
            if publisher.topic_name in self._counts:
                self._counts[publisher.topic_name] += 1
            played, unconfirmed = played + 1, unconfirmed + 1
        self.flush("stored")
        return played

    def flush(self, level: Level, replay_time: float = 0.0) -> Flush.Response:
        at = Time.from_msg(convert.time(replay_time))
        reply = self.memory.flush(level, counts=self._counts, timeout=PATIENCE, replay_time=at)
        if not reply.success and level != "indexed":
            raise TagmemError(f"the memory did not take the replay: {reply.message}")
        return reply

    def _publish_clock(self, stamp: float) -> None:
        if stamp > self._stamp:
            self._stamp = stamp
            self._clock.publish(Clock(clock=convert.time(stamp)))

    def _connect(self) -> None:
        reply = self.flush("received")
        deadline = time.monotonic() + DISCOVERY
        while (
            deaf := [p for p in self._publishers.values() if not self._is_heard(p, reply)]
        ) and time.monotonic() < deadline:
            time.sleep(CLOCK_PERIOD)
            reply = self.flush("received")
        for publisher in deaf:
            self._node.get_logger().warning(
                f"the memory does not listen to {publisher.topic_name}; see its topics.* parameters"
            )
        heard = {publisher.topic_name for publisher in self._publishers.values() if publisher not in deaf}
        self._counts = {
            topic: count for topic, count in zip(reply.topics, reply.counts, strict=True) if topic in heard
        }

    def _is_heard(self, publisher: Publisher, reply: Flush.Response) -> bool:
        """The memory has subscribed, and DDS has matched every subscriber that it knows of."""
        listeners = self._node.get_subscriptions_info_by_topic(publisher.topic_name)
        is_known = any(
            f"{info.node_namespace.rstrip('/')}/{info.node_name}/actions" == self._actions
            for info in listeners
        )
        return (
            publisher.topic_name in reply.topics
            and is_known
            and publisher.get_subscription_count() >= len(listeners)
        )


def _under(prefix: str, topic: str) -> str:
    prefix = f"/{prefix.strip('/')}".rstrip("/")
    return topic if topic.startswith(f"{prefix}/") else f"{prefix}{topic}"


def _shift(episode: Episode, newest: float) -> int:
    """A recording with no date, such as a video, follows the newest fact, but ends by today's present."""
    start, end = episode.span
    if episode.is_dated or start >= FIRST_DATE or newest <= start:
        return 0
    room = time.time() - end if newest >= FIRST_DATE else math.inf
    return max(int(min(newest + 2 - start, room)), 0)


def _replay() -> None:
    node = Node("tagmem_replay")
    forward_logs(node)
    bag = parameter(node, "bag", "", "A rosbag, a video or an episode folder.")
    rate = parameter(node, "rate", 0.0, "Times real speed; 0 is as fast as the memory takes it.")
    memory = parameter(node, "memory", "tagmem", "The memory node's name.")
    cameras = parameter(node, "cameras", "", "The camera topics to play. Empty: every colour camera.")
    depth = parameter(node, "depth", "", "The depth topics to play. Empty: each camera's own.")
    pose = parameter(node, "pose", "", "A pose topic to play.")
    trajectory = parameter(node, "trajectory", "", "SLAM's pose graph or path to play. Empty: it is found.")
    detections = parameter(node, "detections", "", "The vision_msgs topics to play.")
    prefix = parameter(node, "prefix", "", "A namespace to move the sensors' topics into: the memory's.")
    robot = parameter(node, "robot", "", "The namespace to play, of a bag with several robots.")
    if not bag:
        raise TagmemError("parameter: bag: name the bag to play")
    if not isinstance(rate, int | float) or not rate >= 0:
        raise TagmemError(f"parameter: rate: {rate!r} is not a number of 0 or more")
    with validating("parameter"):
        wanted = Topics(
            cameras=cameras,
            depth=depth,
            pose=pose,
            trajectory=trajectory,
            detections=detections,
            namespace=robot,
        )
    with open_episode(Path(str(bag)).expanduser(), wanted) as episode:
        node.get_logger().info(f"playing {episode.duration:.0f} s of {', '.join(episode.topics)}")
        player = Player(node, episode.topics, memory, str(prefix))
        newest = decode.seconds(player.flush("stored").newest)
        played = player.play(episode.messages(shift=_shift(episode, newest)), rate)
    node.get_logger().info(f"done: the memory has stored all {played} messages")


def main() -> int:
    return run_process("tagmem_replay", _replay)


if __name__ == "__main__":
    sys.exit(main())
