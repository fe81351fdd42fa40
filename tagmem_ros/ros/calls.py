"""Blocking service calls, for programs that spin no executor of their own."""

import time
from typing import Any

from rclpy.client import Client
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from tagmem_ros.errors import TagmemError


class Caller:
    def __init__(self, node: Node) -> None:
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)

    def call(self, client: Client, request: Any, timeout: float) -> Any:
        """Raises TagmemError if the service is not there, or does not answer, in time."""
        deadline = time.monotonic() + timeout
        if not client.wait_for_service(timeout):
            raise TagmemError(
                f"no service {client.srv_name} within {timeout:g} s; is the memory node running?"
            )
        future = client.call_async(request)
        # spin_until_future_complete gets slower with each use.
        while not future.done():
            if time.monotonic() > deadline:
                client.remove_pending_request(future)
                raise TagmemError(f"{client.srv_name} did not answer within {timeout:g} s")
            self._executor.spin_once(0.1)
        return future.result()
