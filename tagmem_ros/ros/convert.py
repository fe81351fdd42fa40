"""The core's answers as ROS messages, and ROS requests as the core's options. Both use the same names."""

import array
import math
from collections.abc import Callable
from functools import cache
from typing import Any, get_args

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Point32, Polygon, PoseStamped, Vector3
from sensor_msgs.msg import CameraInfo, CompressedImage

from tagmem_ros import msg, plain_data
from tagmem_ros.action import Ask
from tagmem_ros.errors import TagmemError, validating
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.verbs import canonical
from tagmem_ros.query.answers import Change, Explanation, Picture
from tagmem_ros.sensors.decode import seconds
from tagmem_ros.srv import Declare, Places
from tagmem_ros.store.entries import Entry
from tagmem_ros.store.places import NamedBy, Room, Surface
from tagmem_ros.store.records import CameraPose, Pose, Rule, Task

# Each constant's value is its index.
STATUSES = ("error", "found", "unsure", "not_found", "not_understood")
SOURCES = ("action", "vision", "model")
NAMERS = get_args(NamedBy)
VALUES = ("", "yes", "count", "seconds", "names")
_CONSTANTS: dict[str, tuple[str | None, ...]] = {
    "when": (None, "now", "previous", "original", "belongs", "usual"),
    "effort": (None, "beliefs", "vision", "model"),
    "status": STATUSES,
    "source": SOURCES,
    "kind": ("text", "image"),
    "change": get_args(Change),
    "named_by": NAMERS,
    "value_type": VALUES,
}


def options(request: Any) -> dict[str, Any]:
    return {
        name: _constant(name, value) if name in _CONSTANTS else _FROM_ROS.get(kind, _same)(value)
        for name, kind in request.get_fields_and_field_types().items()
        for value in [getattr(request, name)]
    }


def message(kind: Any, source: Any, frame: str = "", /, **given: Any) -> Any:
    """Each field is the source's attribute of that name, unless it is given. `frame` is that of the poses."""
    made = kind()
    for name, cast, flag in _plan(kind, frame):
        if value := given[name] if name in given else getattr(source, name):
            setattr(made, name, cast(value))
            if flag:
                setattr(made, flag, True)
    if kind in (msg.Match, msg.Entry) and made.image.data:
        made.image.header.stamp = made.stamp
        if kind is msg.Match and made.has_camera_info:
            made.camera_info.header = made.image.header
    return made


def declare_options(request: Declare.Request) -> dict[str, Any]:
    with validating("declare"):
        tasks = [
            Task(id=task.id, verb=task.verb, object=task.object, target=task.target, total=_total(task))
            for task in request.tasks
        ]
        rules = [Rule(**options(rule)) for rule in request.rules]
    return {"tasks": tasks, "rules": rules, "cancel": request.cancel}


def ask_result(told: Explanation, frame: str) -> Ask.Result:
    value = plain_data.value(told)
    values = dict.fromkeys(VALUES[1:]) | value | {"value_type": next(iter(value), "")}
    return message(Ask.Result, told, frame, success=True, message=told.reasoning, **values)


def places_response(places: NamedPlaces, frame: str) -> Places.Response:
    def place(site: Room | Surface) -> msg.Place:
        at, shape = (site.centre, site.outline) if isinstance(site, Room) else (site.position, site.top)
        room = "" if isinstance(site, Room) else places.room_of(site)
        z = point(*at).z if at else 0.0
        corners = (
            [Point32(x=float(x), y=float(y), z=z) for x, y in shape.exterior.coords[:-1]] if shape else []
        )
        return message(msg.Place, site, frame, room=room, position=at, outline=Polygon(points=corners))

    rooms, surfaces = list(map(place, places.rooms)), list(map(place, places.surfaces))
    return Places.Response(success=True, map_id=places.map, rooms=rooms, surfaces=surfaces)


def entry(line: Entry, jpeg: bytes | None = None) -> msg.Entry:
    return message(msg.Entry, line, image=jpeg)


