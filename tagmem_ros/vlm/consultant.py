"""Putting a question to the model: first for what its words mean, then for what the pictures show."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.files import Strict
from tagmem_ros.queries import MAX_ITEMS, Item
from tagmem_ros.query.answers import Answer, Explanation, FindRequest, Picture
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.query.find import Finder
from tagmem_ros.sensors.privacy import Privacy
from tagmem_ros.store.database import Store
from tagmem_ros.store.log import Log
from tagmem_ros.store.readings import Readings
from tagmem_ros.store.records import Declaration
from tagmem_ros.vlm import interpreter
from tagmem_ros.vlm.briefing import Briefer
from tagmem_ros.vlm.client import Form, VisionLanguageModel
from tagmem_ros.vlm.interpreter import Interpretation
from tagmem_ros.vlm.provider import BadReplyError, ModelError
from tagmem_ros.vlm.reader import Briefing, Reading, read
from tagmem_ros.vlm.verdicts import Ballot, Part, Verdicts
from tagmem_ros.vlm.writer import trust_in_model

F = TypeVar("F", bound=Form)

_ASKED = {
    "now": "where it is now",
    "previous": "where it was before its last move",
    "original": "where it was first",
    "belongs": "where it belongs",
    "usual": "where it usually is",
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


class Kept(Strict):
    """A model's reply, on its way into the store."""

    question: str
    evidence: tuple[int, ...]  # the facts that the model was shown
    up_to: int  # the last fact that there was
    text: str
    ballots: tuple[Ballot, ...]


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
        privacy: Privacy,
        batch: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._store, self._log, self._beliefs, self._briefer = store, log, beliefs, briefer
        self._finder, self._model, self._privacy, self._batch = finder, model, privacy, batch
        self._readings = Readings(store)
        self._under_way: set[threading.Event] = set()
        #: Is given each reply as the JSON of a Kept. A memory that only reads may hand them to the writer.
        self.keeper: Callable[[str], object] = self.keep

    def brief(self, request: FindRequest) -> Briefing:
        with self._store.reading():
            return self._briefing(request, self._parts(request))

    def second_opinion(self, request: FindRequest, found: Answer, call: Call) -> Answer:
        """If the model fails, the memory's own answer stands and says why."""
        try:
            self._model.require()
            meant = self.interpreted(request, call, is_unknown=found.status == "not_found")
            with self._store.reading():
                found = found if meant is request else self._finder.find(meant)
            return (
                self._reconsidered(meant, found, call) if found.status in ("unsure", "not_found") else found
            )
        except (ModelError, CancelledError) as error:
            cause = str(error) or "the memory is closing"
            return replace(found, message=f"{found.message} This is without the model: {cause}.")

    def interpreted(self, request: FindRequest, call: Call, *, is_unknown: bool = False) -> FindRequest:
        """With the model's Query, if English has not followed the sentence or its things are unknown.

        Raises ModelError or CancelledError, but a bad reply only leaves the request as it is.
        """
        with self._store.reading():
            query, vocabulary = self._finder.query(request), self._beliefs.vocabulary
            is_unknown = is_unknown and not (
                query.items and all(vocabulary.is_name(e.name) for e in query.items)
            )
            if not (query.text and (query.asks == "other" or query.unread or is_unknown)):
                return request
            names = vocabulary.names("obj") + vocabulary.names("track")
            prompt, now = interpreter.prompt(query.text, names, self._briefer.places()), self._finder.now()

        def ask() -> Interpretation:
            with self._calling(call, "putting the question into the memory's words"):
                return self._model.ask(prompt, Interpretation, timeout=call.left, cancel=call.cancel).form

        with suppress(BadReplyError):
            meant = self._once(prompt, Briefing(), Interpretation, ask).query(query.text, now)
            if meant.items or meant.asks != "where" or not meant.is_plain:
                return request.model_copy(update={"asked": meant})
        return request

    def ask(self, request: FindRequest, call: Call) -> Explanation:
        """Raises ModelError, or CancelledError."""
        call.on_stage("searching the memory")
        briefing = self.brief(request)
        # The model's sentence may tell how long ago something was, so it holds for this briefing alone.
        given = briefing.places, briefing.text, [each[:2] for each in briefing.exhibits]
        reading = self._once(
            (request.query, request.when, given),
            briefing,
            Reading,
            lambda: self._read(request, briefing, call),
        )
        with self._store.reading():
            matches = map(self._verdicts(request, briefing).match, reading.objects)
            cited = [each.picture for each in reading.objects if each.picture]
            ids = dict.fromkeys([*briefing.entries, *(cited or (each.id for each in briefing.exhibits))])
            evidence = tuple(
                Picture(entry, None if request.omit_images else self._log.image(entry.id))
                for entry in self._beliefs.entries.get(ids)
            )
            shown = Evidence(self._log, self._beliefs).illustrated(matches, request)
        return Explanation(reading.answer, reading.reasoning, shown, evidence)

    def keep(self, reply: str) -> None:
        """What was forgotten while the model looked at it must not come back in words."""
        kept, notes = Kept.model_validate_json(reply), self._beliefs.notes
        with self._batch():
            facts = [self._log.any(id) for id in kept.evidence]
            if all(facts) and not self._privacy.is_paused:
                oldest = min((fact.stamp for fact in facts if fact), default=self._finder.now())
                self._readings.put(kept.question, kept.up_to, oldest, kept.text)
                for snapshot, vote, room in kept.ballots:
                    self._beliefs.note(snapshot, notes.of(snapshot).amended([vote], room, vote.chance))

    def close(self) -> None:
        for cancel in list(self._under_way):
            cancel.set()

    def _reconsidered(self, request: FindRequest, found: Answer, call: Call) -> Answer:
        with self._store.reading():
            query, parts, now = self._finder.query(request), self._parts(request), self._finder.now()
            briefing = self._briefing(request, parts)
            verdicts, declared = self._verdicts(request, briefing), self._log.newest(kinds=[Declaration])
            if not any(verdicts.could_improve(part.found, now) for part in parts):
                return found
        asked = query if query.unread else replace(query, text="")  # in any words
        reading = self._once(
            (asked, request.since(now), briefing.places, declared),
            briefing,
            Reading,
            lambda: self._read(request, briefing, call),
            lambda reading: verdicts.ballots(parts, reading),
        )
        with self._store.reading():
            return verdicts.answer(request, parts, reading, now)

    def _parts(self, request: FindRequest) -> list[Part]:
        """Each item's answer without a model, with all its alternatives."""
        query = self._finder.query(request)
        counted = [
            replace(each, count=each.count and each.count * n) for each, n in Counter(query.items).items()
        ]
        parts = []
        for item in (query.items if query.when == "belongs" else counted)[:MAX_ITEMS] or [Item("", None)]:
            asked = replace(query, items=(item,) if item.name else ())
            alone = {"asked": asked, "effort": "vision", "max_results": 0, "omit_images": True}
            parts.append(Part(item, self._finder.find(request.model_copy(update=alone))))
        return parts

    def _verdicts(self, request: FindRequest, briefing: Briefing) -> Verdicts:
        query, trust = self._finder.query(request), trust_in_model(self._store)
        return Verdicts(self._log, self._beliefs, query, briefing, trust)

    def _briefing(self, request: FindRequest, parts: list[Part]) -> Briefing:
        matches = [match for part in parts for match in part.found.matches]
        return self._briefer.brief(self._finder.query(request), request.since(self._finder.now()), matches)

    def _read(self, request: FindRequest, briefing: Briefing, call: Call) -> Reading:
        question = f"{request.query} (Tell {_ASKED[request.when]}.)" if request.when else request.query
        with self._calling(
            call, f"reading {len(briefing.entries)} notes and {len(briefing.exhibits)} pictures"
        ):
            return read(self._model, question, briefing, call.left, call.cancel)

    def _once(
        self,
        question: object,
        briefing: Briefing,
        form: type[F],
        ask: Callable[[], F],
        ballots: Callable[[F], Iterable[Ballot]] = lambda _: (),
    ) -> F:
        """The reply that was kept for the same model and question, unless the briefing has a newer fact."""
        key = repr((self._model.settings.model_name, question))
        evidence = (*briefing.entries, *(each.id for each in briefing.exhibits))
        with self._store.reading():
            text, up_to = self._readings.get(key, max(evidence, default=0)), self._log.last_id()
        if text:
            return form.model_validate_json(text)
        reply = ask()
        with self._store.reading():
            cast = tuple(ballots(reply))
        kept = Kept(question=key, evidence=evidence, up_to=up_to, text=reply.model_dump_json(), ballots=cast)
        with suppress(TagmemError):  # the store cannot be written, and the answer stands all the same
            self.keeper(kept.model_dump_json())
        return reply

    @contextmanager
    def _calling(self, call: Call, stage: str) -> Iterator[None]:
        call.on_stage(stage)
        self._under_way.add(call.cancel)
        try:
            yield
        finally:
            self._under_way.discard(call.cancel)
