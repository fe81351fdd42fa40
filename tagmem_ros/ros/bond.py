"""The node's half of a bond: the heartbeat by which Nav2's lifecycle manager knows that it is alive.

The manager's half is not listened to. Nav2's own servers carry on without it too, and the topic has twenty
messages a second for each of them.
"""

from uuid import uuid4

from rclpy.duration import Duration
from rclpy.node import Node

try:
    from bond.msg import Status
except ImportError:
    Status = None

PERIOD, TIMEOUT = 0.25, 4.0  # seconds; the other side only shows them, and has its own timeout
FAREWELL = Duration(seconds=0.5)


class Bond:
    """Call `beat` from the executor each PERIOD, so that a node which no longer answers counts as dead."""

    def __init__(self, node: Node, *, is_expected: bool) -> None:
        self._node = node
        self._instance = str(uuid4())
        self._publisher = node.create_publisher(Status, "bond", 5) if Status else None
        if is_expected and not Status:
            node.get_logger().warning("Nav2's lifecycle manager needs a bond: install the ROS package bond")

    def beat(self) -> None:
        self._publish(active=True)

    def close(self) -> None:
        if not self._publisher:
            return
        if self._node.context.ok():  # after a signal, silence must do
            self._publish(active=False)
            self._publisher.wait_for_all_acked(FAREWELL)
        self._node.destroy_publisher(self._publisher)

    def _publish(self, *, active: bool) -> None:
        if self._publisher:
            status = Status(id=self._node.get_name(), instance_id=self._instance, active=active)
            status.header.stamp = self._node.get_clock().now().to_msg()
            status.heartbeat_period, status.heartbeat_timeout = PERIOD, TIMEOUT
            self._publisher.publish(status)
