"""This project's memory as a robot has it: a memory node in its own process, a replay, and service calls."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

from tagmem_ros.srv import Flush

from bag_tools.messages import Message
from bag_tools.private_ros import await_service, memory_node, own_node
from bag_tools.replay import Player
from bag_tools.strategies.base import Reply, Setup
from bag_tools.strategies.tagmem import Tagmem
from tagmem_ros.errors import TagmemError
from tagmem_ros.files import write_yaml
from tagmem_ros.memory import Memory, Settings
from tagmem_ros.ros import convert
from tagmem_ros.sensors import decode, topics
from tagmem_ros.vlm.provider import UnavailableError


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
        name = f"tagmem_{os.getpid()}"
        process = self._resources.enter_context(
            memory_node(name, self.setup.folder, self._node_settings(), sim_time=True)
        )
        node = self._resources.enter_context(own_node("tagmem_replay"))
        await_service(node.create_client(Flush, f"{name}/flush"), process)
        self._player = Player(node, self.setup.topics, name)
        self._resources.callback(self._player.memory.close)
        settings = self.setup.settings.updated({"places": ""})
        return self._resources.enter_context(Memory(self.setup.folder, settings, readonly=True))

    def _node_settings(self) -> Settings:
        cameras = topics.cameras(self.setup.topics, self.setup.settings.topics)
        path = next((topic for topic, kind in self.setup.topics.items() if kind == topics.PATH), "")
        settings = self.setup.settings.updated({"topics.cameras": cameras, "topics.trajectory": path})
        if settings.places or not self.setup.places:
            return settings
        places = self.setup.folder / "places.yaml"
        write_yaml(places, self.setup.places.model_dump(mode="json"))
        return settings.updated({"places": str(places)})

    def watch(self, messages: Iterable[Message]) -> None:
        self._player.play(messages, self._rate)
        pending = float("inf")
        while 0 < (reply := self._player.flush("indexed")).pending < pending:
            pending = reply.pending
        if unindexed := self.memory.health().unindexed:
            raise UnavailableError(f"the node left {unindexed} snapshots unindexed; see its log")

    def find(self, query: str) -> Reply:
        try:
            reply = self._player.memory.find(query, omit_images=True)
        except TagmemError as error:
            return Reply("error", message=str(error))
        return self._reply(convert.STATUSES[reply.status], reply.message, reply.matches, reply.alternatives)

    def progress(self, query: str) -> Reply:
        try:
            reply = self._player.memory.progress(query)
        except TagmemError as error:
            return Reply("error", message=str(error))
        return self._tasks(reply.message, reply.tasks)

    def _item(self, match: Any) -> dict[str, Any]:
        return super()._item(match) | (
            {"position": decode.point(match.position)} if match.has_position else {}
        )

    def close(self) -> None:
        self._resources.close()
