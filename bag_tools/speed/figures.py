"""What every benchmark is given, and what it yields."""

import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

Question = TypeVar("Question")
Result = TypeVar("Result")


class Bench(NamedTuple):
    work: Path  # keeps large stores between runs
    scale: float = 1.0  # of every size and duration

    def size(self, full: int) -> int:
        return max(1, round(full * self.scale))


class Figure(NamedTuple):
    name: str
    value: float
    unit: str = ""


Figures = Iterator[Figure]


def timed(ask: Callable[[Question], Result], questions: Iterable[Question]) -> list[tuple[float, Result]]:
    """Each result, after the milliseconds that it took."""
    results = []
    for question in questions:
        start = time.perf_counter()
        result = ask(question)
        results.append((1000 * (time.perf_counter() - start), result))
    return results


def percentile(results: Iterable[tuple[float, object]], rank: float = 50) -> float:
    return float(np.percentile([milliseconds for milliseconds, _ in results], rank))


def resident_mb(pid: int | None = None) -> float:
    import psutil  # an extra, and every command imports this module

    return float(psutil.Process(pid).memory_info().rss / 1e6)


def cpu_seconds(pid: int) -> float:
    import psutil

    times = psutil.Process(pid).cpu_times()
    return float(times.user + times.system)
