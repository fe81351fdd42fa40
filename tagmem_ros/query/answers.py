"""Requests and their answers. The fields are those of the ROS services."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from pydantic import Field, model_validator
from typing_extensions import Self

from tagmem_ros.files import Keyword, Strict
from tagmem_ros.language.names import name_key
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.place import Place
from tagmem_ros.queries import ANY_ROBOT, Landmark, Period, Query, Relation, When
from tagmem_ros.store.entries import Entry
from tagmem_ros.store.records import CameraPose, Name, Point, Pose, Source, Text

ALTERNATIVES = 5  # unless a request sets `max_results`
MAX_RESULTS = 1000
PAGE = 100  # matches of a search, unless it sets `max_results`
RADIUS = 1.0  # metres, unless it sets one
MAX_TEXTS = 1000
MAX_IMAGES = 64
MAX_IMAGE_BYTES = 64 << 20

Change = Literal["", "appeared", "moved", "gone"]
Value = bool | int | float | tuple[str, ...] | None  # a float is seconds, or a stamp
Effort = Literal["beliefs", "vision", "model"]
Status = Literal["found", "unsure", "not_found", "not_understood", "error"]


class FindRequest(Strict):
    """None and 0 leave a choice to the wording or the settings."""

    query: Text = Field(min_length=1)
    asked: Query = Query()  # what those words mean
    when: Keyword[When] | None = None
    effort: Keyword[Effort] | None = None
    timeout: float = Field(0.0, ge=0, le=3600)
    max_results: int = Field(0, ge=0, le=MAX_RESULTS)
    max_age: float = Field(0.0, ge=0)
    omit_images: bool = False

    @property
    def spare(self) -> int:
        """The most alternatives."""
        return self.max_results or ALTERNATIVES

    @property
    def by_name(self) -> Self:
        """The same, with no models."""
        return self.model_copy(update={"effort": "beliefs"})

    def since(self, now: float) -> float:
        return max(now - self.max_age, 0.0) if self.max_age else 0.0


class Box(NamedTuple):
    """In pixels from the top left corner."""

    x: int
    y: int
    width: int
    height: int


class CameraInfo(NamedTuple):
    """A pinhole camera, in the pixels of a match's picture."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float


@dataclass(frozen=True, kw_only=True)
class Match:
    object: str
    instance: str = ""
    room: str = ""
    surface: str = ""
    container: str = ""
    held: bool = False
    confidence: float  # the probability that what was asked for is there
    place_confidence: float = 1.0  # and that `room` and `surface` are that place's right names
    source: Source
    stamp: float
    change: Change = ""
    image: bytes | None = field(default=None, repr=False)
    image_id: int = 0
    box: Box | None = None
    camera_info: CameraInfo | None = None
    camera_pose: CameraPose | None = None  # when it took the picture
    entries: tuple[int, ...] = ()
    viewpoint: Pose | None = None
    position: Point | None = None
    position_radius: float = 0.0
    extent: Point | None = None  # its size along the map's axes, where there was depth
    map_id: str = ""
    robot: str = ""  # the other robot of the fleet that saw or holds it

    def replace(self, **changes: Any) -> "Match":
        """As `dataclasses.replace`, which takes ten times as long."""
        copy = object.__new__(Match)
        vars(copy).update(vars(self), **changes)
        return copy

    @property
    def place(self) -> Place:
        return Place(self.room, self.surface, self.container)

    @property
    def is_name_doubtful(self) -> bool:
        return self.place_confidence < PARAMETERS.found and any(self.place)


def status_of(matches: Sequence[Match], *, is_whole: bool = True) -> Status:
    """The one rule for every answer. One that `is_whole` lacks nothing that was asked for."""
    if not matches:
        return "not_found"
    return "found" if is_whole and all(each.confidence >= PARAMETERS.found for each in matches) else "unsure"


class Finding(NamedTuple):
    """For one item of a query."""

    matches: list[Match]
    alternatives: list[Match]
    note: str = ""  # why there is no match, or no sure one
    tracks: Sequence[Track] = ()  # of the matches, where those are objects
    is_whole: bool = True
    homes: Sequence[Place] = ()  # of the matches, where that is to be said

    @property
    def is_sure(self) -> bool:
        return status_of(self.matches, is_whole=self.is_whole) == "found"

    @property
    def confidence(self) -> float:
        return min((match.confidence for match in self.matches), default=0.0)

    def doubted(self, why: str, *, says: bool = True) -> "Finding":
        """What answers only a part of the question may be another thing's place."""
        if not why:
            return self
        matches, others = (
            [match.replace(confidence=match.confidence * PARAMETERS.unconfirmed) for match in each]
            for each in (self.matches, self.alternatives)
        )
        note = f"{why * says} {self.note[:1].upper()}{self.note[1:]}".strip()
        return self._replace(matches=matches, alternatives=others, note=note)


