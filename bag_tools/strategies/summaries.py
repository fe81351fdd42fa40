"""Memories that are a model's prose: one that only grows, and one that is rewritten."""

from collections.abc import Sequence

from bag_tools.strategies.base import Models, Setup
from bag_tools.strategies.briefed import Written, within_budget
from tagmem_ros.language.place_lists import quoted
from tagmem_ros.settings import Settings
from tagmem_ros.store.entries import Entry
from tagmem_ros.vlm.client import Form, at_most

CONTEXT = 12  # earlier notes in a prompt
SHORT_NOTE = 50  # characters


class _Notes(Form):
    notes: list[str]


class _Summary(Written):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.notes: list[str] = []

        class Bounded(_Notes):
            # As many as the reader could be given. This ends a loop, as in tagmem's own writer.
            notes: list[str] = at_most(self.max_characters // SHORT_NOTE, "one sentence each")

        self.form = Bounded

    @classmethod
    def models(cls, settings: Settings) -> Models:
        return Models(per_chunk=settings.vlm.max_frames, per_question=0)

    def kept(self) -> tuple[Sequence[str], Sequence[Entry]]:
        return self.notes, ()


class SummaryAppend(_Summary):
    def write(self, lines: Sequence[Entry], views: Sequence[Entry]) -> None:
        if reply := self.ask("summary_append.txt", self.notes[-CONTEXT:], lines, views, self.form):
            when = self.when(max(entry.stamp for entry in (*lines, *views)))
            self.notes += [f"{when} {quoted(note)}" for note in reply.notes if note]


class SummaryRewrite(_Summary):
    """After MEM: one summary, with an inventory for each room. An empty reply leaves the old one."""

    def write(self, lines: Sequence[Entry], views: Sequence[Entry]) -> None:
        reply = self.ask("summary_rewrite.txt", self.notes, lines, views, self.form)
        if reply and any(reply.notes):
            self.notes = within_budget(
                [quoted(note) for note in reply.notes if note], (), self.max_characters
            )
