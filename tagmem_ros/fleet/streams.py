"""What the server holds of each robot: a stream of envelopes and notices, each at its place."""

from typing import NamedTuple

from pydantic import ConfigDict, Field

from tagmem_ros.files import Strict
from tagmem_ros.fleet.tombstones import Tombstone
from tagmem_ros.store.log import Origin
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
