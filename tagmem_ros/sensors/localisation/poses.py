"""From the messages of TF, a localiser and SLAM to poses, with a word wherever one is missing or unsure."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors import decode, topics
from tagmem_ros.sensors.clock import Clock
from tagmem_ros.sensors.localisation import pose_graph
from tagmem_ros.sensors.localisation.floors import Floors
from tagmem_ros.sensors.localisation.ground import GroundFit
from tagmem_ros.sensors.localisation.links import Transform
from tagmem_ros.sensors.localisation.trajectory import Trajectory
from tagmem_ros.sensors.localisation.transforms import Transforms, planar
from tagmem_ros.sensors.privacy import Privacy
from tagmem_ros.settings import Settings
from tagmem_ros.store import jobs
from tagmem_ros.store.database import Store
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import STILL, Action, Naming, Point, Pose, Snapshot

POSE = "pose"  # what its doubts are counted under
MAX_ERROR = 100.0  # metres


class Localisation:
    """All its methods must be called inside `Store.writing`. They raise TagmemError for a useless message."""

    def __init__(
        self, store: Store, log: Log, beliefs: Beliefs, clock: Clock, privacy: Privacy, settings: Settings
    ) -> None:
        self._store, self._log, self._beliefs, self._clock = store, log, beliefs, clock
        self._privacy, self._problems, self._frames = privacy, clock.problems, settings.frames
        self._maps = maps = beliefs.maps
        self.pose_topic = settings.topics.pose
        self.transforms = Transforms(settings.frames, lambda: maps.today.alignment)
        self.trajectory = Trajectory(log, maps, self.transforms, self._move)
        maps.unsettled = self.trajectory.unsettled
        self.floors = Floors(store, log, maps, self._move, log.roster.own.name if settings.fleet.url else "")
        self._ground = GroundFit(is_known=bool(log.newest(kinds=(Snapshot,))))

    def take_pose(self, type_name: str, topic: str, message: Any, received: float | None) -> None:
        """As in tf2, a broken link costs only itself."""
        for link in decode.transforms(message, self._frames):
            try:
                if type_name == topics.TF:
                    self._take_link(topic, link, received)
                else:
                    link = link._replace(stamp=self._clock.sensed(topic, link.stamp, received))
                    self._take_estimate(topic, type_name, link, getattr(message.pose, "covariance", None))
            except TagmemError as error:
                self._problems.skip(topic, str(error))
        if self.trajectory.follow():
            self._level()

    def take_grid(self, message: Any, received: float | None, end_views: Callable[[], None]) -> bool:
        """Whether the floor or its alignment has changed. `end_views` is called before the frame changes."""

        def leave() -> int:
            end_views()
            self._ground, since = GroundFit(is_known=False), self.trajectory.leave()
            later = (self._log.between(kind, since, own=True) for kind in (Action, Snapshot))
            return min((id for facts in later for id, _ in facts), default=self._log.last_id() + 1)

        grid = decode.grid(message).moved(self._origin_of(message.header.frame_id))
        now = received + self._clock.shift if received else self.transforms.newest
        has_changed = self.floors.take(grid, now, self.trajectory, leave)
        self.trajectory.is_map_fixed = self.floors.is_fixed
        return has_changed

    def take_path(self, topic: str, message: Any, received: float | None) -> None:
        """SLAM's optimised poses: a Path, or a pose graph."""
        trajectory, origin = self.trajectory, self._origin_of(pose_graph.frame_of(message))
        self._store.undo_on_rollback(partial(setattr, trajectory, "path", trajectory.path))
        trajectory.follow_path(trajectory.graph.path(message, origin, trajectory.trail, self._clock.shift))

    def take_node(self, topic: str, message: Any, received: float | None) -> None:
        node, stamp = pose_graph.node_of(message)
        self.trajectory.graph.date(node, self._clock.sensed(topic, stamp, received))

    def account_for(self, what: str, stamp: float, pose: Pose | None, *, is_needed: bool = False) -> None:
        """A robot that never sent a transform is not expected to have a pose, unless it `is_needed`."""
        if not pose and (is_needed or not self.transforms.is_empty):
            self._problems.doubt(POSE, f"{what} has none: {self.transforms.why_lost(stamp)}")
        elif pose and (doubt := self.transforms.doubt(stamp)):
            self._problems.doubt(POSE, doubt)

    def on_floor(self, point: Point, frame: str, stamp: float) -> Point | None:
        """A point of any frame, in the floor's."""
        if (matrix := self.transforms.in_map(frame.lstrip("/"), stamp)) is None:
            self._problems.doubt(
                POSE, f"a position is left out: no TF leads from {frame} to {self._frames.map}"
            )
            return None
        x, y, z, _ = map(float, matrix @ [*point, 1.0])
        return self._maps.today.alignment.point_in((x, y, z))

    def _take_link(self, topic: str, link: Transform, received: float | None) -> None:
        if topics.is_static(topic):
            oddity = self.transforms.add(link._replace(stamp=0.0), "static")
        elif received and self._clock.stamps.is_stale(topic, link.stamp, received, link.child):
            return
        else:
            stamp = self._clock.sensed(topic, link.stamp, received, link.child)
            oddity = self.transforms.add(link._replace(stamp=stamp), "stream")
        if oddity:
            self._problems.doubt(topic, oddity)

    def _take_estimate(self, topic: str, type_name: str, pose: Transform, covariance: Any) -> None:
        """Of a localiser that is not the pose topic, only the error counts."""
        if not topics.is_localiser(topic) or topics.is_localiser(f"/{self.pose_topic}"):
            self.transforms.add_pose(pose, "on change" if type_name == topics.ESTIMATE else "pose")
        if covariance is not None:
            x, y, yaw = np.nan_to_num(np.take(covariance, (0, 7, 35)), nan=MAX_ERROR**2).clip(0, MAX_ERROR**2)
            # The standard deviation, along one axis, of a point that lies a metre ahead.
            self.transforms.add_error(pose, round(math.sqrt((x + y + min(yaw, math.pi**2 / 3)) / 2), 2))

    def _origin_of(self, frame: str) -> Pose:
        """Where a fixed frame lies in the map frame."""
        if frame.lstrip("/") in ("", self.transforms.map_frame):
            return STILL
        if (origin := self.transforms.in_map(frame.lstrip("/"), self.transforms.newest)) is None:
            raise TagmemError(f"no TF leads from its frame {frame} to {self._frames.map}; see frames.map")
        return planar(origin)

    def _level(self) -> None:
        """Heights that a places file gives, or that were stored without levelling, are the map frame's."""
        today, transforms = self._maps.today, self.transforms
        base = transforms.in_map(transforms.footprint or transforms.base_frame, transforms.newest)
        if base is None or today.given.has_tops or not self._is_levelled:
            return
        if (ground := self._ground.follow(base, today.alignment.ground)) and not transforms.is_a_camera:
            self._maps.align(today.name, today.alignment.with_ground(ground))

    @cached_property
    def _is_levelled(self) -> bool:
        if self._store.get("is_levelled") is None:
            is_posed = any(each.camera_pose for _, each in self._log.between(Snapshot))
            self._store.put("is_levelled", not is_posed)
        return bool(self._store.get("is_levelled"))

    def _move(self, fact_id: int, by: Pose | None) -> None:
        """A fact has got another pose, or only another floor."""
        if by:
            self._log.correct(fact_id, by.then(self._log.correction(fact_id)))
        fact = self._log.any(fact_id)
        if isinstance(fact, Action | Snapshot) and not self._privacy.erases(fact_id, fact):
            jobs.Jobs(self._store, jobs.MOVE).add(fact_id, -fact.stamp)
            if isinstance(fact, Snapshot):
                jobs.Jobs(self._store, jobs.OVERVIEW).add(fact_id)
        elif isinstance(fact, Naming):
            self._beliefs.revisit(fact_id, fact.stamp)
