"""What the reader said, as matches and as an answer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.english import sentence, spoken
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.wording import credit, where
from tagmem_ros.objects import belief
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.place import Place
from tagmem_ros.queries import Item, Query
from tagmem_ros.query.answers import Answer, FindRequest, Match, status_of
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Snapshot
from tagmem_ros.vlm.reader import Briefing, Located, Reading

Part = tuple[Item, Answer]
"""One item of a query, and the memory's own answer for it."""


class Verdicts:
    """The reader tells what the pictures show, in place of the models that saw them before it.

    Whether that still holds is the belief's to say. Call it inside `Store.reading`.
    """

    def __init__(self, log: Log, beliefs: Beliefs) -> None:
        self._log, self._beliefs, self._evidence = log, beliefs, Evidence(log, beliefs)

    def could_improve(self, found: Answer, query: Query, briefing: Briefing, now: float) -> bool:
        """Not with nothing to look at, nor if the only doubt is the age of the last sighting."""
        if query.when == "belongs":
            return bool(briefing.exhibits or briefing.entries)
        newest = max((match.stamp for _, match in briefing.close_ups), default=0.0)
        doubted = [match for match in found.matches if match.confidence < PARAMETERS.found]
        is_only_old = (
            match.stamp >= newest and match.confidence >= PARAMETERS.found * _stayed(match.stamp, now)
            for match in doubted
        )
        return bool(briefing.exhibits) and not (doubted and query.is_of_now and all(is_only_old))

    def answer(
        self,
        request: FindRequest,
        query: Query,
        parts: Sequence[Part],
        reading: Reading,
        briefing: Briefing,
        now: float,
    ) -> Answer:
        """What the memory was sure of is neither overruled nor given twice."""
        said, is_whole = list(reading.objects), True
        matches: list[Match] = []
        others: list[Match] = []
        told = []
        for item, found in parts:
            count = None if item.wants_all() else max(item.count or 0, len(found.matches))
            own = [each for each in said if _is_same(each.object, item.name)] or said * (len(parts) == 1)
            said = [each for each in said if not any(each is one for one in own[:count])]
            known = [*found.matches, *found.alternatives]
            read = [self.match(each, briefing, known, now * query.is_of_now) for each in own]
            read = [match for match in read if not (query.is_of_now and self._was_missed(match))]
            chosen = found.matches if found.status == "found" else _revised(found, read, briefing)[:count]
            is_whole = is_whole and len(chosen) >= (1 if count is None else item.count or 1)
            told += [found.message] if chosen == found.matches else self._worded(item, chosen)
            taken = {match.place.key for match in chosen}
            left = max(1 - max((match.confidence for match in chosen), default=PARAMETERS.found), 0)
            for match in (each for each in known if any(each.place) and each.place.key not in taken):
                is_read = chosen != found.matches
                others.append(replace(match, confidence=min(match.confidence, left)) if is_read else match)
            is_gap = not chosen and query.when == "belongs" and len(parts) > 1  # a list keeps its order
            matches += [Match(object=item.name, confidence=0, source="model", stamp=0)] if is_gap else chosen
        reasons = reading.reasoning and f"The model says: {' '.join(reading.reasoning.split())}"
        return Answer(
            status_of([match for match in matches if match.confidence], is_whole=is_whole),
            " ".join(filter(None, [*told, reasons])),
            self._evidence.illustrated(matches[: request.max_results or None], request),
            self._evidence.illustrated(others[: request.spare], request),
            parts[0][1].pending,
        )

    def match(self, said: Located, briefing: Briefing, known: Sequence[Match], now: float) -> Match:
        """With the memory's instance, box and position for it. If `now` is 0, age does not count."""
        place, pictured = Place(said.room, said.surface), self._pictured(said)
        agreed = [
            e
            for e in known
            if e.confidence >= PARAMETERS.guess and e.place.agrees_with(place) and any(e.place)
        ]
        match = dict(briefing.close_ups).get(said.close_up) or next(iter(agreed), pictured)
        is_disputed = not (match.is_name_doubtful or match.place.agrees_with(place))
        if not (match.position and is_disputed):  # geometry knows a place better than the reader does
            room, surface, _ = place.filled_from(match.place)
            is_as_named = (room, surface) == match.place[:2] and match is not pictured
            sureness = max(said.probability, match.place_confidence * is_as_named)
            match = replace(match, room=room, surface=surface, place_confidence=sureness)
        is_backed = (match.image_id or agreed) and not is_disputed
        chance = min(said.probability, 1.0 if is_backed else PARAMETERS.hedge)
        stamp = max(match.stamp, pictured.stamp)
        return replace(
            match, stamp=stamp, confidence=chance * (_stayed(stamp, now) if now and stamp else 1.0)
        )

    def _was_missed(self, match: Match) -> bool:
        misses = self._beliefs.looks.misses([name_key(match.object), match.instance], (match.stamp, 0))
        return any(miss.covers(match.place) for miss in misses)

    def _pictured(self, said: Located) -> Match:
        maps, place = self._beliefs.maps, Place(said.room, said.surface)
        match = replace(self._evidence.destination(place), object=said.object, source="model", image_id=0)
        for view in self._beliefs.entries.get([said.picture]):
            match = replace(match, stamp=view.stamp, image_id=view.id, entries=(view.id,), robot=view.robot)
            snapshot, map_id = self._log.get(Snapshot, view.id), maps.places_for(view.id).map
            if map_id != maps.today.name:
                match = replace(match, map_id=map_id, viewpoint=None, position=None, position_radius=0.0)
            elif snapshot and not match.viewpoint and place.agrees_with(Place(view.room)):
                match = replace(match, viewpoint=maps.today.alignment.pose_out(snapshot.pose))
        return match

    def _worded(self, item: Item, matches: Sequence[Match]) -> list[str]:
        map_id = self._beliefs.maps.places.map
        told = [f"{sentence(spoken(m.object))}: {where(m.place)}{credit(m, None, map_id)}." for m in matches]
        return told or [f"The model finds no {item.name or 'such thing'} in the pictures."]


def _stayed(stamp: float, now: float) -> float:
    """The chance that a thing is still where it was once seen."""
    history = belief.History(np.array([stamp]), np.zeros(1, np.intp), np.zeros(1, bool), 0, [])
    return float(belief.where(history, now)[0])


def _revised(found: Answer, read: Sequence[Match], briefing: Briefing) -> tuple[Match, ...]:
    """A guess stands only while the reader has none, and has not turned down its picture."""
    shown = {exhibit.id for exhibit in briefing.exhibits}
    kept = [
        match
        for match in found.matches
        if match.confidence >= PARAMETERS.found
        or not (read or (match.source != "action" and match.image_id in shown and match.instance))
    ]
    fresh = list(read)
    for match in kept:
        if same := [each for each in fresh if each.place.key[:2] == match.place.key[:2]]:
            fresh.remove(same[0])
    return (*kept, *fresh)


def _is_same(name: str, other: str) -> bool:
    """The reader may say "red mug" for the question's "mug"."""
    mine, theirs = (" " + " ".join(map(name_key, plain(each).split())) for each in (name, other))
    return mine.endswith(theirs) or theirs.endswith(mine)
