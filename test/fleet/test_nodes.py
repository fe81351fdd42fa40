import cv2
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import ParameterEvent
from rcl_interfaces.srv import GetParameters
from robot import Robot
from sensor_msgs.msg import CompressedImage
from story import scene
from tagmem_ros.msg import ActionEvent


def test_two_nodes_share_the_cup_and_keep_the_password(robot, url, postgres, tmp_path):
    (tmp_path / "other").mkdir()
    events = robot.collect(ParameterEvent, "/parameter_events", 1000)
    reports = robot.collect(DiagnosticArray, "/diagnostics")
    camera = robot.node.create_publisher(CompressedImage, "camera/image_raw/compressed", 10)
    with Robot(tmp_path / "other") as other:
        robot.start_memory({"robot": "mover", "fleet.url": url})
        other.start_memory({"robot": "seeker", "fleet.url": url})
        jpeg = cv2.imencode(".jpg", scene(1))[1].tobytes()
        robot.wait_until(camera.get_subscription_count)
        assert robot.call("record", events=[ActionEvent(verb="place", object="cup", surface="sink")]).success

        def found():
            frame = CompressedImage(format="jpeg", data=jpeg)
            frame.header.stamp = robot.node.get_clock().now().to_msg()
            camera.publish(frame)
            return [match for match in other.call("find", query="cup").matches if match.image.data]

        robot.wait_until(found)
        assert other.call("find", query="cup").message == "The cup is in the sink, according to mover."

        def lags():
            return [each for report in reports for each in report.status if each.name.endswith("fleet")]

        robot.wait_until(lags)
        assert {"lag_seconds", "unsent", "unreceived"} <= {pair.key for pair in lags()[0].values}
        getter = robot.node.create_client(GetParameters, "tagmem/get_parameters")
        robot.wait_until(getter.service_is_ready)
        reply = getter.call_async(GetParameters.Request(names=["fleet.url"]))
        robot.wait_until(reply.done)
        assert reply.result().values[0].string_value == url.replace(f":{postgres.password}", "")
        assert postgres.password not in f"{events}{reports}{robot.log}{other.log}"
