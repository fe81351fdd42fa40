"""One contender on one episode: watch, stop at each question's time, ask, and score."""

import itertools
import math
import time
import traceback
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from bag_tools.episode import Episode, open_episode
from bag_tools.evaluation.budget import Budget
from bag_tools.evaluation.contenders import Contender
from bag_tools.evaluation.coverage import cause_of_miss, evidence, is_stored
from bag_tools.evaluation.inputs import Inputs, utterances, visible_messages, visible_places, visible_topics
from bag_tools.evaluation.questions import Question, chosen, load_questions
from bag_tools.evaluation.scores import confidences, score
from bag_tools.messages import Message
from bag_tools.strategies.base import Material, Reply, Setup, Strategy
from bag_tools.strategies.catalogue import strategy_named
from tagmem_ros.errors import TagmemError
from tagmem_ros.settings import Settings
from tagmem_ros.vlm.provider import UnavailableError

Row = dict[str, Any]

VECTORS = "~/.cache/tagmem/vectors"  # twins, input modes and variants all show the same frames


@dataclass
class Outcome:
    rows: list[Row] = field(default_factory=list)
    cpu_seconds: float = 0.0
    failure: str = ""
    traceback: str = ""


@dataclass(frozen=True)
class Trial:
    episode: Path
    contender: Contender
    inputs: Inputs = "labelled"
    via: Literal["core", "ros"] = "core"
    rate: float = 0.0
    coverage_only: bool = False
    questions: int = 0  # how many are asked; 0 for all

    @property
    def name(self) -> str:
        return self.episode.resolve().name

    def run(self, budget: Budget | None = None) -> Outcome:
        """A row for each question that is asked, in the file's order."""
        began = time.process_time()
        try:
            settings = budget.applied(self.contender.settings) if budget else self.contender.settings
            questions = load_questions(self.episode)
            with (
                open_episode(self.episode, settings.topics) as episode,
                TemporaryDirectory() as folder,
                closing(self._strategy(episode, Path(folder), settings)) as strategy,
            ):
                rows = self._rows(strategy, episode, questions)
        except TagmemError as error:
            return Outcome(failure=str(error))
        except Exception as error:  # a user's strategy may raise anything
            return Outcome(failure=f"{type(error).__name__}: {error}", traceback=traceback.format_exc())
        return Outcome(rows, time.process_time() - began)

    def _strategy(self, episode: Episode, folder: Path, settings: Settings) -> Strategy:
        settings = settings.updated({"vision.cache": settings.vision.cache or VECTORS})
        settings = settings.model_copy(update={"topics": episode.wanted})
        setup = Setup(
            folder, settings, visible_places(episode, self.inputs), visible_topics(episode, self.inputs)
        )
        if self.via == "core" or self.contender.strategy != "tagmem":
            return strategy_named(self.contender.strategy)(setup)
        try:
            from bag_tools.strategies.over_ros import TagmemOverRos
        except ImportError as error:
            raise TagmemError(f"--via ros needs ROS and this package built and sourced: {error}") from None
        return TagmemOverRos(setup, self.rate)

    def _rows(self, strategy: Strategy, episode: Episode, questions: list[Question]) -> list[Row]:
        """It also stops for questions that are not asked, so that every subset has the same writing."""
        events = list(episode.messages(actions_only=True))
        stream = _Cuttable(visible_messages(episode, self.inputs))
        rows: dict[str, Row] = {each.id: {} for each in chosen(questions, self.questions)}
        writer: dict[str, float] = dict.fromkeys(("calls", "pictures", "dollars", "seconds"), 0)
        for t, due in itertools.groupby(sorted(questions, key=_time), key=_time):
            before = strategy.cost()
            strategy.watch(stream.until(episode.start + t))
            for name in ("calls", "pictures", "dollars"):
                writer[name] += getattr(strategy.cost(), name) - getattr(before, name)
            writer["seconds"] = min(t, episode.duration)
            stored = strategy.stored()
            heard = utterances(each for each in events if each.seconds <= episode.start + t)
            for question in (each for each in due if each.id in rows):
                calls = strategy.cost().calls
                row = self._row(strategy, question, stored, heard, episode.start)
                rows[question.id] = row | {
                    "events": len(events),
                    "reader_calls": strategy.cost().calls - calls,
                }
        # Each question bears an equal share, as most of the cost is in the writing.
        cost, count = strategy.cost(), max(len(rows), 1)
        share = {"tokens": cost.tokens / count, "dollars": cost.dollars / count}
        written = {name: total / count for name, total in writer.items()}
        return [row | share | {"writer": written} for row in rows.values()]

    def _row(
        self, strategy: Strategy, question: Question, stored: Material | None, heard: list[str], start: float
    ) -> Row:
        is_resume = question.family == "resume"
        reply, read = Reply("unasked"), None
        try:
            read = strategy.retrieve(question.query, resume=is_resume)
            if not self.coverage_only:
                reply = strategy.progress(question.query) if is_resume else strategy.find(question.query)
        except UnavailableError:
            raise  # an outage is no wrong answer
        except TagmemError as error:
            reply = Reply("error", message=str(error))
        scores = {} if self.coverage_only else score(question, reply, start)
        written = None
        if stored is not None and read is not None and is_stored(question):
            written, retrieved = (evidence(question, each, start, heard) for each in (stored, read))
            scores |= {"written": float(written is not None), "retrieved": float(retrieved is not None)}
        read = read or Material()
        return {
            "episode": self.name,
            "id": question.id,
            "strategy": self.contender.label,
            "status": reply.status,
            "answer": reply.answer,
            **confidences(reply),
            "alternatives": reply.alternatives,
            "message": reply.message,
            "inputs": self.inputs,
            "question": question.model_dump(mode="json", exclude_defaults=True, exclude={"id"}),
            "scores": scores,
            "miss": cause_of_miss(question, scores),
            "read": _plain(read, start),
            "written": _plain(written or Material(), start),
            "characters_read": sum(map(len, read.lines + read.timeline)),
            "images_read": len(read.stamps),
            "image_budget": self.contender.settings.recall.max_images,
        }


def _plain(material: Material, start: float) -> dict[str, Any]:
    frames = [round(stamp - start, 3) for stamp in material.stamps]
    return {"lines": list(material.lines), "timeline": list(material.timeline), "frames": frames}


def _time(question: Question) -> float:
    return math.inf if question.t is None else question.t


class _Cuttable:
    def __init__(self, messages: Iterator[Message]) -> None:
        self._messages = messages
        self._next = next(messages, None)

    def until(self, stamp: float) -> Iterator[Message]:
        """The next messages, up to and including those at a stamp."""
        while self._next and self._next.seconds <= stamp + 1e-6:
            message, self._next = self._next, next(self._messages, None)
            yield message
