"""A gripper's joint state as picks and places that name nothing. The pictures tell what was moved."""

import math
import sys
from typing import NamedTuple

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from sensor_msgs.msg import JointState

from tagmem_ros.errors import TagmemError
from tagmem_ros.msg import ActionEvent
from tagmem_ros.ros.process import parameter, run_process, spin

SLIPPED = 0.3  # the confidence that an object which slipped out lies where the robot stands
PATIENCE = 10.0  # seconds until a joint that never shows up is reported


class GripChange(NamedTuple):
    verb: str
    stamp: float
    confidence: float = 1.0


class Grip:
    """Fingers that close, and stop short of each other, hold something. Widths run from 0 (closed) to 1."""

    def __init__(self, margin: float, settle: float) -> None:
        self._margin, self._settle = margin, settle
        self._width = self._since = math.nan  # where the fingers stand, and since when
        self._widest = 0.0  # since they last rested
        self._held: float | None = None  # the width of what they hold

    def follow(self, stamp: float, width: float) -> GripChange | None:
        if not (abs(width - self._width) <= self._margin / 2 and stamp >= self._since):
            self._width, self._since = width, stamp
        self._widest = max(self._widest, width)
        if self._held is not None and width > self._held + self._margin:
            self._held, self._widest = None, width
            return GripChange("place", stamp)
        if stamp - self._since < self._settle:
            return None
        has_closed, self._widest = self._widest - width > self._margin, width
        if width <= self._margin:
            held, self._held = self._held, None
            return None if held is None else GripChange("place", self._since, SLIPPED)
        if not has_closed:
            return None
        held, self._held = self._held, width
        return GripChange("pick", self._since) if held is None else None


class GripperAdapter(Node):  # type: ignore[misc]
    def __init__(self) -> None:
        """Raises TagmemError for a missing or bad parameter."""
        super().__init__("tagmem_gripper")
        self._joint = str(parameter(self, "joint", "", "The finger's joint in joint_states."))
        self._open = self._number("open", "Its position when fully open.")
        self._closed = self._number("closed", "Its position when closed on nothing.")
        margin = self._number("margin", "The share of its travel that is too small to count.", 0.05)
        settle = self._number("settle", "Seconds for which it must stand still to hold something.", 0.4)
        if not self._joint or self._open == self._closed or not 0 < margin < 0.5 or settle <= 0:
            raise TagmemError(
                "parameter: name the joint; open must differ from closed, "
                "margin lie between 0 and 0.5, and settle be above 0"
            )
        self._grip = Grip(margin, settle)
        self._events = self.create_publisher(ActionEvent, "tagmem/actions", 100)
        self._joints: set[str] = set()
        self.create_subscription(JointState, "joint_states", self._on_joints, qos_profile_sensor_data)
        self._complaint = self.create_timer(PATIENCE, self._complain)

    def _on_joints(self, state: JointState) -> None:
        positions = dict(zip(state.name, state.position, strict=False))
        self._joints.update(positions)
        if not math.isfinite(position := positions.get(self._joint, math.nan)):
            return
        stamp = (Time.from_msg(state.header.stamp).nanoseconds or self.get_clock().now().nanoseconds) / 1e9
        if change := self._grip.follow(stamp, (position - self._closed) / (self._open - self._closed)):
            event = ActionEvent(verb=change.verb, confidence=change.confidence)
            event.header.stamp = Time(seconds=change.stamp).to_msg()
            self._events.publish(event)

    def _complain(self) -> None:
        self._complaint.cancel()
        if self._joint not in self._joints:
            offered = ", ".join(sorted(self._joints)) or "none"
            self.get_logger().warning(f"joint_states has no joint {self._joint}. Its joints: {offered}")

    def _number(self, name: str, description: str, default: float | None = None) -> float:
        value = parameter(self, name, default, description)
        if not isinstance(value, int | float) or not math.isfinite(value):
            raise TagmemError(f"parameter: {name}: give a number. {description}")
        return float(value)


def main() -> int:
    return run_process("tagmem_gripper", lambda: spin(GripperAdapter()))


if __name__ == "__main__":
    sys.exit(main())
