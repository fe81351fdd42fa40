"""One strategy on one episode: watch, stop at each question's time, ask, and score."""

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from bag_tools.episode import open_episode
from bag_tools.evaluation.inputs import Inputs, visible_messages, visible_places, visible_topics
from bag_tools.evaluation.questions import Question, load_questions
from bag_tools.evaluation.scores import cause_of_miss, score
from bag_tools.messages import Message
from bag_tools.strategies.base import Reply, Setup, Strategy
from bag_tools.strategies.tagmem import Tagmem
from tagmem_ros.errors import TagmemError
from tagmem_ros.settings import Settings

Row = dict[str, Any]

STRATEGIES: dict[str, Callable[[Setup], Strategy]] = {"tagmem": Tagmem}


@dataclass(frozen=True)
class Trial:
    episode: Path
    strategy: str
    settings: Settings
    inputs: Inputs = "labelled"
    via: Literal["core", "ros"] = "core"
    rate: float = 0.0

    @property
    def name(self) -> str:
        return self.episode.resolve().name

    def run(self) -> list[Row]:
        """A row for each question, in the file's order."""
        questions = load_questions(self.episode)
        rows = {}
        with open_episode(self.episode, self.settings.topics) as episode, TemporaryDirectory() as folder:
            settings = self.settings.model_copy(update={"topics": episode.wanted})
            setup = Setup(
                Path(folder),
                settings,
                visible_places(episode, self.inputs),
                visible_topics(episode, self.inputs),
            )
            stream = _Cuttable(visible_messages(episode, self.inputs))
            with closing(self._strategy(setup)) as strategy:
                for t, asked in itertools.groupby(sorted(questions, key=_time), key=_time):
                    strategy.watch(stream.until(episode.start + t))
                    stored = strategy.stored()
                    for question in asked:
                        reply = _ask(strategy, question)
                        rows[question.id] = self._row(
                            question, reply, score(question, reply, stored, episode.start)
                        )
        return [rows[question.id] for question in questions]

    def _strategy(self, setup: Setup) -> Strategy:
        if self.via == "core":
            return STRATEGIES[self.strategy](setup)
        try:
            from bag_tools.strategies.over_ros import TagmemOverRos
        except ImportError as error:
            raise TagmemError(f"--via ros needs ROS and this package built and sourced: {error}") from None
        return TagmemOverRos(setup, self.rate)

    def _row(self, question: Question, reply: Reply, scores: dict[str, float]) -> Row:
        return {
            "episode": self.name,
            "id": question.id,
            "strategy": self.strategy,
            "status": reply.status,
            "answer": reply.answer,
            "alternatives": reply.alternatives,
            "message": reply.message,
            "inputs": self.inputs,
            "question": question.model_dump(mode="json", exclude_defaults=True, exclude={"id", "boxes"}),
            "scores": scores,
            "miss": cause_of_miss(scores),
            "characters_read": sum(map(len, reply.read.lines)),
            "images_read": len(reply.read.stamps),
        }


def _time(question: Question) -> float:
    return math.inf if question.t is None else question.t


def _ask(strategy: Strategy, question: Question) -> Reply:
    try:
        return (
            strategy.progress(question.query)
            if question.family == "resume"
            else strategy.find(question.query)
        )
    except TagmemError as error:
        return Reply("error", message=str(error))


class _Cuttable:
    def __init__(self, messages: Iterator[Message]) -> None:
        self._messages = messages
        self._next = next(messages, None)

    def until(self, stamp: float) -> Iterator[Message]:
        """The next messages, up to and including those at a stamp."""
        while self._next and self._next.seconds <= stamp + 1e-6:
            yield self._next
            self._next = next(self._messages, None)
