"""Depth messages wait here, not yet decoded, for the colour frame that is nearest in time."""

from collections import deque
from typing import Any, NamedTuple

MAX_SKEW = 0.25  # seconds between a frame and its depth; TF makes up for the camera's motion meanwhile
SAME_MOMENT = 0.01  # seconds
HISTORY = 1.0  # seconds by which depth may arrive before its frame
MAX_BYTES = 64 << 20  # of one topic


class DepthMessage(NamedTuple):
    topic: str
    stamp: float
    data: Any  # an Image, a CompressedImage or a PointCloud2


def nearest(stamp: float, *messages: DepthMessage | None) -> DepthMessage | None:
    near = [message for message in messages if message and abs(message.stamp - stamp) <= MAX_SKEW]
    return min(near, key=lambda message: abs(message.stamp - stamp), default=None)


class DepthBuffer:
    """One topic's latest messages."""

    def __init__(self) -> None:
        self.messages: deque[DepthMessage] = deque()

    def add(self, message: DepthMessage) -> None:
        held = self.messages
        held.append(message)
        while len(held) > 1 and (
            abs(message.stamp - held[0].stamp) > HISTORY
            or len(held) > 200  # for stamps that stand still
            or sum(len(each.data.data) for each in held) > MAX_BYTES
        ):
            held.popleft()

    def has_reached(self, stamp: float) -> bool:
        """Whether no message that is still to come would be nearer to a stamp."""
        return bool(self.messages) and self.messages[-1].stamp >= stamp - SAME_MOMENT
