"""The queue of work for the local models: snapshots become detections, and names and teachings vectors."""

import logging
from collections.abc import Callable
from contextlib import suppress

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.language.captions import caption
from tagmem_ros.language.namings import named
from tagmem_ros.perception.description import is_listed
from tagmem_ros.perception.likeness import Photo
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.perception.picture import DamagedPictureError, pixels_of
from tagmem_ros.perception.placing import placed
from tagmem_ros.perception.scene import scene_of
from tagmem_ros.perception.screening import Screening
from tagmem_ros.perception.showing import SHOWING, cut_out, shown
from tagmem_ros.perception.teachings import jpeg_of, teaching_of
from tagmem_ros.perception.vision import Vision
from tagmem_ros.runner import Runner
from tagmem_ros.store import jobs
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import WHOLE, Detection
from tagmem_ros.store.log import Log
from tagmem_ros.store.overviews import Overviews
from tagmem_ros.store.records import Action, Fact, Snapshot, Teaching

SAME_BOX = 0.5  # intersection over union

logger = logging.getLogger(__name__)


class Indexer:
    """Turned off, or without its models, it leaves the queue as it is."""

    def __init__(self, store: Store, log: Log, beliefs: Beliefs, vision: Vision) -> None:
        self._store, self._log, self._beliefs, self._vision = store, log, beliefs, vision
        self._jobs = jobs.Jobs(store, jobs.INDEX)
        self._runner: Runner | None = None
        self._screening: Screening | None = None

    def start(self, cpu_share: float, screening: Screening, *, is_live: bool) -> None:
        """A live robot's snapshots around actions go first, unless someone waits for them all.

        All others go in order of time, which takes less in all, as no later snapshot is then tracked again.
        """
        self._screening = screening
        if self._vision.enabled and not self._store.readonly:
            self._runner = Runner(
                "vision", lambda is_awaited: self._step(is_live and not is_awaited), share=cpu_share
            )

    @property
    def problem(self) -> str:
        """One line, or nothing."""
        return self._runner.problem if self._runner else ""

    @property
    def is_awaited(self) -> bool:
        return bool(self._runner and self._runner.is_awaited)

    def pending(self, limit: int = -1) -> int:
        """Snapshots not yet indexed, counted up to a limit."""
        return self._jobs.count(limit) if self._vision.enabled else 0

    def catch_up(self, timeout: float | None, tick: Callable[[], None]) -> bool:
        """Waits until all is indexed. False if that fails, or takes too long."""
        return self._runner.catch_up(timeout, tick) if self._runner else not self.pending(1)

    def index_now(self, snapshots: list[int]) -> None:
        """On this thread. Without the models, they stay queued."""
        with suppress(TagmemError):
            for snapshot_id in snapshots if self._runner else ():
                self._adopt_models()
                if not self._vision.detections.is_indexed(snapshot_id):
                    self._index(snapshot_id)

    def close(self) -> None:
        if self._runner:
            self._runner.stop()

    def locate(self, snapshot_id: int) -> None:
        """Put what a snapshot is known to show at today's poses and places."""
        found = self._vision.detections.of(snapshot_id)
        if found and self._log.image(snapshot_id):  # else its depth, too, stayed on another robot
            self._keep(snapshot_id, found, None)

    def read_name(self) -> bool:
        """Encodes one name that was reported, so that the tracker can tell it in pictures. False if none."""
        unread = self._store.db.execute(
            "SELECT tag, substr(tag, instr(tag, '=') + 1) AS key, name FROM names"
            " WHERE (tag GLOB 'obj=*' OR tag GLOB 'track=*')"
            " AND key NOT IN (SELECT name FROM name_vectors) LIMIT 1"
        ).fetchone()
        if not unread or not (self._vision.has_seen or self.pending(1)):
            return False
        tag, key, name = unread
        said = caption(name, NAMES)
        description = self._vision.describe(*said)
        with self._store.writing():
            # A name that was forgotten meanwhile must not come back.
            if self._store.value("SELECT 1 FROM names WHERE tag = ?", tag):
                self._vision.remember(key, said.noun, description)
                # The tracker knew a listed name all along. To redo all that looked under it takes seconds.
                if not is_listed(key):
                    self._beliefs.recognised(key)
                    self._beliefs.settle()
        return True

    def _keep(self, snapshot_id: int, found: list[Detection], measured_in: Snapshot | None) -> None:
        if not (snapshot := self._log.get(Snapshot, snapshot_id)):
            return
        if snapshot != measured_in:
            found = [each._replace(extent=None) for each in found]
        maps, depth = self._beliefs.maps, self._log.depth(snapshot_id)
        scene, places = scene_of(snapshot, maps.given_for(snapshot_id)), maps.places_for(snapshot_id)
        located = [placed(each, snapshot, scene, places, depth) for each in found]
        names = (places.today(each.room, each.surface) for each in located)
        renamed = [each._replace(room=r, surface=s) for each, (r, s) in zip(located, names, strict=True)]
        self._vision.detections.put(snapshot_id, renamed)

    def _step(self, by_priority: bool) -> bool:
        self._adopt_models()
        return self.read_name() or self._index(self._jobs.next(by_priority=by_priority))

    def _index(self, fact_id: int | None) -> bool:
        if fact_id is None:
            self._screen(None)
            return False
        if isinstance(fact := self._log.any(fact_id), Action):
            return self._learn_shown(fact_id, fact)
        fingerprint, found = self._vision.extractor.fingerprint, self._found_in(fact_id, fact)
        if self._screening:
            self._screening.prepare()
        with self._store.writing():
            self._adopt_models()  # another robot's findings may have been the first to come
            if not self._jobs.finish(fact_id) or found is None:
                return True
            self._store.put("eye", fingerprint)
            if isinstance(fact, Snapshot):
                self._keep(fact_id, _in_order_of(self._vision.detections.of(fact_id) or [], found), fact)
                self._beliefs.revisit(fact_id, fact.stamp)
                self._beliefs.settle()
                self._screen(fact_id)
            else:
                self._vision.detections.put(fact_id, found)
        return True

    def _found_in(self, fact_id: int, fact: Fact | None) -> list[Detection] | None:
        """None if it has no picture that can be read."""
        if isinstance(fact, Teaching):
            with suppress(DamagedPictureError):  # it has expired
                photo = Photo.of(self._vision.encoder, pixels_of(self._log.image(fact_id) or b""))
                return [Detection(WHOLE, 0.0, photo.vector)]
        elif isinstance(fact, Snapshot):
            try:
                return self._vision.detect(fact_id, fact, self._beliefs.maps.given_for(fact_id))
            except DamagedPictureError:
                logger.warning("snapshot %d cannot be decoded, and is left out of the index", fact_id)
        return None

    def _screen(self, snapshot_id: int | None) -> None:
        if self._screening:
            self._screening.screen(snapshot_id)

    def _learn_shown(self, entry: int, utterance: Action) -> bool:
        """The thing that one camera clearly showed as it was named becomes a photograph of it."""
        name = named(utterance.text, self._beliefs.maps.places_for(entry), utterance.actor).thing
        stamp = utterance.stamp
        around = self._log.between(Snapshot, stamp - SHOWING, stamp + SHOWING, own=True)
        views = {
            view.camera: id
            for id, view in sorted(around, key=lambda each: -abs(each[1].stamp - stamp))
            if id < entry
        }
        things: list[Detection] = []
        for view in views.values() if name else ():
            if not self._vision.detections.is_indexed(view):
                self._index(view)
            things += filter(None, [shown(self._vision, self._vision.detections.of(view) or [], name)])
        with self._store.writing():
            if not self._jobs.finish(entry):
                return True
            if len(things) == 1 and (picture := self._log.image(things[0].snapshot)):
                jpeg = jpeg_of(cut_out(pixels_of(picture), things[0].region))
                teaching = teaching_of(name, jpeg, stamp, things[0].region)
                if fact_id := self._log.append(teaching, jpeg):
                    self._jobs.add(fact_id, jobs.TEACHING)
                    self._beliefs.learn(fact_id, teaching)
                    self._beliefs.settle()
            else:
                logger.warning("entry %d names an object, but no one thing was clearly shown", entry)
        return True

    def _adopt_models(self) -> None:
        """Queues every snapshot again if other models made the index."""
        made_by = self._store.get("eye")
        if made_by is None or made_by == self._vision.extractor.fingerprint:
            return
        with self._store.writing():
            for snapshot_id in self._vision.detections.snapshots():
                self._jobs.add(snapshot_id)
                jobs.Jobs(self._store, jobs.OVERVIEW).add(snapshot_id)
            Overviews(self._store).clear()
            self._vision.detections.clear()
            self._store.put("eye", self._vision.extractor.fingerprint)
            self._beliefs.rebuild()


def _in_order_of(old: list[Detection], new: list[Detection]) -> list[Detection]:
    """Instances are made from detections' numbers, so each object keeps its number in a second index."""
    left, kept = dict(enumerate(new)), []
    for each in old:
        overlap, best = max(((other.region.iou(each.region), n) for n, other in left.items()), default=(0, 0))
        kept.append(left.pop(best) if overlap >= SAME_BOX else each._replace(extent=None))
    return [*kept, *left.values()]
