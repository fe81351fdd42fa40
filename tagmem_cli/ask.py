"""Commands that put questions to a memory. All of them work beside a running node."""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from tagmem_cli.common import (
    Arguments,
    Commands,
    Parser,
    add_command,
    add_span_options,
    fields_of,
    read_memory,
    show,
)
from tagmem_ros.language.queries import When
from tagmem_ros.read import plain_data
from tagmem_ros.read.answers import Effort, FindRequest, Match, RecallRequest


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, find)
    parser.add_argument("query", metavar="QUERY")
    parser.add_argument("--when", type=str.lower, choices=get_args(When), help="default: from the wording")
    parser.add_argument("--effort", type=str.lower, choices=get_args(Effort))
    parser.add_argument("--timeout", type=float, default=0, metavar="SECONDS")
    parser.add_argument("--max-results", type=int, default=0, metavar="N")
    parser.add_argument("--max-age", type=float, default=0, metavar="SECONDS", help="before the newest fact")
    _add_image_options(parser)

    parser = add_command(commands, recall)
    parser.add_argument("query", metavar="QUERY", nargs="?", default="")
    parser.add_argument(
        "--tag", action="append", default=[], dest="tags", help="a name, or as in room=kitchen"
    )
    add_span_options(parser)
    parser.add_argument("--max-texts", type=int, default=0, metavar="N")
    parser.add_argument("--max-images", type=int, default=0, metavar="N")
    _add_image_options(parser)

    add_command(commands, progress).add_argument("query", metavar="QUERY", nargs="?", default="")

    parser = add_command(commands, ask)
    parser.add_argument("question", metavar="QUESTION")
    parser.add_argument("--timeout", type=float, default=0, metavar="SECONDS")
    _add_image_options(parser)


def find(arguments: Arguments) -> None:
    """Tell where something is, was or belongs."""
    with read_memory(arguments) as memory:
        answer = memory.find(**fields_of(arguments, FindRequest))
    lines = [f"{answer.status}: {answer.message}"]
    lines += [f"  {_describe(match)}" for match in answer.matches]
    lines += [f"  or {_describe(match)}" for match in answer.alternatives]
    lines += [f"{answer.pending} snapshots are not indexed yet."] if answer.pending else []
    _save(arguments.images, ((match.image_id, match.image) for match in answer.matches + answer.alternatives))
    show(arguments, plain_data.answer(answer, memory.settings.frames.map), "\n".join(lines))


def recall(arguments: Arguments) -> None:
    """Print the entries, timelines and pictures that bear on a query."""
    with read_memory(arguments) as memory:
        recalled = memory.recall(**fields_of(arguments, RecallRequest))
    _save(arguments.images, ((picture.entry.id, picture.jpeg) for picture in recalled.images))
    show(arguments, plain_data.recollection(recalled), recalled.text)


def progress(arguments: Arguments) -> None:
    """Tell what is left to do."""
    with read_memory(arguments) as memory:
        standing = memory.progress(arguments.query)
    tasks = list(map(plain_data.task, standing.tasks))
    show(
        arguments,
        {"message": standing.message, "all_done": not standing.pending, "tasks": tasks},
        standing.message,
    )


def ask(arguments: Arguments) -> None:
    """Put any question to the vision-language model."""
    with read_memory(arguments) as memory:
        told = memory.ask(arguments.question, timeout=arguments.timeout, omit_images=arguments.omit_images)
    lines = [told.answer, *(f"  {_describe(match)}" for match in told.matches), told.reasoning]
    _save(arguments.images, ((picture.entry.id, picture.jpeg) for picture in told.evidence))
    show(arguments, plain_data.explanation(told, memory.settings.frames.map), "\n".join(filter(None, lines)))


def _add_image_options(parser: Parser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--images", type=Path, metavar="DIR", help="save the pictures there, as ID.jpg")
    group.add_argument("--omit-images", action="store_true", help="leave the pictures out of the JSON")


def _describe(match: Match) -> str:
    details = [f"confidence {match.confidence:.2f}", f"from {match.source}"]
    details += [f"image {match.image_id}"] if match.image_id else []
    details += [f"seen from x={match.viewpoint.x:.2f} y={match.viewpoint.y:.2f}"] if match.viewpoint else []
    return f"{match.instance or match.object}: {'held ' * match.held}{match.place} ({', '.join(details)})"


def _save(folder: Path | None, pictures: Iterable[tuple[int, bytes | None]]) -> None:
    for image_id, jpeg in pictures:
        if folder and jpeg:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{image_id}.jpg").write_bytes(jpeg)
