import math

import cv2
import numpy as np
import pytest
from story import did, saw, scene, surfaces

from bag_tools import messages
from tagmem_ros.memory import Memory
from tagmem_ros.sensors import topics
from tagmem_ros.store.records import Action, Change, Chunk, Pose, Snapshot

NOW = 1.7e9


def stamps(memory):
    return [snapshot.stamp for _, snapshot in memory.log.between(Snapshot)]


def stood(memory, stamp, x, yaw=0.0):
    memory.receive(
        "/tf", topics.TF, messages.base_transform(messages.nanoseconds(stamp), Pose(x=x, y=0, yaw=yaw))
    )


def sent(memory, stamp, received, **fields):
    event = messages.action_event(messages.nanoseconds(stamp), Action(**fields))
    event.header.stamp.nanosec *= bool(stamp)
    memory.receive("/tagmem/actions", topics.ACTION, event, received)


def test_noise_exposure_and_a_tremor_add_no_snapshot(memory):
    chance = np.random.default_rng(0)
    table = cv2.rectangle(scene(1), (200, 200), (400, 300), (20, 20, 20), -1)
    for second in range(1, 20):
        frame = table[:, second % 2 :][:, :638] * chance.uniform(0.95, 1.05) + chance.normal(
            0, 5, (480, 638, 3)
        )
        saw(memory, second, frame.clip(0, 255).astype(np.uint8))
    memory.flush()
    assert stamps(memory) == [1]


@pytest.mark.parametrize(("width", "height"), [(8, 8), (40, 2)])
def test_one_small_object_added_or_removed_is_a_change(memory, width, height):
    with_fork = scene(1)
    with_fork[300 : 300 + height, 300 : 300 + width] += 45
    for second, frame in enumerate([scene(1)] * 9 + [with_fork] * 9 + [scene(1)] * 9, start=1):
        saw(memory, second, frame)
    assert stamps(memory) == [1, 10, 19]


def test_snapshots_are_kept_at_a_steady_rate_and_around_each_action(memory):
    for second in range(1, 17):
        saw(memory, second, scene(second, (60, 80)))
        if second == 7:
            did(memory, "pick", "mug", stamp=7.5)
    assert stamps(memory) == [1, 5, 7, 8, 12, 16]


def test_both_ends_of_a_standstill_are_kept_if_something_changed_in_it(memory):
    frames = [scene(2), scene(1), with_boxes((320, 240)), with_boxes((240, 240)), scene(3)]
    for second, frame in enumerate(frames, start=1):
        saw(memory, second, frame)
    assert stamps(memory) == [1, 2, 4]


def changes(memory):
    return [snapshot.change for _, snapshot in memory.log.between(Snapshot)][1:]


def with_boxes(*corners, gain=1.0):
    pixels = scene(1)
    for left, top in corners:
        pixels[top : top + 48, left : left + 64] = 0
    return cv2.convertScaleAbs(pixels, alpha=gain)


def test_the_snapshot_after_a_gripper_event_has_the_part_that_changed_whatever_the_exposure(memory):
    saw(memory, 1, scene(1))
    did(memory, "place", stamp=1.5)
    saw(memory, 2, with_boxes((320, 240), gain=1.15))
    assert changes(memory)[0].box == pytest.approx((0.5, 0.5, 0.6, 0.6), abs=0.01)


@pytest.mark.parametrize(
    "after",
    [scene(2), with_boxes((0, 240)), with_boxes((100, 100), (400, 300))],
    ids=["turned", "arm", "two"],
)
def test_no_part_is_given_unless_one_thing_has_changed(memory, after):
    saw(memory, 1, scene(1))
    did(memory, "place", stamp=1.5)
    saw(memory, 2, after)
    assert changes(memory) == [None]


@pytest.mark.parametrize(("name", "expected"), [("", [Change()]), ("mug", [])])
def test_an_unchanged_view_is_kept_only_after_an_event_that_names_nothing(memory, name, expected):
    saw(memory, 1, scene(1))
    did(memory, "place", name, stamp=1.5)
    for second in (2, 3, 4):
        saw(memory, second, scene(1))
    assert changes(memory) == expected


