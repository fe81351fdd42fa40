"""The parts of a memory, and how they are put together, started and stopped."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.fleet.erasure import Erasure
from tagmem_ros.fleet.exchange import Exchange
from tagmem_ros.fleet.imports import Importer
from tagmem_ros.fleet.merger import Merger
from tagmem_ros.fleet.naming import rename
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.tagger import tagger
from tagmem_ros.language.thesaurus import Thesaurus
from tagmem_ros.objects.identify import Identifier
from tagmem_ros.perception.indexer import Indexer
from tagmem_ros.perception.screening import Screening
from tagmem_ros.perception.teachings import Teachings
from tagmem_ros.perception.vision import Vision
from tagmem_ros.places.namer import Namer
from tagmem_ros.places.surveyor import Surveyor
from tagmem_ros.query.ask import Asker
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.query.find import Finder
from tagmem_ros.query.recall import Recaller
from tagmem_ros.query.search import Searcher
from tagmem_ros.query.space import Space
from tagmem_ros.sensors.clock import Clock
from tagmem_ros.sensors.privacy import Privacy
from tagmem_ros.sensors.recorder import Recorder
from tagmem_ros.settings import Settings
from tagmem_ros.store.archive import Archive
from tagmem_ros.store.database import Store, StoreError
from tagmem_ros.store.expiry import Expiry
from tagmem_ros.store.forget import Forgetter
from tagmem_ros.store.log import Log
from tagmem_ros.store.places import Places
from tagmem_ros.tasks.habits import Habits
from tagmem_ros.tasks.homes import Homes
from tagmem_ros.tasks.tidying import Tidying
from tagmem_ros.vlm.briefing import Briefer
from tagmem_ros.vlm.client import VisionLanguageModel
from tagmem_ros.vlm.consultant import Consultant
from tagmem_ros.vlm.tagger import Tagger

_JOINED = nullcontext()


class Parts:
    """The base of Memory. Of its attributes, `settings`, `folder`, `problems` and `archive` are public."""

    def __init__(
        self,
        db: str | Path | None = None,
        settings: Settings | None = None,
        *,
        readonly: bool = False,
        create: bool = True,
        clock: Callable[[], float] | None = None,
        places: Places | None = None,
    ) -> None:
        """Open or make the store in the folder `db`. A `readonly` memory can be opened beside a writer.

        `clock` is a live robot's. Without one, the present is the newest fact.
        `places` stand in if the settings name no places file.
        """
        self.settings = settings = settings or Settings()
        self.folder = Path(db or settings.db).expanduser()
        places = NamedPlaces.load(Path(settings.places).expanduser()) if settings.places else places
        self.store = Store(self.folder, readonly=readonly, create=create)
        self._batcher: int | None = None  # the thread that is in a batch
        self._closing = threading.Lock()
        self._is_closed = False
        try:
            self.log = Log(self.store)
            self._make_beliefs()
            self._make_intake(clock)
            if places and not readonly:
                self.set_places(places)
            self._make_answers()
            self._make_sharing()
            with suppress(StoreError):  # it is read, or its disk is full
                self._expire()
            if clock:
                tagger()  # English loads now, and not in a planner's first call
            self.tagger.start()
            self.indexer.start(settings.vision.cpu_share, self._screening, is_live=clock is not None)
            self.surveyor.start()
        except BaseException:
            self.store.close()
            raise

    def batch(self) -> AbstractContextManager[None]:
        """Write many things in one transaction. Readers see them when it ends."""
        return _JOINED if self._batcher == threading.get_ident() else self._outermost_batch()

    def set_places(self, places: Places) -> bool:
        """Use these rooms and surfaces from now on. Older facts keep their names. False if it is no news."""
        places = NamedPlaces.of(places).model_copy(update={"stamp": 0.0})
        maps = self.beliefs.maps
        with self.store.using():
            if places == maps.own_file():
                return False
            with self.batch():
                # In a fleet, the description with the latest stamp holds.
                stamps = [each.stamp + 1 for _, each in self.log.between(Places)]
                self.log.append(places.model_copy(update={"stamp": max([self.clock.now(), *stamps])}))
                maps.refresh()
                self.surveyor.doubt()
            return True

    def flush(self) -> None:
        """End the open chunk, and put everything received on disk."""
        with self.store.using():
            with self.batch():
                self.recorder.finish()
            self._expire()
            self.store.sync()

    def scrub(self) -> None:
        """Wait until the journal has no copy of what was forgotten. Recording goes on meanwhile."""
        self.beliefs.drop()
        self._teachings.drop()
        self.vision.drop()
        self.store.scrub()

    def close(self) -> None:
        """Calls under way on other threads end first, without their models. Later ones raise TagmemError."""
        if self.store.is_in_call:
            raise TagmemError("a memory cannot be closed inside one of its own calls or batches")
        with self._closing:
            if self._is_closed:
                return
            self._is_closed = True
            try:
                if self.exchanger:
                    self.exchanger.close()
                self.tagger.close()
                self.indexer.close()
                self.surveyor.close()
                self.store.drain(self._consultant.close)
                if not self.store.readonly:
                    self.flush()
            finally:
                self.store.close()

    def _make_beliefs(self) -> None:
        """Observations, tracks and places, as the log implies them."""
        store, log, settings = self.store, self.log, self.settings
        self.vision = vision = Vision(store, log, settings.vision)
        self.beliefs = beliefs = Beliefs(store, log, vision)
        self.indexer = Indexer(store, log, beliefs, vision)
        self.surveyor = Surveyor(store, log, beliefs, vision, self.indexer)
        if beliefs.is_outdated:
            self._update()
        if settings.robot and not store.readonly:
            rename(store, log, beliefs, settings.robot)

    def _make_intake(self, live_clock: Callable[[], float] | None) -> None:
        """What puts facts into the log, and what takes them out."""
        store, log, beliefs, settings = self.store, self.log, self.beliefs, self.settings
        self.clock = clock = Clock(store, log, live_clock)
        self._forgetter = Forgetter(store, log, beliefs, settings, self._on_removal)
        self.privacy = Privacy(store, log, beliefs, self._forgetter, settings.privacy.rooms)
        self._expiry = Expiry(store, log, beliefs, clock, self._forgetter.caches, settings)
        self.recorder = Recorder(store, log, beliefs, clock, self.privacy, settings)
        self.problems = self.recorder.problems
        self.archive = Archive(store, log, beliefs)
        self._namer = Namer(store, beliefs, self.recorder, clock)
        self.vlm = VisionLanguageModel(settings.vlm, store.folder)
        self.tagger = Tagger(store, log, beliefs, self.vision, self.vlm, self.batch)

    def _make_answers(self) -> None:
        """From a query to its objects, their places and the evidence, and then to a model."""
        store, log, beliefs, clock, settings = self.store, self.log, self.beliefs, self.clock, self.settings
        self.thesaurus = thesaurus = Thesaurus(settings)
        self._teachings = Teachings(store, log, self.vision)
        self.identifier = identifier = Identifier(
            beliefs.tracks, beliefs.vocabulary, beliefs.maps, self.vision, beliefs.nearest, self._teachings
        )
        habits = Habits(beliefs, identifier, thesaurus)
        homes = Homes(beliefs, habits, thesaurus)
        self._tidying = Tidying(identifier, homes)
        self._evidence = evidence = Evidence(log, beliefs)
        self._finder = finder = Finder(
            beliefs, identifier, homes, evidence, thesaurus, self.indexer, clock, Space(log, beliefs)
        )
        self._searcher = Searcher(beliefs, identifier, evidence, self.indexer, finder)
        self._asker = Asker(store, log, beliefs, identifier, evidence, finder, clock)
        self._recaller = Recaller(log, beliefs, identifier, clock.now, settings.recall)
        briefer = Briefer(log, beliefs, identifier, finder, self._recaller, habits, thesaurus, settings)
        self._consultant = Consultant(
            store, log, beliefs, finder, briefer, self.vlm, self.privacy, self.batch
        )

    def _make_sharing(self) -> None:
        """Facts to and from other robots, and the forgetting that must reach them."""
        store, log, beliefs, clock, settings = self.store, self.log, self.beliefs, self.clock, self.settings
        merger = Merger(store, log, beliefs, self.surveyor, self.recorder.quota)
        self._screening = Screening(store, log, beliefs, self.vision, self.identifier, self._forgetter)
        self._erasure = Erasure(store, log, beliefs, clock, self._forgetter, self._screening, self.scrub)
        self._importer = Importer(store, log, beliefs, merger, self._erasure, settings.robot)
        self.exchanger = None
        if settings.fleet.url and not store.readonly:
            self.exchanger = Exchange(store, log, clock, merger, self._erasure, self.batch, settings.fleet)

    @contextmanager
    def _outermost_batch(self) -> Iterator[None]:
        with self.store.writing():
            self.recorder.begin()
            self._batcher = threading.get_ident()
            try:
                yield
            finally:
                self._batcher = None
            self.beliefs.settle()
            self.recorder.quota.enforce()
            self._expiry.enforce()

    def _expire(self) -> None:
        is_due = bool(self.settings.privacy.keep_days)
        while is_due:
            with self.store.writing():
                self.beliefs.settle()
                is_due = self._expiry.enforce()

    def _on_removal(self) -> None:
        self.surveyor.doubt()
        self.beliefs.drop()
        self.vision.drop()

    def _update(self) -> None:
        """Derive the beliefs of a store that is new, or that another version wrote."""
        with self.store.updating():
            self.beliefs.rebuild()
            self.surveyor.doubt()
            with suppress(TagmemError):  # a reader has no thread to do this later
                while self.store.readonly and self.indexer.read_name():
                    pass
