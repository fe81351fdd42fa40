"""Tasks, and how far the robot has got with each."""

from typing import NamedTuple

from tagmem_ros.beliefs.directives import Cancel, Directives
from tagmem_ros.beliefs.observations import keyed
from tagmem_ros.beliefs.states import States, facet_of
from tagmem_ros.beliefs.tracks import Hop, Track
from tagmem_ros.beliefs.vocabulary import Synonyms, Vocabulary, meaning_among
from tagmem_ros.beliefs.whereabouts import Whereabouts
from tagmem_ros.facts.records import MAX_TOTAL, Action, Source, Task
from tagmem_ros.facts.store import Store
from tagmem_ros.language.amendments import Amendment
from tagmem_ros.language.names import name_key, plain, words
from tagmem_ros.language.utterances import EVERY_ROOM
from tagmem_ros.language.verbs import canonical, verb_key

MAX_OBJECTS = 1000  # tracks of one name that are counted


class TaskProgress(NamedTuple):
    """`total` and `remaining` are None where unknown."""

    id: str
    verb: str
    object: str
    target: str
    done: int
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
        directives: Directives,
        states: States,
        whereabouts: Whereabouts,
        vocabulary: Vocabulary,
    ) -> None:
        self._store = store
        self._directives = directives
        self._states = states
        self._whereabouts = whereabouts
        self._vocabulary = vocabulary

    def count(self, entry: int, step: Action) -> None:
        """Note a succeeded step that neither tracks nor whereabouts keep."""
        if step.verb not in ("", "place", "navigate", "see", "miss") and not step.actor:
            what = (verb_key(step.verb), plain(step.object or step.surface), step.source == "model")
            self._store.db.execute("INSERT INTO repeats VALUES (?, ?, ?, ?, ?)", (step.stamp, entry, *what))

    def remove(self, stamp: float, entry: int) -> None:
        self._store.db.execute("DELETE FROM repeats WHERE stamp = ? AND entry = ?", (stamp, entry))

    def progress(self, now: float, expiry: float, synonyms: Synonyms | None = None) -> list[TaskProgress]:
        """Each task that is neither cancelled nor expired, oldest first."""
        return [self._progress(task, since, synonyms) for task, since, _ in self._standing(now, expiry)]

    def _standing(self, now: float, expiry: float) -> list[_Request]:
        requests: list[_Request] = []
        # Amendments keep a task alive, so its request may be older than the expiry.
        for stamp, entry, said in self._directives.since(now - 10 * expiry, Task, Amendment, Cancel):
            requests = [request for request in requests if request.touched >= stamp - expiry]
            if isinstance(said, Cancel):
                requests = [request for request in requests if request.task.id != said.id]
            elif isinstance(said, Amendment):
                requests = _amended(requests, said, stamp, entry)
            elif isinstance(said, Task):
                requests = _asked(requests, said, stamp)
        return [request for request in requests if request.touched >= now - expiry]

    def _progress(self, task: Task, since: float, synonyms: Synonyms | None) -> TaskProgress:
        verb, total = canonical(task.verb), task.total
        if verb == "navigate":
            done, rooms = self._visited(task, since)
            verb, total = "visit", rooms if total is None else total
        elif verb in ("place", "move"):
            verb, done = "place", self._placed("action", task, since, synonyms)
            if not done and not any(state.name for state in self._states.placings(1, by_model=False)):
                done = self._placed("model", task, since, synonyms)
        else:
            done = self._repeated(task, since, synonyms)
        remaining = None if total is None else max(total - done, 0)
        return TaskProgress(task.id, verb, task.object, task.target or task.room, done, total, remaining)

    def _visited(self, task: Task, since: float) -> tuple[int, int | None]:
        visited = {name_key(room): plain(room) for room in self._whereabouts.rooms_since(since)}
        goal = task.object or task.target or task.room
        if name_key(goal) not in (name_key(EVERY_ROOM), ""):
            return int(bool(meaning_among(goal, list(visited.values())).names)), 1
        rooms = {name_key(room.name) for room in self._whereabouts.places.rooms}
        return (len(rooms & visited.keys()), len(rooms)) if rooms else (len(visited), None)

    def _placed(self, source: Source, task: Task, since: float, synonyms: Synonyms | None) -> int:
        """The objects that are at the target now, and were not when it was asked for."""
        facet = facet_of(source)
        meaning = self._vocabulary.meaning(task.object, facet, synonyms)
        arrived = 0
        for name in meaning.names + meaning.wider if task.object else self._vocabulary.names(facet):
            for state in self._states.current(limit=MAX_OBJECTS, name_key=keyed(source, name_key(name))):
                track = Track(self._states, state)
                if track.now.stamp >= since and _is_delivered(track.now, task, synonyms):
                    first = next(track.hops(since - 1e-6), None) or track.first() or track.now
                    was_put = first.stamp >= since and first.verb == "place"
                    was_there = bool(task.target or task.room) and _is_at(first, task, synonyms)
                    arrived += was_put or (
                        not was_there and (track.now.verb != "see" or bool(track.previous))
                    )
        return arrived

    def _repeated(self, task: Task, since: float, synonyms: Synonyms | None) -> int:
        rows = self._store.db.execute(
            # A model's count stands only while the robot has reported no such step.
            "SELECT object, count(*) FROM repeats WHERE stamp >= ?1 AND verb = ?2 "
            "AND guessed = (SELECT min(guessed) FROM repeats WHERE stamp >= ?1 AND verb = ?2) "
            "GROUP BY object",
            (since, verb_key(task.verb)),
        )
        counts = dict(rows)
        if not task.object:
            return sum(counts.values())
        meaning = meaning_among(task.object, [name for name in counts if name], synonyms)
        return sum(counts.get(name, 0) for name in ("", *meaning.names))


