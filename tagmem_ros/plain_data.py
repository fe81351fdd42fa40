"""Answers as JSON values, with the services' field names and lower-case words for their constants."""

import base64
import math
from typing import Any

from tagmem_ros.objects.tracks import Hop
from tagmem_ros.places.place import Place
from tagmem_ros.query.answers import Answer, CameraInfo, Explanation, Match, Recollection, Timeline
from tagmem_ros.store.entries import Entry
from tagmem_ros.store.records import Point, Pose, Quaternion
from tagmem_ros.tasks.progress import Progress


def answer(found: Answer, map_frame: str) -> dict[str, Any]:
    return vars(found) | {
        "matches": [match(each, map_frame) for each in found.matches],
        "alternatives": [match(each, map_frame) for each in found.alternatives],
    }


def recollection(recalled: Recollection) -> dict[str, Any]:
    return vars(recalled) | {
        "entries": [entry(text) for text in recalled.entries],
        "images": [entry(*picture) for picture in recalled.images],
        "timelines": [timeline(track) for track in recalled.timelines],
    }


def progress(standing: Progress) -> dict[str, Any]:
    """As in Task.msg, an unknown count is -1, and a task has no room."""
    tasks = [
        {name: -1 if value is None else value for name, value in task._asdict().items() if name != "room"}
        for task in standing.tasks
    ]
    return {"message": standing.message, "all_done": not standing.pending, "tasks": tasks}


def explanation(explained: Explanation, map_frame: str) -> dict[str, Any]:
    return {
        "success": True,
        "message": explained.reasoning,
        "status": explained.status,
        "answer": explained.answer,
        **value(explained),
        "matches": [match(each, map_frame) for each in explained.matches],
        "evidence": [entry(*picture) for picture in explained.evidence],
    }


def value(explained: Explanation) -> dict[str, Any]:
    """Under the field of Ask.action that is for its type."""
    fields = {bool: "yes", int: "count", float: "seconds", tuple: "names"}
    return {} if explained.value is None else {fields[type(explained.value)]: explained.value}


def match(found: Match, map_frame: str) -> dict[str, Any]:
    camera = found.camera_pose
    return vars(found) | {
        "confidence": round(found.confidence, 3),
        "place_confidence": round(found.place_confidence, 3),
        "stamp": round(found.stamp, 6),
        "image": _image(found.image),
        "box": found.box and found.box._asdict(),
        "has_camera_info": found.camera_info is not None,
        "camera_info": found.camera_info and camera_info(found.camera_info),
        "has_camera_pose": camera is not None,
        "camera_pose": camera and _pose_stamped(camera.position, camera.orientation, map_frame),
        "has_viewpoint": found.viewpoint is not None,
        "viewpoint": found.viewpoint and _planar(found.viewpoint, map_frame),
        "has_position": found.position is not None,
        "position": found.position and dict(zip("xyz", found.position, strict=True)),
        "has_extent": found.extent is not None,
        "extent": found.extent and dict(zip("xyz", found.extent, strict=True)),
    }


def camera_info(camera: CameraInfo) -> dict[str, Any]:
    width, height, fx, fy, cx, cy = camera
    return {
        "width": width,
        "height": height,
        "distortion_model": "plumb_bob",
        "d": [0.0] * 5,
        "k": [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0],
        "r": [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        "p": [fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
    }


def entry(line: Entry, jpeg: bytes | None = None) -> dict[str, Any]:
    return line._asdict() | {"stamp": round(line.stamp, 6), "image": _image(jpeg)}


def timeline(track: Timeline) -> dict[str, Any]:
    return {"object": track.object, "instance": track.instance, "hops": list(map(hop, track.hops))}


def hop(stop: Hop) -> dict[str, Any]:
    told = {
        name: getattr(stop, name) for name in ("verb", *Place._fields, "actor", "source", "entry", "robot")
    }
    return {"stamp": round(stop.stamp, 6), **told}


def _image(jpeg: bytes | None) -> dict[str, str] | None:
    return {"format": "jpeg", "data": base64.b64encode(jpeg).decode()} if jpeg else None


def _planar(pose: Pose, frame: str) -> dict[str, Any]:
    return _pose_stamped(
        (pose.x, pose.y, 0.0), (0.0, 0.0, math.sin(pose.yaw / 2), math.cos(pose.yaw / 2)), frame
    )


def _pose_stamped(position: Point, orientation: Quaternion, frame: str) -> dict[str, Any]:
    at, turn = dict(zip("xyz", position, strict=True)), dict(zip("xyzw", orientation, strict=True))
    return {"header": {"frame_id": frame}, "pose": {"position": at, "orientation": turn}}
