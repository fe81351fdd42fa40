"""Which tasks stand, after all amendments, and how far the robot has got with each."""

import math
from functools import partial
from typing import NamedTuple

from tagmem_ros.language.meanings import Synonyms
from tagmem_ros.language.names import name_key, plain, words
from tagmem_ros.language.orders import PUT_AWAY, TIDY, Amendment
from tagmem_ros.language.verbs import canonical, verb_key
from tagmem_ros.objects.states import States
from tagmem_ros.objects.views import Views
from tagmem_ros.places.semantic_map import SemanticMap
from tagmem_ros.settings import Settings
from tagmem_ros.store.database import Store
from tagmem_ros.store.entries import Entries
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import MAX_TOTAL, Action, Task
from tagmem_ros.store.vocabulary import Vocabulary
from tagmem_ros.tasks.counting import Tally, Tidying
from tagmem_ros.tasks.directives import Cancel, Directives, Said, Standing

MAX_LIFE = 10  # expiries for which amendments can keep a task alive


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
        self._store, self._directives = store, directives
        self._tally = partial(Tally, store, log, entries, states, maps, vocabulary, views)

    def count(self, entry: int, step: Action) -> None:
        """Note a succeeded step that neither tracks nor maps keep."""
        is_own = not step.actor and step.source != "model"
        if is_own and step.verb not in ("", "place", "navigate", "see", "miss"):
            sql = "INSERT INTO repeats VALUES (?, ?, ?, ?, 1) ON CONFLICT DO UPDATE SET times = times + 1"
            self._store.db.execute(
                sql, (step.stamp, entry, verb_key(step.verb), plain(step.object or step.surface))
            )

    def remove(self, stamp: float, entry: int) -> None:
        self._store.db.execute("DELETE FROM repeats WHERE stamp = ? AND entry = ?", (stamp, entry))

    def progress(
        self, now: float, settings: Settings, synonyms: Synonyms | None = None, tidying: Tidying | None = None
    ) -> list[TaskProgress]:
        """The tasks that stand, oldest first. Those that need `tidying` are left out without it."""
        tally, expiry, tasks = self._tally(now, settings, synonyms), settings.tasks.expiry, []
        requests, _ = self._replay(now - MAX_LIFE * expiry, math.inf, expiry)
        for task, since, touched in requests.by_id.values():
            verb = {"navigate": "visit", "move": "place"}.get(canonical(task.verb), canonical(task.verb))
            is_tidying = verb in (TIDY, PUT_AWAY)
            if touched >= now - expiry and (tidying or not is_tidying):
                done, total, target, room = tally.count(verb, task, since, tidying if is_tidying else None)
                remaining = None if total is None or done is None else max(total - done, 0)
                target, room = target or task.target or task.room, room if target else task.room
                tasks.append(TaskProgress(task.id, verb, task.object, target, room, done, total, remaining))
        return tasks

    def amended(self, since: float, until: float, expiry: float) -> list[tuple[Said, str]]:
        """Each amendment of a span that changed a task, with that task's id."""
        _, changes = self._replay(since - MAX_LIFE * expiry, until, expiry)
        return [(said, id) for said, id in changes if id and said.stamp >= since]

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
    about, others = set(map(name_key, change.about)), f"{task.target} {task.room} {task.verb}"
    of_object, of_others = (about.intersection(map(name_key, words(each))) for each in (task.object, others))
    return 2 * len(of_object) + len(of_others)
