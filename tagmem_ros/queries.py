"""A question as a typed value: the one way into the core. A planner may make one, and so needs no English."""

from dataclasses import asdict, dataclass
from functools import cache
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, TypeAdapter

MAX_ITEMS = 50  # of one query that models work on
ANY_ROBOT = "any robot"  # as an actor: this one or another of the fleet

When = Literal["now", "previous", "original", "belongs", "usual"]
Extreme = Literal["", "nearest", "farthest", "biggest", "smallest"]
Way = Literal["", "came", "went"]
Relation = Literal["at", "on", "in", "under", "above", "near", "from", "with"]
FindAsks = Literal["where", "whether", "how many", "who", "when"]
Asks = Literal[FindAsks, "did", "how often", "how long", "account", "visited", "unvisited", "other"]


class Period(NamedTuple):
    words: str  # for the answer's sentence: "this morning"
    start: float
    end: float
    moment: float | None = None  # if the words point at one, and the rest is how loosely

    def has(self, stamp: float) -> bool:
        return self.start <= stamp <= self.end


@dataclass(frozen=True)
class Item:
    """One kind of thing asked for."""

    name: str  # with the words that describe it: "dirty mug", "Ann's cup"
    count: Annotated[int, Field(ge=1)] | None = 1  # None asks for all of them
    plural: bool = False
    is_mine: bool = False  # and a query does not say who asks
    is_purpose: bool = False  # then `name` is what it is for: "write with"
    extreme: Extreme = ""  # distances are from the landmark that it is `near`, or else from the robot
    is_instance: bool = False  # then `name` is a match's `instance`

    def wants_all(self, *, is_pair: bool = False) -> bool:
        """ "The mugs" are all of them, but "the scissors" are one pair."""
        return self.count is None or (self.plural and self.count == 1 and not is_pair)


class Landmark(NamedTuple):
    """A room, a surface or another object, and how the thing stands to it.

    `at` is any place, loosely. `from` is where the thing was taken from, and `with` is what it holds.
    """

    relation: Relation
    name: str


@dataclass(frozen=True)
class Query:
    """With no items, it asks for all things that meet the rest."""

    items: tuple[Item, ...] = ()
    asks: Asks = "where"  # `find` answers FindAsks, and `ask` the rest
    when: When = "now"
    landmarks: tuple[Landmark, ...] = ()
    actor: str = ""  # "robot", "someone" for anyone else, "me" for the unknown speaker, or a name
    verb: str = ""  # the deed, in its plain form: "take", "water", "see", "move"
    period: Period | None = None  # of the move if it `changed`, and else of the place or the deed
    changed: bool = False  # it came, moved or went
    way: Way = ""  # and it only counts if it is now among the landmarks and was not, or the reverse
    out_of_place: bool = False
    within: tuple[float, float, float] | None = None  # a circle in the map frame: x, y and its radius
    unread: tuple[str, ...] = ()  # the words that have no part in any of the above
    text: str = ""  # the sentence that it was read from, if any

    def named(self, *relations: Relation) -> tuple[str, ...]:
        """The landmarks that have one of those relations."""
        return tuple(each.name for each in self.landmarks if each.relation in relations)

    @property
    def places(self) -> tuple[str, ...]:
        """Where the thing is said to be."""
        return self.named("at", "on", "in")

    @property
    def mover(self) -> str:
        """Who is said to have moved it. To see a thing does not move it."""
        return "" if self.verb == "see" else self.actor

    @property
    def then(self) -> Period | None:
        """The time at which its place is asked about."""
        return None if self.changed else self.period

    @property
    def is_of_now(self) -> bool:
        return self.when == "now" and not self.then

    @property
    def is_plain(self) -> bool:
        """Whether it only names things, and asks where they are."""
        deed = self.mover or self.verb not in ("", "see") or self.period or self.changed
        more = deed or self.landmarks or self.within or self.out_of_place
        return self.when == "now" and not (more or any(item.extreme for item in self.items))


def checked(query: Query) -> Query:
    """One that came from outside. Raises pydantic's ValidationError."""
    return _adapter().validate_python(asdict(query))


@cache
def _adapter() -> TypeAdapter[Query]:
    return TypeAdapter(Query)
