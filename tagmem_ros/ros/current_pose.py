"""Where the robot stands now, for a program that is no node."""

import logging
import os
import time
from contextlib import suppress
from typing import Any

import rclpy
from rclpy.context import Context
from rclpy.exceptions import InvalidNamespaceException, InvalidTopicNameException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile

from tagmem_ros.errors import TagmemError
from tagmem_ros.ros.inputs import message_class
from tagmem_ros.sensors import decode, topics
from tagmem_ros.sensors.localisation.transforms import Transforms
from tagmem_ros.settings import Settings
from tagmem_ros.store.records import Pose

logger = logging.getLogger(__name__)


def current_pose(settings: Settings, namespace: str, timeout: float) -> Pose:
    """From the pose topic, else from the namespace's TF. Raises TagmemError if that tells nothing in time."""
    context = Context()
    rclpy.init(args=[], context=context, signal_handler_options=rclpy.SignalHandlerOptions.NO)
    try:
        node = Node(f"_tagmem_places_{os.getpid()}", namespace=namespace, context=context)
        return _Listener(node, settings).wait(timeout)
    except (InvalidNamespaceException, InvalidTopicNameException) as error:
        raise TagmemError(str(error).splitlines()[0].rstrip(":")) from None
    finally:
        context.try_shutdown()


class _Listener:
    def __init__(self, node: Node, settings: Settings) -> None:
        self._node = node
        self._frames = settings.frames
        self._transforms = Transforms(settings.frames)
        names = [settings.topics.pose] if settings.topics.pose else []
        names += ["tf", "tf_static"]
        self._topics = [node.resolve_topic_name(name) for name in names]
        self._unheard = set(self._topics)

    def wait(self, timeout: float) -> Pose:
        executor = SingleThreadedExecutor(context=self._node.context)
        executor.add_node(self._node)
        deadline = time.monotonic() + timeout
        # A doubt may only be TF that is still to come.
        while (pose := self._transforms.base(0.0)) is None or self._transforms.doubt(0.0):
            if time.monotonic() > deadline:
                if pose:
                    logger.warning("%s", self._transforms.doubt(0.0))
                    break
                raise TagmemError(
                    f"no pose of {self._frames.base} in {self._frames.map} on {self._topics[0]} within "
                    f"{timeout:g} s; is the robot localised? --at gives a pose by hand"
                )
            self._discover()
            executor.spin_once(0.05)
        return pose

    def _discover(self) -> None:
        for topic in list(self._unheard):
            offers = self._node.get_publishers_info_by_topic(topic)
            if offers and offers[0].topic_type in (topics.TF, *topics.POSES):
                offer = offers[0].qos_profile
                qos = QoSProfile(depth=100, reliability=offer.reliability, durability=offer.durability)
                self._node.create_subscription(message_class(offers[0].topic_type), topic, self._hear, qos)
                self._unheard.remove(topic)

    def _hear(self, message: Any) -> None:
        """The robot stands still, so the latest of each transform will do, whatever its stamp."""
        for link in decode.transforms(message, self._frames):
            add = self._transforms.add if hasattr(message, "transforms") else self._transforms.add_pose
            with suppress(TagmemError):  # a broken link costs only itself
                add(link._replace(stamp=0.0), "static")
