"""ROS nodes for measurements: on this machine alone, and apart from any robot or other measurement on it."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import rclpy
from rclpy.client import Client
from rclpy.context import Context
from rclpy.node import Node

from tagmem_ros.errors import TagmemError
from tagmem_ros.files import write_yaml
from tagmem_ros.memory import Settings

Process = subprocess.Popen[bytes]


def _isolation() -> dict[str, str]:
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(20 + os.getpid() % 80)}


@contextmanager
def own_node(name: str) -> Iterator[Node]:
    """A node in this process."""
    os.environ.update(_isolation())
    context = Context()
    rclpy.init(args=[], context=context, signal_handler_options=rclpy.SignalHandlerOptions.NO)
    node = Node(name, context=context)
    try:
        yield node
    finally:
        node.destroy_node()
        context.try_shutdown()


@contextmanager
def child(module: str, *arguments: str, folder: Path | None = None) -> Iterator[Process]:
    """Run a module's nodes in another process, for as long as the block lasts."""
    command = [sys.executable, "-m", module, *arguments]
    with subprocess.Popen(command, cwd=folder, env=os.environ | _isolation()) as process:
        try:
            yield process
        finally:
            process.terminate()


def memory_node(
    name: str, folder: Path, settings: Settings, *, sim_time: bool = False
) -> AbstractContextManager[Process]:
    settings = settings.updated({"db": str(folder.resolve()), "autostart": True})
    values = settings.model_dump(mode="json")
    values["fleet"]["url"] = settings.fleet.url.get_secret_value()
    write_yaml(folder / "settings.yaml", values)
    arguments = ["--ros-args", "--log-level", "warn", "-r", f"__node:={name}"]
    arguments += ["-p", f"use_sim_time:={sim_time}", "-p", "config:=settings.yaml"]
    return child("tagmem_ros.ros.node", *arguments, folder=folder)


def await_service(client: Client, server: Process) -> None:
    while not client.wait_for_service(0.1):
        if server.poll() is not None:
            raise TagmemError(f"the node that offers {client.srv_name} ended with status {server.returncode}")
