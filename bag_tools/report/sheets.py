"""The overview, the leaderboard, the comparisons and every answer, as CSV."""

import csv
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bag_tools.evaluation.coverage import CAUSES
from bag_tools.evaluation.overview import overview
from bag_tools.evaluation.scores import CLAIMS
from bag_tools.evaluation.trial import Row
from bag_tools.report.study import Study

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_sheets(study: Study, folder: Path) -> list[Path]:
    heads, *figures = overview(study.rows)
    sheets = {
        folder / "overview.csv": [dict(zip(heads, line, strict=True)) for line in figures],
        folder / "leaderboard.csv": [_standing(record) for record in study.records],
        folder / "comparisons.csv": [comparison._asdict() for comparison in study.comparisons],
        folder / "answers.csv": [_answer(row) for row in study.rows],
    }
    for file, records in sheets.items():
        _write(file, records)
    return list(sheets)


def _standing(record: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if name == "interval":
            flat["low"], flat["high"] = value
        elif name == "misses":
            flat |= {cause: value.get(cause) for cause in CAUSES}
        else:
            flat[name] = value
    return flat


def _answer(row: Row) -> dict[str, Any]:
    question = row["question"]
    return {
        **{name: row[name] for name in ("episode", "id", "strategy")},
        **{name: question.get(name, "") for name in ("family", "kind", "query")},
        "truth": json.dumps(question.get("truth"), ensure_ascii=False),
        "answer": json.dumps(row["answer"], ensure_ascii=False),
        **{name: row[name] for name in ("status", "message", "miss", "characters_read", "images_read")},
        **{claim: row.get(claim) for claim in CLAIMS},
        **row["scores"],
    }


def _write(file: Path, records: Sequence[Mapping[str, Any]]) -> None:
    with file.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(dict.fromkeys(name for record in records for name in record)))
        writer.writeheader()
        writer.writerows({name: _inert(value) for name, value in record.items()} for record in records)


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that looks like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS) else value
