"""The entry point: parse, run one command, and turn a user's mistake into one line."""

import atexit
import gc
import importlib
import logging
import os
import sqlite3
import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from tagmem_ros.errors import TagmemError, naming_extras

GARBAGE = 100_000  # new objects between collections: imports and recordings make many, and few cycles
GROUPS = {
    "fill": ("ingest", "reindex", "import", "sync", "models"),
    "keep": ("status", "forget", "pause", "retract", "backup", "export"),
    "ask": ("find", "search", "recall", "progress", "ask"),
    "view": ("view",),
    "mcp": ("mcp",),
    "places": ("places", "name", "teach"),
    "doctor": ("doctor",),
    "benchmark": ("pack", "houses", "eval", "report", "bench", "fit"),
}
"""The modules of the commands. A command starts sooner if only its own is imported."""


def parser(command: str = "") -> ArgumentParser:
    """It knows that command, or else all of them."""
    from tagmem_cli.common import Parser  # the core loads sooner once `main` has tuned the collector

    top = Parser(prog="tagmem", description="An episodic memory for robots.")
    commands = top.add_subparsers(required=True, metavar="COMMAND")
    for group in [group for group, names in GROUPS.items() if command in names] or GROUPS:
        importlib.import_module(f"{__package__}.{group}").add_commands(commands)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # then the process is this command's
        gc.set_threshold(GARBAGE)
        atexit.register(gc.freeze)
    words = sys.argv[1:] if argv is None else argv
    arguments = parser(next(iter(words), "")).parse_args(words)
    logging.basicConfig(format="tagmem: warning: %(message)s", level=logging.WARNING)
    try:
        with naming_extras():
            return int(arguments.run(arguments) or 0)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (TagmemError, OSError, sqlite3.DatabaseError) as error:
        print(f"tagmem: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
