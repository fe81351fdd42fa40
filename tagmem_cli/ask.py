"""Commands that put questions to a memory. All of them work beside a running node."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from tagmem_cli import brief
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
from tagmem_cli.edits import Edits
from tagmem_ros import plain_data
from tagmem_ros.language.names import mentions
from tagmem_ros.language.wording import hedge
from tagmem_ros.queries import Relation, When
from tagmem_ros.query.answers import (
    PAGE,
    RADIUS,
    Answer,
    Effort,
    FindRequest,
    Match,
    Page,
    RecallRequest,
    SearchRequest,
)
from tagmem_ros.settings import Settings


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, find)
    parser.add_argument("query", metavar="QUERY")
    parser.add_argument("--when", type=str.lower, choices=get_args(When), help="default: from the wording")
    parser.add_argument("--effort", type=str.lower, choices=get_args(Effort))
    parser.add_argument("--timeout", type=float, default=0, metavar="SECONDS")
    parser.add_argument("--max-results", type=int, default=0, metavar="N")
    parser.add_argument("--max-age", type=float, default=0, metavar="SECONDS", help="before the newest fact")
    _add_answer_options(parser)

    parser = add_command(commands, search)
    parser.add_argument("query", metavar="QUERY", nargs="?", default="", help="what it is, or its instance")
    parser.add_argument("--image", type=Path, metavar="FILE", help="a JPEG or PNG of it")
    parser.add_argument("--box", type=int, nargs=4, metavar=("X", "Y", "W", "H"), help="its pixels in that")
    parser.add_argument("--near", type=float, nargs=2, metavar=("X", "Y"), help="a point in the map frame")
    parser.add_argument("--radius", type=float, default=0, metavar="METRES", help=f"default: {RADIUS:g}")
    parser.add_argument("--room", default="")
    parser.add_argument("--surface", default="", help="or a container")
    parser.add_argument("--relation", type=str.lower, choices=get_args(Relation), help="to the landmark")
    parser.add_argument("--landmark", default="", metavar="NAME", help="an object, a surface or a room")
    parser.add_argument("--when", type=str.lower, choices=get_args(When), help="default: from the wording")
    add_span_options(parser)
    parser.add_argument("--changed", action="store_true", help="only what has come, moved or gone")
    parser.add_argument("--actor", default="", metavar="NAME", help="who moved it; or robot, or someone")
    parser.add_argument("--out-of-place", action="store_true", help="only what is not where it belongs")
    parser.add_argument("--offset", type=int, default=0, metavar="N", help="matches to pass over")
    parser.add_argument("--max-results", type=int, default=0, metavar="N", help=f"default: {PAGE}")
    _add_answer_options(parser)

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
        memory.keep_replies_with(Edits(memory.settings).keep_reply)
        answer = memory.find(**fields_of(arguments, FindRequest))
    _show_answer(arguments, answer, memory.settings)


def search(arguments: Arguments) -> None:
    """List the objects that pass some filters, or with none, all of them."""
    options = fields_of(arguments, SearchRequest)
    options["image"] = arguments.image and arguments.image.read_bytes()
    with read_memory(arguments) as memory:
        page = memory.search(**options)
    more = [f"For the next page, add --offset {page.next_offset}"] if page.next_offset else []
    _show_answer(arguments, page, memory.settings, *more)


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
    show(arguments, plain_data.progress(standing), standing.message)


def ask(arguments: Arguments) -> None:
    """Answer a question whose answer is no object: yes or no, who, when, how long, or the day's account."""
    with read_memory(arguments) as memory:
        memory.keep_replies_with(Edits(memory.settings).keep_reply)
        told = memory.ask(arguments.question, timeout=arguments.timeout, omit_images=arguments.omit_images)
    lines = [
        f"{told.status}: {told.answer}",
        *(f"  {_describe(match)}" for match in told.matches),
        told.reasoning,
    ]
    _save(arguments.images, ((picture.entry.id, picture.jpeg) for picture in told.evidence))
    show(arguments, plain_data.explanation(told, memory.settings.frames.map), "\n".join(filter(None, lines)))


def _add_answer_options(parser: Parser) -> None:
    parser.add_argument("--brief", action="store_true", help="print JSON with no pictures or empty fields")
    _add_image_options(parser)


def _add_image_options(parser: Parser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--images", type=Path, metavar="DIR", help="save the pictures there, as ID.jpg")
    group.add_argument("--omit-images", action="store_true", help="leave the pictures out of the JSON")


def _show_answer(arguments: Arguments, answer: Answer, settings: Settings, *last_lines: str) -> None:
    lines = [f"{answer.status}: {answer.message}"]
    lines += [f"  {_describe(match, is_listed=isinstance(answer, Page))}" for match in answer.matches]
    lines += [f"  or {_describe(match)}" for match in answer.alternatives]
    if answer.pending and settings.vision.enabled:
        lines.append(f"{answer.pending} snapshots are not indexed yet.")
    _save(arguments.images, ((match.image_id, match.image) for match in answer.matches + answer.alternatives))
    if arguments.brief:
        print(json.dumps(brief.answer(answer), ensure_ascii=False))
    else:
        show(arguments, plain_data.answer(answer, settings.frames.map), "\n".join([*lines, *last_lines]))


def _describe(match: Match, *, is_listed: bool = False) -> str:
    """In a list of many kinds of thing, an id may not say what it is."""
    chance = f"{match.confidence:.2f}" if match.confidence >= 0.01 else "<0.01"
    details = [f"confidence {chance}", f"from {match.source}"]
    details += [f"robot {match.robot}"] if match.robot else []
    details += [f"image {match.image_id}"] if match.image_id else []
    details += [f"seen from x={match.viewpoint.x:.2f} y={match.viewpoint.y:.2f}"] if match.viewpoint else []
    label = match.instance or match.object
    label += f" ({match.object})" if is_listed and not mentions(label.replace("_", " "), match.object) else ""
    manner = "held " * match.held + hedge(match)
    return f"{label}: {manner}{match.place} ({', '.join(details)})"


def _save(folder: Path | None, pictures: Iterable[tuple[int, bytes | None]]) -> None:
    for image_id, jpeg in pictures:
        if folder and jpeg:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{image_id}.jpg").write_bytes(jpeg)
