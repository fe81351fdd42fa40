"""This project's memory on two robots, which work an episode in shifts and share a PostgreSQL server."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain

from bag_tools.episode import feed
from bag_tools.messages import Message
from bag_tools.speed.postgres import Postgres
from bag_tools.strategies.base import Reply, Setup
from bag_tools.strategies.tagmem import Tagmem
from tagmem_ros.memory import Memory
from tagmem_ros.sensors import topics

SHIFT = 60.0  # seconds, and then until the robot has nothing in hand and no task under way
STEP = 2.0  # seconds between looks at that
_BOTH = (topics.TF, topics.CAMERA_INFO, topics.GRID)


class TwoRobots(Tagmem):
    """Things are asked of the robot that is off duty, and tasks of the one that is at work."""

    def __init__(self, setup: Setup) -> None:
        self._resources = ExitStack()
        self._due = 0.0
        super().__init__(setup)

    def _open(self) -> Memory:
        setup, url = self.setup, self._resources.enter_context(Postgres()).url()
        robots = []
        for name in ("first", "second"):
            settings = setup.settings.updated({"robot": name, "fleet.url": url})
            robots.append(
                self._resources.enter_context(Memory(setup.folder / name, settings, places=setup.places))
            )
            robots[-1].expect(setup.topics)
        self._working, resting = robots
        return resting

    def watch(self, messages: Iterable[Message]) -> None:
        for step in _steps(messages):
            self._due = self._due or step[0].seconds + SHIFT
            if step[0].seconds > self._due and self._is_free():
                self._working.flush()
                self._working, self.memory, self._due = self.memory, self._working, step[0].seconds + SHIFT
            feed(self._working, step)
            feed(self.memory, [message for message in step if message.type in _BOTH])
        self._working.flush()
        for memory in chain(*[(self._working, self.memory)] * 2):
            memory.catch_up()
            memory.exchange()
        super().watch(())

    def progress(self, query: str) -> Reply:
        progress = self._working.progress(query)
        return self._tasks(progress.message, progress.tasks)

    def close(self) -> None:
        self._resources.close()

    def _is_free(self) -> bool:
        in_hand = self._working.beliefs.states.current(spot="held")
        return not (in_hand or any(task.remaining != 0 for task in self._working.progress().tasks))


def _steps(messages: Iterable[Message]) -> Iterator[list[Message]]:
    step: list[Message] = []
    for message in messages:
        if step and message.seconds > step[0].seconds + STEP:
            yield step
            step = []
        step.append(message)
    if step:
        yield step
