"""What a snapshot looks at: the surfaces in view, and which of them a box stands on."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tagmem_ros.perception.geometry import Camera, height_of, in_picture, points_on
from tagmem_ros.store.detections import WHOLE, Detection, Region
from tagmem_ros.store.places import Places, Surface
from tagmem_ros.store.records import Point, Snapshot

# Metres.
FARTHEST = 4.0  # beyond it, a small object is a few pixels
AT_HAND = 1.6  # a surface this near has the robot's whole attention
HEADROOM = 0.35  # above a surface, for what stands on it
POSE_ERROR = 0.06
OVERHANG = 0.25  # beyond a surface's edge, for an object that is still on it
LARGEST = 0.75  # across an object on a surface

LEAST_IN_VIEW = 0.1
MAX_SURFACES = 2


class Window(NamedTuple):
    """A part of the picture to look for objects in."""

    box: Region
    surface: Surface | None = None
    distance: float = 0.0


class Scene:
    """Without a camera pose, or surfaces with positions, it is just the whole picture."""

    def __init__(self, snapshot: Snapshot, places: Places) -> None:
        self.camera = camera = Camera.of(snapshot)
        self.windows: list[Window] = []
        self._surfaces = [surface for surface in places.surfaces if surface.position] if camera else []
        self.has_surfaces = bool(self._surfaces)
        if camera:
            in_view = filter(
                None, (_window(camera, each) for each in surfaces_around(camera, places, FARTHEST))
            )
            self.windows = sorted(in_view, key=lambda window: window.distance)[:MAX_SURFACES]
        if not any(window.distance < AT_HAND and window.box.area > 0.15 for window in self.windows):
            self.windows.append(Window(WHOLE))

    @property
    def watched(self) -> list[Surface]:
        return [window.surface for window in self.windows if window.surface]

    def watches(self, thing: Detection) -> bool:
        """Whether a window is on the place of a thing."""
        at = thing.position
        return bool(at and thing.is_zoomed and any(e.distance(*at[:2]) <= OVERHANG for e in self.watched))

    def footing(self, box: Region) -> tuple[Surface, Point] | None:
        """The surface that an object in this box would stand on, and where."""
        if self.camera is None:
            return None
        footings = []
        for surface in self._surfaces:
            foot = self.camera.meet(box.centre[0], box.bottom - 0.2 * box.height, height_of(surface))
            if foot and (off := surface.distance(*foot[:2])) <= OVERHANG:
                distance = self.camera.distance(foot)
                size = max(np.array([box.width, box.height]) / self.camera.focus) * distance
                if size <= LARGEST and distance <= 1.6 * FARTHEST:
                    footings.append((off + 0.05 * distance, surface, foot))
        return min(footings, key=lambda footing: footing[0])[1:] if footings else None

    def belongs(self, box: Region, window: Window) -> bool:
        """Each box is one window's to report, though windows overlap."""
        footing = self.footing(box)
        watched = [each.surface for each in self.windows]
        return window.surface == (footing[0] if footing and footing[0] in watched else None)


scene_of = lru_cache(maxsize=512)(Scene)


def surfaces_around(camera: Camera, places: Places, within: float) -> list[Surface]:
    """Walls are not modelled, so only the surfaces of the camera's own room can be in view."""
    x, y, _ = camera.position
    return places.surfaces_near(x, y, places.room_at(x, y), within=within)


def _window(camera: Camera, surface: Surface) -> Window | None:
    top = points_on(surface, POSE_ERROR)
    projected = camera.project(top)
    seen = in_picture(projected)
    if seen.mean() < LEAST_IN_VIEW:
        return None
    distance = float(np.median(np.linalg.norm(top[seen] - camera.position, axis=1)))
    corners = np.vstack([projected, camera.project(top + np.array([0, 0, HEADROOM]))]).clip(0, 1)
    box = Region(*np.nanmin(corners, axis=0).tolist(), *np.nanmax(corners, axis=0).tolist())
    return Window(box, surface, distance) if distance <= FARTHEST else None
