"""A camera whose calibration is wrong gives the right position or none, and a sound one is left alone."""

import math
from dataclasses import replace

import numpy as np
import pytest
from detecting import FRAME, TOPIC, boxed, spatial
from recorded import actions, ingest, snapshots, write
from rig import OPTICAL, body
from room import CAMERA, CUP, DEPTH, TABLE, WALL, block, looks, mounted
from scipy.spatial.transform import Rotation

from bag_tools import messages
from tagmem_ros.settings import Topics
from tagmem_ros.store.records import Snapshot

UPSIDE_DOWN = Rotation.from_euler("z", math.pi)
WANTED = Topics(detections=(TOPIC,))
SEEN = CAMERA.turn.inv().apply([a - b for a, b in zip(CUP, CAMERA.position, strict=True)])


@pytest.fixture
def take(memory, tmp_path):
    return lambda rows: ingest(memory, write(tmp_path / "bag", rows), WANTED)


def is_located(memory, truth=CUP):
    answer = memory.find("cup")
    return answer.status == "found" and math.dist(answer.matches[0].position, truth) < 0.1


def lens(focus, centre=(159.5, 89.5), size=CAMERA.size):
    return replace(CAMERA, size=size, k=(focus, focus, *centre))


@pytest.mark.parametrize(
    "fault",
    [
        {"unit": 0.0002},
        {"unit": 0.001, "encoding": "32FC1"},
        {"unit": 0.004, "xs": (-0.9, -0.7, -0.5, -0.3, -0.15, 0, 0)},
        {"info": lens(460, (319.5, 179.5))},
        {"info": lens(115, (79.5, 44.5))},
        {"info": lens(460, (319.5, 179.5), (640, 360))},
    ],
    ids=[
        "far",
        "float millimetres",
        "near, driven over",
        "K of twice",
        "K of half",
        "info of twice the size",
    ],
)
def test_what_can_be_told_is_corrected(take, fault):
    memory = take([mounted(), *looks(**fault)])
    assert is_located(memory)
    assert len(memory.find("all the cups").matches) == 1


@pytest.mark.parametrize(
    ("fault", "mount", "cause"),
    [
        ({"unit": 0.004}, CAMERA, "0.90 m above the base, may be the floor"),
        ({"unit": 0.0005}, CAMERA, "1.20 m below the base"),
        ({"info": lens(460)}, CAMERA, "tilted"),
        ({"info": lens(460, (319.5, 239.5))}, CAMERA, "that of 640x480"),
        ({"info": lens(460, (319.5, 239.5), (640, 480))}, CAMERA, "is for 640x480"),
        ({}, replace(CAMERA, turn=body(pitch=10) * OPTICAL), "tilted by 15 degrees"),
        (
            {"room": (block((0, 0, -0.5), (6, 6, 1)),)},
            replace(CAMERA, turn=CAMERA.turn * UPSIDE_DOWN),
            "overhead",
        ),
        ({}, replace(CAMERA, position=(0, 0, 0)), "1.20 m below the base"),
        ({}, replace(CAMERA, position=(0, 0, 0.06)), "1.14 m below the base"),
        (
            {"unit": 0.004, "detect": lambda cup, *_: [spatial("cup", cup, SEEN / 4)]},
            CAMERA,
            "may be the floor",
        ),
    ],
)
def test_what_cannot_be_corrected_gives_no_position(take, fault, mount, cause):
    memory = take([mounted(camera=mount), *looks(**fault)])
    answer = memory.find("cup")
    assert (answer.status, answer.matches[0].position) == ("unsure", None)
    assert cause in " ".join(memory.problems.why_skipped.values())
    assert {snapshot.intrinsics for snapshot in snapshots(memory)} == {None}