@dataclass(frozen=True)
class Answer:
    status: Status
    message: str
    matches: tuple[Match, ...] = ()
    alternatives: tuple[Match, ...] = ()
    pending: int = 0


class SearchRequest(Strict):
    """What is empty, None or 0 leaves nothing out."""

    query: Text = ""
    image: bytes | None = Field(None, max_length=MAX_IMAGE_BYTES, repr=False)
    box: Box | None = None
    near: tuple[float, float] | None = None
    radius: float = Field(0.0, ge=0)
    room: Name = ""
    surface: Name = ""
    relation: Keyword[Relation | Literal[""]] | None = None
    landmark: Name = ""
    when: Keyword[When] | None = None
    since: float = Field(0.0, ge=0)
    until: float = Field(0.0, ge=0)
    changed: bool = False
    actor: Name = ""
    out_of_place: bool = False
    offset: int = Field(0, ge=0)
    max_results: int = Field(0, ge=0, le=MAX_RESULTS)
    omit_images: bool = False

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.radius and not self.near:
            raise ValueError("a `radius` needs a point to be `near`")
        if self.box and self.image is None:
            raise ValueError("a `box` needs an `image`")
        if self.until and self.since > self.until:
            raise ValueError("`since` is after `until`")
        if any(name and not name_key(name) for name in (self.room, self.surface, self.landmark, self.actor)):
            raise ValueError("a name needs a letter, a digit or a symbol")
        if bool(self.relation) != bool(self.landmark):
            raise ValueError("give a `relation` and a `landmark` together")
        if self.when not in (None, "now") and (self.since or self.until) and not self.changed:
            raise ValueError("give `when` or a span of time, not both")
        return self

    def narrowed(self, query: Query) -> Query:
        """A query with these filters added."""
        said: list[tuple[Relation, str]] = [
            ("at", self.room),
            ("on", self.surface),
            (self.relation or "at", self.landmark),
        ]
        span = Period("", self.since, self.until or math.inf) if self.since or self.until else None
        actor = ANY_ROBOT if name_key(self.actor) == name_key("robot") else self.actor
        changed = self.changed or query.changed
        return replace(
            query,
            when=self.when or query.when,
            landmarks=query.landmarks + tuple(Landmark(*each) for each in said if each[1]),
            actor=actor or query.actor,
            verb="move" if actor else query.verb or ("see" if span and not changed else ""),
            period=span or query.period,
            changed=changed,
            out_of_place=self.out_of_place or query.out_of_place,
            within=(*self.near, self.radius or RADIUS) if self.near else query.within,
        )


@dataclass(frozen=True)
class Page(Answer):
    """A search's answer. It has no alternatives."""

    total: int = 0  # of the matches on all pages
    next_offset: int = 0  # 0 after the last page


class RecallRequest(Strict):
    """0 leaves a time open, and a budget to the settings."""

    query: Text = ""
    tags: tuple[Name, ...] = Field((), max_length=100)
    since: float = Field(0.0, ge=0)
    until: float = Field(0.0, ge=0)
    max_texts: int = Field(0, ge=0, le=MAX_TEXTS)
    max_images: int = Field(0, ge=0, le=MAX_IMAGES)
    omit_images: bool = False


class Picture(NamedTuple):
    entry: Entry
    jpeg: bytes | None


class Timeline(NamedTuple):
    object: str
    instance: str
    hops: tuple[Hop, ...]  # oldest first
    previous: Hop | None = None  # the last before its last move


@dataclass(frozen=True)
class Recollection:
    matched: bool
    entries: tuple[Entry, ...]
    images: tuple[Picture, ...]
    timelines: tuple[Timeline, ...]
    text: str


@dataclass(frozen=True)
class Explanation:
    """The answer to a question that is not about a place."""

    answer: str
    reasoning: str = ""  # a model's
    matches: tuple[Match, ...] = ()
    evidence: tuple[Picture, ...] = ()  # the entries that it rests on
    status: Status = "unsure"  # `not_found` means that there is no record, which is not a no
    value: Value = None
