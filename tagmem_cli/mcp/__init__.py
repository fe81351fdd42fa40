"""`tagmem mcp`: the memory as tools for a language model, over the Model Context Protocol."""

from tagmem_cli.common import Arguments, Commands, add_command, read_memory
from tagmem_cli.edits import Edits


def add_commands(commands: Commands) -> None:
    add_command(commands, mcp).add_argument(
        "--allow-edits",
        action="store_true",
        help="also offer the tools that write: report, name, retract and pause",
    )


def mcp(arguments: Arguments) -> None:
    """Serve the memory's tools to an MCP client, on stdin and stdout."""
    from tagmem_cli.mcp.server import Server

    with read_memory(arguments) as memory:
        Server(memory, Edits(memory.settings) if arguments.allow_edits else None).run("stdio")
