"""The benchmarks by name. Each runs in a fresh process, so that none inherits another's memory or caches."""

import pkgutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from bag_tools.speed.figures import Bench, Figure
from tagmem_ros.errors import TagmemError, naming_extras

# Some need ROS or eMEM, so none is imported before it runs.
PARTS = {
    "service": "node",
    "interfaces": "interfaces",
    "load": "node",
    "camera": "node",
    "finding": "lookup",
    "lookup": "lookup",
    "visual": "visual",
    "sizes": "sizes",
    "ingest": "intake",
    "day": "day",
    "parked": "day",
    "commands": "commands",
    "reindex": "commands",
    "month": "month",
    "kills": "kills",
    "histories": "histories",
    "lifecycle": "lifecycle",
    "relay": "relay",
    "outage": "relay",
    "one_robot": "fleet",
    "catch_up": "fleet",
    "fleet": "fleet",
}
# These take hours, or nearly, so they run only when named.
LONG = ("month", "histories", "one_robot", "catch_up", "fleet")


def run(part: str, work: Path, scale: float) -> list[Figure]:
    work.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return list(pool.submit(_measure, part, Bench(work.resolve(), scale)).result())


def _measure(part: str, bench: Bench) -> list[Figure]:
    try:
        with naming_extras():
            return list(pkgutil.resolve_name(f"{__package__}.{PARTS[part]}:{part}")(bench))
    except ModuleNotFoundError as error:
        raise TagmemError(f"the benchmark '{part}' needs {error.name}") from None
