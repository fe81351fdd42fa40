"""The memory's services as plain Python calls. It needs only ROS, so a planner needs no venv."""

import asyncio
import threading
import time
import uuid
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import wraps
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.task import Future
from rclpy.time import Time

from tagmem_ros.action import Ask
from tagmem_ros.errors import TagmemError
from tagmem_ros.msg import ActionEvent, Rule, Task
from tagmem_ros.srv import Declare, Find, Flush, Forget, Progress, Recall, Record

__all__ = ["AsyncMemoryClient", "MemoryClient", "TagmemError"]

P = ParamSpec("P")
T = TypeVar("T")

POLL = 0.1  # seconds between looks at whether ROS is still up

_SERVICES = (Find, Recall, Record, Progress, Declare, Forget, Flush)


class MemoryClient:
    """Blocking calls. Replies come in on a node and a thread of its own, so any callback may wait for one.

    Each method raises TagmemError if the memory is not there, is too slow, or refuses the request.
    Options are the fields of the service of that name.
    """

    def __init__(self, node: Node, memory: str = "tagmem", *, patience: float = 30.0) -> None:
        """`memory` is the memory node's name, in the namespace and with the remappings of your `node`.

        A call may take `patience` seconds more than its own `timeout`.
        """
        self._patience = patience
        self._node = Node(
            f"_tagmem_client_{uuid.uuid4().hex[:8]}",
            context=node.context,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._clients = {
            kind: self._node.create_client(
                kind, node.resolve_service_name(f"{memory}/{kind.__name__.lower()}")
            )
            for kind in _SERVICES
        }
        self._ask_name = node.resolve_service_name(f"{memory}/ask")
        self._ask = ActionClient(self._node, Ask, self._ask_name)
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(self._node)
        self._is_closed = False
        self._thread = threading.Thread(target=self._spin, name="tagmem client", daemon=True)
        self._thread.start()

    def find(
        self,
        query: str,
        *,
        when: Literal["auto", "now", "previous", "original", "belongs"] = "auto",
        effort: Literal["default", "beliefs", "vision", "model"] = "default",
        timeout: float = 0.0,
        max_results: int = 0,
        max_age: float = 0.0,
        omit_images: bool = False,
    ) -> Find.Response:
        """Where something is, was or belongs. UNSURE and NOT_FOUND are answers; only ERROR raises."""
        request = Find.Request(
            query=query,
            when=_constant(Find, "WHEN_", when),
            effort=_constant(Find, "EFFORT_", effort),
            timeout=float(timeout),
            max_results=max_results,
            max_age=float(max_age),
            omit_images=omit_images,
        )
        return self._call(Find, request, timeout)

    def recall(
        self,
        query: str = "",
        *,
        tags: Sequence[str] = (),
        since: Time | None = None,
        until: Time | None = None,
        max_texts: int = 0,
        max_images: int = 0,
        omit_images: bool = False,
    ) -> Recall.Response:
        """Entries, timelines and pictures about something, and all of it as one text for a prompt."""
        budgets = {"max_texts": max_texts, "max_images": max_images, "omit_images": omit_images}
        return self._call(Recall, Recall.Request(query=query, tags=tags, **budgets, **_span(since, until)))

    def record(self, *events: ActionEvent) -> list[int]:
        """Store events, all or none, and give their entry ids. The next find sees them."""
        return list(self._call(Record, Record.Request(events=events)).entries)

    def progress(self, query: str = "") -> Progress.Response:
        """The tasks that were asked for, and what is left of each."""
        return self._call(Progress, Progress.Request(query=query))

    def declare(
        self, *, tasks: Sequence[Task] = (), rules: Sequence[Rule] = (), cancel: Sequence[str] = ()
    ) -> Declare.Response:
        """State or cancel tasks and rules, with no parsing."""
        return self._call(Declare, Declare.Request(tasks=tasks, rules=rules, cancel=cancel))

    def forget(
        self,
        *,
        since: Time | None = None,
        until: Time | None = None,
        room: str = "",
        object: str = "",
        dry_run: bool = False,
    ) -> Forget.Response:
        """Remove, for good, what meets every condition given."""
        request = Forget.Request(room=room, object=object, dry_run=dry_run, **_span(since, until))
        return self._call(Forget, request)

    def flush(
        self,
        level: Literal["stored", "indexed", "received"] = "stored",
        *,
        counts: dict[str, int] | None = None,
        timeout: float = 30.0,
    ) -> Flush.Response:
        """Wait for the memory to catch up. Running out of time is an answer here: see its `success`."""
        counts = counts or {}
        request = Flush.Request(
            level=_constant(Flush, "", level),
            topics=list(counts),
            counts=list(counts.values()),
            timeout=float(timeout),
        )
        return self._exchange(Flush, request, timeout)

    def ask(self, question: str, *, timeout: float = 0.0, omit_images: bool = False) -> Ask.Result:
        """Put any question to the vision-language model."""
        name, deadline = self._ask_name, time.monotonic() + timeout + self._patience
        goal = Ask.Goal(question=question, timeout=float(timeout), omit_images=omit_images)
        self._reach(name, self._ask.wait_for_server, deadline)
        handle = self._reply(name, self._ask.send_goal_async(goal), deadline)
        result = self._reply(name, handle.get_result_async(), deadline).result
        if not result.success:
            raise TagmemError(result.message)
        return result

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._thread.join()
            self._executor.shutdown()
            self._ask.destroy()
            self._node.destroy_node()

    def __enter__(self) -> "MemoryClient":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, kind: Any, request: Any, timeout: float = 0.0) -> Any:
        reply = self._exchange(kind, request, timeout)
        if not (reply.status != reply.ERROR if kind is Find else reply.success):
            raise TagmemError(reply.message)
        return reply

    def _exchange(self, kind: Any, request: Any, timeout: float) -> Any:
        client, deadline = self._clients[kind], time.monotonic() + timeout + self._patience
        self._reach(client.srv_name, client.wait_for_service, deadline)
        future = client.call_async(request)
        try:
            return self._reply(client.srv_name, future, deadline)
        finally:
            client.remove_pending_request(future)

    def _reach(self, name: str, is_there: Callable[[float], bool], deadline: float) -> None:
        self._wait(is_there, deadline, f"nothing offers {name}; is the memory node running?")

    def _reply(self, name: str, future: Future, deadline: float) -> Any:
        answered = threading.Event()
        future.add_done_callback(lambda _: answered.set())
        self._wait(answered.wait, deadline, f"{name} did not answer in time")
        return future.result()

    def _wait(self, happens_within: Callable[[float], bool], deadline: float, complaint: str) -> None:
        while self._is_up:
            if happens_within(POLL):
                return
            if time.monotonic() > deadline:
                raise TagmemError(complaint)
        raise TagmemError("the memory client is closed")

    @property
    def _is_up(self) -> bool:
        return not self._is_closed and bool(self._node.context.ok())

    def _spin(self) -> None:
        try:
            while self._is_up:
                self._executor.spin_once(POLL)
        except Exception:
            if self._is_up:  # else a signal took the context away in the middle of a wait
                raise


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
    recall = _awaitable(MemoryClient.recall)
    record = _awaitable(MemoryClient.record)
    progress = _awaitable(MemoryClient.progress)
    declare = _awaitable(MemoryClient.declare)
    forget = _awaitable(MemoryClient.forget)
    flush = _awaitable(MemoryClient.flush)
    ask = _awaitable(MemoryClient.ask)

    def close(self) -> None:
        self.blocking.close()
        self._pool.shutdown()

    def __enter__(self) -> "AsyncMemoryClient":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def _run(self, work: Callable[[], T]) -> T:
        running = self._pool.submit(work)
        if _is_in_asyncio():
            return await asyncio.wrap_future(running)
        finished = Future(executor=self._node.executor)

        def wake(_: object) -> None:
            finished.set_result(None)
            if executor := self._node.executor:
                executor.wake()

        running.add_done_callback(wake)
        await finished
        return running.result()


def _is_in_asyncio() -> bool:
    with suppress(RuntimeError):
        return asyncio.current_task() is not None
    return False


def _constant(service: Any, prefix: str, word: str) -> int:
    try:
        return int(getattr(service.Request, f"{prefix}{word.upper()}"))
    except AttributeError:
        raise TagmemError(f"{service.__name__} has no constant {prefix}{word.upper()}") from None


def _span(since: Time | None, until: Time | None) -> dict[str, Any]:
    return {"since": (since or Time()).to_msg(), "until": (until or Time()).to_msg()}
