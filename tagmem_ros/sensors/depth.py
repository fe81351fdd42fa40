"""Depth images as metres, and point clouds as points."""

import io
import struct
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors import encodings, images
from tagmem_ros.store.log import MAX_DEPTH, Depth

Points = NDArray[np.float32]  # a row of x, y and z for each

MIN_DEPTH = 0.02  # metres; less is no reading, or one in another unit
NO_METRES = 100.0  # a range that no camera measures, so it is in millimetres

_ENCODINGS = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4", "64fc1": "f8"}
_FIELD_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), start=1))  # PointField's
_PNG = b"\x89PNG"
_HEADER = struct.Struct("<iff")  # compressedDepth's: a format, and two terms of inverse depth


def decode_image(message: Any, scale: float = 1.0) -> Depth:
    """An Image or a CompressedImage, times `scale`. Raises TagmemError if it holds no readable depth."""
    values = _compressed(message) if hasattr(message, "format") else _raw(message)
    if values.dtype.kind == "u":  # the largest value is some drivers' "too far"
        metres = np.where(values < 0xFFFF, values, 0) / np.float32(1000 / scale)
    else:
        metres = values * np.float32(scale * _unit_of(values[::8, ::8]))
    return np.where((metres > MIN_DEPTH) & (metres < MAX_DEPTH - 5e-4), metres, 0).astype(np.float32)


def decode_cloud(cloud: Any, scale: float = 1.0) -> Points:
    """A PointCloud2's points that are readings, times `scale`. Raises TagmemError if it is malformed."""
    fields = {field.name: field for field in cloud.fields}
    if not all(axis in fields and fields[axis].datatype in _FIELD_TYPES for axis in "xyz"):
        raise TagmemError(f"the cloud needs the numbers x, y and z, and has {', '.join(fields) or 'none'}")
    if not cloud.width * cloud.height:
        raise TagmemError("the cloud is empty")
    layout: Any = {
        "names": list("xyz"),
        "formats": [_order(cloud) + _FIELD_TYPES[fields[axis].datatype] for axis in "xyz"],
        "offsets": [fields[axis].offset for axis in "xyz"],
        "itemsize": cloud.point_step,
    }
    strides = max(cloud.row_step, cloud.width * cloud.point_step), cloud.point_step
    data = np.frombuffer(cloud.data, np.uint8)
    try:
        grid: Any = np.ndarray((cloud.height, cloud.width), np.dtype(layout), data, strides=strides)
    except (TypeError, ValueError):
        raise TagmemError(
            f"the cloud's fields or its {len(data)} bytes do not fit"
            f" {cloud.width}x{cloud.height} points of {cloud.point_step} bytes"
        ) from None
    x, y, z = (grid[axis].astype(np.float32).ravel() for axis in "xyz")
    is_reading = np.isfinite(x) & np.isfinite(y) & np.isfinite(z) & ((x != 0) | (y != 0) | (z != 0))
    points = np.column_stack([x[is_reading], y[is_reading], z[is_reading]])
    # A cloud in the map's frame may lie far from its origin, but it is then not also that wide.
    spreads = np.ptp(points[::8], axis=0) if len(points) else np.zeros(3)
    unit = _unit_of(np.abs(points[::8]).max(axis=1)) if spreads.max() > NO_METRES else 1.0
    return np.asarray(points * (scale * unit), np.float32)


def png_size(png: bytes) -> tuple[int, int]:
    """Without decoding it. Raises TagmemError for anything but a 16-bit PNG of one channel."""
    try:
        header = Image.open(io.BytesIO(png), formats=["PNG"])
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise TagmemError("the depth is no PNG that can be read") from None
    if not header.mode.startswith("I"):
        raise TagmemError("the depth is an 8-bit or colour PNG, not 16-bit millimetres")
    images.check_size(*header.size)
    if not images.is_whole(png):
        raise TagmemError("the depth is cut short or damaged")
    return header.size


def _unit_of(ranges: NDArray[Any]) -> float:
    """Floats should be metres. A simulator that shows only the sky sends one large value throughout."""
    read = ranges[np.isfinite(ranges) & (ranges > 0)]
    return 0.001 if read.size and NO_METRES < np.percentile(read, 2) < read.max() else 1.0


def _order(message: Any) -> str:
    return ">" if message.is_bigendian else "<"


def _raw(message: Any) -> NDArray[Any]:
    if message.encoding.lower() not in _ENCODINGS:
        raise TagmemError(f"the encoding {message.encoding!r} is no depth: expected 16UC1, mono16 or 32FC1")
    images.check_size(message.width, message.height)
    kind = np.dtype(_order(message) + _ENCODINGS[message.encoding.lower()])
    return encodings.packed_rows(message, message.height, message.width * kind.itemsize, message.step).view(
        kind
    )


def _compressed(message: Any) -> NDArray[Any]:
    if "rvl" in message.format.lower():
        raise TagmemError("RVL compression is not supported; use the raw topic, or set its format to png")
    payload = bytes(message.data)
    has_header = not payload.startswith(_PNG)
    png = payload[_HEADER.size :] if has_header else payload
    if not png.startswith(_PNG):
        raise TagmemError(f"the format {message.format!r} holds no PNG; use the raw or compressedDepth topic")
    png_size(png)
    values: NDArray[Any] = images.decompressed(png, cv2.IMREAD_ANYDEPTH)
    if not message.format.upper().startswith("32FC1"):
        return values
    if not has_header:
        raise TagmemError("32FC1 depth needs compressedDepth's header, and this is a bare PNG")
    _, scale, offset = _HEADER.unpack_from(payload)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(values > 0, scale / (values.astype(np.float32) - offset), 0.0)
