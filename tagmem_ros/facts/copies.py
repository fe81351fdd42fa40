"""Copies of a store, made while it is in use: a backup that opens as one, and an export."""

import json
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tagmem_ros.errors import TagmemError
from tagmem_ros.facts.log import BODY
from tagmem_ros.facts.store import FILE_NAME, Store

logger = logging.getLogger(__name__)


def backup(store: Store, folder: Path) -> None:
    with _new_folder(folder) as draft:
        (draft / FILE_NAME).touch(mode=0o600)
        with closing(sqlite3.connect(draft / FILE_NAME)) as copy:
            store.db.backup(copy, name=store.schema)


def export(store: Store, folder: Path) -> int:
    """Write images/ID.jpg, depth/ID.png, and facts.jsonl in order of time. Gives the count of facts."""
    count = 0
    with (
        _new_folder(folder) as draft,
        store.reading(),
        (draft / "facts.jsonl").open("w", encoding="utf-8") as lines,
    ):
        (draft / "images").mkdir()
        for fact_id, jpeg in store.db.execute("SELECT fact, jpeg FROM images"):
            (draft / "images" / f"{fact_id}.jpg").write_bytes(jpeg)
        for fact_id, png in store.db.execute("SELECT fact, png FROM depths"):
            (draft / "depth").mkdir(exist_ok=True)
            (draft / "depth" / f"{fact_id}.png").write_bytes(png)
        moves = {fact_id: move for fact_id, *move in store.db.execute("SELECT * FROM corrections")}
        rows = store.db.execute(
            f"SELECT f.id, coalesce(f.robot, ?), coalesce(f.origin_id, f.id), f.kind, {BODY},"
            " e.text, e.room, e.surface FROM facts f LEFT JOIN entries e USING (id) ORDER BY f.stamp, f.id",
            (store.get("robot"),),
        )
        for fact_id, robot, origin_id, kind, body, *entry in rows:
            row = {"id": fact_id, "robot": robot, "uid": f"{robot}/{origin_id}", "kind": kind}
            row |= _content(fact_id, body)
            row |= {"correction": moves[fact_id]} if fact_id in moves else {}
            row |= dict(zip(("text", "room", "surface"), entry, strict=True)) if entry[0] else {}
            row |= {"image": f"images/{fact_id}.jpg"} if kind == "snapshot" else {}
            row |= {"depth": name} if (draft / (name := f"depth/{fact_id}.png")).exists() else {}
            print(json.dumps(row, ensure_ascii=False), file=lines)
            count += 1
    return count


def _content(fact_id: int, body: bytes) -> dict[str, Any]:
    try:
        return {"fact": json.loads(body.decode())}
    except ValueError:
        logger.warning("fact %d is garbled, and is exported as plain text", fact_id)
        return {"fact": None, "garbled": body.decode(errors="backslashreplace")}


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
