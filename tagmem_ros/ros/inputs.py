"""The node's subscriptions. A sensor's type and QoS follow its publisher, whenever that turns up."""

import importlib
import time
from collections.abc import Callable
from functools import cache
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy

from tagmem_ros.ros.intake import Intake
from tagmem_ros.ros.listeners import Subscriber
from tagmem_ros.sensors import robots, topics
from tagmem_ros.settings import Topics

LOSSY = "DDS loses most best-effort raw images; use the compressed topic, or publish reliably"
DRAIN = 10.0  # seconds, at the end, for which a publisher that never pauses is kept up with

_OWN = {"~/actions": topics.ACTION, "~/action_text": topics.SENTENCE, "~/utterances": topics.SENTENCE}
_WHOLE = (topics.GRID, topics.PATH, *topics.GRAPHS)  # each message tells it all
_DEPTHS = dict.fromkeys(topics.FRAMES, 10) | dict.fromkeys(_WHOLE, 1)
_CHOSEN = (*topics.FRAMES, topics.CAMERA_INFO, topics.GRID, *topics.GRAPHS)  # from among several
_EVERY_ONE = QoSProfile(history=HistoryPolicy.KEEP_ALL, reliability=ReliabilityPolicy.RELIABLE)


def message_class(type_name: str) -> Any:
    module, _, name = type_name.replace("/", ".").rpartition(".")
    return getattr(importlib.import_module(module), name)


@cache
def _is_installed(type_name: str) -> bool:
    try:
        return bool(message_class(type_name))
    except (ImportError, AttributeError):
        return False