def test_a_chunk_ends_after_a_set_time(memory):
    for second in range(1, 60):
        saw(memory, second, scene(second, (60, 80)))
        if second == 7:
            did(memory, "pick", "mug", stamp=7.5)
    assert [(chunk.start, chunk.stamp) for _, chunk in memory.log.between(Chunk)] == [(1, 28)]


def test_a_snapshot_waits_for_tf_and_gets_the_pose_at_its_stamp(memory):
    stood(memory, 10, x=0, yaw=3)
    saw(memory, 10.25, scene(1))
    stood(memory, 10.5, x=1, yaw=-3)
    ((_, snapshot),) = memory.log.between(Snapshot)
    assert (snapshot.pose.x, abs(snapshot.pose.yaw)) == pytest.approx((0.5, math.pi))


def test_a_stale_transform_gives_no_pose(memory):
    stood(memory, 10, x=1)
    did(memory, "place", "mug", "desk", stamp=100)
    assert memory.find("mug").matches[0].viewpoint is None


def test_a_position_in_another_frame_is_moved_into_the_map(memory):
    stood(memory, 10, x=2, yaw=math.pi / 2)
    memory.record(Action(stamp=10, verb="see", object="mug", position=(1, 0, 0.5)), frames=["base_link"])
    assert memory.find("mug").matches[0].position == pytest.approx((2, 1, 0.5))


def test_a_repeated_id_is_ignored_but_its_start_does_not_hide_its_end(memory):
    ids = [did(memory, "press", id="goal", status=status) for status in ("started", "succeeded", "succeeded")]
    assert (ids[0] != ids[1] == ids[2], memory.status()["actions"]) == (True, 2)


def test_a_malformed_message_is_skipped_counted_and_logged(memory, caplog):
    memory.receive("/camera", topics.COMPRESSED_IMAGE, messages.jpeg_image(1, "", b"rubbish"))
    memory.receive(
        "/tf", topics.TF, messages.transform(1, "map", "base_link", (math.nan, 0, 0), (0, 0, 0, 1))
    )
    memory.receive("/tagmem/utterances", topics.SENTENCE, messages.make(topics.SENTENCE, data="x" * 5000))
    assert memory.recorder.problems.skipped == {"/camera": 1, "/tf": 1, "/tagmem/utterances": 1}
    assert "no JPEG" in caplog.text


def test_black_frames_are_skipped_but_a_dim_view_is_kept(memory):
    noise = np.random.default_rng(0).integers(0, 12, (480, 640, 3), np.uint8)
    for number, frame in enumerate([scene(1), noise * 0, noise, scene(2) // 4]):
        saw(memory, 1 + 5 * number, frame)
    assert (stamps(memory), memory.recorder.problems.skipped.total()) == ([1, 16], 2)


def test_a_zero_stamp_is_the_time_of_receipt(memory):
    sent(memory, 0, NOW, verb="place", object="mug")
    assert memory.find("mug").matches[0].stamp == NOW


def test_a_camera_on_another_clock_gets_the_time_of_receipt(memory):
    sent(memory, NOW, NOW, verb="navigate", room="hall")
    saw(memory, 512, scene(1), received=NOW + 5)
    assert stamps(memory) == [NOW + 5]


def test_a_recording_played_without_its_clock_keeps_its_stamps(memory):
    sent(memory, 500, NOW, verb="navigate", room="hall")
    saw(memory, 512, scene(1), received=NOW + 5)
    assert stamps(memory) == [512]


def test_after_the_clock_is_set_back_new_facts_are_still_newer(tmp_path, plain_settings):
    for now, surface in [(NOW, "desk"), (100, "sink"), (200, "shelf"), (NOW + 9000, "sofa")]:
        with Memory(tmp_path, plain_settings, clock=lambda now=now: now) as memory:
            sent(memory, now, now, verb="place", object="mug", surface=surface)
            assert surfaces(memory, "mug") == [surface]
            last = memory.log.newest()
    assert last == NOW + 9000


def test_a_looping_bag_adds_no_duplicates_yet_two_presses_with_one_stamp_stay_two(memory):
    for _ in range(3):
        saw(memory, 100, scene(1), received=100)
        sent(memory, 110, 110, verb="press", object="button")
        sent(memory, 110, 110, verb="press", object="button")
        saw(memory, 120, scene(2), received=120)
    assert (memory.status()["actions"], stamps(memory)) == (2, [100, 120])
