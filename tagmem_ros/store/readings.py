"""What a model made of a question, so that asking it again is free. Any forgetting empties the table."""

import hashlib

from tagmem_ros.store.database import Store

MAX_KEPT = 1000


class Readings:
    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, question: str, newest: int) -> str | None:
        """None if the fact `newest` has come since."""
        sql = "SELECT text FROM readings WHERE question = ? AND up_to >= ?"
        text: str | None = self._store.value(sql, _digest(question), newest)
        return text

    def put(self, question: str, up_to: int, stamp: float, text: str) -> None:
        """It takes in the facts `up_to` an id, and expires with those of that stamp. Call it when writing."""
        db, row = self._store.db, (_digest(question), up_to, stamp, text)
        added = db.execute("INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?)", row).lastrowid or 0
        db.execute("DELETE FROM readings WHERE rowid <= ?", (added - MAX_KEPT,))


def _digest(question: str) -> str:
    return hashlib.sha256(question.encode(errors="replace")).hexdigest()
