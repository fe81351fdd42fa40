"""Large stores, built once and kept in the work folder."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tqdm import tqdm

from bag_tools.speed.chores import HOUSE, OBJECTS, Chores
from bag_tools.speed.scenery import HD, THUMBNAIL, snapshot_after
from tagmem_ros.memory import Memory, Settings
from tagmem_ros.places.place import Place

PLAIN = Settings().updated({"vision.enabled": False})
BATCH = 5000  # entries
FULL_SIZE = 50 * len(OBJECTS)  # the last entries, among which nearly every object is placed


class Filled(NamedTuple):
    folder: Path
    truth: dict[str, Place]  # where each object is


def filled(work: Path, entries: int) -> Filled:
    """A store of chores with a snapshot after each placing. To save disk, older pictures are thumbnails."""
    folder = work / f"chores-{entries}"
    truth = folder / "truth.json"
    if not truth.exists():
        shutil.rmtree(folder, ignore_errors=True)
        chores = Chores()
        with Memory(folder, PLAIN, places=HOUSE) as memory:
            _fill(memory, chores, entries)
        truth.write_text(json.dumps({name: (at.room, at.name) for name, at in chores.truth.items()}))
    return Filled(folder, {name: Place(*place) for name, place in json.loads(truth.read_text()).items()})


@contextmanager
def scratch(work: Path, original: Path | None = None) -> Iterator[Path]:
    """A folder for a store that is thrown away: empty, or a copy of another."""
    with TemporaryDirectory(dir=work, prefix="scratch-") as folder:
        if original:
            shutil.copytree(original, folder, dirs_exist_ok=True)
        yield Path(folder)


def _fill(memory: Memory, chores: Chores, entries: int) -> None:
    stored = 0
    with tqdm(total=entries, desc="filling a store", unit=" entries", disable=None, leave=False) as bar:
        while stored < entries:
            goal = min(stored + BATCH, entries)
            with memory.batch():
                while stored < goal:
                    [action] = chores.take(1)
                    memory.recorder.action(action, None)
                    stored += 1
                    if action.verb == "place":
                        size = HD if entries - stored < FULL_SIZE else THUMBNAIL
                        memory.recorder.append(*snapshot_after(action, size))
                        stored += 1
            bar.update(stored - bar.n)
