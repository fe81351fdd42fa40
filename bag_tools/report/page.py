"""report.html. The template escapes all text, and the page may load nothing and run only its own script."""

import base64
import hashlib
from collections import defaultdict
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bag_tools.evaluation.coverage import CAUSES
from bag_tools.evaluation.inputs import SEEN
from bag_tools.evaluation.overview import overview
from bag_tools.evaluation.questions import FAMILIES
from bag_tools.report.cards import cards
from bag_tools.report.entrants import entrants
from bag_tools.report.plots import plots
from bag_tools.report.reliability import diagrams
from bag_tools.report.study import Study

SIGNIFICANT = 0.01  # strict, as a page holds many tests

_HERE = Path(__file__).parent


def page(study: Study) -> str:
    script = (_HERE / "cards.js").read_text(encoding="utf-8")
    templates = Environment(
        loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return templates.get_template("report.html").render(
        study=study,
        seen=SEEN[study.runs[0].inputs],
        entrants=entrants(study),
        failures=_failures(study),
        significant=SIGNIFICANT,
        overview=overview(sorted(study.rows, key=lambda row: study.strategies.index(row["strategy"]))),
        causes=CAUSES,
        board=_board(study),
        costs=[_cost(study, strategy) for strategy in study.strategies],
        plots=list(plots(study.rows)),
        diagrams=list(diagrams(study)),
        misses=cards(study),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _failures(study: Study) -> dict[tuple[str, str], list[str]]:
    """The strategies that failed, by episode and cause."""
    failures: dict[tuple[str, str], list[str]] = defaultdict(list)
    for failure in study.failures:
        failures[failure.episode, failure.cause].append(failure.strategy)
    return dict(sorted(failures.items()))


def _board(study: Study) -> dict[str, dict[str, dict[str, Any]]]:
    """The records by family, group and strategy."""
    board: dict[str, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for record in study.records:
        board[record["family"]][record["group"]][record["strategy"]] = record
    return {family: dict(board[family]) for family in FAMILIES if family in board}


def _cost(study: Study, strategy: str) -> dict[str, Any]:
    rows = [row for row in study.rows if row["strategy"] == strategy]
    return {
        "strategy": strategy,
        "questions": len(rows),
        "cpu_seconds": sum(run.cpu_seconds.get(strategy, 0) for run in study.runs),
        **{
            name: sum(row[name] for row in rows)
            for name in ("tokens", "dollars", "characters_read", "images_read")
        },
    }
