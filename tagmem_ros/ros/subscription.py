"""A subscription that bypasses the executor, which costs a millisecond or two for each message.

rclpy's executor gathers all of a node's topics and services anew each time it wakes. This waits for one
topic on a thread of its own, in the way of `rclpy.wait_for_message`. That takes rclpy's private wait set,
so where a release lacks it or has changed it, the executor takes over.
"""

import threading
from collections.abc import Callable, Iterator
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile

FOREVER = -1


class _Group(ReentrantCallbackGroup):  # type: ignore[misc]
    is_spun = False

    def can_execute(self, entity: object) -> bool:
        return self.is_spun


class ThreadedSubscription:
    def __init__(
        self, node: Node, kind: Any, topic: str, on_message: Callable[[Any], None], qos: QoSProfile
    ) -> None:
        self.qos = qos
        self.lost = 0  # gaps in the publisher's numbering; it means nothing with several publishers
        self._number = 0
        self._node, self._group, self._on_message = node, _Group(), on_message
        self._subscription = node.create_subscription(
            kind, topic, on_message, qos, callback_group=self._group
        )
        self._alarm = node.create_guard_condition(lambda: None, self._group)
        self._is_closing = False
        self._thread = threading.Thread(target=self._run, name=f"tagmem {topic}", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._is_closing = True
        self._alarm.trigger()
        self._thread.join()
        self._node.destroy_guard_condition(self._alarm)
        self._node.destroy_subscription(self._subscription)

    def _run(self) -> None:
        try:
            for message in self._messages():
                self._on_message(message)
        except Exception:
            if self._node.context.ok():  # else a signal took it away
                raise

    def _messages(self) -> Iterator[Any]:
        subscription = self._subscription
        try:
            from rclpy.impl.implementation_singleton import rclpy_implementation

            waiting = rclpy_implementation.WaitSet(1, 1, 0, 0, 0, 0, self._node.context.handle)
            while not self._is_closing:
                waiting.clear_entities()
                waiting.add_subscription(subscription.handle)
                waiting.add_guard_condition(self._alarm.handle)
                waiting.wait(FOREVER)
                if taken := subscription.handle.take_message(subscription.msg_type, False):
                    yield taken[0]
                    number = taken[1].get("publication_sequence_number") or 0
                    self.lost += max(number - self._number - 1, 0) if self._number else 0
                    self._number = number
        except (AttributeError, ImportError, TypeError) as error:
            self._node.get_logger().warning(
                f"{subscription.topic_name} is left to the executor, which costs more CPU: {error}"
            )
            self._group.is_spun = True
            if executor := self._node.executor:
                executor.wake()
