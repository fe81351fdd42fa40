"""The first hour on a robot that publishes only a camera, TF, Nav2's status and a gripper's joint."""

import math
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import pytest
from action_msgs.msg import GoalStatus, GoalStatusArray
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_action_status_default, qos_profile_sensor_data
from ruamel.yaml import YAML
from sensor_msgs.msg import CompressedImage, JointState
from std_msgs.msg import String
from story import scene
from tagmem_ros.msg import ActionEvent, Entry
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

CONFIG = Path(__file__).parents[2] / "config"
OWN_TF = ("-r", "/tf:=tf", "-r", "/tf_static:=tf_static")


def link(parent, child, x=0.0, yaw=0.0):
    stamped = TransformStamped(child_frame_id=child)
    stamped.header.frame_id, stamped.transform.translation.x = parent, x
    stamped.transform.rotation.z, stamped.transform.rotation.w = math.sin(yaw / 2), math.cos(yaw / 2)
    return stamped


@pytest.fixture(scope="module")
def robot(shared_robot):
    """It stands in the kitchen of the sample places file, and faces the counter."""
    robot, node = shared_robot, shared_robot.node
    robot.places = robot.folder / "places.yaml"
    robot.places.write_text((CONFIG / "places.yaml").read_text())
    robot.start("tagmem_ros.ros.adapters.nav2")
    robot.start("tagmem_ros.ros.adapters.gripper", {"joint": "finger", "open": 0, "closed": 0.8})
    robot.start_memory({"places": robot.places, "topics.cameras": "[head/compressed, wrist]"}, OWN_TF)
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    robot.publisher(TFMessage, "tf_static", latched).publish(TFMessage(transforms=[link("map", "odom", 1.0)]))
    tf = robot.publisher(TFMessage, "tf")

    def localise():
        base = link("odom", "base_link", 0.2, math.pi)
        base.header.stamp = node.get_clock().now().to_msg()
        tf.publish(TFMessage(transforms=[base]))

    node.create_timer(0.05, localise)
    robot.entries = robot.collect(Entry, "tagmem/entries")
    robot.wait_until(lambda: node.count_publishers("tagmem/actions") == 2)
    robot.wait_until(
        lambda: robot.call("flush", topics=["tf", "tf_static"], counts=[1, 1], timeout=0.1).success
    )
    return robot


def reported(robot, *verbs):
    return [(entry.verb, entry.room, entry.surface) for entry in robot.entries if entry.verb in verbs]


def test_each_goal_that_nav2_reaches_from_now_on_is_one_arrival(robot):
    def goal(number, status):
        told = GoalStatus(status=status)
        told.goal_info.goal_id.uuid = list(uuid.UUID(int=number).bytes)
        return told

    events = robot.collect(ActionEvent, "tagmem/actions")
    nav2 = robot.publisher(
        GoalStatusArray, "navigate_to_pose/_action/status", qos_profile_action_status_default
    )
    goals = [goal(1, GoalStatus.STATUS_SUCCEEDED), goal(2, GoalStatus.STATUS_ABORTED)]
    nav2.publish(GoalStatusArray(status_list=[*goals, goal(3, GoalStatus.STATUS_EXECUTING)]))
    robot.wait_until(lambda: "navigate_to_pose" in robot.log)
    for number in (3, 4):
        goals.append(goal(number, GoalStatus.STATUS_SUCCEEDED))
        nav2.publish(GoalStatusArray(status_list=goals))
        robot.wait_until(lambda count=number - 2: len(events) >= count)
    assert [uuid.UUID(event.id).int for event in events] == [3, 4]

    def is_heard():  # the adapter may have found this test before it found the memory
        goals.append(goal(len(goals) + 1, GoalStatus.STATUS_SUCCEEDED))
        nav2.publish(GoalStatusArray(status_list=goals))
        return reported(robot, "navigate")

    robot.wait_until(is_heard)
    assert set(reported(robot, "navigate")) == {("navigate", "kitchen", "counter")}


