"""The node goes through its lifecycle again and again, while clients keep it busy."""

import random
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import psutil
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from tagmem_ros.msg import ActionEvent
from tagmem_ros.srv import Find, Flush, Progress, Recall, Record

from bag_tools.private_ros import Process, await_service, memory_node, own_node
from bag_tools.speed.figures import Bench, Figure, Figures
from bag_tools.speed.stores import PLAIN, filled, scratch
from tagmem_ros.errors import TagmemError

CYCLES = 200
ENTRIES = 5000
ACTIVE = 0.15  # seconds, at most, before the next deactivation
PATIENCE = 60.0


class _Clients:
    """Eight, each of which calls again as soon as it has its reply."""

    def __init__(self, node: Node, server: Process, name: str) -> None:
        self._server = server
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        calls = [
            *[(Recall, Recall.Request(query=name, max_texts=1000))] * 3,
            (Find, Find.Request(query=name)),
            (Find, Find.Request(query="a thing that was never seen")),
            (Record, Record.Request(events=[ActionEvent(verb="see", object="mug", surface="desk")])),
            (Progress, Progress.Request()),
            (Flush, Flush.Request()),
        ]
        self._calls = [
            (node.create_client(kind, f"tagmem/{kind.__name__.lower()}"), request) for kind, request in calls
        ]
        self._change = node.create_client(ChangeState, "tagmem/change_state")
        for client in (self._change, *(client for client, _ in self._calls)):
            await_service(client, server)
        self._futures = [client.call_async(request) for client, request in self._calls]
        self.replies: Counter[str] = Counter()

    def keep_busy(self, is_done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not is_done() and self._server.poll() is None:
            if time.monotonic() > deadline:
                raise TagmemError("the node hangs")
            self._executor.spin_once(0.01)
            for number, (client, request) in enumerate(self._calls):
                if self._futures[number].done():
                    self.replies[_outcome(self._futures[number].result())] += 1
                    self._futures[number] = client.call_async(request)

    def keep_busy_for(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.keep_busy(lambda: time.monotonic() > end)

    def change(self, *steps: str) -> None:
        for step in steps:
            future = self._change.call_async(ChangeState.Request(transition=Transition(label=step)))
            self.keep_busy(future.done)
            if future.done() and not future.result().success:
                raise TagmemError(f"the node failed to {step}")


def lifecycle(bench: Bench) -> Figures:
    """Deactivate, clean up, configure and activate under eight busy clients. A crash ends it."""
    store, moments = filled(bench.work, bench.size(ENTRIES)), random.Random(0)
    descriptors: list[int] = []
    with (
        scratch(bench.work, store.folder) as folder,
        own_node("bench") as node,
        memory_node("tagmem", folder, PLAIN, sim_time=True) as process,
    ):
        clients = _Clients(node, process, next(iter(store.truth)))
        for _ in range(bench.size(CYCLES)):
            clients.keep_busy_for(moments.uniform(0, ACTIVE))
            clients.change("deactivate", "cleanup")
            if process.poll() is not None:
                break
            descriptors.append(psutil.Process(process.pid).num_fds())
            clients.change("configure", "activate")
        process.terminate()
        status = process.wait(PATIENCE)
    yield Figure("cycles", len(descriptors))
    yield Figure("crashes", int(status != 0))
    if descriptors:
        yield Figure("descriptors after the first cleanup", descriptors[0])
        yield Figure("descriptors after the last", descriptors[-1])
        yield Figure("descriptors after any, at most", max(descriptors))
    for outcome in ("answered", "refused with a reason", "internal errors"):
        yield Figure(f"calls: {outcome}", clients.replies[outcome])


def _outcome(reply: Any) -> str:
    if reply.status != reply.ERROR if isinstance(reply, Find.Response) else reply.success:
        return "answered"
    is_foreseen = reply.message and not reply.message.startswith("internal error")
    return "refused with a reason" if is_foreseen else "internal errors"
