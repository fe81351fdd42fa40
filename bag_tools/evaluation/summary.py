"""Rows as a table: mean scores by strategy, family, kind and object size, with Wilson's 95% intervals.

They treat questions as independent. Those of one house are not, so they are somewhat optimistic.

pair_ok        a question is right in both twin episodes
found_located  the share of `found` answers with `position_ok`
named_right    the share with `names_ok`, of located answers whose `place_confidence` is .9 or more
calibration    the mean gap between `confidence` and `position_ok` over ten bins, for single answers
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, median
from typing import Any

from scipy.stats import binomtest

from bag_tools.evaluation.calibration import mean_gap, reliability
from bag_tools.evaluation.coverage import CAUSES
from bag_tools.evaluation.questions import FAMILIES
from bag_tools.evaluation.scores import is_right
from bag_tools.evaluation.trial import Row

SURE_OF_NAMES = 0.9  # the place_confidence from which an answer counts for named_right

_PLACE_COLUMNS = (
    "loc",
    "located",
    "f1",
    "strict",
    "top3",
    "found",
    "found_right",
    "found_located",
    "named_right",
    "calibration",
    "goal_ok",
    "pair_ok",
    "abstained",
    "written",
    "retrieved",
    "position_error",
)
# A record's headline is the first of these that it has. The last is for a run that asked nothing.
_COLUMNS = {
    "place": _PLACE_COLUMNS,
    "resume_ok": ("tasks_ok", "remaining_ok", "slot", "count_ok", "miscounted", "abstained"),
    "retrieved": ("written",),
}
_COSTS = ("characters_read", "images_read", "tokens", "dollars")


def summarise(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """One record for each strategy, family and group. A group is "all", a kind, or a kind and a size."""
    groups: dict[tuple[str, int, str], list[Row]] = defaultdict(list)
    for row in (row for row in rows if row["scores"]):
        for group in _groups(row["question"]):
            groups[row["strategy"], FAMILIES.index(row["question"]["family"]), group].append(row)
    ordered = sorted(groups, key=lambda key: (*key[:2], key[2] != "all", key[2]))
    return [
        {"strategy": key[0], "family": FAMILIES[key[1]], "group": key[2], **_record(groups[key])}
        for key in ordered
    ]


def interval(right: int, count: int) -> tuple[float, float]:
    """Wilson's, at 95%."""
    low, high = binomtest(right, count).proportion_ci(method="wilson")
    return float(low), float(high)


def table(records: Sequence[dict[str, Any]]) -> str:
    blocks = []
    for headline, columns in _COLUMNS.items():
        shown = [record for record in records if record["headline"] == headline]
        columns = tuple(column for column in columns if any(column in record for record in shown))
        cells = [["strategy", "family", "group", "n", f"{headline} (95%)", *columns, "/".join(CAUSES)]]
        for record in shown:
            low, high = record["interval"]
            cells.append(
                [
                    *(str(record[key]) for key in ("strategy", "family", "group", "n")),
                    f"{record[headline]:.3f} ({low:.2f}-{high:.2f})",
                    *(_cell(record, column) for column in columns),
                    "/".join(str(record["misses"].get(cause, "-")) for cause in CAUSES),
                ]
            )
        blocks += [aligned(cells)] if shown else []
    return "\n\n".join(blocks) or "No question has a truth to score against."


def aligned(cells: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _cell(record: dict[str, Any], column: str) -> str:
    if column not in record:
        return "-"
    if column == "position_error":
        return f"{record[column]:.3f} m ({record['positioned']})"
    if f"{column}_n" in record:
        return f"{record[column]:.3f} ({record[f'{column}_n']})"
    return f"{record[column]:.2f}"


def _groups(question: dict[str, Any]) -> Iterator[str]:
    yield "all"
    if question.get("kind"):
        yield question["kind"]
    if "small" in question and question["family"] in ("find", "restore"):
        yield f"{question.get('kind') or 'all'}, {'small' if question['small'] else 'large'}"


def _record(rows: Sequence[Row]) -> dict[str, Any]:
    values: dict[str, list[float]] = defaultdict(list)
    pairs: dict[str, list[bool]] = defaultdict(list)
    for row in rows:
        for name, value in (row["scores"] | {name: row[name] for name in _COSTS}).items():
            values[name].append(value)
        if (right := is_right(row["scores"])) is None:
            continue
        for name in row["scores"].keys() & {"written", "retrieved"}:
            values[f"right_if_{'' if row['scores'][name] else 'not_'}{name}"].append(right)
        if row["status"] == "found":
            values["right_if_found"].append(right)
        pairs[row["question"].get("pair", "")].append(right)
    values["pair_ok"] = [all(twins) for pair, twins in pairs.items() if pair and len(twins) > 1]
    values.pop("position_error", None)
    headline = next(name for name in _COLUMNS if name in values)
    return {
        "n": len(rows),
        "headline": headline,
        "interval": interval(round(sum(values[headline])), len(rows)),
        **{name: fmean(each) for name, each in sorted(values.items()) if each},
        **_position_error([row["scores"] for row in rows]),
        **_trust(rows),
        "misses": _misses(rows),
    }


def _misses(rows: Sequence[Row]) -> dict[str, int]:
    """By cause. One that these rows cannot have is left out: nothing goes unused where nothing is asked."""
    causes = [row["miss"] for row in rows]
    is_covered, is_asked = (any(name in row["scores"] for row in rows) for name in ("written", "place"))
    possible = {"W": is_covered, "R": is_covered, "U": is_covered and is_asked, "A": is_asked}
    return {cause: causes.count(cause) for cause in CAUSES if possible[cause]}


def _trust(rows: Sequence[Row]) -> dict[str, float]:
    """How far `found` and the confidences can be relied on. Each score comes with its own n."""
    found = [row for row in rows if row["status"] == "found" and "position_ok" in row["scores"]]
    sure = [row["scores"] for row in found if (row.get("place_confidence") or 0) >= SURE_OF_NAMES]
    marks = {
        "found_located": [row["scores"]["position_ok"] for row in found],
        "named_right": [scores["names_ok"] for scores in sure if "names_ok" in scores],
    }
    record: dict[str, float] = {}
    for name, each in marks.items():
        record |= {name: fmean(each), f"{name}_n": len(each)} if each else {}
    if bins := reliability(rows, "confidence"):
        record |= {"calibration": mean_gap(bins), "calibration_n": sum(each.n for each in bins)}
    return record


def _position_error(scores: Sequence[dict[str, float]]) -> dict[str, float]:
    """The median, and of how many. At a wrong place it would measure the distance between two objects."""
    errors = [each["position_error"] for each in scores if "position_error" in each and is_right(each)]
    return {"position_error": median(errors), "positioned": len(errors)} if errors else {}
