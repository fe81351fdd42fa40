"""The node's subscriptions. A sensor's type and QoS follow its publisher, whenever that turns up."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy

from tagmem_ros.ros.intake import Intake
from tagmem_ros.ros.subscription import ThreadedSubscription
from tagmem_ros.settings import Topics
from tagmem_ros.write import topics

_OWN = {"~/actions": topics.ACTION, "~/action_text": topics.SENTENCE, "~/utterances": topics.SENTENCE}
_EVERY_ONE = QoSProfile(history=HistoryPolicy.KEEP_ALL, reliability=ReliabilityPolicy.RELIABLE)


def message_class(type_name: str) -> Any:
    module, _, name = type_name.replace("/", ".").rpartition(".")
    return getattr(importlib.import_module(module), name)


class Inputs:
    def __init__(self, node: Node, wanted: Topics, intake: Intake) -> None:
        self._node = node
        self._intake = intake
        self.wanted = wanted.resolved(node.resolve_topic_name)
        self._tf = {node.resolve_topic_name(topic): topic for topic in ("/tf", "/tf_static")}
        self.types: dict[str, str] = {}  # of each topic that is listened to
        self.unusable: dict[str, str] = {}
        self._threaded: dict[str, ThreadedSubscription] = {}
        # On the executor, so that an action is taken before a question that follows it.
        self._subscriptions = []
        events = SubscriptionEventCallbacks(use_default_callbacks=False)  # the diagnostics tell more
        subscribe = partial(node.create_subscription, event_callbacks=events)
        for name, type_name in _OWN.items():
            topic = node.resolve_topic_name(name)
            put = self._putter(topic, type_name, role=f"{node.get_fully_qualified_name()}{name[1:]}")
            self._subscriptions.append(subscribe(message_class(type_name), topic, put, _EVERY_ONE))
            self.types[topic] = type_name
        self.discover()

    def discover(self) -> None:
        """Follow the sensors that are published now."""
        # A stream that others only subscribe to must not be chosen over one that is published.
        offered = {
            topic: kinds[0]
            for topic, kinds in self._node.get_topic_names_and_types()
            if kinds[0] not in (*topics.FRAMES, topics.CAMERA_INFO)
            or topic in self.types
            or self._node.count_publishers(topic)
        }
        namespace = self._node.get_namespace().rstrip("/") + "/"
        # A named camera brings its depth along, from whichever namespace.
        depth = topics.depth_topics(offered, self.wanted, self.types).values() if self.wanted.cameras else ()
        streams = {*self.wanted.cameras, *self.wanted.depth, *depth}
        named = {*streams, *map(topics.info_topic, streams), self.wanted.pose}
        # Another robot's cameras and transforms are not ours.
        ours = {
            topic: kind
            for topic, kind in offered.items()
            if (topic in self._tf if kind == topics.TF else topic.startswith(namespace) or topic in named)
        }
        sensors = topics.sensor_topics(ours, self.wanted, self.types)
        self._intake.expect(sensors, self.wanted)
        for topic, type_name in sensors.items():
            publishers = self._node.get_publishers_info_by_topic(topic)
            if publishers and topic not in self.unusable:
                self._follow(topic, type_name, [publisher.qos_profile for publisher in publishers])

    def close(self) -> None:
        for threaded in self._threaded.values():
            threaded.close()
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _follow(self, topic: str, type_name: str, offers: list[QoSProfile]) -> None:
        # Most large frames are lost without reliability, yet a best-effort camera cannot be asked for it.
        is_reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        is_latched = type_name not in topics.FRAMES and all(
            offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers
        )
        qos = QoSProfile(
            depth=10 if type_name in topics.FRAMES else 200,
            reliability=ReliabilityPolicy.RELIABLE if is_reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if is_latched else DurabilityPolicy.VOLATILE,
        )
        if old := self._threaded.get(topic):
            if (old.qos.reliability, old.qos.durability) == (qos.reliability, qos.durability):
                return
            self._threaded.pop(topic).close()
        try:
            kind = message_class(type_name)
        except ImportError as error:
            self.unusable[topic] = f"cannot listen to it: {error}"
            self._node.get_logger().warning(f"{topic}: {self.unusable[topic]}")
            return
        put = self._putter(topic, type_name, role=self._tf.get(topic, topic))
        self._threaded[topic], self.types[topic] = (
            ThreadedSubscription(self._node, kind, topic, put, qos),
            type_name,
        )
        self._node.get_logger().info(f"listening to {topic} ({type_name})")

    def _putter(self, topic: str, type_name: str, role: str) -> Callable[[Any], None]:
        clock = self._node.get_clock()
        return lambda message: self._intake.put(
            topic, type_name, message, clock.now().nanoseconds / 1e9, role
        )
