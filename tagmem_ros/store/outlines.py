"""Which outline a point is in, at a cost that hardly grows with the outlines or their corners."""

import threading
from collections.abc import Sequence

import shapely
from shapely import LineString, Point, Polygon, STRtree

WALL = 32  # edges of an outline that are indexed as one piece
KNOWN = 1024  # points whose outline is remembered: one fact or answer asks about the same few several times

_PREPARED = threading.Lock()  # GEOS builds a prepared polygon's index at first use, with no lock of its own


class Outlines:
    def __init__(self, named: Sequence[tuple[str, Polygon]]) -> None:
        """Where several hold a point, the smallest counts."""
        ranked = sorted(named, key=lambda each: (each[1].area, each[0]))
        self._names = [name for name, _ in ranked]
        self._floors = STRtree([outline for _, outline in ranked])
        self._owners: list[int] = []
        walls = []
        for index, (_, outline) in enumerate(ranked):
            corners = shapely.get_coordinates(outline)
            for start in range(0, len(corners) - 1, WALL):
                walls.append(LineString(corners[start : start + WALL + 1]))
                self._owners.append(index)
        self._walls = STRtree(walls)
        self._known: dict[tuple[float, float, float], str] = {}

    def at(self, x: float, y: float, *, within: float) -> str:
        """The name of the outline around a point, else of the nearest within some metres, else nothing."""
        if not self._names:
            return ""
        if (name := self._known.get((x, y, within))) is None:
            if len(self._known) >= KNOWN:
                self._known.clear()
            name = self._known[x, y, within] = self._find(x, y, within)
        return name

    def _find(self, x: float, y: float, within: float) -> str:
        here = Point(x, y)
        for index in sorted(self._floors.query(here)):
            floor = self._floors.geometries[index]
            with _PREPARED:
                shapely.prepare(floor)
                if shapely.intersects_xy(floor, x, y):
                    return str(self._names[index])
        near = self._walls.query(shapely.box(x - within, y - within, x + within, y + within))
        distances = shapely.distance(self._walls.geometries[near], here)
        distance, wall = min(zip(distances, near, strict=True), default=(None, 0))
        return self._names[self._owners[wall]] if distance is not None and distance <= within else ""
