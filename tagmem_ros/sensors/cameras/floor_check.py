"""A camera's depth, intrinsics and mount, checked against the floor that its robot stands on.

Nothing lies under the floor, so a level plane down there is a fault. One above it is most often a table.
It is sure to be the floor only once the robot has driven onto it.
"""

import math

import numpy as np

from tagmem_ros.sensors.cameras.lens import Lens
from tagmem_ros.sensors.cameras.mounts import LOWEST, Stance
from tagmem_ros.sensors.cameras.planes import Floats, Plane, planes_in
from tagmem_ros.store.log import Depth

# Factors that put depth right. Drivers count in these parts or multiples of a millimetre.
FINE_UNITS = (0.1, 0.125, 0.2, 0.25)  # the usual ones
UNITS = (1.0, *FINE_UNITS, 0.01, 0.05, 4.0, 5.0, 8.0, 10.0)
# These may as well come of a wrong focal length, so they cannot be corrected.
MISTAKES = (1 / 3, 0.4, 0.5, 2 / 3, 0.8, 1.5, 2.0, 3.0)
SAME_FACTOR = 0.03

LEVEL = math.radians(5)  # a mount that is further off moves what is 2 m away by 0.2 m
STEEP = math.radians(8)  # more than a table seems to slope under a poor pose
LARGE = 0.1  # of the picture
CLOSE = 0.08  # of the camera's height, by which the floor may be off
# Metres.
SLACK = 0.02
WHEELS = 0.2  # from a base down to the floor, where TF does not tell
LEGS = 0.7  # the same, for a robot that may have legs
TABLE = 0.68  # no dining table, desk or counter is lower
COUNTER = 0.95  # nor is one higher
WIDE = 1.5  # little furniture is this wide both ways
CELL = 0.15
REACH = 0.3  # from the base, within which a plane may be a part of the robot

QUARTER = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])  # a turn about the optical axis

MAX_CELLS = 5000
MAX_VIEWS = 30


