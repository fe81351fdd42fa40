"""The tools. Their signatures and docstrings are what a model reads."""

import base64
from typing import Annotated, Literal

from mcp.types import CallToolResult
from pydantic import Field

from tagmem_cli import brief
from tagmem_cli.common import stamp
from tagmem_cli.edits import Edits
from tagmem_cli.mcp import results
from tagmem_ros import plain_data
from tagmem_ros.errors import TagmemError, validating
from tagmem_ros.memory import Action, Memory
from tagmem_ros.queries import Relation, When

PAGE = 25  # matches; a model's context is dear

Time = Annotated[float | str, Field(description="As in 2026-03-01T14:00, or a stamp in seconds; 0 is open")]
Pictures = Annotated[int, Field(ge=0, le=8, description="The most pictures to give")]
Instance = Annotated[str, Field(description="A match's instance, which tells twins apart")]


class Reading:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def find(
        self,
        query: Annotated[
            str, Field(description='A name or a sentence: "fork", "Where was the vase before?"')
        ],
        when: Annotated[When | None, Field(description="By default, from the query's wording")] = None,
        pictures: Pictures = 1,
    ) -> CallToolResult:
        """Where an object is, was or belongs: its place, a pose to drive to, and other places to try."""
        return results.answer(self._memory.find(query, when=when), self._memory.now(), pictures)

    def search(
        self,
        query: Annotated[str, Field(description='What it is: "red mug"')] = "",
        image: Annotated[str, Field(description="A JPEG or PNG of the object, in base64")] = "",
        near: Annotated[list[float] | None, Field(min_length=2, max_length=2, description="[x, y]")] = None,
        radius: Annotated[float, Field(description="Metres around `near`; 0 means 1")] = 0.0,
        room: str = "",
        surface: Annotated[str, Field(description="The furniture it is on, or the container it is in")] = "",
        relation: Annotated[Relation | None, Field(description="How it stands to `landmark`")] = None,
        landmark: Annotated[str, Field(description='An object or a surface: "laptop"')] = "",
        when: Annotated[When | None, Field(description="Which of its places; by default now")] = None,
        since: Time = 0.0,
        until: Time = 0.0,
        changed: Annotated[bool, Field(description="Only what came, moved or went after `since`")] = False,
        actor: Annotated[str, Field(description='Who moved it: a name, "robot" or "someone"')] = "",
        out_of_place: Annotated[bool, Field(description="Only what is not where it belongs")] = False,
        offset: Annotated[int, Field(description="The last page's next_offset")] = 0,
        max_results: int = PAGE,
        pictures: Pictures = 1,
    ) -> CallToolResult:
        """Every object that passes all the filters given; with none, the inventory.

        With `since` or `until`, it is what was seen or reported then, at its place then.
        """
        page = self._memory.search(
            query,
            image=_decoded(image) if image else None,
            near=(near[0], near[1]) if near else None,
            radius=radius,
            room=room,
            surface=surface,
            relation=relation,
            landmark=landmark,
            when=when,
            changed=changed,
            since=_stamp(since),
            until=_stamp(until),
            actor=actor,
            out_of_place=out_of_place,
            offset=offset,
            max_results=max_results or PAGE,
        )
        return results.answer(page, self._memory.now(), pictures)

    def ask(
        self, question: Annotated[str, Field(description='"Did Ann take the tablets today?"')]
    ) -> CallToolResult:
        """Whether, when, how often, how long or by whom something was done, a day's account, unseen rooms.

        `not_found` means that there is no record, which is not a no. A time is a stamp in `seconds`.
        """
        return results.data(brief.explanation(self._memory.ask(question, omit_images=True)))

    def recall(
        self, query: str = "", since: Time = 0.0, until: Time = 0.0, pictures: Pictures = 2
    ) -> CallToolResult:
        """What the robot did, saw and was told about something or at some time, with objects' timelines."""
        recalled = self._memory.recall(
            query, since=_stamp(since), until=_stamp(until), max_images=pictures, omit_images=not pictures
        )
        return results.recollection(recalled)

    def places(self) -> CallToolResult:
        """The rooms and surfaces, each with a pose to drive to and who named it."""
        return results.data(brief.places(self._memory.places()))

    def progress(
        self, query: Annotated[str, Field(description="A verb or an object")] = ""
    ) -> CallToolResult:
        """The tasks that the robot was given, and what is left of each. A count of -1 is unknown."""
        return results.data(plain_data.progress(self._memory.progress(query)))


class Writing:
    def __init__(self, edits: Edits) -> None:
        self._edits = edits

    def report(
        self,
        verb: Annotated[
            Literal["see", "miss", "pick", "place", "give"], Field(description="miss: it was gone")
        ],
        object: str,
        room: str = "",
        surface: str = "",
        instance: Instance = "",
        actor: Annotated[str, Field(description="Who did or saw it; empty means the robot")] = "",
    ) -> CallToolResult:
        """Tell the memory that an object was just seen, missed or moved. It gives the new entry's id."""
        with validating("report"):
            action = Action(
                verb=verb, object=object, room=room, surface=surface, instance=instance, actor=actor
            )
        return results.data({"entries": self._edits.record(action)})

    def name(self, name: str, instance: Instance = "", room: str = "", surface: str = "") -> CallToolResult:
        """Give a new name to an object, by its instance, or to a room or a surface, by its present name."""
        return results.data(
            {"message": self._edits.name(name, instance=instance, room=room, surface=surface)}
        )

    def teach(
        self,
        name: Annotated[str, Field(description='''As in "Grandpa's pill box"''')],
        images: Annotated[list[str], Field(description="JPEGs or PNGs that the object fills, in base64")],
    ) -> CallToolResult:
        """Teach one particular object, so that `find` knows it by that name. It gives the entry ids."""
        return results.data({"entries": self._edits.teach(name, *map(_decoded, images))})

    def pause(self, paused: Annotated[bool, Field(description="False records again")]) -> CallToolResult:
        """Store nothing that the robot sees or hears. Questions are still answered."""
        self._edits.pause(paused)
        return results.data({"paused": paused})

    def retract(self, entries: Annotated[list[int], Field(min_length=1)]) -> CallToolResult:
        """Take back wrong reports for good, by their entry ids."""
        return results.data(self._edits.retract(*entries)._asdict())


def _stamp(time: float | str) -> float:
    try:
        return stamp(str(time or 0))
    except ValueError:
        raise TagmemError(f"{time!r} is no time; write it as in 2026-03-01T14:00") from None


def _decoded(image: str) -> bytes:
    """A data URI will do too."""
    try:
        return base64.b64decode(image.rpartition(",")[2])
    except ValueError:
        raise TagmemError("an image is not in base64") from None
