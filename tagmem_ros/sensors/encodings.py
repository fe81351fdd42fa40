"""The pixel encodings of sensor_msgs, as 8-bit BGR."""

from typing import Any

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray
from rosbags.image.image import convert_color, to_cvtype

from tagmem_ros.errors import TagmemError

_UNNAMED = {1: "mono8", 2: "yuyv", 3: "bgr8", 4: "bgra8"}  # by channels, as OpenCV programs mean them
_PLANAR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
# BT.601 with the range of video, as OpenCV takes the other YUV encodings.
_YUV_TO_BGR = np.array([[1.164, 2.018, 0, -276.9], [1.164, -0.391, -0.813, 135.5], [1.164, 0, 1.596, -222.9]])


def as_bgr(message: Any) -> MatLike:
    """An Image's pixels. Raises TagmemError, or rosbags' ImageError for an unknown encoding."""
    encoding, width, height = message.encoding.lower(), message.width, message.height
    if encoding in _PLANAR:
        rows = height * 3 // 2
        step = min(message.step, len(message.data) // rows)  # some drivers count all the planes in it
        return cv2.cvtColor(packed_rows(message, rows, width, step), _PLANAR[encoding])
    if encoding == "nv24":
        return _nv24(message)
    is_named = not encoding[:1].isdigit()
    bits, _, kind, channels = to_cvtype(encoding if is_named else encoding.upper())
    if channels not in _UNNAMED or (channels == 2 and bits > 8):
        raise TagmemError(f"the encoding {message.encoding} has {channels} channels, and is no picture")
    dtype = np.dtype(kind).newbyteorder(">" if message.is_bigendian else "<")
    # rosbags-image ignores `step`, and would shear padded rows.
    values = packed_rows(message, height, width * channels * bits // 8, message.step).view(dtype)
    values = values.reshape((height, width, channels) if channels > 1 else (height, width))
    return coloured(values, encoding if is_named else _UNNAMED[channels])


def coloured(values: NDArray[Any], encoding: str) -> MatLike:
    """Values of any depth, whose channels or mosaic are those of a named encoding."""
    return convert_color(_bytes(values), encoding.replace("16", "8"), "bgr8")


def packed_rows(message: Any, rows: int, row_bytes: int, step: int) -> NDArray[np.uint8]:
    """An Image's bytes, without the padding of its rows. Raises TagmemError if there are too few."""
    data = np.frombuffer(message.data, np.uint8)
    step = step if step >= row_bytes else len(data) // rows
    if step < row_bytes or len(data) < step * rows:
        size = f"{message.width}x{message.height}"
        raise TagmemError(f"{len(data)} bytes are too few for {size} {message.encoding}")
    return np.ascontiguousarray(data[: step * rows].reshape(rows, step)[:, :row_bytes])


def _nv24(message: Any) -> MatLike:
    """A plane of Y, then one of U and V in turns, whose rows are twice as long."""
    width, height = message.width, message.height
    step = max(width, min(message.step, len(message.data) // (3 * height)))
    planes = packed_rows(message, 3 * height, step, step)
    chroma = planes[height:].reshape(height, 2 * step)[:, : 2 * width].reshape(height, width, 2)
    return cv2.transform(np.dstack([planes[:height, :width], chroma]), _YUV_TO_BGR)


def _bytes(values: NDArray[Any]) -> NDArray[np.uint8]:
    """No message tells the range: floats run to 1 or to 255, and a sensor of 10 or 12 bits sends 16."""
    if values.itemsize == 1:
        return values.view(np.uint8)
    values = np.where(np.isfinite(values), values, 0).clip(0)
    ranges = (1, 255, 1023, 4095, 65535)
    white = next((each for each in ranges if values.max() < each + 1), values.max())
    return np.asarray((values * (255 / white)).round().clip(max=255), np.uint8)
