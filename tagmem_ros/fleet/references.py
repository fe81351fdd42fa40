"""The ids in a fact are its store's. In another store they must mean the same facts, objects and rules."""

import re

from tagmem_ros.objects.instances import retold
from tagmem_ros.store.records import Action, Declaration, Fact, Naming, Release

FIELDS = frozenset({"instance", "was", "alias", "anchor", "pick", "rules", "cancel"})
"""Of all kinds of fact, the fields that may hold ids."""

_MADE = re.compile(r"(.*#|(?:rule|task)-)(\d{1,12})([-.]\d+|\+*)")  # from the id of a fact


def referred(fact: Fact) -> list[int]:
    """The ids of the facts that a fact may name."""
    if isinstance(fact, Release):
        return [fact.pick]
    if isinstance(fact, Naming) and fact.anchor:
        return [fact.anchor]
    named = fact.cancel if isinstance(fact, Declaration) else [_instances(fact)[1]]
    return [int(made[2]) for made in map(_MADE.fullmatch, filter(None, named)) if made]


def translated(fact: Fact, ids: dict[int, int], teller: str, hearer: str) -> Fact:
    """A fact of one robot's store, for another's. `ids` has a new id for each that it names and is here."""

    def renumbered(id: str) -> str:
        made = _MADE.fullmatch(id)
        return f"{made[1]}{ids[int(made[2])]}{made[3]}" if made and int(made[2]) in ids else ""

    instance, alias = _instances(fact)
    if instance:  # only the tracker can tell whether it was made, or a robot's own id has that form
        field = "was" if isinstance(fact, Naming) else "instance"
        return fact.model_copy(update={field: retold(instance, teller, hearer), "alias": renumbered(alias)})
    if isinstance(fact, Naming):
        return fact.model_copy(update={"anchor": ids.get(fact.anchor, 0)})
    if isinstance(fact, Release):
        return fact.model_copy(update={"pick": ids.get(fact.pick, 0)})
    if isinstance(fact, Declaration):
        rules = tuple(rule.model_copy(update={"id": retold(rule.id, teller, hearer)}) for rule in fact.rules)
        cancel = tuple(renumbered(id) or retold(id, teller, hearer) for id in fact.cancel)
        return fact.model_copy(update={"rules": rules, "cancel": cancel})
    return fact


def _instances(fact: Fact) -> tuple[str, str]:
    """That which it names, as given and as this store would have made it."""
    if isinstance(fact, Naming) and fact.of == "object":
        return fact.was, fact.alias or fact.was
    return (fact.instance, fact.alias or fact.instance) if isinstance(fact, Action) else ("", "")
