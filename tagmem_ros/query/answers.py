"""Requests and their answers. The fields are those of the ROS services."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import Field, model_validator
from typing_extensions import Self

from tagmem_ros.files import Keyword, Strict
from tagmem_ros.language.names import name_key
from tagmem_ros.language.queries import When
from tagmem_ros.objects.observations import Place
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.store.entries import Entry
from tagmem_ros.store.records import Name, Point, Pose, Source, Text

ALTERNATIVES = 5  # unless a request sets `max_results`
SURE = 0.6  # the confidence from which a match counts as found
UNSURE = 0.45  # the most for one that may not be what was asked for
MAX_RESULTS = 1000
PAGE = 100  # matches of a search, unless it sets `max_results`
RADIUS = 1.0  # metres, unless it sets one
MAX_TEXTS = 1000
MAX_IMAGES = 64
MAX_IMAGE_BYTES = 64 << 20

Effort = Literal["beliefs", "vision", "model"]
Status = Literal["found", "unsure", "not_found", "error"]


class FindRequest(Strict):
    """None and 0 leave a choice to the wording or the settings."""

    query: Text = Field(min_length=1)
    when: Keyword[When] | None = None
    effort: Keyword[Effort] | None = None
    timeout: float = Field(0.0, ge=0, le=3600)
    max_results: int = Field(0, ge=0, le=MAX_RESULTS)
    max_age: float = Field(0.0, ge=0)
    omit_images: bool = False


class Box(NamedTuple):
    """In pixels from the top left corner."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, kw_only=True)
class Match:
    object: str
    instance: str = ""
    room: str = ""
    surface: str = ""
    container: str = ""
    held: bool = False
    confidence: float
    source: Source
    stamp: float
    image: bytes | None = field(default=None, repr=False)
    image_id: int = 0
    box: Box | None = None
    entries: tuple[int, ...] = ()
    viewpoint: Pose | None = None
    position: Point | None = None
    position_radius: float = 0.0
    extent: Point | None = None  # its size along the map's axes, where there was depth
    map_id: str = ""
    robot: str = ""  # the other robot of the fleet that saw or holds it

    @property
    def place(self) -> Place:
        return Place(self.room, self.surface, self.container)


class Finding(NamedTuple):
    """For one item of a query."""

    matches: list[Match]
    alternatives: list[Match]
    note: str = ""  # why there is no match, or no sure one
    tracks: Sequence[Track] = ()  # of the matches, where those are objects

    @property
    def is_sure(self) -> bool:
        return bool(self.matches) and all(match.confidence >= SURE for match in self.matches)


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
    since: float = Field(0.0, ge=0)
    until: float = Field(0.0, ge=0)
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
        if any(name and not name_key(name) for name in (self.room, self.surface, self.actor)):
            raise ValueError("a name needs a letter, a digit or a symbol")
        return self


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
    """The reader's answer to any question."""

    answer: str
    reasoning: str
    matches: tuple[Match, ...]
    evidence: tuple[Picture, ...]  # the notes that it read, and the pictures that it named or else all
