"""Where in a memory's time a recording goes: at its own, unless another recording is there already."""

import logging
import math
from collections import Counter
from typing import Any

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from bag_tools.episode import Episode
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory
from tagmem_ros.sensors import decode, images, packets, topics
from tagmem_ros.sensors.clock import FIRST_DATE
from tagmem_ros.store.archive import Recordings
from tagmem_ros.store.records import Action, Snapshot

UNLIKE = 12  # the mean difference, of 255, past which two thumbnails show different views

logger = logging.getLogger(__name__)


def shift_for(episode: Episode, memory: Memory) -> int:
    """Seconds to add to its stamps. A recording that was added before gets the same shift again."""
    shifts, end = memory.archive.recordings()
    shift = _shift_among(shifts, episode, memory)
    if shift is None:
        shift = math.ceil(end + 1 - episode.span[0])
        shifts.append(shift)
        logger.warning(
            "%s: the memory has another recording from the same time, so this one follows it, %d s later",
            episode.path,
            shift,
        )
    memory.archive.set_recordings(Recordings(shifts, max(end, episode.span[1] + shift)))
    return shift


def _shift_among(shifts: list[int], episode: Episode, memory: Memory) -> int | None:
    """The one at which it is stored already, else 0 if its own time is free."""
    spans = [span for shift in shifts if (span := _Span(episode, memory, shift)).has_facts]
    if not spans:
        return 0
    _compare(episode, spans)
    for span in spans:
        if span.is_same:
            return span.shift
    if spans[0].shift or not spans[0].is_contested:
        return 0
    if not spans[0].has_pictures and (episode.start >= FIRST_DATE or episode.is_dated):
        logger.warning("%s: the memory has other actions from the same time; both are kept", episode.path)
        return 0
    return None


class _Span:
    """What a memory holds from the time that a recording would take up, at one shift."""

    def __init__(self, episode: Episode, memory: Memory, shift: int) -> None:
        self.shift, self._archive = shift, memory.archive
        times = episode.span[0] + shift - 1, episode.span[1] + shift + 1
        cameras = episode.cameras
        self._snapshots = {
            (snapshot.camera, round(snapshot.stamp - shift, 3)): fact_id
            for fact_id, snapshot in memory.archive.facts(Snapshot, *times)
            if snapshot.camera in cameras
        }
        self._stored = {
            _told(action.stamp - shift, action)
            for _, action in memory.archive.facts(Action, *times)
            if action.source == "action"
        }
        self._read: set[tuple[float, str, str]] = set()
        self._is_alike: Counter[bool] = Counter()
        self._frames = math.inf, -math.inf  # the first and last stamp

    @property
    def has_facts(self) -> bool:
        return bool(self._snapshots or self._stored)

    @property
    def has_pictures(self) -> bool:
        """Whether one camera would have taken both recordings at once."""
        return any(self._frames[0] <= stamp <= self._frames[1] for _, stamp in self._snapshots)

    @property
    def is_contested(self) -> bool:
        first, last = (min(self._read)[0], max(self._read)[0]) if self._read else (math.inf, 0.0)
        return self.has_pictures or any(first <= stamp <= last for stamp, _, _ in self._stored)

    @property
    def is_same(self) -> bool:
        if self.has_pictures:
            return self._is_alike[True] > 9 * self._is_alike[False]
        return 2 * len(self._stored & self._read) > min(len(self._stored), len(self._read))

    def action(self, stamp: float, event: Any) -> None:
        self._read.add(_told(stamp, event))

    def wants(self, camera: str, stamp: float) -> bool:
        stamp = round(stamp, 3)
        self._frames = min(self._frames[0], stamp), max(self._frames[1], stamp)
        return (camera, stamp) in self._snapshots

    def frame(self, camera: str, stamp: float, picture: images.Decoded) -> None:
        """The stored picture may have been scaled, turned and undistorted, which leaves its middle alike."""
        if jpeg := self._archive.image(self._snapshots[camera, round(stamp, 3)]):
            stored, read = _middle(images.decompressed(jpeg, cv2.IMREAD_COLOR)), _middle(picture.glance)
            difference = min(np.abs(np.rot90(read, turns) - stored).mean() for turns in range(4))
            self._is_alike[bool(difference < UNLIKE)] += 1


def _compare(episode: Episode, spans: list[_Span]) -> None:
    cameras, reader = episode.cameras, packets.FrameReader()
    for message in episode.messages(quiet=True):
        if message.type == topics.ACTION:
            for span in spans:
                span.action(decode.seconds(message.data.header.stamp), message.data)
        elif message.topic in cameras:
            sent = decode.seconds(message.data.header.stamp)
            try:
                for _, stamp, picture in reader.frames(message.topic, message.data, sent):
                    for span in [span for span in spans if span.wants(message.topic, stamp)]:
                        span.frame(message.topic, stamp, picture())
            except TagmemError:
                continue  # it is named when it is read in earnest


def _told(stamp: float, action: Any) -> tuple[float, str, str]:
    return (
        round(stamp, 3),
        action.verb.strip(),
        f"{action.object.strip()} {action.surface.strip()} {action.text.strip()}",
    )


def _middle(pixels: MatLike) -> NDArray[np.float32]:
    small = cv2.resize(pixels, (16, 16), interpolation=cv2.INTER_AREA)
    return np.asarray(small[4:12, 4:12], np.float32)
