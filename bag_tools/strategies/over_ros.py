"""This project's memory as a robot has it: a memory node in its own process, a replay, and service calls."""

import os
import subprocess
import sys
from collections.abc import Iterable
from contextlib import ExitStack

import rclpy
import yaml
from rclpy.context import Context
from rclpy.node import Node
from tagmem_ros.srv import Find, Flush, Progress

from bag_tools.messages import Message
from bag_tools.replay import PATIENCE, Player
from bag_tools.strategies.base import Reply, Setup
from bag_tools.strategies.tagmem import Tagmem
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory
from tagmem_ros.models.provider import UnavailableError
from tagmem_ros.ros import convert
from tagmem_ros.write.topics import IMAGES


class TagmemOverRos(Tagmem):
    """The store is also opened for reading, but only to report what was stored and retrieved."""

    def __init__(self, setup: Setup, rate: float = 0.0) -> None:
        self._rate = rate
        self._resources = ExitStack()
        try:
            super().__init__(setup)
        except BaseException:
            self._resources.close()
            raise

    def _open(self) -> Memory:
        # On this machine alone, and apart from any robot or other evaluation on it.
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        domain = 20 + os.getpid() % 80
        self._name = f"tagmem_{os.getpid()}"
        self._start_node(domain)
        context = Context()
        rclpy.init(
            args=[], context=context, domain_id=domain, signal_handler_options=rclpy.SignalHandlerOptions.NO
        )
        self._resources.callback(context.try_shutdown)
        self._node = Node("tagmem_replay", context=context)
        self._resources.callback(self._node.destroy_node)
        self._find = self._node.create_client(Find, f"{self._name}/find")
        self._progress = self._node.create_client(Progress, f"{self._name}/progress")
        while not (self._find.wait_for_service(0.1) and self._progress.wait_for_service(0.1)):
            if self._process.poll() is not None:
                raise TagmemError(f"the memory node ended with status {self._process.returncode}")
        self._player = Player(self._node, self.setup.topics, self._name)
        settings = self.setup.settings.updated({"places": ""})
        return self._resources.enter_context(Memory(self.setup.folder, settings, readonly=True))

    def _start_node(self, domain: int) -> None:
        folder, settings = self.setup.folder, self.setup.settings
        cameras = [topic for topic, kind in self.setup.topics.items() if kind in IMAGES]
        settings = settings.updated({"db": str(folder), "autostart": True, "topics.cameras": cameras})
        if self.setup.places:
            (folder / "places.yaml").write_text(yaml.safe_dump(self.setup.places.model_dump(mode="json")))
            settings = settings.updated({"places": str(folder / "places.yaml")})
        (folder / "settings.yaml").write_text(yaml.safe_dump(settings.model_dump(mode="json")))
        command = [sys.executable, "-m", "tagmem_ros.ros.node", "--ros-args", "--log-level", "warn"]
        command += ["-r", f"__node:={self._name}", "-p", "use_sim_time:=true", "-p", "config:=settings.yaml"]
        self._process = subprocess.Popen(command, cwd=folder, env=os.environ | {"ROS_DOMAIN_ID": str(domain)})
        self._resources.callback(self._process.wait)
        self._resources.callback(self._process.terminate)

    def watch(self, messages: Iterable[Message]) -> None:
        self._player.play(messages, self._rate)
        pending = float("inf")
        while 0 < (reply := self._player.flush(Flush.Request.INDEXED)).pending < pending:
            pending = reply.pending
        if unindexed := self.memory.vision.pending():
            raise UnavailableError(f"the node left {unindexed} snapshots unindexed; see its log")

    def find(self, query: str) -> Reply:
        reply = self._player.caller.call(self._find, Find.Request(query=query, omit_images=True), PATIENCE)
        return self._reply(convert.STATUSES[reply.status], reply.message, reply.matches, reply.alternatives)

    def progress(self, query: str) -> Reply:
        reply = self._player.caller.call(self._progress, Progress.Request(query=query), PATIENCE)
        return (
            self._tasks(reply.message, reply.tasks)
            if reply.success
            else Reply("error", message=reply.message)
        )

    def close(self) -> None:
        self._resources.close()
