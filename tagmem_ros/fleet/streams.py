"""What the server holds of each robot: a stream of envelopes and notices, each at its place."""

from typing import NamedTuple

from tagmem_ros.files import Strict
from tagmem_ros.fleet.tombstones import Tombstone
from tagmem_ros.store.log import Origin


class Stream(NamedTuple):
    birth: str
    head: int  # the last place that is taken
    last_notice: int  # a place
    last_id: int  # of the robot's facts


class Notice(Strict):
    """What is to go, everywhere."""

    tombstones: tuple[Tombstone, ...] = ()
    withdrawn: tuple[Origin, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.tombstones or self.withdrawn)
