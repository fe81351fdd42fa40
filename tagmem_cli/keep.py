"""Commands that look after a store. All of them work beside a running node."""

import logging
from contextlib import nullcontext
from pathlib import Path

from tagmem_cli.common import (
    Arguments,
    Commands,
    add_command,
    add_span_options,
    fields_of,
    read_memory,
    settings_of,
    show,
    show_status,
)
from tagmem_cli.edits import Edits
from tagmem_ros.store.selection import ForgetRequest

logger = logging.getLogger(__name__)


def add_commands(commands: Commands) -> None:
    add_command(commands, status)

    parser = add_command(commands, forget)
    add_span_options(parser)
    parser.add_argument("--room", default="")
    parser.add_argument("--object", default="")
    parser.add_argument("--dry-run", action="store_true", help="only count what would be removed")

    add_command(commands, pause).add_argument("--off", action="store_true", help="record again")
    add_command(commands, retract).add_argument("entries", type=int, nargs="+", metavar="ENTRY")

    for command in (backup, export):
        add_command(commands, command).add_argument("folder", type=Path, metavar="OUT", help="a new folder")


def status(arguments: Arguments) -> None:
    """Tell what a memory holds."""
    with read_memory(arguments) as memory:
        show_status(arguments, memory.status())


def forget(arguments: Arguments) -> None:
    """Remove for good what meets all the conditions given."""
    with (
        read_memory(arguments) if arguments.dry_run else nullcontext(Edits(settings_of(arguments))) as memory
    ):
        gone = memory.forget(**fields_of(arguments, ForgetRequest))
    verb = "Would forget" if arguments.dry_run else "Forgot"
    show(arguments, gone._asdict(), f"{verb} {gone.entries} entries, {gone.snapshots} of them snapshots.")
    if not arguments.dry_run:
        _warn_of_the_fleet(arguments)


def pause(arguments: Arguments) -> None:
    """Store nothing that is seen or heard, until `tagmem pause --off`."""
    Edits(settings_of(arguments)).pause(not arguments.off)
    show(arguments, {"paused": not arguments.off}, "Recording." if arguments.off else "Recording is paused.")


def retract(arguments: Arguments) -> None:
    """Take back wrong reports, by their entry ids."""
    gone = Edits(settings_of(arguments)).retract(*arguments.entries)
    show(
        arguments, gone._asdict(), f"Took back {gone.entries} {'entry' if gone.entries == 1 else 'entries'}."
    )
    _warn_of_the_fleet(arguments)


def backup(arguments: Arguments) -> None:
    """Copy a memory, even while the node runs. The copy works as a --db."""
    with read_memory(arguments) as memory:
        memory.archive.backup(arguments.folder)
    show(arguments, {"db": str(arguments.folder)}, f"Copied to {arguments.folder}")


def export(arguments: Arguments) -> None:
    """Write all facts as JSON Lines, and all pictures as files."""
    with read_memory(arguments) as memory:
        count = memory.archive.export(arguments.folder)
    show(arguments, {"facts": count}, f"Wrote {count} facts to {arguments.folder / 'facts.jsonl'}")


def _warn_of_the_fleet(arguments: Arguments) -> None:
    """No command but `sync` waits for the server."""
    with read_memory(arguments) as memory:
        if memory.archive.is_in_fleet():
            logger.warning(
                "the fleet keeps it until this store's next exchange, by the node or `tagmem sync`"
            )
