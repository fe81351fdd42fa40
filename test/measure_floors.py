"""How well floors are told apart, on real plans: python test/measure_floors.py FOLDER/*/map.yaml

Each plan is mapped again with another origin, new furniture, and walls that are bent by up to 10 cm.
"""

import math
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from bag_tools import messages
from tagmem_ros.memory import Memory, Settings
from tagmem_ros.places.registration import Plan, recognise
from tagmem_ros.sensors import topics
from tagmem_ros.sensors.map_file import load_map
from tagmem_ros.store.grid import FREE, OCCUPIED, UNKNOWN, Grid
from tagmem_ros.store.records import Pose

CHANCES = np.array([0, 100, -1])
RADII = (math.inf, 12, 7, 4)  # metres around one point that are mapped
GROWTH = (3, 5, 7, 10, 14, 20, 30, math.inf)
RIGHT = 0.5  # metres by which any wall may be off


def as_scanned(cells):
    """Only the faces of walls are known."""
    return np.where(cv2.dilate((cells == FREE).astype(np.uint8), np.ones((3, 3))), cells, np.uint8(UNKNOWN))


def mapped_again(grid, radii, chance):
    """Its origin in the plan's frame, and a grid for each radius."""
    cells, free = grid.cells.copy(), np.argwhere(grid.cells == FREE)
    for row, column in chance.choice(free, len(free) // 12_000):
        cells[row : row + chance.integers(8, 18), column : column + chance.integers(8, 36)] = OCCUPIED
    rows, columns = np.indices(cells.shape, np.float32)
    across, up = (2 * np.sin(each / 130 + chance.uniform(0, 6)) for each in (rows, columns))
    cells = cv2.remap(cells, columns + across, rows + up, cv2.INTER_NEAREST, borderValue=OCCUPIED)
    origin = Pose(x=chance.uniform(-20, 20), y=chance.uniform(-20, 20), yaw=chance.uniform(-3, 3))
    side, start = round(math.hypot(*cells.shape)), chance.choice(free)
    x, y = origin.inverse.apply(grid.centres(np.divide(cells.shape[::-1], 2))) - side * grid.resolution / 2
    canvas = Grid.of(np.zeros((side, side)), grid.resolution, Pose(x=x, y=y))
    apart = np.hypot(rows - start[0], columns - start[1]) * grid.resolution
    parts = (as_scanned(np.where(apart <= radius, cells, np.uint8(UNKNOWN))) for radius in radii)
    drawn = (grid.drawn_on(canvas, origin.inverse, part, UNKNOWN) for part in parts)
    return origin, [Grid.of(CHANCES[each], grid.resolution, canvas.origin) for each in drawn]


def verdict(found, plan, name, origin):
    return (
        "open"
        if not found
        else "right"
        if found[0] == name and plan.apart(found[1], origin) < RIGHT
        else "WRONG"
    )


def main(files):
    chance, grids = np.random.default_rng(1), {file: load_map(Path(file)) for file in files}
    scans = {name: Grid.of(CHANCES[as_scanned(e.cells)], e.resolution, e.origin) for name, e in grids.items()}
    known = {name: Plan(each) for name, each in scans.items()}
    for radius in RADII:
        own, others, started = Counter(), Counter(), time.process_time()
        for name, grid in grids.items():
            origin, [again] = mapped_again(grid, [radius], chance)
            plan = Plan(again)
            own[verdict(recognise(plan, {name: known[name]}), plan, name, origin)] += 1
            others.update(
                verdict(recognise(plan, {e: known[e]}), plan, name, origin) for e in known if e != name
            )
        seconds = (time.process_time() - started) / len(known) ** 2
        print(f"radius {radius}: its own {dict(own)}, the others {dict(others)}, {seconds:.2f} CPU s a pair")
    ends = Counter()
    for name, grid in grids.items():
        origin, growing = mapped_again(grid, GROWTH, chance)
        with (
            tempfile.TemporaryDirectory() as folder,
            Memory(folder, Settings().updated({"vision.enabled": False})) as memory,
        ):
            for each in (scans[name], *growing):
                memory.receive("/map", topics.GRID, messages.occupancy_grid(1, each))
            maps = memory.beliefs.maps
            found = (name, maps.today.alignment.origin) if len(maps.floors) == 1 else None
            ends[verdict(found, Plan(growing[-1]), name, origin)] += 1
    print(f"growing from one point: {dict(ends)}")


if __name__ == "__main__":
    main(sys.argv[1:])
