"""The node's subscriptions. A sensor's type and QoS follow its publisher, whenever that turns up."""

import importlib
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from tagmem_ros.ros.intake import Intake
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
        self.wanted = Topics(
            cameras=tuple(map(node.resolve_topic_name, wanted.cameras)),
            pose=wanted.pose and node.resolve_topic_name(wanted.pose),
        )
        self._tf = {node.resolve_topic_name(topic): topic for topic in ("/tf", "/tf_static")}
        self.subscriptions: dict[str, Subscription] = {}
        self.types: dict[str, str] = {}
        self.unusable: dict[str, str] = {}
        for name, type_name in _OWN.items():
            self._subscribe(
                node.resolve_topic_name(name),
                type_name,
                _EVERY_ONE,
                role=f"{node.get_fully_qualified_name()}{name[1:]}",
            )
        self.discover()

    def discover(self) -> None:
        """Follow the sensors that are published now."""
        offered = {topic: kinds[0] for topic, kinds in self._node.get_topic_names_and_types()}
        namespace = self._node.get_namespace().rstrip("/") + "/"
        named = {*self.wanted.cameras, *map(topics.info_topic, self.wanted.cameras), self.wanted.pose}
        # Another robot's cameras and transforms are not ours.
        ours = {
            topic: kind
            for topic, kind in offered.items()
            if (topic in self._tf if kind == topics.TF else topic.startswith(namespace) or topic in named)
        }
        for topic, type_name in topics.sensor_topics(ours, self.wanted, self.subscriptions).items():
            publishers = self._node.get_publishers_info_by_topic(topic)
            if publishers and topic not in self.unusable:
                self._follow(topic, type_name, [publisher.qos_profile for publisher in publishers])

    def close(self) -> None:
        for subscription in self.subscriptions.values():
            self._node.destroy_subscription(subscription)

    def _follow(self, topic: str, type_name: str, offers: list[QoSProfile]) -> None:
        # Most large frames are lost without reliability, yet a best-effort camera cannot be asked for it.
        is_reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        is_latched = type_name not in topics.IMAGES and all(
            offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers
        )
        qos = QoSProfile(
            depth=10 if type_name in topics.IMAGES else 200,
            reliability=ReliabilityPolicy.RELIABLE if is_reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if is_latched else DurabilityPolicy.VOLATILE,
        )
        if old := self.subscriptions.get(topic):
            if (old.qos_profile.reliability, old.qos_profile.durability) == (qos.reliability, qos.durability):
                return
            self._node.destroy_subscription(old)
        try:
            self._subscribe(topic, type_name, qos, role=self._tf.get(topic, topic))
            self._node.get_logger().info(f"listening to {topic} ({type_name})")
        except ImportError as error:
            self.unusable[topic] = f"cannot listen to it: {error}"
            self._node.get_logger().warning(f"{topic}: {self.unusable[topic]}")

    def _subscribe(self, topic: str, type_name: str, qos: QoSProfile, role: str) -> None:
        clock = self._node.get_clock()

        def on_message(message: Any) -> None:
            self._intake.put(topic, type_name, message, clock.now().nanoseconds / 1e9, role)

        self.subscriptions[topic] = self._node.create_subscription(
            message_class(type_name), topic, on_message, qos
        )
        self.types[topic] = type_name
