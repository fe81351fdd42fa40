"""A rest is what else a partly forgotten fact said, such as the other rules of a declaration.

The store that withdraws the fact logs its rest, since the robot that recorded it may never come back. A rest
still counts as that robot's. If several stores log the same rest, each holds it once, under all its origins.
"""

import re
from collections.abc import Container, Iterable, Sequence
from typing import TypeVar

from tagmem_ros.objects.instances import referred, translated
from tagmem_ros.store.log import Log, Origin
from tagmem_ros.store.records import Declaration, Fact, Rule, Statement, Task
from tagmem_ros.tasks.directives import Cancel, Directives

T = TypeVar("T", Task, Rule)

_LOCAL = {"stamp", "pose", "position", "alias"}  # these may differ from store to store


def portable(log: Log, directives: Directives, fact_id: int, rest: Sequence[Fact]) -> list[Fact]:
    """The rest of a fact, with ids that mean the same whichever store logs it."""
    if not rest:
        return []
    origin, source = log.origin(fact_id), log.source(fact_id)
    assert origin
    assert source
    robot, number = origin
    new_ids: dict[str, str] = {}  # for those that this store made from the fact's id

    def as_recorded(said: T) -> T:
        if made := re.fullmatch(rf"(rule|task)-{fact_id}-(\d+)", said.id):
            new_ids[said.id] = f"{made[1]}-{number}-{made[2]}"
        return said.model_copy(update={"id": new_ids.get(said.id, said.id)})

    def qualified(part: Fact, same: Iterable[int] = ()) -> Fact:
        part = translated(part, {id: id for id in same}, lambda whose: whose or robot)
        return part.model_copy(update={"rest_of": tuple(source)})

    parts = []
    for part in rest:
        ids = {}
        if isinstance(part, Declaration) and source == origin:
            ids = {"tasks": tuple(map(as_recorded, part.tasks)), "rules": tuple(map(as_recorded, part.rules))}
        parts.append(qualified(part.model_copy(update=ids), referred(part)))
    # A later cancel names the fact that goes, so it is stated again.
    for stamp, _, said in directives.since(rest[0].stamp, Cancel) if new_ids else ():
        if isinstance(said, Cancel) and said.id in new_ids:
            parts.append(qualified(Declaration(stamp=stamp, cancel=(new_ids[said.id],))))
    return parts


def is_rest(fact: Fact) -> bool:
    return isinstance(fact, Statement) and bool(fact.rest_of)


def twin_of(log: Log, fact: Fact, *, but: Container[int] = (), logged_by: str = "") -> int | None:
    """A stored rest that says the same. Two that one store has logged are two, as a sentence may repeat."""
    if not (isinstance(fact, Statement) and fact.rest_of):
        return None
    said = fact.model_dump(exclude=_LOCAL)
    for fact_id in log.rests(Origin(*fact.rest_of)):
        is_free = fact_id not in but and all(each.robot != logged_by for each in log.origins(fact_id))
        if is_free and (known := log.recorded(fact_id)) and known.model_dump(exclude=_LOCAL) == said:
            return fact_id
    return None
