"""The viewer's addresses, and the store behind them."""

import re
import secrets
from collections import deque
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from tagmem_cli.edits import Edits
from tagmem_cli.view.page import EntryId, Focus, Highlight, Pages
from tagmem_cli.view.replies import FOLDER, RefusalError, Reply, link, parsed
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory
from tagmem_ros.settings import Settings
from tagmem_ros.store.database import FILE_NAME

_PICTURE = re.compile(r"/pictures/([0-9]{1,18})(\.jpg)?")


class _Edit(BaseModel):
    """Its `object`, `room` and `surface` are what the page was about, and what a name is for."""

    name: str = ""
    entry: EntryId = 0
    object: str = ""
    room: str = ""
    surface: str = ""


class Notice(NamedTuple):
    """How an edit went. An address has only its key, so a link cannot put words on the page."""

    key: str
    kind: Literal["done", "refused"]
    text: str


class Site:
    """For one thread at a time. Each method raises TagmemError if the store cannot be read."""

    def __init__(self, settings: Settings, *, may_edit: bool = False) -> None:
        self._settings = settings
        self._edits = Edits(settings) if may_edit else None
        self._file = Path(settings.db).expanduser() / FILE_NAME
        self._notices: deque[Notice] = deque(maxlen=32)
        self._memory: Memory | None = None
        self._identity: tuple[int, int] | None = None
        self._token = ""  # in each form: another site cannot read it, and another store has another
        self._current()

    def get(self, path: str, fields: Mapping[str, str]) -> Reply:
        if path == "/view.js":
            return Reply((FOLDER / "view.js").read_bytes(), "text/javascript")
        memory = self._current()
        with memory.archive.reading():
            if path == "/":
                notice = next((each for each in self._notices if each.key == fields.get("notice")), None)
                token = self._token if self._edits else ""
                return Pages(memory).home(parsed(Focus, fields), notice=notice, token=token)
            if not (picture := _PICTURE.fullmatch(path)):
                raise RefusalError(HTTPStatus.NOT_FOUND, "The viewer has no such page.")
            if not (jpeg := memory.archive.image(int(picture[1]))):
                gone = f"There is no picture {picture[1]}. It may have been forgotten, or thinned out."
                raise RefusalError(HTTPStatus.NOT_FOUND, gone)
            if picture[2]:
                return Reply(jpeg, "image/jpeg")
            return Pages(memory).picture(int(picture[1]), parsed(Highlight, fields))

    def post(self, path: str, fields: Mapping[str, str]) -> Reply:
        if not self._edits:
            raise RefusalError(HTTPStatus.FORBIDDEN, "Edits are off. Start tagmem view with --edit.")
        self._current()
        if not secrets.compare_digest(fields.get("token", "").encode(), self._token.encode()):
            stale = "That page is from before the viewer or its store began. Reload it, and try again."
            raise RefusalError(HTTPStatus.FORBIDDEN, stale)
        if path not in ("/name", "/retract"):
            raise RefusalError(HTTPStatus.NOT_FOUND, "The viewer has no such edit.")
        edit, key = parsed(_Edit, fields), secrets.token_hex(4)
        focus = edit.model_dump(include={"object", "room", "surface"})
        try:
            if path == "/retract":
                self._edits.retract(edit.entry)
                done = f"Report {edit.entry} is retracted."
            else:
                name = edit.name.strip()
                done = self._edits.name(name, instance=edit.object, room=edit.room, surface=edit.surface)
                if not edit.object:
                    focus["surface" if edit.surface else "room"] = name
            self._notices.append(Notice(key, "done", done))
        except TagmemError as error:
            self._notices.append(Notice(key, "refused", str(error)))
        self.close()  # an older store was read through a copy, which lacks the edit
        return Reply(b"", status=HTTPStatus.SEE_OTHER, location=link(**focus, notice=key))

    def close(self) -> None:
        if self._memory:
            self._memory.close()
        self._memory = None

    def _current(self) -> Memory:
        """An open file outlives its deletion, so each request asks whether it is still the store."""
        try:
            status = self._file.stat()
            identity = status.st_dev, status.st_ino
        except OSError:
            identity = None
        if identity != self._identity:
            self.close()
            self._identity, self._token = identity, secrets.token_urlsafe()
        self._memory = self._memory or Memory(settings=self._settings, readonly=True)
        return self._memory
