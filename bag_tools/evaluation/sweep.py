"""Many trials, each kept as it ends, so that an interrupted run goes on where it stopped.

A trial is one strategy on one episode. A crash or a model's outage fails that trial alone. The output holds:

answers.jsonl      a row for each strategy and question, with its answer, its scores and what was read
summary.json       the printed table
run.json           the commit, each strategy's settings, the dollars spent, and each failure
trials/, replies/  finished trials, and the VLM's replies unless `vlm.cache` names another folder

Picture vectors are kept in ~/.cache/tagmem/vectors, unless `vision.cache` names another folder. The workers
of a Dask cluster need this package, the API key, and the episodes and the output at the same paths.
"""

import hashlib
import inspect
import json
import random
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cache
from pathlib import Path

from tqdm import tqdm

import bag_tools
import tagmem_ros.memory
from bag_tools.evaluation.budget import Budget
from bag_tools.evaluation.runs import Failure, Run, write_atomically
from bag_tools.evaluation.trial import Outcome, Row, Trial
from bag_tools.evaluation.workers import Workers, workers
from bag_tools.strategies.catalogue import strategy_named
from tagmem_ros.errors import TagmemError


def sweep(
    trials: Sequence[Trial], out: Path, budget: Budget, *, jobs: int = 0, cluster: str = ""
) -> tuple[Run, list[Row]]:
    """Run the trials that `out` does not hold yet, and write answers.jsonl and run.json.

    A trial that fails, or that the budget stops, is among the run's failures, and is tried again next time.
    """
    for (name, _), count in Counter((trial.name, trial.contender.label) for trial in trials).items():
        if count > 1:
            raise TagmemError(f"two episodes are named {name}; their rows could not be told apart")
    run = Run.of(trials)
    (out / "trials").mkdir(parents=True, exist_ok=True)
    kept = {trial: out / "trials" / f"{trial.name}.{_fingerprint(trial)}.json" for trial in trials}
    if to_do := [trial for trial in trials if not kept[trial].exists()]:
        random.Random(0).shuffle(to_do)  # neighbours share pictures, which side by side both would encode
        with (
            workers(jobs, cluster) as pool,
            tqdm(total=len(trials), initial=len(trials) - len(to_do), unit="trial", disable=None) as bar,
        ):
            for trial, outcome in _outcomes(to_do, pool, budget):
                if outcome.failure:
                    run.failures.append(Failure.of(trial, outcome))
                else:
                    write_atomically(kept[trial], json.dumps(vars(outcome)))
                bar.set_postfix(dollars=f"{budget.spent:.2f}", failed=len(run.failures), refresh=False)
                bar.update()
    rows: list[Row] = []
    for trial in (trial for trial in trials if kept[trial].exists()):
        outcome, label = Outcome(**json.loads(kept[trial].read_text())), trial.contender.label
        rows += outcome.rows
        run.cpu_seconds[label] = round(run.cpu_seconds.get(label, 0) + outcome.cpu_seconds, 2)
    write_atomically(out / "answers.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))
    run.dollars = budget.spent
    run.save(out)
    return run, rows


def _outcomes(trials: Sequence[Trial], pool: Workers, budget: Budget) -> Iterator[tuple[Trial, Outcome]]:
    """Each trial as it ends."""
    capped = Outcome(failure=f"the spending cap of ${budget.max_dollars:g} is reached")
    waiting = deque(trials)
    running: dict[Future[Outcome], Trial] = {}
    while waiting or running:
        while waiting and len(running) < pool.slots:
            trial = waiting.popleft()
            if budget.stops(trial.contender.settings):
                yield trial, capped
            else:
                running[pool.executor().submit(trial.run, budget)] = trial
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            trial = running.pop(future)
            if error := future.exception():
                yield trial, Outcome(failure=f"its worker died ({type(error).__name__})")
            else:
                is_capped = future.result().failure and budget.stops(trial.contender.settings)
                yield trial, capped if is_capped else future.result()


def _fingerprint(trial: Trial) -> str:
    """Changes with the trial's settings, its episode's files, and the code of the memory and the strategy."""
    files = [
        (file.name, file.stat().st_size, file.stat().st_mtime)
        for file in sorted(trial.episode.rglob("*"))
        if file.is_file()
    ]
    strategy = Path(inspect.getfile(strategy_named(trial.contender.strategy))).read_bytes()
    return hashlib.sha256(repr((trial, files, strategy, _code_digest())).encode()).hexdigest()[:12]


@cache
def _code_digest() -> str:
    core, tools = Path(tagmem_ros.memory.__file__).parent, Path(bag_tools.__file__).parent
    sources = [*tools.glob("*.py")]
    for folder in (core, tools / "evaluation", tools / "strategies"):
        sources += [file for file in folder.rglob("*") if file.suffix in (".py", ".sql", ".txt")]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sorted(sources))).hexdigest()
