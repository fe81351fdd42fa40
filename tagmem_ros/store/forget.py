"""Forgetting, for good: facts, pictures, vectors, a model's replies, and all that was derived from them."""

import json
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Annotated, NamedTuple

from pydantic import Field

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.files import Strict
from tagmem_ros.language.remarks import Remark
from tagmem_ros.objects.associate import SAME_SPOT
from tagmem_ros.objects.remarks import CORRECTABLE
from tagmem_ros.settings import Settings
from tagmem_ros.store.caches import Caches
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import PER_FACT
from tagmem_ros.store.log import Log, Origin
from tagmem_ros.store.records import (
    Action,
    Chunk,
    Declaration,
    Fact,
    Naming,
    Release,
    Snapshot,
    Statement,
    Task,
    Teaching,
)
from tagmem_ros.store.rests import portable, twin_of
from tagmem_ros.store.selection import ForgetRequest, Removal, Selection, restated
from tagmem_ros.tasks.directives import Said
from tagmem_ros.tasks.tasks import MAX_LIFE

MAX_RETRACTED = 10_000
JUST_AFTER = 1e-4  # seconds

_RETRACTED = "retracted {}/{}"  # in the meta table, with a fact's origin

Removals = dict[int, Removal]


class RetractRequest(Strict):
    entries: tuple[Annotated[int, Field(ge=0, lt=1 << 63)], ...] = Field(
        min_length=1, max_length=MAX_RETRACTED
    )


class Forgotten(NamedTuple):
    entries: int
    snapshots: int  # among the entries


def is_retracted(store: Store, origin: Origin) -> bool:
    """By this store. Another may meanwhile have forgotten a part of that fact, and logged the rest."""
    return bool(store.get(_RETRACTED.format(*origin)))


