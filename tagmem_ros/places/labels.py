"""Labels: what a person, a report or a model called the room or the surface at a point."""

import math
from typing import Literal, NamedTuple, get_args

from tagmem_ros.language.lexicon import is_portable, is_room
from tagmem_ros.language.namings import named
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.store.database import Store
from tagmem_ros.store.notes import Note
from tagmem_ros.store.places import REACH
from tagmem_ros.store.records import Action, Naming, Point, Snapshot

MAX_LABELS = 5000  # of each namer: the latest are read
NEAR = 3.0  # metres from a point, within which the votes on its surface lie

Namer = Literal["person", "report", "model"]

_PRESENT = ("navigate", "pick", "place", "press")  # the robot is at the place of these


class Label(NamedTuple):
    entry: int
    kind: Literal["room", "surface"]
    name: str
    named_by: Namer
    x: float
    y: float
    z: float  # 0 where it is unknown
    chance: float = 1.0


class Labels:
    def __init__(self, store: Store) -> None:
        self._store = store

    def follow(self, entry: int, step: Action, known: NamedPlaces) -> None:
        """Take in a step as it was reported or said."""
        if not (step.pose or step.position) or step.source != "action" or step.status != "succeeded":
            return
        room, surface = step.room, step.surface
        if is_told := step.verb == "instruct":
            room, surface = (
                (room, surface) if step.meant is not None and not step.text else named(step.text, known)[:2]
            )
        elif step.verb == "navigate" and step.object and not room and is_room(step.object):
            room = step.object
        if not is_told:  # a report adds nothing where the places file has the place
            room = "" if any(each.polygon for each in known.rooms_named(room)) else room
            surface = "" if any(e.position for e in known.surfaces_named(surface, step.room)) else surface
        here = ahead = step.position
        if not here and (pose := step.pose) and (is_told or (step.verb in _PRESENT and not step.actor)):
            here, reach = (pose.x, pose.y, 0.0), 0.6 * REACH
            ahead = (pose.x + reach * math.cos(pose.yaw), pose.y + reach * math.sin(pose.yaw), 0.0)
        by: Namer = "person" if is_told else "report"
        if room and here:
            self._add(Label(entry, "room", room, by, *here), step.stamp)
        if surface and ahead and not is_portable(surface):
            self._add(Label(entry, "surface", surface, by, *ahead), step.stamp)

    def name(self, entry: int, naming: Naming) -> None:
        if naming.of != "object" and naming.point:
            self._add(Label(entry, naming.of, naming.name, "person", *naming.point), naming.stamp)

    def vote(self, entry: int, snapshot: Snapshot, note: Note) -> None:
        """A vote with no name says that there is no surface."""
        if (pose := snapshot.pose) and note.room:
            self._add(
                Label(entry, "room", note.room, "model", pose.x, pose.y, 0.0, note.chance), snapshot.stamp
            )
        for name, point, chance in ((each.name, each.point, each.chance) for each in note.surfaces):
            if pose and point:
                self._add(Label(entry, "surface", name, "model", *pose.carry(point), chance), snapshot.stamp)

    def voted_at(self, point: Point) -> list[tuple[float, float]]:
        """Where models have named surfaces, near a point and at its height."""
        sql = (
            "SELECT x, y FROM labels INDEXED BY voted_labels WHERE named_by = 'model' AND kind = 'surface'"
            " AND x BETWEEN ?1 - ?4 AND ?1 + ?4 AND abs(y - ?2) < ?4 AND abs(z - ?3) < 0.15"
        )
        return self._store.db.execute(sql, (*point, NEAR)).fetchall()

    def remove(self, entry: int) -> None:
        sql = "DELETE FROM labels WHERE named_by IN ('person', 'report', 'model') AND entry = ?"
        self._store.db.execute(sql, (entry,))

    def last(self, named_by: Namer) -> int:
        return int(self._store.value("SELECT max(entry) FROM labels WHERE named_by = ?", named_by) or 0)

    def latest(self) -> list[Label]:
        """Oldest first."""
        sql = f"SELECT * FROM labels WHERE named_by = ? ORDER BY entry DESC LIMIT {MAX_LABELS}"
        rows = [row for by in get_args(Namer) for row in self._store.db.execute(sql, (by,))]
        return [Label(*row[:-1]) for row in sorted(rows, key=lambda row: (row[-1], *row))]

    def _add(self, label: Label, stamp: float) -> None:
        self._store.db.execute(
            "INSERT OR REPLACE INTO labels VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*label, stamp)
        )
