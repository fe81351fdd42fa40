"""Depth messages are decoded to the right metres and points."""

import re
import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from rig import cloud, image

from bag_tools.bags import Bag
from bag_tools.messages import TYPES
from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors import topics
from tagmem_ros.sensors.depth import decode_cloud, decode_image

MILLIMETRES = np.array([[0, 500, 1234], [9000, 300, 0]], np.uint16)
METRES = (MILLIMETRES / 1000).astype(np.float32)
POINTS = np.array([[1, 2, 3], [np.nan] * 3, [-0.5, 0.25, 4], [0, 0, 0], [np.inf, 0, 1], [7, 8, 9]])


def compressed(label, values, header=bytes(12), suffix=".png"):
    return SimpleNamespace(format=label, data=header + cv2.imencode(suffix, values)[1].tobytes())


def inverse_depth():
    """As compressed_depth_image_transport makes it, with its default settings."""
    scale = 100.0 * 101.0
    offset = 1 - scale / 10.0
    values = np.where(METRES > 0, scale / np.maximum(METRES, 0.1) + offset, 0).round().astype(np.uint16)
    return compressed("32FC1; compressedDepth png", values, struct.pack("<iff", 0, scale, offset))


IMAGES = {
    "16UC1": image(1, "", MILLIMETRES, "16UC1"),
    "mono16": image(1, "", MILLIMETRES, "mono16"),
    "saturated": image(1, "", np.where(MILLIMETRES, MILLIMETRES, 65535).astype("<u2"), "16UC1"),
    "padded": image(1, "", MILLIMETRES, "16UC1", padding=3),
    "big-endian 16UC1": image(1, "", MILLIMETRES.astype(">u2"), "16UC1"),
    "big-endian 32FC1": image(1, "", METRES.astype(">f4"), "32FC1", padding=4),
    **{
        str(bad): image(1, "", np.where(METRES, METRES, np.float32(bad)), "32FC1")
        for bad in ("nan", "inf", "-inf")
    },
    "compressedDepth": compressed("16UC1; compressedDepth png", MILLIMETRES),
    "bare png": compressed("16UC1; png compressed ", MILLIMETRES, b""),
    "inverse depth": inverse_depth(),
}
CLOUDS = {
    "plain": cloud(1, "", POINTS),
    "organised and padded": cloud(1, "", POINTS, height=2, padding=5),
    "shuffled": cloud(
        1, "", POINTS, [("ring", "u1"), ("z", "<f4"), ("rgb", "<f4"), ("x", "<f4"), ("y", "<f4")]
    ),
    "big-endian doubles": cloud(1, "", POINTS, [(axis, ">f8") for axis in "xyz"]),
}


LONG_CHUNK = re.sub(b"(?s)....IDAT", b"\x7f\0\0\0IDAT", bytes(IMAGES["compressedDepth"].data))


@pytest.mark.parametrize("form", IMAGES)
def test_each_depth_form_gives_metres_and_0_for_no_reading(form):
    depth = decode_image(IMAGES[form])
    assert depth.dtype == np.float32
    assert depth == pytest.approx(METRES, rel=1e-3)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (compressed("16UC1; compressedDepth rvl", MILLIMETRES), "RVL compression is not supported"),
        (compressed("16UC1; jpeg compressed", np.zeros((2, 3), np.uint8), b"", ".jpg"), "holds no PNG"),
        (compressed("16UC1; compressedDepth png", np.zeros((2, 3), np.uint8)), "8-bit"),
        (compressed("32FC1; png compressed", MILLIMETRES, b""), "header"),
        (
            SimpleNamespace(format="16UC1; compressedDepth", data=IMAGES["compressedDepth"].data[:60]),
            "damaged",
        ),
        (SimpleNamespace(format="16UC1", data=LONG_CHUNK), "damaged"),
        (image(1, "", np.zeros((2, 3, 3), np.uint8), "rgb8"), "'rgb8' is no depth"),
        (image(1, "", MILLIMETRES, "32FC1"), "too few"),
    ],
)
def test_an_image_that_is_no_depth_is_refused_with_its_cause(message, cause):
    with pytest.raises(TagmemError, match=cause):
        decode_image(message)


@pytest.mark.parametrize("form", CLOUDS)
def test_each_cloud_layout_gives_its_readings(form):
    assert decode_cloud(CLOUDS[form]).tolist() == POINTS[[0, 2, 5]].tolist()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"fields": CLOUDS["plain"].fields[:2]}, "has x, y$"),
        ({"width": 7}, "do not fit"),
        ({"point_step": 8}, "do not fit"),
        ({"width": 0}, "empty"),
    ],
)
def test_a_malformed_cloud_is_refused_with_its_cause(change, cause):
    with pytest.raises(TagmemError, match=cause):
        decode_cloud(SimpleNamespace(**vars(CLOUDS["plain"]) | change))


@pytest.mark.parametrize("form", ["plain", "shuffled", "big-endian doubles"])
def test_cloud_decoding_agrees_with_sensor_msgs_py(form):
    reference = pytest.importorskip("sensor_msgs_py.point_cloud2")
    from rclpy.serialization import deserialize_message
    from sensor_msgs.msg import PointCloud2

    message = deserialize_message(bytes(TYPES.serialize_cdr(CLOUDS[form], topics.CLOUD)), PointCloud2)
    ours = decode_cloud(message)  # first, as read_points swaps bytes in place
    theirs = reference.read_points(message)
    theirs = np.column_stack([theirs[axis] for axis in "xyz"])
    assert np.array_equal(ours, theirs[np.isfinite(theirs).all(axis=1) & theirs.any(axis=1)])


def test_spots_three_forms_of_one_depth_image_agree(data):
    depths = []
    for name in ("raw", "compressed", "compressedDepth"):
        bag = Bag(data / f"bags/spot/{name}.bag")
        depths.append(decode_image(next(m.data for m in bag.read(bag.topics) if "depth" in m.topic)))
    assert 0.3 < np.median(depths[0][depths[0] > 0]) < 5
    assert np.array_equal(depths[0], depths[1])
    assert np.array_equal(depths[0], depths[2])
