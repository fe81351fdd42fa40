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
    column: str = ""  # in a table, whose rows are the names


Figures = Iterator[Figure]


def lines_of(figures: list[Figure]) -> list[str]:
    columns = list(dict.fromkeys(figure.column for figure in figures))
    if not any(columns):
        return [f"  {each.name:<44}{round(each.value, 3):>12,} {each.unit}".rstrip() for each in figures]
    rows = {figures[0].unit: {column: column for column in columns}}
    for each in figures:
        rows.setdefault(each.name, {})[each.column] = f"{each.value:,.{int(each.value < 100)}f}"
    return [
        f"  {name:<36}{''.join(cells.get(column, '').rjust(9) for column in columns)}".rstrip()
        for name, cells in rows.items()
    ]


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
