"""A client's line to the memory: a hidden node, spun on a thread of its own."""

import atexit
import threading
import time
import uuid
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rclpy.action import ActionClient
from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import SetBool

from tagmem_ros import srv
from tagmem_ros.action import Ask
from tagmem_ros.errors import TagmemError
from tagmem_ros.msg import Match
from tagmem_ros.ros.client.watch import BACKLOG, POLL, Watch

SERVICES = {
    "find": srv.Find,
    "search": srv.Search,
    "recall": srv.Recall,
    "progress": srv.Progress,
    "places": srv.Places,
    "record": srv.Record,
    "retract": srv.Retract,
    "declare": srv.Declare,
    "name": srv.Name,
    "teach": srv.Teach,
    "forget": srv.Forget,
    "pause": SetBool,
    "flush": srv.Flush,
}


class Connection:
    """`call` and `ask` raise TagmemError if the memory is not there, or is too slow."""

    def __init__(self, node: Node, memory: str, patience: float) -> None:
        self._patience = patience
        self._node = Node(
            f"_tagmem_client_{uuid.uuid4().hex[:8]}",
            context=node.context,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._clients = {
            kind: self._node.create_client(kind, node.resolve_service_name(f"{memory}/{name}"))
            for name, kind in SERVICES.items()
        }
        self._ask_name = node.resolve_service_name(f"{memory}/ask")
        self._changes_name = node.resolve_topic_name(f"{memory}/changes")
        self._watches: weakref.WeakSet[Watch] = weakref.WeakSet()
        self._subscription = None
        self._lock = threading.Lock()  # for those two
        self._ask = ActionClient(self._node, Ask, self._ask_name)
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(self._node)
        self._is_closed = False
        self._thread = threading.Thread(target=self._spin, name="tagmem client", daemon=True)
        atexit.register(self.close)  # Python aborts if it ends while a thread waits inside rclpy
        self._thread.start()

    def call(self, kind: Any, request: Any, timeout: float) -> Any:
        client, deadline = self._clients[kind], time.monotonic() + timeout + self._patience
        self._reach(client.srv_name, client.service_is_ready, deadline)
        future = client.call_async(request)
        try:
            return self._reply(client.srv_name, future, deadline)
        finally:
            client.remove_pending_request(future)

    def ask(self, goal: Ask.Goal) -> Ask.Result:
        name, deadline = self._ask_name, time.monotonic() + goal.timeout + self._patience
        self._reach(name, self._ask.server_is_ready, deadline)

        async def converse() -> Ask.Result:
            handle = await self._ask.send_goal_async(goal)
            return (await handle.get_result_async()).result

        # On the executor's thread: rclpy notes an action's request only after sending it, and would drop a
        # reply that came in between.
        return self._reply(name, self._executor.create_task(converse), deadline)

    def watch(self) -> Watch:
        self._check_open()
        with self._lock:
            self._watches.add(watch := Watch(self._check_open))
            self._subscription = self._subscription or self._node.create_subscription(
                Match, self._changes_name, self._on_change, BACKLOG
            )
        return watch

    def hang_up(self) -> None:
        """The thread ends soon, with its node. This waits for nothing, so a finalizer may call it."""
        self._is_closed = True

    def close(self) -> None:
        self.hang_up()
        self._thread.join()

    def _on_change(self, change: Match) -> None:
        with self._lock:
            for watch in self._watches:
                watch.put(change)

    def _reach(self, name: str, is_there: Callable[[], bool], deadline: float) -> None:
        def turns_up(patience: float) -> bool:  # rclpy's own wait looks only four times a second
            if not (is_ready := is_there()):
                time.sleep(patience / 10)
            return is_ready

        self._wait(turns_up, deadline, f"nothing offers {name}; is the memory node running?")

    def _reply(self, name: str, future: Future, deadline: float) -> Any:
        answered = threading.Event()
        future.add_done_callback(lambda _: answered.set())
        self._wait(answered.wait, deadline, f"{name} did not answer in time")
        return future.result()

    def _wait(self, happens_within: Callable[[float], bool], deadline: float, complaint: str) -> None:
        while True:
            self._check_open()
            with suppress(InvalidHandle):  # another thread closed the client meanwhile
                if happens_within(POLL):
                    return
            if time.monotonic() > deadline:
                raise TagmemError(complaint)

    def _check_open(self) -> None:
        if not self._is_up:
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
        finally:
            self._is_closed = True
            self._executor.shutdown()
            self._ask.destroy()
            self._node.destroy_node()
            atexit.unregister(self.close)
