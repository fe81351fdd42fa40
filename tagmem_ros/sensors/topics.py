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
CLOUD = "sensor_msgs/msg/PointCloud2"
TF = "tf2_msgs/msg/TFMessage"
GRID = "nav_msgs/msg/OccupancyGrid"
PATH = "nav_msgs/msg/Path"
DETECTIONS = ("vision_msgs/msg/Detection2DArray", "vision_msgs/msg/Detection3DArray")
IMAGES = (IMAGE, COMPRESSED_IMAGE)
FRAMES = (*IMAGES, CLOUD)  # large, and sent many times a second
ESTIMATE = "geometry_msgs/msg/PoseWithCovarianceStamped"  # AMCL sends one only after the robot has moved
POSES = ("geometry_msgs/msg/PoseStamped", ESTIMATE, "nav_msgs/msg/Odometry")

_PACKETS = ("CompressedVideo", "FFMPEGPacket")
_TRANSPORT = re.compile(r"/(compressed(Depth)?|h26[45]|ffmpeg|foxglove|theora|zstd)$")
_NOT_COLOUR = re.compile(
    r"depth|disparity|[/_](n?ir\d?|infra\d?|infrared\d?|thermal|confidence\w*)([/_]|$)", re.IGNORECASE
)
# What a program has drawn or worked out from a camera's picture.
_DERIVED = re.compile(
    r"[/_](debug\w*|dbg|annotated|overlay|masks?|segment(ed|ation)|semantic|detections?|results?"
    r"|vi[sz]|visuali[sz]ation)([/_]|$)|/zstd$",
    re.IGNORECASE,
)
_COLOUR = re.compile(r"(?<!to_)(?:colou?r/|rgb)", re.IGNORECASE)
_DEPTH = re.compile(
    r"/((aligned_)?depth(_(image|raw|rect|registered|to|in)\w*)?|\w+(?<!_to)_depth)(/|$)", re.IGNORECASE
)
_OAK_DEPTH = re.compile(r"/stereo/image_raw$")  # depth only where there is a camera beside it
_ALIGNED = re.compile(r"depth_to_(colou?r|rgb)|registered|depth_in_visual")
_RECTIFIED = re.compile(r"[/_](rect|rectified|undistorted)([/_]|$)")
_CAMERA_NAME = re.compile(r"depth|cam|rgbd|stereo|oak|zed|kinect|k4a|realsense|xtion|astra", re.IGNORECASE)
# Parts of a topic's name that tell a device's streams apart, rather than one device from another.
_STREAM_WORD = (
    "(aligned|cloud|colou?r|depth|hw|image|in|mono|point|pointcloud2?|points2?|preview|raw|rect|rectified"
    "|registered|rgb|stereo|sw|to|visual)"
)
_STREAM = re.compile(rf"/(camera|{_STREAM_WORD}(_{_STREAM_WORD})*)(?=/|$)|_(colou?r|rgb|mono|depth)(?=/|$)")


def sensor_topics(offered: Mapping[str, str], wanted: Topics, taken: Collection[str] = ()) -> dict[str, str]:
    """The cameras, their depth and infos, TF, detectors, pose, map and trajectory, each with its type.

    `taken` are topics already listened to, which a second form of the same stream does not replace.
    """
    streams = {*cameras(offered, wanted, taken), *depth_topics(offered, wanted, taken).values()}
    streams |= {topic for topic in wanted.depth if offered.get(topic) in FRAMES}
    infos = {info_topic(topic) for topic in streams if offered[topic] in IMAGES}
    return {
        topic: kind
        for topic, kind in offered.items()
        if topic in streams
        or (kind == CAMERA_INFO and topic in infos)
        or (kind in POSES and topic == wanted.pose)
        or (kind == GRID and topic == map_topic(offered, wanted))
        or (kind == PATH and topic == wanted.trajectory)
        or (kind in DETECTIONS and topic in wanted.detections)
        or (kind == TF and topic.rsplit("/", 1)[-1] in ("tf", "tf_static"))
    }


def map_topic(offered: Mapping[str, str], wanted: Topics) -> str:
    """The one that is named. A bag may hold the default under its robot's namespace."""
    if offered.get(wanted.map) == GRID or wanted.map.rpartition("/")[2] != "map":
        return wanted.map
    maps = [topic for topic, kind in offered.items() if kind == GRID and topic.endswith("/map")]
    return min(maps, key=len, default="")