def time(stamp: float) -> Time:
    sec, microseconds = divmod(round(stamp * 1e6), 10**6)
    return Time(sec=sec, nanosec=microseconds * 1000)


def point(x: float, y: float, z: float = 0.0) -> Point:
    return Point(x=float(x), y=float(y), z=float(z))


def vector(x: float, y: float, z: float) -> Vector3:
    return Vector3(x=float(x), y=float(y), z=float(z))


def pose_stamped(pose: Pose | CameraPose, frame: str) -> PoseStamped:
    """The stamp stays zero, "the latest": Nav2 would look up an old one in TF, and fail."""
    stamped = PoseStamped()
    stamped.header.frame_id, at, turn = frame, stamped.pose.position, stamped.pose.orientation
    if isinstance(pose, Pose):
        at.x, at.y, turn.z, turn.w = (
            float(pose.x),
            float(pose.y),
            math.sin(pose.yaw / 2),
            math.cos(pose.yaw / 2),
        )
    else:
        at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w = map(float, (*pose.position, *pose.orientation))
    return stamped


@cache
def _plan(kind: Any, frame: str) -> list[tuple[str, Callable[[Any], Any], str]]:
    """Each field, how to make its value, and the flag that says that it has one."""
    fields = kind.get_fields_and_field_types()
    return [
        (name, _cast(name, type_name, frame), f"has_{name}" if f"has_{name}" in fields else "")
        for name, type_name in fields.items()
        if not name.startswith("has_")
    ]


def _cast(field: str, type_name: str, frame: str) -> Callable[[Any], Any]:
    if field in _CONSTANTS:
        return _CONSTANTS[field].index
    if type_name == "geometry_msgs/PoseStamped":
        return lambda pose: pose_stamped(pose, frame)
    if type_name == "sequence<tagmem_ros/Entry>":
        return lambda lines: [entry(*each) if isinstance(each, Picture) else entry(each) for each in lines]
    if type_name.startswith("sequence<tagmem_ros/"):
        kind = getattr(msg, type_name[:-1].partition("/")[2])
        return lambda values: [message(kind, each, frame) for each in values]
    return _TO_ROS.get(type_name, _same)


def _constant(field: str, value: int) -> str | None:
    if value >= len(_CONSTANTS[field]):
        raise TagmemError(f"{field}: {value} is not one of its constants")
    return _CONSTANTS[field][value]


def _total(task: msg.Task) -> int | None:
    """One that is left at 0 means once, or every room."""
    is_open = task.total == task.UNKNOWN or (not task.total and canonical(task.verb) == "navigate")
    return None if is_open else task.total or 1


def _same(value: Any) -> Any:
    return value


# Numbers are cast too: rclpy aborts on an int in a float field, and on NumPy's numbers.
_TO_ROS: dict[str, Callable[[Any], Any]] = {
    "float": float,
    "double": float,
    "boolean": bool,
    "uint32": int,
    "uint64": int,
    "sequence<uint64>": lambda ids: array.array("Q", ids),
    "sequence<string>": list,
    "builtin_interfaces/Time": time,
    "geometry_msgs/Point": lambda at: point(*at),
    "geometry_msgs/Vector3": lambda size: vector(*size),
    "sensor_msgs/CameraInfo": lambda camera: CameraInfo(**plain_data.camera_info(camera)),
    "sensor_msgs/CompressedImage": lambda jpeg: CompressedImage(format="jpeg", data=array.array("B", jpeg)),
    "tagmem_ros/Box": lambda box: msg.Box(**{side: max(int(n), 0) for side, n in box._asdict().items()}),
}
_FROM_ROS: dict[str, Callable[[Any], Any]] = {
    "builtin_interfaces/Time": seconds,
    "geometry_msgs/Point": lambda at: (at.x, at.y),
    "sensor_msgs/CompressedImage": lambda image: bytes(image.data) or None,
    "tagmem_ros/Box": lambda box: (box.x, box.y, box.width, box.height) if box.width else None,
}
