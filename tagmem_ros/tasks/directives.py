"""All that was asked or laid down, in order. Tasks and rules are what is left after reading it through."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import closing
from typing import Generic, NamedTuple, TypeVar
from uuid import uuid4

from tagmem_ros.files import Strict
from tagmem_ros.language.names import name_key
from tagmem_ros.language.orders import Amendment
from tagmem_ros.language.remarks import Remark
from tagmem_ros.language.utterances import Directive, Repeal
from tagmem_ros.language.verbs import canonical
from tagmem_ros.places.maps import Maps
from tagmem_ros.store.database import Store
from tagmem_ros.store.records import Declaration, Rule, Task

T = TypeVar("T")


class Cancel(Strict):
    id: str


_KINDS: dict[str, type[Directive | Cancel]] = {
    kind.__name__: kind for kind in (Task, Rule, Amendment, Repeal, Remark, Cancel)
}


class Said(NamedTuple):
    stamp: float
    entry: int
    directive: Directive | Cancel


class StandingRule(NamedTuple):
    stamp: float
    entry: int
    rule: Rule


def declared(declaration: Declaration) -> list[Directive | Cancel]:
    return [*(Cancel(id=each) for each in declaration.cancel), *declaration.tasks, *declaration.rules]


def identified(fact_id: int, directives: Iterable[Directive | Cancel]) -> Iterator[Directive | Cancel]:
    """Each task and rule with an id: its own, or one made from its fact's."""
    for number, directive in enumerate(directives, start=1):
        if isinstance(directive, Task | Rule) and not directive.id:
            kind = type(directive).__name__.lower()
            directive = directive.model_copy(update={"id": f"{kind}-{fact_id}-{number}"})
        yield directive


class Standing(Generic[T]):
    """What is in force, oldest first. A new one replaces those with its id or its key."""

    def __init__(self) -> None:
        self.by_id: dict[str, T] = {}
        self._keys: dict[str, Hashable] = {}
        self._ids: dict[Hashable, set[str]] = {}

    def add(self, id: str, key: Hashable, value: T) -> None:
        for replaced in (id, *self._ids.get(key, ())):
            self.remove(replaced)
        self.change(id, key, value)

    def change(self, id: str, key: Hashable, value: T) -> None:
        """It keeps its turn, and replaces no other."""
        self._unkey(id)
        self.by_id[id], self._keys[id] = value, key
        self._ids.setdefault(key, set()).add(id)

    def remove(self, id: str) -> None:
        self._unkey(id)
        self.by_id.pop(id, None)

    def _unkey(self, id: str) -> None:
        if id in self._keys:
            self._ids[self._keys.pop(id)].discard(id)


