"""Boxes in a network's pixels, an OAK-D's detections, and yolo_ros's."""

import math

import numpy as np
import pytest
from detecting import TOPIC, boxed, solid, spatial, yolo
from recorded import ingest, write
from rig import OPTICAL
from room import CAMERA, CUP, looks, mounted

from tagmem_ros.memory import Memory
from tagmem_ros.settings import Topics

SEEN = CAMERA.turn.inv().apply(np.subtract(CUP, CAMERA.position))
NAMES = "cup", "jar", "tin"


@pytest.fixture
def off(tmp_path, plain_settings):
    """How far from the cup it is found, or None."""

    def locate(detect, settings=(), topic=TOPIC):
        bag = write(tmp_path / "bag", [mounted(), *looks(detect=detect, topic=topic)])
        with Memory(tmp_path / "db", plain_settings.updated(dict(settings))) as memory:
            answer = ingest(memory, bag, Topics(detections=(topic,))).find("cup")
        return math.dist(answer.matches[0].position, CUP) if answer.status == "found" else None

    return locate


def in_network(box, side, fit):
    scales = side / np.array(CAMERA.size)
    scales = {"stretch": scales, "crop": scales.max(), "letterbox": scales.min()}[fit]
    return ((box.reshape(2, 2) - np.divide(CAMERA.size, 2)) * scales + side / 2).ravel()


WAYS = pytest.mark.parametrize(("side", "fit"), [(300, "crop"), (416, "stretch"), (640, "letterbox")])


@WAYS
def test_three_things_in_depth_tell_the_networks_size(off, side, fit):
    def detect(*boxes):
        return [boxed(name, in_network(box, side, fit)) for name, box in zip(NAMES, boxes, strict=True)]

    assert off(detect) < 0.1


@WAYS
def test_one_box_in_a_networks_pixels_gives_no_position(off, side, fit):
    assert off(lambda cup, *_: [boxed("cup", in_network(cup, side, fit))]) is None


@pytest.mark.parametrize(("scale", "status"), [(1, "found"), (0.6, "unsure")])
def test_boxes_that_outline_nothing_are_judged_by_how_they_move(memory, tmp_path, scale, status):
    """The boxes are smaller than the things, as if those were flat."""

    def detect(*boxes):
        middles = [np.tile((box[:2] + box[2:]) / 2, 2) + np.array([-3, -3, 3, 3]) for box in boxes]
        return [boxed(name, box * scale) for name, box in zip(NAMES, middles, strict=True)]

    rows = looks(xs=(-1, -1, -0.6, -0.2, 0.2, 0.5, 0.7, 0.7), detect=detect)
    ingest(memory, write(tmp_path / "bag", [mounted(), *rows]), Topics(detections=(TOPIC,)))
    assert [memory.find(name).status for name in NAMES] == [status] * 3


def test_the_settings_tell_the_networks_size(off):
    settings = {"detector.width": 200, "detector.fit": "crop"}
    assert off(lambda cup, *_: [boxed("cup", in_network(cup, 200, "crop"))], settings) < 0.1


def test_a_box_may_be_in_shares_of_the_picture(off):
    assert off(lambda cup, *_: [boxed("cup", in_network(cup, 1, "stretch"))]) < 0.1


def test_the_boxes_of_an_oaks_own_network_are_not_taken_for_the_pictures(off):
    assert off(lambda cup, *_: [boxed("cup", cup)], topic="/oak/nn/detections") is None


@pytest.mark.parametrize("units", [(1, 1, 1), (1, -1, 1), (1000, -1000, 1000)], ids=["y down", "y up", "mm"])
def test_an_oaks_detection_is_at_its_results_pose(off, units):
    assert off(lambda cup, *_: [spatial("cup", in_network(cup, 300, "crop"), SEEN * units)]) < 0.01


def test_an_oaks_detection_without_a_range_is_not_put_at_its_pixels(off):
    assert off(lambda cup, *_: [spatial("cup", in_network(cup, 300, "crop"), (0, 0, 0))]) is None


@pytest.mark.parametrize(("solid", "error"), [((), 0.1), ((CUP, "base_link"), 1e-6)], ids=["2-D", "3-D"])
def test_yolo_ros_is_read_in_its_own_type(off, solid, error):
    assert off(lambda cup, *_: [yolo("cup", cup, *solid)]) < error


@pytest.mark.parametrize("point", [SEEN, CUP], ids=["from the camera", "in the map"])
def test_a_point_in_no_frame_is_no_position(memory, tmp_path, point):
    rows = looks(detect=lambda cup, *_: [solid("cup", OPTICAL.apply(point) + np.array([0, 0, 1]))])
    for array in (message for _, topic, message in rows if topic == TOPIC):
        array.header.frame_id = array.detections[0].header.frame_id = ""
    answer = ingest(memory, write(tmp_path / "bag", [mounted(), *rows]), Topics(detections=(TOPIC,))).find(
        "cup"
    )
    assert (answer.status, answer.matches[0].position) == ("unsure", None)
