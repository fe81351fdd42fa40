"""Depth cameras that the node finds by itself, over DDS."""

import cv2
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.qos import DurabilityPolicy, QoSProfile
from rig import OPTICAL, Pinhole, assert_true_depth, body, cloud, image, stored
from story import scene
from tagmem_ros.srv import Flush

from bag_tools import messages
from tagmem_ros.memory import Memory
from tagmem_ros.ros.inputs import message_class


def test_depth_images_and_clouds_are_registered_and_diagnostics_say_why_one_is_not(robot, plain_settings):
    camera, sensor = (
        Pinhole(),
        Pinhole((212, 120), (90, 90, 105, 60), (0.0, 0.05, 1.0), body(yaw=2) * OPTICAL),
    )
    links = [
        messages.transform(1, "map", frame, each.position, tuple(each.turn.as_quat())).transforms[0]
        for frame, each in (("optical", camera), ("depth_optical", sensor))
    ]
    # First, or the stamps would be too old to believe. The cameras share a view, so none is a revisit.
    robot.start_memory({"snapshots.refresh": 0.0}, arguments=("-r", "/tf_static:=tf_static"))
    now = robot.node.get_clock().now().nanoseconds
    picture = messages.jpeg_image(now, "optical", cv2.imencode(".jpg", scene(1))[1].tobytes())
    script = {
        "tf_static": messages.make("tf2_msgs/msg/TFMessage", transforms=links),
        **{f"{name}/color/camera_info": camera.info("optical") for name in ("head", "rear_cam", "wrist")},
        "head/depth/camera_info": sensor.info("depth_optical"),
        "rear_cam/points": cloud(now / 1e9, "map", sensor.points()),
        "wrist/depth/image_raw": image(now / 1e9, "unknown", sensor.depth().astype("f4"), "32FC1"),
        **{f"{name}/color/image_raw/compressed": picture for name in ("head", "rear_cam", "wrist")},
        "head/depth/image_rect_raw": image(now / 1e9, "depth_optical", sensor.depth().astype("f4"), "32FC1"),
    }
    qos = QoSProfile(depth=5, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    publishers = {
        t: robot.node.create_publisher(message_class(m.__msgtype__), t, qos) for t, m in script.items()
    }
    reports = robot.collect(DiagnosticArray, "/diagnostics")
    for topic, message in script.items():

        def is_taken(topic=topic, message=message):
            publishers[topic].publish(bytes(messages.TYPES.serialize_cdr(message, message.__msgtype__)))
            return robot.call(
                "flush", level=Flush.Request.RECEIVED, topics=[topic], counts=[1], timeout=0.2
            ).success

        robot.wait_until(lambda: all(each.get_subscription_count() for each in publishers.values()))
        robot.wait_until(is_taken)
    robot.call("flush")

    with Memory(robot.folder / "db", plain_settings, readonly=True) as memory:
        kept = {snapshot.camera.split("/")[2]: (snapshot, depth) for snapshot, _, depth in stored(memory)}
    assert_true_depth(*kept["head"], edge=3)
    assert_true_depth(*kept["rear_cam"], edge=3)
    assert kept["wrist"][1] is None

    def warnings():
        statuses = (
            status for report in reports for status in report.status if status.name.endswith(": depth")
        )
        return [status.message for status in statuses if status.level == DiagnosticStatus.WARN]

    robot.wait_until(warnings)
    assert "wrist/depth/camera_info gave no calibration" in warnings()[-1]
    assert "head" not in warnings()[-1]
