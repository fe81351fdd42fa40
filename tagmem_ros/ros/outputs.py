"""What the node publishes."""

from rclpy.node import Node

from tagmem_ros.msg import Entry
from tagmem_ros.ros import convert
from tagmem_ros.ros.session import Session

MAX_ENTRIES = 250  # in one tick


class Outputs:
    def __init__(self, node: Node) -> None:
        self._entries = node.create_publisher(Entry, "~/entries", 1000)
        self._last_entry = 0

    def start(self, session: Session) -> None:
        self._last_entry = session.memory.beliefs.entries.last_id()

    def publish(self, session: Session) -> None:
        entries = session.memory.beliefs.entries
        if not self._entries.get_subscription_count():
            self._last_entry = entries.last_id()
        for entry in entries.after(self._last_entry, MAX_ENTRIES):
            self._entries.publish(convert.entry(entry))
            self._last_entry = entry.id
