"""Files that users write: YAML and JSON Lines, checked against a pydantic model."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict

from tagmem_ros.errors import TagmemError, validating

Model = TypeVar("Model", bound=BaseModel)
T = TypeVar("T")

MAX_YAML_BYTES = 1 << 20

Keyword = Annotated[T, BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)]
"""One of a few fixed words, in any letter case."""


class Strict(BaseModel):
    """A value that never changes, and refuses unknown keys and numbers that are not finite."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
    )


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file, less its empty keys."""
    if path.is_file() and path.stat().st_size > MAX_YAML_BYTES:
        raise TagmemError(f"{path}: larger than the limit of {MAX_YAML_BYTES >> 20} MB")
    try:
        content = yaml.load(_read_text(path), _Loader)
    except yaml.YAMLError as error:
        raise TagmemError(
            f"{path}: {' '.join(str(error).replace('<unicode string>', path.name).split())}"
        ) from None
    if content is not None and not isinstance(content, dict):
        raise TagmemError(f"{path}: expected keys and values, as in `key: value`")
    return content or {}


def load_yaml(path: Path, model: type[Model]) -> Model:
    with validating(str(path)):
        return model.model_validate(read_yaml(path))


def load_lines(path: Path, model: type[Model]) -> Iterator[Model]:
    """Each row of a JSON Lines file. Empty lines are passed over."""
    for number, line in enumerate(_read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            row = json.loads(line.strip(), object_pairs_hook=_mapping)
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


def _mapping(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    """Keys count without case or outer spaces, and one without a value counts as absent."""
    mapping: dict[str, Any] = {}
    for written, value in pairs:
        key = str(written).strip().lower()
        if key in mapping:
            raise ValueError(f"the key {key!r} is given twice")
        if value is not None:
            mapping[key] = value
    return mapping


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        try:
            return _mapping(self.construct_pairs(node, deep=True))
        except ValueError as error:
            raise yaml.YAMLError(f"{error}, from line {node.start_mark.line + 1}") from None
