"""questions.jsonl."""

from collections import Counter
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
