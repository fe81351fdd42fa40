"""An episode's parts as a rosbag."""

from pathlib import Path

from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import StoragePlugin, Writer

from bag_tools.description import Description
from bag_tools.messages import TYPES
from bag_tools.parts import Parts
from tagmem_ros.errors import TagmemError

_NEVER = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST, 1, QosReliability.RELIABLE, QosDurability.TRANSIENT_LOCAL,
    _NEVER, _NEVER, QosLiveliness.AUTOMATIC, _NEVER, False,
)  # fmt: skip


def pack(episode: Path, bag: Path, *, storage: str = "mcap") -> None:
    """Write `bag`, a new folder, with mcap or sqlite3 storage. Raises TagmemError for a bad part."""
    if not episode.exists():
        raise TagmemError(f"{episode}: no such episode")
    if bag.exists():
        raise TagmemError(f"{bag} exists already; choose another name for the bag")
    parts = Parts(episode, Description.of(episode))
    with Writer(bag, version=8, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        connections = {
            topic: writer.add_connection(
                topic, kind, typestore=TYPES, offered_qos_profiles=[_LATCHED] if topic == "/tf_static" else []
            )
            for topic, kind in parts.topics.items()
        }
        for message in parts.read(parts.topics):
            writer.write(
                connections[message.topic], message.time, TYPES.serialize_cdr(message.data, message.type)
            )
