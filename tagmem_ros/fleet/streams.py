"""What the server holds of each robot: a stream of envelopes and notices, each at its place."""

from typing import NamedTuple

from pydantic import ConfigDict, Field

from tagmem_ros.files import Strict
from tagmem_ros.fleet.tombstones import Tombstone
from tagmem_ros.store.log import Log, Origin
from tagmem_ros.store.roster import Robot


class Stream(NamedTuple):
    robot: Robot
    has_name: bool  # false while a copy of its store goes by that name
    token: str  # of its robot's last delivery
    spoken: int  # its head after that. A copy of the store may have added facts that both had.
    head: int  # the last place that is taken
    last_notice: int  # a place
    last_id: int  # of the robot's facts


class Notice(Strict):
    """What is to go, everywhere."""

    model_config = ConfigDict(populate_by_name=True)

    tombstones: tuple[Tombstone, ...] = Field((), validation_alias="bans", serialization_alias="bans")
    withdrawn: tuple[Origin, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.tombstones or self.withdrawn)


def reaching(tombstone: Tombstone, log: Log) -> Tombstone:
    """As it holds for all that a store has recorded by now, also under earlier ids."""
    ours = {each.id: min(log.roster.up_to(each.id), log.last_id()) for each in log.roster.lineage()}
    reach = {robot: max(last, tombstone.reach.get(robot, 0)) for robot, last in ours.items()}
    return tombstone.model_copy(update={"reach": tombstone.reach | reach})


def inherited(tombstone: Tombstone, log: Log) -> Tombstone:
    """One that is for a store is for its copies too."""
    return reaching(tombstone, log) if any(map(log.roster.up_to, tombstone.reach)) else tombstone
