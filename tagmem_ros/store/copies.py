"""Copies of a store, made while it is in use."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tagmem_ros.errors import TagmemError
from tagmem_ros.store.database import FILE_NAME, Store
from tagmem_ros.store.roster import FILE


def backup(store: Store, folder: Path) -> None:
    with new_folder(folder) as draft:
        (draft / FILE_NAME).touch(mode=0o600)
        with closing(sqlite3.connect(draft / FILE_NAME)) as copy:
            store.db.backup(copy, name=store.schema)
            with copy:  # it stays known for a copy even if it is written over the original
                copy.execute("UPDATE meta SET value = '' WHERE key = ?", (FILE,))


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A private folder that gets its name only once it is whole."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise TagmemError(f"{folder} exists already; name a new or empty folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir(mode=0o700)
        yield draft
        draft.replace(folder)
