"""Putting a question to the reader: recall, translate if need be, brief, and read."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.query.answers import Answer, Explanation, FindRequest, Match, Picture
from tagmem_ros.query.find import Finder
from tagmem_ros.store.database import Store
from tagmem_ros.store.log import Log
from tagmem_ros.vlm.briefing import Briefer
from tagmem_ros.vlm.client import VisionLanguageModel
from tagmem_ros.vlm.provider import ModelError
from tagmem_ros.vlm.reader import Briefing, Reading, read
from tagmem_ros.vlm.readings import Readings
from tagmem_ros.vlm.translator import translate

_ASKED = {
    "now": "where it is now",
    "previous": "where it was before its last move",
    "original": "where it was first",
    "belongs": "where it belongs",
}


@dataclass(frozen=True)
class Call:
    """One question under way. Setting `cancel` ends it, and `on_stage` is told what is being done."""

    timeout: float
    cancel: threading.Event = field(default_factory=threading.Event)
    on_stage: Callable[[str], None] = lambda _: None
    started: float = field(default_factory=time.monotonic)

    @property
    def left(self) -> float:
        return max(self.started + self.timeout - time.monotonic(), 1e-3)


class Consultant:
    """The store is read before and after a model call, never during one."""

    def __init__(
        self,
        store: Store,
        log: Log,
        beliefs: Beliefs,
        finder: Finder,
        briefer: Briefer,
        model: VisionLanguageModel,
    ) -> None:
        self._store, self._log, self._beliefs, self._briefer = store, log, beliefs, briefer
        self._finder, self._model, self._readings = finder, model, Readings(log, beliefs)
        self._under_way: set[threading.Event] = set()

    def brief(self, request: FindRequest) -> Briefing:
        """What the reader would be given, short of a translation."""
        since = request.since(self._finder.now())
        with self._store.reading():
            recalled = self._briefer.recall(request, since)
            return self._briefer.brief(request, since, recalled, self._leads(request))

    def second_opinion(self, request: FindRequest, found: Answer, call: Call) -> Answer:
        """The reader fills in what `found` is unsure of. If it cannot, `found` stands and says why."""
        try:
            reading, _, matches = self._read(request, found, call)
        except (ModelError, CancelledError) as error:
            cause = str(error) or "the memory is closing"
            return replace(found, message=f"{found.message} This is without the model: {cause}.")
        return self._readings.merged(request, found, reading, matches)

    def ask(self, request: FindRequest, call: Call) -> Explanation:
        """Raises ModelError, or CancelledError."""
        self._model.require()
        call.on_stage("searching the memory")
        reading, briefing, matches = self._read(request, self._leads(request), call)
        cited = [briefing.exhibits[each.picture - 1].id for each in reading.objects if each.picture]
        ids = dict.fromkeys([*briefing.entries, *(cited or (exhibit.id for exhibit in briefing.exhibits))])
        evidence = [
            Picture(entry, None if request.omit_images else self._log.image(entry.id))
            for entry in self._beliefs.entries.get(ids)
        ]
        return Explanation(reading.answer, reading.reasoning, tuple(matches), tuple(evidence))

    def close(self) -> None:
        for cancel in list(self._under_way):
            cancel.set()

    def _read(self, request: FindRequest, found: Answer, call: Call) -> tuple[Reading, Briefing, list[Match]]:
        self._model.require()
        self._under_way.add(call.cancel)
        try:
            briefing, leads = self._prepared(request, found, call)
            call.on_stage(f"reading {len(briefing.entries)} notes and {len(briefing.exhibits)} pictures")
            question = f"{request.query} (Tell {_ASKED[request.when]}.)" if request.when else request.query
            reading = read(self._model, question, briefing, call.left, call.cancel)
            with self._store.reading():
                return reading, briefing, self._readings.matches(request, reading, briefing, leads)
        finally:
            self._under_way.discard(call.cancel)

    def _prepared(self, request: FindRequest, found: Answer, call: Call) -> tuple[Briefing, Answer]:
        """The briefing, and the answer without a model to the question as it was understood."""
        since = request.since(self._finder.now())
        with self._store.reading():
            recalled = self._briefer.recall(request, since)
            names = [] if recalled.matched else self._beliefs.vocabulary.names("obj")
        if names:
            call.on_stage("putting the question into the memory's words")
            meant = translate(self._model, request.query, names, call.left, call.cancel)
            request = request.model_copy(update={"query": meant.english or request.query})
            with self._store.reading():
                recalled = self._briefer.recall(request, since, meant.names)
        if names or request.max_results:
            found = self._leads(request)
        with self._store.reading():
            return self._briefer.brief(request, since, recalled, found), found

    def _leads(self, request: FindRequest) -> Answer:
        """The answer without a model, with all its alternatives."""
        wider = request.model_copy(update={"effort": "vision", "max_results": 0, "omit_images": True})
        with self._store.reading():
            return self._finder.find(wider)
