"""Commands that fill and look after a store."""

import sys
from pathlib import Path
from typing import Any

from tqdm import tqdm

from bag_tools.episode import feed, open_episode
from tagmem_cli.common import Arguments, Commands, add_command, change_memory, read_memory, settings_of, show
from tagmem_ros.memory import Memory
from tagmem_ros.models.hub import fetch_models


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, ingest)
    parser.add_argument("source", type=Path, metavar="SOURCE")
    parser.add_argument("--camera", action="append", metavar="TOPIC", help="default: every colour camera")
    parser.add_argument("--places", metavar="FILE", help="default: the episode's places.yaml")
    add_command(commands, status)
    add_command(commands, reindex)
    add_command(commands, models, db=False)


def ingest(arguments: Arguments) -> None:
    """Add a bag, a video or an episode folder to a memory."""
    given = {"topics.cameras": arguments.camera, "places": arguments.places}
    settings = settings_of(arguments).updated({key: value for key, value in given.items() if value})
    with open_episode(arguments.source, settings.topics) as episode:
        with Memory(settings=settings.model_copy(update={"topics": episode.wanted})) as memory:
            if episode.places and not settings.places:
                memory.set_places(episode.places)
            tqdm.write(f"Reading {', '.join(episode.topics)}", file=sys.stderr)
            with tqdm(
                total=round(episode.duration), desc="reading", unit="s", disable=None, leave=False
            ) as bar:
                feed(
                    memory, episode.messages(), lambda stamp: bar.update(round(stamp - episode.start) - bar.n)
                )
            memory.flush()
            _catch_up(memory)
            _show_status(arguments, memory.status() | {"skipped": memory.recorder.skipped.total()})


def status(arguments: Arguments) -> None:
    """Tell what a memory holds."""
    with read_memory(arguments) as memory:
        _show_status(arguments, memory.status())


def reindex(arguments: Arguments) -> None:
    """Derive all beliefs from the log again, and finish the models' work."""
    with change_memory(arguments) as memory:
        memory.reindex()
        _catch_up(memory)
        _show_status(arguments, memory.status())


def models(arguments: Arguments) -> None:
    """Download the local models, so that they work offline from then on."""
    vision = settings_of(arguments).vision
    folders = list(map(str, fetch_models(vision.image_model, vision.text_model, vision.detector_model)))
    show(arguments, {"folders": folders}, "\n".join(folders))


def _catch_up(memory: Memory) -> None:
    with tqdm(total=memory.pending, desc="indexing", unit="job", disable=None, leave=False) as bar:
        memory.catch_up(progress=lambda pending: bar.update(max(bar.total - pending - bar.n, 0)))


def _show_status(arguments: Arguments, status: dict[str, Any]) -> None:
    width = max(map(len, status))
    show(arguments, status, "\n".join(f"{key:{width}}  {value}" for key, value in status.items()))
