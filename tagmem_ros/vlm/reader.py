"""The reader: a model answers a question from a briefing. It does not know where that came from."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_lists import PlaceLists, quoted
from tagmem_ros.queries import MAX_ITEMS
from tagmem_ros.store.records import Name
from tagmem_ros.vlm.client import Form, VisionLanguageModel, at_most
from tagmem_ros.vlm.provider import Prompt
from tagmem_ros.vlm.spending import Usage

INSTRUCTIONS = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")


class Exhibit(NamedTuple):
    """A picture for the reader. The model sees its number in the briefing; an answer gives back its `id`."""

    id: int
    caption: str
    jpeg: bytes


@dataclass(frozen=True)
class Briefing:
    """All that the reader is given. Free text in `text` and captions must be `quoted`."""

    text: str = ""
    exhibits: tuple[Exhibit, ...] = ()
    places: PlaceLists = PlaceLists()  # noqa: RUF009 - it is frozen
    entries: tuple[int, ...] = ()  # the ids behind the text, which the model does not see


class Located(NamedTuple):
    object: str
    room: str
    surface: str
    image_id: int | None


class Pending(Form):
    verb: Name = Field(description="press, place, navigate or another verb")
    object: Name = Field(description="what it is done to; 'room' for visiting rooms")
    remaining: int = Field(ge=0, description="how many times it must still be done")


@dataclass(frozen=True)
class Reading:
    reasoning: str
    answer: str
    usage: Usage
    objects: tuple[Located, ...] = ()
    tasks: tuple[Pending, ...] = ()
    is_sure: bool = False


class _Object(Form):
    object: Name
    room: Name = ""
    surface: Name = Field("", description="the furniture that it is on or in")
    picture: int = Field(0, description="the number of the picture that shows it there, or 0")


class _Answer(Form):
    reasoning: str = Field("", description="the evidence, in a few sentences")
    answer: str = Field("", description="one sentence")
    objects: list[_Object] = at_most(MAX_ITEMS)
    sure: bool = False


class _Remainder(Form):
    reasoning: str = Field("", description="each task, its total, and what was done of it")
    answer: str = Field("", description="one sentence")
    tasks: list[Pending] = at_most(MAX_ITEMS)


class Reader:
    """Both methods raise ModelError. `timeout` and `cancel` are as the model takes them."""

    def __init__(self, model: VisionLanguageModel) -> None:
        self._model = model

    def answer(
        self,
        question: str,
        briefing: Briefing,
        *,
        timeout: float = 0.0,
        cancel: threading.Event | None = None,
    ) -> Reading:
        """A room, surface or picture that the briefing does not have is left out, and makes it unsure."""
        reply = self._model.ask(prompt(question, briefing), _Answer, timeout=timeout, cancel=cancel)
        ids = {number: exhibit.id for number, exhibit in enumerate(briefing.exhibits, start=1)}
        objects, is_sure = [], reply.form.sure
        for said in reply.form.objects:
            room, surface = briefing.places.checked(said.room, said.surface)
            if name_key(said.object) and (room or surface or said.picture in ids):
                objects.append(Located(said.object, room, surface, ids.get(said.picture)))
            names = [(said.room, room), (said.surface, surface)]
            is_kept = all(name_key(given) == name_key(kept) for given, kept in names if given)
            is_sure = is_sure and is_kept and bool(room or surface) and said.picture in (0, *ids)
        return Reading(reply.form.reasoning, reply.form.answer, reply.usage, tuple(objects), is_sure=is_sure)

    def remaining(self, question: str, briefing: Briefing) -> Reading:
        """The tasks that are still to do."""
        reply = self._model.ask(prompt(question, briefing), _Remainder)
        tasks = tuple(task for task in reply.form.tasks if task.remaining)
        return Reading(reply.form.reasoning, reply.form.answer, reply.usage, tasks=tasks)


def prompt(question: str, briefing: Briefing) -> Prompt:
    parts: list[str | bytes] = [f"{briefing.places}\n\n{briefing.text}".strip()]
    for number, exhibit in enumerate(briefing.exhibits, start=1):
        parts += [f"Picture {number}: {exhibit.caption}", exhibit.jpeg]
    return Prompt(INSTRUCTIONS, (*parts, f"Question: {quoted(question)}"))
