"""A subscription that bypasses the executor, which costs a millisecond or two for each message.

rclpy's executor gathers all of a node's topics and services anew each time it wakes. This waits for one
topic on a thread of its own, in the way of `rclpy.wait_for_message`.
"""

import threading
from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile

FOREVER = -1


class _Unspun(ReentrantCallbackGroup):  # type: ignore[misc]
    def can_execute(self, entity: object) -> bool:
        return False


class ThreadedSubscription:
    def __init__(
        self, node: Node, kind: Any, topic: str, on_message: Callable[[Any], None], qos: QoSProfile
    ) -> None:
        self.qos = qos
        self.lost = 0  # gaps in the publisher's numbering; it means nothing with several publishers
        self._number = 0
        self._node = node
        self._subscription = node.create_subscription(kind, topic, on_message, qos, callback_group=_Unspun())
        self._alarm = GuardCondition(None, None, node.context)
        self._is_closing = False
        self._thread = threading.Thread(target=self._run, name=f"tagmem {topic}", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._is_closing = True
        self._alarm.trigger()
        self._thread.join()
        self._alarm.destroy()
        self._node.destroy_subscription(self._subscription)

    def _run(self) -> None:
        subscription, context = self._subscription, self._node.context
        try:
            waiting = rclpy_implementation.WaitSet(1, 1, 0, 0, 0, 0, context.handle)
            while not self._is_closing:
                waiting.clear_entities()
                waiting.add_subscription(subscription.handle)
                waiting.add_guard_condition(self._alarm.handle)
                waiting.wait(FOREVER)
                if taken := subscription.handle.take_message(subscription.msg_type, False):
                    number = taken[1].get("publication_sequence_number") or 0
                    self.lost += max(number - self._number - 1, 0) if self._number else 0
                    self._number = number
                    subscription.callback(taken[0])
        except Exception:
            if context.ok():  # else a signal took it away
                raise