class FloorCheck:
    """One camera's. A fault stands until a view shows that it is none."""

    def __init__(self) -> None:
        self.scale = 1.0  # what its depth is multiplied by
        self.fault = ""
        self.is_confirmed = False
        self._mistaken = 0  # views of a sunken floor, which as many of a sound one must make up for
        self._is_tilted = False  # that is the fault
        self._suspect: float | None = None  # the height of a raised plane, if that is the fault
        self._raised: dict[tuple[int, int], float] = {}  # cells of the map: the factor that would lower each

    def look(self, depth: Depth, lens: Lens, stance: Stance) -> None:
        """`depth` is already multiplied by `scale`."""
        if self._has_driven_onto_raised(stance):
            return
        planes, points = planes_in(depth, lens, stance.camera[:3, :3])
        level = [plane for plane in planes if plane.tilt <= LEVEL and plane.drop > 0]
        is_level = any(plane.share >= LARGE for plane in level)
        if (self._is_tilted and is_level) or (
            self._suspect is not None and not _is_lowest(stance.height - self._suspect, points)
        ):
            self._judge("")
        lowest = max(level, key=lambda plane: plane.drop, default=None)
        is_floor_seen = any(_is_floor(plane, stance) for plane in level)
        is_mistaken = lowest and not _is_floor(lowest, stance) and self._factor(stance.height / lowest.drop)
        if is_floor_seen and (self.is_confirmed or not is_mistaken):
            # At twice the range, a table of half the camera's height passes for the floor.
            self._mistaken = max(self._mistaken - 1, 0)
            if not self._mistaken:
                self._judge("")
                self.is_confirmed = True
        elif lowest and lowest.drop > stance.height:
            self._note_sunken(lowest, level, stance)
        elif lowest and _is_lowest(lowest.drop, points):
            self._note_raised(lowest, stance)
        elif self.is_confirmed or self.fault:
            return
        elif _is_under_floor(points, stance):
            self._judge("much of what it shows comes out below the floor")
        elif planes and not is_level and _is_tilted_floor(planes[0]):
            self._judge(f"the floor comes out tilted by {math.degrees(planes[0].tilt):.0f} degrees")
            self._is_tilted = True
        elif not level and _is_rolled(depth, lens, stance):
            self._judge("the floor comes out overhead or to one side")

    def _note_sunken(self, plane: Plane, level: list[Plane], stance: Stance) -> None:
        """From a floor that is confirmed, it is a stairwell unless a known mistake explains it."""
        under, factor = plane.drop - stance.height, self._factor(stance.height / plane.drop)
        may_be_legs = not stance.is_on_floor and under <= LEGS
        # A table that fills the view could pass for the floor in another unit.
        bears_furniture = any((plane.drop - each.drop) * factor > TABLE / 2 for each in level)
        heights = [stance.height - plane.drop * unit / self.scale for unit in FINE_UNITS]
        may_be_table = any(TABLE <= height <= COUNTER for height in heights)
        is_wide = plane.width * factor >= WIDE
        is_no_table = stance.height < TABLE or (is_wide and (bears_furniture or not may_be_table))
        is_stairwell = any(_is_floor(each, stance) for each in level)
        may_be_unset = stance.height < LOWEST
        if is_no_table and not (is_stairwell or may_be_legs or may_be_unset) and self._rescale(factor):
            return
        self._mistaken = min(self._mistaken + bool(factor), MAX_VIEWS)
        if factor or not (self.is_confirmed or may_be_legs):
            self._judge(f"the floor comes out {under:.2f} m below the base")

    def _note_raised(self, plane: Plane, stance: Stance) -> None:
        above, factor = stance.height - plane.drop, self._factor(stance.height / plane.drop)
        if stance.base is not None and len(self._raised) < MAX_CELLS and (factor or not self.is_confirmed):
            on_base = plane.points[:, :2] + stance.camera[:2, 3]
            ahead = on_base[np.hypot(*on_base.T) > REACH]
            cells = (np.einsum("ij,nj->ni", stance.base[:2, :2], ahead) + stance.base[:2, 3]) // CELL
            self._raised |= {(int(x), int(y)): stance.height / plane.drop for x, y in cells}
        signs = bool(factor) + (above < TABLE) + (plane.width >= WIDE)
        if not (self.is_confirmed or self.fault) and (signs >= 2 or self._unit(factor)):
            self.fault = f"the lowest thing in view, {above:.2f} m above the base, may be the floor"
            self._suspect = above

    def _has_driven_onto_raised(self, stance: Stance) -> bool:
        if stance.base is None:
            return False
        x, y = map(int, stance.base[:2, 3] // CELL)
        # On all sides of the base, or it may only have come close to a table's edge.
        around = [self._raised.get((x + dx, y + dy), 0.0) for dx, dy in ((-1, 0), (1, 0), (0, -1), (0, 1))]
        if all(around) and not self._rescale(self._factor(ratio := float(np.median(around)))):
            self._judge(f"the floor comes out {stance.height * (1 - 1 / ratio):.2f} m above the base")
        return all(around)

    def _factor(self, ratio: float) -> float:
        """The known mistake that a ratio of two heights is, or 0."""
        known = [each / self.scale for each in (*UNITS, *MISTAKES) if each != self.scale]
        return next((each for each in known if abs(ratio / each - 1) <= SAME_FACTOR), 0.0)

    def _unit(self, factor: float) -> float:
        """The scale that a factor leads to, or 0 if no driver has it."""
        return next((each for each in UNITS if math.isclose(each, self.scale * factor)), 0.0)

    def _rescale(self, factor: float) -> bool:
        if unit := self._unit(factor):
            self._judge("")
            self.scale, self.is_confirmed, self._mistaken = unit, True, 0
        return bool(unit)

    def _judge(self, fault: str) -> None:
        self.fault, self._suspect, self._is_tilted, self._raised = fault, None, False, {}
        self.is_confirmed &= not fault


def _is_floor(plane: Plane, stance: Stance) -> bool:
    close, under = CLOSE * stance.height + SLACK, plane.drop - stance.height
    deepest = max(close, 0.0 if stance.is_on_floor else WHEELS, stance.legs)
    is_at_maps_zero = stance.base is not None and abs(under - stance.base[2, 3]) <= close
    return -close <= under <= deepest or (is_at_maps_zero and under > 0)


def _is_rolled(depth: Depth, lens: Lens, stance: Stance) -> bool:
    """Whether the floor would be right if TF had the camera on its side or upside down."""
    turns = (stance.camera[:3, :3] @ np.linalg.matrix_power(QUARTER, count) for count in (2, 1, 3))
    planes = (plane for turn in turns for plane in planes_in(depth, lens, turn)[0])
    return any(plane.tilt <= LEVEL and plane.share >= LARGE and _is_floor(plane, stance) for plane in planes)


def _is_lowest(drop: float, points: Floats) -> bool:
    return np.count_nonzero(-points[:, 2] > 1.2 * drop) <= 0.03 * len(points)


def _is_tilted_floor(plane: Plane) -> bool:
    is_tilted = plane.tilt > (LEVEL if plane.width >= WIDE else STEEP)
    return is_tilted and plane.share >= LARGE and plane.width > WIDE / 3


def _is_under_floor(points: Floats, stance: Stance) -> bool:
    deepest = stance.height + (WHEELS if stance.is_on_floor else max(LEGS, stance.legs))
    is_under = -points[:, 2] > deepest + math.tan(LEVEL) * np.hypot(*points[:, :2].T)
    return np.count_nonzero(is_under) > 2 * LARGE * len(points)
