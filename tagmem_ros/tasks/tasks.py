"""Tasks, and how far the robot has got with each."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from tagmem_ros.language.cues import Index
from tagmem_ros.language.meanings import Synonyms, meaning_among, meaning_of
from tagmem_ros.language.names import name_key, plain, words
from tagmem_ros.language.orders import BRING, EVERY_ROOM, PUT_AWAY, PUT_BACK, TIDY, Amendment
from tagmem_ros.language.verbs import canonical, verb_key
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
from tagmem_ros.store.records import MAX_TOTAL, Action, Snapshot, Task
from tagmem_ros.store.vocabulary import Vocabulary
from tagmem_ros.tasks.deliveries import Deliveries, certain, is_at, is_delivered
from tagmem_ros.tasks.directives import Cancel, Directives, Said, Standing

MAX_OBJECTS = 1000  # tracks of one name that are counted
MAX_LIFE = 10  # expiries for which amendments can keep a task alive
RECENT = 20  # placings that tell whether the robot names what it moves
# Seconds after a request, with new pictures and without, from which a robot that has never reported anything
# is taken to be one that does not report. Until then, it has just not begun.
SEEN_SILENT, SILENT = 5.0, 30.0


class TaskProgress(NamedTuple):
    """A count is None where it is unknown."""

    id: str
    verb: str
    object: str
    target: str
    room: str  # the target's, where that is known
    done: int | None
    total: int | None
    remaining: int | None


class Count(NamedTuple):
    done: int | None
    total: int | None
    target: str = ""  # where the request left that to the memory
    room: str = ""


Tidying = Callable[[Task, float], Count]
"""Counts a task from a stamp on, by where things belong."""


class _Request(NamedTuple):
    task: Task
    since: float  # progress counts from here
    touched: float  # and expiry from here


class Tasks:
    def __init__(
        self,
        store: Store,
        log: Log,
        directives: Directives,
        entries: Entries,
        states: States,
        maps: SemanticMap,
        vocabulary: Vocabulary,
        views: Views,
    ) -> None:
        self._store, self._log = store, log
        self._directives = directives
        self._entries = entries
        self._states = states
        self._maps = maps
        self._vocabulary = vocabulary
        self._deliveries = Deliveries(states, views, maps)

    def count(self, entry: int, step: Action) -> None:
        """Note a succeeded step that neither tracks nor maps keep."""
        if (
            step.verb not in ("", "place", "navigate", "see", "miss")
            and not step.actor
            and step.source != "model"
        ):
            row = (step.stamp, entry, verb_key(step.verb), plain(step.object or step.surface))
            self._store.db.execute("INSERT INTO repeats VALUES (?, ?, ?, ?)", row)

    def remove(self, stamp: float, entry: int) -> None:
        self._store.db.execute("DELETE FROM repeats WHERE stamp = ? AND entry = ?", (stamp, entry))

    def progress(
        self, now: float, settings: Settings, synonyms: Synonyms | None = None, tidying: Tidying | None = None
    ) -> list[TaskProgress]:
        """The tasks that stand, oldest first. Those that need `tidying` are left out without it."""
        repeated, tasks = cache(self._repeated_names), []
        for task, since, _ in self._standing(now, settings.tasks.expiry):
            verb = {"navigate": "visit", "move": "place"}.get(canonical(task.verb), canonical(task.verb))
            if verb not in (TIDY, PUT_AWAY):
                done, total, target, room = self._count(verb, task, since, repeated, synonyms)
            elif tidying:
                done, total, target, room = tidying(task, since)
            else:
                continue
            is_watched = (
                self._rooms_pictured(since) if verb == "visit" else verb == "place" and self._is_noted(since)
            )
            if not (done or is_watched or total == 0 or self._would_hear(since, now, settings)):
                done = None
            if done is not None and (total is None or done < total) and self._may_have_missed(verb, since):
                done = None
            remaining = None if total is None or done is None else max(total - done, 0)
            target, room = target or task.target or task.room, room if target else task.room
            tasks.append(TaskProgress(task.id, verb, task.object, target, room, done, total, remaining))
        return tasks

    def _would_hear(self, since: float, now: float, settings: Settings) -> bool:
        """Whether the memory would know, if something had been done since a request."""
        if not settings.actions.enabled:
            return self._entries.any_action(since)
        has_begun = now > since + SILENT or self._entries.latest(
            "image", since + SEEN_SILENT, now, 1, robot=""
        )
        return not has_begun or self._entries.any_action(0.0)

    def _is_noted(self, since: float) -> bool:
        """Whether a trusted model has seen each standstill since then, and no placing is reported."""
        notes = Notes(self._store)
        if self._states.placings(1, by_model=False) or not self._store.value("SELECT 1 FROM notes LIMIT 1"):
            return False
        said = [
            (each.reason, notes.of(id).chance) for id, each in self._log.between(Snapshot, since, own=True)
        ]
        is_trusted = any(chance >= PARAMETERS.found for _, chance in said)
        return is_trusted and all(chance or reason == "period" for reason, chance in said)

    def _rooms_pictured(self, since: float) -> dict[str, float]:
        """Those that the robot has been in, from the one in which it stood, each with the chance of that."""
        stood = self._entries.latest("image", 0.0, since, 1, robot="")
        rooms: dict[str, float] = {}
        for view in stood + self._entries.earliest("image", since, math.inf, -1, robot=""):
            if view.room and rooms.get(view.room, 0.0) < 1 and (snapshot := self._log.get(Snapshot, view.id)):
                rooms[view.room] = max(self._maps.guess(view.id, snapshot).chance, rooms.get(view.room, 0.0))
        return rooms

    def _may_have_missed(self, verb: str, since: float) -> bool:
        """A gripper alone does not tell what it put down, and tells nothing of steps such as presses."""
        own = [
            each for each in self._states.placings(RECENT, by_model=False) if not (each.actor or each.robot)
        ]
        if verb in (BRING, PUT_BACK, PUT_AWAY, TIDY):
            return any(not each.name and each.stamp >= since for each in own)
        if verb == "place" or not own or own[0].name:
            return False
        if verb == "visit":
            return not (self._maps.rooms_since(0.0) or self._rooms_pictured(since))
        return not self._store.value("SELECT 1 FROM repeats WHERE verb = ? LIMIT 1", verb_key(verb))

    def amended(self, since: float, until: float, expiry: float) -> list[tuple[Said, str]]:
        """Each amendment of a span that changed a task, with that task's id."""
        _, changes = self._replay(since - MAX_LIFE * expiry, until, expiry)
        return [(said, id) for said, id in changes if id and said.stamp >= since]

    def _standing(self, now: float, expiry: float) -> list[_Request]:
        requests, _ = self._replay(now - MAX_LIFE * expiry, math.inf, expiry)
        return [request for request in requests.by_id.values() if request.touched >= now - expiry]

    def _replay(
        self, since: float, until: float, expiry: float
    ) -> tuple[Standing[_Request], list[tuple[Said, str]]]:
        requests: Standing[_Request] = Standing()
        changes = []
        for each in self._directives.since(since, Task, Amendment, Cancel, robot="", until=until):
            stamp, entry, said = each
            if isinstance(said, Cancel):
                requests.remove(said.id)
            elif isinstance(said, Amendment):
                changes.append((each, _amend(requests, said, stamp, entry, expiry)))
            elif isinstance(said, Task):
                requests.add(said.id, _key(said), _Request(said, stamp, stamp))
        return requests, changes

    def _count(
        self, verb: str, task: Task, since: float, repeated: Callable[[str], Index], synonyms: Synonyms | None
    ) -> Count:
        if verb == "visit":
            done, rooms = self._visited(task, since)
            return Count(done, rooms if task.total is None else task.total)
        if verb == PUT_BACK:
            return self._returned(task, since, synonyms)
        if verb == "place":
            done = self._placed(task, since, synonyms)
            needed = math.inf if task.total is None else task.total - done
            chances = self._deliveries.unnamed(task, since, synonyms, by_model=self._is_noted(since))
            unnamed = certain(chances, needed)
            return Count(None if unnamed is None else done + unnamed, task.total)
        done = self._repeated(task, since, repeated(verb_key(task.verb)), synonyms)
        return Count(max(done, self._brought(task, since, synonyms)) if verb == BRING else done, task.total)

    def _visited(self, task: Task, since: float) -> tuple[int | None, int | None]:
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
            return int(is_done) if is_done or is_known else None, 1
        rooms = {name_key(room.name): room for room in self._maps.places.rooms}
        # A room that is only listed may be one that the map shows, and that has not got its name yet.
        listed = {name_key(room.name) for room in self._maps.given.rooms}
        unnamed = sum(
            key not in listed and room.named_by in ("nobody", "sight") for key, room in rooms.items()
        )
        unplaced = sum(not room.centre and key not in visited for key, room in rooms.items())
        total = len(rooms) - min(unnamed, unplaced)
        done = len(rooms.keys() & visited) if rooms else len(visited)
        return done if is_known else None, total if rooms else None

    def _placed(self, task: Task, since: float, synonyms: Synonyms | None) -> int:
        """The objects that are at the target now, and were not when it was asked for.

        What another robot has put there is for a task of its own.
        """
        arrived = 0
        for track in self._tracks(task, synonyms):
            if track.now.stamp >= since and not track.now.handler and is_delivered(track.now, task, synonyms):
                first = hop_at(track, since)
                was_put = first.stamp >= since and first.verb == "place"
                was_there = bool(task.target or task.room) and is_at(first, task, synonyms)
                arrived += was_put or (not was_there and (track.now.verb != "see" or bool(track.previous)))
        return arrived

    def _returned(self, task: Task, since: float, synonyms: Synonyms | None) -> Count:
        """The objects that are where they had been before their last move, as of the request."""
        done, targets = 0, []
        for track in self._tracks(task, synonyms):
            then = hop_at(track, since)
            earlier = (hop for hop in track.hops(then.stamp) if hop.is_apart_from(then))
            if origin := then if then.held else next(earlier, None):
                now = track.now
                done += now.status == "there" and now.stamp >= since and not now.is_apart_from(origin)
                targets.append((origin.container or origin.surface or origin.room, origin.room))
        total = task.total if task.total is not None else len(targets) or None
        names, rooms = ({each[part] for each in targets} for part in (0, 1))
        return Count(done, total, *(each.pop() if len(each) == 1 else "" for each in (names, rooms)))

    def _brought(self, task: Task, since: float, synonyms: Synonyms | None) -> int:
        """A robot hands a thing over, or puts it down for whoever asked."""
        ends = [track.now for track in self._tracks(task, synonyms)] if task.object else []
        own = [hop for hop in ends if not (hop.actor or hop.begun_by)]
        return sum(hop.verb in ("give", "place") and hop.stamp >= since for hop in own)

    def _tracks(self, task: Task, synonyms: Synonyms | None) -> Iterator[Track]:
        """By the names that reports and people have given."""
        meaning = self._vocabulary.meaning(task.object, "track", synonyms)
        for name in meaning.names + meaning.wider if task.object else self._vocabulary.names("track"):
            for state in self._states.called(name_key(name), MAX_OBJECTS):
                if state.name or state.label_key == name_key(name):
                    yield Track(self._states, state)

    def _repeated_names(self, verb: str) -> Index:
        sql = "SELECT DISTINCT object FROM repeats WHERE verb = ? AND object != '' ORDER BY object"
        return Index(name for (name,) in self._store.db.execute(sql, (verb,)))

    def _repeated(self, task: Task, since: float, names: Index, synonyms: Synonyms | None) -> int:
        steps, verb = "FROM repeats WHERE verb = ? AND stamp >= ?", verb_key(task.verb)
        if not task.object:
            return int(self._store.value(f"SELECT count(*) {steps}", verb, since))

        def count(name: str) -> int:
            return int(self._store.value(f"SELECT count(*) {steps} AND object = ?", verb, since, name))

        def every() -> list[str]:
            rows = self._store.db.execute(f"SELECT DISTINCT object {steps} AND object != ''", (verb, since))
            return sorted(name for (name,) in rows)

        meaning = meaning_of(task.object, lambda cue: list(filter(count, names.lookup(cue))), every, synonyms)
        return sum(map(count, ("", *meaning.names)))


