import math

import numpy as np
import pytest
from recorded import T0, act, actions, drive, frames, link, snapshots

from bag_tools import messages
from bag_tools.messages import make
from tagmem_ros.memory import Memory
from tagmem_ros.settings import Topics

ODOM = Topics(pose="/odom")


def x_of(memory):
    (action,) = actions(memory)
    return action.pose and round(action.pose.x, 3)


def odometry(t, x, frame="odom", child="base_link"):
    zero = make("geometry_msgs/msg/Vector3", x=0, y=0, z=0)
    pose = make(
        "geometry_msgs/msg/Pose",
        position=make("geometry_msgs/msg/Point", x=x, y=0, z=0),
        orientation=make("geometry_msgs/msg/Quaternion", x=0, y=0, z=0, w=1),
    )
    twist = make("geometry_msgs/msg/Twist", linear=zero, angular=zero)
    message = make(
        "nav_msgs/msg/Odometry",
        header=messages.header(messages.nanoseconds(T0 + t), frame),
        child_frame_id=child,
        pose=make("geometry_msgs/msg/PoseWithCovariance", pose=pose, covariance=np.zeros(36)),
        twist=make("geometry_msgs/msg/TwistWithCovariance", twist=twist, covariance=np.zeros(36)),
    )
    return t, "/odom", message


def test_a_pose_that_falls_silent_on_the_move_is_no_pose(told, caplog):
    assert x_of(told([*drive(range(5)), act(20)])) is None
    assert "TF from map to base_link has a gap" in caplog.text


def test_nor_is_that_of_an_odometry_topic(told, caplog):
    assert x_of(told([*(odometry(t, 0.3 * t, "map") for t in range(5)), act(20)], ODOM)) is None
    assert "the pose topic has a gap" in caplog.text


def test_a_pose_that_falls_silent_at_rest_stands_with_a_remark(told, caplog):
    assert x_of(told([*(link(t, "map", "base_link", 2) for t in range(5)), act(20)])) == 2
    assert "16 s old" in caplog.text


def test_a_localiser_that_speaks_only_on_the_move_stands_for_ever(told, caplog):
    kind = "geometry_msgs/msg/PoseWithCovarianceStamped"
    rows = [odometry(t, 0.3 * t, "map") for t in range(5)]
    rows = [(t, topic, make(kind, header=each.header, pose=each.pose)) for t, topic, each in rows]
    assert (x_of(told([*rows, act(500)], ODOM)), caplog.text) == (1.2, "")


def test_a_correction_that_jumped_last_still_stands(told):
    rows = [link(t, "map", "odom", x) for t, x in enumerate([5, 5, 6])]
    assert x_of(told([*rows, *(link(t, "odom", "base_link", 1) for t in range(21)), act(20)])) == 7


@pytest.mark.parametrize(("gap", "x"), [(8, 1.2), (25, None)])
def test_a_gap_is_interpolated_as_far_as_tf2_would(told, gap, x):
    assert x_of(told([*drive([0, gap]), act(gap + 1, stamp=4)])) == x


def test_a_missing_map_is_named(told, caplog):
    memory = told([link(t, "odom", "base_link") for t in range(12)] + frames())
    assert [snapshot.pose for snapshot in snapshots(memory)] == [None] * 4
    assert "TF leads from base_link up to odom, and not to map" in caplog.text


def test_a_calibrated_camera_that_tf_does_not_place_is_named(told, caplog):
    info = messages.camera_info(1, "camera", (128, 96), [[99.0, 0, 64], [0, 99, 48], [0, 0, 1]])
    memory = told([(0, "/camera/camera_info", info), *drive(), *frames(seconds=1)])
    assert [(each.pose.x, each.camera_pose) for each in snapshots(memory)] == [(0, None)]
    assert "is /tf_static missing?" in caplog.text


def test_odometry_is_moved_into_the_map_and_onto_the_base(told, caplog):
    rows = [link(0, "base_link", "lidar", 0.5, topic="/tf_static")]
    rows += [row for t in range(3) for row in (link(t, "map", "odom", 6), odometry(t, 1, child="lidar"))]
    assert (x_of(told([*rows, act(2)], ODOM)), caplog.text) == (6.5, "")


def test_odometry_with_no_map_at_all_is_taken_as_the_map_with_a_remark(told, caplog):
    assert x_of(told([odometry(0, 1), act(1)], ODOM)) == 1
    assert "no TF leads from odom, the pose's frame, to map" in caplog.text


@pytest.mark.parametrize(
    "bad",
    [
        link(0, "base_link", "arm", math.nan),
        link(0, "base_link", "arm", turn=(0, 0, 0, 0)),
        link(0, "map", "base_link", 9, turn=(0, 0, 0.5, 0.5)),
        link(0, "base_link", "base_link"),
        link(0, "", "base_link"),
        link(0, "map", ""),
    ],
)
def test_a_link_that_tf2_ignores_costs_only_itself(told, bad):
    t, topic, message = link(0, "map", "base_link", 2)
    message.transforms = [*bad[2].transforms, *message.transforms, *bad[2].transforms]
    memory = told([(t, topic, message), act(1)])
    assert (x_of(memory), memory.recorder.problems.skipped) == (2, {"/tf": 2})


def test_a_loop_gives_no_pose(told, caplog):
    assert x_of(told([link(0, "map", "base_link", 1), link(0, "base_link", "map", 1), act(1)])) is None
    assert "loop" in caplog.text


def test_two_publishers_of_the_base_are_named(told, caplog):
    told([*drive(), *drive(y=5), link(13, "odom", "base_link"), act(5)])
    assert ("two robots or localisers" in caplog.text, "two parents" in caplog.text) == (True, True)


def test_a_position_in_an_unknown_frame_is_left_out_and_named(told, caplog):
    row = act(1, position=(1, 2, 3))
    row[2].header.frame_id = "hand"
    assert actions(told([*drive(), row]))[0].position is None
    assert "no TF leads from hand to map" in caplog.text


def test_in_a_shared_tree_another_robots_camera_is_left_out(tmp_path, plain_settings, caplog):
    with Memory(tmp_path, plain_settings.updated({"frames.base": "a/base_link"})) as memory:
        for robot in "ab":
            rows = [link(0, "map", f"{robot}/base_link"), link(0, f"{robot}/base_link", f"{robot}/optical")]
            for _, topic, message in rows + frames(
                seconds=1, topic=f"/{robot}/image", frame=f"{robot}/optical"
            ):
                memory.receive(topic, message.__msgtype__, message)
        assert [snapshot.camera for snapshot in snapshots(memory)] == ["/a/image"]
    assert "b/optical is on another robot" in caplog.text
