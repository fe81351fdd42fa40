"""The store: one SQLite file in a private folder, with one writer and any number of readers."""

import logging
import os
import sqlite3
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock, Timeout

from tagmem_ros.errors import TagmemError
from tagmem_ros.store.connections import Connections

FILE_NAME = "memory.db"
APPLICATION_ID = int.from_bytes(b"TAGM", "big")
CHECKED_BYTES = 100_000_000  # a larger store would take too long to read through at each start
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
"""Script n takes a store from format n - 1 to format n. A released script never changes."""
PICTURES = ("images", "depths")  # the tables that take nearly all the space
HEADER_BYTES = 100  # of any SQLite file
BUSY = 30.0  # seconds to wait for another process's lock
SCRUB_TRY = 0.03  # seconds for which a try to empty the journal may hold up writing
SCRUB_PATIENCE = 5.0
RESERVE = 2 << 20  # bytes of disk that are held for the journal of a `forget`

# SQLite shares an index of its journal through a file, for which a full or read-only disk has no room.
_UNSHARED = "vfs=unix-excl"  # a writer then keeps the index to itself, and other processes out
_UNCHANGING = "mode=ro&immutable=1"  # a reader needs none if there is no journal
_UNLOCKED = "mode=ro&vfs=unix-none"  # and else makes its own

logger = logging.getLogger(__name__)


class StoreError(TagmemError):
    """The store cannot be opened, read or written."""


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


