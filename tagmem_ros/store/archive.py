"""What a memory holds, as it is stored: for viewers, publishers and copies."""

import json
import math
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.fleet import exports
from tagmem_ros.fleet.membership import is_member
from tagmem_ros.places.place import Place
from tagmem_ros.store.database import FILE_NAME, Store
from tagmem_ros.store.entries import Entry, Kind
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.log import F, Log
from tagmem_ros.store.records import Rule, Snapshot
from tagmem_ros.store.roster import FILE


class Recordings(NamedTuple):
    """Where in the memory's time the ingested recordings lie."""

    shifts: list[int]  # the seconds that were added to their stamps
    end: float


class Archive:
    def __init__(self, store: Store, log: Log, beliefs: Beliefs) -> None:
        self._store, self._log, self._beliefs = store, log, beliefs

    def reading(self) -> AbstractContextManager[None]:
        """Inside it, this thread's questions all see the memory as it was at the first of them."""
        return self._store.reading()

    def is_copy(self) -> bool:
        """A reader sees an earlier version's store through a copy, which lacks what is written later."""
        return self._store.schema != "main"

    def last_entry(self) -> int:
        with self.reading():
            return self._beliefs.entries.last_id()

    def entries_after(self, entry: int, limit: int) -> list[Entry]:
        with self.reading():
            return self._beliefs.entries.after(entry, limit)

    def image_entries(self, limit: int, until: float = math.inf) -> list[Entry]:
        """This robot's own, newest first."""
        with self.reading():
            return self._beliefs.entries.latest("image", 0.0, until, limit, robot="")

    def entries(self, ids: Iterable[int]) -> list[Entry]:
        """Those of them that there are."""
        with self.reading():
            return self._beliefs.entries.get(ids)

    def latest(self, kind: Kind, limit: int, until: float = math.inf) -> list[Entry]:
        """Newest first."""
        with self.reading():
            return self._beliefs.entries.latest(kind, 0.0, until, limit)

    def pictured(
        self,
        limit: int,
        since: float = 0.0,
        until: float = math.inf,
        *,
        newest_first: bool,
        place: Place | None = None,
    ) -> list[Entry]:
        """Snapshots, but for those whose pictures stayed on other robots."""
        with self.reading():
            return self._beliefs.entries.pictured(
                since, until, limit, place or Place(), newest_first=newest_first
            )

    def is_in_fleet(self) -> bool:
        with self.reading():
            return is_member(self._store)

    def grid(self) -> Grid | None:
        """The occupancy grid of today's map."""
        with self.reading():
            self._beliefs.maps.follow_writer()
            today = self._beliefs.maps.today
            grid = self._log.get(Grid, today.grid_id)
            return grid and grid.moved(today.alignment.origin.inverse)

    def snapshot(self, entry: int) -> Snapshot | None:
        """With its poses in today's map frame, if it is of today's floor."""
        with self.reading():
            snapshot, alignment = self._log.get(Snapshot, entry), self._beliefs.maps.map_of(entry).alignment
            return (
                snapshot.moved(alignment.origin.inverse) if snapshot and not alignment.is_plain else snapshot
            )

    def image(self, entry: int) -> bytes | None:
        with self.reading():
            return self._log.image(entry)

    def facts(self, kind: type[F], since: float, until: float) -> list[tuple[int, F]]:
        """This robot's, with their ids, in order of time."""
        with self.reading():
            return list(self._log.between(kind, since, until, own=True))

    def rules(self) -> list[Rule]:
        with self.reading():
            return [standing.rule for standing in self._beliefs.directives.rules()]

    def recordings(self) -> Recordings:
        with self.reading():
            # A recording goes on after its last fact.
            end = max(self._store.get("recordings_end", 0.0), self._log.newest())
            return Recordings(json.loads(self._store.get("recording_shifts", "[0]")), end)

    def set_recordings(self, recordings: Recordings) -> None:
        with self._store.writing():
            self._store.put("recording_shifts", json.dumps(recordings.shifts))
            self._store.put("recordings_end", recordings.end)

    def backup(self, folder: Path) -> None:
        """The copy opens as a store."""
        with self.reading(), _new_folder(folder) as draft:
            (draft / FILE_NAME).touch(mode=0o600)
            with closing(sqlite3.connect(draft / FILE_NAME)) as copy:
                self._store.db.backup(copy, name=self._store.schema)
                with copy:  # it stays known for a copy even if it is written over the original
                    copy.execute("UPDATE meta SET value = '' WHERE key = ?", (FILE,))

    def export(self, folder: Path) -> int:
        """Write the facts as JSON Lines and the pictures as files. Gives the count of facts."""
        with _new_folder(folder) as draft, self.reading():
            return exports.export(self._store, self._log, draft)


@contextmanager
def _new_folder(folder: Path) -> Iterator[Path]:
    """A private folder that gets its name only once it is whole."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise TagmemError(f"{folder} exists already; name a new or empty folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir(mode=0o700)
        yield draft
        draft.replace(folder)
