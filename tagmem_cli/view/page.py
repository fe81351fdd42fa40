"""What the viewer's pages show."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field

from tagmem_cli.view.film import after, before, film
from tagmem_cli.view.plan import floor_plan
from tagmem_cli.view.replies import RefusalError, Reply, in_words, rendered
from tagmem_ros.errors import TagmemError
from tagmem_ros.health import MAX_UNINDEXED
from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.transcript import ago
from tagmem_ros.memory import Memory, Place
from tagmem_ros.query.answers import MAX_RESULTS, Answer, Box, Match, status_of
from tagmem_ros.sensors.clock import FIRST_DATE
from tagmem_ros.store.entries import Entry
from tagmem_ros.store.records import Pose

ROWS = 12  # of a history or of the reports, until more are asked for
MAX_ROWS = 3072

EntryId = Annotated[int, Field(ge=0, lt=2**63)]
Rows = Annotated[int, Field(ge=1, le=MAX_ROWS)]


class Focus(BaseModel):
    """What the main page is about: such as a query, an object's instance or a place, and how far it lists."""

    q: str | None = None
    object: str = ""
    room: str = ""
    surface: str = ""
    out_of_place: bool = False
    film: EntryId = 0
    hops: Rows = ROWS
    reports: Rows = ROWS


class Highlight(BaseModel):
    """What a picture was opened for."""

    object: str = ""
    name: str = Field("", max_length=200)
    box: Annotated[Box, BeforeValidator(lambda text: text.split(","))] | None = None


@dataclass(frozen=True)
class Told(Answer):
    """What `ask` says, and the entries that it rests on."""

    evidence: Sequence[Entry] = ()


class Stop(NamedTuple):
    """One line of an object's history."""

    verb: str
    match: Match
    reports: list[Entry]


class Shelf(NamedTuple):
    name: str  # of a surface, or empty
    things: list[Match]


