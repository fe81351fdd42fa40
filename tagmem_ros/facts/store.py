"""The store: one SQLite file in a private folder, with one writer and any number of readers."""

import logging
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock, Timeout

from tagmem_ros.errors import TagmemError

FILE_NAME = "memory.db"
APPLICATION_ID = int.from_bytes(b"TAGM", "big")
CHECKED_BYTES = 100_000_000  # a larger store would take too long to read through at each start
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
"""Script n takes a store from format n - 1 to format n. A released script never changes."""
PICTURES = ("images", "depths")  # the tables that take nearly all the space

logger = logging.getLogger(__name__)


class StoreError(TagmemError):
    """The store cannot be opened or written."""


class Store:
    """Each thread gets a connection of its own, so a long read or write holds up no reader."""

    def __init__(self, folder: Path, *, readonly: bool = False, create: bool = True) -> None:
        """Raises StoreError if the store is missing, in use, damaged, or from a newer version."""
        self.folder = folder
        self.readonly = readonly
        self.on_rollback: list[Callable[[], None]] = []  # these drop what was kept of the lost writes
        self._file = folder / FILE_NAME
        self._local = threading.local()
        self._copy: Path | None = None  # what a reader of an older store reads, but for the pictures
        self._is_updating = False
        self._write_lock = threading.RLock()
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
                self._file.touch(mode=0o600)
        if (version := self.value("PRAGMA user_version")) < len(MIGRATIONS):
            self._migrate(version)

    def _check(self) -> None:
        """Before anything is written. SQLite itself notices a file that is cut short, or is no database."""
        has_tables = self.value("SELECT count(*) FROM sqlite_master")
        if has_tables and self.value("PRAGMA application_id") != APPLICATION_ID:
            raise StoreError(f"{self._file} is not a tagmem store")
        if (version := self.value("PRAGMA user_version")) > len(MIGRATIONS):
            raise StoreError(
                f"the memory in {self.folder} has format {version}, from a newer tagmem; "
                f"this one reads up to {len(MIGRATIONS)}"
            )
        if self._file.stat().st_size <= CHECKED_BYTES and self.value("PRAGMA quick_check(1)") != "ok":
            raise StoreError(f"the memory in {self.folder} is damaged; restore it from a backup")

    def _migrate(self, version: int) -> None:
        if not self.readonly:
            self.db.execute("PRAGMA journal_mode = WAL")
        with self.updating():
            for script in MIGRATIONS[version:]:
                self.run_script(script)
            self.db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            self.db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @property
    def db(self) -> sqlite3.Connection:
        """This thread's connection."""
        try:
            connection: sqlite3.Connection = self._local.connection
        except AttributeError:
            file = (self._copy or self._file).absolute().as_uri()
            connection = sqlite3.connect(file, 30, isolation_level=None, check_same_thread=False, uri=True)
            self._resources.callback(connection.close)
            if self._copy:
                connection.execute("ATTACH ? AS original", (f"{self._file.absolute().as_uri()}?mode=ro",))
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA secure_delete = ON")
            # Kilobytes. A batch touches the end of each object's tags and track, and must not spill.
            connection.execute("PRAGMA cache_size = -6000")
            connection.execute(f"PRAGMA query_only = {int(self.readonly)}")
            self._local.connection = connection
        return connection

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        row = self.db.execute(sql, parameters).fetchone()
        return row[0] if row else None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing. Inside another `writing`, it joins that transaction.

        Raises StoreError if the disk refuses.
        """
        if self.readonly and not self._is_updating:
            raise StoreError(f"the memory in {self.folder} was opened for reading")
        with self._write_lock:
            if self.db.in_transaction:
                yield
                return
            try:
                with self._undoing(), self.db:
                    self.db.execute("BEGIN IMMEDIATE")
                    yield
            except sqlite3.IntegrityError:
                raise
            except sqlite3.DatabaseError as error:
                raise StoreError(f"cannot write to the memory in {self.folder}: {error}") from error

    @contextmanager
    def _undoing(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            for undo in self.on_rollback:
                undo()
            raise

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
        self._copy = Path(self._resources.enter_context(TemporaryDirectory()), FILE_NAME)
        self._local = threading.local()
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
        if self.db.in_transaction:
            yield
            return
        with self.db:
            self.db.execute("BEGIN")
            yield

    def run_script(self, script: Path) -> None:
        """Unlike `executescript`, this stays inside the open transaction."""
        statement = ""
        for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                self.db.execute(statement)
                statement = ""

    def get(self, key: str, default: Any = None) -> Any:
        """A value that `put` kept."""
        value = self.value("SELECT value FROM meta WHERE key = ?", key)
        return default if value is None else value

    def put(self, key: str, value: str | float | None) -> None:
        self.db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    @property
    def size(self) -> int:
        """The bytes in use."""
        counts = ("page_count", "freelist_count", "page_size")
        pages, free, size = (
            self.value(f"PRAGMA {'original' if self._copy else 'main'}.{each}") for each in counts
        )
        return int((pages - free) * size)

    def sync(self) -> None:
        """A commit outlives the process at once. This makes it outlive a power loss too."""
        with self._file.with_name(f"{FILE_NAME}-wal").open("rb") as journal:
            os.fsync(journal)

    def scrub(self) -> None:
        """Deleted rows are overwritten in the file. This empties the journal, which has older copies."""
        with self._write_lock:
            if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                raise StoreError("it is forgotten, but a long read keeps old pages in the journal; ask again")

    def close(self) -> None:
        self._resources.close()
