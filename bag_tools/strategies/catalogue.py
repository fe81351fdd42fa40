"""Strategies by name: ours, the rivals, and a user's own."""

import importlib.util
import inspect
import pkgutil
import sys
from pathlib import Path

from bag_tools.strategies.base import Strategy
from tagmem_ros.errors import TagmemError, naming_extras

# Imported when asked for, as some need an extra.
BUILT_IN = {
    "tagmem": "tagmem:Tagmem",
    "two-robots": "two_robots:TwoRobots",
    "last-mention": "last_mention:LastMention",
    "last-seen": "last_seen:LastSeen",
    "frame-vectors": "frame_vectors:FrameVectors",
    "emem": "emem:Emem",
    "blind": "unwritten:Blind",
    "textlog": "unwritten:Textlog",
    "frames": "unwritten:Frames",
    "keyframes": "keyframes:Keyframes",
    "summary-append": "summaries:SummaryAppend",
    "summary-rewrite": "summaries:SummaryRewrite",
}

# The research's comparison. All have the same reader.
RESEARCH = (
    "tagmem@find.effort=model",
    "blind",
    "textlog",
    "frames",
    "keyframes",
    "summary-append",
    "summary-rewrite",
)


def strategy_named(name: str) -> type[Strategy]:
    """A built-in name, `package.module:Class` or `file.py:Class`. Raises TagmemError for any other."""
    target = f"{__package__}.{BUILT_IN[name]}" if name in BUILT_IN else name
    source, _, class_name = target.rpartition(":")
    if not source:
        raise TagmemError(
            f"no strategy {name}; there are {', '.join(BUILT_IN)}, and your own as FILE.py:CLASS"
        )
    try:
        with naming_extras():
            found = (
                _in_file(Path(source), class_name) if source.endswith(".py") else pkgutil.resolve_name(target)
            )
    except (ImportError, AttributeError, OSError, SyntaxError, ValueError) as error:
        raise TagmemError(f"strategy {name}: {error}") from None
    if not (isinstance(found, type) and issubclass(found, Strategy)) or inspect.isabstract(found):
        raise TagmemError(f"strategy {name}: not a subclass of Strategy with `watch` and `find`")
    return found


def _in_file(file: Path, name: str) -> object:
    spec = importlib.util.spec_from_file_location(f"tagmem_strategy_{file.stem}", file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, name)
