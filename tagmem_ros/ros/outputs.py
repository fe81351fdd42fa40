"""What the node publishes."""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

from tagmem_ros.memory import Memory, Watch
from tagmem_ros.msg import Entry, Match
from tagmem_ros.ros import convert
from tagmem_ros.ros.activation import Activation
from tagmem_ros.ros.diagnostics import WARN, Diagnostics, status
from tagmem_ros.ros.events import QUIET_PUBLISHER
from tagmem_ros.ros.markers import markers

MAX_ENTRIES = 250  # in one tick
DIAGNOSTICS_PERIOD = 1.0  # seconds
MARKERS_PERIOD = 2.0  # seconds at least
MARKERS_SHARE = 0.05  # of the time, at most, goes into drawing

logger = logging.getLogger(__name__)


class Outputs:
    def __init__(self, node: Node) -> None:
        self._node = node
        # The executor would look at rclpy's handlers of QoS events before each service call.
        publisher = partial(node.create_publisher, event_callbacks=QUIET_PUBLISHER)
        self._entries = publisher(Entry, "~/entries", 1000)
        self._changes = publisher(Match, "~/changes", 1000)
        self._markers = publisher(MarkerArray, "~/markers", 1)
        self._statuses = publisher(DiagnosticArray, "/diagnostics", 10)
        self._painter = ThreadPoolExecutor(1, "tagmem markers")
        self._drawing: Future[None] | None = None
        self._watcher = ThreadPoolExecutor(1, "tagmem changes")
        self._watching: Future[None] | None = None
        self._memory: Memory | None = None
        self._diagnostics: Diagnostics | None = None
        self._last_entry = 0
        self._next_check = self._next_drawing = 0.0

    def start(self, activation: Activation) -> None:
        self._memory, self._diagnostics = activation.memory, Diagnostics(self._node, activation)
        self._last_entry = activation.memory.archive.last_entry()
        self._watch = activation.memory.changes()

    def stop(self) -> None:
        """After this, the memory may be closed."""
        self._memory = self._diagnostics = None
        wait([each for each in (self._drawing, self._watching) if each])

    def publish(self) -> None:
        if time.monotonic() >= self._next_check:
            self._next_check = time.monotonic() + DIAGNOSTICS_PERIOD
            self._publish_statuses(
                list(self._diagnostics.check()) if self._diagnostics else [status("node", WARN, "not active")]
            )
        if self._memory:
            self._publish_entries(self._memory)
            if self._watching is None or self._watching.done():
                self._follow_changes(self._memory)
            is_free = self._drawing is None or self._drawing.done()
            if is_free and time.monotonic() >= self._next_drawing and self._markers.get_subscription_count():
                self._drawing = self._painter.submit(self._publish_markers, self._memory)

    def _publish_statuses(self, statuses: list[DiagnosticStatus]) -> None:
        name = self._node.get_fully_qualified_name()
        for each in statuses:
            each.name, each.hardware_id = f"{name.lstrip('/')}: {each.name}", name
        message = DiagnosticArray(status=statuses)
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._statuses.publish(message)

    def _publish_entries(self, memory: Memory) -> None:
        if not self._entries.get_subscription_count():
            self._last_entry = memory.archive.last_entry()
            return
        for entry in memory.archive.entries_after(self._last_entry, MAX_ENTRIES):
            self._entries.publish(convert.entry(entry))
            self._last_entry = entry.id

    def _follow_changes(self, memory: Memory) -> None:
        """While nobody listens, the watch starts afresh at each tick, and so reads no object."""
        fresh = memory.changes()
        if self._changes.get_subscription_count():
            self._watching = self._watcher.submit(
                self._publish_changes, self._watch, memory.settings.frames.map
            )
        else:
            self._watch = fresh

    def _publish_changes(self, watch: Watch, frame: str) -> None:
        try:
            for change in watch.wait(0):
                self._changes.publish(convert.match(change, frame))
        except Exception:
            if self._node.context.ok():
                logger.exception("the changes could not be published")

    def _publish_markers(self, memory: Memory) -> None:
        started = time.monotonic()
        try:
            places, frame = memory.places(), memory.settings.frames.map
            self._markers.publish(markers(places, memory.inventory(), frame))
        except Exception:
            if self._node.context.ok():
                logger.exception("the markers could not be drawn")
        self._next_drawing = started + max(MARKERS_PERIOD, (time.monotonic() - started) / MARKERS_SHARE)
