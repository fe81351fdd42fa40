"""How much of a task is done, by the tracks, the arrivals and the steps that were reported."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from tagmem_ros.language.cues import Index
from tagmem_ros.language.meanings import Synonyms, meaning_among, meaning_of
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.orders import BRING, EVERY_ROOM, PUT_AWAY, PUT_BACK, TIDY
from tagmem_ros.language.verbs import verb_key
from tagmem_ros.objects.observations import State
from tagmem_ros.objects.states import States
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.objects.views import Views
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.semantic_map import SemanticMap
from tagmem_ros.settings import Settings
from tagmem_ros.store.database import Store
from tagmem_ros.store.entries import Entries, tag
from tagmem_ros.store.log import Log
from tagmem_ros.store.notes import Notes
from tagmem_ros.store.records import Snapshot, Task
from tagmem_ros.store.vocabulary import Vocabulary
from tagmem_ros.tasks.deliveries import Deliveries, certain, is_at, is_delivered

MAX_OBJECTS = 1000  # tracks of one name that are counted
RECENT = 20  # placings that tell whether the robot names what it moves
# Seconds after a request, with new pictures and without, from which a robot that has never reported anything
# is taken to be one that does not report. Until then, it has just not begun.
SEEN_SILENT, SILENT = 5.0, 30.0


class Count(NamedTuple):
    done: int | None
    total: int | None = None  # where the memory can tell it
    target: str = ""  # where the request left that to the memory
    room: str = ""


Tidying = Callable[[Task, float], Count]
"""Counts a task from a stamp on, by where things belong."""


@dataclass
class Tally:
    """For one call of `progress`, so that what its tasks share is read once."""

    _store: Store
    _log: Log
    _entries: Entries
    _states: States
    _maps: SemanticMap
    _vocabulary: Vocabulary
    _views: Views
    _now: float
    _settings: Settings
    _synonyms: Synonyms | None

    def __post_init__(self) -> None:
        self._deliveries = Deliveries(self._states, self._views, self._maps, self._synonyms)
        self._is_noted, self._rooms_pictured = cache(self._read_notes), cache(self._read_pictures)
        self._repeats = cache(self._read_repeats)

    def count(self, verb: str, task: Task, since: float, tidying: Tidying | None) -> Count:
        """`done` is None unless the memory would know of each step."""
        count = tidying(task, since) if tidying else self._count(verb, task, since)
        done, total = count.done, count.total if task.total is None else task.total
        is_heard = done or total == 0 or self._is_watched(verb, since) or self._would_hear(since)
        is_open = done is not None and (total is None or done < total)
        is_known = is_heard and not (is_open and self._may_have_missed(verb, since))
        return count._replace(done=done if is_known else None, total=total)

    def _count(self, verb: str, task: Task, since: float) -> Count:
        if verb == "visit":
            return self._visited(task, since)
        if verb == PUT_BACK:
            return self._returned(task, since)
        if verb == "place":
            done = self._placed(task, since)
            chances = self._deliveries.unnamed(task, since, by_model=self._is_noted(since))
            unnamed = certain(chances, math.inf if task.total is None else task.total - done)
            return Count(None if unnamed is None else done + unnamed)
        done = self._repeated(task, since)
        return Count(max(done, self._brought(task, since)) if verb == BRING else done)

    def _visited(self, task: Task, since: float) -> Count:
        """If arrivals are never reported, the pictures tell where the robot has been."""
        rooms_met, pictured = self._maps.rooms_since(since), {}
        arrivals = self._entries.tagged(tag("act", "navigate"), 0, math.inf, limit=1, own=True)
        if all(each.source == "model" for each in arrivals):
            pictured = self._rooms_pictured(since)
        rooms_met += [room for room, chance in pictured.items() if chance >= PARAMETERS.found]
        is_known = set(pictured) <= set(rooms_met)
        visited = {name_key(room): plain(room) for room in rooms_met}
        goal = task.object or task.target or task.room
        if name_key(goal) not in (name_key(EVERY_ROOM), ""):
            is_done = bool(meaning_among(goal, list(visited.values())).names)
            return Count(int(is_done) if is_done or is_known else None, 1)
        rooms = {name_key(room.name): room for room in self._maps.places.rooms}
        # A room that is only listed may be one that the map shows, and that has not got its name yet.
        listed = {name_key(room.name) for room in self._maps.given.rooms}
        unnamed = sum(
            key not in listed and room.named_by in ("nobody", "sight") for key, room in rooms.items()
        )
        unplaced = sum(not room.centre and key not in visited for key, room in rooms.items())
        total = len(rooms) - min(unnamed, unplaced)
        done = len(rooms.keys() & visited) if rooms else len(visited)
        return Count(done if is_known else None, total if rooms else None)

    def _placed(self, task: Task, since: float) -> int:
        """The objects that are at the target now, and were not when it was asked for.

        What another robot has put there is for a task of its own.
        """
        arrived = 0
        for track in self._tracks(task):
            if (
                track.now.stamp >= since
                and not track.now.handler
                and is_delivered(track.now, task, self._synonyms)
            ):
                first = hop_at(track, since)
                was_put = first.stamp >= since and first.verb == "place"
                was_there = bool(task.target or task.room) and is_at(first, task, self._synonyms)
                arrived += was_put or (not was_there and (track.now.verb != "see" or bool(track.previous)))
        return arrived

    def _returned(self, task: Task, since: float) -> Count:
        """The objects that are where they had been before their last move, as of the request."""
        done, targets = 0, []
        for track in self._tracks(task):
            then = hop_at(track, since)
            earlier = (hop for hop in track.hops(then.stamp) if hop.is_apart_from(then))
            if origin := then if then.held else next(earlier, None):
                now = track.now
                done += now.status == "there" and now.stamp >= since and not now.is_apart_from(origin)
                targets.append((origin.container or origin.surface or origin.room, origin.room))
        names, rooms = ({each[part] for each in targets} for part in (0, 1))
        return Count(
            done, len(targets) or None, *(each.pop() if len(each) == 1 else "" for each in (names, rooms))
        )

    def _brought(self, task: Task, since: float) -> int:
        """A robot hands a thing over, or puts it down for whoever asked."""
        ends = [track.now for track in self._tracks(task)] if task.object else []
        own = [hop for hop in ends if not (hop.actor or hop.begun_by)]
        return sum(hop.verb in ("give", "place") and hop.stamp >= since for hop in own)

    def _tracks(self, task: Task) -> Iterator[Track]:
        """By the names that reports and people have given."""
        meaning = self._vocabulary.meaning(task.object, "track", self._synonyms)
        for name in meaning.names + meaning.wider if task.object else self._vocabulary.names("track"):
            for state in self._states.called(name_key(name), MAX_OBJECTS):
                if state.name or state.label_key == name_key(name):
                    yield Track(self._states, state)

    def _repeated(self, task: Task, since: float) -> int:
        times, index = self._repeats(verb_key(task.verb), since)
        if not task.object:
            return sum(times.values())
        meaning = meaning_of(task.object, index.lookup, lambda: index.names, self._synonyms)
        return sum(times.get(name, 0) for name in ("", *meaning.names))

    def _read_repeats(self, verb: str, since: float) -> tuple[dict[str, int], Index]:
        sql = "SELECT object, sum(times) FROM repeats WHERE verb = ? AND stamp >= ? GROUP BY object"
        times = dict(self._store.db.execute(sql, (verb, since)))
        return times, Index(filter(None, times))

    # Whether a count can be trusted.

    def _is_watched(self, verb: str, since: float) -> bool:
        return (
            bool(self._rooms_pictured(since))
            if verb == "visit"
            else verb == "place" and self._is_noted(since)
        )

    def _would_hear(self, since: float) -> bool:
        """Whether the memory would know, if something had been done since a request."""
        entries, now = self._entries, self._now
        if not self._settings.actions.enabled:
            return entries.any_action(since)
        has_begun = now > since + SILENT or entries.latest("image", since + SEEN_SILENT, now, 1, robot="")
        return not has_begun or entries.any_action(0.0)

    def _may_have_missed(self, verb: str, since: float) -> bool:
        """A gripper alone does not tell what it put down, and tells nothing of steps such as presses."""
        own = [each for each in self._placings if not (each.actor or each.robot)]
        if verb in (BRING, PUT_BACK, PUT_AWAY, TIDY):
            return any(not each.name and each.stamp >= since for each in own)
        if verb == "place" or not own or own[0].name:
            return False
        if verb == "visit":
            return not (self._maps.rooms_since(0.0, limit=1) or self._rooms_pictured(since))
        return not self._store.value("SELECT 1 FROM repeats WHERE verb = ? LIMIT 1", verb_key(verb))

    @cached_property
    def _placings(self) -> list[State]:
        return self._states.placings(RECENT, by_model=False)

    def _read_notes(self, since: float) -> bool:
        """Whether a trusted model has seen each standstill since then, and no placing is reported."""
        notes = Notes(self._store)
        if self._placings or not self._store.value("SELECT 1 FROM notes LIMIT 1"):
            return False
        snapshots = self._log.between(Snapshot, since, own=True)
        said = [(each.reason, notes.of(id).chance) for id, each in snapshots]
        is_trusted = any(chance >= PARAMETERS.found for _, chance in said)
        return is_trusted and all(chance or reason == "period" for reason, chance in said)

    def _read_pictures(self, since: float) -> dict[str, float]:
        """Those that the robot has been in, from the one in which it stood, each with the chance of that."""
        stood = self._entries.latest("image", 0.0, since, 1, robot="")
        rooms: dict[str, float] = {}
        for view in stood + self._entries.earliest("image", since, math.inf, -1, robot=""):
            if view.room and rooms.get(view.room, 0.0) < 1 and (snapshot := self._log.get(Snapshot, view.id)):
                rooms[view.room] = max(self._maps.guess(view.id, snapshot).chance, rooms.get(view.room, 0.0))
        return rooms


def hop_at(track: Track, since: float) -> Hop:
    """Where an object was when a task was asked for, or else where it was first."""
    return next(track.hops(since - 1e-6), None) or track.first() or track.now
