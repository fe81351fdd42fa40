"""What the reader said, as matches and as part of an answer."""

from collections.abc import Sequence
from dataclasses import replace

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.english import sentence, spoken
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.queries import parse_query
from tagmem_ros.language.wording import credit, where
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.place import Place
from tagmem_ros.queries import Item
from tagmem_ros.query.answers import ALTERNATIVES, Answer, FindRequest, Match, status_of
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Snapshot
from tagmem_ros.vlm.reader import Briefing, Located, Reading


class Readings:
    def __init__(self, log: Log, beliefs: Beliefs) -> None:
        self._log, self._beliefs, self._evidence = log, beliefs, Evidence(log, beliefs)

    def matches(
        self, request: FindRequest, reading: Reading, briefing: Briefing, found: Answer
    ) -> list[Match]:
        """One for each object that the reader located. Call it inside `Store.reading`."""
        known = [match for match in found.matches + found.alternatives if any(match.place)]
        matches = []
        for located in reading.objects:
            match = self._match(located, briefing.exhibits[located.picture - 1].id if located.picture else 0)
            same = [m for m in known if _is_same(m.object, match.object) and _key(m)[1:] == _key(match)[1:]]
            if same:  # it may know the instance, the box and the very position
                known.remove(match := same[0])
            confidence = min(located.probability, 1.0 if same or match.image_id else PARAMETERS.hedge)
            matches.append(replace(match, confidence=confidence))
        return list(self._evidence.illustrated(matches, request))

    def merged(self, request: FindRequest, found: Answer, reading: Reading, read: list[Match]) -> Answer:
        """`found`, with what it is unsure of filled in from the reading's matches."""
        query = request.asked or parse_query(request.query, self._beliefs.vocabulary.is_name)
        items = query.items
        settled = [match for match in found.matches if status_of([match]) == "found"]
        fresh = _still_wanted(items, settled, read)
        is_open = query.asks == "other"  # then the model's words are the answer, and its objects the evidence
        reasons = f" The model says: {' '.join(reading.reasoning.split())}" if reading.reasoning else ""
        if is_open and reading.answer:
            message = f"The model answers: {' '.join(reading.answer.split())}{reasons}"
            shown = tuple(
                replace(match, confidence=PARAMETERS.hedge) for match in read[: request.max_results or None]
            )
            return Answer(status_of(shown, is_whole=False), message, shown, (), found.pending)
        if not fresh:
            return replace(found, message=f"{found.message} The model found nothing more.{reasons}")
        matches = (settled + fresh)[: request.max_results or None]
        taken = {_key(match) for match in matches}
        others = [
            match
            for match in found.matches + found.alternatives
            if any(match.place) and _key(match) not in taken
        ]
        is_whole = len(settled + fresh) >= (_count(items) or 0)
        map_id = self._beliefs.maps.places.map
        told = (f"{sentence(spoken(m.object))}: {where(m.place)}{credit(m, None, map_id)}." for m in matches)
        return Answer(
            status_of(matches, is_whole=is_whole),
            " ".join(told) + reasons,
            tuple(matches),
            tuple(others[: request.max_results or ALTERNATIVES]),
            found.pending,
        )

    def _match(self, located: Located, image_id: int) -> Match:
        maps = self._beliefs.maps
        match = Match(
            object=located.object,
            room=located.room,
            surface=located.surface,
            confidence=0.0,
            source="model",
            stamp=0.0,
            map_id=maps.places.map,
        )
        for view in self._beliefs.entries.get([image_id]):
            snapshot = self._log.get(Snapshot, view.id)
            map_id = maps.places_for(view.id).map
            is_there = snapshot and map_id == match.map_id and match.place.agrees_with(Place(view.room))
            match = replace(
                match,
                room=match.room or view.room,
                stamp=view.stamp,
                image_id=view.id,
                entries=(view.id,),
                robot=view.robot,
                viewpoint=maps.today.alignment.pose_out(snapshot.pose) if snapshot and is_there else None,
                map_id=map_id,
            )
        if match.map_id == maps.places.map:
            position, radius = self._evidence.position_of(match.place)
            match = replace(match, position=position, position_radius=radius)
        return match


def _count(items: Sequence[Item]) -> int | None:
    """How many things are asked for, if the query says."""
    is_open = not items or any(item.wants_all() for item in items)
    return None if is_open else sum(item.count or 0 for item in items)


def _still_wanted(items: Sequence[Item], settled: list[Match], read: list[Match]) -> list[Match]:
    """What the memory was sure of is neither overruled nor given twice."""
    read = list(read)
    for match in settled:
        same = [other for other in read if _is_same(other.object, match.object)]
        if same:
            read.remove(max(same, key=lambda other: other.place.agrees_with(match.place)))
    read.sort(key=lambda match: not any(_is_same(match.object, item.name) for item in items))
    count = _count(items)
    return read if count is None else read[: max(count - len(settled), 0)]


def _key(match: Match) -> tuple[str, ...]:
    return name_key(match.object), *match.place.key[:2]


def _is_same(name: str, other: str) -> bool:
    """The reader may say "red mug" for the memory's "mug"."""
    mine, theirs = plain(name), plain(other)
    return (
        name_key(name) == name_key(other) or f" {mine}".endswith(f" {theirs}") or theirs.endswith(f" {mine}")
    )
