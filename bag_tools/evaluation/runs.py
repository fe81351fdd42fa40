"""run.json: what a sweep was asked to do, with which code, what it spent, and what failed."""

import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from bag_tools.evaluation.trial import Outcome, Trial
from bag_tools.strategies.base import Models
from tagmem_ros.errors import validating


class Failure(BaseModel):
    episode: str
    strategy: str
    cause: str
    traceback: str = ""

    @classmethod
    def of(cls, trial: Trial, outcome: Outcome) -> "Failure":
        label = trial.contender.label
        return cls(episode=trial.name, strategy=label, cause=outcome.failure, traceback=outcome.traceback)

    def __str__(self) -> str:
        return f"{self.strategy} on {self.episode}: {self.cause}"


class Run(BaseModel):
    commit: str
    inputs: str
    via: str
    episodes: dict[str, Path]
    settings: dict[str, dict[str, Any]]  # for each contender
    models: dict[str, Models | None] = {}
    coverage_only: bool = False
    dollars: float = 0.0  # by all sweeps that shared its reply cache
    cpu_seconds: dict[str, float] = {}
    failures: list[Failure] = []

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Run":
        field = {trial.contender.label: trial.contender for trial in trials}
        return cls(
            commit=_commit(),
            inputs=trials[0].inputs,
            via=trials[0].via,
            episodes={trial.name: trial.episode for trial in trials},
            settings={label: each.settings.model_dump(mode="json") for label, each in field.items()},
            models={label: each.models for label, each in field.items()},
            coverage_only=trials[0].coverage_only,
        )

    @classmethod
    def load(cls, out: Path) -> "Run":
        with validating(str(out / "run.json")):
            return cls.model_validate_json((out / "run.json").read_bytes())

    def relabelled(self, labels: Mapping[str, str]) -> "Run":
        changed: dict[str, object] = {
            name: {labels[label]: value for label, value in getattr(self, name).items()}
            for name in ("settings", "models", "cpu_seconds")
        }
        failures = [each.model_copy(update={"strategy": labels[each.strategy]}) for each in self.failures]
        return self.model_copy(update=changed | {"failures": failures})

    def save(self, out: Path) -> None:
        write_atomically(out / "run.json", self.model_dump_json(indent=1))


def write_atomically(file: Path, text: str) -> None:
    file.with_suffix(".part").write_text(text, encoding="utf-8")
    file.with_suffix(".part").replace(file)


def _commit() -> str:
    """The checkout's, marked if it has changes."""
    checkout = Path(__file__).resolve().parents[2]
    if not ((checkout / ".git").exists() and shutil.which("git")):
        return "unknown"
    command = [
        "git",
        "--no-optional-locks",
        "-C",
        str(checkout),
        "describe",
        "--always",
        "--dirty",
        "--abbrev=12",
    ]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()
