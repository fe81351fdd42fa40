"""ROS messages without ROS: the types that the memory reads, and a way to make each."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from tagmem_ros.sensors import topics
from tagmem_ros.sensors.decode import STATUSES
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.records import Action, Point, Pose, Quaternion

TYPES = get_typestore(Stores.ROS2_JAZZY)
TYPES.register(
    get_types_from_msg(Path(__file__).with_name("ActionEvent.msg").read_text(encoding="utf-8"), topics.ACTION)
)

_DETECTION = "std_msgs/Header header; ObjectHypothesisWithPose[] results; BoundingBox{}D bbox; string id"
_VISION_MSGS = {  # version 4, as since Humble
    "Point2D": "float64 x; float64 y",
    "Pose2D": "Point2D position; float64 theta",
    "BoundingBox2D": "Pose2D center; float64 size_x; float64 size_y",
    "BoundingBox3D": "geometry_msgs/Pose center; geometry_msgs/Vector3 size",
    "ObjectHypothesis": "string class_id; float64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis; geometry_msgs/PoseWithCovariance pose",
    **{f"Detection{n}D": _DETECTION.format(n) for n in (2, 3)},
    **{f"Detection{n}DArray": f"std_msgs/Header header; Detection{n}D[] detections" for n in (2, 3)},
}
_YOLO_MSGS = {
    **dict.fromkeys(("Point2D", "Vector2"), "float64 x; float64 y"),
    "Pose2D": "Point2D position; float64 theta",
    "BoundingBox2D": "Pose2D center; Vector2 size",
    "BoundingBox3D": "geometry_msgs/Pose center; geometry_msgs/Vector3 size; string frame_id",
    "Mask": "int32 height; int32 width; Point2D[] data",
    "KeyPoint2D": "int32 id; Point2D point; float64 score",
    "KeyPoint3D": "int32 id; geometry_msgs/Point point; float64 score",
    "KeyPoint2DArray": "KeyPoint2D[] data",
    "KeyPoint3DArray": "KeyPoint3D[] data; string frame_id",
    "Detection": "int32 class_id; string class_name; float64 score; string id; BoundingBox2D bbox;"
    " BoundingBox3D bbox3d; Mask mask; KeyPoint2DArray keypoints; KeyPoint3DArray keypoints3d",
    "DetectionArray": "std_msgs/Header header; Detection[] detections",
}
for _package, _types in {"vision_msgs": _VISION_MSGS, "yolo_msgs": _YOLO_MSGS}.items():
    for _name, _fields in _types.items():
        TYPES.register(get_types_from_msg(_fields.replace("; ", "\n"), f"{_package}/msg/{_name}"))

# Only their first fields. The others differ between versions, and are not read.
SLAM_MSGS = {
    "slam_toolbox/msg/GraphNode": "int32 node_id; geometry_msgs/Pose pose",
    "slam_toolbox/msg/PoseGraph": "std_msgs/Header header; GraphNode[] nodes",
    "slam_toolbox/msg/NewNodeEvent": "int32 new_node_id; builtin_interfaces/Time stamp",
    "rtabmap_msgs/msg/Info": "std_msgs/Header header; int32 ref_id",
    "rtabmap_msgs/msg/MapGraph": "std_msgs/Header header; geometry_msgs/Transform map_to_odom;"
    " int32[] poses_id; geometry_msgs/Pose[] poses",
}
for _name, _fields in SLAM_MSGS.items():
    TYPES.register(get_types_from_msg(_fields.replace("; ", "\n"), _name))

ACTIONS_TOPIC = "/tagmem/actions"


class Message(NamedTuple):
    topic: str
    type: str
    time: int  # nanoseconds on the recording's clock
    data: Any

    @property
    def seconds(self) -> float:
        return self.time / 1e9


class Recording(Protocol):
    """A bag, a video, or the parts of an episode."""

    topics: Mapping[str, str]  # each topic's message type
    start: float
    duration: float
    problems: list[str]  # what could not be read, a line each

    def read(self, wanted: Mapping[str, str]) -> Iterator[Message]:
        """The messages of these topics, in order of time."""
        ...


def make(type_name: str, **fields: Any) -> Any:
    return TYPES.types[type_name](**fields)


def nanoseconds(seconds: float) -> int:
    whole = math.floor(seconds)
    return whole * 10**9 + round((seconds - whole) * 1e6) * 1000


def stamp(time: int) -> Any:
    # A stamp of exactly zero would mean "not set".
    sec, nanosec = divmod(max(time, 1), 10**9)
    return make("builtin_interfaces/msg/Time", sec=sec, nanosec=nanosec)


def header(time: int, frame: str = "") -> Any:
    return make("std_msgs/msg/Header", stamp=stamp(time), frame_id=frame)


def action_event(time: int, action: Action) -> Any:
    x, y, z = action.position or (0.0, 0.0, 0.0)
    return make(
        topics.ACTION,
        header=header(time),
        id=action.id,
        verb=action.verb,
        object=action.object,
        instance=action.instance,
        surface=action.surface,
        room=action.room,
        has_position=action.position is not None,
        position=make("geometry_msgs/msg/Point", x=x, y=y, z=z),
        status=STATUSES.index(action.status),
        actor=action.actor,
        confidence=action.confidence,
        text=action.text,
    )


def jpeg_image(time: int, frame: str, jpeg: bytes) -> Any:
    data = np.frombuffer(jpeg, np.uint8)
    return make(topics.COMPRESSED_IMAGE, header=header(time, frame), format="jpeg", data=data)


def depth_image(time: int, frame: str, png: bytes) -> Any:
    """A 16-bit PNG of millimetres, as compressed_depth_image_transport sends it."""
    data = np.frombuffer(bytes(12) + png, np.uint8)
    return make(
        topics.COMPRESSED_IMAGE, header=header(time, frame), format="16UC1; compressedDepth png", data=data
    )


def camera_info(time: int, frame: str, size: tuple[int, int], matrix: list[list[float]]) -> Any:
    k = np.array(matrix)
    return make(
        topics.CAMERA_INFO,
        header=header(time, frame),
        width=size[0],
        height=size[1],
        distortion_model="plumb_bob",
        d=np.zeros(5),
        k=k.ravel(),
        r=np.eye(3).ravel(),
        p=np.column_stack([k, np.zeros(3)]).ravel(),
        binning_x=0,
        binning_y=0,
        roi=make(
            "sensor_msgs/msg/RegionOfInterest", x_offset=0, y_offset=0, height=0, width=0, do_rectify=False
        ),
    )


def transform(time: int, parent: str, child: str, position: Point, orientation: Quaternion) -> Any:
    stamped = make(
        "geometry_msgs/msg/TransformStamped",
        header=header(time, parent),
        child_frame_id=child,
        transform=make(
            "geometry_msgs/msg/Transform",
            translation=make("geometry_msgs/msg/Vector3", **dict(zip("xyz", position, strict=True))),
            rotation=make("geometry_msgs/msg/Quaternion", **dict(zip("xyzw", orientation, strict=True))),
        ),
    )
    return make(topics.TF, transforms=[stamped])


def occupancy_grid(time: int, grid: Grid) -> Any:
    height, width = grid.cells.shape
    size = {"resolution": grid.resolution, "width": width, "height": height}
    info = make("nav_msgs/msg/MapMetaData", map_load_time=stamp(time), origin=_pose(grid.origin), **size)
    return make(topics.GRID, header=header(time), info=info, data=grid.chances.ravel())


def path_of(time: int, poses: Mapping[float, Pose]) -> Any:
    """`poses` are by their stamps."""
    stamped = [
        make("geometry_msgs/msg/PoseStamped", header=header(nanoseconds(stamp)), pose=_pose(pose))
        for stamp, pose in poses.items()
    ]
    return make(topics.PATH, header=header(time), poses=stamped)


def _pose(pose: Pose) -> Any:
    sin, cos = math.sin(pose.yaw / 2), math.cos(pose.yaw / 2)
    return make(
        "geometry_msgs/msg/Pose",
        position=make("geometry_msgs/msg/Point", x=pose.x, y=pose.y, z=0.0),
        orientation=make("geometry_msgs/msg/Quaternion", x=0.0, y=0.0, z=sin, w=cos),
    )


def base_transform(time: int, pose: Pose) -> Any:
    turn = (0.0, 0.0, math.sin(pose.yaw / 2), math.cos(pose.yaw / 2))
    return transform(time, "map", "base_link", (pose.x, pose.y, 0.0), turn)
