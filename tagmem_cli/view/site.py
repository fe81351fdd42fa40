"""The viewer's addresses, and the store behind them."""

import re
import secrets
from collections import deque
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl

from tagmem_cli.edits import Edits
from tagmem_cli.view.editor import Editor, Form
from tagmem_cli.view.page import Focus, Highlight, Pages
from tagmem_cli.view.replies import FOLDER, RefusalError, Reply, in_words, link, parsed
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory
from tagmem_ros.settings import Settings
from tagmem_ros.store.database import FILE_NAME

_PICTURE = re.compile(r"/pictures/([0-9]{1,18})(\.jpg)?")
_EDITS = {
    "/name": (Editor.name, "Not named"),
    "/retract": (Editor.retract, "Not retracted"),
    "/teach": (Editor.teach, "Not learned"),
    "/pause": (Editor.pause, "Not changed"),
}
_STALE = (
    "That page was older than the viewer or its store, so its form was left aside. This is the memory now."
)

Kind = Literal["done", "refused", "unsure"]


class Notice(NamedTuple):
    """How an edit went. An address has only its key, so a link cannot put words on the page."""

    key: str
    kind: Kind
    text: str


class Site:
    """For one thread at a time. Each method raises TagmemError if the store cannot be read."""

    def __init__(self, settings: Settings, *, may_edit: bool = False) -> None:
        # Looking at a page must not cost money, or send pictures away.
        self._settings = settings.updated({"vlm.provider": "none"})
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
        notice = next((each for each in self._notices if each.key == fields.get("notice")), None)
        editing = {"notice": notice, "token": self._token if self._edits else ""}
        with memory.archive.reading():
            if path == "/":
                return Pages(memory, **editing).home(parsed(Focus, fields))
            if not (picture := _PICTURE.fullmatch(path)):
                raise RefusalError(HTTPStatus.NOT_FOUND, "The viewer has no such page.")
            if not (jpeg := memory.archive.image(int(picture[1]))):
                gone = f"There is no picture {picture[1]}. It may have been forgotten, or thinned out."
                raise RefusalError(HTTPStatus.NOT_FOUND, gone)
            if picture[2]:
                return Reply(jpeg, "image/jpeg")
            return Pages(memory, **editing).picture(int(picture[1]), parsed(Highlight, fields))

    def post(self, path: str, fields: Mapping[str, str], photos: Sequence[bytes] = ()) -> Reply:
        """Whatever comes of it, the browser goes back to the form's page, which tells."""
        if path not in _EDITS:
            raise RefusalError(HTTPStatus.NOT_FOUND, "The viewer has no such edit.")
        edit, undone = _EDITS[path]
        back = parsed(Focus, dict(parse_qsl(fields.get("back", "")))).model_dump(exclude_defaults=True)
        form, memory = parsed(Form, fields), self._current()

        def telling(kind: Kind, text: str, page: str = "/") -> str:
            self._notices.append(notice := Notice(secrets.token_hex(4), kind, text))
            return link(page, **back, notice=notice.key) + (form.anchor and f"#{form.anchor}")

        if not self._edits or not secrets.compare_digest(
            fields.get("token", "").encode(), self._token.encode()
        ):
            text = _STALE if self._edits else "Edits are off. Start tagmem view with --edit."
            raise RefusalError(HTTPStatus.FORBIDDEN, text, telling("unsure", text))
        page = f"/pictures/{form.entry}" if path == "/teach" and form.entry else "/"
        try:
            done = edit(Editor(self._edits, memory, form, photos))
            if path == "/name" and not form.object:
                back["surface" if form.surface else "room"] = form.name.strip()
            location = telling("done", done, page)
        except TagmemError as error:
            location = telling("refused", f"{undone}. {in_words(error)}", page)
        if memory.archive.is_copy():
            self.close()
        return Reply(b"", status=HTTPStatus.SEE_OTHER, location=location)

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
