"""What this robot has yet to tell the fleet."""

from collections.abc import Iterator
from typing import NamedTuple

from tagmem_ros.fleet import findings
from tagmem_ros.fleet.envelopes import Envelope, Packer
from tagmem_ros.fleet.membership import Membership
from tagmem_ros.fleet.streams import Notice, Stream
from tagmem_ros.fleet.tombstones import Tombstone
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
        envelopes, turns, up_to, room = [], [], self._log.last_id(), BYTES
        ids = db.execute(f"SELECT id {_OWN} ORDER BY id LIMIT {PARCELS + 1}", (member.sent,)).fetchall()
        for number, (fact_id,) in enumerate(ids):
            if number == PARCELS or room <= 0:
                up_to = fact_id - 1
                break
            if envelope := packer.fact(fact_id):
                envelopes.append(envelope)
                room -= envelope.size
        queued = f"SELECT turn, fact FROM unshared WHERE fact <= ? ORDER BY fact LIMIT {PARCELS}"
        room = BYTES
        for turn, fact_id in db.execute(queued, (up_to,)).fetchall():
            if room > 0:
                turns.append(turn)
                if envelope := packer.findings(fact_id):
                    envelopes.append(envelope)
                    room -= envelope.size
        envelopes.sort(key=lambda envelope: (envelope.origin.id, envelope.kind == findings.KIND))
        notice = self._notice(streams)
        is_full = room <= 0 or len(turns) == PARCELS or len(notice.withdrawn) == WITHDRAWALS
        return Delivery(envelopes, notice, up_to, turns, is_full or up_to < self._log.last_id())

    def acknowledge(self, delivery: Delivery) -> None:
        """Call it when writing."""
        db = self._store.db
        db.executemany("DELETE FROM unshared WHERE turn = ?", [(turn,) for turn in delivery.turns])
        self._log.note_told(delivery.notice.withdrawn)
        tombstones = [
            (tombstone.model_dump_json(), tombstone.salt) for tombstone in delivery.notice.tombstones
        ]
        db.executemany("UPDATE bans SET is_news = 0, body = ? WHERE salt = ?", tombstones)

    def start_over(self, member: Membership) -> None:
        """For a server that has none of it, or has lost some. Call it when writing."""
        member.sent = 0
        findings.queue_all(self._store)
        self._store.db.execute("UPDATE withdrawn SET is_news = 1")
        self._store.db.execute("UPDATE bans SET is_news = 1")

    def _notice(self, streams: dict[str, Stream]) -> Notice:
        db, reach = self._store.db, {robot: stream.last_id for robot, stream in streams.items()}
        tombstones = (
            Tombstone.model_validate_json(body)
            for (body,) in db.execute("SELECT body FROM bans WHERE is_news")
        )
        return Notice(
            tombstones=tuple(
                tombstone
                if len(tombstone.reach) > 1
                else tombstone.model_copy(update={"reach": reach | tombstone.reach})
                for tombstone in tombstones
            ),
            withdrawn=tuple(self._log.withdrawn(news=WITHDRAWALS)),
        )
