"""Scores against event density and against the image budget."""

import base64
import io
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from statistics import fmean
from typing import NamedTuple

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bag_tools.evaluation.contenders import without_setting
from bag_tools.evaluation.scores import is_right
from bag_tools.evaluation.summary import interval
from bag_tools.evaluation.trial import Row

_MEASURES: dict[str, Callable[[Row], float | None]] = {
    "Accuracy": lambda row: is_right(row["scores"]),
    "Read coverage": lambda row: row["scores"].get("retrieved"),
}


class Plot(NamedTuple):
    title: str
    uri: str


class _Point(NamedTuple):
    curve: str
    band: float  # points of one band are averaged
    x: float
    y: float


def plots(rows: Sequence[Row]) -> Iterator[Plot]:
    """A strategy has one colour throughout. Its image budgets differ in their dashes."""
    strategies = list(dict.fromkeys(_without_budget(row["strategy"]) for row in rows))
    for measure, value in _MEASURES.items():
        scored = [(row, float(y)) for row in rows if (y := value(row)) is not None]
        if not scored:
            continue
        by_events = [
            _Point(row["strategy"], round(math.log2(row["events"] or 1)), row["events"], y)
            for row, y in scored
        ]
        by_budget = [
            _Point(_without_budget(row["strategy"]), row["image_budget"], row["image_budget"], y)
            for row, y in scored
        ]
        for what, x_label, points in (
            ("event density", "actions in the episode, in bands that double", by_events),
            ("image budget", "pictures that the reader may get", by_budget),
        ):
            yield _plot(f"{measure} against {what}", x_label, points, strategies)


def _without_budget(label: str) -> str:
    return without_setting(label, "recall.max_images")


def _plot(title: str, x_label: str, points: Sequence[_Point], strategies: list[str]) -> Plot:
    curves: dict[str, dict[float, list[_Point]]] = defaultdict(lambda: defaultdict(list))
    for point in points:
        curves[point.curve][point.band].append(point)
    svg = io.BytesIO()
    with matplotlib.rc_context({"text.parse_math": False, "svg.hashsalt": "tagmem", "font.size": 9}):
        figure = Figure(figsize=(5.6, 3.2 + 0.2 * len(strategies)), layout="constrained")
        axes = figure.subplots()
        dashes = {strategy: cycle(["-", "--", ":", "-."]) for strategy in strategies}
        for name, bands in curves.items():
            xs, ys, below, above = zip(*(_mean(bands[band]) for band in sorted(bands)), strict=True)
            strategy = _without_budget(name)
            style = f"C{strategies.index(strategy) % 10}o{next(dashes[strategy])}"
            axes.errorbar(
                xs, ys, [below, above], fmt=style, label=name, markersize=4, capsize=2, elinewidth=0.6
            )
        axes.set(xlabel=x_label, ylim=(0, 1.02))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return Plot(title, f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}")


def _mean(points: Sequence[_Point]) -> tuple[float, float, float, float]:
    """Its x and y, and how far its interval reaches below and above."""
    right = round(sum(point.y for point in points))
    y, (low, high) = right / len(points), interval(right, len(points))
    return fmean(point.x for point in points), y, max(y - low, 0), max(high - y, 0)
