"""Changes to a store, for commands that otherwise only read it."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from typing_extensions import Unpack

from tagmem_ros import remote
from tagmem_ros.memory import Action, Forgotten, Memory, Settings
from tagmem_ros.options import ForgetOptions

# An edit changes only what it is asked to, even if its settings are not those that the store was filled with.
_HANDS_OFF = {
    "places": "",
    "snapshots.quota_mb": 1e12,
    "snapshots.max_count": 0,
    "vlm.provider": "none",
    "privacy.keep_days": 0,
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
        return str(self._edit("name", name, instance=instance, room=room, surface=surface))

    def teach(self, name: str, *images: bytes) -> list[int]:
        return list(self._edit("teach", name, *(b64encode(image).decode() for image in images)))

    def retract(self, *entries: int) -> Forgotten:
        return Forgotten(*self._edit("retract", *entries))

    def record(self, *actions: Action) -> list[int]:
        return list(self._edit("record", *(action.model_dump_json() for action in actions)))

    def forget(self, **options: Unpack[ForgetOptions]) -> Forgotten:
        return Forgotten(*self._edit("forget", **options))

    def pause(self, paused: bool) -> None:
        self._edit("pause", paused)

    def keep_reply(self, reply: str) -> None:
        self._edit("keep_reply", reply)

    def _edit(self, edit: str, /, *arguments: Any, **options: Any) -> Any:
        if answered := remote.call(self._folder, edit, *arguments, **options):
            return answered[0]
        with Memory(settings=self._settings, create=False) as memory:
            return remote.EDITS[edit](memory, *arguments, **options)
