"""ROS messages as the core's own types. They are read by field name, so rclpy's and a bag's both work."""

import math
from typing import Any, Literal

import numpy as np

from tagmem_ros.errors import TagmemError, validating
from tagmem_ros.sensors.localisation.links import Transform
from tagmem_ros.settings import Frames
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.records import Action, Point, Pose

STATUSES: tuple[Literal["succeeded", "started", "failed"], ...] = ("succeeded", "started", "failed")


def seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec / 1e9)


def point(message: Any) -> Point:
    return (message.x, message.y, message.z)


def planar(pose: Any) -> tuple[float, float, float]:
    """x, y and yaw."""
    x, y, z, w = (getattr(pose.orientation, axis) for axis in "xyzw")
    return pose.position.x, pose.position.y, math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def grid(message: Any) -> Grid:
    """Raises TagmemError for a map that is malformed, empty or too large."""
    info, (x, y, yaw) = message.info, planar(message.info.origin)
    if len(message.data) != info.height * info.width:
        raise TagmemError(f"the map is {info.width} by {info.height}, but has {len(message.data)} cells")
    with validating("the map's origin"):
        origin = Pose(x=x, y=y, yaw=yaw)
    chances = np.asarray(message.data, np.int8).reshape(info.height, info.width)
    return Grid.of(chances, info.resolution, origin)


def transforms(message: Any, frames: Frames) -> list[Transform]:
    """Those of a TFMessage, or the one of an Odometry or pose message."""
    if not hasattr(message, "transforms"):
        pose = getattr(message.pose, "pose", message.pose)
        parent, child = message.header.frame_id or frames.map, getattr(message, "child_frame_id", "")
        return [_transform(parent, child or frames.base, message.header, pose.position, pose.orientation)]
    links = ((each.header, each.child_frame_id, each.transform) for each in message.transforms)
    return [_transform(head.frame_id, child, head, by.translation, by.rotation) for head, child, by in links]


def _transform(parent: str, child: str, header: Any, offset: Any, turn: Any) -> Transform:
    turn = turn.x, turn.y, turn.z, turn.w
    return Transform(parent.lstrip("/"), child.lstrip("/"), seconds(header.stamp), point(offset), turn)


def action(event: Any) -> Action:
    """Raises TagmemError for an ActionEvent that is empty or past a limit."""
    if event.status >= len(STATUSES):
        raise TagmemError(f"action: status: {event.status} is not SUCCEEDED, STARTED or FAILED")
    with validating("action"):
        return Action(
            stamp=seconds(event.header.stamp),
            id=event.id,
            verb=event.verb,
            object=event.object,
            instance=event.instance,
            surface=event.surface,
            room=event.room,
            position=point(event.position) if event.has_position else None,
            status=STATUSES[event.status],
            actor=event.actor,
            confidence=round(event.confidence, 6) or 1.0,
            text=event.text,
        )


def sentence(topic: str, text: str) -> Action:
    """A line from ~/utterances, or from ~/action_text."""
    if not text.strip():
        raise TagmemError("the text is empty")
    with validating("sentence"):
        return Action(verb="instruct" if topic.endswith("utterances") else "", text=text)
