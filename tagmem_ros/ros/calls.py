"""Blocking service calls, for programs that spin no executor of their own."""

import time
from typing import Any

from rclpy.client import Client
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from tagmem_ros.errors import TagmemError

RESEND = 3.0  # seconds


class Caller:
    """For requests that may be repeated: DDS drops the reply to a client that the server has not yet met."""

    def __init__(self, node: Node) -> None:
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._answered: set[Client] = set()

    def call(self, client: Client, request: Any, timeout: float) -> Any:
        """Raises TagmemError if the service is not there, or does not answer, in time."""
        deadline = time.monotonic() + timeout
        if not client.wait_for_service(timeout):
            raise TagmemError(
                f"no service {client.srv_name} within {timeout:g} s; is the memory node running?"
            )
        sent, resend = [client.call_async(request)], time.monotonic() + RESEND
        try:
            # spin_until_future_complete gets slower with each use.
            while not (done := [future for future in sent if future.done()]):
                if time.monotonic() > deadline:
                    raise TagmemError(f"{client.srv_name} did not answer within {timeout:g} s")
                if client not in self._answered and time.monotonic() > resend:
                    sent.append(client.call_async(request))
                    resend += RESEND * len(sent)
                self._executor.spin_once(0.1)
        finally:
            for future in (each for each in sent if not each.done()):
                client.remove_pending_request(future)
        self._answered.add(client)
        return done[0].result()
