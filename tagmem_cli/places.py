"""The commands that list rooms and surfaces, find them in a map, and name them."""

import math
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedSeq

from tagmem_cli.common import Arguments, Commands, add_command, read_memory, settings_of, show
from tagmem_cli.edits import Edits
from tagmem_ros import yaml_text
from tagmem_ros.errors import TagmemError, validating
from tagmem_ros.files import load_yaml
from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.sensors.map_file import load_map, rooms_of
from tagmem_ros.store.places import Room, Site, Surface
from tagmem_ros.store.records import Pose

AHEAD = 0.8  # metres from the base to the centre of the surface that it faces
SAME = 1.0  # metres from a surface within which a namesake is that surface again


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, places)
    parser.add_argument("action", nargs="?", choices=("list", "mark", "from-map"), default="list")
    parser.add_argument("kind", nargs="?", metavar="room|surface|MAP.yaml")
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

    parser = add_command(commands, name)
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--instance", default="", help="the object, as an answer gives it")
    parser.add_argument("--room", default="", help="the room's present name, or the floor's")
    parser.add_argument(
        "--surface", default="", help="the surface's present name; add --room if several have it"
    )

    parser = add_command(commands, teach)
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("photos", nargs="+", type=Path, metavar="PHOTO", help="a JPEG or PNG that it fills")


def teach(arguments: Arguments) -> None:
    """Teach one particular object, from photographs of it."""
    entries = Edits(settings_of(arguments)).teach(arguments.name, *map(Path.read_bytes, arguments.photos))
    show(
        arguments,
        {"entries": entries},
        f"Taught {arguments.name}. Its entries: {' '.join(map(str, entries))}",
    )


def name(arguments: Arguments) -> None:
    """Name an object, or rename a room or a surface."""
    meant = {"instance": arguments.instance, "room": arguments.room, "surface": arguments.surface}
    done = Edits(settings_of(arguments)).name(arguments.name, **meant)
    show(arguments, {"message": done}, done)


def places(arguments: Arguments) -> None:
    """List the rooms and surfaces, mark the one that the robot is at, or find the rooms of a Nav2 map."""
    file = arguments.places or settings_of(arguments).places
    if arguments.action == "mark":
        if not (arguments.kind in ("room", "surface") and arguments.name and file):
            raise TagmemError("expected: places mark room|surface NAME --places FILE")
        known = _mark(arguments, Path(file).expanduser().resolve())
    elif arguments.action == "from-map":
        if not arguments.kind or arguments.name:
            raise TagmemError("expected: places from-map MAP.yaml --places FILE")
        known = _from_map(
            Path(arguments.kind).expanduser(), Path(file).expanduser().resolve() if file else None
        )
    elif file:
        known = NamedPlaces.load(Path(file).expanduser())
    else:
        with read_memory(arguments) as memory:
            known = memory.places()
    lines = [f"map      {known.map}"]
    lines += [f"room     {room.name}{_at(room.centre)}{_namer(room)}" for room in known.rooms]
    for surface in known.surfaces:
        room = known.room_of(surface)
        lines.append(
            f"surface  {surface.name}{room and f' in the {room}'}{_at(surface.position)}{_namer(surface)}"
        )
    show(arguments, known.model_dump(mode="json", exclude={"stamp"}), "\n".join(lines))


def _from_map(map_file: Path, file: Path | None) -> NamedPlaces:
    """The file gets the rooms that it lacks. One that it marks with a point gets its outline."""
    known = load_yaml(file, NamedPlaces) if file and file.exists() else NamedPlaces()
    found = [Room(name=each.name, polygon=each.polygon) for each in rooms_of(load_map(map_file), known)]
    if not (found or known.rooms):
        raise TagmemError(f"{map_file}: it has no free space that is large enough for a room")
    if not file:
        return NamedPlaces(rooms=tuple(found))

    def marked(room: Room) -> int | None:
        """The first of that name that has no outline, and no point elsewhere."""
        for index, old in enumerate(known.rooms):
            is_there = not old.point or NamedPlaces(rooms=(room,)).room_at(*old.point)
            if name_key(old.name) == name_key(room.name) and is_there and not old.polygon:
                return index
        return None

    return _rewrite(file, "rooms", {room: marked(room) for room in found})


def _mark(arguments: Arguments, file: Path) -> NamedPlaces:
    known = load_yaml(file, NamedPlaces) if file.exists() else NamedPlaces()
    pose = _pose(arguments)
    if arguments.kind == "room":
        with validating("room"):
            room = Room(name=arguments.name, point=(round(pose.x, 2), round(pose.y, 2)))
        namesakes = (i for i, old in enumerate(known.rooms) if name_key(old.name) == name_key(room.name))
        return _rewrite(file, "rooms", {room: next(namesakes, None)})
    x, y = pose.x + arguments.ahead * math.cos(pose.yaw), pose.y + arguments.ahead * math.sin(pose.yaw)
    same = [
        old for old in known.surfaces_named(arguments.name) if not old.position or old.distance(x, y) < SAME
    ]
    heights = [arguments.height, *(old.position[2] for old in same if old.position and old.position[2:])]
    position = tuple(round(value, 2) for value in (x, y, *heights) if value is not None)[:3]
    with validating("surface"):
        surface = Surface(name=arguments.name, position=position, size=arguments.size)
    return _rewrite(file, "surfaces", {surface: known.surfaces.index(same[0]) if same else None})


def _pose(arguments: Arguments) -> Pose:
    if arguments.at:
        with validating("--at"):
            return Pose(**dict(zip(("x", "y", "yaw"), arguments.at, strict=True)))
    try:
        from tagmem_ros.ros.current_pose import current_pose

        return current_pose(settings_of(arguments), arguments.namespace, arguments.timeout)
    except ImportError as error:
        raise TagmemError(f"{error}; source ROS, or give the pose with --at X Y YAW") from None


def _rewrite(file: Path, section: str, sites: Mapping[Site, int | None]) -> NamedPlaces:
    """Each is added, or updates the one with that index.

    Comments and all else stay as they are, and the file is replaced only by one that reads well.
    """
    yaml = yaml_text.editor()
    content = (yaml.load(file) if file.exists() else None) or {}
    listed = content[section] = content.get(section) or []
    for site, index in sites.items():
        fields = {key: _inline(value) for key, value in site.model_dump(exclude_defaults=True).items()}
        if index is None:
            listed.append(fields)
        elif isinstance(listed[index], str):
            listed[index] = fields
        else:
            listed[index].update(fields)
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
        value = CommentedSeq(_inline(each) if isinstance(each, tuple) else str(each) for each in value)
        value.fa.set_flow_style()
    return value


def _namer(site: Site) -> str:
    return {"sight": " (a guess)", "report": " (as reported)", "person": " (as told)"}.get(site.named_by, "")


def _at(position: tuple[float, ...] | None) -> str:
    return f" at {', '.join(f'{value:.2f}' for value in position)}" if position else ""
