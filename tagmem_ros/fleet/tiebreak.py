"""Facts with one stamp are taken in order of arrival, which differs from store to store.

So where two robots' facts have one stamp, they are moved apart by the least step that a float has, into the
order of the robots' names. A store's own facts stay where they are.
"""

import math
from collections.abc import Iterator
from itertools import chain

from tagmem_ros.beliefs import DERIVED_FROM
from tagmem_ros.store.database import Store
from tagmem_ros.store.log import Log

_KINDS = "(" + ", ".join(f"'{kind.kind}'" for kind in DERIVED_FROM) + ")"
_TIED = f"""
    SELECT DISTINCT stamp FROM facts AS new WHERE id > ? AND id <= ? AND +kind IN {_KINDS} AND stamp > 0
    AND id NOT IN (SELECT fact FROM ties) AND (
        EXISTS (SELECT 1 FROM facts WHERE kind IN {_KINDS} AND stamp = new.stamp AND robot IS NOT new.robot)
        OR EXISTS (SELECT 1 FROM ties WHERE stamp = new.stamp))
"""
_GROUP = f"""
    SELECT id, stamp FROM facts WHERE kind IN {_KINDS} AND stamp = ?1
    UNION SELECT id, facts.stamp FROM ties JOIN facts ON id = fact WHERE ties.stamp = ?1
"""


def true_stamp(store: Store, fact_id: int, stamp: float) -> float:
    return float(store.value("SELECT stamp FROM ties WHERE fact = ?", fact_id) or stamp)


def moves(store: Store, log: Log, after: int, up_to: int) -> Iterator[tuple[int, float]]:
    """The facts that must move because of those in a range of ids, each with its new stamp.

    Call it when writing, and move each before taking the next.
    """
    for (stamp,) in store.db.execute(_TIED, (after, up_to)).fetchall():
        own, tied = log.roster.own.name, store.db.execute(_GROUP, (stamp,)).fetchall()
        group = [(id, now, log.roster.name(origin.robot)) for id, now in tied if (origin := log.origin(id))]
        robots = sorted({robot for _, _, robot in group})
        fixed = robots.index(own) if own in robots else 0
        for fact_id, now, robot in group:
            if (due := stamp + (robots.index(robot) - fixed) * math.ulp(stamp)) != now:
                store.db.execute("INSERT OR IGNORE INTO ties VALUES (?, ?)", (fact_id, stamp))
                yield fact_id, due


def resolve_all(store: Store, log: Log) -> None:
    """From the true stamps. Beliefs are the caller's to rebuild."""
    earlier = store.db.execute("SELECT fact, stamp FROM ties").fetchall()
    store.db.execute("DELETE FROM ties")
    for fact_id, stamp in chain(earlier, moves(store, log, 0, log.last_id())):
        log.restamp(fact_id, stamp)
