"""Labels: what a person or a report called the room or the surface at a point. The survey reads them."""

import math
from typing import Literal, NamedTuple

from tagmem_ros.language.lexicon import is_portable, is_room
from tagmem_ros.language.namings import place_named
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.store.database import Store
from tagmem_ros.store.places import REACH, NamedBy
from tagmem_ros.store.records import Action, Naming, Point

MAX_LABELS = 5000  # of each namer: the latest are read

_PRESENT = ("navigate", "pick", "place", "press")  # the robot is at the place of these


class Label(NamedTuple):
    entry: int
    kind: Literal["room", "surface"]
    name: str
    named_by: NamedBy
    x: float
    y: float
    z: float  # 0 where it is unknown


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
                (room, surface) if step.meant is not None and not step.text else place_named(step.text, known)
            )
        elif step.verb == "navigate" and step.object and not room and is_room(step.object):
            room = step.object
        here = ahead = step.position
        if not here and (pose := step.pose) and (is_told or (step.verb in _PRESENT and not step.actor)):
            here, reach = (pose.x, pose.y, 0.0), 0.6 * REACH
            ahead = (pose.x + reach * math.cos(pose.yaw), pose.y + reach * math.sin(pose.yaw), 0.0)
        self._add(entry, step.stamp, "room", room, "person" if is_told else "report", here)
        if not is_portable(surface):
            self._add(entry, step.stamp, "surface", surface, "person" if is_told else "report", ahead)

    def name(self, entry: int, naming: Naming) -> None:
        if naming.of != "object":
            self._add(entry, naming.stamp, naming.of, naming.name, "person", naming.point)

    def remove(self, entry: int) -> None:
        self._store.db.execute(
            "DELETE FROM labels WHERE named_by IN ('person', 'report') AND entry = ?", (entry,)
        )

    def last(self, named_by: NamedBy) -> int:
        return int(self._store.value("SELECT max(entry) FROM labels WHERE named_by = ?", named_by) or 0)

    def latest(self) -> list[Label]:
        """Oldest first."""
        sql = f"SELECT * FROM labels WHERE named_by = ? ORDER BY stamp DESC, entry DESC LIMIT {MAX_LABELS}"
        rows = [row for by in ("person", "report") for row in self._store.db.execute(sql, (by,))]
        return [Label(*row[:-1]) for row in sorted(rows, key=lambda row: (row[-1], *row))]

    def _add(
        self, entry: int, stamp: float, kind: str, name: str, named_by: NamedBy, point: Point | None
    ) -> None:
        if name and point:
            row = (entry, kind, name, named_by, *point, stamp)
            self._store.db.execute("INSERT OR REPLACE INTO labels VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
