"""How cameras are mounted: which way a frame's axes point, and which way up its pictures are."""

import math
import re

import numpy as np

from tagmem_ros.sensors.links import Matrix
from tagmem_ros.sensors.transforms import Transforms
from tagmem_ros.settings import Frames

LEVEL = 0.5  # the sine of the steepest slope at which an axis still counts as level
RISING = 0.25  # the sine of the least slope at which an axis counts as pointing up, or down
TURN = math.radians(60)  # of roll before pictures are turned; past 45, so that a tilt does not flap

# The optical frame (x right, y down, z ahead) in the body frame (x ahead, y left, z up), by REP 103.
_OPTICAL = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
_BODY_NAME = re.compile(r"(?<!rgb_camera_)(?<!depth_camera_)link$")  # Azure Kinect's links are optical


class Mounts:
    def __init__(self, transforms: Transforms, frames: Frames) -> None:
        self._transforms = transforms
        self._frames = frames
        self._is_body: dict[str, bool] = {}  # once a frame has shown which it is
        self._quarters: dict[str, int] = {}

    def optical(self, frame: str, stamp: float) -> Matrix:
        """The optical frame's pose in the frame that an image names."""
        return _OPTICAL if self._has_body_axes(frame, stamp) else np.eye(4)

    def quarter_turns(self, frame: str, stamp: float) -> int:
        """How often to turn a picture anticlockwise to stand it upright. Ask in order of time."""
        quarters = self._quarters.get(frame, 0)
        if (pose := self._levelled(frame, stamp)) is not None:
            right, down, _ = (pose @ self.optical(frame, stamp))[2, :3]  # the sky's direction in the picture
            roll = math.atan2(right, -down)
            # A camera that looks steeply up or down has no upright, and stays as it was.
            if math.hypot(right, down) > LEVEL and math.cos(roll - quarters * math.pi / 2) < math.cos(TURN):
                quarters = self._quarters[frame] = round(roll / (math.pi / 2)) % 4
        return quarters

    def _levelled(self, frame: str, stamp: float) -> Matrix | None:
        """A frame's pose in the map or, while the robot is lost, on the base."""
        if frame.lstrip("/") in (self._frames.base, self._frames.map):
            return None
        pose = self._transforms.lookup(frame, stamp)
        return self._transforms.lookup(frame, stamp, self._frames.base) if pose is None else pose

    def _has_body_axes(self, frame: str, stamp: float) -> bool:
        """Nothing in a message says so. Names tell, and so does the reading that has the camera upright."""
        if self._frames.camera_axes != "auto":
            return self._frames.camera_axes == "body"
        if "optical" in frame.lower():
            return False
        if any("optical" in child.lower() for child in self._transforms.children(frame)):
            return True
        is_link = bool(_BODY_NAME.search(frame))
        if frame not in self._is_body and (pose := self._levelled(frame, stamp)) is not None:
            x_up, y_up, z_up = pose[2, :3]
            if z_up > RISING and abs(y_up) < min(z_up, LEVEL):
                self._is_body[frame] = True
            elif y_up < -RISING and abs(x_up) < min(-y_up, LEVEL):
                # An upright optical frame, or the body frame of a camera that lies on its side.
                on_base = self._transforms.lookup(frame, stamp, self._frames.base)
                self._is_body[frame] = is_link and on_base is not None and on_base[0, 0] > abs(on_base[0, 2])
        return self._is_body.get(frame, is_link)
