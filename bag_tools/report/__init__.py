"""An evaluation as one HTML file that needs no other, and as CSV."""

from collections.abc import Sequence
from pathlib import Path

from bag_tools.report.page import page
from bag_tools.report.sheets import write_sheets
from bag_tools.report.study import Study

__all__ = ["write_report"]


def write_report(folders: Sequence[Path]) -> list[Path]:
    """Report on some sweeps together, into the first folder. Raises TagmemError if they do not fit."""
    study = Study.load(folders)
    html = folders[0] / "report.html"
    html.write_text(page(study), encoding="utf-8")
    return [html, *write_sheets(study, folders[0])]
