"""Changes to a store, for commands that otherwise only read it."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Action, Memory
from tagmem_ros.ros.address import Address, address_of
from tagmem_ros.settings import Settings
from tagmem_ros.store.forget import Forgotten

if TYPE_CHECKING:
    from tagmem_ros.ros.remote import RemoteMemory

# An edit changes only what it is asked to, even if its settings are not those that the store was filled with.
_HANDS_OFF = {
    "places": "",
    "snapshots.quota_mb": 1e12,
    "snapshots.max_count": 0,
    "vlm.provider": "none",
    "robot": "",
    "fleet.url": "",
}


class Edits:
    """Each goes through the node that holds the store. With no such node, it holds the store for a moment.

    The methods are Memory's. Each raises TagmemError if it is refused, or if the store's holder is no node.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings.updated(_HANDS_OFF)
        self._folder = Path(settings.db).expanduser()

    def name(self, name: str, *, instance: str = "", room: str = "", surface: str = "") -> str:
        with self._writer() as memory:
            return memory.name(name, instance=instance, room=room, surface=surface)

    def retract(self, *entries: int) -> Forgotten:
        with self._writer() as memory:
            return memory.retract(*entries)

    def record(self, *actions: Action) -> list[int]:
        with self._writer() as memory:
            return memory.record(*actions)

    def _writer(self) -> AbstractContextManager["Memory | RemoteMemory"]:
        address = address_of(self._folder)
        return _remote(address) if address else Memory(settings=self._settings, create=False)


def _remote(address: Address) -> AbstractContextManager["RemoteMemory"]:
    try:
        from tagmem_ros.ros.remote import remote_memory
    except ImportError as error:
        raise TagmemError(
            f"the node {address.node} holds the store, and reaching it needs ROS to be sourced: {error}"
        ) from None
    return remote_memory(address)
