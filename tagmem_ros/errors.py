"""The one error type at the boundary."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

#: The extras in pyproject.toml, each with the modules that it brings.
EXTRAS = {
    "bags": ("mcap", "zstandard"),
    "bench": ("loky", "matplotlib", "psutil"),
    "cluster": ("dask", "distributed"),
    "emem": ("emem",),
    "fleet": ("psycopg",),
    "houses": ("mujoco", "trimesh"),
    "mcp": ("mcp", "mcp_types"),
    "models": ("onnx",),
    "trees": ("py_trees",),
    "video": ("av",),
    "vlm": ("genai_prices", "google.genai", "httpx2", "openai"),
}

# In place of pydantic's own words, which speak of its types and its steps.
_CAUSES = {
    kind: words
    for kinds, words in {
        "extra_forbidden unexpected_keyword_argument": "unknown key",
        "missing missing_argument": "must be given",
        "string_too_short": "must not be empty",
        "string_too_long": "must have at most {max_length:,} characters",
        "bytes_too_long": "must have at most {max_length:,} bytes",
        "too_short": "must have {min_length:,} or more items",
        "too_long": "must have at most {max_length:,} items",
        "unexpected_positional_argument": "is one item too many",
        "greater_than": "must be greater than {gt:,.15g}",
        "greater_than_equal": "must be {ge:,.15g} or more",
        "less_than": "must be less than {lt:,.15g}",
        "less_than_equal": "must be at most {le:,.15g}",
        "int_type int_parsing int_from_float": "must be a whole number",
        "float_type float_parsing": "must be a number",
        "bool_type bool_parsing": "must be true or false",
        "string_type string_unicode": "must be text",
        "bytes_type": "must be bytes",
        "list_type tuple_type arguments_type": "must be a list",
        "dict_type model_type dataclass_type": "must be keys with values",
    }.items()
    for kind in kinds.split()
}
_LEAD = re.compile(r"^\w+ should")


class TagmemError(Exception):
    """Something that the user can mend. The message is one line that names the cause."""


@contextmanager
def validating(what: str) -> Iterator[None]:
    """Turn pydantic's report on `what` into a TagmemError that names the first bad field."""
    try:
        yield
    except ValueError as error:
        from pydantic import ValidationError  # not at the top: the client runs without it

        if not isinstance(error, ValidationError):
            raise
        problem = error.errors()[0]
        kind, limits = problem["type"], problem.get("ctx", {})
        if kind in _CAUSES and not (kind == "string_too_short" and limits["min_length"] > 1):
            cause = _CAUSES[kind].format_map(limits)
        else:
            cause = _LEAD.sub("must", problem["msg"].removeprefix("Value error, "))
        field = ".".join(str(part) for part in problem["loc"])
        raise TagmemError(": ".join(part for part in dict.fromkeys((what, field, cause)) if part)) from None


@contextmanager
def naming_extras(kind: type[TagmemError] = TagmemError) -> Iterator[None]:
    """Turn the failed import of an extra's module into an error that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        for extra, modules in EXTRAS.items():
            if any(f"{error.name}.".startswith(f"{module}.") for module in modules):
                how = f"pip install 'tagmem_ros[{extra}]', or make install EXTRAS={extra}"
                if extra == "mcp" and sys.version_info < (3, 11):
                    how = "it needs Python 3.11 or later; see docs/planners.md"
                raise kind(f"{error.name} is missing, and comes with the extra `{extra}`: {how}") from None
        raise
