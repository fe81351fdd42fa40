"""From messages to facts."""

import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.language.commands import command_in
from tagmem_ros.language.namings import named
from tagmem_ros.language.sentences import MAX_STEPS, is_cut
from tagmem_ros.language.utterances import directives
from tagmem_ros.language.verbs import canonical
from tagmem_ros.perception.teachings import teaching_of
from tagmem_ros.sensors import decode, topics
from tagmem_ros.sensors.cameras.keyframes import Reason
from tagmem_ros.sensors.cameras.rig import PATIENCE, Rig
from tagmem_ros.sensors.cameras.snapshots import Cameras
from tagmem_ros.sensors.clock import Clock
from tagmem_ros.sensors.detectors.looks import Detectors
from tagmem_ros.sensors.localisation.jumps import UNSURE
from tagmem_ros.sensors.localisation.poses import Localisation
from tagmem_ros.sensors.localisation.trajectory import SETTLE
from tagmem_ros.sensors.privacy import Privacy
from tagmem_ros.sensors.speech import Speech, spoken
from tagmem_ros.settings import Settings, Topics
from tagmem_ros.store import jobs
from tagmem_ros.store.database import Store
from tagmem_ros.store.jobs import TEACHING, Jobs
from tagmem_ros.store.log import Depth, Log
from tagmem_ros.store.quota import Quota
from tagmem_ros.store.records import Action, Chunk, Declaration, Fact, Rule, Snapshot, Task
from tagmem_ros.tasks.directives import declared, identified

PRIORITIES: dict[Reason, float] = {"rest": 1, "action": 1, "period": 0}


