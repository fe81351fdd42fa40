"""A contender is a strategy with settings of its own, written as in `tagmem@vision.enabled=false`."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bag_tools.strategies.base import Models
from bag_tools.strategies.catalogue import strategy_named
from tagmem_ros.errors import TagmemError
from tagmem_ros.settings import Settings

_BEFORE_SETTING = re.compile(r"@(?=[\w.]+=)")  # a model's name may hold an @ too


@dataclass(frozen=True)
class Contender:
    label: str  # as it was written, and as its rows name it
    strategy: str
    settings: Settings

    @classmethod
    def parse(cls, label: str, settings: Settings) -> "Contender":
        """Raises TagmemError for an unknown strategy or a bad setting."""
        strategy, *pairs = _BEFORE_SETTING.split(label)
        strategy_named(strategy)
        source, _, class_name = strategy.rpartition(":")
        if source.endswith(".py"):  # a worker may run in another folder
            strategy = f"{Path(source).resolve()}:{class_name}"
        return cls(
            label, strategy, settings.updated(dict(pair.split("=", 1) for pair in pairs), origin=label)
        )

    @property
    def models(self) -> Models | None:
        return strategy_named(self.strategy).models(self.settings)


def contenders(labels: Sequence[str], varied: Sequence[str], settings: Settings) -> list[Contender]:
    """Each label with each combination of the varied settings, which are written `KEY=A,B`."""
    choices = [list(labels)]
    for written in varied:
        key, _, values = written.partition("=")
        if not values or not _BEFORE_SETTING.match(f"@{written}"):
            raise TagmemError(f"--vary {written}: expected KEY=A,B")
        choices.append([f"{key}={value.strip()}" for value in values.split(",")])
    combined = dict.fromkeys("@".join(parts) for parts in itertools.product(*choices))
    return [Contender.parse(label, settings) for label in combined]


def without_setting(label: str, key: str) -> str:
    return "@".join(part for part in _BEFORE_SETTING.split(label) if not part.startswith(f"{key}="))


def is_ours(label: str) -> bool:
    return _BEFORE_SETTING.split(label)[0] == "tagmem"
