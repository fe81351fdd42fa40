"""The thread that does the index's work, within its share of the CPU."""

import logging
import threading
import time
from collections.abc import Callable

from tagmem_ros.errors import TagmemError

POLL = 0.25  # seconds
RETRY = 30.0

logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, step: Callable[[bool], bool], share: float) -> None:
        """`step` does a little work, or says that there is none. It is told whether someone is waiting."""
        self._step = step
        self._share = share
        self._changed = threading.Condition()
        self._waiters: set[object] = set()
        self._stopping = False
        #: Why the last step failed, if it did. It is tried again later.
        self.problem = ""
        self._thread = threading.Thread(target=self._run, name="tagmem vision", daemon=True)
        self._thread.start()

    def catch_up(self, timeout: float | None, tick: Callable[[], None]) -> bool:
        """Waits, with no pauses in the work, until none is left. False if it fails or takes too long."""
        deadline, ticket = time.monotonic() + (float("inf") if timeout is None else timeout), object()
        with self._changed:
            self._waiters.add(ticket)
            self._changed.notify_all()
            while (
                ticket in self._waiters and not self._stopping and (left := deadline - time.monotonic()) > 0
            ):
                self._changed.wait(min(left, POLL))
                tick()
            is_done = ticket not in self._waiters
            self._waiters.discard(ticket)
            return is_done and not self.problem

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        self._thread.join()

    def _run(self) -> None:
        while not self._stopping:
            with self._changed:
                waiting = set(self._waiters)
            started = time.monotonic()
            worked = self._try_step(bool(waiting))
            busy = time.monotonic() - started
            pause = RETRY if self.problem else busy / self._share - busy if worked else POLL
            with self._changed:
                if not worked:
                    self._waiters -= waiting
                    self._changed.notify_all()
                self._changed.wait_for(lambda: self._stopping or self._waiters, pause)

    def _try_step(self, is_awaited: bool) -> bool:
        try:
            worked = self._step(is_awaited)
        except Exception as error:  # Whatever fails here, facts are still stored and actions still answer.
            problem = " ".join(str(error).split()) or type(error).__name__
            if problem != self.problem:
                logger.warning("vision: %s", problem, exc_info=not isinstance(error, TagmemError))
            self.problem = problem
            return False
        self.problem = ""
        return worked
