"""The command that lists rooms and surfaces, and names them where the robot stands."""

import math
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedSeq

from tagmem_cli.common import Arguments, Commands, add_command, read_memory, settings_of, show
from tagmem_ros import yaml_text
from tagmem_ros.errors import TagmemError, validating
from tagmem_ros.facts.places import Room, Surface
from tagmem_ros.facts.records import Pose
from tagmem_ros.files import load_yaml
from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_names import NamedPlaces

AHEAD = 0.8  # metres from the base to the centre of the surface that it faces
SAME = 1.0  # metres from a surface within which a namesake is that surface again


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, places)
    parser.add_argument("action", nargs="?", choices=("list", "mark"), default="list")
    parser.add_argument("kind", nargs="?", choices=("room", "surface"))
    parser.add_argument("name", nargs="?", metavar="NAME")
    parser.add_argument("--places", metavar="FILE", help="default: the places setting; to list, the store's")
    where = parser.add_argument_group("where the robot stands")
    where.add_argument("--namespace", default="", help="that of its tf or pose topic")
    where.add_argument("--timeout", type=float, default=10, metavar="SECONDS")
    where.add_argument("--at", type=float, nargs=3, metavar=("X", "Y", "YAW"), help="by hand, without ROS")
    shape = parser.add_argument_group("a surface, in metres")
    shape.add_argument("--ahead", type=float, default=AHEAD, help=f"from the base to its centre: {AHEAD}")
    shape.add_argument("--height", type=float, help="of its top; it helps to place what the camera sees")
    shape.add_argument("--size", type=float, nargs=2, metavar=("X", "Y"), help="along the map's axes")


def places(arguments: Arguments) -> None:
    """List the rooms and surfaces, or mark the room that the robot is in, or the surface that it faces."""
    file = arguments.places or settings_of(arguments).places
    if arguments.action == "mark":
        if not (arguments.name and file):
            raise TagmemError("expected: places mark room|surface NAME --places FILE")
        known = _mark(arguments, Path(file).expanduser().resolve())
    elif file:
        known = NamedPlaces.load(Path(file).expanduser())
    else:
        with read_memory(arguments) as memory:
            known = memory.places()
    lines = [f"map      {known.map}"]
    lines += [f"room     {room.name}{_at(room.centre)}" for room in known.rooms]
    for surface in known.surfaces:
        room = known.room_of(surface)
        lines.append(f"surface  {surface.name}{room and f' in the {room}'}{_at(surface.position)}")
    show(arguments, known.model_dump(mode="json", exclude={"stamp"}), "\n".join(lines))


def _mark(arguments: Arguments, file: Path) -> NamedPlaces:
    known = load_yaml(file, NamedPlaces) if file.exists() else NamedPlaces()
    pose = _pose(arguments)
    if arguments.kind == "room":
        with validating("room"):
            room = Room(name=arguments.name, point=(round(pose.x, 2), round(pose.y, 2)))
        return _rewrite(file, "rooms", room, lambda i: name_key(known.rooms[i].name) == name_key(room.name))
    x, y = pose.x + arguments.ahead * math.cos(pose.yaw), pose.y + arguments.ahead * math.sin(pose.yaw)
    same = [
        old for old in known.surfaces_named(arguments.name) if not old.position or old.distance(x, y) < SAME
    ]
    heights = [arguments.height, *(old.position[2] for old in same if old.position and old.position[2:])]
    position = tuple(round(value, 2) for value in (x, y, *heights) if value is not None)[:3]
    with validating("surface"):
        surface = Surface(name=arguments.name, position=position, size=arguments.size)
    return _rewrite(file, "surfaces", surface, lambda i: known.surfaces[i] in same)


def _pose(arguments: Arguments) -> Pose:
    if arguments.at:
        with validating("--at"):
            return Pose(**dict(zip(("x", "y", "yaw"), arguments.at, strict=True)))
    try:
        from tagmem_ros.ros.current_pose import current_pose

        return current_pose(settings_of(arguments), arguments.namespace, arguments.timeout)
    except ImportError as error:
        raise TagmemError(f"{error}; source ROS, or give the pose with --at X Y YAW") from None


def _rewrite(file: Path, section: str, place: Room | Surface, replaces: Callable[[int], bool]) -> NamedPlaces:
    """Comments and all else stay as they are, and the file is replaced only by one that reads well."""
    yaml = yaml_text.editor()
    content = (yaml.load(file) if file.exists() else None) or {}
    listed = content[section] = content.get(section) or []
    fields = {key: _inline(value) for key, value in place.model_dump(exclude_defaults=True).items()}
    if old := [item for index, item in enumerate(listed) if replaces(index)]:
        old[0].update(fields)
    else:
        listed.append(fields)
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f"{file.name}.new")
    try:
        yaml.dump(content, draft)
        marked = load_yaml(draft, NamedPlaces)
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
    return marked


def _inline(value: Any) -> Any:
    if isinstance(value, tuple):
        value = CommentedSeq(map(str, value))
        value.fa.set_flow_style()
    return value


def _at(position: tuple[float, ...] | None) -> str:
    return f" at {', '.join(f'{value:.2f}' for value in position)}" if position else ""
