"""The other robots' parcels that were fetched and wait to be taken in."""

from collections import deque
from collections.abc import Callable, Iterator

from tagmem_ros.fleet.membership import Cursor
from tagmem_ros.fleet.parcels import Parcel
from tagmem_ros.fleet.streams import Stream

Fetch = Callable[[str, int, int], list[tuple[int, Parcel]]]
"""Gives the next parcels of a robot's stream between two places, each after its place."""


class Inbox:
    """It gives each robot's in their order, and the robots' in order of time, as a late fact costs more."""

    def __init__(self) -> None:
        self._queues: dict[str, deque[tuple[int, Parcel]]] = {}

    def clear(self) -> None:
        self._queues.clear()

    def fill(self, streams: dict[str, Stream], cursors: dict[str, Cursor], fetch: Fetch) -> None:
        for robot, stream in streams.items():
            if not self._queues.get(robot) and cursors[robot].parcel < stream.head:
                self._queues[robot] = deque(fetch(robot, cursors[robot].parcel, stream.head))

    def drain(self, streams: dict[str, Stream], cursors: dict[str, Cursor]) -> Iterator[Parcel]:
        """Moves the cursors on. It ends when a stream that has more must be fetched from again."""
        for robot, stream in streams.items():
            if not self._queues.get(robot):  # the rest of its places are empty
                cursors[robot].parcel = max(cursors[robot].parcel, stream.head)
        waiting = {robot: queue for robot, queue in self._queues.items() if queue and robot in streams}

        def turn(robot: str) -> tuple[bool, float, str]:
            parcel = waiting[robot][0][1]
            is_early = any(
                named.robot in waiting and named.robot != robot and named.id > cursors[named.robot].last_id
                for named in parcel.references.values()
            )
            return is_early, parcel.stamp, robot

        while waiting:
            robot = min(waiting, key=turn)
            cursor = cursors[robot]
            cursor.parcel, parcel = waiting[robot].popleft()
            cursor.last_id = max(cursor.last_id, parcel.origin.id)
            yield parcel
            if not waiting[robot]:
                if parcel.origin.id < streams[robot].last_id:
                    return
                del waiting[robot]
