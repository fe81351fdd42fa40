"""Releases of rclpy other than the one at hand, as far as hiding parts of this one can stand in for them."""

import pytest
from rclpy.impl import implementation_singleton
from rclpy.qos import QoSProfile
from std_msgs.msg import String

from tagmem_ros.ros.listeners import Subscriber


class Changed:
    def WaitSet(self, context):  # noqa: N802
        raise NotImplementedError


@pytest.mark.parametrize("private", [object(), Changed()], ids=["missing", "changed"])
def test_without_the_private_wait_set_messages_are_still_taken(robot, monkeypatch, private):
    monkeypatch.setattr(implementation_singleton, "rclpy_implementation", private)
    heard = []
    subscription = Subscriber(robot.node, String, "words", heard.append, QoSProfile(depth=10))
    publisher = robot.publisher(String, "words")
    robot.wait_until(lambda: publisher.publish(String(data="hello")) or heard)
    subscription.close()
    assert heard[0].data == "hello"
