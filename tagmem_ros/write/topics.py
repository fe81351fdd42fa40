"""Which topics the memory listens to. The node and the bag reader choose in the same way."""

import re
from collections.abc import Collection, Mapping
from posixpath import dirname

from tagmem_ros.settings import Topics

ACTION = "tagmem_ros/msg/ActionEvent"
SENTENCE = "std_msgs/msg/String"
IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
TF = "tf2_msgs/msg/TFMessage"
IMAGES = (IMAGE, COMPRESSED_IMAGE)
POSES = (
    "geometry_msgs/msg/PoseStamped",
    "geometry_msgs/msg/PoseWithCovarianceStamped",
    "nav_msgs/msg/Odometry",
)

_NOT_COLOUR = re.compile(r"depth|disparity|/(ir|infra\d?|mask|debug\w*)(/|$)", re.IGNORECASE)
_COLOUR = re.compile(r"(?<!to_)(?:colou?r/|rgb)", re.IGNORECASE)


def sensor_topics(offered: Mapping[str, str], wanted: Topics, taken: Collection[str] = ()) -> dict[str, str]:
    """The cameras, their infos, TF and the pose topic among those offered, each with its type.

    `taken` are topics already listened to, which a second form of the same camera does not replace.
    """
    images = [topic for topic, kind in offered.items() if kind in IMAGES]
    if wanted.cameras:
        cameras = [topic for topic in images if topic in wanted.cameras]
    else:
        cameras = _colour_cameras(images, taken)
    infos = {info_topic(camera) for camera in cameras}
    return {
        topic: kind
        for topic, kind in offered.items()
        if topic in cameras
        or (kind == CAMERA_INFO and topic in infos)
        or (kind in POSES and topic == wanted.pose)
        or (kind == TF and topic.rsplit("/", 1)[-1] in ("tf", "tf_static"))
    }


def info_topic(camera: str) -> str:
    """By ROS convention, a camera's info is a sibling of its raw image topic."""
    return f"{dirname(camera.removesuffix('/compressed')).rstrip('/')}/camera_info"


def _colour_cameras(images: list[str], taken: Collection[str]) -> list[str]:
    """One topic for each camera: raw, rectified and compressed forms show the same view."""
    chosen: dict[str, str] = {}
    for topic in sorted(images, key=lambda topic: (topic not in taken, *_preference(topic))):
        # A device may be called "depth_camera" and have a colour stream all the same.
        stream = _COLOUR.split(topic)[-1]
        if not _NOT_COLOUR.search(stream):
            view = re.sub(r"/image(_raw|_rect|_colou?r|_mono)*$", "/image", topic.removesuffix("/compressed"))
            chosen.setdefault(view, topic)
    return list(chosen.values())


def _preference(topic: str) -> tuple[bool, bool, bool, str]:
    return "mono" in topic, "rect" not in topic, not topic.endswith("/compressed"), topic