def test_a_gripper_that_closes_on_something_and_opens_picks_and_places(robot):
    joints = robot.publisher(JointState, "joint_states", qos_profile_sensor_data)

    def hold(position):
        until = time.monotonic() + 0.6  # longer than the fingers take to settle

        def is_over():
            joints.publish(JointState(name=["wheel", "finger"], position=[9.0, position]))
            return time.monotonic() > until

        robot.wait_until(is_over)

    def is_heard():  # the first grasps are lost if the adapter has yet to find this test, or the memory
        for position in (0.0, 0.5, 0.0):
            hold(position)
        told = reported(robot, "pick", "place")
        return told[-2:] == [("pick", "kitchen", "counter"), ("place", "kitchen", "counter")]

    robot.wait_until(is_heard)


def test_a_surface_marked_from_tf_reaches_the_running_node_and_rviz(robot, tagmem):
    displays = YAML(typ="safe").load(CONFIG / "tagmem.rviz")["Visualization Manager"]["Displays"]
    (topic,) = (display["Topic"]["Value"] for display in displays if display["Class"].endswith("MarkerArray"))
    pictures = robot.collect(MarkerArray, topic)
    robot.call("record", events=[ActionEvent(verb="see", object="mug", surface="coffee table")])

    where = ("--places", robot.places, "--namespace", robot.namespace, "--timeout", 60)
    with ThreadPoolExecutor() as shell:
        marking = shell.submit(tagmem, "places", "mark", "surface", "sink", "--ahead", 1, *where)
        robot.wait_until(marking.done)
    status, printed, _ = marking.result()
    assert (status, printed.splitlines()[-1]) == (0, "surface  sink in the kitchen at 0.20, 0.00")

    robot.wait_until(lambda: pictures and "sink" in [marker.text for marker in pictures[-1].markers])
    markers = pictures[-1].markers
    labels = {marker.text: (marker.ns, marker.pose.position.x) for marker in markers}
    assert [labels[name] for name in ("living room", "sink", "mug")] == [
        ("rooms", 6),
        ("surfaces", 0.2),
        ("reported", 6),
    ]
    assert markers[0].action == Marker.DELETEALL
    assert len({marker.id for marker in markers}) == len(markers)
    assert {marker.header.frame_id for marker in markers} == {"map"}


def test_diagnostics_say_what_is_wrong_and_why(robot):
    reports = robot.collect(DiagnosticArray, "/diagnostics")
    camera = robot.publisher(CompressedImage, "head/compressed")
    robot.node.create_publisher(String, "tagmem/utterances", qos_profile_sensor_data)
    camera.publish(CompressedImage(format="jpeg", data=cv2.imencode(".jpg", scene(1))[1].tobytes()))
    camera.publish(CompressedImage(format="jpeg"))
    robot.call("flush", topics=["head/compressed"], counts=[2])

    def report_on(part, words):
        def matching():
            name = f"{robot.namespace[1:]}/tagmem: {part}"
            return [s for report in reports for s in report.status if s.name == name and words in s.message]

        robot.wait_until(matching)
        return matching()[-1]

    problems = {
        "wrist": "nobody publishes it",
        "head/compressed": "its publisher, test, sends nothing",
        "tagmem/utterances": "a publisher is best-effort",
    }
    for topic, cause in problems.items():
        assert report_on(f"{robot.namespace}/{topic}", cause).level == DiagnosticStatus.WARN
    assert report_on(f"{robot.namespace}/tf", "receiving").level == DiagnosticStatus.OK
    assert {pair.key: pair.value for pair in report_on("snapshots", "keeping").values}["room"] == "kitchen"
    assert "free_mb" in [pair.key for pair in report_on("store", "writing").values]
    assert report_on("vlm", "no picture leaves the robot").level == DiagnosticStatus.OK
