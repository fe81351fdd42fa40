"""The work of knowing the places: take an overview of each snapshot, and survey now and then."""

import time
from collections.abc import Callable
from functools import cache, partial

from shapely import Polygon

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.perception.indexer import Indexer
from tagmem_ros.perception.vision import Vision
from tagmem_ros.places.maps import Map, combined
from tagmem_ros.places.placer import Placer
from tagmem_ros.places.survey.camera_only import guessed
from tagmem_ros.places.survey.classifier import Classifier
from tagmem_ros.places.survey.free_space import FreeSpace
from tagmem_ros.places.survey.furniture import Evidence
from tagmem_ros.places.survey.overviews import Overviewer
from tagmem_ros.places.survey.planes import merged
from tagmem_ros.places.survey.rooms import named_rooms
from tagmem_ros.places.survey.segmentation import outlines
from tagmem_ros.places.survey.surfaces import named_surfaces
from tagmem_ros.runner import Runner
from tagmem_ros.store import jobs
from tagmem_ros.store.database import Store
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.log import Log
from tagmem_ros.store.overviews import Guess, Overview, Overviews
from tagmem_ros.store.places import Places
from tagmem_ros.store.records import Snapshot

SHARE, SURVEY_SHARE = 0.3, 0.025  # of the time, at most, for all its work and for surveys
PERIOD = 2.0  # seconds between surveys at least, unless a person has named a place
# A year's facts are not placed anew whenever a chair moves. The older ones keep the furniture of their time.
RECENT = 5000  # facts of a room that follow its survey, besides those that came since the last one
TOUR = 1000  # the latest snapshots without a pose, which are named together

_NO_NEWS = "0: (0, 0, 0)"


