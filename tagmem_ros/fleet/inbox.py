"""The other robots' envelopes that were fetched and wait to be taken in."""

from collections import deque
from collections.abc import Callable, Iterator

from tagmem_ros.fleet.envelopes import Envelope
from tagmem_ros.fleet.membership import Cursor
from tagmem_ros.fleet.streams import Stream

Fetch = Callable[[str, int, int], list[tuple[int, Envelope]]]
"""Gives the next envelopes of a robot's stream between two places, each after its place."""


class Inbox:
    """It gives each robot's in their order, and the robots' in order of time, as a late fact costs more."""

    def __init__(self) -> None:
        self._queues: dict[str, deque[tuple[int, Envelope]]] = {}

    def clear(self) -> None:
        self._queues.clear()

    def fill(self, streams: dict[str, Stream], cursors: dict[str, Cursor], fetch: Fetch) -> None:
        for robot, stream in streams.items():
            if not self._queues.get(robot) and cursors[robot].envelope < stream.head:
                self._queues[robot] = deque(fetch(robot, cursors[robot].envelope, stream.head))

    def drain(self, streams: dict[str, Stream], cursors: dict[str, Cursor]) -> Iterator[Envelope]:
        """Moves the cursors on. It ends when a stream that has more must be fetched from again."""
        for robot, stream in streams.items():
            if not self._queues.get(robot):  # the rest of its places are empty
                cursors[robot].envelope = max(cursors[robot].envelope, stream.head)
        waiting = {robot: queue for robot, queue in self._queues.items() if queue and robot in streams}

        def turn(robot: str) -> tuple[bool, float, str]:
            envelope = waiting[robot][0][1]
            is_early = bool(envelope.references) and any(
                named.robot in waiting and named.robot != robot and named.id > cursors[named.robot].last_id
                for named in envelope.references.values()
            )
            return is_early, envelope.stamp, robot

        while waiting:
            robot = min(waiting, key=turn)
            cursor = cursors[robot]
            cursor.envelope, envelope = waiting[robot].popleft()
            cursor.last_id = max(cursor.last_id, envelope.origin.id)
            yield envelope
            if not waiting[robot]:
                if envelope.origin.id < streams[robot].last_id:
                    return
                del waiting[robot]
