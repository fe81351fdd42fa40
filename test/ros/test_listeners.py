"""Faults of DDS and other releases of rclpy, as far as changing parts of this one can stand in for them."""

import warnings
from contextlib import closing

import pytest
from rclpy.impl import implementation_singleton
from rclpy.qos import QoSProfile
from std_msgs.msg import String
from std_srvs.srv import Trigger

from tagmem_ros.ros.listeners import Server, Subscriber


class Changed:
    def WaitSet(self, context):  # noqa: N802
        raise NotImplementedError


@pytest.mark.parametrize("private", [object(), Changed()], ids=["missing", "changed"])
def test_without_the_private_wait_set_messages_are_still_taken(robot, monkeypatch, private):
    monkeypatch.setattr(implementation_singleton, "rclpy_implementation", private)
    heard = []
    with closing(Subscriber(robot.node, String, "words", heard.append, QoSProfile(depth=10))):
        publisher = robot.publisher(String, "words")
        robot.wait_until(lambda: publisher.publish(String(data="hello")) or heard)
    assert heard[0].data == "hello"


def test_a_reply_that_dds_drops_is_sent_again_and_its_work_is_done_once(robot, monkeypatch):
    service, requests, tries = implementation_singleton.rclpy_implementation.Service, [], []
    send = service.service_send_response

    def drop_the_first(*reply):
        tries.append(reply)
        if len(tries) == 1:
            return warnings.warn("failed to send response (timeout)", RuntimeWarning, stacklevel=2)
        return send(*reply)

    def reply_to(request):
        requests.append(request)
        return Trigger.Response(success=True)

    monkeypatch.setattr(service, "service_send_response", drop_the_first)
    with closing(Server(robot.node, Trigger, "work", reply_to, 1)):
        client = robot.node.create_client(Trigger, "work")
        robot.wait_until(client.service_is_ready)
        robot.wait_until((call := client.call_async(Trigger.Request())).done)
    assert (call.result().success, len(requests), len(tries)) == (True, 1, 2)
