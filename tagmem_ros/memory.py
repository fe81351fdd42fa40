"""Memory: the one door to the core, for the node, the command line and Python programs."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.errors import TagmemError, refusing_unknown_options, validating
from tagmem_ros.facts.log import Log
from tagmem_ros.facts.places import Places
from tagmem_ros.facts.records import Action, Declaration, Rule, Task
from tagmem_ros.facts.store import Store
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.queries import When
from tagmem_ros.models.vlm.client import VisionLanguageModel
from tagmem_ros.read.answers import (
    Answer,
    Effort,
    Explanation,
    FindRequest,
    Match,
    RecallRequest,
    Recollection,
)
from tagmem_ros.read.asker import Asker, Call
from tagmem_ros.read.briefing import Briefer
from tagmem_ros.read.census import census
from tagmem_ros.read.evidence import Evidence
from tagmem_ros.read.find import Finder
from tagmem_ros.read.inventory import history, inventory
from tagmem_ros.read.progress import Progress, progress
from tagmem_ros.read.reader import Briefing
from tagmem_ros.read.recall import Recaller
from tagmem_ros.read.search import Search
from tagmem_ros.read.thesaurus import Thesaurus
from tagmem_ros.settings import Settings
from tagmem_ros.vision.vision import Vision
from tagmem_ros.write.clock import Clock
from tagmem_ros.write.forget import ForgetRequest, Forgetter, Forgotten
from tagmem_ros.write.indexer import Indexer
from tagmem_ros.write.recorder import Recorder
from tagmem_ros.write.tagger import Tagger

__all__ = ["Action", "Memory", "Rule", "Settings", "Task"]


class Memory:
    """Facts go into a log, beliefs follow from them, and questions are put to the beliefs.

    Any thread may call any method. A mistake in a file, setting or request raises TagmemError.
    """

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
        places = NamedPlaces.load(Path(settings.places).expanduser()) if settings.places else places
        self.store = Store(Path(db or settings.db).expanduser(), readonly=readonly, create=create)
        self._depth = 0
        self._is_closed = False
        try:
            self.log = Log(self.store)
            self.vision = Vision(self.store, self.log, settings.vision)
            self.beliefs = Beliefs(self.store, self.log, self.vision)
            self.indexer = Indexer(self.store, self.log, self.beliefs, self.vision)
            if self.beliefs.is_outdated:
                self._update()
            self.clock = Clock(self.store, self.log, clock)
            self.recorder = Recorder(self.store, self.log, self.beliefs, self.clock, settings)
            if places and not readonly:
                self.set_places(places)
            self.thesaurus = Thesaurus(settings)
            self.vlm = VisionLanguageModel(settings.vlm, self.store.folder)
            self._search = Search(self.store, self.beliefs, self.vision)
            self._finder = Finder(
                self.log, self.beliefs, self._search, self.thesaurus, self.clock.now, self.indexer
            )
            self._recaller = Recaller(self.log, self.beliefs, self._search, self.clock.now, settings.recall)
            briefer = Briefer(self.log, self.beliefs, self._recaller, self.thesaurus, settings)
            self._asker = Asker(self.store, self.log, self.beliefs, self._finder, briefer, self.vlm)
            self.tagger = Tagger(self.store, self.log, self.beliefs, self.vlm, self.batch)
            self.tagger.start()
            self.indexer.start(settings.vision.cpu_share)
        except BaseException:
            self.store.close()
            raise

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Write many things in one transaction. Readers see them when it ends."""
        with self.store.writing():
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1
            if not self._depth:
                self.beliefs.settle()
                self.recorder.quota.enforce()

    def receive(self, topic: str, type_name: str, message: Any, received: float | None = None) -> None:
        """Take a ROS message, from rclpy or a bag. A malformed one is skipped, counted and logged."""
        with self.batch():
            self.recorder.receive(topic, type_name, message, received)

    def record(self, *actions: Action, frames: Sequence[str] = ()) -> list[int]:
        """Store actions, all or none, and give their entry ids. `frames` are those of their positions."""
        with self.batch():
            now = self.clock.read()
            stamped = [
                a if a.stamp or now is not None else a.model_copy(update={"stamp": time.time()})
                for a in actions
            ]
            return [
                self.recorder.action(a, now, frame)
                for a, frame in zip(stamped, frames or [""] * len(actions), strict=True)
            ]

    def set_places(self, places: Places) -> None:
        """Use these rooms and surfaces from now on. Older facts keep the names that they have."""
        places = NamedPlaces.of(places)
        if places != self.beliefs.whereabouts.places:
            with self.batch():
                self.log.append(places)
            self.beliefs.whereabouts.reload()

    @refusing_unknown_options
    def find(
        self,
        query: str,
        *,
        when: When | None = None,
        effort: Effort | None = None,
        timeout: float = 0.0,
        max_results: int = 0,
        max_age: float = 0.0,
        omit_images: bool = False,
    ) -> Answer:
        """Where something is, was or belongs. None and 0 leave a choice to the wording or the settings."""
        with validating("find"):
            request = FindRequest(
                query=query,
                when=when,
                effort=effort,
                timeout=timeout,
                max_results=max_results,
                max_age=max_age,
                omit_images=omit_images,
            )
        request = self._completed(request)
        call = Call(request.timeout)
        with self.store.reading():
            answer = self._finder.find(request)
        return self._asker.second_opinion(request, answer, call) if _is_open(request, answer) else answer

    @refusing_unknown_options
    def find_instantly(
        self,
        query: str,
        *,
        when: When | None = None,
        effort: Effort | None = None,
        timeout: float = 0.0,
        max_results: int = 0,
        max_age: float = 0.0,
        omit_images: bool = False,
    ) -> Answer | None:
        """The answer of `find`, if it needs no model and no long search."""
        with validating("find"):
            request = FindRequest(
                query=query,
                when=when,
                effort=effort,
                timeout=timeout,
                max_results=max_results,
                max_age=max_age,
                omit_images=omit_images,
            )
        request = self._completed(request)
        with self.store.reading():
            answer = self._finder.find_instantly(request)
        return None if answer is None or _is_open(request, answer) else answer

    @refusing_unknown_options
    def ask(
        self,
        question: str,
        *,
        timeout: float = 0.0,
        omit_images: bool = False,
        cancel: threading.Event | None = None,
        on_stage: Callable[[str], None] = lambda _: None,
    ) -> Explanation:
        """Put any question to the vision-language model.

        Setting `cancel` ends the call, and `on_stage` is told what is being done.
        """
        with validating("ask"):
            request = self._completed(FindRequest(query=question, timeout=timeout, omit_images=omit_images))
        return self._asker.ask(request, Call(request.timeout, cancel or threading.Event(), on_stage))

    @refusing_unknown_options
    def brief(
        self,
        query: str,
        *,
        when: When | None = None,
        effort: Effort | None = None,
        timeout: float = 0.0,
        max_results: int = 0,
        max_age: float = 0.0,
        omit_images: bool = False,
    ) -> Briefing:
        """What that model is given for a question. It needs no model."""
        with validating("brief"):
            request = FindRequest(
                query=query,
                when=when,
                effort=effort,
                timeout=timeout,
                max_results=max_results,
                max_age=max_age,
                omit_images=omit_images,
            )
        request = self._completed(request)
        return self._asker.brief(request)

    @refusing_unknown_options
    def recall(
        self,
        query: str = "",
        *,
        tags: Sequence[str] = (),
        since: float = 0.0,
        until: float = 0.0,
        max_texts: int = 0,
        max_images: int = 0,
        omit_images: bool = False,
    ) -> Recollection:
        """What the memory holds about something. 0 leaves a time open, and a budget to the settings."""
        with validating("recall"):
            request = RecallRequest(
                query=query,
                tags=tags,
                since=since,
                until=until,
                max_texts=max_texts,
                max_images=max_images,
                omit_images=omit_images,
            )
        with self.store.reading():
            return self._recaller.recall(request, self.thesaurus.meant)

    def inventory(self) -> list[Match]:
        """The latest things that were reported or seen, for a picture of the whole."""
        with self.store.reading():
            return inventory(self._search, Evidence(self.log, self.beliefs))

    def history(self, match: Match) -> list[tuple[str, Match]]:
        """The latest hops of a match's object, oldest first, each as its verb and a match."""
        with self.store.reading():
            return history(self._search, Evidence(self.log, self.beliefs), match)

    def progress(self, query: str = "") -> Progress:
        """The tasks that were asked for, and what is left of each."""
        with validating("progress"):
            query = RecallRequest(query=query).query
        with self.store.reading():
            expiry = self.settings.tasks.expiry
            return progress(
                self.beliefs.tasks.progress(self.clock.now(), expiry, self.thesaurus.meant), query
            )

    def declare(
        self, *, tasks: Sequence[Task] = (), rules: Sequence[Rule] = (), cancel: Sequence[str] = ()
    ) -> tuple[list[str], list[str]]:
        """State or cancel tasks and rules, with no parsing. Gives the ids of the tasks, and of the rules."""
        with validating("declare"):
            declaration = Declaration(tasks=tuple(tasks), rules=tuple(rules), cancel=tuple(cancel))
        with self.batch():
            return self.recorder.declare(declaration)

    @refusing_unknown_options
    def forget(
        self,
        *,
        since: float = 0.0,
        until: float = 0.0,
        room: str = "",
        object: str = "",
        dry_run: bool = False,
    ) -> Forgotten:
        """Remove for good what meets all the conditions given. A time of 0 leaves that end open."""
        with validating("forget"):
            request = ForgetRequest(since=since, until=until, room=room, object=object, dry_run=dry_run)
        forgetter = Forgetter(self.store, self.log, self.beliefs, self._search.snapshots)
        if request.dry_run:
            with self.store.reading():
                return forgetter.count(forgetter.select(request))
        with self.batch():
            self.recorder.finish()
            facts = forgetter.select(request)
            forgotten = forgetter.count(facts)
            forgetter.remove(facts)
        self._search.nearest.drop()
        self.store.scrub()
        return forgotten

    def flush(self) -> None:
        """End the open chunk, and put everything received on disk."""
        with self.batch():
            self.recorder.finish()
        self.store.sync()

    @property
    def pending(self) -> int:
        """Model work not yet done."""
        return self.indexer.pending() + self.tagger.pending

    def catch_up(self, timeout: float | None = None, progress: Callable[[int], None] | None = None) -> bool:
        """Wait for the models to do their work. False if they cannot, or not in time."""
        started = time.monotonic()
        tick = (lambda: progress(self.pending)) if progress else lambda: None
        is_indexed = self.indexer.catch_up(timeout, tick)
        return self.tagger.catch_up(timeout and timeout - (time.monotonic() - started), tick) and is_indexed

    def reindex(self) -> None:
        """Derive all beliefs from the log again."""
        with self.store.writing():
            self.beliefs.whereabouts.reload()
            self.indexer.locate_again()
            self.beliefs.rebuild()

    def status(self) -> dict[str, Any]:
        with self.store.reading():
            return {
                "db": str(self.store.folder),
                **census(self.log, self.beliefs.entries),
                "pending": self.pending,
                "vision": self.indexer.problem
                or self._search.problem
                or ("on" if self.vision.enabled else "off"),
                **self.tagger.status(),
                "newest": self.log.newest(),
                "map_id": self.beliefs.whereabouts.places.map,
                "bytes": self.store.size,
            }

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        self._asker.close()
        self.tagger.close()
        self.indexer.close()
        try:
            if not self.store.readonly:
                self.flush()
        finally:
            self.store.close()

    def __enter__(self) -> "Memory":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _update(self) -> None:
        """Derive the beliefs of a store that is new, or that another version wrote."""
        with self.store.updating():
            self.beliefs.rebuild()
            with suppress(TagmemError):  # a reader has no thread to do this later
                while self.store.readonly and self.indexer.read_name():
                    pass

    def _completed(self, request: FindRequest) -> FindRequest:
        """With the settings' choices where it makes none."""
        default = self.settings.find
        choices = {"effort": request.effort or default.effort, "timeout": request.timeout or default.timeout}
        return request.model_copy(update=choices)


def _is_open(request: FindRequest, answer: Answer) -> bool:
    """Whether the model is to be asked."""
    return request.effort == "model" and answer.status != "found"
