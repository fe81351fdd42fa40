"""The core's answers as ROS messages, and ROS requests as the core's options.

Every number is cast: rclpy aborts on an int in a float field.
"""

import array
import math
from typing import Any, get_args

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Point32, PoseStamped
from sensor_msgs.msg import CameraInfo, CompressedImage

from tagmem_ros import msg, plain_data
from tagmem_ros.action import Ask
from tagmem_ros.errors import TagmemError, validating
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.verbs import canonical
from tagmem_ros.query.answers import Answer, Change, Explanation, Match, Page, Recollection, Timeline
from tagmem_ros.sensors.decode import seconds
from tagmem_ros.srv import Declare, Find, Places, Progress, Recall, Search
from tagmem_ros.store.entries import Entry
from tagmem_ros.store.places import NamedBy, Room, Surface
from tagmem_ros.store.records import Pose, Rule, Task
from tagmem_ros.tasks.progress import Progress as Standing

# Each constant's value is its index.
WHENS = (None, "now", "previous", "original", "belongs", "usual")
EFFORTS = (None, "beliefs", "vision", "model")
STATUSES = ("error", "found", "unsure", "not_found", "not_understood")
SOURCES = ("action", "vision", "model")
KINDS = ("text", "image")
CHANGES = get_args(Change)
VALUES = ("", "yes", "count", "seconds", "names")
NAMERS = get_args(NamedBy)


def constant(names: tuple[Any, ...], value: int, field: str) -> Any:
    if value >= len(names):
        raise TagmemError(f"{field}: {value} is not one of its constants")
    return names[value]


def find_options(request: Find.Request) -> dict[str, Any]:
    options = {
        name: getattr(request, name) for name in ("query", "timeout", "max_results", "max_age", "omit_images")
    }
    return options | {
        "when": constant(WHENS, request.when, "when"),
        "effort": constant(EFFORTS, request.effort, "effort"),
    }


def search_options(request: Search.Request) -> dict[str, Any]:
    names = (
        "query",
        "radius",
        "room",
        "surface",
        "relation",
        "landmark",
        "changed",
        "actor",
        "out_of_place",
        "offset",
        "max_results",
        "omit_images",
    )
    box = request.box
    if not request.has_near and (request.near.x or request.near.y):
        raise TagmemError("search: `near` is given, but `has_near` is false")
    return {name: getattr(request, name) for name in names} | {
        "when": constant(WHENS, request.when, "when"),
        "image": bytes(request.image.data) or None,
        "box": (box.x, box.y, box.width, box.height) if box.width else None,
        "near": (request.near.x, request.near.y) if request.has_near else None,
        "since": seconds(request.since),
        "until": seconds(request.until),
    }


def recall_options(request: Recall.Request) -> dict[str, Any]:
    options = {
        name: getattr(request, name) for name in ("query", "tags", "max_texts", "max_images", "omit_images")
    }
    return options | {"since": seconds(request.since), "until": seconds(request.until)}


def declare_options(request: Declare.Request) -> dict[str, Any]:
    with validating("declare"):
        # A total left at 0 means once, or every room.
        tasks = [
            Task(id=t.id, verb=t.verb, object=t.object, target=t.target, total=_total(t.verb, t.total))
            for t in request.tasks
        ]
        rules = [Rule(**{name: getattr(r, name) for name in Rule.model_fields}) for r in request.rules]
    return {"tasks": tasks, "rules": rules, "cancel": request.cancel}


def _total(verb: str, total: int) -> int | None:
    return None if total == msg.Task.UNKNOWN or (not total and canonical(verb) == "navigate") else total or 1


def progress_response(progress: Standing) -> Progress.Response:
    tasks = [msg.Task(**plain_data.task(task)) for task in progress.tasks]
    return Progress.Response(
        success=True, message=progress.message, all_done=not progress.pending, tasks=tasks
    )


def find_response(answer: Answer, map_frame: str) -> Find.Response:
    return Find.Response(
        status=STATUSES.index(answer.status),
        message=answer.message,
        matches=[match(found, map_frame) for found in answer.matches],
        alternatives=[match(found, map_frame) for found in answer.alternatives],
        pending=answer.pending,
    )


def search_response(page: Page, map_frame: str) -> Search.Response:
    return Search.Response(
        status=STATUSES.index(page.status),
        message=page.message,
        matches=[match(found, map_frame) for found in page.matches],
        total=page.total,
        next_offset=page.next_offset,
        pending=page.pending,
    )


def recall_response(recollection: Recollection) -> Recall.Response:
    return Recall.Response(
        success=True,
        matched=recollection.matched,
        entries=[entry(text) for text in recollection.entries],
        images=[entry(*picture) for picture in recollection.images],
        timelines=[timeline(track) for track in recollection.timelines],
        text=recollection.text,
    )


