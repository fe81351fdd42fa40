"""A snapshot gets the depth of its own moment, as its own camera would measure it."""

import json
import weakref
from functools import cache
from itertools import takewhile

import cv2
import numpy as np
import pytest
from rig import OPTICAL, Pinhole, assert_true_depth, body, cloud, image, mount, send, stored
from story import scene

from bag_tools import messages
from bag_tools.bags import Bag
from bag_tools.episode import feed, open_episode
from tagmem_ros.memory import Memory
from tagmem_ros.sensors import depth as decoding
from tagmem_ros.sensors import topics
from tagmem_ros.settings import Topics

COLOUR, DEPTH, POINTS = "/head/color/image_raw", "/head/depth/image_rect_raw", "/head/depth/color/points"
CAMERA = Pinhole()
BESIDE = Pinhole((424, 240), (180, 180, 210, 121), (0.01, 0.06, 1.02), body(1, -1, 2) * OPTICAL)
COARSE = Pinhole((80, 60), (40, 40, 40, 30), (0.0, -0.08, 1.0), body(roll=30) * OPTICAL)
picture = cache(scene)


def expect(memory, source=DEPTH, kind=topics.IMAGE):
    memory.recorder.rig.expect({COLOUR: topics.IMAGE, source: kind}, Topics())


def calibrate(memory, camera=CAMERA, topic=COLOUR, frame="optical"):
    mount(memory, frame, camera.position, camera.turn)
    send(memory, topics.info_topic(topic), camera.info(frame))


def colour(memory, stamp, seed=1):
    send(memory, COLOUR, image(stamp, "optical", picture(seed), "bgr8"))


def flat(memory, stamp, metres, frame="optical", size=(48, 64)):
    message = image(stamp, frame, np.full(size, metres, np.float32), "32FC1")
    send(memory, DEPTH, message)
    return message


def readings(memory):
    return [
        (snapshot.stamp, None if depth is None else float(depth.mean()))
        for snapshot, _, depth in stored(memory)
    ]


def test_aligned_depth_is_sampled_down_without_blending(memory):
    calibrate(memory)
    send(memory, DEPTH, image(10, "optical", (CAMERA.depth() * 1000).round().astype("<u2"), "mono16"))
    colour(memory, 10)
    ((snapshot, _, depth),) = stored(memory)
    assert (depth.shape, depth.dtype, set(depth.flat)) == ((240, 320), np.float32, {1.5, 3.0})
    assert_true_depth(snapshot, depth, covered=1)


@pytest.mark.parametrize(("sensor", "edge"), [(BESIDE, 2), (COARSE, 6)], ids=["beside", "coarse and rolled"])
@pytest.mark.parametrize("form", ["image", "cloud", "organised cloud"])
def test_depth_from_another_viewpoint_is_registered_without_pinholes(memory, sensor, edge, form):
    calibrate(memory)
    calibrate(memory, sensor, DEPTH, "depth_optical")
    if form == "image":
        send(memory, DEPTH, image(10, "depth_optical", sensor.depth().astype("f4"), "32FC1"))
    elif form == "cloud":
        send(memory, POINTS, cloud(10, "base_link", np.random.default_rng(0).permutation(sensor.points())))
    else:
        points = sensor.turn.inv().apply(sensor.points() - sensor.position)
        send(memory, POINTS, cloud(10, "depth_optical", points, height=sensor.size[1]))
    colour(memory, 10)
    ((snapshot, _, depth),) = stored(memory)
    assert_true_depth(snapshot, depth, edge)
    assert depth[20:80, 100:220].all()


def test_a_near_surface_hides_the_points_behind_it(memory):
    calibrate(memory)
    wall = CAMERA.position + CAMERA.rays().reshape(-1, 3) * 3
    send(memory, POINTS, cloud(10, "map", np.vstack([wall, COARSE.points()])))
    colour(memory, 10)
    ((snapshot, _, depth),) = stored(memory)
    assert_true_depth(snapshot, depth, edge=6, covered=1)


def test_tf_makes_up_for_the_motion_between_depth_and_picture(memory):
    earlier = Pinhole(position=(-0.2, 0.0, 1.0), turn=body(yaw=4) * OPTICAL)
    mount(memory, "optical", earlier.position, earlier.turn, stamp=9.8)
    send(memory, DEPTH, image(9.8, "optical", earlier.depth().astype("f4"), "32FC1"))
    mount(memory, "optical", CAMERA.position, CAMERA.turn, stamp=10)
    send(memory, topics.info_topic(COLOUR), CAMERA.info("optical"))
    colour(memory, 10)
    memory.flush()
    ((snapshot, _, depth),) = stored(memory)
    assert_true_depth(snapshot, depth, edge=2)


