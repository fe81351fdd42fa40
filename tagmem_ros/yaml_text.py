"""YAML in which a scalar stays as it was typed: only its field knows whether `012` is a name or a number."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.resolver import VersionedResolver

MAX_BYTES = 1 << 20
MAX_DEPTH = 32
TOO_LARGE = f"larger than the limit of {MAX_BYTES >> 20} MB"
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"

_CORE = "tag:yaml.org,2002:"
_NULL, _MERGE = f"{_CORE}null", f"{_CORE}merge"
_TAGS = {_CORE + name for name in ("str", "int", "float", "bool", "timestamp", "null", "merge", "seq", "map")}


class _Resolver(VersionedResolver):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        return self.DEFAULT_SCALAR_TAG if kind is ScalarNode and str(tag) not in (_NULL, _MERGE) else tag


def editor() -> YAML:
    """It loads and dumps a file with its comments, quotes and aliases."""
    yaml = YAML()
    yaml.Resolver, yaml.preserve_quotes, yaml.max_depth = _Resolver, True, MAX_DEPTH
    yaml.indent(sequence=4, offset=2)
    return yaml


def parse(text: str) -> Any:
    """Lists, mappings, texts and None, with aliases and merge keys written out. Raises ValueError."""
    try:
        root = editor().compose(text)
    except MaxDepthExceededError:
        raise ValueError(TOO_DEEP) from None
    except (
        YAMLError,
        AssertionError,
        OverflowError,
    ) as error:  # an unknown version, or the escape \UFFFFFFFF
        raise ValueError(str(error)) from None
    return None if root is None else _Expansion().value(root, 1)


def number(text: str) -> int | float | str:
    """What YAML 1.1 makes of `1_000`, `0x10`, `1:30` or `off`. A text that is no number stays."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    with suppress(YAMLError, ValueError, TypeError):
        value = YAML(typ="safe", pure=True).load(f"%YAML 1.1\n---\n{text}") if len(text) < MAX_DEPTH else None
        if isinstance(value, int | float):
            return value
    return text


def keyed(pairs: Iterable[tuple[Any, Any]], defaults: Iterable[dict[str, Any]] = ()) -> dict[str, Any]:
    """Keys count without case or outer spaces, and one without a value counts as absent."""
    mapping: dict[str, Any] = {}
    for written, value in pairs:
        key = str(written).strip().lower()
        if mapping.get(key) is not None:
            raise ValueError(f"the key {key!r} is given twice")
        mapping[key] = value
    for default in defaults:
        mapping |= {key: value for key, value in default.items() if key not in mapping}
    return {key: value for key, value in mapping.items() if value is not None}


class _Expansion:
    """An alias counts towards the limits as what it stands for."""

    def __init__(self) -> None:
        self._size = 0

    def value(self, node: Node, depth: int) -> Any:
        self._size += 1 + (len(node.value) if isinstance(node, ScalarNode) else 0)
        if self._size > MAX_BYTES:
            raise ValueError(f"{TOO_LARGE} once its aliases are written out")
        if depth > MAX_DEPTH:
            raise ValueError(TOO_DEEP)
        if node.tag not in _TAGS:
            raise ValueError(f"the tag {node.tag} is unknown, in line {node.start_mark.line + 1}")
        if isinstance(node, MappingNode):
            return self._mapping(node, depth + 1)
        if isinstance(node, SequenceNode):
            return [self.value(item, depth + 1) for item in node.value]
        return None if node.tag == _NULL else node.value

    def _mapping(self, node: MappingNode, depth: int) -> dict[str, Any]:
        pairs, merged = [], []
        for key, item in node.value:
            value = self.value(item, depth)
            if key.tag == _MERGE:
                merged += value if isinstance(value, list) else [value]
            else:
                pairs.append((self.value(key, depth), value))
        try:
            if not all(isinstance(each, dict) for each in merged):
                raise ValueError("`<<` takes keys and values, as in `<<: *name`")
            return keyed(pairs, merged)
        except ValueError as error:
            raise ValueError(f"{error}, from line {node.start_mark.line + 1}") from None
