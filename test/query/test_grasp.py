"""A match's camera is that of the very picture that it holds."""

import cv2
import numpy as np
import pytest
from rig import DOTS, OPTICAL, Pinhole, body, dots_in, image, mount, send
from scipy.spatial.transform import Rotation
from story import did

from tagmem_ros import plain_data
from tagmem_ros.memory import CameraPose, Memory, Pose
from tagmem_ros.places.alignment import Alignment, Ground


def pixels_of(points, match):
    """By the fields of the ROS types alone."""
    fields = plain_data.match(match, "map")
    at, turn = (list(each.values()) for each in fields["camera_pose"]["pose"].values())
    k = np.reshape(fields["camera_info"]["k"], (3, 3))
    seen = Rotation.from_quat(turn).inv().apply(np.subtract(points, at)) @ k.T
    return seen[..., :2] / seen[..., 2:]


def test_the_position_projects_into_the_box(flat):
    flat.has_depth = True
    flat.put("mug", "table", 0.25)
    flat.visit("table", aside=-0.1)
    (mug,) = flat.ask("mug").matches
    corner, size = np.reshape(mug.box, (2, 2))
    assert pixels_of(mug.position, mug) == pytest.approx(corner + size / 2, abs=size.min() / 4)
    assert mug.extent == pytest.approx((0.1, 0.1, 0.14), abs=0.05)
    assert flat.memory.search("mug", omit_images=True).matches[0].camera_pose == mug.camera_pose


def test_it_holds_for_a_picture_that_was_rectified_turned_and_scaled(tmp_path, plain_settings):
    camera = Pinhole(turn=body(roll=90) * OPTICAL)
    pixels = camera.picture(lambda xy: xy * (1 - 0.3 * (xy**2).sum(axis=1, keepdims=True)))
    with Memory(tmp_path, plain_settings.updated({"snapshots.max_side": 320})) as memory:
        mount(memory, "optical", camera.position, camera.turn)
        send(memory, "/cam/camera_info", camera.info("optical", d=np.array([-0.3, 0, 0, 0, 0])))
        send(memory, "/cam/image_raw", image(10, "optical", pixels, "bgr8"))
        memory.flush()
        did(memory, "see", "poster", stamp=10)
        (match,) = memory.find("poster").matches
    picture = cv2.imdecode(np.frombuffer(match.image, np.uint8), 1)
    assert picture.shape[1::-1] == match.camera_info[:2] == (240, 320)
    assert pixels_of(DOTS, match) == pytest.approx(dots_in(picture), abs=0.5)


def test_a_cameras_pose_comes_out_in_the_frame_of_a_shifted_and_sloping_map():
    alignment = Alignment(origin=Pose(x=3, y=-1, yaw=1), ground=Ground(height=0.2, slope=(0.05, -0.1)))
    given = np.eye(4)
    given[:3] = np.c_[OPTICAL.as_matrix(), (1, 2, 1.5)]
    kept = alignment.frame_in(given)
    turn = tuple(Rotation.from_matrix(kept[:3, :3]).as_quat())
    out = alignment.camera_out(CameraPose(position=tuple(kept[:3, 3]), orientation=turn))
    assert np.c_[Rotation.from_quat(out.orientation).as_matrix(), out.position] == pytest.approx(given[:3])