class Forgetter:
    """Call all but `select` and `count` inside `Store.writing`."""

    def __init__(
        self, store: Store, log: Log, beliefs: Beliefs, settings: Settings, on_removal: Callable[[], None]
    ) -> None:
        self._store, self._log, self._beliefs, self._on_removal = store, log, beliefs, on_removal
        self._entries, self._expiry = beliefs.entries, settings.tasks.expiry
        self.caches = Caches(store, settings)

    def select(
        self,
        request: ForgetRequest,
        showing: Callable[[str], set[int]],
        is_reached: Callable[[int], bool] = lambda _: True,
    ) -> Removals:
        """`showing` gives the snapshots in which the models see what a name means."""
        found = Selection(self._store, self._log, self._beliefs, request, showing).removals()
        found = self._guesses(found) | found
        found = {fact_id: removal for fact_id, removal in found.items() if is_reached(fact_id)}
        return self._dependents(found) | found

    def count(self, removals: Removals) -> Forgotten:
        asked = [fact_id for fact_id, removal in removals.items() if removal.is_asked]
        return Forgotten(len(asked), sum(entry.kind == "image" for entry in self._entries.get(asked)))

    def begin(self, request: ForgetRequest) -> None:
        """Erase what a request is about that is no fact."""
        self.caches.clear()
        if (request.since or request.until) and not request.object:
            self._store.db.execute("DELETE FROM revisits WHERE stamp BETWEEN ? AND ?", request.span)
            self._store.note_deletion()

    def forget(self, removals: Removals, withdrawn: Container[int | None] = ()) -> None:
        """And log the rest of each fact, whichever robot recorded it.

        The rest of one that another store has `withdrawn` comes from there, but for the cancels known here.
        """
        ended = {}
        for fact_id, removal in removals.items():
            rest = portable(self._log, self._beliefs.directives, fact_id, removal.rest)
            if fact_id in withdrawn:
                rest = rest[len(removal.rest) :]
            elif rest and rest == [self._log.any(fact_id)]:
                continue  # or robots would restate it to each other for ever
            ended[fact_id] = removal.stamp
            self._append([part for part in rest if not twin_of(self._log, part, but=removals)])
        self._append(list(self._releases(ended, ended)))
        self.remove(ended)

    def retract(self, ids: Sequence[int]) -> Forgotten:
        """As if they had never been reported. Raises TagmemError if one is unknown."""
        removals = {}
        for fact_id in ids:
            if not isinstance(
                fact := self._log.any(fact_id), Action | Snapshot | Declaration | Naming | Teaching
            ):
                raise TagmemError(f"retract: there is no entry {fact_id}")
            removals[fact_id] = Removal(fact.stamp)
            if isinstance(fact, Statement) and (origin := self._log.origin(fact_id)):
                self._store.put(_RETRACTED.format(*origin), 1)
        removals |= self._guesses(each.id for each in self._entries.get(ids) if each.source != "model")
        retracted = self.count(removals)
        self.remove({fact_id: removal.stamp for fact_id, removal in removals.items()})
        return retracted

    def remove(self, facts: dict[int, float]) -> None:
        """Each is given with its stamp, and gets no stand-in. The rest of the fleet is told."""
        if not facts:
            return
        db, first, last = self._store.db, min(facts.values()), max(facts.values())
        orphans = {id: each.stamp for id, each in self._log.between(Release, first) if each.pick in facts}
        said = {entry.stamp for entry in self._entries.get(facts) if entry.verb == "instruct"}
        facts = facts | orphans | self._log.shown_at(said)
        self._append(list(self._releases(orphans, facts, of_things=False)))
        names = {state.name_key for fact_id in facts for state in self._beliefs.states.of_entry(fact_id)}
        for fact_id, stamp in facts.items():
            self._log.withdraw(fact_id)
            self._beliefs.revisit(fact_id, stamp)
        self._beliefs.settle()
        self._beliefs.vocabulary.prune()
        # A report that looked among all the names with its noun has noted each of them.
        for name in names:
            if not self._store.value("SELECT 1 FROM states WHERE name_key = ? AND name_key != ''", name):
                self._beliefs.backlog.add_readers(f"name_key {name}")
        self._beliefs.settle()
        db.execute("DELETE FROM replies")  # what a model wrote is in facts of its own
        db.execute("DELETE FROM readings")
        # That a forgotten view's object was gone matters only while its other views are known.
        missed = (
            f"SELECT 1 FROM states WHERE id BETWEEN snapshot * {PER_FACT} AND (snapshot + 1) * {PER_FACT} - 1"
            f" AND verb = 'miss' AND coalesce(abs(x - absences.x) + abs(y - absences.y), 0) < {SAME_SPOT}"
        )
        db.execute(
            f"DELETE FROM absences WHERE detection / {PER_FACT} IN (SELECT value FROM json_each(?))"
            f" AND NOT EXISTS ({missed})",
            (json.dumps(list(facts)),),
        )
        for fact_id, chunk in list(
            takewhile(lambda each: each[1].start <= last, self._log.between(Chunk, first))
        ):
            if not self._entries.latest("image", chunk.start, chunk.stamp, 1, robot=""):
                self._log.remove(fact_id)
        self._store.note_deletion()
        self._on_removal()

    def _append(self, facts: Sequence[Fact]) -> None:
        for fact in facts:
            self._beliefs.revisit(self._log.append(fact) or 0, fact.stamp)

    def _guesses(self, ids: Iterable[int]) -> Removals:
        """A model's entry bears the stamp of the snapshot or utterance that it was made from."""
        return {
            twin.id: Removal(twin.stamp)
            for entry in self._entries.get(ids)
            for twin in self._entries.latest("text", entry.stamp, entry.stamp, -1, entry.robot)
            if twin.source == "model" or (entry.source == "model" and twin.verb == entry.verb == "instruct")
        }

    def _dependents(self, removals: Removals) -> Removals:
        """Once its task is forgotten, "make that five" keeps its words, and means nothing."""
        leaning: dict[int, list[Said]] = defaultdict(list)
        for said in self._leaning(removals):
            leaning[said.entry].append(said)
        found = {}
        for fact_id, lost in leaning.items():
            if fact_id not in removals and (utterance := self._log.get(Action, fact_id)):
                said_too = self._beliefs.directives.of(utterance.stamp, fact_id)
                kept = [each for each in said_too if each not in [one.directive for one in lost]]
                rest = restated(utterance.model_copy(update={"id": ""}), kept)
                found[fact_id] = Removal(utterance.stamp, tuple(rest), is_asked=False)
        return found

    def _leaning(self, removals: Removals) -> Iterator[Said]:
        """This robot's amendments and corrections of what is to go."""
        directives = self._beliefs.directives
        said = {id: told for id, each in removals.items() if (told := directives.of(each.stamp, id))}
        if not said:
            return
        first, last = min(removals[id].stamp for id in said), max(removals[id].stamp for id in said)
        rests = [fact for id in said for fact in removals[id].rest if isinstance(fact, Declaration)]
        lost = {each.id for told in said.values() for each in told if isinstance(each, Task)}
        lost = (lost | {f"task-{id}-1" for id in said}) - {task.id for fact in rests for task in fact.tasks}
        amended = self._beliefs.tasks.amended(first, last + MAX_LIFE * self._expiry, self._expiry)
        yield from (each for each, task in amended if task in lost)
        gone = {id for id in said if not removals[id].rest}
        for each in directives.since(first, Remark, robot="", until=last + CORRECTABLE):
            before = directives.last(each.stamp - CORRECTABLE, (each.stamp, each.entry), "")
            if (
                isinstance(each.directive, Remark)
                and each.directive.is_correction
                and before
                and before.entry in gone
            ):
                gone.add(each.entry)
                yield each

    def _releases(
        self, ended: dict[int, float], gone: dict[int, float], *, of_things: bool = True
    ) -> Iterator[Release]:
        """Or a thing would seem to stay in the gripper, and the robot in the room that it has left."""
        states, picks, stays = self._beliefs.states, {}, {}
        for fact_id, stamp in sorted(ended.items(), key=lambda each: each[::-1], reverse=True):
            for state in states.of_entry(fact_id) * of_things:
                held = states.before(state.track, state.moment) if state.arrives else None
                if held and held.status == "held" and held.entry not in gone:
                    # At equal stamps, another robot's pick might come after this robot's release.
                    picks[held.entry] = held.stamp + JUST_AFTER * bool(held.robot)
            if left := self._left_by(fact_id, stamp, gone):
                stays[left[1]] = max(
                    left[0] + JUST_AFTER * bool(self._log.robot_of(left[1])), stamp - JUST_AFTER
                )
        yield from (Release(stamp=stamp, pick=id) for id, stamp in picks.items())
        yield from (Release(stamp=stamp, pick=id, of="place") for id, stamp in stays.items())

    def _left_by(self, fact_id: int, stamp: float, gone: dict[int, float]) -> tuple[float, int] | None:
        """The stamp and entry of the arrival whose stay a fact ended, if that is to be kept."""
        maps, entries = self._beliefs.maps, self._entries.get([fact_id])
        robot = entries[0].robot if entries else maps.who_left(stamp, fact_id)
        if not maps.made_by(robot, stamp, fact_id):
            return None
        sql = "SELECT stamp, entry, room || surface FROM arrivals WHERE robot = ? AND (stamp, entry) < (?, ?)"
        earlier = self._store.db.execute(f"{sql} ORDER BY stamp DESC, entry DESC", (robot, stamp, fact_id))
        at, entry, place = next((each for each in earlier if each[1] not in gone), (0.0, 0, ""))
        return (at, entry) if place else None
