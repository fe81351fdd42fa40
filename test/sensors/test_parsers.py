"""Whatever is sent, a parser gives a sound value or a TagmemError."""

import struct
from contextlib import suppress
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from recorded import T0, drive, frames, packets, view, write
from rig import Pinhole, cloud, image

from bag_tools import messages
from bag_tools.bags import Bag
from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors import depth, images, topics
from tagmem_ros.sensors.packets import FrameReader
from tagmem_ros.sensors.problems import Problems
from tagmem_ros.sensors.speech import spoken
from tagmem_ros.sensors.stamps import AHEAD, HELD_UP, Stamps
from tagmem_ros.store.records import Snapshot

quick = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])

ENCODINGS = [
    *("mono8", "mono16", "rgb8", "bgra16", "bayer_gbrg8", "bayer_rggb16", "yuv422", "nv12", "nv21", "nv24"),
    *("8UC2", "8SC3", "16SC4", "32SC3", "32FC3", "64FC4", "8UC5", "8UC0", "16UC1", "32FC1", "", "7"),
]
SIZES = st.integers(0, 9)
DAMAGE = st.tuples(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 255)), max_size=4), st.floats(0, 2))
MILLIMETRES = cv2.imencode(".png", np.full((8, 8), 1500, np.uint16))[1].tobytes()
H264 = [data for _, data in packets("libx264", [0, 1, 2])]


def damaged(data, damage):
    """Some bytes changed, mostly in the header, and perhaps the end cut off."""
    changes, share = damage
    data = bytearray(data)
    for at, value in changes:
        data[int(at**3 * (len(data) - 1))] = value
    return bytes(data[: int(share * len(data))])


def assert_sound_or_refused(message):
    with suppress(TagmemError):
        picture = images.decode(message)
        assert (picture.pixels.dtype, picture.pixels.shape) == (np.uint8, (*picture.size[::-1], 3))
    with suppress(TagmemError):
        metres = depth.decode_image(message)
        assert metres.ndim == 2
        assert ((metres >= 0) & (metres < 66)).all()


@pytest.mark.parametrize("encoding", ENCODINGS)
@settings(max_examples=15)
@given(SIZES, SIZES, st.integers(0, 40), st.booleans(), st.integers(0, 3000))
def test_any_raw_image(encoding, width, height, step, is_bigendian, length):
    fields = {
        "encoding": encoding,
        "width": width,
        "height": height,
        "step": step,
        "is_bigendian": is_bigendian,
    }
    assert_sound_or_refused(SimpleNamespace(**fields, data=np.random.default_rng(length).bytes(length)))


@pytest.mark.parametrize(
    ("form", "data"),
    [
        ("jpeg", cv2.imencode(".jpg", view(0))[1].tobytes()),
        ("bayer_rggb16; png compressed", MILLIMETRES),
        ("32FC1; compressedDepth png", struct.pack("<iff", 0, 100, -9) + MILLIMETRES),
    ],
    ids=["jpeg", "bayer", "depth"],
)
@quick
@given(DAMAGE)
def test_any_compressed_image(form, data, damage):
    assert_sound_or_refused(SimpleNamespace(format=form, data=damaged(data, damage)))


@quick
@given(st.lists(st.tuples(st.sampled_from(H264), DAMAGE), max_size=4))
def test_any_video_packets(sent):
    reader = FrameReader()
    for stamp, (data, damage) in enumerate(sent):
        with suppress(TagmemError):
            message = SimpleNamespace(format="h264", data=damaged(data, damage), header=stamp)
            for header, taken, picture in reader.frames("/camera", message, stamp):
                assert (header, picture().pixels.shape[2]) == (taken, 3)


@quick
@given(st.dictionaries(st.sampled_from(["width", "height", "point_step", "row_step"]), SIZES), SIZES, SIZES)
def test_any_cloud(fields, offset, datatype):
    message = cloud(1, "camera", np.arange(18.0).reshape(6, 3), height=2)
    vars(message).update(fields)
    message.fields[1].offset, message.fields[1].datatype = offset, datatype
    with suppress(TagmemError):
        points = depth.decode_cloud(message)
        assert (points.shape[1], np.isfinite(points).all()) == (3, True)


@quick
@given(st.sampled_from("kdrp"), st.integers(0, 11), st.floats(), st.sampled_from(["image_raw", "image_rect"]))
def test_no_camera_info_costs_a_snapshot(memory, name, at, value, topic):
    info, number = Pinhole((128, 96), (99.0, 99.0, 64.0, 48.0)).info("optical"), memory.log.count(Snapshot)
    values = getattr(info, name)
    values[at % len(values)] = value
    memory.receive(f"/c{number}/camera_info", topics.CAMERA_INFO, info)
    memory.receive(f"/c{number}/{topic}", topics.IMAGE, image(number + 1, "optical", view(0), "bgr8"))
    memory.flush()
    assert memory.log.count(Snapshot) == number + 1


FRAMES = st.sampled_from(["map", "odom", "base_link", "/base_link", ""])
TURNS = st.just((0, 0, 0, 1)) | st.tuples(*[st.floats()] * 4)


@quick
@given(
    st.lists(st.tuples(st.integers(0, 99), FRAMES, FRAMES, st.floats(), TURNS), max_size=8),
    st.integers(0, 99),
)
def test_any_transforms(memory, links, stamp):
    for t, parent, child, x, turn in links:
        memory.receive("/tf", topics.TF, messages.transform(t * 10**9, parent, child, (x, 0, 0), turn))
    transforms = memory.recorder.transforms
    pose = transforms.base(stamp)
    assert np.isfinite([pose.x, pose.y, pose.yaw]).all() if pose else transforms.why_lost(stamp)


@quick
@given(st.lists(st.tuples(st.floats(0, 10), st.floats(-40, 40) | st.floats(-2e9, 2e9)), max_size=20))
def test_a_sensors_time_stays_near_its_arrival(steps):
    stamps, received = Stamps(Problems(quiet=True)), T0
    for pause, lag in steps:
        received += pause
        assert -AHEAD <= received - stamps.of_sensor("/camera", T0 - lag, received) <= HELD_UP + 1


@quick
@given(st.text("ab []<>()*♪", max_size=12))
def test_any_utterance_that_is_kept_has_a_word(text):
    with suppress(TagmemError):
        assert set(spoken(text)) & set("ab")


@pytest.fixture(scope="module", params=["mcap", "sqlite3"])
def bag_file(request, tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("bags") / "bag", drive() + frames(seconds=3), request.param)
    return next(file for file in folder.iterdir() if file.suffix != ".yaml")


@quick
@given(DAMAGE)
def test_any_damage_to_a_bag(bag_file, tmp_path, damage):
    (tmp_path / bag_file.name).write_bytes(damaged(bag_file.read_bytes(), damage))
    with suppress(TagmemError):
        bag = Bag(tmp_path / bag_file.name)
        assert len(list(bag.read(bag.topics))) <= 16
