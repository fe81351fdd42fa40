"""From messages to facts."""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from typing import Any, NamedTuple

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.directives import declared, identified
from tagmem_ros.errors import TagmemError
from tagmem_ros.facts import jobs
from tagmem_ros.facts.jobs import Jobs
from tagmem_ros.facts.log import Log
from tagmem_ros.facts.records import MAX_STAMP, Action, Declaration, Fact, Intrinsics, Rule, Snapshot, Task
from tagmem_ros.facts.store import Store
from tagmem_ros.language.utterances import directives
from tagmem_ros.language.verbs import canonical
from tagmem_ros.settings import Settings
from tagmem_ros.write import decode, images, topics
from tagmem_ros.write.change import View
from tagmem_ros.write.chunks import Chunker
from tagmem_ros.write.clock import Clock
from tagmem_ros.write.passing import Passing
from tagmem_ros.write.quota import Quota
from tagmem_ros.write.snapshots import Chooser, Frame, Reason
from tagmem_ros.write.transforms import Transforms

POSE_WAIT = 1.0  # seconds of data time that a snapshot waits for TF to catch up
PRIORITIES: dict[Reason, float] = {"rest": 1, "action": 1, "period": 0}

logger = logging.getLogger(__name__)


class _Chosen(NamedTuple):
    camera: str
    frame: Frame
    reason: Reason | None  # without one, it is kept only as the best view of a surface


