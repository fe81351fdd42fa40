"""The edits of the viewer's forms. One that is already made is reported as done, and not repeated."""

import io
import math
from collections.abc import Sequence

from PIL import Image
from pydantic import BaseModel, Field

from tagmem_cli.edits import Edits
from tagmem_cli.view.page import EntryId
from tagmem_ros.errors import TagmemError
from tagmem_ros.language.names import name_key
from tagmem_ros.memory import Memory
from tagmem_ros.store.records import Naming


class Form(BaseModel):
    name: str = ""
    object: str = ""  # this, or the room and surface, is what a name is for
    room: str = ""
    surface: str = ""
    entry: EntryId = 0  # a report to retract, or a picture to teach from
    x: int = 0  # of a box in that picture
    y: int = 0
    width: int = 0
    height: int = 0
    paused: bool = True
    back: str = ""  # the query of the page to return to
    anchor: str = Field("", pattern=r"^[a-z0-9-]*$")  # and the place in it


class Editor:
    """Each method gives what was done in words, or raises TagmemError."""

    def __init__(self, edits: Edits, memory: Memory, form: Form, photos: Sequence[bytes]) -> None:
        self._edits, self._archive, self._form, self._photos = edits, memory.archive, form, photos
        self._name = form.name.strip()

    def name(self) -> str:
        form = self._form
        was = form.object or form.surface or form.room
        if self._is_named(was):
            return f"{'' if form.object else 'The '}{was} is now the {self._name}."
        return self._edits.name(self._name, instance=form.object, room=form.room, surface=form.surface)

    def retract(self) -> str:
        if self._archive.entries([self._form.entry]):
            self._edits.retract(self._form.entry)
        return f"Report {self._form.entry} is retracted."

    def teach(self) -> str:
        """The memory takes the same picture under the same name only once."""
        photos = [self._crop()] if self._form.entry else self._photos
        self._edits.teach(self._name, *photos)
        return f"Kept {len(photos)} picture{'s' * (len(photos) > 1)} of {self._name}."

    def pause(self) -> str:
        self._edits.pause(self._form.paused)
        return "The memory is paused." if self._form.paused else "The memory records again."

    def _is_named(self, was: str) -> bool:
        """Whether this is the latest naming that had to do with its old name or its new one."""
        names, room = {name_key(was), name_key(self._name)}, name_key(self._form.room)
        latest = [
            (each.was, each.name)
            for _, each in self._archive.facts(Naming, 0.0, math.inf)
            if names & {name_key(each.was), name_key(each.name)} and name_key(each.room) in ("", room)
        ]
        return latest[-1:] == [(was, self._name)]

    def _crop(self) -> bytes:
        form, png = self._form, io.BytesIO()
        if not (jpeg := self._archive.image(form.entry)):
            raise TagmemError(f"there is no picture {form.entry} any more")
        picture, right, bottom = Image.open(io.BytesIO(jpeg)), form.x + form.width, form.y + form.height
        if not (0 <= form.x < right <= picture.width and 0 <= form.y < bottom <= picture.height):
            raise TagmemError(
                f"the box must lie within the picture's {picture.width} by {picture.height} pixels"
            )
        picture.crop((form.x, form.y, right, bottom)).save(png, "PNG")
        return png.getvalue()
