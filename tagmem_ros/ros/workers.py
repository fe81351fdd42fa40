"""Slow work for service callbacks, off the executor's thread."""

from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Literal, TypeVar

from rclpy.node import Node
from rclpy.task import Future as RosFuture

from tagmem_ros.errors import TagmemError

T = TypeVar("T")
Lane = Literal["search", "model", "read", "write", "wait"]

_THREADS: dict[Lane, int] = {"search": 4, "model": 8, "read": 4, "write": 1, "wait": 8}
_TOO_LATE = "the memory node was deactivated before it came to this call"


class Workers:
    """Each sort of call has its own lane, so that slow ones never stand in front of fast ones."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._pools = {lane: ThreadPoolExecutor(count, f"tagmem {lane}") for lane, count in _THREADS.items()}
        self._is_closed = False

    async def run(self, lane: Lane, work: Callable[[], T]) -> T:
        """The callback that awaits this must be in a reentrant group."""
        if self._is_closed:
            raise TagmemError(_TOO_LATE)
        running = self._pools[lane].submit(work)
        try:
            return await result_of(running, self._node)
        except CancelledError:
            if running.cancelled():
                raise TagmemError(_TOO_LATE) from None
            raise

    def start(self, lane: Lane, work: Callable[[], None]) -> None:
        """For work that nobody waits for."""
        self._pools[lane].submit(work)

    def close(self) -> None:
        """Work that has begun goes on, and closing the memory waits for it."""
        self._is_closed = True
        for pool in self._pools.values():
            pool.shutdown(wait=False, cancel_futures=True)


async def result_of(running: Future[T], node: Node) -> T:
    """Await another thread's work in a node's callback, while its executor goes on."""
    finished = RosFuture(executor=node.executor)

    def wake(_: Future[T]) -> None:
        finished.set_result(None)
        if executor := node.executor:
            executor.wake()

    running.add_done_callback(wake)
    await finished
    return running.result()