def test_what_was_stored_before_the_floor_told_the_unit_is_put_right(take):
    wall, poster = block((0.4, 0, 0), (0.2, 30, 30)), [boxed("cup", np.array([150.0, 80, 170, 100]))]
    rows = looks(room=[wall], unit=0.0002, detect=lambda *_: poster)
    memory = take([mounted(), *rows, *looks(start=1, xs=(0, 0, 0), unit=0.0002)])
    [(first, _), *_] = memory.log.between(Snapshot)
    assert memory.log.depth(first).max() < 0.5
    assert [each.verb for each in actions(memory)] == ["see", "miss", "see"]
    assert is_located(memory)


def test_where_depth_was_corrected_a_detectors_box_counts_and_not_its_point(take):
    rows = looks(unit=0.0002, detect=lambda cup, *_: [spatial("cup", cup, SEEN * 5)])
    assert is_located(take([mounted(), *rows]))


def test_a_detection_that_comes_before_its_cameras_first_messages_waits_for_the_check(take):
    rows = looks(unit=0.004, detect=lambda cup, *_: [spatial("cup", cup, SEEN / 4)])
    late = [(t + 0.1 * topic.startswith("/head"), topic, message) for t, topic, message in rows]
    assert take([mounted(), *late]).find("cup").status == "unsure"


@pytest.mark.parametrize(
    "room",
    [
        [block((2, 0, 0.7), (3.6, 6, 0.04)), WALL],
        [block((0, 0, -0.5), (5, 30, 1)), block((0, 0, -1.4), (30, 30, 1)), WALL, TABLE],
        [block((2.1, 0, 0), (0.2, 30, 30))],
    ],
    ids=["only a table", "stairs down", "only a wall"],
)
def test_a_sound_camera_is_left_alone_whatever_it_looks_at(take, room):
    memory = take([mounted(), *looks(room=room)])
    assert is_located(memory)
    assert not memory.problems.skipped


@pytest.mark.parametrize(
    ("up", "frame"), [(0.15, ""), (0.45, ""), (0.6, "base_footprint"), (0.6, "left_foot")]
)
def test_a_base_may_be_above_the_floor(take, up, frame):
    rows = [mounted(camera=replace(CAMERA, position=(0, 0, 1.2 - up)))]
    rows += [(0, "/tf_static", messages.transform(1, "base_link", frame, (0, 0, -up), (0, 0, 0, 1)))] * bool(
        frame
    )
    assert is_located(take(rows + looks()), (*CUP[:2], CUP[2] - up))


def test_a_camera_that_was_doubted_at_a_counter_is_believed_once_it_sees_the_floor(take):
    counter = [block((2, 0, 0.88), (3.6, 6, 0.04)), WALL]
    rows = [row for row in looks(room=counter) if row[1] != TOPIC]
    memory = take([mounted(), *rows, *looks(start=1, xs=(0, 0, 0))])
    assert "may be the floor" in memory.problems.why_skipped[DEPTH]
    assert is_located(memory)


@pytest.mark.parametrize(
    "mounts",
    [
        [mounted(f"robot/{FRAME}")],
        [mounted(f"head_{FRAME}")],
        [mounted(f"head/{FRAME}"), mounted(FRAME, replace(CAMERA, turn=body(25, 25, 90) * OPTICAL))],
    ],
    ids=["the only one", "by its topic", "another camera has the bare name"],
)
def test_a_frame_without_its_prefix_is_found(take, mounts):
    memory = take([*mounts, *looks()])
    assert is_located(memory)
    assert snapshots(memory)[0].camera_pose.position == pytest.approx(CAMERA.position)


def test_a_frame_is_not_taken_for_another_cameras(take):
    assert take([mounted(f"gripper_{FRAME}"), *looks()]).find("cup").status == "unsure"


def test_a_hand_held_recording_of_desks_is_left_as_it_is(memory, data):
    ingest(memory, data / "real/desks/bag")
    assert all(snapshot.intrinsics for snapshot in snapshots(memory))
    assert not memory.problems.skipped
    assert memory.recorder.rig.checks["/camera/color/image_raw/compressed"].scale == 1
