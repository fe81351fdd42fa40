"""An export: a folder of plain files with all that a store holds and cannot derive."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from tagmem_ros.fleet import findings
from tagmem_ros.fleet.envelopes import Packer
from tagmem_ros.fleet.membership import Membership
from tagmem_ros.fleet.tombstones import Tombstone, tombstones
from tagmem_ros.store.database import Store
from tagmem_ros.store.log import BODY, Log, Origin
from tagmem_ros.store.records import Action, Snapshot
from tagmem_ros.store.roster import FILE, Robot

VERSION = 3
FACTS, MANIFEST = "facts.jsonl", "store.json"
FILES = {"image": "images/{}.jpg", "depth": "depth/{}.png", "findings": "findings/{}.json"}

_FACTS = f"""
    SELECT f.id, f.robot, f.origin_id, f.kind, {BODY}, e.text, e.room, e.surface
    FROM facts f LEFT JOIN entries e USING (id) ORDER BY f.stamp, f.id
"""

logger = logging.getLogger(__name__)


class Manifest(BaseModel):
    """What belongs to no one fact. The first version of exports had none."""

    version: int = 1
    robot: str = ""  # the store's id
    lineage: list[tuple[Robot, int]] = []  # each with its `up_to`; before version 3, the name was the id
    robots: list[Robot] = []
    last_id: int = 0
    withdrawn: list[Origin] = []
    bans: list[tuple[Tombstone, bool]] = []  # each with whether the fleet has yet to hear of it
    meta: dict[str, int | float | str] = {}


def export(store: Store, log: Log, folder: Path) -> int:
    """Into an empty folder, in order of time. Gives the count of facts. Call it inside `Store.reading`."""
    known_as, db = _ids(store, log), store.db
    (folder / "images").mkdir()
    (folder / MANIFEST).write_text(_manifest(store, log, known_as).model_dump_json(), encoding="utf-8")
    packer, count = Packer(store, log, Membership.of(store).timebase, with_pictures=False), 0
    moves = {fact_id: move for fact_id, *move in db.execute("SELECT * FROM corrections")}
    with (folder / FACTS).open("w", encoding="utf-8") as lines:
        for fact_id, robot, origin_id, kind, body, *entry in db.execute(_FACTS):
            robot = known_as(robot or log.roster.recorder_of(fact_id))
            uid = f"{robot}/{origin_id or fact_id}"
            row = {"id": fact_id, "robot": log.roster.name(robot), "uid": uid, "kind": kind}
            row |= _content(fact_id, body)
            if fact_id in moves:
                row["correction"] = moves[fact_id]
            if entry[0]:
                row.update(zip(("text", "room", "surface"), entry, strict=True))
            if (envelope := packer.fact(fact_id)) and envelope.stamp != row["fact"].get("stamp", 0):
                row["fleet_stamp"] = envelope.stamp
            if envelope and envelope.references:
                row["references"] = {id: (known_as(by), at) for id, (by, at) in envelope.references.items()}
            row.update(_write_files(store, log, fact_id, folder))
            print(json.dumps(row, ensure_ascii=False), file=lines)
            count += 1
    return count


def name_after(facts: Iterable[tuple[str, Any]]) -> str:
    """For a store of format 1, which has no name, from its facts' kinds and contents in order of arrival."""
    first = next((fact for kind, fact in facts if kind in (Action.kind, Snapshot.kind)), None)
    return f"robot-{blake2b(json.dumps(first).encode(), digest_size=8).hexdigest()}"


def _write_files(store: Store, log: Log, fact_id: int, folder: Path) -> Iterator[tuple[str, str]]:
    """Gives the key and the name of each that the fact has."""
    png = store.value("SELECT png FROM depths WHERE fact = ?", fact_id)
    contents = (log.image(fact_id), png, findings.packed(store, log, fact_id).encode())
    for (key, pattern), content in zip(FILES.items(), contents, strict=True):
        if content:
            file = folder / pattern.format(fact_id)
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(content)
            yield key, pattern.format(fact_id)


def _ids(store: Store, log: Log) -> Callable[[str], str]:
    """What to write for a store's id. The copy through which format 1 is read has another each time."""
    if store.value(f"PRAGMA {store.schema}.user_version") > 1:
        return lambda robot: robot
    rows = store.db.execute(f"SELECT id, kind, {BODY} FROM facts ORDER BY id")
    name = name_after((kind, _content(fact_id, body)["fact"]) for fact_id, kind, body in rows)
    return lambda _: name


def _manifest(store: Store, log: Log, known_as: Callable[[str], str]) -> Manifest:
    db, roster, own = store.db, log.roster, known_as(log.robot)
    is_known = own == log.robot
    meta = dict(db.execute("SELECT key, value FROM meta WHERE value NOT NULL AND key NOT GLOB 'beliefs_*'"))
    return Manifest(
        version=VERSION,
        robot=own,
        lineage=[(each, roster.up_to(each.id)) for each in roster.lineage() if is_known],
        robots=roster.all() if is_known else [],
        last_id=log.last_id(),
        withdrawn=log.withdrawn(),
        bans=[(each, news) for news in (False, True) for each in tombstones(store, "is_news = ?", news)],
        meta={key: value for key, value in meta.items() if key != FILE},
    )


def _content(fact_id: int, body: bytes) -> dict[str, Any]:
    try:
        return {"fact": json.loads(body.decode())}
    except ValueError:
        logger.warning("fact %d is garbled, and is exported as plain text", fact_id)
        return {"fact": None, "garbled": body.decode(errors="backslashreplace")}
