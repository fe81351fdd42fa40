"""The one error type at the boundary."""

from collections.abc import Iterator
from contextlib import contextmanager


class TagmemError(Exception):
    """Something that the user can mend. The message is one line that names the cause."""


@contextmanager
def validating(what: str) -> Iterator[None]:
    """Turn pydantic's report on `what` into a TagmemError that names the first bad field."""
    from pydantic import ValidationError  # not at the top: the client runs without it

    try:
        yield
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(str(part) for part in problem["loc"])
        cause = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
        parts = (what, field, cause.removeprefix("Value error, "))
        raise TagmemError(": ".join(part for part in parts if part)) from None
