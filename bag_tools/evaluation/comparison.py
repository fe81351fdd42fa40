"""Two contenders on the same questions: wins, losses and a sign test."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from scipy.stats import binomtest

from bag_tools.evaluation.questions import FAMILIES
from bag_tools.evaluation.scores import is_right
from bag_tools.evaluation.trial import Row


class Comparison(NamedTuple):
    family: str
    strategy: str
    rival: str
    n: int  # questions that both answered
    wins: int
    losses: int
    p: float  # two-sided, with ties left out


def compare(rows: Sequence[Row], strategy: str) -> list[Comparison]:
    """One strategy against each of the others, in each family."""
    marks: dict[tuple[str, str], dict[tuple[str, str], bool]] = defaultdict(dict)
    for row in rows:
        if (right := is_right(row["scores"])) is not None:
            marks[row["question"]["family"], row["strategy"]][row["episode"], row["id"]] = right
    rivals = [name for name in dict.fromkeys(row["strategy"] for row in rows) if name != strategy]
    comparisons = []
    for family in FAMILIES:
        for rival in rivals:
            ours, theirs = marks[family, strategy], marks[family, rival]
            if margins := [ours[key] - theirs[key] for key in ours.keys() & theirs.keys()]:
                wins, losses = margins.count(1), margins.count(-1)
                p = float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
                comparisons.append(Comparison(family, strategy, rival, len(margins), wins, losses, p))
    return comparisons
