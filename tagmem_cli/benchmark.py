"""Commands that make episodes and evaluate memories on them."""

import json
import logging
import math
import sys
from pathlib import Path
from typing import get_args

from bag_tools import pack as packing
from bag_tools.evaluation.inputs import Inputs
from bag_tools.speed import parts as speed
from bag_tools.speed.figures import lines_of
from bag_tools.strategies.catalogue import BUILT_IN, RESEARCH
from tagmem_cli.common import Arguments, Commands, add_command, settings_of, show
from tagmem_ros import parameters
from tagmem_ros.errors import TagmemError

logger = logging.getLogger(__name__)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, pack, db=False)
    parser.add_argument("episode", type=Path, metavar="EPISODE")
    parser.add_argument("bag", type=Path, metavar="BAG")
    parser.add_argument("--storage", choices=("mcap", "sqlite3"), default="mcap")

    parser = add_command(commands, houses, db=False)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the first house's seed")
    parser.add_argument("--count", type=int, default=1, metavar="N")
    parser.add_argument("--density", type=float, default=1.0, help="scales the number of events")
    parser.add_argument(
        "--cluttered", action="store_true", help="crowded rooms, blur, changing light, depth holes and drift"
    )

    parser = add_command(commands, fit, db=False)
    parser.add_argument("data", type=Path, nargs="+", metavar="DATA", help="a folder with labels")
    parser.add_argument(
        "--work", type=Path, required=True, metavar="DIR", help="keeps each folder's memory for the next run"
    )
    parser.add_argument(
        "--out", type=Path, default=parameters.FILE, metavar="FILE", help="default: the file in use"
    )

    parser = add_command(commands, evaluate, name="eval", db=False)
    parser.add_argument("episodes", type=Path, nargs="+", metavar="EPISODE", help="or a folder of episodes")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--strategy",
        action="append",
        metavar="NAME",
        help=f"{', '.join(BUILT_IN)} or FILE.py:CLASS, with any settings of its own as @KEY=VALUE",
    )
    parser.add_argument(
        "--vary", action="append", default=[], metavar="KEY=A,B", help="run each strategy with each value"
    )
    parser.add_argument(
        "--inputs", choices=get_args(Inputs), help="what the memory may see (default: labelled)"
    )
    parser.add_argument(
        "--research",
        action="store_true",
        help="the research's comparison: seven strategies, from video, with Gemini unless a VLM is set. "
        "Without --max-dollars it only states its cost",
    )
    parser.add_argument(
        "--questions",
        type=int,
        default=0,
        metavar="N",
        help="ask only N an episode, balanced over the families",
    )
    parser.add_argument("--via", choices=("core", "ros"), default="core")
    parser.add_argument(
        "--rate", type=float, default=0.0, help="with --via ros: times real speed (default: at once)"
    )
    parser.add_argument("--coverage", action="store_true", help="only score what a reader would be given")
    parser.add_argument("--jobs", type=int, default=0, metavar="N", help="trials at once")
    parser.add_argument("--cluster", default="", metavar="ADDRESS", help="a Dask scheduler to run them on")
    parser.add_argument(
        "--max-dollars", type=float, default=math.inf, metavar="X", help="the most to spend on DIR in all"
    )

    parser = add_command(commands, report, db=False)
    parser.add_argument(
        "runs", type=Path, nargs="+", metavar="DIR", help="eval's --out; the report goes into the first"
    )

    parser = add_command(commands, bench, db=False)
    parser.add_argument(
        "parts",
        nargs="*",
        metavar="PART",
        help=f"{', '.join(speed.PARTS)} (default: all but {', '.join(speed.LONG)})",
    )
    parser.add_argument("--work", type=Path, required=True, metavar="DIR", help="keeps the large stores")
    parser.add_argument("--scale", type=float, default=1.0, help="of every size and duration")


def pack(arguments: Arguments) -> None:
    """Write an episode folder as a rosbag."""
    _ignore_settings(arguments)
    packing.pack(arguments.episode, arguments.bag, storage=arguments.storage)
    show(arguments, {"bag": str(arguments.bag)}, f"Wrote {arguments.bag}")


def houses(arguments: Arguments) -> None:
    """Render benchmark episodes with known answers."""
    from bag_tools.houses import make_houses

    _ignore_settings(arguments)
    made = make_houses(
        arguments.out,
        seed=arguments.seed,
        count=arguments.count,
        density=arguments.density,
        cluttered=arguments.cluttered,
    )
    show(arguments, {"episodes": list(map(str, made))}, "\n".join(map(str, made)))


