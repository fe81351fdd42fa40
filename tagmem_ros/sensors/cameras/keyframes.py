"""Which of a camera's frames become snapshots."""

from dataclasses import dataclass
from typing import Literal

from tagmem_ros.sensors.cameras.change import Thumbnail
from tagmem_ros.sensors.cameras.rig import DepthMessage
from tagmem_ros.sensors.images import Decoded

LOOK_PERIOD = 0.5  # seconds; faster frames are not even decoded
BURST = 1.5  # seconds, of whose frames the sharpest is offered
AFTER_ACTION = 0.5  # seconds for the gripper to leave the view

Reason = Literal["action", "rest", "period"]


@dataclass
class Frame:
    """A frame that was decoded, and may become a keyframe."""

    stamp: float
    frame_id: str
    id: str
    image: Decoded
    thumbnail: Thumbnail
    depth: DepthMessage | None = None  # the nearest in time so far


class KeyframeSelector:
    """Keeps a frame before and after each action, when the view comes to rest, and at a steady rate.

    A frame like the last snapshot is kept only to show that a gripper has changed nothing in view.
    """

    def __init__(self, period: float) -> None:
        self._period = period
        self.last: Frame | None = None
        self._kept: Frame | None = None
        self._due: list[float] = []
        self._insists = self._is_steady = False
        self.burst: list[Frame] = []

    def wants(self, stamp: float) -> bool:
        """Whether a frame with this stamp is worth decoding. A step back in time is a fresh start."""
        if self.last and stamp < self.last.stamp - self._period:
            self.last, self._kept, self._due = None, None, []
        # The margin lets a 2 Hz camera with some jitter through.
        return not self.last or stamp >= self.last.stamp + 0.9 * LOOK_PERIOD

    def bracket(self, frame: Frame) -> Frame | None:
        """Call it before `look`. Gives the frame before, if that begins or ends a standstill and is new.

        The two show what was put down or taken, where no report tells of that.
        """
        was_steady = self._is_steady
        self._is_steady = bool(self.last and frame.thumbnail.is_steady_since(self.last.thumbnail))
        is_edge = (
            self.last and was_steady != self._is_steady and frame.thumbnail.differs_from(self.last.thumbnail)
        )
        return self.take_last() if is_edge else None

    def look(self, frame: Frame) -> Reason | None:
        """Why to keep this frame, if it is to be kept."""
        previous, self.last = self.last, frame
        is_due = any(frame.stamp >= due for due in self._due)
        self._due = [due for due in self._due if due > frame.stamp]
        if not (self._is_new(frame) or (is_due and self._insists)):
            return None
        reason: Reason | None = None
        if is_due:
            reason = "action"
        elif previous and not frame.thumbnail.differs_from(previous.thumbnail):
            reason = "rest"
        elif not self._kept or frame.stamp >= self._kept.stamp + self._period:
            reason = "rest" if self._is_steady else "period"
        if reason:
            self._kept = frame
        return reason

    def sharpest(self, frame: Frame | None) -> Frame | None:
        """Takes each frame that is not kept. Gives the sharpest new one of a burst, once that is over."""
        is_over = bool(self.burst) and not (frame and 0 <= frame.stamp - self.burst[0].stamp < 0.9 * BURST)
        best = max(self.burst, key=lambda each: each.thumbnail.detail) if is_over else None
        if is_over:
            self.burst, self._kept = [], best
        if frame and (frame is self._kept or self._is_new(frame)):
            self.burst.append(frame)
        return best

    def mark(self, stamp: float, *, insists: bool = False) -> Frame | None:
        """An action happened. Gives the frame from before it, if that is to be kept."""
        self._insists = insists or (self._insists and bool(self._due))
        self._due = [*self._due[-100:], stamp + AFTER_ACTION]
        return self.take_last()

    def take_last(self) -> Frame | None:
        """The latest frame, if it shows something that no snapshot does."""
        if self.last is None or not self._is_new(self.last):
            return None
        self._kept = self.last
        return self.last

    def repeats(self, frame: Frame) -> Frame | None:
        """The last frame that was kept, if this is another that shows the same."""
        return self._kept if frame is not self._kept and not self._is_new(frame) else None

    def renew(self) -> None:
        """Keep the next frame, even if the view has not changed."""
        self._kept = None

    def _is_new(self, frame: Frame) -> bool:
        return self._kept is None or (
            frame is not self._kept and frame.thumbnail.differs_from(self._kept.thumbnail)
        )
