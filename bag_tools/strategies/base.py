"""What a memory offers to be evaluated. It sees messages and queries, never a question's kind or truth."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from bag_tools.messages import Message
from tagmem_ros.settings import Settings
from tagmem_ros.store.places import Places
from tagmem_ros.vlm.client import VisionLanguageModel


@dataclass(frozen=True)
class Setup:
    folder: Path  # empty, and the strategy's own
    settings: Settings
    places: Places | None
    topics: Mapping[str, str]  # each topic that will come, with its type


@dataclass(frozen=True)
class Material:
    """Lines of text, oldest first, and pictures by their stamps."""

    lines: tuple[str, ...] = ()
    stamps: tuple[float, ...] = ()
    timeline: tuple[str, ...] = ()  # further lines, which follow single objects from place to place


@dataclass(frozen=True)
class Reply:
    """`answer` holds objects with room and surface, or pending tasks with verb, object and remaining.

    An object's `image_stamp`, if it has one, names its picture.
    """

    status: str  # found, unsure, not_found or error
    answer: list[dict[str, Any]] = field(default_factory=list)
    alternatives: list[dict[str, Any]] = field(default_factory=list)
    message: str = ""  # the reasoning


class Cost(NamedTuple):
    tokens: int = 0
    dollars: float = 0.0
    calls: int = 0
    pictures: int = 0

    @classmethod
    def of(cls, model: VisionLanguageModel) -> "Cost":
        used = model.used
        return cls(used.input_tokens + used.output_tokens, used.dollars, used.calls, model.pictures)


@dataclass(frozen=True)
class Models:
    """Those that a strategy runs. A VLM's job is given by the most pictures that one call shows it."""

    sees: bool = False  # with the local ones
    per_chunk: int | None = None  # None: no VLM writes
    per_question: int | None = None  # None: none reads
    asks_more: bool = False  # each action, utterance or question may cost one more, small call

    @property
    def calls_a_vlm(self) -> bool:
        return self.per_chunk is not None or self.per_question is not None


class Strategy(ABC):
    """Only `watch` and `find` are needed. Without `stored` and `retrieve`, no coverage is scored."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @classmethod
    def models(cls, settings: Settings) -> Models | None:
        """What it runs with these settings, for the report and the cost estimate. None: it does not say."""
        return None

    @abstractmethod
    def watch(self, messages: Iterable[Message]) -> None:
        """Take in the next stretch of the episode, and get ready for questions."""

    @abstractmethod
    def find(self, query: str) -> Reply:
        """Where something is, was or belongs."""

    def progress(self, query: str) -> Reply:
        """What is left to do."""
        return Reply("not_found")

    def stored(self) -> Material | None:
        """All that it has kept so far."""
        return None

    def retrieve(self, query: str, *, resume: bool) -> Material | None:
        """What its reader is given for a query to `find`, or to `progress`."""
        return None

    def cost(self) -> Cost:
        """What its use of a VLM costs so far. A cached reply counts as it did the first time."""
        return Cost()

    def close(self) -> None:  # noqa: B027 - most have nothing to release
        pass
