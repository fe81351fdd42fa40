"""The ids in a fact are its store's. In another store they must mean the same facts, objects and rules.

Each robot counts its own, so another's "cup_1" is known here as "cup_1@its name".
"""

import re
from collections.abc import Callable

from tagmem_ros.settings import ROBOT
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import MAX_NAME, Action, Declaration, Fact, Naming, Release

FIELDS = frozenset({"instance", "was", "alias", "anchor", "pick", "rules", "cancel"})
"""Of all kinds of fact, the fields that may hold ids."""

_QUALIFIED = re.compile(rf"(.+)@({ROBOT})", re.DOTALL)
_MADE = re.compile(r"(.*#|(?:rule|task)-)(\d{1,12})([-.]\d+|\+*)")  # from the id of a fact


def owned(id: str) -> tuple[str, str]:
    """The id as its robot has it, and that robot, which is empty for this store's."""
    found = _QUALIFIED.fullmatch(id) if "@" in id else None
    return (found[1], found[2]) if found else (id, "")


def referred(fact: Fact) -> list[int]:
    """The ids of the facts that a fact may name."""
    if isinstance(fact, Release):
        return [fact.pick]
    if isinstance(fact, Naming) and fact.anchor:
        return [fact.anchor]
    named = fact.cancel if isinstance(fact, Declaration) else [_instances(fact)[1]]
    return [int(made[2]) for made in map(_MADE.fullmatch, filter(None, named)) if made]


def labelled(log: Log, fact_id: int, fact: Fact) -> Fact:
    """As beliefs take it. The log has a robot's id after the "@", or the name that a reporter knew."""
    if not (_instances(fact)[0] or isinstance(fact, Declaration)):
        return fact
    teller = log.robot_of(fact_id) if log.is_recorded_here(fact_id) else ""
    same = {id: id for id in referred(fact)}
    return translated(fact, same, lambda robot: log.roster.label(robot) if robot else teller)


def translated(fact: Fact, ids: dict[int, int], whose: Callable[[str], str]) -> Fact:
    """`ids` has a new id for each fact that it names and is here, and `whose` one for each of `owned`."""

    def renumbered(id: str) -> str:
        made = _MADE.fullmatch(id)
        return f"{made[1]}{ids[int(made[2])]}{made[3]}" if made and int(made[2]) in ids else ""

    def retold(id: str) -> str:
        bare, robot = owned(id)
        robot = whose(robot)
        return f"{bare[len(robot) + 1 - MAX_NAME :]}@{robot}" if robot and id else bare

    instance, alias = _instances(fact)
    if instance:  # only the tracker can tell whether it was made, or a robot's own id has that form
        field = "was" if isinstance(fact, Naming) else "instance"
        return fact.model_copy(update={field: retold(instance), "alias": renumbered(alias)})
    if isinstance(fact, Naming):
        return fact.model_copy(update={"anchor": ids.get(fact.anchor, 0)})
    if isinstance(fact, Release):
        return fact.model_copy(update={"pick": ids.get(fact.pick, 0)})
    if isinstance(fact, Declaration):
        rules = tuple(rule.model_copy(update={"id": retold(rule.id)}) for rule in fact.rules)
        cancel = tuple(renumbered(id) or retold(id) for id in fact.cancel)
        return fact.model_copy(update={"rules": rules, "cancel": cancel})
    return fact


def _instances(fact: Fact) -> tuple[str, str]:
    """That which it names, as given and as this store would have made it."""
    if isinstance(fact, Naming) and fact.of == "object":
        return fact.was, fact.alias or fact.was
    return (fact.instance, fact.alias or fact.instance) if isinstance(fact, Action) else ("", "")
