"""What a store knows of its place in a fleet: who it is, and how far the exchange has got."""

from uuid import uuid4

from pydantic import BaseModel, Field

from tagmem_ros.fleet.timebase import Timebase
from tagmem_ros.store.database import Store

KEY = "fleet"  # in the store's meta table, where the triggers of migration 002 look for it
MAX_TOKENS = 100


class Cursor(BaseModel):
    """How much of another robot's stream has been taken in."""

    birth: str
    envelope: int = 0  # places in the stream
    notice: int = 0
    last_id: int = 0  # of its facts


class Membership(BaseModel):
    """It is saved in the transaction of the work that it records, so an exchange can stop at any point.

    The server holds the token of each robot's last delivery. A copy of a store has the same `birth`, but
    lacks the tokens that the original has made since.
    """

    birth: str = Field(default_factory=lambda: uuid4().hex)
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

    def add_token(self) -> None:
        self.tokens = [*self.tokens[:1], *self.tokens[1:][-MAX_TOKENS:], uuid4().hex]


def is_member(store: Store) -> bool:
    return store.get(KEY) is not None
