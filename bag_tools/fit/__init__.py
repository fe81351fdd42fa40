"""Fits the parameters of the belief to labelled data: `tagmem fit DATA... --work DIR`."""

import json
from collections.abc import Sequence
from pathlib import Path

from bag_tools.fit import habits, sight
from bag_tools.fit.data import memories
from tagmem_ros.parameters import FILE, PARAMETERS


def fit(folders: Sequence[Path], work: Path, out: Path = FILE) -> dict[str, object]:
    """Writes all parameters, and gives those that were fitted. One that no data bears on keeps its value."""
    seen: list[sight.Example] = []
    paired: list[sight.Pair] = []
    timed: list[habits.Example] = []
    for folder in folders:
        timed += habits.examples(folder)
        for data, memory in memories(folder, work):
            seen += sight.examples(data, memory)
            paired += sight.pairs(memory)
    fitted = sight.fit(seen) | sight.fit_pairs(paired) | habits.fit(timed)
    lines = (
        f"  {json.dumps(name)}: {json.dumps(value)}"
        for name, value in (PARAMETERS._asdict() | fitted).items()
    )
    out.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    return fitted
