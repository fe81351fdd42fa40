"""The rules that stand: heard or declared, and neither replaced nor cancelled. They do not expire."""

from collections import defaultdict
from typing import NamedTuple

from tagmem_ros.language.names import name_key
from tagmem_ros.language.utterances import Repeal
from tagmem_ros.store.records import Rule
from tagmem_ros.tasks.directives import Cancel, Directives, Standing


class StandingRule(NamedTuple):
    stamp: float
    entry: int
    rule: Rule


def standing_rules(directives: Directives) -> list[StandingRule]:
    """Oldest first."""
    rules: Standing[StandingRule] = Standing()
    ids: dict[str, set[str]] = defaultdict(set)  # of the rules that were ever about an object
    for stamp, entry, said in directives.since(0.0, Rule, Repeal, Cancel):
        if isinstance(said, Rule):
            rules.add(
                said.id, (name_key(said.object), name_key(said.origin)), StandingRule(stamp, entry, said)
            )
            ids[name_key(said.object)].add(said.id)
        elif isinstance(said, Repeal):
            for id in ids[name_key(said.object)]:
                if id in rules.by_id and _ends(said, rules.by_id[id].rule):
                    rules.remove(id)
        elif isinstance(said, Cancel):
            rules.remove(said.id)
    return list(rules.by_id.values())


def _ends(said: Repeal, rule: Rule) -> bool:
    is_there = name_key(said.surface) in ("", name_key(rule.surface))
    return is_there and name_key(said.object) == name_key(rule.object)