class Surveyor:
    """Without the models it finds rooms and surfaces all the same, and guesses no names."""

    def __init__(self, store: Store, log: Log, beliefs: Beliefs, vision: Vision, indexer: Indexer) -> None:
        self._store, self._log, self._beliefs = store, log, beliefs
        self._vision, self._indexer, self._maps = vision, indexer, beliefs.maps
        self._overviews, self._to_place = Overviews(store), jobs.Jobs(store, jobs.PLACE)
        self._overviewer = Overviewer(store, log, beliefs.maps, vision, self.doubt)
        self._placer = Placer(store, log, beliefs, vision, indexer, self.doubt)
        self._runner: Runner | None = None
        self._outlines: dict[int, list[Polygon]] = {}  # by the id of their grid
        self._due = 0.0

    def start(self) -> None:
        if not self._store.readonly:
            self._runner = Runner("places", self._step, share=SHARE)

    def catch_up(self, timeout: float | None, tick: Callable[[], None]) -> bool:
        return self._runner.catch_up(timeout, tick) if self._runner else True

    def close(self) -> None:
        if self._runner:
            self._runner.stop()

    def doubt(self) -> None:
        """Note that what the survey rests on has changed. Call it when writing."""
        self._store.put("survey_news", self._store.get("survey_news", 0) + 1)

    def start_over(self) -> None:
        """Survey again, with the snapshots that were passed over or had no model. Call it when writing."""
        self.doubt()
        self._store.put("surveyed_to", 0)
        self._overviewer.start_over()

    def update(self) -> None:
        """Survey now, if there is news, and place anew what that bears on. It waits for no overview."""
        self._survey(is_awaited=True)
        while self._placer.step():
            pass

    def redraw(self, before: NamedPlaces) -> None:
        """Queue the facts of the places that have changed since `before`. Call it when writing."""
        self._placer.queue(before, self._maps.places)

    def remap(self) -> None:
        """Follow places, a naming or a grid that the log has just got. Call it when writing."""
        before = self._maps.places
        self._maps.refresh()
        self.redraw(before)
        self.doubt()

    def _step(self, is_awaited: bool) -> bool:
        with self._store.using():
            # While a backlog is indexed at full speed, each survey would have it all tracked again.
            is_early = self._indexer.is_awaited and not is_awaited
            return self._overviewer.step() or (
                not is_early and (self._survey(is_awaited) or self._placer.step())
            )

    def _survey(self, is_awaited: bool) -> bool:
        with self._store.reading():
            labels, known = self._beliefs.labels, self._store.get("surveyed", _NO_NEWS)
            grids = {self._maps.today.grid_id} & set(self._log.ids(Grid))  # it may be too new to be read
            counts = (max(grids, default=0), labels.last("report"), self._store.get("survey_news", 0))
            told, started = f"{labels.last('person')}:", time.monotonic()
            news = f"{told} {counts}"
            if news == known or not (is_awaited or started > self._due or not known.startswith(told)):
                return False
            floors, last = self._maps.floors, self._log.last_id()
            self._outlines = {each.grid_id: self._outlines_of(each.grid_id) for each in floors}
            surveys, guesses = [self._findings(each) for each in floors], self._guesses()
        self._due = started + max(PERIOD, (time.monotonic() - started) / SURVEY_SHARE)
        with self._store.writing():
            is_as_it_was = [each.given for each in self._maps.floors] == [each.given for each in floors]
            if is_as_it_was and self._store.get("surveyed", _NO_NEWS) == known:
                for floor, places in zip(floors, surveys, strict=True):
                    self._keep(floor.name, places)
                self._keep_guesses(guesses)
                self._store.put("surveyed", news)
                self._store.put("surveyed_to", last)
        return True

    def _outlines_of(self, grid_id: int) -> list[Polygon]:
        """A grid that has only just been stored cannot be read yet, so an empty result is not kept."""
        known = self._outlines.get(grid_id, [])
        return outlines(grid) if not known and (grid := self._log.get(Grid, grid_id)) else known

    def _findings(self, floor: Map) -> Places:
        given, is_here = floor.given, partial(self._maps.is_on, floor.name)
        overviews = self._overviews.placed(is_here)
        classifier = self._classifier() if overviews else None
        labels = [label for label in self._beliefs.labels.latest() if is_here(label.entry)]
        told = {kind: [each for each in labels if each.kind == kind] for kind in ("room", "surface")}
        earlier, patches = self._maps.survey(given.map), self._overviews.patches(is_here)
        rooms = named_rooms(
            self._outlines[floor.grid_id], given, earlier.rooms, told["room"], overviews, classifier
        )
        known = combined(given, Places(rooms=rooms))
        space = FreeSpace(self._log, [e.snapshot for e in patches] + [e.snapshot for e in overviews])
        evidence = self._evidence(classifier, space) if classifier else None
        found = named_surfaces(merged(patches), space, known, earlier.surfaces, told["surface"], evidence)
        return Places(rooms=rooms, surfaces=tuple(found))

    def _guesses(self) -> list[tuple[Overview, Guess]]:
        tour = self._overviews.unplaced(TOUR)
        if not (tour and (classifier := self._classifier())):
            return []
        notes = [self._beliefs.notes.of(each.snapshot) for each in tour]
        return list(zip(tour, guessed(classifier, tour, notes, self._maps.given), strict=True))

    def _keep(self, floor: str, places: Places) -> None:
        if places != self._maps.survey(floor):
            before = self._maps.known[floor].places
            self._maps.set_survey(floor, places)
            unsurveyed = max(self._log.last_id() - self._store.get("surveyed_to", 0), 0)
            self._placer.queue(before, self._maps.known[floor].places, RECENT + unsurveyed)

    def _keep_guesses(self, guesses: list[tuple[Overview, Guess]]) -> None:
        for overview, guess in guesses:
            if (known := self._overviews.guess(overview.snapshot)) != guess:
                self._overviews.set_guess(overview.snapshot, guess)
            if known[:2] != guess[:2] and self._log.get(Snapshot, overview.snapshot):
                self._to_place.add(overview.snapshot, -overview.stamp)

    def _classifier(self) -> Classifier | None:
        try:
            return Classifier(self._vision.encoder) if self._vision.enabled else None
        except TagmemError:
            return None

    def _evidence(self, classifier: Classifier, space: FreeSpace) -> Evidence | None:
        try:
            return Evidence(
                classifier, self._vision.detector, space.cameras, cache(self._vision.detections.of)
            )
        except TagmemError:
            return None
