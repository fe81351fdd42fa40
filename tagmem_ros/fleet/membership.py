"""What a store knows of its place in a fleet: how far the exchange has got."""

from uuid import uuid4

from pydantic import AliasChoices, BaseModel, Field

from tagmem_ros.fleet.streams import Stream
from tagmem_ros.fleet.timebase import Timebase
from tagmem_ros.store.database import Store

KEY = "fleet"  # in the store's meta table, where the triggers of migration 002 look for it
MAX_TOKENS = 100


class Cursor(BaseModel):
    """How much of another robot's stream has been taken in."""

    birth: str
    envelope: int = Field(0, validation_alias=AliasChoices("envelope", "parcel"))  # places in the stream
    notice: int = 0
    last_id: int = 0  # of its facts


class Membership(BaseModel):
    """It is saved in the transaction of the work that it records, so an exchange can stop at any point.

    The server holds the token of each robot's last delivery. One that the store does not know tells that
    the server was restored, or that a copy of the store has spoken.
    """

    robot: str = ""  # the store's id when it last looked at the server
    tokens: list[str] = []  # of the last delivery that was acknowledged, and of those tried since
    head: int = 0  # of this robot's stream, as acknowledged
    sent: int = 0  # the server has this robot's facts up to this id
    cursors: dict[str, Cursor] = {}
    timebase: Timebase = Field(default_factory=Timebase)

    @classmethod
    def of(cls, store: Store) -> "Membership":
        return cls.model_validate_json(store.get(KEY, "{}"))

    def save(self, store: Store) -> None:
        store.put(KEY, self.model_dump_json())

    def is_overtaken_in(self, stream: Stream) -> bool:
        """Whether another store has written to it since this one did."""
        return stream.token not in ("", *self.tokens) and stream.spoken >= self.head

    def add_token(self) -> None:
        self.tokens = [*self.tokens[:1], *self.tokens[1:][-MAX_TOKENS:], uuid4().hex]


def is_member(store: Store) -> bool:
    return store.get(KEY) is not None
