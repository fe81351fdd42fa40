"""Which outline a point is in, at a cost that hardly grows with the outlines or their corners."""

import threading
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Point, Polygon, STRtree

DOORWAY = 0.5  # metres outside a polygon that still count as inside, for walls and pose noise

_PREPARED = threading.Lock()  # GEOS builds a prepared geometry's index at first use, with no lock of its own


def holds(shape: shapely.Geometry, points: NDArray[np.float64]) -> NDArray[np.bool_]:
    """For each row (x, y). Several threads may ask it of one shape."""
    with _PREPARED:
        return np.asarray(shapely.contains_xy(shape, *points.T))


def lattice(outline: Polygon, count: int) -> NDArray[np.float64]:
    """The points inside an outline, of those with a `count` along each side of its bounds."""
    sides = np.linspace(outline.bounds[:2], outline.bounds[2:], count).T
    points = np.dstack(np.meshgrid(*sides)).reshape(-1, 2)
    return points[holds(outline, points)]


class Outlines:
    def __init__(self, named: Iterable[tuple[str, Polygon]]) -> None:
        """Where several hold a point, the smallest counts."""
        ranked = sorted(named, key=lambda each: (each[1].area, each[0]))
        self._names = [name for name, _ in ranked]
        self._floors = STRtree([outline for _, outline in ranked])
        self._walls = shapely.boundary(self._floors.geometries)

    @lru_cache(maxsize=1024)  # noqa: B019 (one fact or answer asks about the same few points several times)
    def at(self, x: float, y: float) -> str:
        """The name of the outline around a point, else of the nearest within a DOORWAY, else nothing."""
        near = np.sort(self._floors.query(shapely.box(x - DOORWAY, y - DOORWAY, x + DOORWAY, y + DOORWAY)))
        floors, walls = self._floors.geometries[near], self._walls[near]
        with _PREPARED:
            shapely.prepare([floors, walls])
            if (is_inside := shapely.intersects_xy(floors, x, y)).any():
                return str(self._names[near[is_inside.argmax()]])
            gaps = shapely.length(shapely.shortest_line(walls, Point(x, y)))  # `distance` uses no index
        return str(self._names[near[gaps.argmin()]]) if (gaps <= DOORWAY).any() else ""
