"""The writer: a model looks at one chunk, and says what was in view and what was done."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.place_lists import PlaceLists, quoted
from tagmem_ros.places.place import Place
from tagmem_ros.store.entries import Entry, tag
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Action, Chunk, Name, Snapshot, Text
from tagmem_ros.vlm.client import Form, at_most
from tagmem_ros.vlm.provider import Prompt

INSTRUCTIONS = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")

CONTEXT = 8  # earlier notes in a prompt
MAX_REPORTS = 40  # of the chunk's own, in a prompt
LOOKBACK = 400  # entries in which to look for the context
SURFACES, OBJECTS, STEPS = 6, 40, 10  # in one picture: ample, but they end a loop
MAX_OF_A_KIND = 10  # on one surface; more is a model that loops


class SeenNote(Form):
    picture: int
    room: Name = ""
    surface: Name = ""
    objects: list[Name] = at_most(OBJECTS)


class DoneNote(Form):
    picture: int
    verb: Literal["pick", "place", "press", "open", "close", "use"]
    object: Name
    room: Name = ""
    surface: Name = ""
    by: Literal["robot", "person"] = "robot"
    text: Text = Field("", description="one sentence")


class Notes(Form):
    seen: list[SeenNote]
    done: list[DoneNote]


@cache
def _notes_for(pictures: int) -> type[Notes]:
    class Bounded(Notes):
        seen: list[SeenNote] = at_most(SURFACES * pictures)
        done: list[DoneNote] = at_most(STEPS * pictures)

    return Bounded


class _Shown(NamedTuple):
    id: int
    snapshot: Snapshot
    jpeg: bytes
    place: Place  # as far as the robot knows it


class Writing:
    """One chunk's prompt, and the facts that follow from its reply.

    It reads nothing later than the chunk, so the prompt is the same however far behind the model is.
    """

    def __init__(
        self, log: Log, beliefs: Beliefs, chunk_id: int, chunk: Chunk, max_frames: int, share: float
    ) -> None:
        """`share` is the part of the frames to show, which is less after a bad reply."""
        maps = beliefs.maps
        snapshots = list(log.between(Snapshot, chunk.start, chunk.stamp, own=True))
        self._start = chunk.start
        self._lists = PlaceLists.of(maps.places_for(chunk_id))
        self._frames = [
            _Shown(fact_id, snapshot, log.image(fact_id) or b"", maps.of_snapshot(fact_id, snapshot))
            for fact_id, snapshot in _chosen(snapshots, math.ceil(share * min(len(snapshots), max_frames)))
        ]
        self._entries = beliefs.entries.latest("text", 0.0, chunk.stamp, LOOKBACK, robot="")[::-1]
        self._arrival = beliefs.entries.tagged(tag("act", "navigate"), 0.0, chunk.stamp, limit=1, own=True)
        # A robot that reports its work reports all of it. The model may only name what it left nameless.
        self._reports_its_work = any(
            entry.source != "model" and entry.objects
            for verb in ("pick", "place", "press")
            for entry in beliefs.entries.tagged(tag("act", verb), 0.0, chunk.stamp, MAX_REPORTS, own=True)
        )
        self.form = _notes_for(len(self._frames))
        self.sources = [frame.id for frame in self._frames]

    @property
    def prompt(self) -> Prompt:
        earlier = [entry for entry in self._entries if entry.stamp < self._start and entry.verb != "see"]
        reported = [
            entry for entry in self._entries if entry.stamp >= self._start and entry.source != "model"
        ]
        sections = {
            "Earlier notes:": earlier[-CONTEXT:],
            "Reported and heard meanwhile:": reported[-MAX_REPORTS:],
        }
        texts = ["\n".join([title, *map(self._line, rows)]) for title, rows in sections.items() if rows]
        parts: list[str | bytes] = ["\n\n".join([str(self._lists), *texts])]
        for number, frame in enumerate(self._frames, start=1):
            where = f", {quoted(str(frame.place).replace('on the', 'at the', 1))}" if any(frame.place) else ""
            parts += [f"Picture {number}, at {frame.snapshot.stamp - self._start:.0f} s{where}:", frame.jpeg]
        return Prompt(INSTRUCTIONS, tuple(parts))

    def facts(self, notes: Notes) -> Iterator[Action]:
        """Picture by picture: the room entered, the steps, then the view that they left."""
        room = self._arrival[0].room if self._arrival else ""
        done_anew = [done for done in notes.done if done.by != "robot" or not self._reports_its_work]
        for number, frame in enumerate(self._frames, start=1):
            views = [seen for seen in notes.seen if seen.picture == number]
            steps = [done for done in done_anew if done.picture == number]
            told = [(seen.room, seen.surface) for seen in views] + [(d.room, d.surface) for d in steps]
            named = (self._lists.checked(*place)[0] for place in told)
            last, room = room, frame.place.room or next(filter(None, named), room)
            if not frame.place.room and name_key(room) != name_key(last):
                yield _guess(frame, "navigate", "", Place(room))
            for done in steps:
                if name_key(done.object):
                    step = _guess(frame, done.verb, done.object, self._place(done, frame, room))
                    actor = "" if done.by == "robot" else done.by
                    yield step.model_copy(update={"actor": actor, "text": done.text})
            in_view: dict[Place, Counter[str]] = defaultdict(Counter)
            for seen in views:  # an entry that is given again adds nothing
                in_view[self._place(seen, frame, room)] |= Counter(filter(None, map(plain, seen.objects)))
            for place, counts in in_view.items():
                for name, count in counts.items():
                    yield from [_guess(frame, "see", name, place)] * min(count, MAX_OF_A_KIND)

    def _place(self, said: SeenNote | DoneNote, frame: _Shown, room: str) -> Place:
        """The robot knows its room better than the model does, but a camera sees through doorways."""
        known = Place(*self._lists.checked(frame.place.room or said.room, said.surface))
        beyond = Place(*self._lists.checked(said.room, said.surface))
        if not known.surface and beyond.surface and isinstance(said, SeenNote):
            return beyond
        return known if known.room else Place(*self._lists.checked(room, said.surface))

    def _line(self, entry: Entry) -> str:
        said = "someone said " if entry.verb == "instruct" else ""
        return f"[{entry.stamp - self._start:.0f} s] {said}{quoted(entry.text)}"


def _guess(frame: _Shown, verb: str, name: str, place: Place) -> Action:
    stamp, pose = frame.snapshot.stamp, frame.snapshot.pose
    return Action(
        stamp=stamp, pose=pose, source="model", verb=verb, object=name, room=place.room, surface=place.surface
    )


def _chosen(snapshots: Sequence[tuple[int, Snapshot]], count: int) -> list[tuple[int, Snapshot]]:
    """Those at an action or a halt first, then others, each spread over the chunk."""
    chosen: list[tuple[int, Snapshot]] = []
    for is_telling in (True, False):
        group = [pair for pair in snapshots if (pair[1].reason in ("action", "rest")) == is_telling]
        spread = np.linspace(len(group) - 1, 0, min(count - len(chosen), len(group)))
        chosen += [group[round(at)] for at in spread]
    return sorted(chosen, key=lambda pair: (pair[1].stamp, pair[0]))
