"""A store's name in its fleet."""

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.fleet import tiebreak as tiebreak
from tagmem_ros.fleet.membership import Cursor, Membership, is_member
from tagmem_ros.fleet.references import referred, translated
from tagmem_ros.store.database import Store
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Chunk


def rename(store: Store, log: Log, beliefs: Beliefs, name: str) -> None:
    """What the fleet has under the old name stays that robot's. Raises TagmemError if the name is taken."""
    old, member = log.robot, Membership.of(store)
    if name == old:
        return
    with store.writing():
        if store.value("SELECT 1 FROM facts WHERE robot = ? LIMIT 1", name):
            raise TagmemError(
                f"robot: {name!r} is another robot, whose facts this store has; choose a new name"
            )
        store.put("robot", name)
        if member.sent:
            _hand_over(store, log, old, member.sent)
            member.cursors[old] = Cursor(birth=member.birth)
        if is_member(store):
            cursors = {robot: cursor for robot, cursor in member.cursors.items() if robot != name}
            Membership(sent=member.sent, cursors=cursors, timebase=member.timebase).save(store)
        has_others = store.value("SELECT 1 FROM facts WHERE robot IS NOT NULL LIMIT 1")
        if has_others:
            tiebreak.resolve_all(store, log)
            beliefs.maps.refresh()
            beliefs.rebuild()


def _hand_over(store: Store, log: Log, old: str, up_to: int) -> None:
    db, new = store.db, log.robot
    handed = f"robot IS NULL AND id <= ? AND kind != '{Chunk.kind}'"
    for (fact_id,) in db.execute(f"SELECT id FROM facts WHERE {handed}", (up_to,)).fetchall():
        if fact := log.recorded(fact_id):
            same = {id: id for id in referred(fact)}
            if (retold := translated(fact, same, old, new)) != fact:
                log.replace(fact_id, retold)
    db.execute(f"DELETE FROM unshared WHERE fact IN (SELECT id FROM facts WHERE {handed})", (up_to,))
    db.execute(f"UPDATE facts SET robot = ?, origin_id = id, key = NULL WHERE {handed}", (old, up_to))
    db.execute("UPDATE withdrawn SET robot = ? WHERE robot = '' AND origin_id <= ?", (old, up_to))
    log.robot_of.cache_clear()
