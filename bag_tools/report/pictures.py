"""Thumbnails of an episode's frames, each stored once however many cards show it."""

import base64
import io
import logging
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import cv2
from PIL import Image

from bag_tools.episode import open_episode
from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors import decode, images

SIDE = 288  # pixels
QUALITY = 45

logger = logging.getLogger(__name__)


class Thumbnail(NamedTuple):
    number: int  # in the album
    width: int  # of the whole frame
    height: int


class Album:
    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}

    @property
    def uris(self) -> list[str]:
        return [f"data:image/webp;base64,{base64.b64encode(webp).decode()}" for webp in self._numbers]

    def add(self, path: Path, times: Collection[float]) -> dict[float, Thumbnail]:
        """The frames at these times, to the millisecond. Of several cameras, the first is taken."""
        found: dict[float, Thumbnail] = {}
        try:
            if times:
                with open_episode(path) as episode:
                    cameras = episode.cameras
                    for frame in (message for message in episode.messages() if message.topic in cameras):
                        t = round(decode.seconds(frame.data.header.stamp) - episode.start, 3)
                        if t in times and t not in found:
                            found[t] = self._thumbnail(images.decode(frame.data))
        except TagmemError as error:
            logger.warning("some cards have no pictures: %s", error)
        return found

    def _thumbnail(self, picture: images.Decoded) -> Thumbnail:
        webp = io.BytesIO()
        small = cv2.cvtColor(images.shrink(picture.pixels, SIDE), cv2.COLOR_BGR2RGB)
        Image.fromarray(small).save(webp, "WEBP", quality=QUALITY)
        width, height = picture.size
        return Thumbnail(self._numbers.setdefault(webp.getvalue(), len(self._numbers)), width, height)
