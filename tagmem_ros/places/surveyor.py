"""The work of knowing the places: take an overview of each snapshot, and survey now and then."""

import time
from collections.abc import Callable, Iterator
from functools import cache, partial

from shapely import Polygon

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.perception.indexer import Indexer
from tagmem_ros.perception.vision import Vision
from tagmem_ros.places.free_space import FreeSpace
from tagmem_ros.places.furniture import Evidence
from tagmem_ros.places.guesser import Guesser
from tagmem_ros.places.levels import merged
from tagmem_ros.places.maps import Map, combined
from tagmem_ros.places.overviewer import Overviewer
from tagmem_ros.places.placer import Placer
from tagmem_ros.places.rooms import named_rooms
from tagmem_ros.places.segmentation import outlines
from tagmem_ros.places.surfaces import named_surfaces
from tagmem_ros.places.tour import guessed
from tagmem_ros.runner import Runner
from tagmem_ros.store import jobs
from tagmem_ros.store.database import Store
from tagmem_ros.store.entries import tag
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.log import Log
from tagmem_ros.store.overviews import Guess, Overview, Overviews
from tagmem_ros.store.places import DOORWAY, Places
from tagmem_ros.store.records import Snapshot

SHARE, SURVEY_SHARE = 0.3, 0.025  # of the time, at most, for all its work and for surveys
PERIOD = 2.0  # seconds between surveys at least, unless a person has named a place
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
        self._overviewer.start_over()

    def update(self) -> None:
        """Survey now, if there is news, and place anew what that bears on. It waits for no overview."""
        self._survey(is_awaited=True)
        while self._placer.step():
            pass

    def redraw(self, before: NamedPlaces, after: NamedPlaces | None = None) -> None:
        """Queue the facts of the places that have changed since `before`. Call it when writing."""
        for fact_id, stamp in self._maps.entries_at(set(_touched(before, after or self._maps.places))):
            self._to_place.add(fact_id, -stamp)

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
            floors = self._maps.floors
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
        return True

    def _outlines_of(self, grid_id: int) -> list[Polygon]:
        """A grid that has only just been stored cannot be read yet, so an empty result is not kept."""
        known = self._outlines.get(grid_id, [])
        return outlines(grid) if not known and (grid := self._log.get(Grid, grid_id)) else known

    def _findings(self, floor: Map) -> Places:
        given, is_here = floor.given, partial(self._maps.is_on, floor.name)
        overviews = self._overviews.placed(is_here)
        guesser = self._guesser() if overviews else None
        labels = [label for label in self._beliefs.labels.latest() if is_here(label.entry)]
        told = {kind: [each for each in labels if each.kind == kind] for kind in ("room", "surface")}
        earlier, patches = self._maps.survey(given.map), self._overviews.patches(is_here)
        rooms = named_rooms(
            self._outlines[floor.grid_id], given, earlier.rooms, told["room"], overviews, guesser
        )
        known = combined(given, Places(rooms=rooms))
        space = FreeSpace(self._log, [e.snapshot for e in patches] + [e.snapshot for e in overviews])
        evidence = self._evidence(guesser, space)
        found = named_surfaces(merged(patches), space, known, earlier.surfaces, told["surface"], evidence)
        return Places(rooms=rooms, surfaces=tuple(found))

    def _guesses(self) -> list[tuple[Overview, Guess]]:
        given, tour = self._maps.given, self._overviews.unplaced(TOUR)
        guesser = self._guesser() if tour else None
        listed = ({each.name: plain(each.name) for each in sites} for sites in (given.rooms, given.surfaces))
        notes = [self._beliefs.notes.of(each.snapshot) for each in tour]
        return list(zip(tour, guessed(guesser, tour, notes, *listed), strict=True)) if guesser else []

    def _keep(self, floor: str, places: Places) -> None:
        if places != self._maps.survey(floor):
            before = self._maps.known[floor].places
            self._maps.set_survey(floor, places)
            self.redraw(before, self._maps.known[floor].places)

    def _keep_guesses(self, guesses: list[tuple[Overview, Guess]]) -> None:
        for overview, guess in guesses:
            if (known := self._overviews.guess(overview.snapshot)) != guess:
                self._overviews.set_guess(overview.snapshot, guess)
            if known[:2] != guess[:2] and self._log.get(Snapshot, overview.snapshot):
                self._to_place.add(overview.snapshot, -overview.stamp)

    def _guesser(self) -> Guesser | None:
        try:
            return Guesser(self._vision.encoder) if self._vision.enabled else None
        except TagmemError:
            return None

    def _evidence(self, guesser: Guesser | None, space: FreeSpace) -> Evidence | None:
        try:
            detections = cache(self._vision.detections.of)
            return Evidence(guesser, self._vision.detector, space.cameras, detections) if guesser else None
        except TagmemError:
            return None


def _touched(before: Places, after: Places) -> Iterator[str]:
    """The tags of what has changed, and of the rooms that it can be seen from. "" is for no room."""
    sites = [
        {each.replace(lead=0.0) for each in (*places.rooms, *places.surfaces)} for places in (before, after)
    ]
    for site in sites[0] ^ sites[1]:
        facets = ("room", "surf")
        yield from (tag(facet, name) for facet in facets for name in (site.name, *site.former))
        heirs = (e for e in after.rooms if name_key(site.name) in map(name_key, e.former))
        yield from (tag("room", each.name) for each in heirs)
        if shape := site.outline or getattr(site, "top", None):
            yield ""
            near = (e for places in (before, after) for e in places.rooms if e.outline)
            yield from (tag("room", each.name) for each in near if shape.dwithin(each.outline, DOORWAY))
