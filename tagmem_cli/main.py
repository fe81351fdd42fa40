"""The entry point: parse, run one command, and turn a user's mistake into one line."""

import logging
import os
import sqlite3
import sys
from collections.abc import Sequence

from tagmem_cli import ask, benchmark, doctor, keep, mcp, places, view
from tagmem_cli.common import Parser
from tagmem_ros.errors import TagmemError, naming_extras


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="tagmem", description="An episodic memory for robots.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for group in (keep, ask, view, mcp, places, doctor, benchmark):
        group.add_commands(commands)
    arguments = parser.parse_args(argv)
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
