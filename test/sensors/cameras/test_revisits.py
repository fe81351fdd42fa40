"""With depth, a frame is kept for what it adds."""

import cv2
import numpy as np
import pytest
from staged import depth_of, snapshot_of
from story import saw, scene

from tagmem_ros.memory import Action
from tagmem_ros.perception.geometry import Camera
from tagmem_ros.sensors.cameras.change import Thumbnail
from tagmem_ros.sensors.cameras.keyframes import Frame, KeyframeSelector
from tagmem_ros.sensors.cameras.revisits import Revisits
from tagmem_ros.store.records import Snapshot

TABLE = ((0, 0, 0.7), (0.6, 1.2, 0.1))
MUG = ((0, 0, 0.85), (0.15, 0.15, 0.2))


def frame(stamp, bodies=(TABLE,), card=False, gain=1.0, surface="table", **standpoint):
    """Grey all over, but for a flat red card on the table."""
    snapshot = snapshot_of(surface, stamp, **standpoint)
    camera = Camera.of(snapshot)
    pixels = np.full((480, 640, 3), 120 * gain, np.uint8)
    if card:
        corners = camera.project([(x, y, 0.75) for x, y in ((0, 0), (0.1, 0), (0.1, 0.1), (0, 0.1))])
        cv2.fillPoly(pixels, [np.int32(corners * (640, 480))], (20 * gain, 20 * gain, 160 * gain))
    return snapshot, cv2.imencode(".jpg", pixels)[1].tobytes(), depth_of(camera, bodies)


def adds(memory, earlier, later):
    with memory.batch():
        memory.recorder.append(*earlier)
    return Revisits(memory.log, memory.beliefs.maps, 3600).repeated(*later) is None


@pytest.mark.parametrize("again", [{}, {"aside": 0.1}, {"distance": 1.1}, {"gain": 1.5}])
def test_an_unchanged_place_adds_nothing(memory, again):
    assert not adds(memory, frame(10, card=True), frame(500, card=True, **again))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("change", [{"bodies": (TABLE, MUG)}, {"card": True}])
def test_what_came_or_went_is_noticed_by_its_shape_or_its_colour(memory, change, order):
    before, after = [{}, change][::order]
    assert adds(memory, frame(10, **before), frame(500, aside=0.05, **after))


@pytest.mark.parametrize(
    ("earlier", "later"), [({}, {"surface": "counter"}), ({}, {"aside": 1.2}), ({"distance": 3.0}, {})]
)
def test_new_space_and_a_much_nearer_look_add_to_it(memory, earlier, later):
    assert adds(memory, frame(10, **earlier), frame(500, **later))


def test_what_the_robot_has_just_passed_is_not_old(flat):
    flat.put("mug", "table")
    flat.put("pen", "desk")
    flat.visit("table", "desk")
    assert flat.memory.catch_up()
    earlier = flat.memory.log.ids(Snapshot)[0]
    with flat.memory.batch():
        flat.memory.vision.detections.note_revisit(earlier, range(12), 3000)
    flat.memory.record(Action(stamp=3010, verb="wait"))
    assert (flat.where("mug", max_age=60), flat.where("pen", max_age=60)) == (
        ("found", "table"),
        ("not_found",),
    )
    assert flat.ask("mug").matches[0].stamp == 3000


def test_a_revisit_confirms_only_the_parts_of_a_snapshot_that_it_shows(memory):
    with memory.batch():
        earlier = memory.recorder.append(*frame(10, distance=1.3))
    same, nearer = (
        Revisits(memory.log, memory.beliefs.maps, 3600).repeated(*frame(500, distance=each))[earlier]
        for each in (1.3, 1.0)
    )
    assert set() < set(nearer) < set(same)


def test_a_robot_that_stands_still_keeps_its_view_fresh_with_one_snapshot(memory):
    for stamp in range(1, 100):
        saw(memory, stamp, scene(1))
    assert memory.status()["snapshots"] == 1
    assert memory.store.value("SELECT min(stamp) FROM revisits") > 88


def test_an_old_snapshot_is_taken_again(memory):
    assert adds(memory, frame(10), frame(4000))


def test_a_forgotten_snapshot_is_taken_again(memory):
    revisits = Revisits(memory.log, memory.beliefs.maps, 3600)
    with memory.batch():
        memory.recorder.append(*frame(10))
    assert revisits.repeated(*frame(20))
    memory.forget(until=15)
    assert revisits.repeated(*frame(30)) is None


def test_the_sharpest_of_a_burst_is_offered():
    def candidate(stamp, blur):
        tiles = np.random.default_rng(int(2 * stamp)).integers(0, 255, (12, 16, 3), np.uint8)
        pixels = cv2.blur(cv2.resize(tiles, (320, 240), interpolation=cv2.INTER_NEAREST), (blur, blur))
        return Frame(stamp, "", "", None, Thumbnail(pixels))

    selector = KeyframeSelector(4.0)
    offered = [selector.sharpest(candidate(n / 2, blur)) for n, blur in enumerate([9, 1, 5, 5, 9, 3, 1])]
    assert [each.stamp for each in offered if each] == [0.5, 2.5]