def fit(arguments: Arguments) -> None:
    """Fit the parameters of the belief to labelled episodes, recordings and photographs."""
    from bag_tools import fit

    _ignore_settings(arguments)
    fitted = fit.fit(arguments.data, arguments.work, arguments.out)
    lines = [f"{name}: {value}" for name, value in fitted.items()] or ["This data bears on no parameter."]
    show(arguments, fitted, "\n".join([*lines, f"Wrote {arguments.out}."]))


def evaluate(arguments: Arguments) -> None:
    """Ask episodes' questions, and score the answers."""
    from bag_tools.evaluation.budget import Budget
    from bag_tools.evaluation.contenders import contenders
    from bag_tools.evaluation.estimate import estimate, in_words
    from bag_tools.evaluation.overview import overview_text
    from bag_tools.evaluation.summary import summarise, table
    from bag_tools.evaluation.sweep import sweep
    from bag_tools.evaluation.trial import Trial

    for option in ("rate", "questions", "jobs", "max_dollars"):
        if not getattr(arguments, option) >= 0:
            raise TagmemError(f"--{option.replace('_', '-')} must be 0 or more")
    settings = settings_of(arguments)
    if arguments.research and settings.vlm.provider == "none":
        settings = settings.updated({"vlm.provider": "gemini"})
    labels = [*(RESEARCH if arguments.research else ()), *(arguments.strategy or ())] or ["tagmem"]
    inputs: Inputs = arguments.inputs or ("video" if arguments.research else "labelled")
    field = contenders(labels, arguments.vary, settings)
    episodes = dict.fromkeys(episode.resolve() for path in arguments.episodes for episode in _episodes(path))
    trials = [
        Trial(
            episode, contender, inputs, arguments.via, arguments.rate, arguments.coverage, arguments.questions
        )
        for episode in episodes
        for contender in field
    ]
    if not trials:
        raise TagmemError("eval: name episode folders, each with a questions.jsonl")
    costs = estimate(trials)
    if arguments.research and arguments.max_dollars == math.inf:
        told = f"{in_words(costs)}\nNothing was sent. To run it, add --max-dollars with the most to spend."
        show(arguments, {label: usage._asdict() for label, usage in costs.items()}, told)
        return
    if costs:
        print(in_words(costs), file=sys.stderr, flush=True)
    cache = Path(settings.vlm.cache or arguments.out / "replies").expanduser().resolve()
    budget = Budget(cache, arguments.max_dollars)
    run, rows = sweep(trials, arguments.out, budget, jobs=arguments.jobs, cluster=arguments.cluster)
    records = summarise(rows)
    (arguments.out / "summary.json").write_text(json.dumps(records, indent=1))
    if rows or not run.failures:
        show(arguments, records, f"{table(records)}\n\n{overview_text(rows)}".rstrip())
    if run.failures:
        tally = f"{len(run.failures)} of {len(trials)} trials failed, see {arguments.out / 'run.json'}"
        raise TagmemError(f"{run.failures[0]} ({tally})")


def report(arguments: Arguments) -> None:
    """Write an evaluation's leaderboard, and a card for each miss, as one HTML file and as CSV."""
    from bag_tools.report import write_report

    _ignore_settings(arguments)
    files = list(map(str, write_report(arguments.runs)))
    show(arguments, {"files": files}, "\n".join(files))


def _episodes(path: Path) -> list[Path]:
    """A stray file that a glob caught is no episode, and no mistake."""
    found = [
        file.parent
        for pattern in ("questions.jsonl", "*/questions.jsonl")
        for file in sorted(path.glob(pattern))
    ]
    if not found and not path.is_file():
        raise TagmemError(f"{path}: no episode with a questions.jsonl there")
    return found


def bench(arguments: Arguments) -> None:
    """Measure speed, size and durability."""
    _ignore_settings(arguments)
    if unknown := [part for part in arguments.parts if part not in speed.PARTS]:
        raise TagmemError(f"there is no benchmark '{unknown[0]}'; choose from {', '.join(speed.PARTS)}")
    if not 0 < arguments.scale < math.inf:
        raise TagmemError("--scale must be above 0")
    for part in arguments.parts or [part for part in speed.PARTS if part not in speed.LONG]:
        figures = speed.run(part, arguments.work, arguments.scale)
        as_json = {"part": part, "figures": [figure._asdict() for figure in figures]}
        show(arguments, as_json, "\n".join([part, *lines_of(figures)]))


def _ignore_settings(arguments: Arguments) -> None:
    """Every command accepts them, so that a script can pass the same to all. A mistake is still named."""
    settings_of(arguments)
    if arguments.config or arguments.set:
        logger.warning("no setting bears on %s, so --config and --set are ignored", arguments.run.__name__)
