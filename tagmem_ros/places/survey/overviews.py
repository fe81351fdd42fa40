"""The queue of snapshots of which an overview and the level patches are still to be taken."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from tagmem_ros.errors import TagmemError
from tagmem_ros.perception.geometry import Camera
from tagmem_ros.perception.vision import Vision
from tagmem_ros.places.semantic_map import SemanticMap
from tagmem_ros.places.survey import planes
from tagmem_ros.places.survey.camera_only import palette
from tagmem_ros.store import jobs
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import WHOLE
from tagmem_ros.store.log import Log
from tagmem_ros.store.overviews import Overview, Overviews, Patch
from tagmem_ros.store.places import SUNK
from tagmem_ros.store.records import Snapshot

GAZE = 2.0  # metres: what is farther may be in the next room


class Overviewer:
    """It calls `on_news`, while writing, when a snapshot has shown something."""

    def __init__(
        self, store: Store, log: Log, maps: SemanticMap, vision: Vision, on_news: Callable[[], None]
    ) -> None:
        self._store, self._log, self._maps, self._vision, self._on_news = store, log, maps, vision, on_news
        self._overviews, self._to_overview = Overviews(store), jobs.Jobs(store, jobs.OVERVIEW)

    def start_over(self) -> None:
        """Queue the snapshots that were passed over or had no model. Call it when writing."""
        for snapshot_id in self._overviews.unseen():
            self._to_overview.add(snapshot_id)

    def step(self) -> bool:
        """False if there is nothing to do. It follows the indexer, whose pass over a picture it shares."""
        follows = self._to_overview.count(1) and self._vision.can_index
        snapshot_id = self._to_overview.next(after=jobs.INDEX if follows else "")
        if snapshot_id is None:
            return False
        snapshot = self._log.get(Snapshot, snapshot_id)
        seen = self._look(snapshot_id, snapshot) if snapshot else (None, [])
        with self._store.writing():
            is_as_it_was = snapshot == self._log.get(Snapshot, snapshot_id)  # SLAM may have moved it
            if is_as_it_was and self._to_overview.finish(snapshot_id) and any(seen):
                self._overviews.put(snapshot_id, *seen)
                self._on_news()
        return True

    def _look(self, snapshot_id: int, snapshot: Snapshot) -> tuple[Overview | None, list[Patch]]:
        """Nothing is done where a places file or the robot's reports leave nothing open."""
        given, pose, camera = self._maps.given_for(snapshot_id), snapshot.pose, Camera.of(snapshot)
        room = given.room_at(pose.x, pose.y) if pose else self._maps.of_snapshot(snapshot_id, snapshot).room
        if room and (not pose or any(each.position for each in given.surfaces_in(room))):
            return None, []
        depth = self._log.depth(snapshot_id)
        patches = list(planes.patches(camera, depth)) if camera and depth is not None else []
        raised = [number for number, patch in enumerate(patches) if abs(patch.height) > SUNK]
        if self._vision.enabled:
            with suppress(TagmemError):  # the indexer tells of a missing model, and of a damaged picture
                boxes = [planes.furniture_box(camera, patches[number]) for number in raised if camera]
                picture = self._vision.picture(self._log.image(snapshot_id) or b"")
                whole, *vectors = picture.overview([WHOLE, *boxes])
                for number, vector in zip(raised, vectors, strict=True):
                    patches[number] = patches[number]._replace(vector=vector)
                at: tuple[float, ...] = (pose.x, pose.y) if pose else ()
                if camera and depth is not None and depth.any():
                    ahead = min(float(np.median(depth[depth > 0])), GAZE)
                    at = tuple(camera.unproject([0.5], [0.5], [0.7 * ahead])[0, :2].tolist())
                return Overview(snapshot_id, snapshot.stamp, whole, palette(picture.rgb), *at), patches
        return None, patches
