"""The command that shows a memory in a browser."""

import sys
from contextlib import closing

from tagmem_cli.common import Arguments, Commands, add_command, settings_of, show
from tagmem_cli.view.server import Server
from tagmem_cli.view.site import Site

PORT = 8642


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, view)
    parser.add_argument("--port", type=int, default=PORT, help=f"default: {PORT}; 0 takes any free one")
    parser.add_argument("--edit", action="store_true", help="let the page name, teach, retract and pause")


def view(arguments: Arguments) -> None:
    """Serve a page about a memory, to this machine alone. It works beside a running node."""
    site = Site(settings_of(arguments), may_edit=arguments.edit)
    with closing(site), Server(site, arguments.port) as server:
        show(arguments, {"url": server.url}, f"Open {server.url} (Ctrl-C ends it)")
        sys.stdout.flush()
        server.serve_forever()
