"""Who is who. A store has an id, which it keeps, and a name, which is only a label.

A copy of a store takes an id of its own before it records anything, so no two stores give one number to
different facts. What it had by then is still known by the original's id, in every store.
"""

import secrets
from collections.abc import Iterable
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


class Roster:
    """Call the methods that change it inside `Store.writing`. Beliefs are the caller's to mend."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @property
    def own(self) -> Robot:
        return self._select("WHERE up_to = ?", OPEN)[0]

    def all(self) -> list[Robot]:
        return self._select("ORDER BY id")

    def lineage(self) -> list[Robot]:
        """The stores that this one is a copy of, oldest first, and then itself."""
        return self._select("WHERE up_to NOT NULL ORDER BY up_to, rowid")

    def up_to(self, robot: str) -> int:
        """The last of a store's facts that this file has recorded itself, or 0."""
        return int(self._store.value("SELECT up_to FROM robots WHERE id = ?", robot) or 0)

    def recorder_of(self, fact_id: int) -> str:
        """The id that this file had when it recorded a fact."""
        sql = "SELECT id FROM robots WHERE up_to >= ? ORDER BY up_to, rowid LIMIT 1"
        return str(self._store.value(sql, fact_id))

    def name(self, robot: str) -> str:
        """The present one."""
        return next((each.name for each in self._select("WHERE id = ?", robot)), robot)

    def label(self, robot: str) -> str:
        """For an id, or for a name of any time. It is empty for this robot."""
        sql = """
            SELECT label FROM robots WHERE id = ?1 OR instr(' ' || names || ' ', ' ' || ?1 || ' ')
            ORDER BY id != ?1, ' ' || names NOT GLOB '* ' || ?1, label != ''
        """
        label: str | None = self._store.value(sql, robot)
        return robot if label is None else label

    def rename(self, name: str) -> None:
        self._store.db.execute("UPDATE robots SET names = names || ' ' || ? WHERE up_to = ?", (name, OPEN))
        self._relabel()

    def meet(self, robots: Iterable[Robot]) -> None:
        """Names are only ever added, so the longer list is the later one."""
        sql = """
            INSERT INTO robots (id, names, birth) VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE
            SET names = ?2 WHERE length(?2) > length(names) AND up_to IS NOT ?4
        """
        self._store.db.executemany(sql, [(id, " ".join(names), birth, OPEN) for id, names, birth in robots])
        self._relabel()

    def note_fact_of(self, robot: str) -> bool:
        """Whether it is news that the original of this copy went on as another robot."""
        sql = "UPDATE robots SET is_apart = 1 WHERE id = ? AND up_to NOT NULL AND NOT is_apart"
        if is_news := self._store.db.execute(sql, (robot,)).rowcount > 0:
            self._relabel()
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
        db, own, id = self._store.db, self.own, f"robot-{secrets.token_hex(8)}"
        earlier = self._store.value("SELECT max(up_to) FROM robots WHERE up_to < ?", OPEN) or 0
        old = (max(up_to, earlier), " ".join(names or own.names), own.id)
        db.execute("UPDATE robots SET up_to = ?, names = ? WHERE id = ?", old)
        row = (id, " ".join(own.names), own.birth, OPEN)
        db.execute("INSERT INTO robots (id, names, birth, up_to) VALUES (?, ?, ?, ?)", row)
        self._store.put("robot", id)

    def give_up(self, robot: str) -> None:
        """Leave an id of the lineage to an unrelated store. Only those of format 2 could choose the same."""
        if robot == self.own.id:
            self.fork(0)
        self._store.db.execute("DELETE FROM robots WHERE id = ?", (robot,))

    def become(self, lineage: Iterable[tuple[Robot, int]]) -> None:
        """Each with its `up_to`."""
        self._store.db.execute("DELETE FROM robots")
        rows = [(id, " ".join(names), birth, up_to) for (id, names, birth), up_to in lineage]
        self._store.db.executemany("INSERT INTO robots (id, names, birth, up_to) VALUES (?, ?, ?, ?)", rows)
        self._store.put("robot", self.own.id)

    def _relabel(self) -> None:
        """A copy's past is its own, until the original turns out to be at work under another name."""
        own, past = self.own, set()
        for robot in reversed(self.lineage()):
            if self._store.value("SELECT is_apart FROM robots WHERE id = ?", robot.id):
                break
            past.add(robot.id)
        births = {own.name: own.birth}
        for robot in self.all():
            is_namesake = births.setdefault(robot.name, robot.birth) != robot.birth
            is_own = robot.id in past or (robot.name, robot.birth) == (own.name, own.birth)
            label = "" if is_own else robot.id if is_namesake else robot.name
            self._store.db.execute(
                "UPDATE robots SET label = ?1 WHERE id = ?2 AND label != ?1", (label, robot.id)
            )

    def _select(self, rest: str, *values: object) -> list[Robot]:
        rows = self._store.db.execute(f"SELECT id, names, birth FROM robots {rest}", values)
        return [Robot(id, tuple(names.split()), birth) for id, names, birth in rows]
