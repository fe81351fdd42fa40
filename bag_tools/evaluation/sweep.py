"""Many trials, each kept as it ends, so that an interrupted run goes on where it stopped."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from tqdm import tqdm

import tagmem_ros.memory
from bag_tools.evaluation.questions import load_questions
from bag_tools.evaluation.trial import Row, Trial
from tagmem_ros.errors import TagmemError


def sweep(trials: Sequence[Trial], out: Path) -> list[Row]:
    """Run the trials that `out` does not hold yet, and write all their rows to answers.jsonl."""
    for (name, _), count in Counter((trial.name, trial.strategy) for trial in trials).items():
        if count > 1:
            raise TagmemError(f"two episodes are named {name}; their rows could not be told apart")
    for trial in trials:
        load_questions(trial.episode)
    (out / "trials").mkdir(parents=True, exist_ok=True)
    rows = []
    for trial in tqdm(trials, unit="episode", disable=None, leave=False):
        kept = out / "trials" / f"{trial.name}.{trial.strategy}.{_fingerprint(trial)}.json"
        if not kept.exists():
            kept.with_suffix(".part").write_text(json.dumps(trial.run()))
            kept.with_suffix(".part").replace(kept)
        rows += json.loads(kept.read_text())
    (out / "answers.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return rows


def _fingerprint(trial: Trial) -> str:
    """Changes with the trial's settings, its episode's files and the memory's code."""
    files = [
        (file.name, file.stat().st_size, file.stat().st_mtime) for file in sorted(trial.episode.rglob("*"))
    ]
    facts = (trial.settings, trial.inputs, trial.via, trial.rate, files, _code_digest())
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]


@cache
def _code_digest() -> str:
    sources = sorted(Path(tagmem_ros.memory.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
