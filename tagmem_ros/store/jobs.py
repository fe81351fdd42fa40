"""The durable queues of background work. A job is added in the same transaction as its fact."""

from tagmem_ros.store.database import Store

INDEX = "index"  # snapshots for the visual index
OVERVIEW = "glance"  # snapshots, for what they show of the places
MOVE = "move"  # facts whose poses were corrected
PLACE = "place"  # facts whose places may have changed
REDO = "redo"  # those of both that are to be derived again
TAG = "tag"  # chunks for the vision-language model

TEACHING = 2.0  # the priority in INDEX of a taught photograph, and of an utterance that shows an object


class Jobs:
    def __init__(self, store: Store, queue: str) -> None:
        self._store = store
        self._queue = queue

    def add(self, fact_id: int, priority: float = 0.0) -> None:
        self._store.db.execute(
            "INSERT OR REPLACE INTO jobs VALUES (?, ?, ?)", (fact_id, self._queue, priority)
        )

    def next(self, *, by_priority: bool = True, after: str = "") -> int | None:
        """The fact with the highest priority, or else the oldest. It stays queued until `finish`.

        Facts that are still in the queue `after` are passed over.
        """
        order = "priority DESC, fact" if by_priority else "fact"
        waits = "EXISTS (SELECT 1 FROM jobs AS other WHERE other.fact = jobs.fact AND other.queue = ?)"
        sql = f"SELECT fact FROM jobs WHERE queue = ? AND NOT {waits} ORDER BY {order} LIMIT 1"
        fact_id: int | None = self._store.value(sql, self._queue, after)
        return fact_id

    def finish(self, fact_id: int) -> bool:
        """Call it in the transaction that stores the result. False if the fact was forgotten meanwhile."""
        deleted = self._store.db.execute(
            "DELETE FROM jobs WHERE fact = ? AND queue = ?", (fact_id, self._queue)
        )
        return deleted.rowcount > 0

    def all(self) -> list[int]:
        rows = self._store.db.execute("SELECT fact FROM jobs WHERE queue = ?", (self._queue,))
        return [fact for (fact,) in rows]

    def count(self, limit: int) -> int:
        """As `len`, but it stops at a limit, if that is not negative."""
        sql = "SELECT count(*) FROM (SELECT 1 FROM jobs WHERE queue = ? LIMIT ?)"
        return int(self._store.value(sql, self._queue, limit))

    def __len__(self) -> int:
        return self.count(-1)
