"""The rules that stand: heard or declared, and neither replaced nor cancelled. They do not expire."""

from typing import NamedTuple

from tagmem_ros.beliefs.directives import Cancel, Directives
from tagmem_ros.facts.records import Rule
from tagmem_ros.language.names import name_key
from tagmem_ros.language.utterances import Repeal


class StandingRule(NamedTuple):
    stamp: float
    entry: int
    rule: Rule


def standing_rules(directives: Directives) -> list[StandingRule]:
    """Oldest first."""
    rules: list[StandingRule] = []
    for stamp, entry, said in directives.since(0.0, Rule, Repeal, Cancel):
        rules = [standing for standing in rules if not _ends(said, standing.rule)]
        if isinstance(said, Rule):
            rules.append(StandingRule(stamp, entry, said))
    return rules


def _ends(said: object, rule: Rule) -> bool:
    if isinstance(said, Repeal):
        return name_key(said.object) == name_key(rule.object) and name_key(said.surface) in (
            "",
            name_key(rule.surface),
        )
    if isinstance(said, Rule):
        is_same = (name_key(said.object), name_key(said.origin)) == (
            name_key(rule.object),
            name_key(rule.origin),
        )
        return is_same or said.id == rule.id
    return isinstance(said, Cancel) and said.id == rule.id