class Directives:
    def __init__(self, store: Store, maps: Maps) -> None:
        self._store, self._maps = store, maps
        self._rules: tuple[object, object, list[StandingRule]] = (None, None, [])

    def add(self, fact_id: int, stamp: float, robot: str, directives: Iterable[Directive | Cancel]) -> None:
        for each in identified(fact_id, directives):
            row = (stamp, fact_id, type(each).__name__, each.model_dump_json(), robot)
            self._store.db.execute("INSERT INTO directives VALUES (?, ?, ?, ?, ?)", row)
            if isinstance(each, Rule | Repeal | Cancel):
                self._store.put("rules_edition", uuid4().hex)

    def remove(self, stamp: float, entry: int) -> None:
        sql = "DELETE FROM directives WHERE stamp = ? AND entry = ?"
        if self._store.db.execute(sql, (stamp, entry)).rowcount:
            self._store.put("rules_edition", uuid4().hex)

    def has(self, id: str) -> bool:
        """Whether a task or a rule was ever stated with that id, or an amendment gave rise to one."""
        is_ours = "(kind = 'Rule' OR (robot = '' AND kind IN ('Task', 'Amendment')))"
        its_id = "coalesce(json_extract(body, '$.id'), 'task-' || entry || '-1')"
        sql = f"SELECT entry FROM directives INDEXED BY directives_by_stamp WHERE {is_ours} AND {its_id} = ?"
        with closing(self._store.db.execute(f"{sql} ORDER BY stamp DESC", (id,))) as rows:
            return any(not self._maps.is_foreign(entry) for (entry,) in rows)

    def rules(self) -> list[StandingRule]:
        """Those that are neither replaced nor cancelled, oldest first. They do not expire.

        They are kept until one changes, or the maps do, which name their places.
        """
        edition, maps, rules = self._rules
        if edition != self._store.get("rules_edition") or maps is not self._maps.known:
            edition, maps = self._store.get("rules_edition"), self._maps.known
            rules = _standing_rules(self.since(0.0, Rule, Repeal, Cancel))
            self._rules = edition, maps, rules
        return rules

    def last(self, since: float, before: tuple[float, int], robot: str) -> Said | None:
        """That a robot heard from a stamp on, and before a stamp and an entry."""
        rest = "stamp >= ? AND (stamp, entry) < (?, ?) ORDER BY stamp DESC, entry DESC, rowid DESC LIMIT 1"
        return next(iter(self._select(robot, rest, since, *before)), None)

    def of(self, stamp: float, entry: int) -> list[Directive]:
        """What one utterance asked, laid down or told."""
        said = self._select(None, "stamp = ? AND entry = ? ORDER BY rowid", stamp, entry)
        return [each.directive for each in said if not isinstance(each.directive, Cancel)]

    def since(
        self,
        stamp: float,
        *kinds: type[Directive | Cancel],
        robot: str | None = None,
        until: float = math.inf,
    ) -> list[Said]:
        """By default, what this robot was told, and any other on its map."""
        rest = (
            f"kind IN ({', '.join('?' * len(kinds))}) AND stamp BETWEEN ? AND ? ORDER BY stamp, entry, rowid"
        )
        said = self._select(robot, rest, *(kind.__name__ for kind in kinds), stamp, until)
        return [each for each in said if not self._maps.is_foreign(each.entry)]

    def _select(self, robot: str | None, rest: str, *values: object) -> list[Said]:
        sql = f"SELECT stamp, entry, kind, body FROM directives WHERE robot = coalesce(?, robot) AND {rest}"
        rows = self._store.db.execute(sql, (robot, *values))
        return [
            Said(at, id, self._renamed(id, _KINDS[kind].model_validate_json(body)))
            for at, id, kind, body in rows
        ]

    def _renamed(self, entry: int, said: Directive | Cancel) -> Directive | Cancel:
        """With today's names for its places."""
        if not (places := self._maps.places_for(entry)).has_renamed:
            return said
        today, room = places.today, getattr(said, "room", "")
        names = {"room": today(room, "")[0]} if room else {}
        for field in ("surface", "target", "origin"):
            if name := getattr(said, field, ""):
                new_room, surface = today(name, "")[0], today(room, name)[1]
                names[field] = surface if surface != name else new_room
        if isinstance(said, Task) and canonical(said.verb) in ("navigate", "visit"):
            names["object"] = today(said.object, "")[0]
        return said.model_copy(update=names)


def _standing_rules(directives: Iterable[Said]) -> list[StandingRule]:
    rules: Standing[StandingRule] = Standing()
    ids = defaultdict(set)  # of the rules that were ever about an object
    for stamp, entry, said in directives:
        if isinstance(said, Rule):
            rules.add(
                said.id, (name_key(said.object), name_key(said.origin)), StandingRule(stamp, entry, said)
            )
            ids[name_key(said.object)].add(said.id)
        elif isinstance(said, Repeal):
            for id in ids[name_key(said.object)] & rules.by_id.keys():
                rule = rules.by_id[id].rule
                is_there = name_key(said.surface) in ("", name_key(rule.surface))
                if is_there and name_key(said.object) == name_key(rule.object):
                    rules.remove(id)
        elif isinstance(said, Cancel):
            rules.remove(said.id)
    return list(rules.by_id.values())
