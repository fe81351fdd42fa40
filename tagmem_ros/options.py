"""The keywords of Memory's calls. None and 0 leave a time open, and a choice to wording or settings."""

from collections.abc import Sequence
from typing import TypedDict

from tagmem_ros.queries import Relation, When
from tagmem_ros.query.answers import Effort


class FindOptions(TypedDict, total=False):
    when: When | None
    effort: Effort | None
    timeout: float
    max_results: int
    max_age: float
    omit_images: bool


class SearchOptions(TypedDict, total=False):
    image: bytes | None
    box: tuple[int, int, int, int] | None
    near: tuple[float, float] | None
    radius: float
    room: str
    surface: str
    relation: Relation | None
    landmark: str
    when: When | None
    since: float
    until: float
    changed: bool
    actor: str
    out_of_place: bool
    offset: int
    max_results: int
    omit_images: bool


class RecallOptions(TypedDict, total=False):
    tags: Sequence[str]
    since: float
    until: float
    max_texts: int
    max_images: int
    omit_images: bool


class ForgetOptions(TypedDict, total=False):
    since: float
    until: float
    room: str
    object: str
    dry_run: bool
