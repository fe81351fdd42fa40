"""Who is who. A store has an id, which it keeps, and a name, which is only a label.

A copy of a store takes an id of its own before it records anything, so no two stores give one number to
different facts. What it had by then is still known by the original's id, in every store.
"""

import secrets
from collections.abc import Iterable
from itertools import takewhile
from typing import Annotated, NamedTuple

from pydantic import Field

from tagmem_ros.settings import ROBOT
from tagmem_ros.store.database import FILE_NAME, Store

FILE = "file"  # in the meta table: the inode that the store was last written in
OPEN = 1 << 62  # the `up_to` of the id that is in use

RobotName = Annotated[str, Field(pattern=f"^{ROBOT}$")]


class Robot(NamedTuple):
    id: RobotName
    names: Annotated[tuple[RobotName, ...], Field(min_length=1)]  # the present one last
    birth: str  # the same for a store and its copies

    @property
    def name(self) -> str:
        return self.names[-1]


class _Table:
    """The table `robots`, as it was when this was made."""

    def __init__(self, store: Store) -> None:
        sql = "SELECT id, names, birth, up_to, is_apart FROM robots ORDER BY up_to, rowid"
        rows = store.db.execute(sql).fetchall()
        self.robots = {id: Robot(id, tuple(names.split()), birth) for id, names, birth, *_ in rows}
        self.up_to: dict[str, int] = {id: up_to for id, *_, up_to, _ in rows if up_to is not None}
        self.apart = {id for id, *_, is_apart in rows if is_apart}
        self.own = self.robots[rows[-1][0]]
        by_id = self._labels()
        # A present name outranks a former one, and this robot's name outranks another's.
        ranked = sorted(self.robots.values(), key=lambda each: not by_id[each.id])
        self.labels = {name: by_id[each.id] for each in ranked for name in each.names}
        self.labels |= {each.name: by_id[each.id] for each in ranked} | by_id

    def _labels(self) -> dict[str, str]:
        """A copy's past is its own, until the original turns out to be at work under another name."""
        own, past = self.own, set(takewhile(lambda id: id not in self.apart, reversed(self.up_to)))
        births, labels = {own.name: own.birth}, {}
        for robot in sorted(self.robots.values()):
            is_namesake = births.setdefault(robot.name, robot.birth) != robot.birth
            is_own = robot.id in past or (robot.name, robot.birth) == (own.name, own.birth)
            labels[robot.id] = "" if is_own else robot.id if is_namesake else robot.name
        return labels


class Roster:
    """Call the methods that change it inside `Store.writing`. Beliefs are the caller's to mend."""

    def __init__(self, store: Store) -> None:
        self._store, self._written = store, _Table(store)

    @property
    def own(self) -> Robot:
        return self._table.own

    def all(self) -> list[Robot]:
        return sorted(self._table.robots.values())

    def lineage(self) -> list[Robot]:
        """The stores that this one is a copy of, oldest first, and then itself."""
        table = self._table
        return [table.robots[id] for id in table.up_to]

    def up_to(self, robot: str) -> int:
        """The last of a store's facts that this file has recorded itself, or 0."""
        return self._table.up_to.get(robot, 0)

    def recorder_of(self, fact_id: int) -> str:
        """The id that this file had when it recorded a fact."""
        return next(id for id, up_to in self._table.up_to.items() if up_to >= fact_id)

    def name(self, robot: str) -> str:
        """The present one."""
        known = self._table.robots.get(robot)
        return known.name if known else robot

    def label(self, robot: str) -> str:
        """What answers call an id, or a name of any time. It is empty for this robot."""
        return self._table.labels.get(robot, robot)

    def rename(self, name: str) -> None:
        self._change("UPDATE robots SET names = names || ' ' || ? WHERE up_to = ?", (name, OPEN))

    def meet(self, robots: Iterable[Robot]) -> None:
        """Names are only ever added, so the longer list is the later one."""
        sql = """
            INSERT INTO robots (id, names, birth) VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE
            SET names = ?2 WHERE length(?2) > length(names) AND up_to IS NOT ?4
        """
        self._change(sql, *((id, " ".join(names), birth, OPEN) for id, names, birth in robots))

    def note_fact_of(self, robot: str) -> bool:
        """Whether it is news that the original of this copy went on as another robot."""
        if is_news := robot in self._table.up_to and robot not in self._table.apart:
            self._change("UPDATE robots SET is_apart = 1 WHERE id = ?", (robot,))
        return is_news

    def check_file(self, last_id: int) -> None:
        """Take a new id if the file is a copy."""
        inode = str((self._store.folder / FILE_NAME).stat().st_ino)
        if (known := self._store.get(FILE)) != inode:
            self._store.put(FILE, inode)
            if known is not None:
                self.fork(last_id)

    def fork(self, up_to: int, names: tuple[str, ...] = ()) -> None:
        """Take a new id for the facts after one. `names` are the old id's, if it did not have all of ours."""
        *earlier, own = self.lineage()
        up_to = max([up_to, *(self.up_to(each.id) for each in earlier)])
        heir = own._replace(id=f"robot-{secrets.token_hex(8)}")
        self._extend_lineage((own._replace(names=names or own.names), up_to), (heir, OPEN))

    def give_up(self, robot: str) -> None:
        """Leave an id of the lineage to an unrelated store. Only those of format 2 could choose the same."""
        if robot == self.own.id:
            self.fork(0)
        self._change("DELETE FROM robots WHERE id = ?", (robot,))

    def become(self, lineage: Iterable[tuple[Robot, int]]) -> None:
        """Each with its `up_to`."""
        self._store.db.execute("DELETE FROM robots")
        self._extend_lineage(*lineage)

    @property
    def _table(self) -> _Table:
        """Each fact asks several times, so a writer keeps it. Under a reader it may change at any time."""
        return _Table(self._store) if self._store.readonly else self._written

    def _extend_lineage(self, *lineage: tuple[Robot, int]) -> None:
        sql = """
            INSERT INTO robots (id, names, birth, up_to) VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT (id) DO UPDATE SET names = ?2, up_to = ?4
        """
        self._change(sql, *((id, " ".join(names), birth, up_to) for (id, names, birth), up_to in lineage))
        self._store.put("robot", self.own.id)

    def _change(self, sql: str, *rows: tuple[object, ...]) -> None:
        self._store.restore_on_rollback(self)
        self._store.db.executemany(sql, rows)
        self._written = _Table(self._store)
