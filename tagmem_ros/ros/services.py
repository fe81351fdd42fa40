"""The node's services. Each converts its request, calls the core once and converts the answer."""

import logging
import time
from typing import Any

from std_srvs.srv import SetBool

from tagmem_ros import msg, plain_data, srv
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory
from tagmem_ros.ros import convert
from tagmem_ros.ros.inputs import Inputs
from tagmem_ros.ros.intake import ACTION_WAIT, Intake
from tagmem_ros.sensors import decode

FLUSH_TIMEOUT = 30.0
MAX_EVENTS = 10_000

IN_ORDER = ("record", "declare", "pause")  # the calls of each of these take turns
_WRITES = (*IN_ORDER, "retract", "name", "teach")

logger = logging.getLogger(__name__)


class Services:
    """Those of an active node. Any thread may call them."""

    def __init__(self, memory: Memory, intake: Intake, inputs: Inputs) -> None:
        self.memory, self._intake, self._inputs = memory, intake, inputs
        self._frame = memory.settings.frames.map

    def call(self, service: str, request: Any) -> Any:
        if service != "flush":
            self.see_recent_actions()
        reply = getattr(self, service)(request)
        if service in _WRITES:
            self.memory.sync()
        return reply

    def see_recent_actions(self) -> None:
        self._inputs.take_actions(ACTION_WAIT)
        if self._intake.actions_waiting and not self._intake.error:
            self._intake.wait_for({}, ACTION_WAIT)

    def see_arrivals(self, patience: float) -> None:
        """Pictures too, for a call that decides what is stored."""
        self._inputs.take_actions(ACTION_WAIT)
        if not self._intake.error:
            self._intake.wait_for({}, patience)

    def find(self, request: srv.Find.Request) -> srv.Find.Response:
        return convert.message(srv.Find.Response, self.memory.find(**convert.options(request)), self._frame)

    def search(self, request: srv.Search.Request) -> srv.Search.Response:
        options = convert.options(request)
        if not options.pop("has_near"):
            if any(options["near"]):
                raise TagmemError("search: `near` is given, but `has_near` is false")
            options["near"] = None
        return convert.message(srv.Search.Response, self.memory.search(**options), self._frame)

    def recall(self, request: srv.Recall.Request) -> srv.Recall.Response:
        recalled = self.memory.recall(**convert.options(request))
        return convert.message(srv.Recall.Response, recalled, success=True, message="")

    def progress(self, request: srv.Progress.Request) -> srv.Progress.Response:
        standing = plain_data.progress(self.memory.progress(request.query))
        tasks = [msg.Task(**task) for task in standing.pop("tasks")]
        return srv.Progress.Response(success=True, tasks=tasks, **standing)

    def places(self, request: srv.Places.Request) -> srv.Places.Response:
        return convert.places_response(self.memory.places(), self._frame)

    def record(self, request: srv.Record.Request) -> srv.Record.Response:
        if len(request.events) > MAX_EVENTS:
            raise TagmemError(f"record: more than {MAX_EVENTS:,} events in one call")
        frames = [event.header.frame_id for event in request.events]
        entries = self.memory.record(*map(decode.action, request.events), frames=frames)
        return srv.Record.Response(success=True, entries=entries)

    def retract(self, request: srv.Retract.Request) -> srv.Retract.Response:
        return srv.Retract.Response(success=True, **self.memory.retract(*request.entries)._asdict())

    def declare(self, request: srv.Declare.Request) -> srv.Declare.Response:
        task_ids, rule_ids = self.memory.declare(**convert.declare_options(request))
        return srv.Declare.Response(success=True, task_ids=task_ids, rule_ids=rule_ids)

    def name(self, request: srv.Name.Request) -> srv.Name.Response:
        return srv.Name.Response(success=True, message=self.memory.name(**convert.options(request)))

    def teach(self, request: srv.Teach.Request) -> srv.Teach.Response:
        entries = self.memory.teach(request.name, *(bytes(image.data) for image in request.images))
        return srv.Teach.Response(success=True, entries=entries)

    def forget(self, request: srv.Forget.Request) -> srv.Forget.Response:
        if not self.memory.settings.privacy.remote_forget:
            raise TagmemError(
                "forget: privacy.remote_forget is off; set it, or run `tagmem forget` as the store's owner"
            )
        return srv.Forget.Response(success=True, **self.memory.forget(**convert.options(request))._asdict())

    def pause(self, request: SetBool.Request) -> SetBool.Response:
        self.see_arrivals(ACTION_WAIT)
        self.memory.pause(request.data)
        return SetBool.Response(success=True, message="paused" if request.data else "recording")

    def flush(self, request: srv.Flush.Request) -> srv.Flush.Response:
        if len(request.topics) != len(request.counts) or request.level > request.RECEIVED:
            raise TagmemError("flush: give one count for each topic, and a level among the constants")
        counts = dict(zip(map(self._topic, request.topics), request.counts, strict=True))
        timeout = min(request.timeout, 86400.0) if request.timeout > 0 else FLUSH_TIMEOUT
        problem = self._flush(counts, request.level, timeout)
        self._intake.replay_time = decode.seconds(request.replay_time) or self._intake.replay_time
        topics, is_pacing = sorted(self._inputs.types), request.level == request.RECEIVED
        return srv.Flush.Response(
            success=not problem,
            message=problem,
            topics=topics,
            counts=[self._intake.counts[topic] for topic in topics],
            pending=self.memory.pending,
            newest=convert.time(0.0 if is_pacing else self.memory.archive.recordings().end),
        )

    def _flush(self, counts: dict[str, int], level: int, timeout: float) -> str:
        """Gives what is missing."""
        deadline = time.monotonic() + timeout
        if not self._intake.wait_for(counts, timeout):
            have = self._intake.counts
            short = [f"{topic} has {have[topic]} of {n}" for topic, n in counts.items() if have[topic] < n]
            missing = ", ".join(short) or "messages are still waiting"
            if self._intake.is_closing:
                raise TagmemError(self._intake.error or f"the memory node was deactivated: {missing}")
            return self._intake.error or f"timed out: {missing}"
        if level != srv.Flush.Request.RECEIVED:
            self.memory.flush()
        left = max(deadline - time.monotonic(), 0)
        if level == srv.Flush.Request.INDEXED and not self.memory.catch_up(left):
            return f"{self.memory.pending} jobs are still pending; see /diagnostics"
        return ""

    def _topic(self, name: str) -> str:
        """ "actions" is as good as "~/actions" or the full name."""
        ending = f"/{name.removeprefix('~/')}"
        known = (topic for topic in self._inputs.types.copy() if topic == name or topic.endswith(ending))
        return next(known, f"/{name.lstrip('/')}")


def cause_of(error: Exception) -> str:
    """For the caller, while the error is being handled. What nobody foresaw is logged in full."""
    if isinstance(error, TagmemError):
        return str(error)
    logger.exception("internal error")
    return f"internal error: {error!r}"
