"""Answers as JSON values, with the services' field names and lower-case words for their constants."""

import base64
import math
from typing import Any

from tagmem_ros.objects.tracks import Hop
from tagmem_ros.places.place import Place
from tagmem_ros.query.answers import Answer, Explanation, Match, Recollection, Timeline
from tagmem_ros.store.entries import Entry
from tagmem_ros.store.records import Pose
from tagmem_ros.tasks.tasks import TaskProgress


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


def task(progress: TaskProgress) -> dict[str, Any]:
    """As in Task.msg, an unknown count is -1, and there is no room."""
    fields = progress._asdict().items()
    return {name: -1 if value is None else value for name, value in fields if name != "room"}


def explanation(explained: Explanation, map_frame: str) -> dict[str, Any]:
    return {
        "success": True,
        "message": explained.reasoning,
        "answer": explained.answer,
        "matches": [match(each, map_frame) for each in explained.matches],
        "evidence": [entry(*picture) for picture in explained.evidence],
    }


def match(found: Match, map_frame: str) -> dict[str, Any]:
    return vars(found) | {
        "confidence": round(found.confidence, 3),
        "place_confidence": round(found.place_confidence, 3),
        "stamp": round(found.stamp, 6),
        "image": _image(found.image),
        "box": found.box and found.box._asdict(),
        "has_viewpoint": found.viewpoint is not None,
        "viewpoint": found.viewpoint and _pose_stamped(found.viewpoint, map_frame),
        "has_position": found.position is not None,
        "position": found.position and dict(zip("xyz", found.position, strict=True)),
        "has_extent": found.extent is not None,
        "extent": found.extent and dict(zip("xyz", found.extent, strict=True)),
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


def _pose_stamped(pose: Pose, frame: str) -> dict[str, Any]:
    orientation = {"x": 0.0, "y": 0.0, "z": math.sin(pose.yaw / 2), "w": math.cos(pose.yaw / 2)}
    return {
        "header": {"frame_id": frame},
        "pose": {"position": {"x": pose.x, "y": pose.y, "z": 0.0}, "orientation": orientation},
    }
