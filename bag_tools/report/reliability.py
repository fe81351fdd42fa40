"""Reliability diagrams: a strategy's stated confidence against the share of its answers that are right."""

from collections.abc import Iterator, Sequence

from bag_tools.evaluation.calibration import BINS, Bin, mean_gap, reliability
from bag_tools.report.plots import Plot, new_figure, share_with_reach, svg_uri
from bag_tools.report.study import Study

_Y_LABELS = {"confidence": "share of positions right", "place_confidence": "share of names right"}


def diagrams(study: Study) -> Iterator[Plot]:
    for strategy in study.strategies:
        rows = [row for row in study.rows if row["strategy"] == strategy]
        for claim in _Y_LABELS:
            if bins := reliability(rows, claim):
                n = sum(each.n for each in bins)
                title = f"{strategy}: {claim} is off by {mean_gap(bins):.3f}, on {n} answer{'s' * (n > 1)}"
                yield Plot(title, _drawn(bins, claim))


def _drawn(bins: Sequence[Bin], claim: str) -> str:
    with new_figure(height=4.6) as figure:
        shares, counts = figure.subplots(2, sharex=True, height_ratios=[4, 1])
        shares.plot([0, 1], [0, 1], "--", color="grey", linewidth=0.8)
        ys, below, above = zip(*(share_with_reach(each.right, each.n) for each in bins), strict=True)
        xs = [each.confidence for each in bins]
        shares.errorbar(xs, ys, [below, above], fmt="o-", ms=4, elinewidth=0.6)
        shares.set(ylabel=_Y_LABELS[claim], xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        middles = [(each.number + 0.5) / BINS for each in bins]
        counts.bar_label(counts.bar(middles, [each.n for each in bins], 0.9 / BINS), fontsize=8)
        counts.set(xlabel=claim, ylabel="answers", yticks=[], ymargin=0.3)
        return svg_uri(figure)
