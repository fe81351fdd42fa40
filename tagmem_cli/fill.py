"""Commands that fill a store, and fetch the models for that."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from bag_tools.episode import feed, open_episode
from bag_tools.overlap import shift_for
from tagmem_cli.common import (
    Arguments,
    Commands,
    add_command,
    change_memory,
    settings_of,
    show,
    show_status,
)
from tagmem_ros import runner
from tagmem_ros.errors import TagmemError
from tagmem_ros.fleet.exchange import check_server
from tagmem_ros.fleet.imports import Imported, check_export
from tagmem_ros.installation import download_models
from tagmem_ros.memory import Memory

logger = logging.getLogger(__name__)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, ingest)
    parser.add_argument("source", type=Path, metavar="SOURCE")
    parser.add_argument("--camera", action="append", metavar="TOPIC", help="default: every colour camera")
    parser.add_argument("--depth", action="append", metavar="TOPIC", help="default: each camera's own")
    parser.add_argument("--places", metavar="FILE", help="default: the episode's places.yaml")
    add_command(commands, reindex)
    parser = add_command(commands, import_, name="import")
    parser.add_argument("folders", type=Path, nargs="+", metavar="EXPORT", help="what `tagmem export` wrote")
    add_command(commands, sync)
    add_command(commands, models, db=False)


def ingest(arguments: Arguments) -> None:
    """Add a bag, a video or an episode folder to a memory."""
    given = {"topics.cameras": arguments.camera, "topics.depth": arguments.depth, "places": arguments.places}
    settings = settings_of(arguments).updated({key: value for key, value in given.items() if value})
    with open_episode(arguments.source, settings.topics) as episode, episode.open_memory(settings) as memory:
        print(f"Reading {', '.join(episode.topics)}", file=sys.stderr)
        shift, problems = shift_for(episode, memory), memory.problems
        with _bar("reading", round(episode.duration), "s") as reach:
            stream = episode.messages(shift=shift)
            feed(memory, stream, lambda reached: reach(round(reached - shift - episode.start)))
        memory.flush()
        if memory.health().is_paused:
            logger.warning("the memory is paused, and stores nothing seen or heard; see `tagmem pause --off`")
        causes = [f"{topic}: {cause}" for topic, cause in problems.why_skipped.items()] + list(episode.losses)
        if causes and not memory.health().offered:
            raise TagmemError(f"nothing in {arguments.source} could be stored: {causes[0]}")
        _catch_up(memory)
        skipped, doubted = problems.skipped.total(), (problems.doubted + episode.problems.doubted).total()
        counts = {"skipped": skipped, "doubted": doubted, "unread": len(episode.losses)}
        show_status(arguments, memory.status() | counts)


def reindex(arguments: Arguments) -> None:
    """Derive all beliefs from the log again, and finish the models' work."""
    with change_memory(arguments) as memory:
        memory.reindex()
        _catch_up(memory)
        show_status(arguments, memory.status())


def import_(arguments: Arguments) -> None:
    """Read exports into a memory. A new one becomes the first of them, and the others are merged with it."""
    for folder in arguments.folders:
        check_export(folder)
    settings = settings_of(arguments).updated({"places": "", "fleet.url": ""})
    with Memory(settings=settings) as memory:
        counts = Imported(*map(sum, zip(*map(memory.merge, arguments.folders), strict=True)))
        _catch_up(memory)
    text = (
        f"Added {counts.added} facts; {counts.known} were known already, and {counts.skipped} were skipped."
    )
    show(arguments, counts._asdict(), text)


def sync(arguments: Arguments) -> None:
    """Exchange facts with the fleet's server, once. A new memory catches up from nothing."""
    if not (settings := settings_of(arguments)).fleet.url:
        raise TagmemError("name the fleet's server, as in --set fleet.url=postgresql://user@host/database")
    check_server(settings)  # so that a wrong address, password or name makes no store
    with _one_error(), Memory(settings=settings) as memory:
        with _bar("exchanging", 0, "fact") as reach:
            lag = memory.exchange(progress=lambda lag: reach(lag.sent + lag.received))
        _catch_up(memory)
        robot, skipped = memory.status()["robot"], memory.problems.skipped.total()
    counts = {"robot": robot, "sent": lag.sent, "received": lag.received, "skipped": skipped}
    text = f"{robot} sent {lag.sent} facts and received {lag.received}"
    show(arguments, counts, f"{text}; {skipped} were skipped." if skipped else f"{text}.")


def models(arguments: Arguments) -> None:
    """Download the local models, so that they work offline from then on."""
    folders = list(map(str, download_models(settings_of(arguments))))
    show(arguments, {"folders": folders}, "\n".join(folders))


def _catch_up(memory: Memory) -> None:
    total = memory.pending
    with _bar("indexing", total, "job") as reach:
        memory.catch_up(progress=lambda pending: reach(total - pending))


@contextmanager
def _one_error() -> Iterator[None]:
    """A failed exchange is the command's result, and no warning that it will be tried again."""

    def is_other(record: logging.LogRecord) -> bool:
        return not record.getMessage().startswith("fleet:")

    runner.logger.addFilter(is_other)
    try:
        yield
    finally:
        runner.logger.removeFilter(is_other)


@contextmanager
def _bar(title: str, total: int, unit: str) -> Iterator[Callable[[int], None]]:
    with tqdm(total=total, desc=title, unit=unit, disable=None, leave=False) as bar:

        def reach(done: int) -> None:
            bar.update(max(done - bar.n, 0))

        yield reach
