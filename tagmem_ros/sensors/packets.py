"""A camera's messages as frames. Most hold one each, but a video codec's packets build on each other."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from tagmem_ros.errors import TagmemError, naming_extras
from tagmem_ros.sensors.images import MAX_PIXELS, Decoded, decode

MAX_DELAY = 16  # packets for which a codec may hold a frame back

_CODECS = {"h264": "h264", "avc": "h264", "h265": "hevc", "hevc": "hevc", "av1": "libdav1d", "vp9": "vp9"}
_NAME = re.compile(rf"(?<![a-z])({'|'.join(_CODECS)})(?![a-z])")

Frames = Iterator[tuple[Any, float, Callable[[], Decoded]]]
"""Each has its own header and stamp, and becomes pixels only when its function is called."""


def codec_of(message: Any) -> str | None:
    named = _NAME.search(getattr(message, "format", "").lower().replace(".", ""))
    return _CODECS[named[0]] if named else None


class FrameReader:
    """It must be given every message."""

    def __init__(self) -> None:
        self._decoders: dict[tuple[str, str], _Decoder] = {}

    def frames(self, camera: str, message: Any, stamp: float) -> Frames:
        """Those that a message completes. Raises TagmemError."""
        if not (codec := codec_of(message)):
            yield message.header, stamp, partial(decode, message)
            return
        if (camera, codec) not in self._decoders:
            self._decoders[camera, codec] = _Decoder(codec)
        yield from self._decoders[camera, codec].frames(message, stamp)


class _Decoder:
    def __init__(self, codec: str) -> None:
        with naming_extras():
            import av

        self._context: Any = av.CodecContext.create(codec, "r")
        self._context.thread_count = 1  # more would hold frames back
        self._context.options = {"max_pixels": str(MAX_PIXELS)}
        self._pending: dict[int, tuple[Any, float]] = {}
        self._count = 0

    def frames(self, message: Any, stamp: float) -> Frames:
        import av

        if not len(message.data):  # to the codec, that would be the end of the stream
            raise TagmemError(f"the {message.format} packet is empty")
        packet = av.Packet(bytes(message.data))
        packet.pts = self._count = self._count + 1
        try:
            frames = self._context.decode(packet)
        except av.FFmpegError as error:
            raise TagmemError(
                f"the {message.format} packet is damaged, or comes before a key frame: {error.strerror}"
            ) from None
        self._pending[self._count] = message.header, stamp
        for frame in frames:
            if frame.pts in self._pending:
                yield *self._pending.pop(frame.pts), partial(_picture, frame)
        if self._pending.pop(self._count - MAX_DELAY, None):
            raise TagmemError(f"a {message.format} packet gave no picture; a key frame may be missing")


def _picture(frame: Any) -> Decoded:
    return Decoded(frame.to_ndarray(format="bgr24"), (frame.width, frame.height))
