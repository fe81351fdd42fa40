"""How well stated confidences agree with how often the answers are right."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from bag_tools.evaluation.scores import CLAIMS
from bag_tools.evaluation.trial import Row

BINS = 10
_FAMILIES = ("find", "restore", "recall")


class Bin(NamedTuple):
    number: int  # from 0
    confidence: float  # the mean
    right: int
    n: int


def reliability(rows: Iterable[Row], claim: str) -> list[Bin]:
    """Single answers, binned by one of `CLAIMS`. Empty bins are left out."""
    binned: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for row in rows:
        stated, right = row.get(claim), row["scores"].get(CLAIMS[claim])
        if stated is None or right is None:
            continue
        if row["question"]["family"] in _FAMILIES and len(row["answer"]) == 1:
            binned[min(int(stated * BINS), BINS - 1)].append((stated, right))
    return [
        Bin(number, fmean(stated for stated, _ in each), round(sum(right for _, right in each)), len(each))
        for number, each in sorted(binned.items())
    ]


def mean_gap(bins: Sequence[Bin]) -> float:
    """The expected calibration error: each bin weighs as many answers as it holds."""
    return sum(abs(each.confidence * each.n - each.right) for each in bins) / sum(each.n for each in bins)
