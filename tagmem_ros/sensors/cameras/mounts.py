"""How cameras are mounted: which frame of TF is theirs, which way its axes point, and which way is up."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tagmem_ros.sensors.localisation.links import Matrix
from tagmem_ros.sensors.localisation.transforms import Transforms

LEVEL = 0.5  # the sine of the steepest slope at which an axis still counts as level
RISING = 0.25  # the sine of the least slope at which an axis counts as pointing up, or down
TURN = math.radians(60)  # of roll before pictures are turned; past 45, so that a tilt does not flap
UPRIGHT = math.cos(math.radians(3))  # a base that leans more tells nothing of the floor
LOWEST = 0.1  # metres above the base. A camera that is lower may be in a device that is carried.
FLAT = 1e-6  # a base whose height and tilt are less is not carried: its localiser works in a plane
KNEE = 0.35  # metres from the floor up to the last frame of a leg

# The optical frame (x right, y down, z ahead) in the body frame (x ahead, y left, z up), by REP 103.
_OPTICAL = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
_BODY_NAME = re.compile(r"(?<!rgb_camera_)(?<!depth_camera_)link$")  # Azure Kinect's links are optical
_LEG = re.compile(r"foot|ankle|lower_leg|calf|shank")


class Stance(NamedTuple):
    """Where a camera is over the floor that its robot stands on."""

    camera: Matrix  # its optical frame on the base
    base: Matrix | None  # in the map
    is_on_floor: bool  # that base is a footprint. Any other may be some way up.
    legs: float  # how far the robot's own parts may reach below it

    @property
    def height(self) -> float:
        return float(self.camera[2, 3])


class Mounts:
    def __init__(self, transforms: Transforms, axes: str) -> None:
        """`axes` are those of the cameras' frames: "optical", "body" or "auto"."""
        self._transforms, self._base, self._axes = transforms, transforms.base_frame, axes
        self._is_body: dict[str, bool] = {}  # once a frame has shown which it is
        self._quarters: dict[str, int] = {}

    def frame(self, named: str, topic: str, *, is_only_camera: bool) -> str:
        """The frame that a message means. A driver often lacks the prefix that its robot's frames have."""
        bare, base, own = named.lstrip("/"), self._base, self._transforms.parts if named else []
        prefixes = {each: each[: -len(bare)] for each in own if each.endswith((f"/{bare}", f"_{bare}"))}
        if not prefixes:
            return bare
        is_lost = bare not in own and self._transforms.between(bare, base, self._transforms.newest) is None
        signs: list[Callable[[str], bool]] = [
            lambda prefix: f"/{prefix}" in topic and (is_lost or prefix.endswith("/")),
            lambda prefix: f"/{prefix[:-1]}/" in topic and is_lost,
            lambda prefix: base.startswith(prefix) and bare not in own,
            lambda prefix: prefix.endswith("/") and is_lost and is_only_camera,
        ]
        for sign in signs:
            if len(meant := [each for each, prefix in prefixes.items() if sign(prefix)]) == 1:
                return meant[0]
        return bare

    def stance(self, frame: str, stamp: float) -> Stance | None:
        """None where TF does not tell how high a camera is."""
        transforms, footprint = self._transforms, self._transforms.footprint
        ground = footprint or self._base
        camera, in_map = transforms.between(frame, ground, stamp), transforms.in_map(ground, stamp)
        if camera is None or (in_map is not None and in_map[2, 2] < UPRIGHT):
            return None
        is_driven = in_map is not None and np.abs(in_map[2] - (0, 0, 1, 0)).max() < FLAT
        if camera[2, 3] < LOWEST and not (is_driven or footprint):
            return None
        legs = () if footprint else filter(_LEG.search, transforms.parts)
        feet = [
            KNEE - at[2, 3] for each in legs if (at := transforms.between(each, ground, stamp)) is not None
        ]
        return Stance(camera @ self.optical(frame, stamp), in_map, bool(footprint), max(feet, default=0.0))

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
        if frame in (self._base, self._transforms.map_frame):
            return None
        pose = self._transforms.on_floor(frame, stamp)
        return self._transforms.between(frame, self._base, stamp) if pose is None else pose

    def _has_body_axes(self, frame: str, stamp: float) -> bool:
        """Nothing in a message says so. Names tell, and so does the reading that has the camera upright."""
        if self._axes != "auto":
            return self._axes == "body"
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
                on_base = self._transforms.between(frame, self._base, stamp)
                self._is_body[frame] = is_link and on_base is not None and on_base[0, 0] > abs(on_base[0, 2])
        return self._is_body.get(frame, is_link)