@pytest.mark.parametrize("lag", [-20, -1, 0, 1, 20], ids=lambda lag: f"{lag} frames late")
def test_depth_is_paired_by_stamp_whichever_arrives_first(memory, lag):
    expect(memory)
    for tick in range(-20, 170):
        if 0 <= tick < 150:
            colour(memory, 10 + tick / 30, seed=tick // 15)
        if 0 <= tick - lag < 150:
            flat(memory, 10.002 + (tick - lag) / 30, 1 + (tick - lag) / 100)
    pairs = readings(memory)
    assert len(pairs) >= 2
    assert [metres for _, metres in pairs] == pytest.approx([1 + (t - 10) * 0.3 for t, _ in pairs], abs=1e-3)


def test_only_a_kept_frames_depth_is_decoded_and_little_is_held(memory, monkeypatch):
    decoded, decode = [], decoding.decode_image
    monkeypatch.setattr(
        decoding, "decode_image", lambda message, scale: decoded.append(1) or decode(message, scale)
    )
    held = []
    for tick in range(90):
        held.append(weakref.ref(flat(memory, 10 + tick / 30, 2, size=(960, 1280))))
        colour(memory, 10 + tick / 30)
    assert (len(decoded), readings(memory)) == (1, [(10, 2)])
    assert sum(message().data.nbytes for message in held if message()) < 80e6


@pytest.mark.parametrize("has_spoken", [False, True])
def test_depth_that_is_silent_is_waited_for_once_and_costs_no_snapshot(memory, has_spoken):
    expect(memory)
    if has_spoken:
        flat(memory, 5, 2)
    for stamp in (10, 11, 15, 20):
        colour(memory, stamp, seed=stamp)
    assert readings(memory) == [(10, None), (15, None), (20, None)]
    flat(memory, 24.9, 1)
    colour(memory, 25)
    flat(memory, 25, 2)
    assert readings(memory)[-1] == (25, 2)


def test_a_still_view_is_kept_again_when_depth_comes_up(memory):
    for stamp in range(10, 20):
        if stamp >= 13:
            flat(memory, stamp, 2)
        colour(memory, stamp)
    assert readings(memory) == [(10, None), (13, 2)]


@pytest.mark.parametrize(
    ("has_info", "fields", "cause"),
    [
        (False, {"frame": "depth_optical"}, "/head/depth/camera_info gave no calibration"),
        (False, {"size": (36, 64)}, "not aligned"),
        (True, {"frame": "depth_optical"}, "TF does not link its frame 'depth_optical'"),
        (False, {"metres": np.nan}, "no reading"),
        (False, {"stamp": 10.5}, "no stamp within 0.25 s"),
    ],
)
def test_depth_of_no_use_is_counted_and_named_and_the_picture_is_kept(
    memory, caplog, has_info, fields, cause
):
    calibrate(memory)
    if has_info:
        send(memory, topics.info_topic(DEPTH), CAMERA.info("depth_optical"))
    flat(memory, **{"stamp": 10, "metres": 2} | fields)
    colour(memory, 10)
    assert (readings(memory), memory.recorder.problems.skipped) == ([(10, None)], {DEPTH: 1})
    assert cause in caplog.text
    assert cause in memory.recorder.cameras.depth_problems[COLOUR]


def test_a_named_lidar_gives_depth(tmp_path, plain_settings):
    with Memory(tmp_path, plain_settings.updated({"topics.depth": "/velodyne_points"})) as memory:
        calibrate(memory)
        send(memory, "/velodyne_points", cloud(10, "base_link", BESIDE.points()))
        colour(memory, 10)
        ((snapshot, _, depth),) = stored(memory)
    assert_true_depth(snapshot, depth, edge=2)


def test_depth_is_exported_with_its_facts_fleet_id_and_forgotten_with_it(memory, tmp_path):
    flat(memory, 10, 1.234)
    colour(memory, 10)
    memory.archive.export(tmp_path / "out")
    (row,) = map(json.loads, (tmp_path / "out/facts.jsonl").read_text().splitlines())
    assert (cv2.imread(str(tmp_path / "out" / row["depth"]), cv2.IMREAD_UNCHANGED) == 1234).all()
    with Memory(tmp_path / "other", memory.settings) as other:
        assert other.store.get("robot") != row["robot"] == memory.store.get("robot")
    assert row["uid"] == f"{row['robot']}/{row['id']}"
    memory.forget(since=1)
    assert memory.log.depth(row["id"]) is None


def test_a_real_cloud_lands_on_the_pixels_that_it_was_made_from(memory, data):
    bag = Bag(data / "bags/point_cloud/perception_tutorial.bag")
    message = next(bag.read(bag.topics)).data
    z = np.nan_to_num(message.data.view("<f4").reshape(480, 640, -1)[..., 2])
    message.header = image(10, "optical", z, "32FC1").header
    calibrate(memory, Pinhole(k=(525, 525, 319.5, 239.5), position=(0, 0, 0)))
    send(memory, "/tf_static", messages.transform(1, "map", "odom", (0, 0, 1), (0, 0, 0, 1)))  # it is carried
    send(memory, POINTS, message)
    colour(memory, 10)
    ((_, _, depth),) = stored(memory)
    truth = z[::2, ::2]
    assert (np.abs(depth - truth) < 0.03 * truth)[truth > 0].mean() > 0.95


def test_every_snapshot_of_a_real_realsense_bag_has_depth(tmp_path, plain_settings, data):
    with open_episode(data / "real/office/bag") as bag, bag.open_memory(plain_settings, tmp_path) as memory:
        feed(memory, takewhile(lambda message: message.seconds < bag.span[0] + 10, bag.messages()))
        shapes = {depth.shape for _, _, depth in stored(memory)}
        assert (shapes, memory.recorder.problems.skipped) == ({(213, 320)}, {})


@pytest.mark.parametrize(("period", "kept"), [(5.0, 6), (0.5, 3)])
def test_with_depth_a_slow_camera_loses_no_new_view_and_a_fast_one_keeps_one_a_burst(memory, period, kept):
    expect(memory)
    calibrate(memory)
    for number in range(6):
        stamp = 10 + number * period
        base = messages.transform(
            messages.nanoseconds(stamp), "odom", "base_link", (20 * number, 0, 0), (0, 0, 0, 1)
        )
        send(memory, "/tf", base)
        flat(memory, stamp, 2.0)
        colour(memory, stamp, seed=number)
    memory.flush()
    snapshots = [snapshot for snapshot, _, _ in stored(memory)]
    assert kept <= len(snapshots) <= kept + 1
    assert all(snapshot.camera_pose for snapshot in snapshots)