class Recorder:
    """All its methods must be called inside `Store.writing`."""

    def __init__(
        self, store: Store, log: Log, beliefs: Beliefs, clock: Clock, privacy: Privacy, settings: Settings
    ) -> None:
        self._store, self._log, self._beliefs, self._clock = store, log, beliefs, clock
        self._privacy, self._settings, self.problems = privacy, settings, clock.problems
        self.quota = Quota(store, log, beliefs, settings.snapshots)
        self.localisation = poses = Localisation(store, log, beliefs, clock, privacy, settings)
        self.transforms = poses.transforms
        self.rig = rig = Rig(poses.transforms, settings)
        self.cameras = Cameras(
            rig,
            log,
            beliefs,
            settings.snapshots,
            self.problems,
            privacy.is_paused_at,
            self._keep,
            self._withdraw,
        )
        self._detectors = Detectors(rig, poses, log, beliefs, settings.detector, self.problems, self._sighted)
        self._speech = Speech(
            self._act, self._withdraw, lambda at: log.get(Action, privacy.last_said(at)), self._append_action
        )
        self._chunk: tuple[float, Chunk] | None = None  # the open one, after the time at which it must end
        self.offered = 0  # facts that came of the input, repeats included
        self._handlers: dict[str, Callable[[str, Any, float | None], None]] = {
            topics.ACTION: self._on_event,
            topics.SENTENCE: self._on_sentence,
            **{type_name: partial(self._on_frame, type_name) for type_name in topics.FRAMES},
            **{type_name: partial(self._on_pose, type_name) for type_name in (topics.TF, *topics.POSES)},
            **dict.fromkeys(topics.DETECTIONS, self._on_detections),
            **dict.fromkeys((topics.PATH, *topics.GRAPHS), poses.take_path),
            **dict.fromkeys(topics.NODES, poses.take_node),
            topics.CAMERA_INFO: self._on_info,
            topics.GRID: self._on_grid,
        }

    def expect(self, listened: Mapping[str, str], wanted: Topics) -> None:
        """This alone may be called outside `Store.writing`."""
        self.rig.expect(listened, wanted)
        self.localisation.pose_topic = wanted.pose

    def begin(self) -> None:
        """Call it as a transaction starts, so that messages which it loses can be taken again."""
        self._store.restore_on_rollback(self._speech)
        self._store.undo_on_rollback(partial(setattr, self, "_chunk", self._chunk))
        if self._clock.put_right(self.finish):
            self._beliefs.rebuild()

    def receive(self, topic: str, type_name: str, message: Any, received: float | None = None) -> None:
        """Take one message. A malformed one is skipped, counted and logged."""
        try:
            if type_name not in self._handlers:
                raise TagmemError(f"the memory takes no {type_name}")
            self._handlers[type_name](topic, message, received)
        except TagmemError as error:
            self.problems.skip(topic, str(error))

    def action(self, action: Action, received: float | None, frame: str = "") -> int:
        """Log an action whose position is in `frame`, and give its id, or that of the one it repeats."""
        return self._act(self._situated(action, self._clock.stated(action.stamp, received), frame))

    def declare(self, declaration: Declaration) -> tuple[list[str], list[str]]:
        """Log it as of now, and give the ids of its tasks and rules. Raises TagmemError for an unknown id."""
        for unknown in (id for id in declaration.cancel if not self._beliefs.directives.has(id)):
            raise TagmemError(f"declare: there is no task or rule with the id {unknown!r}")
        declaration = declaration.model_copy(update={"stamp": self._clock.present()})
        said = list(identified(self.append(declaration) or 0, declared(declaration)))
        tasks, rules = ([each.id for each in said if isinstance(each, kind)] for kind in (Task, Rule))
        return tasks, rules

    def teach(self, name: str, jpegs: Sequence[bytes]) -> list[int]:
        """Log a teaching for each photograph, and give its id, or that of the one it repeats."""
        if self._privacy.is_paused:
            raise TagmemError("teach: no picture is stored while recording is paused")
        ids = []
        for jpeg in jpegs:
            teaching = teaching_of(name, jpeg, self._clock.present())
            if fact_id := self.append(teaching, jpeg):
                Jobs(self._store, jobs.INDEX).add(fact_id, TEACHING)
            ids.append(self._log.id_of(teaching) or 0)
        return ids

    def append(self, fact: Fact, jpeg: bytes | None = None, depth: Depth | None = None) -> int | None:
        """Log a fact and learn from it. None for a repeat."""
        self.offered += 1
        fact_id = self._log.append(fact, jpeg, depth)
        if fact_id is not None:
            self._beliefs.learn(fact_id, fact)
            self._clock.save()
        return fact_id

    def idle(self, seconds: float) -> None:
        """No message has come for this long, so data time will not end the waiting."""
        if seconds > 2 * PATIENCE:
            self.rig.release()
        if seconds > SETTLE:
            self.localisation.trajectory.settle()
        if seconds > self._settings.chunks.seconds:
            self._end_chunk(math.inf)

    def finish(self) -> None:
        """Keep each camera's last view, and end the open chunk."""
        self.cameras.finish()
        self.localisation.trajectory.settle()
        self._end_chunk(math.inf)

    def pause(self, paused: bool, stamp: float) -> None:
        if paused:
            self.finish()
            self.cameras.restart()
        self._privacy.pause(paused, stamp)

    def _act(self, action: Action) -> int:
        """Gives 0 if nothing of it is stored."""
        is_utterance = canonical(action.verb) == "instruct"
        command, rest = command_in(action.text) if is_utterance else (None, action.text)
        if not command and rest == action.text:
            return self._log_action(action)
        if command == "forget":
            self._privacy.forget_last(action.stamp)
        elif command == "resume":
            self.pause(False, action.stamp)
        self._privacy.note_unheard()
        fact_id = self._log_action(action.model_copy(update={"text": rest})) if rest else 0
        if command == "pause":
            self.pause(True, action.stamp)
        return fact_id

    def _log_action(self, action: Action) -> int:
        if self._privacy.withholds(action, has_poses=self.transforms.has_base):
            return 0
        verb, places = canonical(action.verb), self._beliefs.maps.places
        is_unnamed = verb in ("pick", "place") and not (action.object or action.instance)
        is_showing = verb == "instruct" and named(action.text, places).thing
        if is_showing:
            self.cameras.renew()
        self.cameras.mark(action.stamp, insists=is_unnamed and action.status == "succeeded")
        self._detectors.renew()
        self._end_chunk(action.stamp)
        # Only now, so that a second run over a bag chooses the same snapshots as the first.
        if not (fact_id := self._append_action(action)):
            return self._log.id_of(action) or 0
        self._privacy.follow(action)
        if is_showing:
            Jobs(self._store, jobs.INDEX).add(fact_id, TEACHING)
        if is_cut(action, places):
            self.problems.doubt("an action", f"only the first {MAX_STEPS} steps of its sentence count")
        return fact_id

    def _append_action(self, action: Action) -> int | None:
        fact_id, is_utterance = self.append(action), canonical(action.verb) == "instruct" and action.text
        if fact_id and is_utterance and not directives(action.text, self._beliefs.maps.places):
            Jobs(self._store, jobs.TAG).add(fact_id, priority=1)  # a model may make more of it
        return fact_id

    def _withdraw(self, fact_id: int) -> None:
        """For a fact that a better one replaces. What an utterance has taught goes with it."""
        if fact_id and (fact := self._log.any(fact_id)):
            for each in (fact_id, *self._log.shown_at([fact.stamp] * isinstance(fact, Action))):
                self._log.withdraw(each)
                self._beliefs.revisit(each, fact.stamp)
            self._beliefs.settle()

    def _situated(self, action: Action, stamp: float, frame: str) -> Action:
        """At that stamp and in the map's frame, with the robot's pose."""
        position, pose, error = action.position, action.pose, action.pose_error
        alignment = self._beliefs.maps.today.alignment
        if pose:
            pose = pose if alignment.is_plain else alignment.origin.then(pose)
        elif not self.transforms.is_empty:
            pose, error = self.transforms.base(stamp), self.transforms.error(stamp)
            self.localisation.account_for("an action", stamp, pose)
        if position and frame.lstrip("/") not in ("", self.transforms.map_frame):
            position = self.localisation.on_floor(position, frame, stamp)
        elif position:  # a height of exactly 0 was left unset
            position = alignment.point_in(position) if position[2] else alignment.origin.carry(position)
        if (stamp, pose, position) == (action.stamp, action.pose, action.position):
            return action
        update = {"stamp": stamp, "pose": pose, "pose_error": error, "position": position}
        return action.model_copy(update=update)

    def _on_event(self, topic: str, event: Any, received: float | None) -> None:
        action = decode.action(event)
        stamp = self._clock.reported(topic, action.stamp, received)
        if action.stamp and not action.id:
            content = action.model_dump_json(exclude_defaults=True)
            action = action.model_copy(update={"id": self._clock.repeats.id_for(action.stamp, content)})
            self._store.undo_on_rollback(partial(self._clock.repeats.take_back, action.id))
        self._report(action, stamp, event.header.frame_id)

    def _on_sentence(self, topic: str, message: Any, received: float | None) -> None:
        self._report(decode.sentence(topic, message.data), self._clock.reported(topic, 0.0, received))

    def _report(self, action: Action, stamp: float, frame: str = "") -> None:
        if canonical(action.verb) == "instruct":
            utterance = action.model_copy(update={"text": spoken(action.text)})
            self._speech.hear(self._situated(utterance, stamp, frame))
        elif self._settings.actions.enabled:
            self._act(self._situated(action, stamp, frame))

    def _on_info(self, topic: str, info: Any, received: float | None) -> None:
        self.rig.infos[topic] = info
        self.rig.release(0.0)

    def _on_pose(self, type_name: str, topic: str, message: Any, received: float | None) -> None:
        self.localisation.take_pose(type_name, topic, message, received)
        self.rig.release(0.0)

    def _on_grid(self, topic: str, message: Any, received: float | None) -> None:
        if self.localisation.take_grid(message, received, self.cameras.finish):
            self.cameras.restart()
            self._detectors.restart()

    def _on_detections(self, topic: str, message: Any, received: float | None) -> None:
        stamp = self._clock.sensed(topic, decode.seconds(message.header.stamp), received)
        if not self._privacy.is_paused_at(stamp):
            self._detectors.take(topic, message, stamp)

    def _sighted(self, action: Action) -> None:
        self._store.undo_on_rollback(self._detectors.restart)
        action = action.model_copy(update={"pose_error": self.transforms.error(action.stamp)})
        if not self._privacy.withholds(action, has_poses=self.transforms.has_base):
            self.append(action)

    def _on_frame(self, type_name: str, topic: str, message: Any, received: float | None) -> None:
        if not self._settings.snapshots.enabled:
            return
        stamp = self._clock.sensed(topic, decode.seconds(message.header.stamp), received)
        self.cameras.take(topic, type_name, message, stamp)
        if not self.rig.waiting and topic not in self.rig.depth_topics.values():
            self._end_chunk(stamp)

    def _keep(self, snapshot: Snapshot, jpeg: bytes, depth: Depth | None) -> int | None:
        snapshot = snapshot.model_copy(update={"pose_error": self.transforms.error(snapshot.stamp)})
        if self._privacy.withholds(snapshot, depth, has_poses=self.transforms.has_base):
            if floor := self._privacy.unknown_floor:
                cause = f"{floor!r} may have a private room; name the floor to record it"
                self.problems.skip(snapshot.camera, cause)
            return None
        self._store.undo_on_rollback(self.cameras.restart)
        self._end_chunk(snapshot.stamp)
        has_outlines = any(room.polygon for room in self._beliefs.maps.given.rooms)
        self.localisation.account_for("a snapshot", snapshot.stamp, snapshot.pose, is_needed=has_outlines)
        if snapshot.pose and snapshot.intrinsics and not snapshot.camera_pose:
            self.problems.doubt(snapshot.camera, "TF does not place its frame; is /tf_static missing?")
        # Once the clock was set back, a known stamp may be a bag's next loop, or another run of a simulation.
        if self._clock.shift and (known := self._log.id_of(snapshot)) and self._log.image(known) != jpeg:
            snapshot = snapshot.model_copy(update={"id": f"{snapshot.id} {zlib.crc32(jpeg):x}"})
        if (fact_id := self.append(snapshot, jpeg, depth)) is not None:
            Jobs(self._store, jobs.INDEX).add(fact_id, PRIORITIES[snapshot.reason])
            if snapshot.pose_error <= UNSURE:  # or it would add surfaces where there are none
                Jobs(self._store, jobs.OVERVIEW).add(fact_id)
            self._extend_chunk(snapshot.stamp)
            self.quota.is_due = True
        return fact_id

    def _extend_chunk(self, stamp: float) -> None:
        """A chunk is what a model is shown at once. It starts at a snapshot, and ends after a set time."""
        end, chunk = self._chunk or (stamp + self._settings.chunks.seconds, Chunk(start=stamp, stamp=stamp))
        self._chunk = end, Chunk(start=min(chunk.start, stamp), stamp=max(chunk.stamp, stamp))

    def _end_chunk(self, stamp: float) -> None:
        """If time has passed its end, or has stepped back."""
        if self._chunk and not self._chunk[1].start - self._settings.chunks.seconds < stamp <= self._chunk[0]:
            (_, chunk), self._chunk = self._chunk, None
            if fact_id := self._log.append(chunk):
                Jobs(self._store, jobs.TAG).add(fact_id)
