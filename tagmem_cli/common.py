"""What all commands share: their options, their settings, and how they print."""

import argparse
import json
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from pydantic import BaseModel

from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory
from tagmem_ros.settings import Settings

Arguments = argparse.Namespace

if TYPE_CHECKING:
    Commands = argparse._SubParsersAction["Parser"]
else:
    Commands = Any


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see --help\n")


def add_command(
    commands: Commands, run: Callable[[Arguments], int | None], *, name: str = "", db: bool = True
) -> Parser:
    """A command named after its function, with that function's docstring as its help."""
    parser = commands.add_parser(name or run.__name__, help=run.__doc__, description=run.__doc__)
    parser.set_defaults(run=run, db=None)
    if db:
        parser.add_argument("--db", metavar="DIR", help="the store's folder (default: the db setting)")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a YAML file of settings")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="one setting")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    return parser


def add_span_options(parser: Parser) -> None:
    forms = "a stamp, or as in 2026-03-01T14:00"
    for option in ("--since", "--until"):
        parser.add_argument(option, type=stamp, default=0, metavar="TIME", help=forms)


def fields_of(arguments: Arguments, request: type[BaseModel]) -> dict[str, Any]:
    """A request's fields, for a command that has an option for each."""
    return {name: getattr(arguments, name) for name in request.model_fields if name != "asked"}


def settings_of(arguments: Arguments) -> Settings:
    overrides = {}
    for pair in arguments.set:
        key, equals, value = pair.partition("=")
        if not equals:
            raise TagmemError(f"--set {pair}: expected KEY=VALUE")
        overrides[key] = value.strip()
    return Settings.load(arguments.config, overrides | ({"db": arguments.db} if arguments.db else {}))


def stamp(text: str) -> float:
    """Seconds since the epoch, or a date and time, which is local unless it names a zone."""
    try:
        return float(text)
    except ValueError:
        return datetime.fromisoformat(text.strip().replace("Z", "+00:00")).timestamp()  # for Python 3.10


def read_memory(arguments: Arguments) -> Memory:
    """This works beside a running node."""
    return Memory(settings=settings_of(arguments), readonly=True)


def change_memory(arguments: Arguments) -> Memory:
    """An existing memory, to write to."""
    return Memory(settings=settings_of(arguments), create=False)


def show(arguments: Arguments, result: Any, text: str) -> None:
    print(json.dumps(result, ensure_ascii=False) if arguments.json else text)


def show_status(arguments: Arguments, status: dict[str, Any]) -> None:
    width = max(map(len, status))
    show(arguments, status, "\n".join(f"{key:{width}}  {value}" for key, value in status.items()))
