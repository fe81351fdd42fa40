"""The rows of one or more sweeps, and what follows from them."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from bag_tools.evaluation.comparison import Comparison, compare
from bag_tools.evaluation.contenders import is_ours
from bag_tools.evaluation.runs import Failure, Run
from bag_tools.evaluation.summary import summarise
from bag_tools.evaluation.trial import Row
from tagmem_ros.errors import TagmemError


@dataclass(frozen=True)
class Study:
    runs: Sequence[Run]
    rows: Sequence[Row]
    left_out: int = 0  # questions that only some of the strategies were asked

    @classmethod
    def load(cls, folders: Sequence[Path]) -> "Study":
        """One strategy that ran on an episode in several folders is told apart by their names."""
        sweeps = [(folder.resolve().name, _rows(folder), Run.load(folder)) for folder in folders]
        if len(modes := sorted({run.inputs for _, _, run in sweeps})) > 1:
            raise TagmemError(f"report: these runs had different inputs ({', '.join(modes)})")
        repeated = {strategy for strategy, _, _ in _repeats(row for _, own, _ in sweeps for row in own)}
        runs, rows = [], []
        for name, own, run in sweeps:
            labels = {label: f"{label}@run={name}" if label in repeated else label for label in run.settings}
            runs.append(run.relabelled(labels))
            rows += [row | {"strategy": labels[row["strategy"]]} for row in own]
        for strategy, episode, _ in _repeats(rows):
            raise TagmemError(f"report: {strategy} on {episode} is in more than one of these runs")
        entered = Counter(episode for episode, _ in {(row["episode"], row["strategy"]) for row in rows})
        asked = Counter((row["episode"], row["id"]) for row in rows)
        shared = {key for key, count in asked.items() if count == entered[key[0]]}
        return cls(
            runs, [row for row in rows if (row["episode"], row["id"]) in shared], len(asked) - len(shared)
        )

    @cached_property
    def strategies(self) -> list[str]:
        """Ours first."""
        return sorted(dict.fromkeys(row["strategy"] for row in self.rows), key=lambda name: not is_ours(name))

    @cached_property
    def episodes(self) -> dict[str, Path]:
        return {name: path for run in self.runs for name, path in run.episodes.items()}

    @cached_property
    def failures(self) -> list[Failure]:
        """A trial that one run lost and another made up for is not among them."""
        done = {(row["strategy"], row["episode"]) for row in self.rows}
        return [
            each for run in self.runs for each in run.failures if (each.strategy, each.episode) not in done
        ]

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        return summarise(self.rows)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return compare(self.rows)


def _repeats(rows: Iterable[Row]) -> list[tuple[str, str, str]]:
    counts = Counter((row["strategy"], row["episode"], row["id"]) for row in rows)
    return [key for key, count in counts.items() if count > 1]


def _rows(folder: Path) -> list[Row]:
    file = folder / "answers.jsonl"
    if not file.is_file():
        raise TagmemError(f"{folder}: no answers.jsonl there; name the --out folder of tagmem eval")
    try:
        return [json.loads(line) for line in file.read_bytes().splitlines()]
    except ValueError:
        raise TagmemError(f"{file}: damaged; run tagmem eval again to rewrite it") from None
