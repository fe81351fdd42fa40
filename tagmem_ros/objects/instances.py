"""Ids in a fleet. Each robot counts its own, so another's "cup_1" is known here as "cup_1@its name"."""

import re

from tagmem_ros.settings import ROBOT
from tagmem_ros.store.records import MAX_NAME

_QUALIFIED = re.compile(rf"(.+)@({ROBOT})", re.DOTALL)


def owned(id: str) -> tuple[str, str]:
    """The id as its robot has it, and that robot, which is empty for this store's."""
    found = _QUALIFIED.fullmatch(id) if "@" in id else None
    return (found[1], found[2]) if found else (id, "")


def retold(id: str, teller: str, hearer: str) -> str:
    """What an id in one robot's store is in another's."""
    bare, robot = owned(id)
    robot = robot or teller
    return bare if robot == hearer or not id else f"{bare[len(robot) + 1 - MAX_NAME :]}@{robot}"
