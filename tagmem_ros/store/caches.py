"""The folders that `vision.cache` and `vlm.cache` have named. A file there does not tell what it is about."""

import math
import re
from contextlib import suppress
from pathlib import Path

from tagmem_ros.errors import TagmemError
from tagmem_ros.settings import Settings
from tagmem_ros.store.database import Store, StoreError

_CACHED = re.compile(r"[0-9a-f]{32}(\.\d+)?\.npy|[0-9a-f]{64}\.json")


class Caches:
    """The store notes them, since whoever forgets may not have the settings that it was filled with."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        named = (settings.vision.cache, settings.vlm.cache)
        self._folders = {str(Path(each).expanduser().absolute()) for each in named if each}
        if self._folders and not store.readonly:
            with suppress(StoreError), store.writing():  # a store opens on a full disk, too
                store.db.executemany("INSERT OR IGNORE INTO caches VALUES (?)", zip(self._folders))

    def clear(self, before: float = math.inf) -> None:
        """Of the files that were written before a time. Raises TagmemError if one cannot be removed."""
        noted = {folder for (folder,) in self._store.db.execute("SELECT folder FROM caches")}
        for file in (file for folder in noted | self._folders for file in Path(folder).glob("*")):
            try:
                if _CACHED.fullmatch(file.name) and file.stat().st_mtime < before:
                    file.unlink()
            except FileNotFoundError:
                continue
            except OSError as error:
                raise TagmemError(f"cannot empty the cache {file.parent}: {error.strerror}") from None
