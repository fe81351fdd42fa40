"""Nav2's goal status as arrivals. A status tells no destination: that comes from the pose and the places."""

import sys
from uuid import UUID

from action_msgs.msg import GoalStatus, GoalStatusArray
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.qos import qos_profile_action_status_default

from tagmem_ros.msg import ActionEvent
from tagmem_ros.ros.process import run_process, spin

ACTIONS = ["navigate_to_pose", "navigate_through_poses"]


class Nav2Adapter(Node):  # type: ignore[misc]
    """Only successes are reported, since Nav2 aborts each goal that a newer one replaces."""

    def __init__(self) -> None:
        super().__init__("tagmem_nav2")
        about = ParameterDescriptor(description="The actions whose success is an arrival.", read_only=True)
        self._events = self.create_publisher(ActionEvent, "tagmem/actions", 100)
        self._reached: dict[str, set[UUID]] = {}
        for action in self.declare_parameter("actions", ACTIONS, about).value:
            self._follow(action)

    def _follow(self, action: str) -> None:
        self.create_subscription(
            GoalStatusArray,
            f"{action}/_action/status",
            lambda statuses: self._on_statuses(action, statuses),
            qos_profile_action_status_default,
        )

    def _on_statuses(self, action: str, statuses: GoalStatusArray) -> None:
        reached = {
            UUID(bytes=bytes(goal.goal_info.goal_id.uuid))
            for goal in statuses.status_list
            if goal.status == GoalStatus.STATUS_SUCCEEDED
        }
        if action not in self._reached:
            self.get_logger().info(f"following the goals of {action}")
        # Finished goals stay listed for minutes, so those in the first message are from before our time.
        for goal in reached - self._reached.get(action, reached):
            self._events.publish(ActionEvent(id=str(goal), verb="navigate"))
        self._reached[action] = reached


def main() -> int:
    return run_process("tagmem_nav2", lambda: spin(Nav2Adapter()))


if __name__ == "__main__":
    sys.exit(main())
