"""A `vision_msgs` array of a robot's own detector, as named things in the map."""

import math
from typing import Any, NamedTuple

import numpy as np

from tagmem_ros.errors import TagmemError
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.perception.geometry import Camera, in_picture
from tagmem_ros.perception.placing import measure
from tagmem_ros.perception.scene import Scene
from tagmem_ros.sensors import decode
from tagmem_ros.sensors.lens import Lens
from tagmem_ros.settings import Detector
from tagmem_ros.store.detections import Region
from tagmem_ros.store.log import Depth
from tagmem_ros.store.places import Places
from tagmem_ros.store.records import MAX_NAME, Point, Snapshot

MAX_DETECTIONS = 300  # in one message
MAX_RANGE = 1e7  # metres from a frame's origin
MARGIN = 0.1  # of the picture, in which an object may be cut off
BEFORE = 0.3  # metres before an object, from which a reading is of something that hides it


class Detected(NamedTuple):
    name: str
    score: float
    frame: str
    point: Point | None  # in that frame
    box: tuple[float, float, float, float] | None  # left, top, right and bottom, in pixels


class Outlook(NamedTuple):
    """What a calibrated camera had before it at one moment. Its pixels are not needed."""

    snapshot: Snapshot
    lens: Lens
    depth: Depth | None

    def position_of(self, box: tuple[float, float, float, float], places: Places) -> Point | None:
        """By its depth, else by the surface that it stands on."""
        corners = self.lens.straightened(np.reshape(box, (2, 2))) / self.lens.size
        region, scene = Region(*corners.clip(0, 1).ravel().tolist()), Scene(self.snapshot, places)
        if not (scene.camera and region.area > 0):
            return None
        if self.depth is not None and (body := measure(scene.camera, self.depth, region)):
            return body[0]
        footing = scene.footing(region)
        return footing[1] if footing else None

    def shows(self, position: Point) -> bool:
        """Whether a point lies well inside the picture and, as far as depth tells, behind nothing."""
        camera = Camera.of(self.snapshot)
        if not camera or not in_picture(at := camera.project(position), MARGIN):
            return False
        if self.depth is None:
            return True
        height, width = self.depth.shape
        return not 0 < self.depth[int(at[1] * height), int(at[0] * width)] < camera.ahead(position) - BEFORE


def detected(detection: Any, frame: str, settings: Detector) -> Detected | None:
    """None for one that the settings leave out. Raises TagmemError for one that is malformed."""
    if not detection.results:
        raise TagmemError("a detection has no results, so no name")
    if not all(0 <= each.hypothesis.score <= 1 for each in detection.results):
        raise TagmemError("a detection's score is not between 0 and 1")
    best = max(detection.results, key=lambda each: each.hypothesis.score)
    if not best.hypothesis.score and settings.min_score:
        raise TagmemError("a detection has no score; set detector.min_score to 0 to take it as sure")
    if best.hypothesis.score < settings.min_score:
        return None
    name = _name(best.hypothesis.class_id.strip(), settings.labels)
    if name_key(name) in map(name_key, settings.ignore):
        return None
    bbox, posed, box = detection.bbox, decode.point(best.pose.pose.position), None
    if hasattr(bbox, "size_x"):
        at, across, down = bbox.center.position, bbox.size_x / 2, bbox.size_y / 2
        box = (at.x - across, at.y - down, at.x + across, at.y + down)
        point = posed if posed[2] > 0 else None
    else:
        point = next(filter(any, (decode.point(bbox.center.position), posed)), None)
    if not all(math.fabs(number) < MAX_RANGE for number in (*(point or ()), *(box or ()))):
        raise TagmemError("a detection's box or position is not finite")
    return Detected(name, best.hypothesis.score or 1.0, detection.header.frame_id or frame, point, box)


def _name(class_id: str, labels: tuple[str, ...]) -> str:
    if len(class_id) > MAX_NAME or not name_key(class_id):
        raise TagmemError(f"a detection's class_id is empty, or longer than {MAX_NAME} characters")
    if not class_id.isdecimal():
        return plain(class_id)[:MAX_NAME]
    if int(class_id) >= len(labels):
        raise TagmemError(f"the class {class_id} has no name; list the detector's in detector.labels")
    return plain(labels[int(class_id)])[:MAX_NAME]
