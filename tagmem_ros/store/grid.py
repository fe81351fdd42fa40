"""An occupancy grid: where the robot can drive, as SLAM or a map server last told."""

from __future__ import annotations

import base64
import math
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from tagmem_ros.errors import TagmemError, validating
from tagmem_ros.store.records import Fact, Pose

FREE, OCCUPIED, UNKNOWN = 0, 1, 2
LIKELY = 50  # percent: the chance from which a cell counts as occupied
FINEST = 0.05  # metres along a cell; a finer grid is coarsened
MAX_SENT = 64_000_000  # cells
MAX_KEPT = 4_000_000  # cells of the known part; a larger one is coarsened
COARSEST = 0.5  # metres along a cell; in a coarser grid no door shows

Cells = NDArray[np.uint8]


class Grid(Fact):
    """The known part of a map. Rows run along y from `origin`, the outer corner of the first cell."""

    kind = "grid"

    resolution: float = Field(gt=0)
    origin: Pose
    png: str = Field(repr=False)  # its cells, in base64

    @classmethod
    def of(cls, chances: NDArray[Any], resolution: float, origin: Pose) -> Grid:
        """From percentages of being occupied, and -1 for unknown. Raises TagmemError if it is of no use."""
        check_size(*chances.shape)
        if not 0 < resolution <= COARSEST:
            raise TagmemError(f"the map's cells are {resolution:g} m wide; up to {COARSEST} m is of use")
        is_known = chances >= 0
        rows, columns = (np.flatnonzero(is_known.any(axis=axis)) for axis in (1, 0))
        if not rows.size:
            raise TagmemError("the map has no known cell")
        known = chances[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        step = max(int(FINEST / resolution + 0.01), math.ceil(math.sqrt(known.size / MAX_KEPT)))
        if step > 1:  # a thin wall must stay, so each block takes its highest chance
            for axis in (0, 1):
                known = np.maximum.reduceat(known, np.arange(0, known.shape[axis], step), axis)
        cells = np.select([known < 0, known < LIKELY], [UNKNOWN, FREE], OCCUPIED).astype(np.uint8)
        with validating("the map"):
            corner = origin.then(Pose(x=columns[0] * resolution, y=rows[0] * resolution))
            png = base64.b64encode(cv2.imencode(".png", cells)[1].tobytes()).decode()
            return cls(resolution=round(resolution * step, 6), origin=corner, png=png)

    @cached_property
    def cells(self) -> Cells:
        """Each is FREE, OCCUPIED or UNKNOWN."""
        png = np.frombuffer(base64.b64decode(self.png), np.uint8)
        return np.asarray(cv2.imdecode(png, cv2.IMREAD_UNCHANGED), np.uint8)

    @property
    def chances(self) -> NDArray[np.int8]:
        """As `of` takes them."""
        return np.array([0, 100, -1], np.int8)[self.cells]

    def at(self, points: ArrayLike) -> Cells:
        """The cell under each point of the map."""
        columns, rows = np.floor(self.origin.inverse.apply(points) / self.resolution).astype(int).T
        height, width = self.cells.shape
        is_within = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        return np.where(is_within, self.cells[rows % height, columns % width], UNKNOWN).T.astype(np.uint8)

    def centres(self, cells: ArrayLike) -> NDArray[np.float64]:
        """The point of the map in the middle of each (column, row)."""
        return self.origin.apply((np.asarray(cells) + 0.5) * self.resolution)


def check_size(height: int, width: int) -> None:
    if height * width > MAX_SENT:
        raise TagmemError(f"the map has {height * width:,} cells, more than the limit of {MAX_SENT:,}")
