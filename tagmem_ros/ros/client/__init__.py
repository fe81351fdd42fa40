"""The memory's services as plain Python calls. It needs only ROS, so a planner needs no venv."""

from tagmem_ros.errors import TagmemError
from tagmem_ros.ros.client.awaitable import AsyncMemoryClient
from tagmem_ros.ros.client.blocking import MemoryClient

__all__ = ["AsyncMemoryClient", "MemoryClient", "TagmemError"]
