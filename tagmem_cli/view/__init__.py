"""The command that shows a memory in a browser."""

import sys

from tagmem_cli.common import Arguments, Commands, add_command, read_memory, show
from tagmem_cli.view.server import Viewer

PORT = 8642


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, view)
    parser.add_argument("--port", type=int, default=PORT, help=f"default: {PORT}; 0 takes any free one")


def view(arguments: Arguments) -> None:
    """Serve a read-only page about a memory, to this machine alone. It works beside a running node."""
    with read_memory(arguments) as memory, Viewer(memory, arguments.port) as viewer:
        show(arguments, {"url": viewer.url}, f"Open {viewer.url} (Ctrl-C ends it)")
        sys.stdout.flush()
        viewer.serve_forever()