class Store:
    """Each thread gets a connection of its own, so a long read or write holds up no reader."""

    def __init__(self, folder: Path, *, readonly: bool = False, create: bool = True) -> None:
        """Raises StoreError if the store is missing, in use, damaged, or from a newer version."""
        self.folder = folder
        self.readonly = readonly
        self.on_rollback: list[Callable[[], None]] = []  # these drop what was kept of the lost writes
        self._file = folder / FILE_NAME
        self.problem = ""  # why the last write failed, until one succeeds
        self._undos: list[Callable[[], object]] = []  # the same, for the open transaction alone
        self._memo: dict[tuple[str, str], Any] = {}
        self._journal = folder / f"{FILE_NAME}-wal"
        self._access = ""  # how the file is opened, if not in the usual way
        self._connections = Connections(self._connect, self._closed)
        self._is_scrub_due, self._deletions = False, 0
        self._copy: Path | None = None  # what a reader of an older store reads, but for the pictures
        self._is_updating = False
        self._write_lock = threading.RLock()
        self._writer: int | None = None  # the thread that is inside `writing`
        self._resources = ExitStack()
        if (readonly or not create) and not self._file.exists():
            raise StoreError(f"no memory in {folder}; `tagmem ingest` or the node makes one")
        try:
            self._open()
        except BaseException as error:
            self.close()
            if isinstance(error, OSError | sqlite3.Error):
                raise StoreError(f"cannot open the memory in {folder}: {error}") from None
            raise

    def _open(self) -> None:
        if self._file.exists():
            self._check()
        if not self.readonly:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                lock = FileLock(self.folder / "writer.lock", timeout=0, mode=0o600, thread_local=False)
                self._resources.enter_context(lock)
            except Timeout:
                raise StoreError(f"another process is writing to the memory in {self.folder}") from None
            if not self._file.exists():
                self._create()
            if self._access:
                logger.warning("the disk is full; until this ends, no other process can read %s", self.folder)
        if (version := self.value("PRAGMA user_version")) < len(MIGRATIONS):
            self._migrate(version)
        if not self.readonly:
            self.reserve()

    def _create(self) -> None:
        """The file gets its name only once it is a store, so an empty one is always a damaged one."""
        draft = self._file.with_suffix(".new")
        for left in (*self.folder.glob(f"{draft.name}*"), self._journal):
            left.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        with closing(sqlite3.connect(draft)) as db:
            db.execute("PRAGMA journal_mode = OFF")
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute("PRAGMA journal_mode = WAL")
        draft.replace(self._file)

    def _check(self) -> None:
        """Before anything is written. SQLite itself notices a file that is cut short, or is no database."""
        empty = StoreError(f"{self._file} is empty; restore it from a backup, or delete it to start anew")
        if self._file.stat().st_size < HEADER_BYTES:  # SQLite would take it for new, and delete its journal
            raise empty
        self._choose_access()
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            has_tables = self.value("SELECT count(*) FROM sqlite_master")
            raise StoreError(f"{self._file} is not a tagmem store") if has_tables else empty
        if (version := self.value("PRAGMA user_version")) > len(MIGRATIONS):
            raise StoreError(
                f"the memory in {self.folder} has format {version}, from a newer tagmem; "
                f"this one reads up to {len(MIGRATIONS)}"
            )
        if self._file.stat().st_size <= CHECKED_BYTES and self.value("PRAGMA quick_check(1)") != "ok":
            raise StoreError(f"the memory in {self.folder} is damaged; restore it from a backup")

    def _choose_access(self) -> None:
        try:
            self.value("SELECT count(*) FROM sqlite_master")
        except sqlite3.OperationalError as error:
            if "locked" in str(error):
                raise
            has_journal = self._journal.exists() and self._journal.stat().st_size
            self._access = _UNSHARED if not self.readonly else _UNLOCKED if has_journal else _UNCHANGING
            self._connections.renew()

    def _migrate(self, version: int) -> None:
        with self.updating():
            for script in MIGRATIONS[version:]:
                self.run_script(script)
            self.db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _connect(self) -> sqlite3.Connection:
        file = self._file.absolute().as_uri()
        main = self._copy.as_uri() if self._copy else f"{file}?{self._access}"
        connection = sqlite3.connect(
            main, timeout=BUSY, isolation_level=None, check_same_thread=False, uri=True
        )
        with ExitStack() as on_failure:
            on_failure.callback(connection.close)
            if self._access == _UNLOCKED:
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            if self._copy:
                connection.execute("PRAGMA main.locking_mode = NORMAL")
                connection.execute("ATTACH ? AS original", (f"{file}?{self._access or 'mode=ro'}",))
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA secure_delete = ON")
            # Kilobytes. A batch touches the end of each object's tags and track, and must not spill.
            connection.execute("PRAGMA cache_size = -6000")
            connection.execute(f"PRAGMA query_only = {int(self.readonly)}")
            on_failure.pop_all()
        return connection

    def _closed(self) -> StoreError:
        return StoreError(f"the memory in {self.folder} is closed")

    @property
    def db(self) -> sqlite3.Connection:
        """This thread's connection."""
        return self._connections.mine

    @property
    def schema(self) -> str:
        """The name of the store's own file in `db`."""
        return "original" if self._copy else "main"

    @property
    def is_in_call(self) -> bool:
        """Whether this thread is inside `using`, `reading` or `writing`."""
        return self._connections.is_using

    @property
    def is_writing(self) -> bool:
        """Whether this thread is inside `writing`, and so sees the store as it is now."""
        return self._writer == threading.get_ident()

    @property
    def memo(self) -> dict[tuple[str, str], Any]:
        """Rows that each fact needs, by table and key. It lasts for one `writing`, and is empty outside."""
        return self._memo if self.is_writing else {}

    @contextmanager
    def using(self) -> Iterator[None]:
        """The store stays open until it ends. Raises StoreError if it is closed, or cannot be read."""
        if self.is_in_call:
            yield
            return
        with self._connections.using():
            try:
                yield
            except sqlite3.IntegrityError:
                raise
            except sqlite3.DatabaseError as error:
                raise StoreError(f"cannot read the memory in {self.folder}: {error}") from error
            except CancelledError:
                if self._connections.is_closing:
                    raise self._closed() from None
                raise

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        row = self.db.execute(sql, parameters).fetchone()
        return row[0] if row else None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing. Inside another `writing`, it joins that transaction.

        Raises StoreError if the disk refuses.
        """
        with self.using(), self._write_lock:
            if self.readonly and not self._is_updating:
                raise StoreError(f"the memory in {self.folder} was opened for reading")
            if (db := self.db).in_transaction:
                yield
                return
            changes, deletions = db.total_changes, self._deletions
            try:
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    self._writer = threading.get_ident()
                    yield
            except BaseException as error:
                for undo in (*reversed(self._undos), *self.on_rollback):
                    undo()
                if isinstance(error, sqlite3.DatabaseError) and not isinstance(error, sqlite3.IntegrityError):
                    self.problem = f"cannot write to the memory in {self.folder}: {error}"
                    raise StoreError(self.problem) from error
                raise
            finally:
                self._writer = None
                self._undos.clear()
                self._memo.clear()
            if self.problem and db.total_changes > changes:
                self.problem = ""
                logger.info("the memory can be written again")
            if self._deletions > deletions:
                with suppress(sqlite3.OperationalError):  # it is committed, and each `sync` tries again
                    self._try_to_scrub()

    def undo_on_rollback(self, undo: Callable[[], object]) -> None:
        """Call it inside `writing`, for what the process remembers of this transaction."""
        self._undos.append(undo)

    def restore_on_rollback(self, holder: object) -> None:
        """Its attributes would then be bound as they are now."""
        before = vars(holder).copy()
        self.undo_on_rollback(lambda: vars(holder).update(before))

    @contextmanager
    def updating(self) -> Iterator[None]:
        """As `writing`, to bring the store up to date on opening. A reader does so in a private copy."""
        if self.readonly and not self._copy:
            self._make_copy()
        self._is_updating = True
        self.db.execute("PRAGMA query_only = 0")
        try:
            with self.writing():
                yield
        finally:
            self._is_updating = False
            self.db.execute(f"PRAGMA query_only = {int(self.readonly)}")

    def _make_copy(self) -> None:
        logger.warning(
            "the memory in %s is from an earlier tagmem, and is read through a temporary copy; "
            "`tagmem reindex` updates it for good",
            self.folder,
        )
        self._copy = Path(self._resources.enter_context(TemporaryDirectory()), FILE_NAME).absolute()
        self._connections.renew()
        self.db.execute("PRAGMA query_only = 0")
        self.db.execute("PRAGMA foreign_keys = OFF")
        with self.reading():
            schema = (
                "SELECT type, name, tbl_name, sql FROM original.sqlite_master WHERE name NOT GLOB 'sqlite_*'"
            )
            for kind, name, table, sql in self.db.execute(f"{schema} ORDER BY type != 'table'").fetchall():
                if table not in PICTURES:
                    self.db.execute(sql)
                    if kind == "table":
                        self.db.execute(f'INSERT INTO main."{name}" SELECT * FROM original."{name}"')

    @contextmanager
    def reading(self) -> Iterator[None]:
        """One consistent view, whatever is written meanwhile. Write nothing inside it."""
        with self.using():
            if (db := self.db).in_transaction:
                yield
                return
            with db:
                db.execute("BEGIN")
                yield

    def run_script(self, script: Path) -> None:
        """Unlike `executescript`, this stays inside the open transaction."""
        self.memo.clear()
        statement = ""
        for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                self.db.execute(statement)
                statement = ""

    def get(self, key: str, default: Any = None) -> Any:
        """A value that `put` kept."""
        if (row := ("meta", key)) not in (memo := self.memo):
            memo[row] = self.value("SELECT value FROM meta WHERE key = ?", key)
        return default if memo[row] is None else memo[row]

    def put(self, key: str, value: str | float | None) -> None:
        """A value that is there already takes no room on a full disk."""
        change = "ON CONFLICT (key) DO UPDATE SET value = excluded.value WHERE value IS NOT excluded.value"
        self.db.execute(f"INSERT INTO meta VALUES (?, ?) {change}", (key, value))
        self.memo.pop(("meta", key), None)

    @property
    def size(self) -> int:
        """The bytes in use."""
        counts = ("page_count", "freelist_count", "page_size")
        pages, free, size = (self.value(f"PRAGMA {self.schema}.{each}") for each in counts)
        return int((pages - free) * size)

    def sync(self) -> None:
        """A commit outlives the process at once. This makes it outlive a power loss too."""
        with self.using():
            if self.readonly:
                return
            try:
                with self._journal.open("rb") as journal:
                    os.fsync(journal)
            except OSError as error:
                self.problem = f"cannot write to the memory in {self.folder}: {error.strerror}"
                raise StoreError(self.problem) from None
            self._try_to_scrub()

    def note_deletion(self) -> None:
        """Deleted rows are overwritten in the file, but the journal has older copies until a `scrub`."""
        self._is_scrub_due, self._deletions = True, self._deletions + 1

    def reserve(self) -> None:
        """Hold some disk, as far as there is any. Deleting from a full one needs room for the journal."""
        with suppress(OSError), open(self.folder / "reserve", "ab", opener=_private) as file:
            os.posix_fallocate(file.fileno(), 0, RESERVE)

    def make_room(self) -> None:
        """Give the disk the reserve, the journal, and the file's pages that were overwritten with zeros."""
        with self.using(), self._write_lock, suppress(OSError, sqlite3.OperationalError):
            (self.folder / "reserve").unlink(missing_ok=True)
            self.note_deletion()
            # Another process does it, since to close the file here would drop SQLite's locks on it.
            if self._try_to_scrub():
                subprocess.run(
                    ["fallocate", "--dig-holes", self._file.absolute()], capture_output=True, check=False
                )

    def scrub(self) -> None:
        """Empty the journal, while others go on writing. If a long read prevents it, each `sync` tries."""
        deadline = time.monotonic() + SCRUB_PATIENCE
        with self.using():
            while not self._try_to_scrub():
                if time.monotonic() > deadline:
                    raise StoreError("it is forgotten, but the journal has old pages until a long read ends")
                time.sleep(4 * SCRUB_TRY)

    def _try_to_scrub(self) -> bool:
        if self._is_scrub_due and not self.db.in_transaction:
            with self._write_lock:
                self.db.execute(f"PRAGMA busy_timeout = {round(1000 * SCRUB_TRY)}")
                try:
                    self._is_scrub_due = bool(self.value("PRAGMA wal_checkpoint(TRUNCATE)"))
                finally:
                    self.db.execute(f"PRAGMA busy_timeout = {round(1000 * BUSY)}")
        return not self._is_scrub_due

    def drain(self, hurry: Callable[[], None]) -> None:
        """Refuse other threads from now on, and call `hurry` until those under way are done."""
        self._connections.drain(hurry)

    def close(self) -> None:
        self._connections.close()
        self._resources.close()
