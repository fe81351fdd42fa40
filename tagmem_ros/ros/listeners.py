"""Subscriptions and services on threads of their own, so that their callbacks are cheap and may block.

rclpy's executor gathers all of a node's topics and services anew each time it wakes, which costs up to a
millisecond. A listener waits for only one, in the way of `rclpy.wait_for_message`. That takes rclpy's private
wait set, so where a release lacks it or has changed it, a listener polls.
"""

import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile

FOREVER = -1
POLL = 0.002  # seconds
RESENDS = (0.1, 0.2, 0.5, 1.0, 2.0)  # seconds before a reply is sent again


class _Unspun(ReentrantCallbackGroup):  # type: ignore[misc]
    def can_execute(self, entity: object) -> bool:
        return False


class _Listener:
    def __init__(self, node: Node, name: str, join: Callable[[Any], None]) -> None:
        """`join` adds what is listened to to a wait set."""
        self._node, self._name, self._join = node, name, join
        self._alarm = node.create_guard_condition(None, _Unspun())
        self._is_closing = False
        self._thread = threading.Thread(target=self._run, name=f"tagmem {name}", daemon=True)
        self._thread.start()

    def take(self) -> bool:
        """Handle one arrival, if there is any."""
        raise NotImplementedError

    def close(self) -> None:
        self._is_closing = True
        self._alarm.trigger()
        self._thread.join()
        self._node.destroy_guard_condition(self._alarm)

    def _run(self) -> None:
        try:
            wait = self._waiter()
            while not self._is_closing:
                if not self.take():
                    wait()
        except Exception:
            if self._node.context.ok():  # else a signal took it away
                raise

    def _waiter(self) -> Callable[[], None]:
        try:
            from rclpy.impl.implementation_singleton import rclpy_implementation

            waiting = rclpy_implementation.WaitSet(1, 1, 0, 0, 1, 0, self._node.context.handle)
        except (AttributeError, ImportError, TypeError) as error:
            self._node.get_logger().warning(f"{self._name} is polled, which costs more CPU: {error}")
            return lambda: time.sleep(POLL)

        def wait() -> None:
            waiting.clear_entities()
            self._join(waiting)
            waiting.add_guard_condition(self._alarm.handle)
            waiting.wait(FOREVER)

        return wait


class Subscriber(_Listener):
    def __init__(
        self, node: Node, kind: Any, topic: str, on_message: Callable[[Any], None], qos: QoSProfile
    ) -> None:
        self.qos = qos
        self.lost = 0  # gaps in the publisher's numbering; it means nothing with several publishers
        self._number = 0
        self._taking = threading.Lock()
        self._topic = node.create_subscription(kind, topic, on_message, qos, callback_group=_Unspun())
        super().__init__(node, self._topic.topic_name, lambda on: on.add_subscription(self._topic.handle))

    def take(self) -> bool:
        """Any thread may. After False, all that DDS had acknowledged has been handled, in its order."""
        with self._taking:
            if self._is_closing or not (
                taken := self._topic.handle.take_message(self._topic.msg_type, False)
            ):
                return False
            self._topic.callback(taken[0])
            number = taken[1].get("publication_sequence_number") or 0
            self.lost += max(number - self._number - 1, 0) if self._number else 0
            self._number = number
            return True

    def close(self) -> None:
        super().close()
        with self._taking:
            self._node.destroy_subscription(self._topic)


class Server(_Listener):
    """Up to `threads` calls run side by side, and the rest wait in their order."""

    def __init__(
        self, node: Node, kind: Any, name: str, reply_to: Callable[[Any], Any], threads: int
    ) -> None:
        self._pool = ThreadPoolExecutor(threads, f"tagmem {name}")
        self._service = node.create_service(
            kind, name, reply_to, qos_profile=QoSProfile(depth=100), callback_group=_Unspun()
        )
        warnings.filterwarnings("error", "failed to send response", module=__name__)
        super().__init__(node, name, lambda on: on.add_service(self._service.handle))

    def take(self) -> bool:
        request, header = self._service.handle.service_take_request(self._service.srv_type.Request)
        if header:
            self._pool.submit(self._serve, request, header.request_id)
        return bool(header)

    def close(self) -> None:
        """The calls that were taken get their replies first."""
        super().close()
        self._pool.shutdown()
        self._node.destroy_service(self._service)

    def _serve(self, request: Any, caller: Any) -> None:
        """DDS drops the reply to a client that it has not fully discovered, and rclpy only warns of that."""
        reply = self._service.callback(request)
        for pause in RESENDS:
            with suppress(RuntimeError, RuntimeWarning, SystemError):
                self._service.handle.service_send_response(reply, caller)
                return
            time.sleep(pause)
        self._node.get_logger().warning(f"a caller of {self._name} could not be sent its reply")
