"""This project's memory, in process."""

from collections.abc import Iterable, Iterator
from typing import Any

from bag_tools.episode import feed
from bag_tools.messages import Message
from bag_tools.strategies.base import Cost, Material, Models, Reply, Setup, Strategy
from tagmem_ros.memory import Memory
from tagmem_ros.objects.tracks import Track
from tagmem_ros.query.answers import Match
from tagmem_ros.settings import Settings
from tagmem_ros.tasks.tasks import TaskProgress
from tagmem_ros.vlm.provider import UnavailableError


class Tagmem(Strategy):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.memory = self._open()

    @classmethod
    def models(cls, settings: Settings) -> Models:
        has_vlm = settings.vlm.provider != "none"
        return Models(
            sees=settings.vision.enabled,
            per_chunk=settings.vlm.max_frames if has_vlm and settings.vlm.write else None,
            per_question=settings.recall.max_images if has_vlm and settings.find.effort == "model" else None,
            asks_more=True,
        )

    def _open(self) -> Memory:
        memory = Memory(self.setup.folder, self.setup.settings, places=self.setup.places)
        memory.expect(self.setup.topics)
        return memory

    def watch(self, messages: Iterable[Message]) -> None:
        feed(self.memory, messages)
        self.memory.flush()
        # A chunk that got only bad replies stays pending too, but that is the model's own result.
        if not self.memory.catch_up() and (problem := self.memory.indexer.problem or self.memory.vlm.outage):
            raise UnavailableError(problem)

    def find(self, query: str) -> Reply:
        answer = self.memory.find(query, omit_images=True)
        if self.memory.vlm.outage:  # a robot makes do without the model; its evaluation must not
            raise UnavailableError(self.memory.vlm.outage)
        return self._reply(answer.status, answer.message, answer.matches, answer.alternatives)

    def progress(self, query: str) -> Reply:
        progress = self.memory.progress(query)
        return self._tasks(progress.message, progress.tasks)

    def stored(self) -> Material:
        entries = self.memory.beliefs.entries
        states = self.memory.beliefs.states
        tracks = (Track(states, state) for state in states.latest(-1, named=True))
        return Material(
            tuple(entry.text for entry in entries.earliest("text")),
            tuple(view.stamp for view in entries.earliest("image")),
            tuple(
                f"{track.name}: {hop.verb} {hop.place}" for track in tracks for hop in [*track.hops()][::-1]
            ),
        )

    def retrieve(self, query: str, *, resume: bool) -> Material:
        briefing = self.memory.brief(query)
        lines: list[str] = []
        timeline: list[str] = []
        for section in briefing.text.split("\n\n"):
            rows = section.splitlines()
            if section.startswith("Timelines:"):
                timeline += _hops(rows[1:])
            else:
                lines += rows
        views = self.memory.beliefs.entries.get(exhibit.id for exhibit in briefing.exhibits)
        return Material(tuple(lines), tuple(view.stamp for view in views), tuple(timeline))

    def cost(self) -> Cost:
        return Cost.of(self.memory.vlm)

    def close(self) -> None:
        self.memory.close()

    def _reply(self, status: str, message: str, matches: Iterable[Match], others: Iterable[Match]) -> Reply:
        """ROS Match messages have the same fields, and do as well."""
        return Reply(status, list(map(self._item, matches)), list(map(self._item, others)), message)

    def _tasks(self, message: str, tasks: Iterable[TaskProgress]) -> Reply:
        """ROS Task messages do as well. They give an unknown count as -1."""
        pending = [
            {
                "verb": task.verb,
                "object": task.object,
                "remaining": None if task.remaining == -1 else task.remaining,
            }
            for task in tasks
            if task.remaining != 0
        ]
        is_counted = all(task["remaining"] is not None for task in pending)
        status = "not_found" if not pending else "found" if is_counted else "unsure"
        return Reply(status, pending, message=message)

    def _item(self, match: Match) -> dict[str, Any]:
        item: dict[str, Any] = {"object": match.object, "room": match.room, "surface": match.surface}
        item["confidence"] = round(match.confidence, 3)
        item["place_confidence"] = round(match.place_confidence, 3)
        if isinstance(match.position, tuple):
            item["position"] = match.position
        for view in self.memory.beliefs.entries.get([match.image_id]):
            item["image_stamp"] = round(view.stamp, 6)
        return item


def _hops(timelines: Iterable[str]) -> Iterator[str]:
    """A timeline names its object once, above its hops. Here each hop has the name."""
    name = ""
    for row in timelines:
        if row.startswith(" "):
            stay, _, end = row.strip().partition(", and ")
            yield f"{name} {stay}"
            if end.startswith(("taken", "gone", "given")):
                yield f"{name} {stay.partition('] ')[2]}: {end}"
        else:
            name = row
