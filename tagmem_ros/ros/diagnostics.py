"""/diagnostics: what is wrong, and why. It runs each second, so it counts no table."""

import shutil
import time
from collections.abc import Iterator

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from tagmem_ros.fleet.exchange import Lag
from tagmem_ros.health import MAX_UNINDEXED, Health
from tagmem_ros.memory import Memory
from tagmem_ros.ros.inputs import LOSSY, Inputs
from tagmem_ros.ros.intake import Intake
from tagmem_ros.sensors import topics

SILENCE = 5.0  # seconds without a message from a camera or TF
RECENT = 30.0  # seconds for which a lost message keeps its topic in warning
BACKLOG = 1000  # messages waiting to be written
LOW_DISK = 1 << 30  # bytes
FULL_DISK = 1 << 20  # the journal may have room for a few more facts

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR


def status(name: str, level: bytes, message: str, **values: object) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticStatus(name=name, level=level, message=message, values=pairs)


class Diagnostics:
    def __init__(self, node: Node, memory: Memory, intake: Intake, inputs: Inputs) -> None:
        self._node, self._memory, self._intake, self._inputs = node, memory, intake, inputs
        self._started = time.monotonic()
        self._losses: dict[tuple[str, str], tuple[int, float]] = {}

    def check(self) -> Iterator[DiagnosticStatus]:
        wanted, problems = self._inputs.wanted, self._memory.problems
        named = {*wanted.named, *self._inputs.unusable, *problems.skipped.copy(), *problems.doubted.copy()}
        yield from map(self._topic, sorted({*self._inputs.types, *named}))
        yield self._snapshots()
        health = self._memory.health()
        yield from (
            check(health) for check in (self._depth, self._store, self._privacy, self._vision, self._vlm)
        )
        if health.lag:
            yield self._fleet(health.lag)

    def _topic(self, topic: str) -> DiagnosticStatus:
        last, told = self._intake.last_arrival.get(topic), self._memory.problems
        age = None if last is None else time.monotonic() - last
        dropped, skipped = self._intake.dropped[topic], told.skipped[topic]
        doubted, lost = told.doubted[topic], self._inputs.lost(topic)
        problems = [self._why_silent(topic, age)]
        if self._has_grown(topic, "skipped", skipped):
            problems.append(f"skipping messages: {told.why_skipped.get(topic)}")
        if self._has_grown(topic, "doubted", doubted):
            problems.append(told.why_doubted.get(topic, ""))
        # A few frames less cost nothing, since only two a second are looked at.
        if 4 * lost > self._intake.counts[topic] and self._has_grown(topic, "lost", lost):
            problems.append(f"{lost} frames were lost on the way: {LOSSY}")
        if self._has_grown(topic, "dropped", dropped):
            cause = self._intake.error or "they come faster than they can be written"
            problems.append(f"dropping messages: {cause}")
        problem = "; ".join(filter(None, problems))
        return status(
            topic,
            WARN if problem else OK,
            problem or ("nothing yet" if age is None else "receiving"),
            messages=self._intake.counts[topic],
            age_seconds="" if age is None else f"{age:.1f}",
            dropped=dropped,
            skipped=skipped,
            doubted=doubted,
            lost=lost,
        )

    def _why_silent(self, topic: str, age: float | None) -> str:
        if topic in self._inputs.unusable:
            return self._inputs.unusable[topic]
        if topic not in self._inputs.types and topic not in self._inputs.wanted.named:
            return ""  # no topic of its own, as with doubts about the pose
        kind, offers = self._inputs.types.get(topic), self._node.get_publishers_info_by_topic(topic)
        is_lossy = any(offer.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers)
        if strangers := [offer.topic_type for offer in offers if offer.topic_type != kind]:
            return f"it is published as {strangers[0]}, which the memory does not take here"
        if kind in (topics.ACTION, topics.SENTENCE):
            return "a publisher is best-effort, and only reliable ones are heard" if is_lossy else ""
        if topics.is_occasional(topic, kind or "") and topic not in self._inputs.wanted.named:
            return ""
        # Static transforms, camera infos and a localiser at rest need to speak only once.
        is_stream = kind in topics.FRAMES or (kind == topics.TF and not topics.is_static(topic))
        silence = time.monotonic() - self._started if age is None else age
        if silence < SILENCE or (age is not None and not is_stream):
            return ""
        if not offers:
            cause = "nobody publishes it"
        elif is_lossy and kind in (topics.IMAGE, topics.CLOUD):
            cause = LOSSY
        elif topics.is_static(topic) and offers[0].qos_profile.durability == DurabilityPolicy.VOLATILE:
            cause = f"{offers[0].node_name} publishes it volatile, so what it sent before is lost; latch it"
        else:
            cause = f"its publisher, {offers[0].node_name}, sends nothing"
        return f"silent for {silence:.0f} s: {cause}"

    def _has_grown(self, topic: str, what: str, count: int) -> bool:
        before, when = self._losses.get((topic, what), (0, -RECENT))
        if count > before:
            self._losses[topic, what] = count, (when := time.monotonic())
        return bool(count) and time.monotonic() - when < RECENT

    def _snapshots(self) -> DiagnosticStatus:
        memory, settings = self._memory, self._memory.settings
        if not settings.snapshots.enabled:
            return status("snapshots", OK, "off")
        if not topics.cameras(self._inputs.types, self._inputs.wanted):
            cause = "no colour camera is published in this namespace; topics.cameras names any other"
            return status("snapshots", WARN, cause)
        latest = memory.archive.image_entries(1)
        snapshot = memory.archive.snapshot(latest[0].id) if latest else None
        if snapshot is None:
            return status("snapshots", OK, "none yet")
        source = settings.topics.pose or f"TF from {settings.frames.map} to {settings.frames.base}"
        return status(
            "snapshots",
            OK if snapshot.pose else WARN,
            "keeping" if snapshot.pose else f"the latest has no pose, so no viewpoint: there was no {source}",
            age_seconds=f"{self._node.get_clock().now().nanoseconds / 1e9 - snapshot.stamp:.1f}",
            room=latest[0].room,
            has_camera_pose=snapshot.camera_pose is not None,
            has_camera_info=snapshot.intrinsics is not None,
        )

    def _depth(self, health: Health) -> DiagnosticStatus:
        """A camera without depth is no fault. One whose depth is of no use is."""
        sources, problems = health.depth_topics, health.depth_problems
        if not sources:
            wanted = self._inputs.wanted.depth
            cause = "off" if wanted == ("none",) else "no camera has a depth topic; topics.depth names any"
            return status("depth", WARN if set(wanted) - {"none"} else OK, cause)
        faults = [f"the latest of {c} has none: {problems[c]}" for c in sources if problems.get(c)]
        message = "; ".join(faults) or ("snapshots have depth" if problems else "no snapshot yet")
        return status("depth", WARN if faults else OK, message, **sources)

    def _store(self, health: Health) -> DiagnosticStatus:
        folder, backlog = self._memory.folder, self._intake.backlog
        try:
            free = shutil.disk_usage(folder).free
        except OSError as error:
            return status("store", ERROR, f"{folder}: {error.strerror}")
        level, message = OK, "writing"
        if health.store_problem or free < FULL_DISK:
            level, message = ERROR, health.store_problem or f"the disk of {folder} is full"
        elif health.garbled:
            level, message = WARN, f"garbled facts are left out: {', '.join(map(str, health.garbled[:10]))}"
        elif free < LOW_DISK:
            level, message = WARN, f"only {free >> 20} MB of disk are free"
        elif backlog >= BACKLOG:
            level, message = WARN, f"{backlog} messages wait to be written"
        sizes = {"used_mb": health.size >> 20, "free_mb": free >> 20}
        return status("store", level, message, folder=folder, backlog=backlog, **sizes)

    def _privacy(self, health: Health) -> DiagnosticStatus:
        problems = ["paused: nothing seen or heard is stored"] * health.is_paused + [
            f"no room on the map is the {room}, so only reports tell when the robot is there"
            for room in health.unplaced_rooms
        ]
        return status(
            "privacy", WARN if problems else OK, "; ".join(problems) or "recording", paused=health.is_paused
        )

    def _vision(self, health: Health) -> DiagnosticStatus:
        behind = f"{MAX_UNINDEXED} or more snapshots wait; see vision.threads and snapshots.period"
        problem = health.vision_problem or (behind if health.unindexed >= MAX_UNINDEXED else "")
        message = problem or ("on" if self._memory.settings.vision.enabled else "off")
        return status("vision", WARN if problem else OK, message, pending=health.unindexed)

    def _fleet(self, lag: Lag) -> DiagnosticStatus:
        behind = f"{lag.seconds:.0f} s behind" if lag.seconds > SILENCE else ""
        problem = "; ".join(filter(None, (behind, lag.problem)))
        return status(
            "fleet",
            WARN if problem else OK,
            problem or "up to date",
            lag_seconds=f"{lag.seconds:.1f}",
            unsent=lag.unsent,
            unreceived=lag.unreceived,
            other_robots=lag.robots,
            clock_offset_seconds=lag.clock_offset,
        )

    def _vlm(self, health: Health) -> DiagnosticStatus:
        model, problem, today = self._memory.settings.vlm, health.vlm_problem, health.spent_today
        if model.provider == "none":
            return status("vlm", OK, "off: no picture leaves the robot")
        if today is None:
            return status("vlm", WARN, problem)
        return status(
            "vlm",
            WARN if problem else OK,
            problem or f"{model.provider} {model.model_name}".strip(),
            calls_today=today.calls,
            dollars_today=f"{today.dollars:.4f}",
            daily_dollars=model.daily_dollars,
        )


def report(node: Node, diagnostics: Diagnostics | None) -> DiagnosticArray:
    """A node that is not active has no `diagnostics`."""
    statuses = list(diagnostics.check()) if diagnostics else [status("node", WARN, "not active")]
    name = node.get_fully_qualified_name()
    for each in statuses:
        each.name, each.hardware_id = f"{name.lstrip('/')}: {each.name}", name
    message = DiagnosticArray(status=statuses)
    message.header.stamp = node.get_clock().now().to_msg()
    return message
