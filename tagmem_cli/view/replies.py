"""What the viewer sends. Its templates escape all text."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import BaseModel

from tagmem_ros.errors import TagmemError, validating

FOLDER = Path(__file__).parent
MAX_UPLOAD = 64_000_000  # bytes of photographs in one form

M = TypeVar("M", bound=BaseModel)


class Reply(NamedTuple):
    body: bytes
    kind: str = "text/html; charset=utf-8"
    status: HTTPStatus = HTTPStatus.OK
    location: str = ""


class RefusalError(TagmemError):
    def __init__(self, status: HTTPStatus, message: str, location: str = "") -> None:
        """The browser goes on to `location`, so that a reload does not post a refused form again."""
        super().__init__(message)
        self.status, self.location = status, location


def parsed(model: type[M], fields: Mapping[str, str]) -> M:
    try:
        with validating(""):
            return model.model_validate(fields)
    except TagmemError as error:
        raise RefusalError(HTTPStatus.BAD_REQUEST, in_words(error)) from None


def in_words(error: TagmemError) -> str:
    """As a sentence, without the name of the call, which the page's user did not make."""
    text = re.sub(r"^\w+: (?!must)", "", str(error)).replace(": must", " must", 1)
    return f"{text[:1].upper()}{text[1:]}".rstrip(".") + "."


def link(path: str = "/", **fields: Any) -> str:
    """Empty fields are left out."""
    query = urlencode({name: value for name, value in fields.items() if value})
    return f"{path}?{query}" if query else path


def rendered(template: str, **values: Any) -> Reply:
    return Reply(_TEMPLATES.get_template(template).render(values).encode())


def error_page(status: HTTPStatus, message: str) -> Reply:
    return rendered("error.html", status=status, message=message)._replace(status=status)


_TEMPLATES = Environment(
    loader=FileSystemLoader(FOLDER),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(link=link, max_upload=MAX_UPLOAD)