def ask_result(told: Explanation, map_frame: str) -> Ask.Result:
    value = plain_data.value(told)
    return Ask.Result(
        success=True,
        message=told.reasoning,
        status=STATUSES.index(told.status),
        answer=told.answer,
        value_type=VALUES.index(next(iter(value), "")),
        **value,
        matches=[match(found, map_frame) for found in told.matches],
        evidence=[entry(*picture) for picture in told.evidence],
    )


def places_response(places: NamedPlaces, map_frame: str) -> Places.Response:
    return Places.Response(
        success=True,
        map_id=places.map,
        rooms=[_place(each, "", map_frame) for each in places.rooms],
        surfaces=[_place(each, places.room_of(each), map_frame) for each in places.surfaces],
    )


def _place(site: Room | Surface, room: str, map_frame: str) -> msg.Place:
    at, outline = (site.centre, site.outline) if isinstance(site, Room) else (site.position, site.top)
    message = msg.Place(name=site.name, named_by=NAMERS.index(site.named_by), room=room)
    message.has_position, message.has_viewpoint = bool(at), bool(site.viewpoint)
    message.looked_at = time(site.looked_at or 0.0)
    if at:
        message.position = point(*at)
    if outline:
        corners = outline.exterior.coords[:-1]
        message.outline.points = [Point32(x=float(x), y=float(y), z=message.position.z) for x, y in corners]
    if site.viewpoint:
        _fill_pose(message.viewpoint, site.viewpoint, map_frame)
    return message


def match(found: Match, map_frame: str) -> msg.Match:
    message = msg.Match(
        object=found.object,
        instance=found.instance,
        room=found.room,
        surface=found.surface,
        container=found.container,
        held=found.held,
        confidence=float(found.confidence),
        place_confidence=float(found.place_confidence),
        source=SOURCES.index(found.source),
        stamp=time(found.stamp),
        change=CHANGES.index(found.change),
        image_id=int(found.image_id),
        has_camera_info=found.camera_info is not None,
        has_camera_pose=found.camera_pose is not None,
        entries=[int(entry_id) for entry_id in found.entries],
        has_viewpoint=found.viewpoint is not None,
        has_position=found.position is not None,
        position_radius=float(found.position_radius),
        map_id=found.map_id,
        robot=found.robot,
        has_extent=found.extent is not None,
    )
    if found.extent:
        message.extent.x, message.extent.y, message.extent.z = map(float, found.extent)
    _fill_image(message.image, found.image, found.stamp)
    if found.box:
        message.box = msg.Box(**{name: max(int(value), 0) for name, value in found.box._asdict().items()})
    if found.camera_info:
        message.camera_info = CameraInfo(
            header=message.image.header, **plain_data.camera_info(found.camera_info)
        )
    if camera := found.camera_pose:
        message.camera_pose.header.frame_id, pose = map_frame, message.camera_pose.pose
        pose.position, turn = point(*camera.position), pose.orientation
        turn.x, turn.y, turn.z, turn.w = map(float, camera.orientation)
    if found.viewpoint:
        _fill_pose(message.viewpoint, found.viewpoint, map_frame)
    if found.position:
        message.position = point(*found.position)
    return message


def entry(line: Entry, jpeg: bytes | None = None) -> msg.Entry:
    message = msg.Entry(
        id=line.id,
        stamp=time(line.stamp),
        kind=KINDS.index(line.kind),
        source=SOURCES.index(line.source),
        text=line.text,
        objects=list(line.objects),
        verb=line.verb,
        room=line.room,
        surface=line.surface,
    )
    _fill_image(message.image, jpeg, line.stamp)
    return message


def timeline(track: Timeline) -> msg.Timeline:
    names = ("verb", "room", "surface", "container", "actor", "entry")
    hops = [
        msg.Hop(
            stamp=time(hop.stamp), source=SOURCES.index(hop.source), **{n: getattr(hop, n) for n in names}
        )
        for hop in track.hops
    ]
    return msg.Timeline(object=track.object, instance=track.instance, hops=hops)


def time(stamp: float) -> Time:
    sec, microseconds = divmod(round(stamp * 1e6), 10**6)
    return Time(sec=sec, nanosec=microseconds * 1000)


def point(x: float, y: float, z: float = 0.0) -> Point:
    return Point(x=float(x), y=float(y), z=float(z))


def _fill_image(image: CompressedImage, jpeg: bytes | None, stamp: float) -> None:
    if jpeg:
        image.header.stamp = time(stamp)
        image.format = "jpeg"
        image.data = array.array("B", jpeg)


def _fill_pose(stamped: PoseStamped, pose: Pose, frame: str) -> None:
    # The stamp stays zero, "the latest": Nav2 would look up an old one in TF, and fail.
    stamped.header.frame_id = frame
    stamped.pose.position.x, stamped.pose.position.y = float(pose.x), float(pose.y)
    stamped.pose.orientation.z, stamped.pose.orientation.w = math.sin(pose.yaw / 2), math.cos(pose.yaw / 2)
