"""Memory's calls that write, made through a node by a program that is no node."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import rclpy
from rclpy.context import Context

from tagmem_ros.msg import ActionEvent
from tagmem_ros.ros import convert
from tagmem_ros.ros.address import Address
from tagmem_ros.ros.calls import Caller
from tagmem_ros.ros.client import MemoryClient
from tagmem_ros.srv import Places
from tagmem_ros.store.forget import Forgotten
from tagmem_ros.store.records import Action

PATIENCE = 20.0  # seconds


class RemoteMemory:
    def __init__(self, client: MemoryClient) -> None:
        self._client = client

    def name(self, name: str, *, instance: str = "", room: str = "", surface: str = "") -> str:
        return str(self._client.name(name, instance=instance, room=room, surface=surface).message)

    def retract(self, *entries: int) -> Forgotten:
        reply = self._client.retract(*entries)
        return Forgotten(reply.entries, reply.snapshots)

    def record(self, *actions: Action) -> list[int]:
        """Their `pose` and `source` are the node's to fill in."""
        return self._client.record(*map(_event, actions))


@contextmanager
def remote_memory(address: Address) -> Iterator[RemoteMemory]:
    """Raises TagmemError if the node does not answer."""
    context, signals = Context(), rclpy.SignalHandlerOptions.NO
    rclpy.init(args=[], context=context, domain_id=address.domain, signal_handler_options=signals)
    try:
        node = rclpy.create_node(f"_tagmem_remote_{os.getpid()}", context=context, enable_rosout=False)
        with MemoryClient(node, address.node, patience=PATIENCE) as client:
            # DDS may drop the first reply to a newcomer. Unlike a write, this call can be repeated.
            places = node.create_client(Places, f"{address.node}/places")
            Caller(node).call(places, Places.Request(), PATIENCE)
            yield RemoteMemory(client)
    finally:
        context.try_shutdown()


def _event(action: Action) -> ActionEvent:
    words = {"id", "verb", "object", "instance", "surface", "room", "actor", "text"}
    event = ActionEvent(**action.model_dump(include=words), confidence=float(action.confidence))
    event.header.stamp, event.status = convert.time(action.stamp), getattr(ActionEvent, action.status.upper())
    if action.position:
        event.has_position, event.position = True, convert.point(*action.position)
    return event
