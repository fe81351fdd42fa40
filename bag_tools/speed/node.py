"""The memory node in its own process, measured from outside: start-up, service calls and a camera's cost."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from rclpy.client import Client
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_srvs.srv import Empty
from tagmem_ros.srv import Find

from bag_tools.private_ros import Process, await_service, child, memory_node, own_node
from bag_tools.speed import peers
from bag_tools.speed.figures import Bench, Figure, Figures, cpu_seconds, percentile, resident_mb, timed
from bag_tools.speed.stores import PLAIN, filled, scratch
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory, Settings
from tagmem_ros.store.database import StoreError
from tagmem_ros.store.records import Snapshot

ENTRIES = 1_000_000
CALLS = 3000
PAUSE = 0.01  # seconds between calls under load, so that they span many frames and snapshots
PATIENCE = 60.0
SETTLING = 5.0  # seconds


class _Finder:
    def __init__(self, node: Node, server: Process) -> None:
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._client = node.create_client(Find, "tagmem/find")
        await_service(self._client, server)

    def call(self, client: Client, request: Any) -> Any:
        """As a planner would, with plain rclpy. `spin_until_future_complete` gets slower with each use."""
        future, deadline = client.call_async(request), time.monotonic() + PATIENCE
        while not future.done():
            if time.monotonic() > deadline:
                raise TagmemError(f"{client.srv_name} did not answer")
            self._executor.spin_once(0.1)
        return future.result()

    def find(self, name: str, *, picture: bool = False) -> Any:
        return self.call(self._client, Find.Request(query=name, omit_images=not picture))

    def await_answer(self, name: str) -> None:
        """The service is offered before the node is active."""
        deadline = time.monotonic() + PATIENCE
        while not (reply := self.find(name)).matches:
            if time.monotonic() > deadline:
                raise TagmemError(f"the node does not find the {name}: {reply.message}")
            time.sleep(0.01)


def service(bench: Bench) -> Figures:
    """Start-up, and /tagmem/find for a handled object beside a service that does nothing."""
    store = filled(bench.work, bench.size(ENTRIES))
    names = list(islice(cycle(store.truth), bench.size(CALLS)))
    with own_node("bench") as node, child(peers.__name__, "server", str(store.folder)) as server:
        empty, ready = node.create_client(Empty, "empty"), node.create_client(Find, "ready")
        await_service(empty, server)
        await_service(ready, server)
        start = time.perf_counter()
        # With no /clock, the store's newest fact is the present, as on a robot that has just done it.
        with memory_node("tagmem", store.folder, PLAIN, sim_time=True) as process:
            finder = _Finder(node, process)
            finder.await_answer(names[0])
            yield Figure(f"first answer at {bench.size(ENTRIES):,} entries", time.perf_counter() - start, "s")
            for name in set(names):
                finder.call(ready, Find.Request(query=name))
            finds, nothings, carried = [], [], []
            for name in names:  # in turns, so that both meet the same machine
                finds += timed(finder.find, [name])
                nothings += timed(lambda ask: finder.call(empty, ask), [Empty.Request()])
                carried += timed(lambda ask: finder.call(ready, ask), [Find.Request(query=name)])
            yield Figure("resident memory", resident_mb(process.pid), "MB")
    yield Figure("found", sum(reply.status == Find.Response.FOUND for _, reply in finds) / len(finds))
    yield Figure("find without the picture, median", percentile(finds), "ms")
    yield Figure("empty service, median", percentile(nothings), "ms")
    yield Figure("ratio", percentile(finds) / percentile(nothings), "times")
    yield Figure("the same replies ready-made, median", percentile(carried), "ms")
    yield Figure("ratio to that", percentile(finds) / percentile(carried), "times")


def load(bench: Bench) -> Figures:
    """/tagmem/find with the picture, while a 30 Hz 720p camera streams and the models index."""
    store = filled(bench.work, bench.size(ENTRIES))
    settings = Settings().updated({"topics.cameras": [peers.CAMERA]})
    with (
        scratch(bench.work, store.folder) as folder,
        own_node("bench") as node,
        child(peers.__name__, "camera", "raw"),
        memory_node("tagmem", folder, settings) as process,
        Memory(folder, settings, readonly=True) as memory,
    ):
        finder = _Finder(node, process)
        finder.await_answer(next(iter(store.truth)))
        time.sleep(4 * SETTLING)  # the models load
        before, start, cpu = memory.log.count(Snapshot), time.perf_counter(), cpu_seconds(process.pid)
        finds = timed(
            lambda name: _picture_bytes(finder.find(name, picture=True)),
            _slowly(list(islice(cycle(store.truth), bench.size(CALLS)))),
        )
        yield Figure("node's CPU", (cpu_seconds(process.pid) - cpu) / (time.perf_counter() - start), "cores")
        yield Figure("snapshots taken meanwhile", memory.log.count(Snapshot) - before)
    yield Figure("mean picture", sum(size for _, size in finds) / len(finds) / 1000, "kB")
    yield Figure("find with the picture, median", percentile(finds), "ms")
    yield Figure("find with the picture, 99th percentile", percentile(finds, 99), "ms")


def camera(bench: Bench) -> Figures:
    """The node's CPU on a 30 Hz 720p camera, models off, beside a subscriber that does nothing."""
    settings = PLAIN.updated({"topics.cameras": [peers.CAMERA]})
    seconds = bench.size(60)
    for form in peers.FORMS:
        with (
            scratch(bench.work) as folder,
            child(peers.__name__, "camera", form),
            child(peers.__name__, "subscriber", form) as idle,
            memory_node("tagmem", folder, settings) as busy,
        ):
            _await_snapshot(folder)
            before = cpu_seconds(busy.pid), cpu_seconds(idle.pid)
            time.sleep(seconds)
            ours, theirs = cpu_seconds(busy.pid) - before[0], cpu_seconds(idle.pid) - before[1]
            with Memory(folder, settings, readonly=True) as memory:
                yield Figure(f"{form}: snapshots", memory.log.count(Snapshot))
        yield Figure(f"{form}: memory node", 100 * ours / seconds, "% of a core")
        yield Figure(f"{form}: idle subscriber", 100 * theirs / seconds, "% of a core")
        yield Figure(f"{form}: ratio", ours / theirs, "times")


def _await_snapshot(folder: Path) -> None:
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        time.sleep(SETTLING)
        with suppress(StoreError), Memory(folder, PLAIN, readonly=True) as memory:
            if memory.log.count(Snapshot):
                return
    raise TagmemError("no frame of the camera reached the node")


def _slowly(names: list[str]) -> Iterator[str]:
    for name in names:
        time.sleep(PAUSE)
        yield name


def _picture_bytes(reply: Any) -> int:
    return sum(len(match.image.data) for match in reply.matches)