def cameras(offered: Mapping[str, str], wanted: Topics, taken: Collection[str] = ()) -> list[str]:
    """One topic for each colour camera: raw, rectified and compressed forms show the same view."""
    images = [topic for topic, kind in offered.items() if kind in IMAGES]
    if wanted.cameras:
        return [topic for topic in images if topic in wanted.cameras]
    chosen: dict[str, str] = {}
    for topic in sorted(images, key=lambda topic: (topic not in taken, *_camera_preference(topic))):
        # A device may be called "depth_camera" and have a colour stream all the same.
        is_other = _NOT_COLOUR.search(_COLOUR.split(topic)[-1]) or _DERIVED.search(topic)
        if not is_other and not is_depth(topic, IMAGE, wanted):
            view = re.sub(r"/image(_raw|_rect|_colou?r|_mono)*$", "/image", _base(topic))
            chosen.setdefault(view, topic)
    devices = {_device(topic) for topic in chosen.values() if _COLOUR.search(topic)}
    return [t for t in chosen.values() if not (_OAK_DEPTH.search(_base(t)) and _device(t) in devices)]


def depth_topics(offered: Mapping[str, str], wanted: Topics, taken: Collection[str] = ()) -> dict[str, str]:
    """For each camera that has one, its depth topic: an aligned image, else another image, else a cloud."""
    colour = cameras(offered, wanted, taken)
    streams = [topic for topic, kind in offered.items() if kind in FRAMES and topic not in colour]
    streams = [topic for topic in streams if topic in wanted.depth or not _DERIVED.search(topic)]
    if wanted.depth:
        streams = [topic for topic in streams if topic in wanted.depth]
    else:
        streams = [topic for topic in streams if _is_from_depth_camera(topic, offered[topic])]
    streams.sort(key=lambda topic: (topic not in taken, offered[topic] == CLOUD, *_depth_preference(topic)))
    own = {camera: [topic for topic in streams if _is_beside(camera, topic)] for camera in colour}
    # A named topic that is no camera's own, such as a lidar's, serves the cameras that have none.
    spare = [
        topic
        for topic in wanted.depth
        if topic in streams and not any(topic in each for each in own.values())
    ]
    return {camera: (own[camera] or spare)[0] for camera in colour if own[camera] or spare}


def unreadable_cameras(offered: Mapping[str, str], taken: Collection[str]) -> list[str]:
    """Those that come only in a form that the memory does not read."""
    views = set(map(_base, taken))
    return [
        topic
        for topic, kind in offered.items()
        if (kind.rpartition("/")[2] in _PACKETS or topic.endswith("/zstd")) and _base(topic) not in views
    ]


def is_depth(topic: str, type_name: str, wanted: Topics) -> bool:
    if type_name == CLOUD or topic in wanted.depth:
        return True
    return topic not in wanted.cameras and bool(_DEPTH.search(_base(topic)))


def is_static(tf_topic: str) -> bool:
    return tf_topic.endswith("tf_static")


def is_moving(topic: str, type_name: str) -> bool:
    """Whether it may tell where the robot is."""
    return type_name in POSES or (type_name == TF and not is_static(topic))


def is_aligned(depth_topic: str) -> bool:
    return bool(_ALIGNED.search(depth_topic))


def is_rectified(topic: str) -> bool:
    """Only an image topic's name tells whether its camera info's P applies, or its K and D."""
    return bool(_RECTIFIED.search(topic))


def info_topic(camera: str) -> str:
    """By ROS convention, a camera's info is a sibling of its raw image topic."""
    return f"{dirname(_base(camera)).rstrip('/')}/camera_info"


def _base(topic: str) -> str:
    """image_transport offers each transport under each image topic, even compressedDepth for colour."""
    return _TRANSPORT.sub("", topic)


def _device(topic: str) -> str:
    return _STREAM.sub("", _base(topic).lower())


def _is_beside(camera: str, topic: str) -> bool:
    """A stereo camera's depth is its left eye's."""
    return _device(topic) in (_device(camera), _device(camera).removesuffix("/left"))


def _is_from_depth_camera(topic: str, type_name: str) -> bool:
    if type_name == CLOUD:  # a bare /points is most often a lidar's
        return bool(_CAMERA_NAME.search(topic))
    return bool(_DEPTH.search(_base(topic)) or _OAK_DEPTH.search(_base(topic)))


def _camera_preference(topic: str) -> tuple[bool, bool, bool, str]:
    return "mono" in topic, "rect" not in topic, not topic.endswith("/compressed"), topic


def _depth_preference(topic: str) -> tuple[bool, bool, bool, bool, str]:
    """Raw comes first, as a driver would have to compress every frame for the few that are kept."""
    is_lossy = topic.endswith("/compressed")  # JPEG, unless the driver is set to PNG
    return is_lossy, not is_aligned(topic), topic != _base(topic), not is_rectified(topic), topic
