"""What a robot works out about a fact later: detections, a note, an overview, patches, a corrected pose.

Of a snapshot that was thinned, they are all that is left.

They travel as the rows that they are stored as, so a change to those tables is a new schema of the server.
"""

import json
from base64 import b64decode, b64encode
from typing import Any

from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import PER_FACT, Detections
from tagmem_ros.store.log import Log, Origin

KIND = "findings"
_TABLES = {"corrections": "fact"} | dict.fromkeys(("notes", "indexed", "glances", "patches"), "snapshot")
_DETECTIONS = "detections"  # its id and its snapshot come first; in the others, the fact alone


def packed(store: Store, log: Log, fact_id: int) -> str:
    """As JSON, or nothing if there are none."""
    db, rows = store.db, {}
    for table, column in _TABLES.items():
        rows[table] = [row[1:] for row in db.execute(f"SELECT * FROM {table} WHERE {column} = ?", (fact_id,))]
    if not any(rows.values()):
        return ""
    found = db.execute(f"SELECT * FROM {_DETECTIONS} WHERE snapshot = ? ORDER BY id", (fact_id,)).fetchall()
    rows[_DETECTIONS] = [row[2:] for row in found]
    later = "SELECT part, r.stamp - f.stamp FROM revisits r JOIN facts f ON id = snapshot WHERE id = ?"
    rows["revisits"] = db.execute(later, (fact_id,)).fetchall()
    content = {"eye": store.get("eye", ""), "rows": rows}
    if Detections(store).is_thinned(fact_id):
        absences = db.execute("SELECT * FROM absences WHERE snapshot = ?", (fact_id,)).fetchall()
        content["thinned"] = {
            "numbers": [row[0] % PER_FACT for row in found],
            "absences": [(log.origin(id // PER_FACT), id % PER_FACT, *rest) for _, id, *rest in absences],
        }
    return json.dumps(content, separators=(",", ":"), default=lambda blob: [b64encode(blob).decode()])


def unpack(store: Store, log: Log, fact_id: int, stamp: float, body: str) -> bool:
    """In place of what was known. False if other models made them: then only pose and note are taken.

    A quota thins one store alone, so a store that has indexed the snapshot keeps the detections that it had.
    """
    db, content = store.db, json.loads(body)
    eye, rows, thinned = content["eye"], content["rows"], content.get("thinned")
    if rows["indexed"] and eye and not store.get("eye"):
        store.put("eye", eye)
    is_usable = not eye or store.get("eye", eye) == eye
    is_indexed = store.value("SELECT 1 FROM indexed WHERE snapshot = ?", fact_id)
    is_settled = is_indexed and (thinned or Detections(store).is_thinned(fact_id))
    for table, column in _TABLES.items():
        if (is_usable or table in ("corrections", "notes")) and not (is_settled and table == "indexed"):
            db.execute(f"DELETE FROM {table} WHERE {column} = ?", (fact_id,))
            for row in rows.get(table, ()):
                _insert(store, table, [fact_id], row)
    db.execute("UPDATE glances SET stamp = ? WHERE snapshot = ?", (stamp, fact_id))
    if not is_usable:
        return False
    numbers = thinned["numbers"] if thinned else range(len(rows[_DETECTIONS]))
    for number, row in zip(numbers, rows[_DETECTIONS], strict=True):
        id = fact_id * PER_FACT + number % PER_FACT
        if db.execute(f"DELETE FROM {_DETECTIONS} WHERE id = ?", (id,)).rowcount or not is_settled:
            _insert(store, _DETECTIONS, [id, fact_id], row)
    for part, seconds in rows.get("revisits", ()):
        Detections(store).note_revisit(fact_id, [part], stamp + seconds)
    if thinned and not is_settled:
        _thin(store, log, fact_id, thinned["absences"])
    return True


def queue_all(store: Store) -> None:
    """Have all of this robot's sent."""
    for table, column in _TABLES.items():
        own = f"SELECT DISTINCT id FROM {table} JOIN facts ON id = {column} WHERE robot IS NULL ORDER BY id"
        store.db.execute(f"INSERT OR IGNORE INTO unshared (fact) {own}")


def _thin(store: Store, log: Log, fact_id: int, absences: list[Any]) -> None:
    """A picture that came before goes too: it would be read as if it showed nothing but these detections."""
    for table, column in (("images", "fact"), ("depths", "fact"), ("absences", "snapshot")):
        store.db.execute(f"DELETE FROM {table} WHERE {column} = ?", (fact_id,))
    store.db.execute("INSERT OR IGNORE INTO thinned VALUES (?)", (fact_id,))
    for unknown, (origin, number, *rest) in enumerate(absences, start=1):
        view = origin and log.id_from(Origin(*origin))  # without it, the position tells which object is meant
        _insert(store, "absences", [fact_id, view * PER_FACT + number if view else -unknown], rest)


def _insert(store: Store, table: str, ids: list[int], row: list[Any]) -> None:
    values = [*ids, *(b64decode(each[0]) if isinstance(each, list) else each for each in row)]
    store.db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)
