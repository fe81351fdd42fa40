"""Answers as a model reads them: short JSON that leaves out what is unknown, then pictures."""

import base64
import io
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent
from PIL import Image, ImageDraw

from tagmem_ros.facts.places import Site
from tagmem_ros.facts.records import Pose
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.read.answers import Answer, Box, Match, Recollection


def data(result: dict[str, Any], pictures: Iterable[ContentBlock] = ()) -> CallToolResult:
    text = TextContent(text=json.dumps(result, ensure_ascii=False))
    return CallToolResult(content=[text, *pictures], structured_content=result)


def answer(found: Answer, now: float, pictures: int) -> CallToolResult:
    matches = {name: list(map(_match, getattr(found, name))) for name in ("matches", "alternatives")}
    shown = [match for match in found.matches + found.alternatives if match.image][:pictures]
    blocks = (_picture(each.image_id, each.image, each.box, each.instance or each.object) for each in shown)
    return data(vars(found) | matches | {"now": _time(now)}, (block for pair in blocks for block in pair))


def recollection(recalled: Recollection) -> CallToolResult:
    pictures = (block for entry, jpeg in recalled.images for block in _picture(entry.id, jpeg))
    return CallToolResult(content=[TextContent(text=recalled.text), *pictures])


def places(known: NamedPlaces) -> CallToolResult:
    rooms = [_place(each, each.centre) for each in known.rooms]
    surfaces = [_place(each, each.position, known.room_of(each)) for each in known.surfaces]
    return data({"rooms": rooms, "surfaces": surfaces})


def _match(match: Match) -> dict[str, Any]:
    names = ("object", "instance", "room", "surface", "container", "held", "robot", "source", "image_id")
    return _known(
        **{name: getattr(match, name) for name in names},
        entries=list(match.entries),
        time=_time(match.stamp),
        position=_point(match.position),
        viewpoint=_pose(match.viewpoint),
    ) | {"confidence": round(match.confidence, 2)}


def _place(site: Site, position: tuple[float, ...] | None, room: str = "") -> dict[str, Any]:
    return _known(
        name=site.name,
        room=room,
        named_by=site.named_by,
        position=_point(position),
        viewpoint=_pose(site.viewpoint),
    )


def _known(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _point(point: tuple[float, ...] | None) -> list[float]:
    return [round(each, 2) for each in point or ()]


def _pose(pose: Pose | None) -> dict[str, float]:
    return {name: round(value, 2) for name, value in pose or ()}


def _time(stamp: float) -> str:
    return datetime.fromtimestamp(stamp).astimezone().isoformat(timespec="seconds") if stamp else ""


def _picture(entry: int, jpeg: bytes | None, box: Box | None = None, of: str = "") -> Iterator[ContentBlock]:
    """A caption, then the picture. A model sees a box that is drawn better than one given in numbers."""
    if not jpeg:
        return
    caption = f"Picture {entry}{of and f', of {of}'}"
    if box:
        with suppress(OSError):  # a damaged picture must not cost the answer
            picture, drawn = Image.open(io.BytesIO(jpeg)).convert("RGB"), io.BytesIO()
            corners = (box.x, box.y, box.x + box.width, box.y + box.height)
            ImageDraw.Draw(picture).rectangle(corners, outline="lime", width=3)
            picture.save(drawn, "JPEG", quality=85)
            jpeg, caption = drawn.getvalue(), f"{caption}, in the green box"
    yield TextContent(text=f"{caption}:")
    yield ImageContent(data=base64.b64encode(jpeg).decode(), mime_type="image/jpeg")
