"""What this robot has yet to tell the fleet."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tagmem_ros.fleet import findings
from tagmem_ros.fleet.envelopes import Envelope, Packer
from tagmem_ros.fleet.membership import Membership
from tagmem_ros.fleet.streams import Notice, Stream
from tagmem_ros.fleet.tombstones import tombstones
from tagmem_ros.store.database import Store
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Chunk

PARCELS, BYTES = 500, 2_000_000  # of one delivery, or one fetch
WITHDRAWALS = 2000
MAX_COUNTED = 10_000

_OWN = f"FROM facts WHERE id > ? AND robot IS NULL AND +kind != '{Chunk.kind}'"


class Delivery(NamedTuple):
    envelopes: list[Envelope]
    notice: Notice
    up_to: int  # a fact's id
    turns: list[int]  # in the queue of findings
    is_partial: bool  # more may be waiting


class Outbox:
    def __init__(self, store: Store, log: Log, *, with_pictures: bool) -> None:
        self._store, self._log = store, log
        self._with_pictures = with_pictures

    def count(self, member: Membership) -> int:
        """Of facts, findings and withdrawals, each counted up to a limit."""
        news = (f"SELECT 1 {_OWN}", "SELECT 1 FROM unshared", "SELECT 1 FROM withdrawn WHERE is_news")
        counts = (f"(SELECT count(*) FROM ({each} LIMIT {MAX_COUNTED}))" for each in news)
        tombstones = "(SELECT count(*) FROM bans WHERE is_news)"
        return int(self._store.value(f"SELECT {' + '.join(counts)} + {tombstones}", member.sent))

    def stamps(self, member: Membership) -> Iterator[float]:
        """Of its facts, newest first."""
        for (stamp,) in self._store.db.execute(
            f"SELECT stamp {_OWN} ORDER BY stamp DESC", (member.sent,)
        ).fetchall():
            yield stamp

    def next(self, member: Membership, streams: dict[str, Stream]) -> Delivery:
        """Call it inside `Store.reading`."""
        db = self._store.db
        packer = Packer(self._store, self._log, member.timebase, with_pictures=self._with_pictures)
        ids = [id for (id,) in db.execute(f"SELECT id {_OWN} ORDER BY id LIMIT {PARCELS}", (member.sent,))]
        facts, count = _fitting(packer.fact, ids)
        up_to = ids[count - 1] if count == PARCELS or ids[count:] else self._log.last_id()
        queued = f"SELECT fact, turn FROM unshared WHERE fact <= ? ORDER BY fact LIMIT {PARCELS}"
        turns = dict(db.execute(queued, (up_to,)))
        found, count = _fitting(packer.findings, list(turns))
        notice = self._notice(streams)
        is_full = count == PARCELS or count < len(turns) or len(notice.withdrawn) == WITHDRAWALS
        envelopes = sorted(facts + found, key=lambda envelope: envelope.origin.id)
        return Delivery(
            envelopes, notice, up_to, [*turns.values()][:count], is_full or up_to < self._log.last_id()
        )

    def acknowledge(self, delivery: Delivery) -> None:
        """Call it when writing."""
        self._store.db.executemany("DELETE FROM unshared WHERE turn = ?", zip(delivery.turns))
        self._log.note_told(delivery.notice.withdrawn)
        for tombstone in delivery.notice.tombstones:
            tombstone.update(self._store, is_news=False)

    def start_over(self, member: Membership) -> None:
        """For a server that has none of it, or has lost some. Call it when writing."""
        member.sent = 0
        findings.queue_all(self._store)
        self._store.db.execute("UPDATE withdrawn SET is_news = 1")
        self._store.db.execute("UPDATE bans SET is_news = 1")

    def _notice(self, streams: dict[str, Stream]) -> Notice:
        """A tombstone that is told for the first time is for the robots that are in the fleet now."""
        reach = {robot: stream.last_id for robot, stream in streams.items()}
        news = (
            each if len(each.reach) > 1 else each.model_copy(update={"reach": reach | each.reach})
            for each in tombstones(self._store, "is_news")
        )
        return Notice(tombstones=tuple(news), withdrawn=tuple(self._log.withdrawn(news=WITHDRAWALS)))


def _fitting(pack: Callable[[int], Envelope | None], ids: list[int]) -> tuple[list[Envelope], int]:
    """The envelopes of the first facts, until they come to BYTES, and how many facts that is."""
    envelopes: list[Envelope] = []
    room = BYTES
    for count, fact_id in enumerate(ids):
        if room <= 0:
            return envelopes, count
        if envelope := pack(fact_id):
            envelopes.append(envelope)
            room -= envelope.size
    return envelopes, len(ids)
