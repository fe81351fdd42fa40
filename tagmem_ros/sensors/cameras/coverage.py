"""The best view of a surface that the robot only drives past, which a steady rate of snapshots would miss."""

from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from tagmem_ros.perception.geometry import Camera, in_picture, points_on
from tagmem_ros.perception.scene import surfaces_around
from tagmem_ros.store.places import Places, Surface
from tagmem_ros.store.records import Snapshot

NEAR = 2.8  # metres
BETTER = 1.3  # times nearer than any snapshot
WORTHWHILE = 0.2  # of a surface's top
FADING = 400.0  # seconds after which a view from twice as far is as good as the old one

T = TypeVar("T")
_Nearness = dict[Surface, NDArray[np.float64]]


class SurfaceCoverage(Generic[T]):
    """Holds back a frame that shows a surface better than any snapshot, until the view stops improving."""

    def __init__(self) -> None:
        self._covered: _Nearness = {}
        self._stamp = 0.0
        self._held: tuple[T, _Nearness] | None = None

    def look(self, frame: T, view: Snapshot, places: Places, *, is_kept: bool) -> T | None:
        """Takes each frame in turn. Gives the one before it, if that is to be kept."""
        fade, self._stamp = 0.5 ** (abs(view.stamp - self._stamp) / FADING), view.stamp
        self._covered = {surface: fade * nearness for surface, nearness in self._covered.items()}
        now, held, self._held = _nearness(view, places), self._held, None
        if is_kept:
            self._cover(now)
        chosen = None
        if held and self._gain(held[1]) > self._gain(now):
            chosen = held[0]
            self._cover(held[1])
        if self._gain(now):
            self._held = frame, now
        return chosen

    def _cover(self, seen: _Nearness) -> None:
        for surface, nearness in seen.items():
            self._covered[surface] = np.maximum(nearness, self._covered.get(surface, 0.0))

    def _gain(self, seen: _Nearness) -> float:
        gains = [
            nearness * (nearness > BETTER * self._covered.get(surface, 0.0))
            for surface, nearness in seen.items()
        ]
        return sum(float(gain.mean()) for gain in gains if (gain > 0).mean() >= WORTHWHILE)


def _nearness(view: Snapshot, places: Places) -> _Nearness:
    """For points over each surface: one over their distance if they are well in view, and else 0."""
    camera, seen = Camera.of(view), {}
    for surface in surfaces_around(camera, places, NEAR) if camera else ():
        assert camera
        points = points_on(surface)
        distances = np.linalg.norm(points - camera.position, axis=1)
        seen[surface] = (in_picture(camera.project(points), margin=0.05) & (distances <= NEAR)) / distances
    return seen