class Pages:
    """Call it inside `Archive.reading`."""

    def __init__(self, memory: Memory, **values: Any) -> None:
        """`values` go to every template."""
        self._values = values
        self._memory, self._archive = memory, memory.archive
        self._places, self._things, self._now = memory.places(), memory.inventory(), memory.now()

    def home(self, focus: Focus) -> Reply:
        answer = self._answer(focus)
        matches = answer.matches if answer else ()
        tries = _tries(answer) if answer else []
        strip = film(self._memory, focus.film, Place() if answer else Place(focus.room, focus.surface))
        rooms = _by_place(self._places, self._things)
        plan = floor_plan(
            self._places,
            self._archive.grid(),
            self._things,
            matches,
            self._poses(strip.views),
            focus.room,
            tries,
        )
        return self._page(
            "home.html",
            focus=focus,
            kept=focus.model_dump(exclude_defaults=True),
            answer=answer,
            history=self._history(matches[0], focus.hops + 1) if len(matches) == 1 else [],
            plan=plan,
            rooms=rooms,
            chosen=_chosen(rooms, focus),
            film=strip,
            reports=self._archive.latest("text", focus.reports + 1),
            tasks=self._memory.progress().tasks,
            rules=self._archive.rules(),
            unindexed=self._memory.health().unindexed,
            max_unindexed=MAX_UNINDEXED,
            max_rows=MAX_ROWS,
            tries=tries,
        )

    def picture(self, entry: int, highlight: Highlight) -> Reply:
        if not (views := self._archive.entries([entry])):
            raise RefusalError(HTTPStatus.NOT_FOUND, f"Picture {entry} has no entry; run tagmem reindex.")
        shown = [each for each in self._things if each.image_id == entry and each.box]
        return self._page(
            "picture.html",
            view=views[0],
            highlight=highlight,
            others=[each for each in shown if each.box != highlight.box],
            previous=before(self._memory, views[0], 1),
            next=after(self._memory, views[0], 1),
            plan=floor_plan(self._places, self._archive.grid(), shown, (), self._poses(views)),
        )

    def _page(self, template: str, **values: Any) -> Reply:
        times = {"now": self._now, "clock": self._clock, "ago": lambda stamp: ago(self._now - stamp)}
        looks = {"snapshot": self._archive.snapshot, "looked_at": self._looked_at}
        return rendered(template, status=self._memory.status(), **looks, **times, **self._values, **values)

    def _looked_at(self, room: str, surface: str = "") -> float | None:
        """0 if never, and None for a place that is on no map, where looks are not known."""
        rooms = (each for each in self._places.rooms if name_key(each.name) == name_key(room))
        sites = self._places.surfaces_named(surface, room) if surface else rooms
        return max((each.looked_at or 0 for each in sites), default=None)

    def _answer(self, focus: Focus) -> Answer | None:
        try:
            if focus.object:
                return self._object(focus.object)
            if focus.out_of_place:
                return self._memory.search(out_of_place=True, max_results=MAX_RESULTS, omit_images=True)
            return self._find(focus.q) if focus.q and focus.q.strip() else None
        except TagmemError as error:
            return Answer("error", in_words(error))

    def _find(self, query: str) -> Answer:
        """A question whose answer is no object goes to `ask`. This memory has no model to pass it on to."""
        answer = self._memory.find(query, effort="vision", omit_images=True)
        if answer.status != "not_understood":
            return answer
        told = self._memory.ask(query, omit_images=True)
        return Told(told.status, told.answer, told.matches, evidence=[each.entry for each in told.evidence])

    def _object(self, instance: str) -> Answer:
        """As the plan shows it, if it does. `find` reads an unknown instance as words, which twins fit."""
        for thing in (each for each in self._things if each.instance == instance):
            where = "being carried" if thing.held else thing.place
            others = tuple(each for each in self._find(instance).alternatives if each.instance == instance)
            return Answer(status_of([thing]), f"{thing.object or 'something'}, {where}", (thing,), others)
        sought = Match(object="object", instance=instance, confidence=0.0, source="action", stamp=0.0)
        if self._memory.history(sought, 1):
            return self._find(instance)
        return Answer("not_found", f"The memory holds no object {instance} now.")

    def _history(self, match: Match, limit: int) -> list[Stop]:
        """Newest first."""
        return [
            Stop(verb, stop, [each for each in self._archive.entries(stop.entries) if each.kind == "text"])
            for verb, stop in reversed(self._memory.history(match, limit))
        ]

    def _poses(self, views: Sequence[Entry]) -> list[Pose]:
        return [shot.pose for view in views if (shot := self._archive.snapshot(view.id)) and shot.pose]

    def _clock(self, stamp: float, *, in_full: bool = False) -> str:
        """Local time, with the date unless it is the newest day's. A simulation's counts from its start."""
        if stamp < FIRST_DATE:
            return str(timedelta(seconds=int(stamp)))
        then = datetime.fromtimestamp(stamp).astimezone()
        is_today = then.date() == datetime.fromtimestamp(self._now).date()
        return then.strftime("%Y-%m-%d %X %Z" if in_full else "%X" if is_today else "%Y-%m-%d %X")


def _tries(answer: Answer) -> list[Match]:
    """A single match and its alternatives, with each place once. None if there is nothing to choose from."""
    first = answer.matches if len(answer.matches) == 1 else ()
    places: dict[object, Match] = {}
    for match in (*first, *answer.alternatives):
        places.setdefault(match.place if match.surface else (match.place, match.position), match)
    return [*places.values()] if len(places) > len(first) else []


def _by_place(places: NamedPlaces, things: Sequence[Match]) -> dict[str, list[Shelf]]:
    """Every room with its surfaces, empty or not. What is carried is in no room."""
    rooms: dict[str, tuple[str, dict[str, Shelf]]] = {}

    def shelf(room: str, surface: str) -> Shelf:
        _, shelves = rooms.setdefault(name_key(room), (room, {}))
        return shelves.setdefault(name_key(surface), Shelf(surface, []))

    for room in places.rooms:
        shelf(room.name, "")
    for surface in places.surfaces:
        shelf("" if surface.is_floor else places.room_of(surface), "" if surface.is_floor else surface.name)
    for thing in sorted(things, key=lambda each: (each.object, each.instance)):
        shelf("" if thing.held else thing.room, thing.surface).things.append(thing)
    listed = {
        room: [each for _, each in sorted(shelves.items()) if each.name or each.things]
        for _, (room, shelves) in sorted(rooms.items())
    }
    return {room: shelves for room, shelves in listed.items() if room or shelves}


def _chosen(rooms: dict[str, list[Shelf]], focus: Focus) -> list[Shelf] | None:
    """Those of the place in focus. None if there is no such place."""
    shelves = next((rooms[room] for room in rooms if name_key(room) == name_key(focus.room)), None)
    if shelves is None or not focus.surface:
        return shelves
    return [each for each in shelves if name_key(each.name) == name_key(focus.surface)] or None
