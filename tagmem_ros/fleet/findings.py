"""What a robot works out about a fact later: detections, an overview, patches, a corrected pose.

They travel as the rows that they are stored as, so a change to those tables is a new schema of the server.
"""

import json
from base64 import b64decode, b64encode
from typing import Any

from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import PER_FACT

KIND = "findings"
_TABLES = {"corrections": "fact", "indexed": "snapshot", "glances": "snapshot", "patches": "snapshot"}
_DETECTIONS = "detections"  # its id and its snapshot come first; in the others, the fact alone


def packed(store: Store, fact_id: int) -> str:
    """As JSON, or nothing if there are none."""
    db, rows = store.db, {}
    for table, column in _TABLES.items():
        rows[table] = [row[1:] for row in db.execute(f"SELECT * FROM {table} WHERE {column} = ?", (fact_id,))]
    if not any(rows.values()):
        return ""
    found = db.execute(f"SELECT * FROM {_DETECTIONS} WHERE snapshot = ? ORDER BY id", (fact_id,))
    rows[_DETECTIONS] = [row[2:] for row in found]
    content = {"eye": store.get("eye", ""), "rows": rows}
    return json.dumps(content, separators=(",", ":"), default=lambda blob: [b64encode(blob).decode()])


def unpack(store: Store, fact_id: int, stamp: float, body: str) -> bool:
    """In place of what was known. False if other models made them: then only the pose is taken."""
    db, content = store.db, json.loads(body)
    eye, rows = content["eye"], content["rows"]
    if rows["indexed"] and eye and not store.get("eye"):
        store.put("eye", eye)
    is_usable = not eye or store.get("eye", eye) == eye
    for table, column in _TABLES.items():
        if is_usable or table == "corrections":
            db.execute(f"DELETE FROM {table} WHERE {column} = ?", (fact_id,))
            for row in rows[table]:
                _insert(store, table, [fact_id], row)
    for id, row in enumerate(rows[_DETECTIONS] if is_usable else (), start=fact_id * PER_FACT):
        _insert(store, _DETECTIONS, [id, fact_id], row)
    db.execute("UPDATE glances SET stamp = ? WHERE snapshot = ?", (stamp, fact_id))
    return is_usable


def queue_all(store: Store) -> None:
    """Have all of this robot's sent."""
    for table, column in _TABLES.items():
        own = f"SELECT DISTINCT id FROM {table} JOIN facts ON id = {column} WHERE robot IS NULL ORDER BY id"
        store.db.execute(f"INSERT OR IGNORE INTO unshared (fact) {own}")


def _insert(store: Store, table: str, ids: list[int], row: list[Any]) -> None:
    values = [*ids, *(b64decode(each[0]) if isinstance(each, list) else each for each in row)]
    store.db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)
