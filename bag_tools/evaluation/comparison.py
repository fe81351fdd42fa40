"""Two contenders on the same questions: wins, losses and a sign test."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations
from statistics import fmean
from typing import NamedTuple

from scipy.stats import binomtest

from bag_tools.evaluation.questions import FAMILIES
from bag_tools.evaluation.scores import is_right
from bag_tools.evaluation.trial import Row

ALL = "all"


class Comparison(NamedTuple):
    family: str
    strategy: str
    rival: str
    n: int  # questions that both answered
    wins: int
    losses: int
    p: float  # two-sided, with ties left out


def compare(rows: Sequence[Row]) -> list[Comparison]:
    """Each strategy against each other one, in each family and in all.

    A family's first is that of its leader and its runner-up, by the share that is right.
    """
    marks: dict[str, dict[str, dict[tuple[str, str], bool]]] = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        if (right := is_right(row["scores"])) is not None:
            for family in (row["question"]["family"], ALL):
                marks[family][row["strategy"]][row["episode"], row["id"]] = right
    comparisons = []
    for family in (*FAMILIES, ALL):
        ranked = sorted(marks[family].items(), key=lambda each: -fmean(each[1].values()))
        for (strategy, ours), (rival, theirs) in permutations(ranked, 2):
            if margins := [ours[key] - theirs[key] for key in ours.keys() & theirs.keys()]:
                wins, losses = margins.count(1), margins.count(-1)
                p = float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
                comparisons.append(Comparison(family, strategy, rival, len(margins), wins, losses, p))
    return comparisons
