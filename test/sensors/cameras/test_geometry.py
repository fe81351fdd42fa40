"""However a camera is mounted and described, known points project onto their dots in the stored snapshot."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from rig import DOTS, OPTICAL, Pinhole, assert_true_depth, body, dots_in, image, mount, send, stored
from scipy.spatial.transform import Rotation
from story import scene

from bag_tools import messages
from tagmem_ros.memory import Memory

CAMERA = Pinhole()
RAW, INFO = "/cam/image_raw", "/cam/camera_info"


def shoot(memory, pixels, info, topic=RAW):
    send(memory, INFO, info)
    send(memory, topic, image(10, info.header.frame_id, pixels, "bgr8"))
    return stored(memory)[-1]


def assert_upright_pinhole(snapshot, picture):
    camera = Pinhole.of(snapshot, picture.shape)
    assert camera.size == (snapshot.width, snapshot.height)
    assert np.abs(camera.project(DOTS) - dots_in(picture)).max() < 1
    assert camera.turn.apply([0, 1, 0])[2] < -0.7


def radial(k1, k2, p1, p2, k3, k4=0, k5=0, k6=0):
    def distort(xy):
        (x, y), r2 = xy.T, (xy**2).sum(axis=1)
        gain = np.polyval([k3, k2, k1, 1], r2) / np.polyval([k6, k5, k4, 1], r2)
        across = x * gain + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
        return np.column_stack([across, y * gain + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y])

    return distort


def equidistant(*terms):
    def distort(xy):
        r = np.hypot(*xy.T)[:, None]
        return xy / r * np.arctan(r) * np.polyval([*terms[::-1], 1], np.arctan(r) ** 2)

    return distort


@pytest.mark.parametrize("roll", [0, 90, 180, 270, 100])
@pytest.mark.parametrize(("frame", "axes"), [("camera_optical_frame", OPTICAL), ("camera_link", body())])
def test_a_camera_at_any_roll_is_stored_upright_with_its_depth(memory, roll, frame, axes):
    mounted = body(roll, pitch=5, yaw=3)
    camera = Pinhole(turn=mounted * OPTICAL)
    mount(memory, frame, camera.position, mounted * axes)
    send(memory, "/cam/depth/image_raw", image(10, frame, camera.depth().astype("f4"), "32FC1"))
    snapshot, picture, depth = shoot(memory, camera.picture(), camera.info(frame))
    assert_upright_pinhole(snapshot, picture)
    assert_true_depth(snapshot, depth, covered=1)
    assert picture.shape[:2] == (2 * depth.shape[0], 2 * depth.shape[1])


@pytest.mark.parametrize(
    ("frame", "roll", "pitch", "is_body"),
    [
        ("camera_rgb_frame", 0, 0, True),
        ("head", 0, 60, True),
        ("wrist_camera_link", 0, 90, True),
        ("camera", 0, 30, False),
        ("camera_link", 0, 30, False),
        ("rgb_camera_link", 180, 0, False),
        ("frontleft_fisheye", 78, 20, False),
        ("camera", 0, 90, False),
        ("ceiling_optical", 0, -90, False),
    ],
)
def test_a_frames_axes_are_told_from_its_name_and_its_pose(memory, frame, roll, pitch, is_body):
    mount(memory, frame, CAMERA.position, body(roll, pitch) * (body() if is_body else OPTICAL))
    snapshot, _, _ = shoot(memory, scene(1), CAMERA.info(frame))
    ahead = Rotation.from_quat(snapshot.camera_pose.orientation).apply([0, 0, 1])
    assert ahead == pytest.approx(body(roll, pitch).apply([1, 0, 0]))


@pytest.mark.parametrize("told_by", ["an optical child", "the setting"])
def test_a_body_frame_that_looks_like_an_optical_one_can_be_told(tmp_path, plain_settings, told_by):
    settings = plain_settings.updated({"frames.camera_axes": "body" if told_by == "the setting" else "auto"})
    camera = Pinhole(turn=body(roll=-90) * OPTICAL)
    with Memory(tmp_path, settings) as memory:
        mount(memory, "head", camera.position, body(roll=-90))
        if told_by == "an optical child":
            mount(memory, "head_optical", (0, 0, 0), OPTICAL, parent="head")
        assert_upright_pinhole(*shoot(memory, camera.picture(), camera.info("head"))[:2])


def test_an_uncalibrated_camera_on_a_lost_robot_is_still_stood_upright(memory):
    turn = body(roll=180) * OPTICAL
    send(
        memory, "/tf_static", messages.transform(1, "base_link", "optical", (0, 0, 1), tuple(turn.as_quat()))
    )
    snapshot, picture, _ = shoot(memory, scene(1), CAMERA.info("optical", k=np.zeros(9), p=np.zeros(12)))
    assert (snapshot.intrinsics, snapshot.camera_pose, memory.recorder.problems.skipped) == (None, None, {})
    assert np.abs(picture.astype(int) - scene(1)[::-1, ::-1]).mean() < 2


@pytest.mark.parametrize(
    ("poses", "widths"),
    [
        ([body(roll) for roll in (0, 40, 50, 40, -50)], [640] * 5),
        ([body(roll) for roll in (0, 80, 40, 50, 10)], [640, 480, 480, 480, 640]),
        ([body(pitch=82) * body(roll) for roll in (0, 90, 180)], [640] * 3),
        ([body(pitch=90) * body(pitch=p, yaw=y) for p, y in ((8, 0), (0, 8), (-8, 0), (0, -8))], [640] * 4),
    ],
    ids=["tilting", "turned and back", "spinning over a table", "swaying over a table"],
)
def test_a_camera_that_tilts_or_looks_down_does_not_flap(memory, poses, widths):
    for number, pose in enumerate(poses, start=1):
        mount(memory, "optical", CAMERA.position, pose * OPTICAL, stamp=10 * number)
        send(memory, RAW, image(10 * number, "optical", scene(number), "bgr8"))
    assert [snapshot.width for snapshot, _, _ in stored(memory)] == widths


@pytest.mark.parametrize(
    ("model", "terms", "distortion"),
    [
        ("plumb_bob", [-0.3, 0.08, 0.002, -0.003, 0.0], radial),
        ("rational_polynomial", [0.5, -0.2, 0.001, 0.001, 0.02, 0.9, -0.1, 0.01], radial),
        ("equidistant", [-0.05, 0.02, 0.0, 0.0], equidistant),
        ("equidistant", [0.0] * 4, equidistant),
    ],
)
@pytest.mark.parametrize("roll", [0, 90])
def test_a_distorted_picture_and_its_depth_are_stored_as_a_pinholes(memory, model, terms, distortion, roll):
    camera = Pinhole(turn=body(roll) * OPTICAL)
    mount(memory, "optical", camera.position, camera.turn)
    pixels = camera.picture(distortion(*terms))
    assert np.abs(dots_in(pixels) - camera.project(DOTS)).max() > 4
    send(memory, "/cam/depth/image_raw", image(10, "optical", pixels.any(axis=2).astype("f4"), "32FC1"))
    info = camera.info("optical", distortion_model=model, d=np.array(terms))
    snapshot, picture, depth = shoot(memory, pixels, info)
    assert_upright_pinhole(snapshot, picture)
    centre = Pinhole.of(snapshot, depth.shape).project(DOTS)[0]
    dot = np.argwhere(depth)[:, ::-1]
    assert dot[np.hypot(*(dot - centre).T) < 15].mean(axis=0) == pytest.approx(centre, abs=0.7)


def test_a_jpeg_with_slight_distortion_is_kept_as_it_is(memory):
    jpeg = cv2.imencode(".jpg", scene(1))[1].tobytes()
    send(memory, INFO, CAMERA.info("optical", d=np.array([0.005, 0, 0, 0, 0])))
    send(memory, f"{RAW}/compressed", messages.jpeg_image(1, "optical", jpeg))
    assert memory.log.image(1) == jpeg


@pytest.mark.parametrize(
    ("frame", "baseline"), [("left_optical", 0), ("left_optical", 0.1), ("right_optical", 0.1)]
)
def test_a_rectified_picture_follows_p_and_r(memory, frame, baseline):
    r = Rotation.from_rotvec([0.02, -0.03, 0.01])
    turn = OPTICAL * r.inv()
    rectified = Pinhole(
        k=(380, 380, 310, 250), turn=turn, position=CAMERA.position + turn.apply([baseline, 0, 0])
    )
    mount(memory, frame, rectified.position if "right" in frame else CAMERA.position, OPTICAL)
    p = rectified.info(frame).p
    p[3] = -380 * baseline
    info = CAMERA.info(frame, p=p, r=r.as_matrix().ravel(), d=np.array([-0.3, 0.1, 0, 0, 0]))
    assert_upright_pinhole(*shoot(memory, rectified.picture(), info, "/cam/image_rect_color")[:2])


@pytest.mark.parametrize("topic", [RAW, "/cam/image_rect"])
@pytest.mark.parametrize(
    ("roi", "binning", "size"),
    [
        ((0, 0, 0, 0), (2, 2), (320, 240)),
        ((0, 0, 0, 0), (1, 2), (640, 240)),
        ((120, 60, 400, 360), (0, 0), (400, 360)),
        ((120, 60, 400, 360), (2, 2), (200, 180)),
        ((0, 0, 0, 0), (0, 0), (480, 360)),
    ],
    ids=["binned", "binned one way", "cropped", "cropped and binned", "scaled after the driver"],
)
def test_binning_a_region_and_another_size_are_followed(memory, topic, roi, binning, size):
    mount(memory, "optical", CAMERA.position, CAMERA.turn)
    left, top, width, height = roi
    info = CAMERA.info("optical", binning_x=binning[0], binning_y=binning[1])
    info.roi = replace(info.roi, x_offset=left, y_offset=top, width=width, height=height)
    pixels = cv2.resize(CAMERA.picture()[top:, left:][: height or None, : width or None], size)
    assert_upright_pinhole(*shoot(memory, pixels, info, topic)[:2])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"width": 1280, "height": 720}, "is for 1280x720 images, and these are 640x480"),
        ({"distortion_model": "double_sphere", "d": np.ones(2)}, "'double_sphere' is not plumb_bob"),
        ({"distortion_model": "equidistant", "d": np.ones(5)}, "at most 4 terms"),
        ({"k": np.full(9, np.nan)}, "not finite"),
    ],
)
def test_an_info_of_no_use_is_counted_and_named_and_the_picture_is_kept(memory, fields, cause):
    snapshot, _, _ = shoot(memory, scene(1), CAMERA.info("optical", **fields))
    assert (snapshot.intrinsics, memory.recorder.problems.skipped) == (None, {INFO: 1})
    assert cause in memory.recorder.problems.why_skipped[INFO]
