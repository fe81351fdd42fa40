"""A database connection for each thread, which ends with its thread, and is never closed while in use."""

import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager

NUDGE = 0.05  # seconds


class _Lease:
    """Only its thread refers to it, so its end is that of the thread."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection


class _Local(threading.local):
    lease: _Lease | None = None
    is_using = False


class Connections:
    def __init__(self, connect: Callable[[], sqlite3.Connection], refusal: Callable[[], Exception]) -> None:
        """`refusal` makes the error for those who come too late."""
        self._connect, self._refusal = connect, refusal
        self._local = _Local()
        self._open: set[sqlite3.Connection] = set()
        self._ending = threading.RLock()  # so that `close` outlasts a thread that is closing its own
        self._lock = threading.Lock()
        self._is_unused = threading.Event()
        self._users = 0
        self._closer: int | None = None  # the one thread that is still served
        self._is_closed = False

    @property
    def mine(self) -> sqlite3.Connection:
        if self._is_closed:
            raise self._refusal()
        if (lease := self._local.lease) is None:
            lease = self._local.lease = _Lease(self._connect())
            self._open.add(lease.connection)
            # Not at exit, when a daemon thread may still be reading.
            weakref.finalize(lease, self._end, lease.connection).atexit = False
        return lease.connection

    @property
    def is_using(self) -> bool:
        """Whether this thread is inside `using`."""
        return self._local.is_using

    @property
    def is_closing(self) -> bool:
        return self._closer is not None

    @contextmanager
    def using(self) -> Iterator[None]:
        """`drain` waits until it ends. It does not nest."""
        with self._lock:
            if self._is_closed or self._closer not in (None, threading.get_ident()):
                raise self._refusal()
            self._users += 1
        try:
            self._local.is_using = True
            yield
        finally:
            self._local.is_using = False
            with self._lock:
                self._users -= 1
                if self.is_closing and not self._users:
                    self._is_unused.set()

    def drain(self, hurry: Callable[[], None] = lambda: None) -> None:
        """Refuse other threads from now on, and call `hurry` until those under way are done."""
        with self._lock:
            self._closer = threading.get_ident()
        while self._users:
            hurry()
            self._is_unused.wait(NUDGE)

    def renew(self) -> None:
        """Close them all, so that each thread connects anew. None may be in use."""
        for connection in self._open.copy():
            self._end(connection)
        self._local = _Local()

    def close(self) -> None:
        self.drain()
        self._is_closed = True
        self.renew()

    def _end(self, connection: sqlite3.Connection) -> None:
        with self._ending:
            connection.close()
            self._open.discard(connection)
