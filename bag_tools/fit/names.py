"""How sure a room's or a surface's name is, if it was guessed by sight."""

from collections.abc import Iterator

import numpy as np

from bag_tools.fit.data import Data, regression
from tagmem_ros.language.names import name_key
from tagmem_ros.memory import Memory

Example = tuple[str, float, bool]
"""A parameter, the lead of a name, and whether that was right."""


def examples(data: Data, memory: Memory) -> Iterator[Example]:
    """Furniture that the true places do not list, such as a bed, is left out."""
    places, true = memory.places(), data.places
    if not true:
        return
    for room in places.rooms:
        if room.named_by == "sight" and room.centre:
            yield "room_name", room.lead, name_key(true.room_at(*room.centre)) == name_key(room.name)
    for top in (each for each in places.surfaces if each.named_by == "sight" and not each.is_floor):
        x, y, z = top.position or ()
        if under := true.surface_under(x, y, z, "", within=0.0):
            yield "surface_name", top.lead, name_key(under.name) == name_key(top.name)


def fit(data: list[Example]) -> dict[str, object]:
    """A few houses have too few wrong names, so each model is also told that a lead of 0 is a toss-up."""
    rows: dict[str, list[tuple[float, bool]]] = {}
    for name, lead, is_right in data:
        rows.setdefault(name, []).append((lead, is_right))
    fitted: dict[str, object] = {}
    for name, known in rows.items():
        leads, are_right = np.array(known + [(0.0, True), (0.0, False)] * 3).T
        fitted[name] = regression(np.column_stack([np.ones(len(leads)), leads]), are_right)
    return fitted
