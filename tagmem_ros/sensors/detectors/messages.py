"""One detection of a `vision_msgs` or `yolo_msgs` array, as a name with a point or a box."""

import math
from typing import Any, NamedTuple

from tagmem_ros.errors import TagmemError
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.sensors import decode
from tagmem_ros.sensors.depth import NO_METRES
from tagmem_ros.sensors.detectors.framing import Box
from tagmem_ros.settings import Detector
from tagmem_ros.store.records import MAX_NAME, Point

MAX_RANGE = 1e7  # metres from a frame's origin
MAX_ANGLE = math.radians(75)  # from a camera's axis


class Detected(NamedTuple):
    name: str
    score: float
    frame: str
    point: Point | None = None  # in that frame
    box: Box | None = None  # in the detector's pixels
    may_be_mirrored: bool = False  # the point's y may be up


def detected(detection: Any, frame: str, settings: Detector) -> Detected | None:
    """None for one that the settings leave out. Raises TagmemError for one that is malformed."""
    thing = _of_yolo(detection, frame) if hasattr(detection, "class_name") else _of_vision(detection, frame)
    if not 0 <= thing.score <= 1:
        raise TagmemError("a detection's score is not between 0 and 1")
    if not thing.score and settings.min_score:
        raise TagmemError("a detection has no score; set detector.min_score to 0 to take it as sure")
    if thing.score < settings.min_score:
        return None
    name, point = _name(thing.name.strip(), settings.labels), thing.point
    if name_key(name) in map(name_key, settings.ignore):
        return None
    if not all(math.fabs(number) < MAX_RANGE for number in (*(point or ()), *(thing.box or ()))):
        raise TagmemError("a detection's box or position is not finite")
    if point and point[2] > NO_METRES and "optical" in thing.frame:
        point = point[0] / 1000, point[1] / 1000, point[2] / 1000
    return thing._replace(name=name, score=thing.score or 1.0, point=point)


def _of_vision(detection: Any, frame: str) -> Detected:
    if not detection.results:
        raise TagmemError("a detection has no results, so no name")
    # A score that is out of range comes first, so that it is refused.
    best = max(
        detection.results, key=lambda each: (not 0 <= each.hypothesis.score <= 1, each.hypothesis.score)
    )
    thing = Detected(best.hypothesis.class_id, best.hypothesis.score, detection.header.frame_id or frame)
    bbox, posed = detection.bbox, decode.point(best.pose.pose.position)
    at, ahead = bbox.center.position, posed if posed[2] > 0 else None
    if hasattr(bbox, "size_x"):
        return thing._replace(point=ahead, box=_box(at, bbox.size_x, bbox.size_y))
    # No camera sees a thing at z = 0, so this is an OAK-D's box in pixels.
    if at.z == 0 and min(bbox.size.x, bbox.size.y) >= 1 and (ahead or "optical" in thing.frame):
        return thing._replace(point=ahead, box=_box(at, bbox.size.x, bbox.size.y), may_be_mirrored=True)
    points = [
        point for point in (decode.point(at), posed) if any(point) and not _is_unseen(point, thing.frame)
    ]
    return thing._replace(point=points[0] if points else None)


def _is_unseen(point: Point, frame: str) -> bool:
    """Beside or behind a camera, as when a detector has x ahead in a frame that has z ahead."""
    return "optical" in frame and math.atan2(math.hypot(*point[:2]), point[2]) > MAX_ANGLE


def _of_yolo(detection: Any, frame: str) -> Detected:
    flat, solid = detection.bbox, detection.bbox3d
    return Detected(
        detection.class_name or str(detection.class_id),
        detection.score,
        solid.frame_id or frame,
        decode.point(solid.center.position) if solid.frame_id else None,
        _box(flat.center.position, flat.size.x, flat.size.y),
    )


def _box(centre: Any, width: float, height: float) -> Box:
    return centre.x - width / 2, centre.y - height / 2, centre.x + width / 2, centre.y + height / 2


def _name(class_id: str, labels: tuple[str, ...]) -> str:
    if len(class_id) > MAX_NAME or not name_key(class_id):
        raise TagmemError(f"a detection's class_id is empty, or longer than {MAX_NAME} characters")
    if not class_id.isdecimal():
        return plain(class_id)[:MAX_NAME]
    if int(class_id) >= len(labels):
        raise TagmemError(f"the class {class_id} has no name; list the detector's in detector.labels")
    return plain(labels[int(class_id)])[:MAX_NAME]
