"""What the node publishes about its memory, from threads of its own."""

import time
from contextlib import ExitStack

from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

from tagmem_ros.memory import Memory
from tagmem_ros.msg import Entry, Match
from tagmem_ros.ros import convert
from tagmem_ros.ros.markers import markers
from tagmem_ros.runner import Runner

MAX_ENTRIES = 250  # at a time, so that subscribers keep up
MARKERS_PERIOD = 2.0  # seconds at least
MARKERS_SHARE = 0.05  # of the time, at most, goes into drawing


class Outputs:
    """A topic costs nothing while nobody listens to it."""

    def __init__(self, node: Node) -> None:
        self._entries = node.create_publisher(Entry, "~/entries", 1000)
        self._changes = node.create_publisher(Match, "~/changes", 1000)
        self._markers = node.create_publisher(MarkerArray, "~/markers", 1)

    def start(self, memory: Memory, until: ExitStack) -> None:
        self._memory, self._frame = memory, memory.settings.frames.map
        self._last_entry, self._watch, self._next_drawing = memory.archive.last_entry(), memory.changes(), 0.0
        until.callback(Runner("entries", self._publish_entries).stop)
        until.callback(Runner("changes", self._publish_changes).stop)
        until.callback(Runner("markers", self._publish_markers, share=MARKERS_SHARE).stop)

    def _publish_entries(self, _: bool) -> bool:
        last = self._memory.archive.last_entry()
        if not self._entries.get_subscription_count():
            self._last_entry = last
            return False
        for entry in self._memory.archive.entries_after(self._last_entry, MAX_ENTRIES):
            self._entries.publish(convert.entry(entry))
            self._last_entry = entry.id
        return False

    def _publish_changes(self, _: bool) -> bool:
        fresh = self._memory.changes()  # before the count, so that a new subscriber misses nothing
        if not self._changes.get_subscription_count():
            self._watch = fresh
            return False
        for change in self._watch.wait(0):
            self._changes.publish(convert.message(Match, change, self._frame))
        return False

    def _publish_markers(self, _: bool) -> bool:
        if time.monotonic() < self._next_drawing or not self._markers.get_subscription_count():
            return False
        self._next_drawing = time.monotonic() + MARKERS_PERIOD
        self._markers.publish(markers(self._memory.places(), self._memory.inventory(), self._frame))
        return True
