"""Releases of rclpy other than the one at hand, as far as hiding parts of this one can stand in for them."""

import runpy
import sys

import pytest
import rclpy.event_handler
from rclpy.impl import implementation_singleton
from rclpy.qos import QoSProfile
from std_msgs.msg import String

from tagmem_ros.ros import events
from tagmem_ros.ros.subscription import ThreadedSubscription


class Changed:
    def WaitSet(self, context):  # noqa: N802
        raise NotImplementedError


@pytest.mark.parametrize("private", [object(), Changed()], ids=["missing", "changed"])
def test_without_the_private_wait_set_the_executor_takes_the_messages(robot, monkeypatch, private):
    monkeypatch.setattr(implementation_singleton, "rclpy_implementation", private)
    heard = []
    subscription = ThreadedSubscription(robot.node, String, "words", heard.append, QoSProfile(depth=10))
    publisher = robot.publisher(String, "words")
    robot.wait_until(lambda: publisher.publish(String(data="hello")) or heard)
    subscription.close()
    assert heard[0].data == "hello"


def test_event_callbacks_are_found_where_humble_has_them(monkeypatch):
    monkeypatch.setitem(sys.modules, "rclpy.qos_event", rclpy.event_handler)
    monkeypatch.setitem(sys.modules, "rclpy.event_handler", None)
    assert type(runpy.run_path(events.__file__)["QUIET_PUBLISHER"]) is type(events.QUIET_PUBLISHER)
