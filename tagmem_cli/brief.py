"""Answers as short JSON values, for people and language models: no pictures, and nothing that is unknown."""

from datetime import datetime
from typing import Any

from tagmem_ros import plain_data
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.query.answers import Answer, Explanation, Match
from tagmem_ros.store.places import Site
from tagmem_ros.store.records import Pose

_AS_THEY_ARE = (
    "object",
    "instance",
    "room",
    "surface",
    "container",
    "held",
    "change",
    "robot",
    "source",
    "image_id",
)


def answer(found: Answer) -> dict[str, Any]:
    return vars(found) | {
        name: list(map(_match, getattr(found, name))) for name in ("matches", "alternatives")
    }


def explanation(told: Explanation) -> dict[str, Any]:
    evidence = [{"id": entry.id, "time": time(entry.stamp), "text": entry.text} for entry, _ in told.evidence]
    return {"status": told.status, "answer": told.answer, **plain_data.value(told)} | _known(
        matches=list(map(_match, told.matches)), evidence=evidence
    )


def places(known: NamedPlaces) -> dict[str, Any]:
    return {
        "rooms": [_place(each, each.centre) for each in known.rooms],
        "surfaces": [_place(each, each.position, known.room_of(each)) for each in known.surfaces],
    }


def time(stamp: float) -> str:
    return datetime.fromtimestamp(stamp).astimezone().isoformat(timespec="seconds") if stamp else ""


def _match(match: Match) -> dict[str, Any]:
    chances = ("confidence", "place_confidence") if match.place_confidence < 1 else ("confidence",)
    return _known(
        **{name: getattr(match, name) for name in _AS_THEY_ARE},
        entries=list(match.entries),
        time=time(match.stamp),
        position=_point(match.position),
        extent=_point(match.extent),
        viewpoint=_pose(match.viewpoint),
    ) | {name: round(getattr(match, name), 2) for name in chances}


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
