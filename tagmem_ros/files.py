"""Files that users write: YAML and JSON Lines, checked against a pydantic model."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict
from ruamel.yaml import YAML

from tagmem_ros import yaml_text
from tagmem_ros.errors import TagmemError, validating

Model = TypeVar("Model", bound=BaseModel)
T = TypeVar("T")

Keyword = Annotated[T, BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)]
"""One of a few fixed words, in any letter case."""


class Strict(BaseModel):
    """A value that never changes, and refuses unknown keys and numbers that are not finite."""

    model_config = ConfigDict(
        defer_build=True,  # most commands meet few of these
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
    )


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file, less its empty keys. Its scalars are texts, for a model to convert."""
    if path.is_file() and path.stat().st_size > yaml_text.MAX_BYTES:
        raise TagmemError(f"{path}: {yaml_text.TOO_LARGE}")
    try:
        content = yaml_text.parse(_read_text(path))
    except ValueError as error:
        raise TagmemError(
            f"{path}: {' '.join(str(error).replace('<unicode string>', path.name).split())}"
        ) from None
    if content is not None and not isinstance(content, dict):
        raise TagmemError(f"{path}: expected keys and values, as in `key: value`")
    return content or {}


def load_yaml(path: Path, model: type[Model]) -> Model:
    with validating(str(path)):
        return model.model_validate(read_yaml(path))


def write_yaml(path: Path, content: dict[str, Any]) -> None:
    yaml = YAML(typ="safe", pure=True)
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(content, path)


def load_lines(path: Path, model: type[Model]) -> Iterator[Model]:
    """Each row of a JSON Lines file. Empty lines are passed over."""
    decoder = json.JSONDecoder(object_pairs_hook=yaml_text.keyed)
    for number, line in enumerate(_read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            row = decoder.decode(line.strip())
        except RecursionError:
            raise TagmemError(f"{path}, line {number}: {yaml_text.TOO_DEEP}") from None
        except ValueError as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else error
            raise TagmemError(f"{path}, line {number}: not one JSON object: {cause}") from None
        with validating(f"{path}, line {number}"):
            yield model.model_validate(row)


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise TagmemError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise TagmemError(f"{path}: not UTF-8 text; save it as UTF-8") from None
