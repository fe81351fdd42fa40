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
        self.close = weakref.finalize(self, connection.close)
        self.close.atexit = False  # a daemon thread may still be reading


class _Local(threading.local):
    lease: _Lease | None = None
    is_using = False


class Connections:
    def __init__(self, connect: Callable[[], sqlite3.Connection], refusal: Callable[[], Exception]) -> None:
        """`refusal` makes the error for those who come too late."""
        self._connect, self._refusal = connect, refusal
        self._local = _Local()
        self._leases: weakref.WeakSet[_Lease] = weakref.WeakSet()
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
            with self._lock:
                self._leases.add(lease)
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
        with self._lock:
            leases = list(self._leases)
        for lease in leases:
            lease.close()
        self._local = _Local()

    def close(self) -> None:
        self.drain()
        self._is_closed = True
        self.renew()
