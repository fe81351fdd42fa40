"""Camera messages as pixels, and pixels as the JPEG that is kept."""

import io
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError
from rosbags.image import image_to_cvimage
from rosbags.image.image import ImageError, to_cvtype

from tagmem_ros.errors import TagmemError
from tagmem_ros.settings import Snapshots

MAX_PIXELS = 50_000_000
GLANCE = 320  # pixels along the longer side, at which views are compared

_DEPTH = ("16UC1", "16SC1", "32FC1", "64FC1")
_UNNAMED = {"8UC1": "mono8", "8UC3": "bgr8", "8UC4": "bgra8"}  # as OpenCV programs mean them
_PLANAR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}


class DepthError(TagmemError):
    def __init__(self, encoding: str) -> None:
        super().__init__(f"depth ({encoding}) is no picture; name it in topics.depth, not topics.cameras")


@dataclass(frozen=True)
class Decoded:
    """Most frames get only a glance, so a large JPEG is decoded in full only when that is asked for."""

    glance: MatLike  # BGR: all the pixels, or at least GLANCE along the longer side
    size: tuple[int, int]
    jpeg: bytes | None = None  # the camera's own

    @property
    def pixels(self) -> MatLike:
        is_reduced = self.glance.shape[1] < self.size[0]
        return decompressed(self.jpeg, cv2.IMREAD_COLOR) if self.jpeg and is_reduced else self.glance

    def encoded(self, settings: Snapshots) -> bytes:
        """The JPEG to keep."""
        if self.jpeg and max(self.size) <= settings.max_side:
            return self.jpeg
        pixels = shrink(self.pixels, settings.max_side)
        return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, settings.quality])[1].tobytes()


def fitted(size: tuple[int, int], longest_side: int) -> tuple[int, int]:
    scale = min(1.0, longest_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def shrink(pixels: MatLike, longest_side: int) -> MatLike:
    size = fitted((pixels.shape[1], pixels.shape[0]), longest_side)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def decode(message: Any) -> Decoded:
    """An Image or a CompressedImage. Raises TagmemError for depth, damage, or too many pixels."""
    try:
        if hasattr(message, "format"):
            return _compressed(message)
        return Decoded(_raw(message), (message.width, message.height))
    except (ImageError, cv2.error, Image.DecompressionBombError) as error:
        raise TagmemError(f"cannot decode the image: {' '.join(str(error).split())}") from None


def _compressed(message: Any) -> Decoded:
    # Drivers write all sorts of things in `format`, so beyond this the payload decides.
    if "compressedDepth" in message.format or message.format.startswith(_DEPTH):
        raise DepthError(message.format)
    payload = bytes(message.data)
    try:
        header = Image.open(io.BytesIO(payload))
    except (UnidentifiedImageError, OSError):
        raise TagmemError(
            f"the {len(payload)} bytes of format {message.format!r} are no JPEG or PNG"
        ) from None
    check_size(*header.size)
    jpeg = payload if header.format == "JPEG" and "exif" not in header.info else None
    mode = cv2.IMREAD_REDUCED_COLOR_4 if jpeg and max(header.size) >= 4 * GLANCE else cv2.IMREAD_COLOR
    return Decoded(decompressed(payload, mode), header.size, jpeg)


def decompressed(payload: bytes, mode: int) -> MatLike:
    pixels = cv2.imdecode(np.frombuffer(payload, np.uint8), mode | cv2.IMREAD_IGNORE_ORIENTATION)
    if pixels is None:
        raise TagmemError("the image is damaged")
    return pixels


def _raw(message: Any) -> MatLike:
    if message.encoding.upper() in _DEPTH:
        raise DepthError(message.encoding)
    check_size(message.width, message.height)
    encoding = _UNNAMED.get(message.encoding.upper(), message.encoding.lower())
    depth, _, _, channels = to_cvtype(encoding)
    rows = message.height * 3 // 2 if encoding in _PLANAR else message.height
    # rosbags-image ignores `step`, and would shear padded rows.
    packed = packed_rows(message, rows, message.width * channels * depth // 8)
    if encoding in _PLANAR:
        return cv2.cvtColor(packed, _PLANAR[encoding])
    image: Any = SimpleNamespace(
        height=rows,
        width=message.width,
        encoding=encoding,
        is_bigendian=bool(message.is_bigendian) and depth > 8,
        data=packed,
    )
    return image_to_cvimage(image, "bgr8")


def packed_rows(message: Any, rows: int, row_bytes: int) -> NDArray[np.uint8]:
    """An Image's bytes, without the padding of its rows. Raises TagmemError if there are too few."""
    data = np.frombuffer(message.data, np.uint8)
    step = message.step if message.step >= row_bytes else len(data) // rows
    if step < row_bytes or len(data) < step * rows:
        raise TagmemError(
            f"{len(data)} bytes are too few for {message.width}x{message.height} {message.encoding}"
        )
    return np.ascontiguousarray(data[: step * rows].reshape(rows, step)[:, :row_bytes])


def check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise TagmemError(f"a {width}x{height} image is empty or past the limit of {MAX_PIXELS:,} pixels")
