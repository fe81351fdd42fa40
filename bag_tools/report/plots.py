"""Scores against event density and against the image budget. A plot's points all rest on the same houses."""

import base64
import io
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from bag_tools.evaluation.contenders import without_setting
from bag_tools.evaluation.scores import is_right
from bag_tools.evaluation.summary import interval
from bag_tools.evaluation.trial import Row
from bag_tools.houses.names import without_density

APART = 0.012  # of the axis, between curves, so that equal scores do not hide each other


class Plot(NamedTuple):
    title: str
    uri: str


class Position(NamedTuple):
    """Where a row is plotted."""

    curve: str
    x: float
    episode: str  # the same along the curve


Curves = dict[str, dict[float, list[float]]]


def by_density(row: Row) -> Position:
    episode, density = without_density(row["episode"])
    return Position(row["strategy"], density, episode)


def by_budget(row: Row) -> Position:
    return Position(_without_budget(row["strategy"]), row["image_budget"], row["episode"])


_MEASURES: dict[tuple[str, str], Callable[[Row], float | None]] = {
    ("Accuracy", "share of questions right"): lambda row: is_right(row["scores"]),
    ("Read coverage", "share of answers given to the reader"): lambda row: row["scores"].get("retrieved"),
}
_AXES = {
    ("event density", "event density, in times the usual"): by_density,
    ("image budget", "pictures that the reader may get"): by_budget,
}


def plots(rows: Sequence[Row]) -> Iterator[Plot]:
    """A strategy has one colour throughout. Its image budgets differ in their dashes."""
    strategies = list(dict.fromkeys(_without_budget(row["strategy"]) for row in rows))
    for (measure, y_label), value in _MEASURES.items():
        scored = [(row, float(y)) for row in rows if (y := value(row)) is not None]
        for (what, x_label), at in _AXES.items():
            curves, episodes = matched([(at(row), y) for row, y in scored])
            if curves:
                title = f"{measure} against {what}, on {episodes} matched episode{'s' * (episodes > 1)}"
                yield Plot(title, _drawn(curves, x_label, y_label, strategies))


def matched(scores: Sequence[tuple[Position, float]]) -> tuple[Curves, int]:
    """The curves of two points or more, from the episodes that every point has, and how many those are."""
    episodes: dict[str, dict[float, set[str]]] = defaultdict(lambda: defaultdict(set))
    for at, _ in scores:
        episodes[at.curve][at.x].add(at.episode)
    varied = {curve: points for curve, points in episodes.items() if len(points) > 1}
    of_points = [names for points in varied.values() for names in points.values()]
    shared = set.intersection(*of_points) if of_points else set()
    curves: Curves = defaultdict(lambda: defaultdict(list))
    for at, y in scores:
        if at.curve in varied and at.episode in shared:
            curves[at.curve][at.x].append(y)
    return curves, len(shared)


def _without_budget(label: str) -> str:
    return without_setting(label, "recall.max_images")


def _drawn(curves: Curves, x_label: str, y_label: str, strategies: list[str]) -> str:
    with new_figure(height=3.2 + 0.22 * len(curves)) as figure:
        axes = figure.subplots()
        dashes = {strategy: cycle(["-", "--", ":", "-."]) for strategy in strategies}
        ticks = sorted({x for points in curves.values() for x in points})
        for number, (name, points) in enumerate(curves.items()):
            xs = sorted(points)
            shares = (share_with_reach(round(sum(points[x])), len(points[x])) for x in xs)
            ys, below, above = zip(*shares, strict=True)
            strategy = _without_budget(name)
            line = f"C{strategies.index(strategy) % 10}o{next(dashes[strategy])}"
            aside = APART * (ticks[-1] - ticks[0]) * (number - (len(curves) - 1) / 2)
            axes.errorbar(np.add(xs, aside), ys, [below, above], fmt=line, label=name, ms=4, elinewidth=0.6)
        axes.set(xlabel=x_label, ylabel=y_label, ylim=(-0.02, 1.02))
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        figure.legend(loc="outside lower center", frameon=False, fontsize=9)
        return svg_uri(figure)


@contextmanager
def new_figure(*, height: float) -> Iterator[Figure]:
    """In the report's style, which holds only inside the block."""
    with matplotlib.rc_context(
        {
            "text.parse_math": False,
            "svg.hashsalt": "tagmem",
            "svg.fonttype": "none",
            "axes.spines.top": False,
            "axes.spines.right": False,
        }
    ):
        yield Figure(figsize=(5, height), layout="constrained")


def svg_uri(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"


def share_with_reach(right: int, count: int) -> tuple[float, float, float]:
    """The share, and how far its interval reaches below and above."""
    y, (low, high) = right / count, interval(right, count)
    return y, max(y - low, 0), max(high - y, 0)
