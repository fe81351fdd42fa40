"""How an object looks and where it lies, by its few best views."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from tagmem_ros.store.detections import Detection, Vector
from tagmem_ros.store.records import Point

VIEWS = 8
ALIKE = 0.74  # cosine; two different objects reach it in one pair of fifty
SAME_LOOK = 0.86


class Appearance:
    """Near and whole views count most."""

    def __init__(self, views: Iterable[Detection]) -> None:
        """Keeps the clearest, and of those that are about as clear, the latest. `views` are oldest first."""
        self.views = list(views)
        self._grades = list(map(_grade, self.views))
        while len(self.views) > VIEWS:
            worst = self._grades.index(min(self._grades))
            del self.views[worst], self._grades[worst]
        self._clarities = [view.clarity for view in self.views]
        self._weights = np.array(self._clarities, np.float32)
        self.weight = float(self._weights.sum())

    @cached_property
    def clearest(self) -> Detection:
        """Of the views that put it on the surface that most do."""
        votes: dict[str, float] = defaultdict(float)
        graded = list(zip(self.views, self._clarities, strict=True))
        for view, clarity in graded:
            votes[view.surface] += clarity
        return max(graded, key=lambda each: (votes[each[0].surface], each[1]))[0]

    @cached_property
    def picture(self) -> Detection:
        """The latest view that is nearly as clear as any."""
        return self.views[int(np.flatnonzero(self._weights >= 0.7 * self._weights.max())[-1])]

    @cached_property
    def vector(self) -> Vector:
        total = self._weights @ np.array([view.vector for view in self.views])
        return np.asarray(total / math.sqrt(total @ total), np.float32)

    @cached_property
    def position(self) -> Point | None:
        return self._mean([view.position for view in self.views])

    @cached_property
    def extent(self) -> Point | None:
        return self._mean([view.extent for view in self.views])

    @property
    def length(self) -> float:
        """In metres. Without depth it is the least that its box can span, for a lens of 53° or more."""
        return max(self.extent) if self.extent else self.clearest.region.width * self.clearest.distance

    @cached_property
    def radius(self) -> float:
        """Metres within which another view would put it."""
        radii = [view.radius for view in self.views]
        return round(float(self._weights @ radii) / self.weight, 3) if self.position else 0.0

    @cached_property
    def summary(self) -> Detection:
        """As if one picture showed it so."""
        known = [view.traits for view in self.views if view.traits is not None]
        weights = self._weights_of([view.traits is not None for view in self.views])
        traits = weights @ np.array(known) / weights.sum() if known else None
        return self.clearest._replace(
            vector=self.vector, traits=traits, position=self.position, extent=self.extent, weight=self.weight
        )

    def with_view(self, view: Detection) -> Appearance:
        """Itself, if that is too poor to be kept."""
        return Appearance([*self.views, view]) if self._keeps(view) else self

    def gains_by(self, view: Detection) -> bool:
        """Whether a further view is clearer than any, or is worth keeping and looks unlike them all."""
        return _grade(view) > max(self._grades) or (
            self._keeps(view) and all(view.vector @ each.vector < SAME_LOOK for each in self.views)
        )

    def likeness(self, other: Appearance | Detection) -> float:
        return float(self.vector @ other.vector)

    def overlaps(self, other: Appearance) -> bool:
        """Whether one lies within the other, or they touch and no picture shows them apart."""
        regions = {view.snapshot: view.region for view in self.views}
        pairs = [(regions[view.snapshot], view.region) for view in other.views if view.snapshot in regions]
        if pairs and 2 * sum(a.nests_with(b) for a, b in pairs) >= len(pairs):
            return True
        if not (self.position and other.position):
            return False
        apart = math.dist(self.position, other.position)
        ours, theirs = self.length / 2, other.length / 2
        return apart <= (max(ours, theirs) if pairs else min(ours, theirs) + max(self.radius, other.radius))

    def _keeps(self, view: Detection) -> bool:
        return len(self.views) < VIEWS or _grade(view) >= min(self._grades)

    def _mean(self, points: list[Point | None]) -> Point | None:
        weights = self._weights_of([point is not None for point in points])
        if not weights.size:
            return None
        x, y, z = (weights @ np.array(list(filter(None, points))) / weights.sum()).round(3).tolist()
        return x, y, z

    def _weights_of(self, chosen: list[bool]) -> Vector:
        return self._weights if all(chosen) else self._weights[chosen]


def _grade(view: Detection) -> int:
    return round(2 * math.log2(max(view.clarity, 1e-9)))