class Inputs:
    def __init__(self, node: Node, wanted: Topics, intake: Intake) -> None:
        self._node = node
        self._intake = intake
        self.wanted = wanted.resolved(node.resolve_topic_name)
        self._clock_topic = node.resolve_topic_name("/clock")
        tree = robots.as_prefix(wanted.namespace)
        self._tf = {node.resolve_topic_name(topic): topic for topic in ("/tf", "/tf_static")}
        self._tf |= {f"{tree}{name}": f"/{name}" for name in ("tf", "tf_static") if wanted.namespace}
        self.types: dict[str, str] = {}  # of each topic that is listened to
        self.unusable: dict[str, str] = {}
        self._sensors: dict[tuple[str, DurabilityPolicy], Subscriber] = {}
        self._actions: list[Subscriber] = []
        for name, type_name in _OWN.items():
            topic = node.resolve_topic_name(name)
            put = self._putter(topic, type_name, role=f"{node.get_fully_qualified_name()}{name[1:]}")
            self._actions.append(Subscriber(node, message_class(type_name), topic, put, _EVERY_ONE))
            self.types[topic] = type_name
        try:
            self.discover()
        except BaseException:
            self.close()
            raise

    def discover(self) -> None:
        """Follow the sensors that are published now, and notice the end of a replay."""
        if self._intake.replay_time and not self._node.count_publishers(self._clock_topic):
            self._intake.replay_time = 0.0
        # A stream that others only subscribe to must not be chosen over one that is published.
        offered = {
            topic: kinds[0]
            for topic, kinds in self._node.get_topic_names_and_types()
            if kinds[0] not in (*topics.FRAMES, topics.CAMERA_INFO, topics.TF, topics.GRID, *topics.GRAPHS)
            or topic in self._tf
            or topic in self.types
            or self._node.count_publishers(topic)
        }
        namespace = robots.as_prefix(self.wanted.namespace or self._node.get_namespace())
        namespaces = robots.namespaces(offered)
        others = namespaces - {namespace, robots.owner(namespace, namespaces)}
        # A named camera brings its depth along, from whichever namespace.
        depth = topics.depth_topics(offered, self.wanted, self.types).values() if self.wanted.cameras else ()
        streams = {*self.wanted.cameras, *self.wanted.depth, *depth}
        infos = {topics.info_topic(topic, offered) for topic in streams}
        named = {*streams, *infos, *self.wanted.named, self.wanted.map}
        # Another robot's cameras and transforms are not ours.
        ours = {
            topic: kind
            for topic, kind in offered.items()
            if (topic in self._tf if kind == topics.TF else topic.startswith(namespace) or topic in named)
            and (kind != topics.GRID or topic in (self.wanted.map, f"{namespace}rtabmap/map"))
            and (not kind.startswith("slam_toolbox/") or _is_installed(kind))  # else its markers serve
            and (topic in named or topic in self._tf or robots.owner(topic, namespaces) not in others)
        }
        sensors = topics.sensor_topics(ours, self.wanted, self.types)
        # A driver's topics turn up one by one, so an earlier choice may have been made from only some.
        unreadable = topics.unreadable_cameras(ours, sensors)
        for topic in {*self.types, *self.unusable} - {*sensors, *unreadable}:
            if topic in self.unusable or self.types[topic] in _CHOSEN:
                self._drop(topic)
        for topic in unreadable:
            self._give_up(topic, f"the memory reads no {ours[topic]} of its kind")
        self._intake.expect(sensors, self.wanted)
        for topic, type_name in sensors.items():
            publishers = self._node.get_publishers_info_by_topic(topic)
            if publishers and topic not in self.unusable:
                self._follow(topic, type_name, [publisher.qos_profile for publisher in publishers])

    def take_actions(self, seconds: float) -> None:
        """Those that DDS has acknowledged, so that they come before a question that followed them."""
        deadline = time.monotonic() + seconds
        for each in self._actions:
            while each.take() and time.monotonic() < deadline:
                pass

    def close(self) -> None:
        self.take_actions(DRAIN)
        for each in (*self._actions, *self._sensors.values()):
            each.close()

    def lost(self, topic: str) -> int:
        """The frames that a lone publisher sent, and that never arrived."""
        subscriber = self._sensors.get((topic, DurabilityPolicy.VOLATILE))
        is_countable = self.types.get(topic) in topics.FRAMES and self._node.count_publishers(topic) == 1
        return subscriber.lost if subscriber and is_countable else 0

    def _follow(self, topic: str, type_name: str, offers: list[QoSProfile]) -> None:
        """Only a latched subscription gets what was sent before, and only a volatile one hears the others."""
        latched = [offer for offer in offers if offer.durability == DurabilityPolicy.TRANSIENT_LOCAL]
        if type_name in topics.FRAMES:
            latched = []
        others = [offer for offer in offers if offer not in latched]
        for durability, group in (
            (DurabilityPolicy.TRANSIENT_LOCAL, latched),
            (DurabilityPolicy.VOLATILE, others),
        ):
            if group:
                self._subscribe(topic, type_name, durability, group)
            elif old := self._sensors.pop((topic, durability), None):
                old.close()

    def _subscribe(
        self, topic: str, type_name: str, durability: DurabilityPolicy, offers: list[QoSProfile]
    ) -> None:
        # Most large frames are lost without reliability, yet a best-effort camera cannot be asked for it.
        is_reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        qos = QoSProfile(
            depth=_DEPTHS.get(type_name, 200),
            reliability=ReliabilityPolicy.RELIABLE if is_reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=durability,
        )
        if old := self._sensors.get((topic, durability)):
            if old.qos.reliability == qos.reliability:
                return
            self._sensors.pop((topic, durability)).close()
        try:
            kind = message_class(type_name)
        except ImportError as error:
            self._give_up(topic, f"cannot listen to it: {error}")
            return
        put = self._putter(topic, type_name, role=self._tf.get(topic, topic))
        self._sensors[topic, durability] = Subscriber(self._node, kind, topic, put, qos)
        self.types[topic] = type_name
        self._node.get_logger().info(f"listening to {topic} ({type_name})")
        if not is_reliable and type_name in (topics.IMAGE, topics.CLOUD):
            self._node.get_logger().warning(f"{topic}: {LOSSY}")

    def _drop(self, topic: str) -> None:
        self.types.pop(topic, None)
        self.unusable.pop(topic, None)
        for key in [key for key in self._sensors if key[0] == topic]:
            self._sensors.pop(key).close()

    def _give_up(self, topic: str, cause: str) -> None:
        if topic not in self.unusable:
            self.unusable[topic] = cause
            self._node.get_logger().warning(f"{topic}: {cause}")

    def _putter(self, topic: str, type_name: str, role: str) -> Callable[[Any], None]:
        clock = self._node.get_clock()
        return lambda message: self._intake.put(
            topic, type_name, message, clock.now().nanoseconds / 1e9, role
        )
