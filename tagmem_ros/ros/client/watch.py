"""A client's share of ~/changes."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

from tagmem_ros.msg import Match

BACKLOG = 1000  # changes that are kept until they are read; then the oldest are dropped
POLL = 0.1  # seconds between looks at whether ROS is still up


class Watch:
    """The changes since it was made. Waiting raises TagmemError once its client is closed."""

    def __init__(self, check_open: Callable[[], None]) -> None:
        self._check_open = check_open
        self._changes: deque[Match] = deque(maxlen=BACKLOG)
        self._arrived = threading.Condition()

    def __iter__(self) -> Iterator[Match]:
        while True:
            yield from self.wait()

    def wait(self, timeout: float | None = None) -> list[Match]:
        """Those since the last call, as soon as there are any. There are none if `timeout` seconds pass."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        with self._arrived:
            while not self._changes and (left := deadline - time.monotonic()) > 0:
                self._check_open()
                self._arrived.wait(min(left, POLL))
            return [self._changes.popleft() for _ in range(len(self._changes))]

    def put(self, change: Match) -> None:
        with self._arrived:
            self._changes.append(change)
            self._arrived.notify_all()
