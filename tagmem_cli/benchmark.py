"""Commands that make episodes and evaluate memories on them."""

import json
from pathlib import Path
from typing import get_args

from bag_tools import pack as packing
from bag_tools.evaluation.inputs import Inputs
from tagmem_cli.common import Arguments, Commands, add_command, settings_of, show
from tagmem_ros.errors import TagmemError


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

    parser = add_command(commands, evaluate, name="eval", db=False)
    parser.add_argument("episodes", type=Path, nargs="+", metavar="EPISODE", help="or a folder of episodes")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--strategy", action="append", metavar="NAME", help="default: tagmem")
    parser.add_argument(
        "--inputs", choices=get_args(Inputs), default="labelled", help="what the memory may see"
    )
    parser.add_argument("--via", choices=("core", "ros"), default="core")
    parser.add_argument(
        "--rate", type=float, default=0.0, help="with --via ros: times real speed (default: at once)"
    )


def pack(arguments: Arguments) -> None:
    """Write an episode folder as a rosbag."""
    settings_of(arguments)
    packing.pack(arguments.episode, arguments.bag, storage=arguments.storage)
    show(arguments, {"bag": str(arguments.bag)}, f"Wrote {arguments.bag}")


def houses(arguments: Arguments) -> None:
    """Render benchmark episodes with known answers."""
    from bag_tools.houses import make_houses

    settings_of(arguments)
    made = make_houses(arguments.out, seed=arguments.seed, count=arguments.count, density=arguments.density)
    show(arguments, {"episodes": list(map(str, made))}, "\n".join(map(str, made)))


def evaluate(arguments: Arguments) -> None:
    """Ask episodes' questions, and score the answers."""
    from bag_tools.evaluation.summary import summarise, table
    from bag_tools.evaluation.sweep import sweep
    from bag_tools.evaluation.trial import STRATEGIES, Trial

    settings = settings_of(arguments)
    strategies = list(dict.fromkeys(arguments.strategy or ["tagmem"]))
    for name in set(strategies) - set(STRATEGIES):
        raise TagmemError(f"no strategy {name}; there are {', '.join(STRATEGIES)}")
    trials = [
        Trial(episode, strategy, settings, arguments.inputs, arguments.via, arguments.rate)
        for path in arguments.episodes
        for episode in _episodes(path)
        for strategy in strategies
    ]
    if not trials:
        raise TagmemError("eval: name episode folders, each with a questions.jsonl")
    records = summarise(sweep(trials, arguments.out))
    (arguments.out / "summary.json").write_text(json.dumps(records, indent=1))
    show(arguments, records, table(records))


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
