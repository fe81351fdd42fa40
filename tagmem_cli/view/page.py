"""What the viewer's page shows. Its template escapes all text, and it runs no script."""

import math
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import BaseModel, Field

from tagmem_cli.view.plan import floor_plan
from tagmem_ros.beliefs.observations import Place
from tagmem_ros.errors import TagmemError, validating
from tagmem_ros.language.names import plain
from tagmem_ros.memory import Memory
from tagmem_ros.read.answers import Answer, Match
from tagmem_ros.read.transcript import ago

FILM = 24  # snapshots on a page
MATCHES = 12

_VERBS = {
    "pick": "picked up",
    "place": "put",
    "see": "seen",
    "miss": "missing",
    "carry": "carried",
    "give": "given away",
}


class _Request(BaseModel):
    q: str = ""
    until: float = Field(math.inf, ge=0)


class Stop(NamedTuple):
    """One line of an object's timeline."""

    verb: str
    match: Match


class Page:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        templates = Environment(
            loader=FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
        )
        templates.filters["plain"] = plain
        self._template = templates.get_template("view.html")

    def render(self, parameters: Mapping[str, str]) -> str:
        """`q` is a query, and `until` the stamp at which the filmstrip ends."""
        with validating("address"):
            request = _Request.model_validate(parameters)
        memory, archive = self._memory, self._memory.archive
        with archive.reading():
            places = memory.places()
            answer = self._answer(request.q) if request.q.strip() else None
            matches = answer.matches[:MATCHES] if answer else ()
            things, now = memory.inventory(), memory.now()
            film = archive.image_entries(FILM + 1, request.until)
            poses = [view.pose for entry in film[:FILM] if (view := archive.snapshot(entry.id)) and view.pose]
            return self._template.render(
                query=request.q,
                answer=answer,
                cards=[(match, self._timeline(match)) for match in matches],
                plan=floor_plan(places, things, matches, poses),
                shelves=_by_place(things),
                film=film[:FILM],
                earlier=film[FILM].stamp if len(film) > FILM else None,
                is_latest=request.until == math.inf,
                tasks=memory.progress().tasks,
                rules=archive.rules(),
                status=memory.status(),
                snapshot=archive.snapshot,
                ago=lambda stamp: ago(max(now - stamp, 0)),
            )

    def _answer(self, query: str) -> Answer:
        try:
            # Never the model: looking at a page must not cost money, or send pictures away.
            return self._memory.find(query, effort="vision", omit_images=True)
        except TagmemError as error:
            return Answer("error", str(error))

    def _timeline(self, match: Match) -> list[Stop]:
        return [Stop(_VERBS[verb], stop) for verb, stop in self._memory.history(match)]


def _by_place(things: list[Match]) -> list[tuple[str, list[Match]]]:
    shelves = defaultdict(list)
    for thing in things:
        place = Place(plain(thing.room), plain(thing.surface))
        shelves["carried" if thing.held else ", ".join(filter(None, place)) or "somewhere"].append(thing)
    return sorted(shelves.items())
