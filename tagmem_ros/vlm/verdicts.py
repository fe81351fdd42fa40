"""What the reader said, as matches, as an answer, and as votes on the pictures that it read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.english import sentence, spoken
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.wording import credit, situation
from tagmem_ros.objects import belief
from tagmem_ros.objects.candidates import LIKELY
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.place import Place
from tagmem_ros.queries import Item, Query
from tagmem_ros.query.answers import Answer, FindRequest, Match, status_of
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.store.log import Log
from tagmem_ros.store.notes import Vote
from tagmem_ros.store.records import Snapshot
from tagmem_ros.vlm.reader import Briefing, Located, Reading


class Part(NamedTuple):
    """One item of a query, the memory's own answer for it, and what the reader said of it."""

    item: Item
    found: Answer
    said: Sequence[Located] = ()

    @property
    def wanted(self) -> int | None:
        return None if self.item.wants_all() else max(self.item.count or 0, len(self.found.matches))


class Ballot(NamedTuple):
    """The reader's vote on a picture, in place of the writer's."""

    snapshot: int
    vote: Vote
    room: str  # if the picture has none


class Verdicts:
    """The reader tells what the pictures show, in place of the models that saw them before it.

    Whether that still holds is the belief's to say. `trust` is what the model has earned as a writer.
    Call it inside `Store.reading`.
    """

    def __init__(self, log: Log, beliefs: Beliefs, query: Query, briefing: Briefing, trust: float) -> None:
        self._log, self._beliefs, self._evidence = log, beliefs, Evidence(log, beliefs)
        self._query, self._briefing, self._trust = query, briefing, trust
        self._boxed, self._shown = dict(briefing.close_ups), {each.id for each in briefing.exhibits}

    def could_improve(self, found: Answer, now: float) -> bool:
        """Not with nothing to look at, nor if the only doubt is the age of the last sighting."""
        query = self._query
        if found.status == "found" or query.asks in ("who", "when") or query.when == "usual" or query.within:
            return False
        if query.when == "belongs":
            return bool(self._shown or self._briefing.entries)
        newest = max((match.stamp for match in self._boxed.values()), default=0.0)
        doubted = [match for match in found.matches if match.confidence < PARAMETERS.found]
        is_only_old = (
            match.stamp >= newest and match.confidence >= PARAMETERS.found * _stayed(match.stamp, now)
            for match in doubted
        )
        return bool(self._shown) and not (doubted and query.is_of_now and all(is_only_old))

    def answer(self, request: FindRequest, parts: Sequence[Part], reading: Reading, now: float) -> Answer:
        matches: list[Match] = []
        others: list[Match] = []
        told, is_whole = [], True
        for part in _shared_out(parts, reading):
            item, found, _ = part
            chosen = self._revised(part, now)
            is_whole = is_whole and len(chosen) >= (item.count or 1)
            told += [found.message] if chosen == found.matches else self._worded(item, chosen)
            taken = {match.place.key for match in chosen}
            left = 1 - max((match.confidence for match in chosen), default=PARAMETERS.found)
            others += [
                replace(match, confidence=min(match.confidence, 1.0 if chosen == found.matches else left))
                for match in found.matches + found.alternatives
                if any(match.place) and match.place.key not in taken
            ]
            is_gap = not chosen and self._query.when == "belongs" and len(parts) > 1  # a list keeps its order
            matches += [Match(object=item.name, confidence=0, source="model", stamp=0)] if is_gap else chosen
        reasons = reading.reasoning and f"The model says: {' '.join(reading.reasoning.split())}"
        return Answer(
            status_of([match for match in matches if match.confidence], is_whole=is_whole),
            " ".join(filter(None, [*told, reasons])),
            self._evidence.illustrated(matches[: request.max_results or None], request),
            self._evidence.illustrated(others[: request.spare], request),
            parts[0].found.pending,
        )

    def match(self, said: Located, known: Sequence[Match] = ()) -> Match:
        """As it was then, with the instance, box and position that the memory has for it."""
        place, pictured = Place(said.room, said.surface), self._pictured(said)
        likely = (each for each in known if each.confidence >= PARAMETERS.guess and any(each.place))
        agreed = next((each for each in likely if each.place.agrees_with(place)), None)
        match = self._boxed.get(said.close_up) or agreed or pictured
        is_disputed = not (match.is_name_doubtful or match.place.agrees_with(place))
        if not (match.position and is_disputed):  # geometry knows a place better than the reader does
            room, surface, _ = place.filled_from(match.place)
            is_as_named = (room, surface) == match.place[:2] and match is not pictured
            sureness = max(said.probability, match.place_confidence * is_as_named)
            match = replace(match, room=room, surface=surface, place_confidence=sureness)
        is_backed = (match.image_id or agreed) and not is_disputed and self._trust >= LIKELY
        chance = min(said.probability, 1.0 if is_backed else PARAMETERS.hedge)
        return replace(match, stamp=max(match.stamp, pictured.stamp), confidence=chance)

    def ballots(self, parts: Sequence[Part], reading: Reading) -> Iterator[Ballot]:
        """For each thing that it saw in a picture."""
        for _, found, said in _shared_out(parts, reading):
            for each in said if found.status != "found" and self._query.when != "belongs" else ():
                match = self.match(each, found.matches + found.alternatives)
                if match.source != "action" and (chance := self._trust * match.confidence) >= LIKELY:
                    yield from self._ballot(each, match, chance)

    def _ballot(self, said: Located, match: Match, chance: float) -> Iterator[Ballot]:
        """A vote has no room of its own, so one that disputes its picture's room is not cast."""
        thing = self._beliefs.states.detections.get([said.close_up]).get(said.close_up)
        for view in self._beliefs.entries.get([thing.snapshot if thing else said.picture]):
            note, region = self._beliefs.notes.of(view.id), thing.region if thing else None
            same = (e for e in note.votes if e.verb != "pick" and e.name and _is_same(e.name, match.object))
            new = Vote(name=plain(match.object), chance=chance, region=region)
            old = next((each for each in same if region in (None, each.region)), new)
            if (thing and thing.position) or match.place.agrees_with(Place(view.room)):
                new = old.model_copy(update={"chance": chance, "surface": match.surface})
                yield Ballot(view.id, new, "" if view.room else match.room)

    def _revised(self, part: Part, now: float) -> tuple[Match, ...]:
        """What the memory was sure of stands, as does a guess that the reader has not seen or bettered."""
        found = part.found
        if found.status == "found":
            return found.matches
        read = [self.match(each, found.matches + found.alternatives) for each in part.said]
        if self._query.is_of_now:
            present = (each for each in read if not self._was_missed(each))
            read = [
                replace(each, confidence=each.confidence * _stayed(each.stamp or now, now))
                for each in present
            ]
        kept = [
            match
            for match in found.matches
            if match.confidence >= PARAMETERS.found
            or not (read or (match.source != "action" and match.image_id in self._shown and match.instance))
        ]
        for match in kept:
            if same := [each for each in read if each.place.key[:2] == match.place.key[:2]]:
                read.remove(same[0])
        return (*kept, *read)[: part.wanted]

    def _was_missed(self, match: Match) -> bool:
        misses = self._beliefs.looks.misses([name_key(match.object), match.instance], (match.stamp, 0))
        return any(miss.covers(match.place) for miss in misses)

    def _pictured(self, said: Located) -> Match:
        maps, place = self._beliefs.maps, Place(said.room, said.surface)
        match = self._evidence.destination(place).replace(object=said.object, source="model")
        match = self._evidence.shown_in(match, 0)
        for view in self._beliefs.entries.get([said.picture]):
            match = replace(match, stamp=view.stamp, entries=(view.id,), robot=view.robot)
            match = self._evidence.shown_in(match, view.id)
            snapshot, map_id = self._log.get(Snapshot, view.id), maps.places_for(view.id).map
            if map_id != maps.today.name:
                match = replace(match, map_id=map_id, viewpoint=None, position=None, position_radius=0.0)
            elif snapshot and not match.viewpoint and place.agrees_with(Place(view.room)):
                match = replace(match, viewpoint=maps.today.alignment.pose_out(snapshot.pose))
        return match

    def _worded(self, item: Item, matches: Sequence[Match]) -> list[str]:
        map_id = self._beliefs.maps.places.map
        told = [f"{sentence(spoken(m.object))}: {situation(m)}{credit(m, None, map_id)}." for m in matches]
        return told or [f"The model finds no {item.name or 'such thing'} in the pictures."]


def _stayed(stamp: float, now: float) -> float:
    """The chance that a thing is still where it was once seen."""
    return belief.Filter([belief.Sighting(stamp)]).where(now)[0]


def _shared_out(parts: Sequence[Part], reading: Reading) -> Iterator[Part]:
    """By their names, unless there is only one item."""
    left = list(reading.objects)
    for part in parts:
        own = [each for each in left if _is_same(each.object, part.item.name)] or left * (len(parts) == 1)
        own = own if len(parts) == 1 else own[: part.wanted]
        left = [each for each in left if not any(each is one for one in own)]
        yield part._replace(said=own)


def _is_same(name: str, other: str) -> bool:
    """The reader may say "red mug" for the question's "mug"."""
    mine, theirs = (" " + " ".join(map(name_key, plain(each).split())) for each in (name, other))
    return mine.endswith(theirs) or theirs.endswith(mine)
