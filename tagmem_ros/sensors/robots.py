"""Several robots in one bag or on one network. A memory is one robot's."""

import re
from collections.abc import Collection, Mapping

from tagmem_ros.sensors import topics

_TF = re.compile(r"(.*/)tf")
_MEMORY = re.compile(r"(.*/)tagmem/(?:actions|action_text|utterances)")


def namespaces(offered: Mapping[str, str]) -> set[str]:
    """Those with a TF of their own, or else with a memory's topics, if several. Each ends in a slash."""
    trees = [topic for topic, kind in offered.items() if kind == topics.TF]
    for pattern, names in ((_TF, trees), (_MEMORY, list(offered))):
        found = {match[1] for name in names if (match := pattern.fullmatch(name))}
        if len(found) > 1:
            return found
    return set()


def owner(topic: str, robots: Collection[str]) -> str | None:
    """None for a topic that they share."""
    return max((robot for robot in robots if topic.startswith(robot)), key=len, default=None)


def as_prefix(namespace: str) -> str:
    return f"/{namespace.strip('/')}/".replace("//", "/")