def hop_at(track: Track, since: float) -> Hop:
    """Where an object was when a task was asked for, or else where it was first."""
    return next(track.hops(since - 1e-6), None) or track.first() or track.now


def _key(task: Task) -> tuple[str, ...]:
    """The same for two requests for the same thing."""
    return verb_key(task.verb), name_key(task.object), name_key(task.target), name_key(task.room)


def _amend(requests: Standing[_Request], change: Amendment, stamp: float, entry: int, expiry: float) -> str:
    """Gives the id of the task that it was about, if any."""
    for id, request in list(requests.by_id.items()):
        if change.change == "cancel all" or request.touched < stamp - expiry:
            requests.remove(id)
    fitting = [request for request in requests.by_id.values() if _fits(change, request.task)]
    if not fitting:
        if change.otherwise and change.otherwise.object and change.change not in ("cancel", "cancel all"):
            task = change.otherwise.model_copy(update={"id": f"task-{entry}-1"})
            requests.add(task.id, _key(task), _Request(task, stamp, stamp))
        return ""
    meant = max(reversed(fitting), key=lambda request: (_overlap(change, request.task), request.touched))
    total = change.number if change.change == "set" else (meant.task.total or 0) + change.number
    update = (
        {"target": change.target, "room": change.room}
        if change.change == "redirect"
        else {"total": min(max(total, 0), MAX_TOTAL)}
    )
    if change.change == "cancel":
        requests.remove(meant.task.id)
    else:
        task = meant.task.model_copy(update=update)
        requests.change(task.id, _key(task), _Request(task, meant.since, stamp))
    return meant.task.id


def _fits(change: Amendment, task: Task) -> bool:
    verb = canonical(task.verb)
    if change.verb and change.verb != verb:
        return False
    if change.change == "redirect" and verb != "place":
        return False
    if change.change in ("add", "set") and verb == "navigate":
        return False
    return not change.about or _overlap(change, task) > 0


def _overlap(change: Amendment, task: Task) -> int:
    """The task's object tells more than its target, which several may share."""
    about = set(map(name_key, change.about))
    objects, others = words(task.object), words(f"{task.target} {task.room} {task.verb}")
    return 2 * len(about.intersection(map(name_key, objects))) + len(
        about.intersection(map(name_key, others))
    )
