"""Rivals that hand notes and pictures to the memory's own reader, within the same budgets."""

import itertools
import logging
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import Field

from bag_tools.messages import Message
from bag_tools.strategies.base import Cost, Material, Models, Reply, Setup
from bag_tools.strategies.diary import Diarist
from tagmem_ros.language.lexicon import content_words
from tagmem_ros.language.names import name_key, plain, words
from tagmem_ros.language.place_lists import PlaceLists, quoted
from tagmem_ros.language.queries import parse_query
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.settings import Settings
from tagmem_ros.store.entries import Entry
from tagmem_ros.store.records import Name
from tagmem_ros.vlm.client import Form, VisionLanguageModel, at_most
from tagmem_ros.vlm.provider import BadReplyError, Prompt
from tagmem_ros.vlm.reader import Briefing, Exhibit, prompt, read

F = TypeVar("F", bound=Form)

HEARD = "someone said "
MAX_TASKS = 50

logger = logging.getLogger(__name__)


class _Pending(Form):
    verb: Name = Field(description="press, place, navigate or another verb")
    object: Name = Field(description="what it is done to; 'room' for visiting rooms")
    remaining: int = Field(ge=0, description="how many times it must still be done")


class _Remainder(Form):
    reasoning: str = Field("", description="each task, its total, and what was done of it")
    tasks: list[_Pending] = at_most(MAX_TASKS)


class Briefed(Diarist):
    """A subclass says what it keeps. If its notes are past the budget, those about the query come first."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.model = VisionLanguageModel(setup.settings.vlm, setup.folder)
        self.max_images = setup.settings.recall.max_images
        self.max_characters = setup.settings.recall.max_characters

    @classmethod
    def models(cls, settings: Settings) -> Models:
        return Models(per_question=settings.recall.max_images if cls.has_camera else 0)

    @abstractmethod
    def kept(self) -> tuple[Sequence[str], Sequence[Entry]]:
        """Its notes and snapshots, oldest first. Free text in a note is quoted."""

    def find(self, query: str) -> Reply:
        reading = read(self.model, query, self._briefing(query))
        stamps = {view.id: view.stamp for view in self.views}
        answer: list[dict[str, Any]] = [
            {
                "object": each.object,
                "room": each.room,
                "surface": each.surface,
                "confidence": each.probability,
            }
            | ({"image_stamp": stamps[each.picture]} if each.picture else {})
            for each in reading.objects
        ]
        is_sure = all(each.probability >= PARAMETERS.found for each in reading.objects)
        status = "not_found" if not answer else "found" if is_sure else "unsure"
        return Reply(status, answer, message=f"{reading.reasoning} {reading.answer}".strip())

    def progress(self, query: str) -> Reply:
        asked = prompt(query, self._briefing(query), _instructions("remaining.txt"))
        reply = self.model.ask(asked, _Remainder).form
        tasks = [task.model_dump() for task in reply.tasks if task.remaining]
        return Reply("found" if tasks else "not_found", tasks, message=reply.reasoning)

    def stored(self) -> Material:
        return _material(*self.kept())

    def retrieve(self, query: str, *, resume: bool) -> Material:
        return _material(*self._shown(query))

    def cost(self) -> Cost:
        return Cost.of(self.model)

    def note(self, entry: Entry) -> str:
        said = HEARD if entry.verb == "instruct" else ""
        return f"{self.when(entry.stamp)} {said}{quoted(entry.text)}"

    def when(self, stamp: float) -> str:
        first = min(entry.stamp for entry in (*self.lines[:1], *self.views[:1]))
        return f"[{stamp - first:.0f} s]"

    @property
    def heard(self) -> list[str]:
        return [self.note(line) for line in self.lines if line.verb == "instruct"]

    def _shown(self, query: str) -> tuple[Sequence[str], Sequence[Entry]]:
        notes, views = self.kept()
        names = sorted({plain(name) for line in self.lines for name in line.objects})
        meant = [name for item in parse_query(query).items for name in self.thesaurus.meant(item.name, names)]
        sought = [*content_words(query), *words(" ".join(meant))]
        return within_budget(notes, sought, self.max_characters), evenly(views, self.max_images)

    def _briefing(self, query: str) -> Briefing:
        notes, views = self._shown(query)
        exhibits = tuple(Exhibit(view.id, self.note(view), self.jpeg(view)) for view in views)
        return Briefing("\n".join(notes), exhibits, PlaceLists.of(self.places))


class Written(Briefed):
    """A model goes through the episode chunk by chunk, before any question is known."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._written: set[int] = set()

    @abstractmethod
    def write(self, lines: Sequence[Entry], views: Sequence[Entry]) -> None:
        """Take in one chunk: what was reported and heard, and as many snapshots as tagmem's writer sees."""

    def watch(self, messages: Iterable[Message]) -> None:
        super().watch(messages)
        settings = self.setup.settings
        new = sorted((e for e in self.lines + self.views if e.id not in self._written), key=lambda e: e.stamp)
        self._written.update(entry.id for entry in new)
        for _, group in itertools.groupby(new, lambda e: (e.stamp - new[0].stamp) // settings.chunks.seconds):
            chunk = list(group)
            views = evenly([entry for entry in chunk if entry.kind == "image"], settings.vlm.max_frames)
            self.write([entry for entry in chunk if entry.kind == "text"], views)

    def ask(
        self,
        instructions: str,
        notes: Sequence[str],
        lines: Sequence[Entry],
        views: Sequence[Entry],
        form: type[F],
    ) -> F | None:
        """`instructions` names a text file beside this one. None if the reply cannot be used."""
        sections = {"Your notes so far:": notes, "Reported and heard meanwhile:": list(map(self.note, lines))}
        parts: list[str | bytes] = [str(PlaceLists.of(self.places))]
        parts += ["\n".join([title, *rows]) for title, rows in sections.items() if rows]
        for number, view in enumerate(views, start=1):
            parts += [f"Picture {number}: {self.note(view)}", self.jpeg(view)]
        text = _instructions(instructions).format(
            max_images=self.max_images, max_characters=self.max_characters
        )
        try:
            return self.model.ask(Prompt(text, tuple(parts)), form).form
        except BadReplyError as error:
            logger.warning("%s wrote nothing for a chunk: %s", type(self).__name__, error)
            return None


def within_budget(notes: Sequence[str], sought: Iterable[str], characters: int) -> list[str]:
    """Those with most of the words sought, then what people said, then the newest. In their own order."""
    keys = set(map(name_key, sought))

    def worth(index: int) -> tuple[int, bool, int]:
        note = notes[index]
        return len(keys.intersection(map(name_key, words(note)))), HEARD in note, index

    chosen = []
    for index in sorted(range(len(notes)), key=worth, reverse=True):
        if len(notes[index]) < characters:
            characters -= len(notes[index]) + 1
            chosen.append(index)
    return [notes[index] for index in sorted(chosen)]


def evenly(views: Sequence[Entry], count: int) -> list[Entry]:
    """The snapshots nearest to the middles of `count` equal stretches of time."""
    if len(views) <= count:
        return list(views)
    free = list(views)
    for stamp in np.linspace(views[0].stamp, views[-1].stamp, 2 * count + 1)[1::2]:
        free.pop(int(np.argmin([abs(view.stamp - stamp) for view in free])))
    return [view for view in views if view not in free]


def _instructions(file: str) -> str:
    return Path(__file__).with_name(file).read_text(encoding="utf-8")


def _material(notes: Sequence[str], views: Sequence[Entry]) -> Material:
    return Material(tuple(notes), tuple(view.stamp for view in views))
