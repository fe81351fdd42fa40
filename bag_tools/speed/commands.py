"""Whole commands in fresh processes, each in turns with the least that Python could do in its place."""

import json
import resource
import subprocess
import sys
from pathlib import Path

from bag_tools.speed.chores import START, Chores
from bag_tools.speed.figures import Bench, Figure, Figures
from bag_tools.speed.stores import filled, scratch

ACTIONS = 40_000
ENTRIES, REINDEXED = 10_000, 1_000_000
STARTS = 9
FIELDS = ("verb", "object", "room", "surface", "text")

_PLAIN_TABLE = f"""
import json, sqlite3, sys
with sqlite3.connect(sys.argv[2]) as db, open(sys.argv[1]) as lines:
    db.execute("CREATE TABLE events (t, {", ".join(FIELDS)})")
    db.execute("CREATE INDEX by_object ON events (object, t)")
    rows = ([row.get(key) for key in {("t", *FIELDS)}] for row in map(json.loads, lines))
    db.executemany("INSERT INTO events VALUES (?{", ?" * len(FIELDS)})", rows)
"""


def commands(bench: Bench) -> Figures:
    """`tagmem find` against Python's imports, and `tagmem ingest` against one indexed table."""
    store = filled(bench.work, bench.size(ENTRIES))
    query, imports = f"Where is the {next(iter(store.truth))}?", "import numpy, cv2, pydantic.main"
    turns = [(_tagmem("find", query, "--db", store.folder), _cpu("-c", imports)) for _ in range(STARTS)]
    ours, least = map(min, zip(*turns, strict=True))
    yield from _ratio("find from a cold start", ours, "the imports alone", least)
    with scratch(bench.work) as folder:
        with (events := folder / "events.jsonl").open("w", encoding="utf-8") as lines:
            for action in Chores().take(count := bench.size(ACTIONS)):
                row = action.model_dump(include=set(FIELDS), exclude_defaults=True)
                print(json.dumps({"t": action.stamp - START + 1} | row), file=lines)
        ours = _tagmem("ingest", folder, "--db", folder / "memory", "--set", "vision.enabled=false")
        least = min(_cpu("-c", _PLAIN_TABLE, events, folder / f"{n}.db") for n in range(3))
    yield from _ratio(f"ingest of {count:,} actions", ours, "one indexed table", least)


def reindex(bench: Bench) -> Figures:
    """Of a copy of the large store."""
    entries = bench.size(REINDEXED)
    with scratch(bench.work, filled(bench.work, entries).folder) as folder:
        seconds = _tagmem("reindex", "--db", folder, "--set", "vision.enabled=false")
    yield Figure(f"reindex of {entries:,} facts", seconds, "CPU s")
    yield Figure("its peak memory", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000, "MB")


def _ratio(name: str, ours: float, baseline: str, least: float) -> Figures:
    yield Figure(name, ours, "CPU s")
    yield Figure(baseline, least, "CPU s")
    yield Figure("ratio", ours / least, "times")


def _tagmem(*arguments: str | Path) -> float:
    return _cpu("-m", "tagmem_cli", *arguments)


def _cpu(*arguments: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
