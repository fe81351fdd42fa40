"""Robots' names. Beliefs hold them, so those are derived again when one changes."""

from collections.abc import Iterator
from contextlib import contextmanager

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.fleet import tiebreak
from tagmem_ros.store.database import Store
from tagmem_ros.store.log import Log


def rename(store: Store, log: Log, beliefs: Beliefs, name: str) -> None:
    """Nothing changes but the label. Raises TagmemError if the name is another robot's."""
    roster = log.roster
    if name == roster.own.name:
        return
    if any(each.name == name and roster.label(each.id) for each in roster.all()):
        raise TagmemError(f"robot: {name!r} is another robot, which this store has met; choose a new name")
    with store.writing(), renaming(store, log, beliefs):
        log.check_file()
        roster.rename(name)


@contextmanager
def renaming(store: Store, log: Log, beliefs: Beliefs) -> Iterator[None]:
    """For changes to the roster, inside `Store.writing`."""
    roster = log.roster
    sql = "SELECT robot FROM facts WHERE robot NOT NULL UNION SELECT robot FROM rests WHERE robot != ?"
    others = [robot for (robot,) in store.db.execute(sql, (log.robot,))]
    robots = [*others, *(each.id for each in roster.lineage())] if others else []
    before = [(roster.name(each), roster.label(each)) for each in robots]
    yield
    if before != [(roster.name(each), roster.label(each)) for each in robots]:
        derive_anew(store, log, beliefs)


def derive_anew(store: Store, log: Log, beliefs: Beliefs) -> None:
    log.robot_of.cache_clear()
    tiebreak.resolve_all(store, log)
    beliefs.maps.refresh()
    beliefs.rebuild()
