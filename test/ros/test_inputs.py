"""What the node listens to, among publishers as they come."""

import time

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from recorded import act, actions, drive, frames, ingest, say, snapshots, write
from sensor_msgs.msg import CompressedImage, Image
from tagmem_ros.msg import ActionEvent
from tf2_msgs.msg import TFMessage

from tagmem_ros.memory import Memory


def static(parent, child, x):
    link = TransformStamped(child_frame_id=child)
    link.header.frame_id, link.transform.translation.x = parent, x
    return TFMessage(transforms=[link])


def test_the_right_topics_are_heard_and_a_lossy_one_is_named(robot):
    node = robot.node
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    node.create_publisher(TFMessage, "tf_static", latched).publish(static("map", "odom", 1.0))
    volatile = node.create_publisher(TFMessage, "tf_static", 1)
    node.create_subscription(CompressedImage, "head/image_raw/compressed", lambda _: None, 1)
    camera = node.create_publisher(Image, "head/image_raw", qos_profile_sensor_data)
    for topic in ("tf", "other/tf"):
        node.create_publisher(TFMessage, topic, 1)
    ignored = [node.create_publisher(Image, topic, 1) for topic in ("head/debug_image", "other/image_raw")]
    reports = robot.collect(DiagnosticArray, "/diagnostics")
    robot.start_memory(arguments=("-r", "/tf:=tf", "-r", "/tf_static:=tf_static"))

    def has_viewpoint():
        volatile.publish(static("odom", "base_link", 2.0))
        robot.call("record", events=[ActionEvent(verb="place", object="mug", surface="desk", instance="m")])
        return robot.call("find", query="mug").matches[0].viewpoint.pose.position.x == 3.0

    robot.wait_until(has_viewpoint)
    robot.wait_until(lambda: camera.get_subscription_count() and "DDS loses most" in robot.log)
    assert [publisher.get_subscription_count() for publisher in ignored] == [0, 0]

    frame = Image(height=480, width=640, step=1920, encoding="bgr8", data=bytes(480 * 1920))
    small = Image(height=8, width=8, step=8, encoding="mono8", data=bytes(64))

    def is_loss_told():
        for message in [frame] * 5 + [small] * 300:  # faster than any subscriber's queue is emptied
            camera.publish(message)
        time.sleep(0.1)
        return any("lost on the way" in each.message for report in reports for each in report.status)

    robot.wait_until(is_loss_told)


def test_a_faulty_bag_gives_the_same_facts_replayed_as_ingested(robot, memory, plain_settings):
    rows = drive(range(9), stamp=lambda t: t + 37) + frames(lambda _: 0, topic=f"{robot.namespace}/image")
    rows += [
        say(1.2, "press the"),
        say(1.6, "press the button twice"),
        act(5.5, 1e6),
        act(300, 290),
        act(900),
    ]
    bag = write(robot.folder / "bag", rows)
    own = ("-r", "/tf:=tf", "-r", "/clock:=clock")
    robot.start_memory({"db": robot.folder / "replayed", "use_sim_time": True}, own)
    assert robot.start("bag_tools.replay", {"bag": bag}, own).wait(90) == 0, robot.log
    ingest(memory, bag)
    with Memory(robot.folder / "replayed", plain_settings, readonly=True) as replayed:
        assert (actions(replayed), snapshots(replayed)) == (actions(memory), snapshots(memory))
    assert (len(actions(memory)), len(snapshots(memory))) == (4, 4)
