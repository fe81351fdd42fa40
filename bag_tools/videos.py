"""A video file's frames, upright, as JPEGs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from tagmem_ros.errors import TagmemError, naming_extras
from tagmem_ros.sensors.images import check_size

VIDEOS = (".mp4", ".mkv", ".mov", ".avi", ".webm", ".m4v", ".ts", ".h264", ".h265")


def video_length(path: Path) -> float:
    """In seconds, or 0 if it does not say. Raises TagmemError if it is no video."""
    with _opened(path) as container:
        return float((container.duration or 0) / 1e6)


def video_frames(path: Path, problems: list[str]) -> Iterator[tuple[float, bytes]]:
    """Each with its time from the start. What could not be decoded is added to `problems`."""
    with naming_extras():
        import av
        from av.video.reformatter import VideoReformatter

    reformatter = VideoReformatter()  # a frame's own is set up anew each time
    with _opened(path) as container:
        stream, t, count, faults = container.streams.video[0], 0.0, 0, []
        start = float((stream.start_time or 0) * stream.time_base)
        try:
            for packet in container.demux(stream):
                try:
                    frames = packet.decode()
                except av.FFmpegError as error:
                    frames = []
                    faults.append(error.strerror)
                for frame in frames:
                    check_size(frame.width, frame.height)
                    # A bare stream has no times.
                    t = count / float(stream.average_rate or 25) if frame.time is None else frame.time - start
                    stored = reformatter.reformat(frame, format="bgr24").to_ndarray()
                    pixels: Any = np.rot90(stored, round(frame.rotation / 90))
                    yield max(t, 0.0), cv2.imencode(".jpg", pixels)[1].tobytes()
                    count += 1
        except av.FFmpegError as error:
            problems.append(f"{path} is damaged, and was read up to {t:g} s: {error.strerror}")
        if faults:
            problems.append(f"{path}: skipped {len(faults)} packets that cannot be decoded: {faults[0]}")
        elif not count or t < (container.duration or 0) / 1e6 - 5 * max(1, t / count):
            problems.append(f"{path} is cut short: its pictures end at {t:g} s")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with naming_extras():
        import av

    try:
        container = av.open(path.resolve(), metadata_errors="replace")
    except av.FFmpegError as error:
        raise TagmemError(f"{path}: not a video that can be read: {error.strerror}") from None
    with container:
        if not container.streams.video:
            raise TagmemError(f"{path}: not a video that can be read: it has no pictures")
        yield container
