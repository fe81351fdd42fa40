"""The reader: a model answers a question from a briefing. It does not know where that came from."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_lists import PlaceLists, quoted
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.queries import MAX_ITEMS
from tagmem_ros.query.answers import Match
from tagmem_ros.store.records import Name
from tagmem_ros.vlm.client import Form, VisionLanguageModel, at_most
from tagmem_ros.vlm.provider import Prompt

INSTRUCTIONS = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")


class Exhibit(NamedTuple):
    """A picture for the reader, which knows it by its number in the briefing and never by its `id`."""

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
    close_ups: tuple[tuple[int, Match], ...] = ()  # by their numbers: a detection's id, and what it may be


class Located(Form):
    object: Name
    room: Name = ""
    surface: Name = Field("", description="the furniture that it is on or in")
    picture: int = Field(0, description="the number of the picture that best shows it there, or 0")
    close_up: int = Field(0, description="the number of a close-up that is of it there, or 0")
    probability: float = Field(0.0, ge=0, le=1, description="from 0 to 1")


class Reading(Form):
    reasoning: str = Field("", description="the evidence, in a few sentences")
    answer: str = Field("", description="one sentence")
    objects: list[Located] = at_most(MAX_ITEMS)


def read(
    model: VisionLanguageModel,
    question: str,
    briefing: Briefing,
    timeout: float = 0.0,
    cancel: threading.Event | None = None,
) -> Reading:
    """Its pictures and close-ups have their ids in place of their numbers. Raises ModelError."""
    reading = model.ask(prompt(question, briefing), Reading, timeout=timeout, cancel=cancel).form
    checked = (_checked(said, briefing) for said in reading.objects if name_key(said.object))
    objects = [each for each in checked if each.room or each.surface or each.picture]
    return reading.model_copy(update={"objects": objects})


def prompt(question: str, briefing: Briefing, instructions: str = INSTRUCTIONS) -> Prompt:
    parts: list[str | bytes] = [f"{briefing.places}\n\n{briefing.text}".strip()]
    for number, exhibit in enumerate(briefing.exhibits, start=1):
        parts += [f"Picture {number}: {exhibit.caption}", exhibit.jpeg]
    return Prompt(instructions, (*parts, f"Question: {quoted(question)}"))


def _checked(said: Located, briefing: Briefing) -> Located:
    """A room, surface or picture that the briefing lacks is left out, and the rest is then only a guess."""
    room, surface = briefing.places.checked(said.room, said.surface)
    pictures = dict(enumerate((each.id for each in briefing.exhibits), start=1))
    boxes = dict(enumerate((id for id, _ in briefing.close_ups), start=1))
    names = [(said.room, room), (said.surface, surface)]
    is_whole = all(name_key(given) == name_key(kept) for given, kept in names if given)
    is_whole = is_whole and bool(room or surface) and said.picture in (0, *pictures)
    return Located(
        object=said.object,
        room=room,
        surface=surface,
        picture=pictures.get(said.picture, 0),
        close_up=boxes.get(said.close_up, 0),
        probability=min(said.probability, PARAMETERS.reliability if is_whole else PARAMETERS.hedge),
    )
