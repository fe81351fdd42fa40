"""Where in the map a detection is: by its depth, else by the surface that its box stands on."""

import numpy as np
from numpy.typing import NDArray

from tagmem_ros.perception.geometry import Camera
from tagmem_ros.perception.scene import Scene
from tagmem_ros.places.supports import supported
from tagmem_ros.store.detections import WHOLE, Detection, Region
from tagmem_ros.store.log import Depth
from tagmem_ros.store.places import FLOOR, WALL, Places
from tagmem_ros.store.records import Point, Snapshot

CORE = 0.5  # of a box's sides: its middle, which is mostly the object
FRONT = 35  # the percentile of depths there that is the object's, since a thin one shows what is behind
FOOT, FLANK = 0.1, 0.25  # of a box's height around its lower side, and of its width beside it
LEAST_READ = 0.15  # of that middle must have readings
ENOUGH = 500  # readings of one box
LEVEL = 0.012  # metres by which readings of a table differ in height
THICKNESS = 0.6  # of its size: readings this far before or behind that depth are the object's too


def placed(
    thing: Detection, snapshot: Snapshot, scene: Scene, places: Places, depth: Depth | None
) -> Detection:
    """With all the fields that geometry gives. What has an extent is not measured again."""
    region, camera = thing.region, scene.camera
    pixels = max(region.width * snapshot.width, region.height * snapshot.height)
    body = (thing.position, thing.extent) if thing.extent else None
    thing = Detection(region, thing.objectness, thing.vector, thing.traits, pixels=pixels)
    if region == WHOLE:
        surface = next(iter(scene.watched), None)
    elif camera and depth is not None and (body := body or measure(camera, depth, region)):
        measured = thing._replace(position=body[0], extent=body[1])
        thing, surface = supported(measured, places, (camera, depth)), None
    else:
        surface, position = scene.footing(region) or (None, None)
        thing = thing._replace(position=position)
    if surface:
        thing = thing._replace(room=places.room_of(surface), surface=surface.name)
    thing = thing._replace(is_zoomed=scene.has_surfaces and thing.surface not in ("", FLOOR, WALL))
    return thing._replace(distance=camera.distance(thing.position)) if camera and thing.position else thing


def measure(camera: Camera, depth: Depth, region: Region) -> tuple[Point, Point] | None:
    """The centre and the extent, along the map's axes, of what a region shows in front."""
    across = max(region.width / camera.focus[0], region.height / camera.focus[1])  # for each metre ahead
    left, _, right, bottom = region
    ahead = _typical(depth, region, CORE, FRONT)
    foot = _typical(depth, Region(left, bottom - FOOT * region.height, right, bottom + FOOT * region.height))
    u, v, z = readings(depth, region, 1.0)
    # Black things give no readings. Clear ones give none or those of the wall, but they stand on something.
    if not ahead or (foot and foot < ahead - across * foot and _is_seen_through(depth, region, ahead)):
        near = filter(None, (foot, _typical(depth, region, 1.0, FRONT)))
        ahead = min(near, default=0.0) or _typical(depth, region, 1 + 2 * FLANK)
        z = np.full_like(z, ahead)
    size = ahead * across
    (own,) = np.nonzero((z > 0) & (np.abs(z - ahead) <= THICKNESS * size))
    if not len(own):
        return None
    own = own[np.linspace(0, len(own) - 1, min(len(own), ENOUGH), dtype=int)]
    points = camera.unproject(u[own], v[own], z[own])
    # A box shows some of what the object stands on, too.
    lowest = _outer(points[:, 2])[0]
    raised = points[points[:, 2] > lowest + LEVEL]
    low, high = _outer(raised if len(raised) > LEAST_READ * len(points) else points)
    low[2] = lowest
    return tuple(((low + high) / 2).tolist()), tuple((high - low).tolist())


def _outer(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The least and the greatest of each column, without a few strays."""
    strays = len(values) // 25
    return np.sort(values, axis=0)[[strays, -1 - strays]]


def _is_seen_through(depth: Depth, region: Region, ahead: float) -> bool:
    """Whether what is beside it is no farther away."""
    left, top, right, bottom = region
    flanks = (Region(x, top, x + FLANK * region.width, bottom) for x in (left - FLANK * region.width, right))
    return all(0 < _typical(depth, flank, CORE) < 1.05 * ahead for flank in flanks)


def _typical(depth: Depth, region: Region, share: float = 1.0, percentile: int = 50) -> float:
    """Of the readings in the middle of a region. 0 if there are too few."""
    z = depth[_window(depth, region, share)]
    read = np.sort(z[z > 0])
    return float(read[len(read) * percentile // 100]) if len(read) >= max(LEAST_READ * z.size, 1) else 0.0


def _window(depth: Depth, region: Region, share: float) -> tuple[slice, slice]:
    """The rows and columns of the middle of a region."""
    spans = region.width * share / 2, region.height * share / 2
    columns, rows = (
        slice(*(min(max(end, 0), size) for end in (int((at - span) * size), int((at + span) * size) + 1)))
        for at, span, size in zip(region.centre, spans, depth.shape[::-1], strict=True)
    )
    return rows, columns


def readings(depth: Depth, region: Region, share: float) -> tuple[Depth, Depth, Depth]:
    """Across, down and depth, for the pixels in the middle of a region."""
    window = _window(depth, region, share)
    down, across = (
        (np.arange(each.start, each.stop) + 0.5) / size
        for each, size in zip(window, depth.shape, strict=True)
    )
    return np.tile(across, len(down)), np.repeat(down, len(across)), depth[window].ravel()
