"""One job of the durable queue: a snapshot becomes sightings."""

import logging
from functools import cached_property
from pathlib import Path

from tagmem_ros import settings
from tagmem_ros.beliefs.whereabouts import Whereabouts
from tagmem_ros.facts import jobs
from tagmem_ros.facts.log import Log
from tagmem_ros.facts.records import Snapshot
from tagmem_ros.facts.store import Store
from tagmem_ros.vision import local_models
from tagmem_ros.vision.eye import DamagedPictureError, Detection, Eye
from tagmem_ros.vision.placing import locate
from tagmem_ros.vision.scene import Scene
from tagmem_ros.vision.sightings import Sightings

logger = logging.getLogger(__name__)


class Indexer:
    def __init__(self, store: Store, log: Log, whereabouts: Whereabouts, config: settings.Vision) -> None:
        self._store = store
        self._log = log
        self._whereabouts = whereabouts
        self._config = config
        self._sightings = Sightings(store)
        self.jobs = jobs.Jobs(store, jobs.INDEX)

    def index_next(self) -> bool:
        """False if nothing is queued. Raises TagmemError if a model is missing or the disk refuses."""
        snapshot_id = self.jobs.next()
        if snapshot_id is None:
            return False
        eye, snapshot = self._eye, self._log.get(Snapshot, snapshot_id)
        detections = None
        if snapshot:
            try:
                detections = eye.look(self._log.image(snapshot_id) or b"", self._scene(snapshot_id, snapshot))
            except DamagedPictureError:
                logger.warning("snapshot %d cannot be decoded, and is left out of the index", snapshot_id)
        with self._store.writing():
            if self.jobs.finish(snapshot_id) and snapshot and detections is not None:
                self._add(snapshot_id, snapshot, detections)
                self._store.put("eye", eye.fingerprint)
        return True

    def adopt_models(self) -> None:
        """Queues every snapshot again if other models made the index."""
        made_by = self._store.get("eye")
        if made_by is None or made_by == self._eye.fingerprint:
            return
        with self._store.writing():
            for snapshot_id in self._sightings.snapshots():
                self.jobs.add(snapshot_id)
            self._sightings.clear()
            self._store.put("eye", None)

    def locate_again(self) -> None:
        """Derives places and spots afresh from the stored boxes and vectors. It needs no model."""
        with self._store.writing():
            self._store.db.execute("DELETE FROM spots")
            for snapshot_id in self._sightings.snapshots():
                seen = self._sightings.in_snapshot(snapshot_id)
                if snapshot := self._log.get(Snapshot, snapshot_id):
                    self._add(snapshot_id, snapshot, [Detection(s.box, s.objectness, s.vector) for s in seen])

    def _add(self, snapshot_id: int, snapshot: Snapshot, detections: list[Detection]) -> None:
        scene = self._scene(snapshot_id, snapshot)
        cells, sightings = locate(snapshot_id, snapshot, scene, detections, self._whereabouts)
        self._sightings.add(snapshot_id, snapshot.stamp, cells, sightings)

    def _scene(self, snapshot_id: int, snapshot: Snapshot) -> Scene:
        return Scene(snapshot, self._whereabouts.places_for(snapshot_id))

    @cached_property
    def _eye(self) -> Eye:
        config = self._config
        encoder = local_models.encoder(config.image_model, config.threads)
        detector = (
            local_models.detector(config.detector_model, config.threads)
            if config.regions == "objects"
            else None
        )
        return Eye(encoder, detector, Path(config.cache).expanduser() if config.cache else None)
