"""The client for `async def` code."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from rclpy.node import Node
from rclpy.task import Future as RosFuture

from tagmem_ros.msg import Match
from tagmem_ros.ros.client.blocking import MemoryClient
from tagmem_ros.ros.client.watch import POLL

P = ParamSpec("P")
T = TypeVar("T")


def _awaitable(
    method: Callable[Concatenate[MemoryClient, P], T],
) -> Callable[Concatenate["AsyncMemoryClient", P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(self: "AsyncMemoryClient", /, *arguments: P.args, **options: P.kwargs) -> T:
        return await self._run(lambda: method(self.blocking, *arguments, **options))

    return call


class AsyncMemoryClient:
    """MemoryClient's calls, to await in your node's `async def` callbacks or under asyncio."""

    def __init__(self, node: Node, memory: str = "tagmem", *, patience: float = 30.0) -> None:
        self._node = node
        self.blocking = MemoryClient(node, memory, patience=patience)
        self._pool = ThreadPoolExecutor(thread_name_prefix="tagmem call")

    find = _awaitable(MemoryClient.find)
    search = _awaitable(MemoryClient.search)
    recall = _awaitable(MemoryClient.recall)
    record = _awaitable(MemoryClient.record)
    retract = _awaitable(MemoryClient.retract)
    progress = _awaitable(MemoryClient.progress)
    declare = _awaitable(MemoryClient.declare)
    places = _awaitable(MemoryClient.places)
    name = _awaitable(MemoryClient.name)
    teach = _awaitable(MemoryClient.teach)
    forget = _awaitable(MemoryClient.forget)
    pause = _awaitable(MemoryClient.pause)
    flush = _awaitable(MemoryClient.flush)
    ask = _awaitable(MemoryClient.ask)

    async def changes(self) -> AsyncIterator[Match]:
        """Await it to start listening, and then read it with `async for` or `anext`."""
        watch = await self._run(self.blocking.changes)

        async def each() -> AsyncIterator[Match]:
            while True:
                for change in await self._run(lambda: watch.wait(POLL)):
                    yield change

        return each()

    def close(self) -> None:
        self.blocking.close()
        self._pool.shutdown()

    def __enter__(self) -> "AsyncMemoryClient":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def _run(self, work: Callable[[], T]) -> T:
        running = self._pool.submit(work)
        return await (asyncio.wrap_future(running) if _is_in_asyncio() else result_of(running, self._node))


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


def _is_in_asyncio() -> bool:
    with suppress(RuntimeError):
        return asyncio.current_task() is not None
    return False
