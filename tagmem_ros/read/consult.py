"""Putting a question to the reader, and turning what it says into matches."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.hops import Place
from tagmem_ros.facts.log import Log
from tagmem_ros.facts.records import Snapshot
from tagmem_ros.facts.store import Store
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.queries import parse_query
from tagmem_ros.models.vlm.client import VisionLanguageModel
from tagmem_ros.models.vlm.provider import ModelError
from tagmem_ros.read.answers import ALTERNATIVES, Answer, Explanation, FindRequest, Match, Picture
from tagmem_ros.read.briefing import Briefer
from tagmem_ros.read.evidence import Evidence
from tagmem_ros.read.find import Finder
from tagmem_ros.read.reader import Briefing, Located, Reader, Reading
from tagmem_ros.read.tracked import SURE
from tagmem_ros.read.translator import translate

BACKED = 0.75  # the confidence of a sure reading that names a picture, or that the memory agrees with
UNBACKED = 0.4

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
        self._finder, self._model, self._evidence = finder, model, Evidence(log, beliefs)
        self._under_way: set[threading.Event] = set()

    def brief(self, request: FindRequest) -> Briefing:
        """What the reader would be given, short of a translation."""
        since = self._finder.since(request)
        with self._store.reading():
            recalled = self._briefer.recall(request, since)
            return self._briefer.brief(request, since, recalled, self._leads(request))

    def second_opinion(self, request: FindRequest, found: Answer, call: Call) -> Answer:
        """The reader fills in what `found` is unsure of. If it cannot, `found` stands and says why."""
        try:
            reading, _, read = self._read(request, found, call)
        except (ModelError, CancelledError) as error:
            cause = str(error) or "the memory is closing"
            return replace(found, message=f"{found.message} This is without the model: {cause}.")
        settled = [match for match in found.matches if match.confidence >= SURE]
        fresh = self._still_wanted(request, settled, read)
        reasons = f" The model says: {' '.join(reading.reasoning.split())}" if reading.reasoning else ""
        if not fresh:
            return replace(found, message=f"{found.message} The model found nothing more.{reasons}")
        matches = (settled + fresh)[: request.max_results or None]
        taken = {_key(match) for match in matches}
        others = [
            match
            for match in found.matches + found.alternatives
            if any(match.place) and _key(match) not in taken
        ]
        is_whole = len(settled + fresh) >= (self._count(request) or 0)
        return Answer(
            "found" if is_whole and all(match.confidence >= SURE for match in matches) else "unsure",
            " ".join(f"{plain(match.object).capitalize()}: {match.place}." for match in matches) + reasons,
            tuple(matches),
            tuple(others[: request.max_results or ALTERNATIVES]),
            found.pending,
        )

    def ask(self, request: FindRequest, call: Call) -> Explanation:
        """Raises ModelError, or CancelledError."""
        self._model.require()
        call.on_stage("searching the memory")
        reading, briefing, matches = self._read(request, self._leads(request), call)
        cited = [located.image_id for located in reading.objects if located.image_id]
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
            reading = Reader(self._model).answer(question, briefing, timeout=call.left, cancel=call.cancel)
            return reading, briefing, self._matches(request, reading, leads)
        finally:
            self._under_way.discard(call.cancel)

    def _prepared(self, request: FindRequest, found: Answer, call: Call) -> tuple[Briefing, Answer]:
        """The briefing, and the answer without a model to the question as it was understood."""
        since = self._finder.since(request)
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

    def _count(self, request: FindRequest) -> int | None:
        """How many things are asked for, if the query says."""
        items = parse_query(request.query, self._beliefs.vocabulary.is_name).items
        is_open = not items or any(item.wants_all() for item in items)
        return None if is_open else sum(item.count or 0 for item in items)

    def _still_wanted(self, request: FindRequest, settled: list[Match], read: list[Match]) -> list[Match]:
        """What the memory was sure of is neither overruled nor given twice."""
        read = list(read)
        for match in settled:
            same = [other for other in read if _is_same(other.object, match.object)]
            if same:
                read.remove(max(same, key=lambda other: other.place.agrees_with(match.place)))
        asked = parse_query(request.query, self._beliefs.vocabulary.is_name).items
        read.sort(key=lambda match: not any(_is_same(match.object, item.name) for item in asked))
        count = self._count(request)
        return read if count is None else read[: max(count - len(settled), 0)]

    def _matches(self, request: FindRequest, reading: Reading, found: Answer) -> list[Match]:
        known = [match for match in found.matches + found.alternatives if any(match.place)]
        matches = []
        with self._store.reading():
            for located in reading.objects:
                match = self._match(located)
                same = [
                    m for m in known if _is_same(m.object, match.object) and _key(m)[1:] == _key(match)[1:]
                ]
                if same:  # it may know the instance, the box and the very position
                    known.remove(match := same[0])
                is_backed = reading.is_sure and bool(same or match.image_id)
                confidence = max(match.confidence, BACKED if is_backed else UNBACKED)
                image = None if request.omit_images else self._log.image(match.image_id)
                matches.append(replace(match, confidence=confidence, image=image))
        return matches

    def _match(self, located: Located) -> Match:
        whereabouts = self._beliefs.whereabouts
        match = Match(
            object=located.object,
            room=located.room,
            surface=located.surface,
            confidence=0.0,
            source="model",
            stamp=0.0,
            map_id=whereabouts.places.map,
        )
        for view in self._beliefs.entries.get([located.image_id or 0]):
            snapshot = self._log.get(Snapshot, view.id)
            map_id = whereabouts.places_for(view.id).map
            is_there = snapshot and map_id == match.map_id and match.place.agrees_with(Place(view.room))
            match = replace(
                match,
                room=match.room or view.room,
                stamp=view.stamp,
                image_id=view.id,
                entries=(view.id,),
                viewpoint=snapshot.pose if snapshot and is_there else None,
                map_id=map_id,
            )
        if match.map_id == whereabouts.places.map:
            position, radius = self._evidence.position_of(match.place)
            match = replace(match, position=position, position_radius=radius)
        return match


def _key(match: Match) -> tuple[str, ...]:
    return name_key(match.object), *match.place.key[:2]


def _is_same(name: str, other: str) -> bool:
    """The reader may say "red mug" for the memory's "mug"."""
    mine, theirs = plain(name), plain(other)
    return (
        name_key(name) == name_key(other) or f" {mine}".endswith(f" {theirs}") or theirs.endswith(f" {mine}")
    )
