import io
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image
from story import scene

from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors.images import decode
from tagmem_ros.settings import Snapshots

BGR = scene(1, (96, 128))
GREY = cv2.cvtColor(BGR, cv2.COLOR_BGR2GRAY)


def raw(encoding, pixels, *, padding=0, step=None, is_bigendian=0, height=96):
    rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)))
    step = rows.shape[1] if step is None else step
    return SimpleNamespace(
        encoding=encoding, width=128, height=height, step=step, is_bigendian=is_bigendian, data=rows.ravel()
    )


def bayer(pattern):
    mosaic = np.zeros(BGR.shape[:2], np.uint8)
    for at, colour in enumerate(pattern):
        mosaic[at // 2 :: 2, at % 2 :: 2] = BGR[at // 2 :: 2, at % 2 :: 2, "bgr".index(colour)]
    return raw(f"bayer_{pattern}8", mosaic)


def nv12():
    planes = cv2.cvtColor(BGR, cv2.COLOR_BGR2YUV_I420)
    return raw("nv12", np.vstack([planes[:96], planes[96:].reshape(2, -1).T.reshape(48, 128)]))


def nv24():
    planes = np.array(cv2.split(BGR[..., ::-1].astype(float)))
    rows = [[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]]
    y, u, v = (np.tensordot(rows, planes / 255, 1) + np.array([16, 128, 128])[:, None, None]).round()
    return raw("nv24", np.vstack([y, np.dstack([u, v]).reshape(192, 128)]).astype(np.uint8))


def mosaic(pattern):
    return bayer(pattern).data.reshape(96, 128)


def compressed(suffix, pixels, label):
    return SimpleNamespace(format=label, data=cv2.imencode(suffix, pixels)[1])


COLOUR = {
    "bgr8": raw("bgr8", BGR),
    "rgb8": raw("rgb8", BGR[..., ::-1]),
    "rgba8": raw("rgba8", cv2.cvtColor(BGR, cv2.COLOR_BGR2RGBA)),
    "8UC3": raw("8UC3", BGR),
    "padded rows": raw("bgr8", BGR, padding=13),
    "step 0": raw("bgr8", BGR, step=0),
    "big-endian bytes": raw("bgr8", BGR, is_bigendian=1),
    "big-endian rgb16": raw("rgb16", (BGR[..., ::-1].astype(np.uint16) << 8).astype(">u2"), is_bigendian=1),
    "uyvy": raw("yuv422", cv2.cvtColor(BGR, cv2.COLOR_BGR2YUV_UYVY)),
    "yuyv": raw("yuv422_yuy2", cv2.cvtColor(BGR, cv2.COLOR_BGR2YUV_YUY2)),
    "nv12": nv12(),
    "nv12 with all planes in its step": SimpleNamespace(**vars(nv12()) | {"step": 192}),
    "nv21": raw("nv21", np.vstack([(nv := nv12().data.reshape(144, 64, 2))[:96], nv[96:, :, ::-1]])),
    "nv24": nv24(),
    "uyvy by name": raw("uyvy", cv2.cvtColor(BGR, cv2.COLOR_BGR2YUV_UYVY)),
    "yuyv by name": raw("yuyv", cv2.cvtColor(BGR, cv2.COLOR_BGR2YUV_YUY2)),
    "bgra16": raw("bgra16", cv2.cvtColor(BGR.astype("<u2") << 8, cv2.COLOR_BGR2BGRA)),
    "8SC3": raw("8SC3", BGR),
    "16UC3": raw("16UC3", BGR.astype("<u2") << 8),
    "32SC3": raw("32SC3", BGR.astype("<i4")),
    "32FC3 up to 1": raw("32FC3", BGR.astype("<f4") / 255),
    "64FC4 up to 255": raw("64FC4", cv2.cvtColor(BGR, cv2.COLOR_BGR2BGRA).astype("<f8")),
    "bayer of 12 bits": raw("bayer_grbg16", mosaic("grbg").astype("<u2") << 4),
    "bayer in a jpeg": compressed(".jpg", mosaic("gbrg"), "bayer_gbrg8; jpeg compressed "),
    "bayer in a png": compressed(".png", mosaic("bggr").astype("u2") << 8, "bayer_bggr16; png compressed"),
    "bayer, in colour by now": compressed(".jpg", BGR, "bayer_rggb8; jpeg compressed bgr8"),
    **{pattern: bayer(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
    "jpg": compressed(".jpg", BGR, "jpg"),
    "mislabelled jpeg": compressed(".jpg", BGR, "yuv422_yuy2; jpeg compressed mono8"),
    "png": compressed(".png", BGR, "rgb8; png compressed bgr8"),
}


@pytest.mark.parametrize("form", COLOUR)
def test_each_camera_form_gives_the_right_colours(form):
    assert np.abs(decode(COLOUR[form]).pixels.astype(int) - BGR).mean() < 4


@pytest.mark.parametrize(
    "message", [raw("mono8", GREY), raw("mono16", GREY.astype("<u2") << 8), compressed(".jpg", GREY, "jpeg")]
)
def test_grey_is_grey(message):
    assert np.abs(decode(message).pixels.astype(int) - GREY[..., None]).mean() < 2


@pytest.mark.parametrize("form", ["bgr8", "rgb8", "rgba8", "padded rows", "uyvy", "rggb"])
def test_decoding_agrees_with_cv_bridge(form):
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    assert np.array_equal(decode(COLOUR[form]).pixels, bridge.imgmsg_to_cv2(COLOUR[form], "bgr8"))


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (raw("16UC1", GREY.astype("<u2")), "depth"),
        (SimpleNamespace(format="16UC1; compressedDepth png", data=b""), "depth"),
        (raw("bgr8", BGR, height=200), "too few"),
        (raw("bgr8", BGR, height=0), "empty"),
        (raw("bgr8", BGR, height=10**6), "limit"),
        (raw("sepia", BGR), "sepia"),
        (SimpleNamespace(format="webp", data=b"\0\0\0\1"), "no JPEG or PNG"),
    ],
)
def test_what_cannot_be_used_is_refused_with_its_cause(message, cause):
    with pytest.raises(TagmemError, match=cause):
        decode(message)


def test_a_cameras_jpeg_is_kept_as_it_is_unless_it_is_too_large():
    picture = decode(COLOUR["jpg"])
    assert picture.encoded(Snapshots()) == COLOUR["jpg"].data.tobytes()
    assert Image.open(io.BytesIO(picture.encoded(Snapshots(max_side=64)))).size == (64, 48)


def test_a_large_jpeg_is_glanced_at_small_and_kept_sharp():
    pixels = cv2.resize(BGR, (1920, 1080))
    picture = decode(SimpleNamespace(format="jpeg", data=cv2.imencode(".jpg", pixels)[1]))
    assert picture.glance.shape == (270, 480, 3)
    jpeg = picture.encoded(Snapshots())
    kept = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    assert kept.shape == (720, 1280, 3)
    assert np.abs(kept.astype(int) - cv2.resize(BGR, (1280, 720))).mean() < 2
