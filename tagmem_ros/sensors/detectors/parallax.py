"""Whether boxes move as things at rest should while the camera moves. In the wrong pixels they do not."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagmem_ros.perception.geometry import Camera
from tagmem_ros.sensors.cameras.planes import Floats
from tagmem_ros.store.log import Depth

SHIFT = 0.08  # of the picture, by which a box must move to tell more than its jitter
RESIZED = 0.3  # a box that changes by more of its size is cut off, or is another thing's
MEMORY = 0.95  # of the evidence is left after each move
SLIGHT = 0.25  # the share of the moves that jitter and a usual pose leave unexplained
WORSE, MARGIN = 1.5, 0.75  # a way is ruled out with this many times the best one's error, and this much more


def depth_at(depth: Depth, points: Floats) -> Depth:
    """At some points, which are in shares of the picture. It is 0 outside."""
    pixels = np.nan_to_num(points * depth.shape[::-1]).clip(-1, depth.shape[::-1])
    columns, rows = np.moveaxis(np.floor(pixels).astype(int) + 1, -1, 0)
    return np.asarray(np.pad(depth, 1)[rows, columns])


class _Anchor(NamedTuple):
    """Where a thing was, by each way."""

    points: Floats  # in the map
    centres: Floats
    sizes: Floats


class Parallax:
    """Of each way in which a detector's boxes may lie in the picture."""

    def __init__(self, ways: int) -> None:
        self._anchors: dict[str, _Anchor] = {}
        self._errors = np.zeros((2, ways))  # across and down: the shares of the moves that are unexplained
        self._weights = np.zeros(2)  # what those would be if nothing were explained
        self.moves = np.zeros(2, int)

    @property
    def is_possible(self) -> NDArray[np.bool_]:
        return np.asarray((self._errors <= WORSE * self._errors.min(axis=1)[:, None] + MARGIN).all(axis=0))

    def bears_out(self, way: int) -> bool:
        return bool(self.moves.sum() > 1 and self._errors[:, way].sum() < SLIGHT * self._weights.sum())

    def follow(self, corners: Mapping[str, Floats], camera: Camera, depth: Depth) -> None:
        """`corners` has each way's, of each name that shows just once in a look."""
        before, self._anchors = self._anchors, {}
        for name, each in corners.items():
            centres = each.mean(axis=1)
            ranges = depth_at(depth, centres)
            points = camera.unproject(centres[:, 0], centres[:, 1], np.where(ranges > 0, ranges, np.nan))
            now, then = _Anchor(points, centres, each[:, 1] - each[:, 0]), before.get(name)
            self._anchors[name] = then if then and self._must_move_on(then, now, camera) else now

    def _must_move_on(self, then: _Anchor, now: _Anchor, camera: Camera) -> bool:
        """Else the move so far has been judged, or cannot be."""
        shifts, errors = np.abs(now.centres - then.centres), np.abs(camera.project(then.points) - now.centres)
        is_resized = (np.abs(now.sizes[0] - then.sizes[0]) > RESIZED * then.sizes[0]).any()
        if is_resized or np.isnan(errors[0]).any():
            return False
        for axis in (moved := np.flatnonzero(shifts[0] > SHIFT)):
            unexplained = np.fmin(errors[:, axis] / np.maximum(shifts[:, axis], 1e-9), 1)
            self._errors[axis] = MEMORY * self._errors[axis] + unexplained
            self._weights[axis] = MEMORY * self._weights[axis] + 1
            self.moves[axis] += 1
        return not len(moved)
