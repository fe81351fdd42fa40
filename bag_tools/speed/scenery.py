"""Camera frames for benchmarks: the sample house's video, at 720p."""

from functools import cache
from pathlib import Path

import cv2
from cv2.typing import MatLike

from tagmem_ros.store.records import Action, Snapshot

SAMPLE = Path(__file__).parents[1] / "sample"
HD = (1280, 720)
THUMBNAIL = (16, 9)


def frames(count: int, size: tuple[int, int] = HD) -> list[MatLike]:
    """The first ones, in which the robot drives from table to table. They were filmed half a second apart."""
    video = cv2.VideoCapture(str(SAMPLE / "video.mp4"))
    try:
        return [cv2.resize(video.read()[1], size, interpolation=cv2.INTER_CUBIC) for _ in range(count)]
    finally:
        video.release()


def jpeg(pixels: MatLike) -> bytes:
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def snapshot_after(action: Action, size: tuple[int, int]) -> tuple[Snapshot, bytes]:
    snapshot = Snapshot(
        stamp=action.stamp + 1,
        camera="head",
        width=size[0],
        height=size[1],
        reason="action",
        pose=action.pose,
    )
    return snapshot, picture(size)


@cache
def picture(size: tuple[int, int]) -> bytes:
    return jpeg(frames(10, size)[-1])
