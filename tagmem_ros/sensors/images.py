"""Camera messages as pixels, and pixels as the JPEG that is kept."""

import io
import re
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from cv2.typing import MatLike
from PIL import Image
from rosbags.image.image import ImageError

from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors import encodings
from tagmem_ros.settings import Snapshots

MAX_PIXELS = 50_000_000
GLANCE = 320  # pixels along the longer side, at which views are compared

_DEPTH = ("16UC1", "16SC1", "32SC1", "32FC1", "64FC1")
_NO_PICTURE = "depth ({}) is no picture; name it in topics.depth, not topics.cameras"
_BAYER = re.compile(r"bayer_(rggb|bggr|gbrg|grbg)")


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
        if message.encoding.upper() in _DEPTH:
            raise TagmemError(_NO_PICTURE.format(message.encoding))
        check_size(message.width, message.height)
        return Decoded(encodings.as_bgr(message), (message.width, message.height))
    except (ImageError, cv2.error) as error:
        raise TagmemError(f"cannot decode the image: {' '.join(str(error).split())}") from None


def _compressed(message: Any) -> Decoded:
    # Drivers write all sorts of things in `format`, so beyond this the payload decides.
    if "compressedDepth" in message.format or message.format.startswith(_DEPTH):
        raise TagmemError(_NO_PICTURE.format(message.format))
    payload = bytes(message.data)
    header = header_of(payload, f"of format {message.format!r}")
    if (bayer := _BAYER.search(message.format.lower())) and len(header.getbands()) == 1:
        mosaic = decompressed(payload, cv2.IMREAD_ANYDEPTH)
        return Decoded(encodings.coloured(mosaic, f"{bayer[0]}8"), header.size)
    if header.mode.startswith("I"):
        return Decoded(encodings.coloured(decompressed(payload, cv2.IMREAD_ANYDEPTH), "mono8"), header.size)
    jpeg = payload if header.format == "JPEG" and "exif" not in header.info else None
    mode = cv2.IMREAD_REDUCED_COLOR_4 if jpeg and max(header.size) >= 4 * GLANCE else cv2.IMREAD_COLOR
    return Decoded(decompressed(payload, mode), header.size, jpeg)


def header_of(payload: bytes, what: str) -> Image.Image:
    """Without decoding it. Raises TagmemError for what is no picture, is cut short, or is too large."""
    try:
        header = Image.open(io.BytesIO(payload))
    except Image.DecompressionBombError:
        raise TagmemError(f"the image is past the limit of {MAX_PIXELS:,} pixels") from None
    except (OSError, ValueError, SyntaxError):
        raise TagmemError(f"the {len(payload)} bytes {what} are no JPEG or PNG, or are cut short") from None
    check_size(*header.size)
    if not is_whole(payload):
        raise TagmemError(f"the {header.format} is cut short or damaged")
    return header


def is_whole(payload: bytes) -> bool:
    """OpenCV would make up the rest of a JPEG, and allocate gigabytes for a PNG chunk of a wrong length."""
    picture = Image.open(io.BytesIO(payload))
    if picture.format == "JPEG":  # the marks for the start of a scan, and for the end of the image
        return payload.find(b"\xff\xd9", payload.find(b"\xff\xda")) >= 0
    try:
        picture.verify()
    except (OSError, SyntaxError, IndexError):
        return False
    return True


def decompressed(payload: bytes, mode: int) -> MatLike:
    pixels = cv2.imdecode(np.frombuffer(payload, np.uint8), mode | cv2.IMREAD_IGNORE_ORIENTATION)
    if pixels is None:
        raise TagmemError("the image is damaged")
    return pixels


def check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise TagmemError(f"a {width}x{height} image is empty or past the limit of {MAX_PIXELS:,} pixels")
