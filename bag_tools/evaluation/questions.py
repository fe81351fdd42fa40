"""questions.jsonl."""

import itertools
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, get_args

from pydantic import ConfigDict, Field, FiniteFloat

from tagmem_ros.errors import TagmemError
from tagmem_ros.files import Keyword, Strict, load_lines
from tagmem_ros.store.records import Text

Family = Literal["find", "restore", "resume", "routine", "recall"]
FAMILIES: tuple[Family, ...] = get_args(Family)


class Truth(Strict):
    """An object at a place, or a pending task."""

    model_config = ConfigDict(extra="ignore")

    object: str = ""
    room: str = ""
    surface: str = ""
    position: tuple[FiniteFloat, FiniteFloat, FiniteFloat] | None = None  # of its centre, in the map
    size: FiniteFloat | None = None  # its longest side
    verb: str = ""
    remaining: int | None = None


class Question(Strict):
    """Only `query` reaches a strategy. Other keys than these are kept for the report."""

    model_config = ConfigDict(extra="allow")

    id: str = Field(min_length=1)
    family: Keyword[Family]
    query: Text = Field(min_length=1)
    kind: Keyword[str] = ""
    t: float | None = Field(None, ge=0)
    truth: tuple[Truth, ...] | None = None
    frames: tuple[tuple[float, ...], ...] = ()  # for each truth: the times of the frames that show it
    boxes: tuple[dict[float, tuple[float, float, float, float]], ...] = ()  # its corners in a few of them
    small: bool | None = None
    pair: str = ""  # shared with the same question of a twin episode


def load_questions(episode: Path) -> list[Question]:
    file = episode / "questions.jsonl"
    questions = list(load_lines(file, Question))
    for question_id, count in Counter(question.id for question in questions).items():
        if count > 1:
            raise TagmemError(f"{file}: the id {question_id!r} is used {count} times")
    return questions


def chosen(questions: Sequence[Question], count: int) -> list[Question]:
    """All for 0. Else the families take turns, and so do the kinds of each. The choice is always the same."""
    mixed = sorted(questions, key=lambda each: zlib.crc32((each.pair or each.id).encode()))
    kinds = sorted({each.kind for each in questions})
    turns = _in_turns(
        _in_turns([each for each in mixed if (each.family, each.kind) == (family, kind)] for kind in kinds)
        for family in FAMILIES
    )
    ids = {each.id for each in turns[: count or None]}
    return [each for each in questions if each.id in ids]


def _in_turns(groups: Iterable[list[Question]]) -> list[Question]:
    return [each for turn in itertools.zip_longest(*groups) for each in turn if each]