class Recorder:
    """All its methods must be called inside `Store.writing`."""

    def __init__(self, store: Store, log: Log, beliefs: Beliefs, clock: Clock, settings: Settings) -> None:
        self._log = log
        self._beliefs = beliefs
        self._clock = clock
        self._settings = settings
        self._index_jobs, self._tag_jobs = Jobs(store, jobs.INDEX), Jobs(store, jobs.TAG)
        self.quota = Quota(store, log, beliefs, settings.snapshots)
        self._chunker = Chunker(settings.chunks.seconds)
        self._choosers: dict[str, Chooser] = {}
        self._passing: dict[str, Passing[tuple[Snapshot, Frame]]] = defaultdict(Passing)
        self._intrinsics: dict[str, Intrinsics | None] = {}
        self._waiting: deque[_Chosen] = deque()
        self.transforms = Transforms(settings.frames)
        self.skipped: Counter[str] = Counter()
        self.last_problem: dict[str, str] = {}
        self._handlers: dict[str, Callable[[str, Any, float | None], None]] = {
            topics.ACTION: self._on_event,
            topics.SENTENCE: self._on_sentence,
            topics.IMAGE: self._on_frame,
            topics.COMPRESSED_IMAGE: self._on_frame,
            topics.CAMERA_INFO: self._on_info,
            topics.TF: self._on_tf,
        }

    def receive(self, topic: str, type_name: str, message: Any, received: float | None = None) -> None:
        """Take one message. A malformed one is skipped, counted and logged."""
        try:
            self._handlers.get(type_name, self._on_pose)(topic, message, received)
        except TagmemError as error:
            self.skip(topic, str(error))

    def skip(self, topic: str, cause: str) -> None:
        self.skipped[topic] += 1
        self.last_problem[topic] = cause
        count = self.skipped[topic]
        if count.bit_count() == 1:  # the first, second, fourth, eighth...
            logger.warning("%s: skipped a message (%d so far): %s", topic, count, cause)

    def action(self, action: Action, received: float | None, frame: str = "") -> int:
        """Log an action whose position is in `frame`, and give its id, or that of the one it repeats."""
        action = self._situated(action, received, frame)
        stamp = action.stamp
        for camera, chooser in self._choosers.items():
            if before := chooser.mark(stamp):
                self._waiting.append(_Chosen(camera, before, "action"))
        self._release(float("inf"))
        self._end_chunk(stamp)
        self._chunker.action(stamp)
        # Only now, so that a second run over a bag chooses the same snapshots as the first.
        if (fact_id := self.append(action)) is None:
            repeated = self._log.id_of(action)
            assert repeated is not None
            return repeated
        is_utterance = canonical(action.verb) == "instruct" and action.text
        if is_utterance and not directives(action.text, self._beliefs.whereabouts.places):
            self._tag_jobs.add(fact_id, priority=1)  # a model may make more of it
        return fact_id

    def declare(self, declaration: Declaration) -> tuple[list[str], list[str]]:
        """Log it as of now, and give the ids of its tasks and rules. Raises TagmemError for an unknown id."""
        for unknown in set(declaration.cancel) - self._beliefs.directives.ids() if declaration.cancel else ():
            raise TagmemError(f"declare: there is no task or rule with the id {unknown!r}")
        declaration = declaration.model_copy(update={"stamp": self._clock.present()})
        fact_id = self.append(declaration)
        assert fact_id is not None
        said = list(identified(fact_id, declared(declaration)))
        return [each.id for each in said if isinstance(each, Task)], [
            each.id for each in said if isinstance(each, Rule)
        ]

    def append(self, fact: Fact, jpeg: bytes | None = None) -> int | None:
        """Log a fact and learn from it. None for a repeat."""
        fact_id = self._log.append(fact, jpeg)
        if fact_id is not None:
            self._beliefs.learn(fact_id, fact)
            self._clock.save()
        return fact_id

    def idle(self, seconds: float) -> None:
        """No message has come for this long, so data time will not end the waiting."""
        if seconds > 2 * POSE_WAIT:
            self._release(float("inf"))
        if seconds > self._settings.chunks.seconds:
            self._end_chunk(float("inf"))

    def finish(self) -> None:
        """Keep each camera's last view, and end the open chunk."""
        for camera, chooser in self._choosers.items():
            if last := chooser.take_last():
                self._waiting.append(_Chosen(camera, last, "period"))
        self._release(float("inf"))
        self._end_chunk(float("inf"))

    def _stamp(self, stamp: float, received: float | None, *, doubtful: bool = False) -> float:
        return min(self._clock.stamp(max(stamp, 0.0), received, doubtful=doubtful), MAX_STAMP)

    def _situated(self, action: Action, received: float | None, frame: str) -> Action:
        """In the memory's time and the map's frame, with the robot's pose."""
        stamp, position = self._stamp(action.stamp, received), action.position
        pose = action.pose or self.transforms.base(stamp)
        if position and frame:
            position = self.transforms.in_map(position, frame, stamp)
        if (stamp, pose, position) == (action.stamp, action.pose, action.position):
            return action
        return action.model_copy(update={"stamp": stamp, "pose": pose, "position": position})

    def _on_event(self, topic: str, event: Any, received: float | None) -> None:
        action = decode.action(event)
        if action.stamp and not action.id:
            self._clock.stamp(action.stamp, received)
            content = action.model_dump_json(exclude_defaults=True)
            action = action.model_copy(update={"id": self._clock.repeats.id_for(action.stamp, content)})
        if self._wants(action):
            self.action(action, received, event.header.frame_id)

    def _on_sentence(self, topic: str, message: Any, received: float | None) -> None:
        if self._wants(action := decode.sentence(topic, message.data)):
            self.action(action, received)

    def _wants(self, action: Action) -> bool:
        return self._settings.actions.enabled or canonical(action.verb) == "instruct"

    def _on_info(self, topic: str, info: Any, received: float | None) -> None:
        self._intrinsics[topic] = decode.intrinsics(info)

    def _on_tf(self, topic: str, message: Any, received: float | None) -> None:
        is_static = topic.endswith("static")
        for link in message.transforms:
            if link.child_frame_id == self._settings.frames.base and self._settings.topics.pose:
                continue
            stamp = 0.0 if is_static else self._stamp(decode.seconds(link.header.stamp), received)
            offset, turn = (
                decode.point(link.transform.translation),
                decode.quaternion(link.transform.rotation),
            )
            self.transforms.add(
                link.header.frame_id, link.child_frame_id, stamp, offset, turn, lasting=is_static
            )
        self._release(0.0)

    def _on_pose(self, topic: str, message: Any, received: float | None) -> None:
        pose = getattr(message.pose, "pose", message.pose)
        stamp = self._stamp(decode.seconds(message.header.stamp), received)
        offset, turn = decode.point(pose.position), decode.quaternion(pose.orientation)
        # A localiser may fall silent while the robot stands still.
        self.transforms.add(
            self._settings.frames.map, self._settings.frames.base, stamp, offset, turn, lasting=True
        )
        self._release(0.0)

    def _on_frame(self, topic: str, image: Any, received: float | None) -> None:
        if not self._settings.snapshots.enabled:
            return
        given = decode.seconds(image.header.stamp)
        stamp = self._stamp(given, received, doubtful=True)
        if topic not in self._choosers:
            self._choosers[topic] = Chooser(self._settings.snapshots.period)
        if self._choosers[topic].wants(stamp):
            picture = images.decode(image)
            frame_key = f"{topic} {given or stamp:.6f}"
            frame = Frame(stamp, image.header.frame_id, frame_key, picture, View(picture.glance))
            reason = self._choosers[topic].look(frame)
            if reason or any(surface.position for surface in self._beliefs.whereabouts.places.surfaces):
                self._waiting.append(_Chosen(topic, frame, reason))
        self._release(stamp)
        if not self._waiting:
            self._end_chunk(stamp)

    def _release(self, now: float) -> None:
        """Log the chosen frames whose pose is known, or has been waited for long enough."""
        while self._waiting:
            stamp = self._waiting[0].frame.stamp
            if not (self.transforms.has_reached(stamp) or now >= stamp + POSE_WAIT):
                return
            self._consider(*self._waiting.popleft())

    def _consider(self, camera: str, frame: Frame, reason: Reason | None) -> None:
        snapshot = Snapshot(
            stamp=frame.stamp,
            id=frame.id,
            camera=camera,
            width=0,
            height=0,
            reason=reason or "period",
            pose=self.transforms.base(frame.stamp),
            camera_pose=self.transforms.camera(frame.frame_id, frame.stamp),
            intrinsics=self._intrinsics.get(topics.info_topic(camera)),
        )
        places = self._beliefs.whereabouts.places
        if passed := self._passing[camera].look((snapshot, frame), snapshot, places, is_kept=bool(reason)):
            self._keep(*passed)
        if reason:
            self._keep(snapshot, frame)

    def _keep(self, snapshot: Snapshot, frame: Frame) -> None:
        jpeg, width, height = frame.picture.encoded(self._settings.snapshots)
        snapshot = snapshot.model_copy(update={"width": width, "height": height})
        self._end_chunk(frame.stamp)
        if (fact_id := self.append(snapshot, jpeg)) is not None:
            self._index_jobs.add(fact_id, PRIORITIES[snapshot.reason])
            self._chunker.snapshot(frame.stamp)
            self.quota.is_due = True

    def _end_chunk(self, stamp: float) -> None:
        if (chunk := self._chunker.ended_by(stamp)) and (fact_id := self._log.append(chunk)) is not None:
            self._tag_jobs.add(fact_id)
