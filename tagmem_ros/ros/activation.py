"""What an active node does: it listens, answers and reports."""

import time

from rclpy.node import Node
from std_srvs.srv import SetBool

from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory
from tagmem_ros.ros import convert
from tagmem_ros.ros.bond import Bond
from tagmem_ros.ros.inputs import Inputs
from tagmem_ros.ros.intake import ACTION_WAIT, Arrival, Intake
from tagmem_ros.ros.places_file import PlacesFile
from tagmem_ros.ros.workers import Lane, Workers
from tagmem_ros.sensors import decode
from tagmem_ros.srv import (
    Declare,
    Find,
    Flush,
    Forget,
    Name,
    Places,
    Progress,
    Recall,
    Record,
    Retract,
    Search,
    Teach,
)
from tagmem_ros.store.forget import Forgotten

FLUSH_TIMEOUT = 30.0
MAX_EVENTS = 10_000


class Activation:
    """Each service converts its request, calls the core once and converts the answer."""

    def __init__(self, node: Node, memory: Memory, unwritten: list[Arrival]) -> None:
        """It takes over `unwritten`, and leaves there the actions that the disk still refuses at its end."""
        self._node = node
        self._unwritten = unwritten
        self.memory = memory
        memory.find_instantly("Where is it?")  # English loads now, and not during a planner's first call
        self.workers = Workers(node)
        self._places_file = PlacesFile(memory)
        self.intake = Intake(memory, unwritten)
        try:
            self.inputs = Inputs(node, memory.settings.topics, self.intake)
        except BaseException:
            unwritten[:] = self.intake.close()
            raise
        self._bond = Bond(node, is_expected=not memory.settings.autostart)

    async def find(self, request: Find.Request) -> Find.Response:
        options = convert.find_options(request)
        await self.see_recent_actions()
        answer = self.memory.find_instantly(**options)
        lane: Lane = (
            "model" if (options["effort"] or self.memory.settings.find.effort) == "model" else "search"
        )
        answer = answer or await self.workers.run(lane, lambda: self.memory.find(**options))
        return convert.find_response(answer, self.memory.settings.frames.map)

    async def search(self, request: Search.Request) -> Search.Response:
        options, frame = convert.search_options(request), self.memory.settings.frames.map
        await self.see_recent_actions()
        return await self.workers.run(
            "search", lambda: convert.search_response(self.memory.search(**options), frame)
        )

    async def recall(self, request: Recall.Request) -> Recall.Response:
        options = convert.recall_options(request)
        await self.see_recent_actions()
        return await self.workers.run("read", lambda: convert.recall_response(self.memory.recall(**options)))

    async def record(self, request: Record.Request) -> Record.Response:
        if len(request.events) > MAX_EVENTS:
            raise TagmemError(f"record: more than {MAX_EVENTS:,} events in one call")

        def store() -> Record.Response:
            frames = [event.header.frame_id for event in request.events]
            entries = self.memory.record(*map(decode.action, request.events), frames=frames)
            self.memory.sync()
            return Record.Response(success=True, entries=entries)

        await self.see_recent_actions()
        return await self.workers.run("write", store)

    async def retract(self, request: Retract.Request) -> Retract.Response:
        def remove() -> Forgotten:
            removed = self.memory.retract(*map(int, request.entries))
            self.memory.sync()
            return removed

        await self.see_recent_actions()
        return Retract.Response(success=True, **(await self.workers.run("wait", remove))._asdict())

    async def progress(self, request: Progress.Request) -> Progress.Response:
        await self.see_recent_actions()
        return convert.progress_response(
            await self.workers.run("read", lambda: self.memory.progress(request.query))
        )

    async def declare(self, request: Declare.Request) -> Declare.Response:
        options = convert.declare_options(request)

        def store() -> Declare.Response:
            task_ids, rule_ids = self.memory.declare(**options)
            self.memory.sync()
            return Declare.Response(success=True, task_ids=task_ids, rule_ids=rule_ids)

        await self.see_recent_actions()
        return await self.workers.run("write", store)

    async def places(self, request: Places.Request) -> Places.Response:
        frame = self.memory.settings.frames.map
        return await self.workers.run("read", lambda: convert.places_response(self.memory.places(), frame))

    async def name(self, request: Name.Request) -> Name.Response:
        def store() -> Name.Response:
            meant = {"instance": request.instance, "room": request.room, "surface": request.surface}
            done = self.memory.name(request.name, **meant)
            self.memory.sync()
            return Name.Response(success=True, message=done)

        await self.see_recent_actions()
        return await self.workers.run("wait", store)

    async def teach(self, request: Teach.Request) -> Teach.Response:
        def store() -> Teach.Response:
            entries = self.memory.teach(request.name, *(bytes(image.data) for image in request.images))
            self.memory.sync()
            return Teach.Response(success=True, entries=entries)

        return await self.workers.run("wait", store)

    async def forget(self, request: Forget.Request) -> Forget.Response:
        span = {"since": decode.seconds(request.since), "until": decode.seconds(request.until)}
        conditions = {"room": request.room, "object": request.object, "dry_run": request.dry_run, **span}
        if not self.memory.settings.privacy.remote_forget:
            raise TagmemError(
                "forget: privacy.remote_forget is off; set it, or run `tagmem forget` as the store's owner"
            )
        await self.see_recent_actions()
        # A long read can draw this out, and records must not queue behind it.
        forgotten = await self.workers.run("wait", lambda: self.memory.forget(**conditions))
        return Forget.Response(success=True, **forgotten._asdict())

    async def pause(self, request: SetBool.Request) -> SetBool.Response:
        def store() -> None:
            self.intake.wait_for({}, ACTION_WAIT)
            self.memory.pause(request.data)
            self.memory.sync()

        await self.workers.run("write", store)
        return SetBool.Response(success=True, message="paused" if request.data else "recording")

    async def flush(self, request: Flush.Request) -> Flush.Response:
        if len(request.topics) != len(request.counts) or request.level > request.RECEIVED:
            raise TagmemError("flush: give one count for each topic, and a level among the constants")
        counts = dict(zip(map(self._topic, request.topics), request.counts, strict=True))
        timeout = min(request.timeout, 86400.0) if request.timeout > 0 else FLUSH_TIMEOUT
        problem = await self.workers.run("wait", lambda: self._flush(counts, request.level, timeout))
        if problem and self.intake.is_closing:  # the memory may be closed by now
            raise TagmemError(problem)
        self.intake.replay_time = decode.seconds(request.replay_time) or self.intake.replay_time
        newest = 0.0
        if request.level != request.RECEIVED:
            newest = await self.workers.run("read", lambda: self.memory.archive.recordings().end)
        topics = sorted(self.inputs.types)
        return Flush.Response(
            success=not problem,
            message=problem,
            topics=topics,
            counts=[self.intake.counts[topic] for topic in topics],
            pending=self.memory.pending,
            newest=convert.time(newest),
        )

    def look_around(self) -> None:
        """Follow new publishers and changes to the places file, and show that the node is alive."""
        self._bond.beat()
        self.inputs.discover()
        if self.intake.replay_time and not self._node.count_publishers("/clock"):
            self.intake.replay_time = 0.0
        if self._places_file.has_changed():
            self.workers.start("write", self._places_file.load)

    def close(self) -> None:
        self._bond.close()
        self.inputs.close()
        self._unwritten[:] = self.intake.close()
        self.workers.close()

    def _flush(self, counts: dict[str, int], level: int, timeout: float) -> str:
        deadline = time.monotonic() + timeout
        if not self.intake.wait_for(counts, timeout):
            have = self.intake.counts
            short = [
                f"{topic} has {have[topic]} of {count}"
                for topic, count in counts.items()
                if have[topic] < count
            ]
            end = "the memory node was deactivated" if self.intake.is_closing else "timed out"
            return self.intake.error or f"{end}: {', '.join(short) or 'messages are still waiting'}"
        if level != Flush.Request.RECEIVED:
            self.memory.flush()
        if level == Flush.Request.INDEXED and not self.memory.catch_up(max(deadline - time.monotonic(), 0)):
            return f"{self.memory.pending} jobs are still pending; see /diagnostics"
        return ""

    def _topic(self, name: str) -> str:
        """ "actions" is as good as "~/actions" or the full name."""
        stem = name.removeprefix("~/")
        known = [topic for topic in self.inputs.types if topic == name or topic.endswith(f"/{stem}")]
        return known[0] if known else f"/{name.lstrip('/')}"

    async def see_recent_actions(self) -> None:
        self.inputs.take_actions(ACTION_WAIT)
        if self.intake.actions_waiting and not self.intake.error:
            await self.workers.run("read", lambda: self.intake.wait_for({}, ACTION_WAIT))