def _is_delivered(hop: Hop, task: Task, synonyms: Synonyms | None) -> bool:
    """What lies in the basket stays delivered while the basket is carried."""
    is_riding = hop.verb == "carry" and _names(task.target, [hop.container], synonyms)
    return (is_riding and hop.held) or (hop.status == "there" and (is_riding or _is_at(hop, task, synonyms)))


def _is_at(hop: Hop, task: Task, synonyms: Synonyms | None) -> bool:
    is_in_room = not task.room or not hop.room or _names(task.room, [hop.room], None)
    spots = [hop.container, hop.surface, hop.room, f"{hop.room} {hop.surface}"]
    return is_in_room and (not task.target or _names(task.target, spots, synonyms))


def _names(phrase: str, names: list[str], synonyms: Synonyms | None) -> bool:
    return bool(meaning_among(phrase, [plain(name) for name in names if plain(name)], synonyms).names)


def _asked(requests: list[_Request], task: Task, stamp: float) -> list[_Request]:
    """A request replaces an earlier one for the same thing, or with the same id."""

    def key(task: Task) -> tuple[str, ...]:
        return verb_key(task.verb), name_key(task.object), name_key(task.target), name_key(task.room)

    others = [
        request for request in requests if key(request.task) != key(task) and request.task.id != task.id
    ]
    return [*others, _Request(task, stamp, stamp)]


def _amended(requests: list[_Request], change: Amendment, stamp: float, entry: int) -> list[_Request]:
    if change.change == "cancel all":
        return []
    fitting = [request for request in requests if _fits(change, request.task)]
    if not fitting:
        task = change.otherwise
        is_new = task and task.object and change.change != "cancel"
        return (
            _asked(requests, task.model_copy(update={"id": f"task-{entry}-1"}), stamp)
            if task and is_new
            else requests
        )
    meant = max(reversed(fitting), key=lambda request: (_overlap(change, request.task), request.touched))
    total = change.number if change.change == "set" else (meant.task.total or 0) + change.number
    update = (
        {"target": change.target, "room": change.room}
        if change.change == "redirect"
        else {"total": min(max(total, 0), MAX_TOTAL)}
    )
    amended = (
        []
        if change.change == "cancel"
        else [_Request(meant.task.model_copy(update=update), meant.since, stamp)]
    )
    at = requests.index(meant)
    return requests[:at] + amended + requests[at + 1 :]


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
