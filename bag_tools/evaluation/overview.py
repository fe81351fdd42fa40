"""Each strategy's main figures: what is right, how far `found` can be trusted, and what its VLM was asked."""

from collections.abc import Iterable, Iterator, Sequence

from bag_tools.evaluation.estimate import at_list_prices
from bag_tools.evaluation.questions import FAMILIES
from bag_tools.evaluation.scores import is_right
from bag_tools.evaluation.summary import aligned
from bag_tools.evaluation.trial import Row

_VISIBLE_TASKS = ("place", "visit")  # no picture shows a press


def overview(rows: Sequence[Row]) -> list[list[str]]:
    """A table with a column for each strategy. A figure that none of them has is left out."""
    strategies = list(dict.fromkeys(row["strategy"] for row in rows))
    columns = []
    for strategy in strategies:
        own = [row for row in rows if row["strategy"] == strategy]
        columns.append({**dict(_answers(own)), **dict(_model(own))})
    names = dict.fromkeys(name for column in columns for name in column)
    lines = [[name, *(column.get(name) or "-" for column in columns)] for name in names]
    return [["", *strategies], *(line for line in lines if set(line[1:]) != {"-"})]


def overview_text(rows: Sequence[Row]) -> str:
    return aligned(table) if len(table := overview(rows)) > 1 else ""


def _answers(rows: Sequence[Row]) -> Iterator[tuple[str, str]]:
    for family in (each for each in FAMILIES if each != "resume"):
        asked = [row for row in rows if row["question"]["family"] == family]
        yield f"{family}: room and surface right", _share(row["scores"].get("place") for row in asked)
    yield (
        "found answers that are right",
        _share(is_right(r["scores"]) for r in rows if r["status"] == "found"),
    )
    tasks = [row["scores"] for row in rows if row["question"].get("kind") in _VISIBLE_TASKS]
    yield "resume, placing and visiting: that task right", _share(each.get("count_ok") for each in tasks)
    yield "resume, placing and visiting: all tasks right", _share(each.get("resume_ok") for each in tasks)
    yield "resume: a wrong count given as known", _share(row["scores"].get("miscounted") for row in rows)


def _model(rows: Sequence[Row]) -> Iterator[tuple[str, str]]:
    rows = [row for row in rows if "writer" in row]  # older runs did not count these
    calls, pictures, dollars, seconds = (
        sum(row["writer"][name] for row in rows) for name in ("calls", "pictures", "dollars", "seconds")
    )
    if calls or any(row["reader_calls"] for row in rows):
        yield "questions that needed the reader", _share(row["reader_calls"] > 0 for row in rows)
    if calls and seconds:
        hours = seconds / 3600
        yield "writer: calls an hour", f"{calls / hours:,.0f} ({calls:,.0f} in {seconds:,.0f} s)"
        yield "writer: pictures an hour", f"{pictures / hours:,.0f} ({pictures:,.0f})"
        priced = (
            f"{dollars / hours:.2f}"
            if dollars
            else f"{at_list_prices(calls, pictures) / hours:.2f} (estimate)"
        )
        yield "writer: dollars an hour", priced


def _share(marks: Iterable[float | None]) -> str:
    given = [mark for mark in marks if mark is not None]
    return f"{sum(given) / len(given):.2f} ({sum(given):.0f} of {len(given)})" if given else ""
