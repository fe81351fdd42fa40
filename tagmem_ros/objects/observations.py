"""An observation, and the state that it leaves its object in."""

import math
from typing import Literal, NamedTuple

from tagmem_ros.language.lexicon import is_portable
from tagmem_ros.language.names import name_key
from tagmem_ros.language.variants import may_be_one, parts_of
from tagmem_ros.objects import belief
from tagmem_ros.objects.appearance import Appearance
from tagmem_ros.perception.description import are_rivals, household_noun
from tagmem_ros.places.place import Place, spot_of
from tagmem_ros.store.records import Point, Source

Status = Literal["there", "held", "missing", "given", "merged"]
"""A track is `merged` once another one has been found to continue it."""
Moment = tuple[float, int]
"""A stamp, then an id: the order of observations."""

END: Moment = (math.inf, 0)
STATUS: dict[str, Status] = {
    "pick": "held",
    "place": "there",
    "see": "there",
    "miss": "missing",
    "give": "given",
}
"""The verbs of observations, each with where it leaves the object."""

RANK: dict[Source, int] = {"model": 0, "vision": 1, "action": 2}
"""Where sources agree, the latest of the highest rank speaks for the hop."""

CONTAINER = "container"  # the name of one that nothing has named
REPORTED_RADIUS = 0.1  # metres around a position that a report gives
GONE = 0.9  # the chance at which pictures end a hop
NEW = 3 * belief.DAY  # for which a track may yet turn out to continue another


class Observation(NamedTuple):
    """Something was, or was no longer, somewhere: by a report, a remark, a picture or a model."""

    source: Source
    verb: str  # a key of STATUS
    place: Place
    name: str = ""
    instance: str = ""
    actor: str = ""
    confidence: float = 1.0
    position: Point | None = None
    inside: int | None = None  # an observation of its container
    cell: str = ""
    is_vague: bool = False  # it names a room and no more
    appearance: Appearance | None = None  # with the view that it adds
    kind: str = ""  # the key of the household thing that this appearance is most like
    is_worded: bool = False  # its names are a sentence's, so they may be longer or shorter than usual
    is_measured: bool = False  # by a detector, so it is of the thing at that very position
    is_definite: bool | None = None  # of a remark: "the keys", not "some keys"
    replaces: bool = False  # it corrects the hop that its object is at, and starts none
    alias: str = ""  # of its instance: see `Action`
    tie: float = 1.0  # the chance that it is of the object that it was taken for
    vote: tuple[str, float] | None = None  # a model's name for it, and the chance of that


class State(NamedTuple):
    """What is believed of an object just after one observation. A track is a chain of these.

    Hardly anything in it dates from long before, so a late observation changes only the next few states.
    """

    id: int
    stamp: float
    verb: str = ""
    actor: str = ""
    is_vague: bool = False
    arrives: bool = True  # it starts a hop
    is_visit: bool = True  # or is its hop's first sighting in an hour. Habits are counted from these.
    status: Status = "there"
    name: str = ""  # as reported
    label: str = ""  # as a person has named it
    kind: str = ""  # the key of the household thing that it looks most like
    vote: str = ""  # as models have named it
    sure: float = 0.0  # the chance of that or, with no such name, that it is no object
    instance: str = ""  # if a report gave one
    mover: str = ""  # "robot" once the robot has handled it, else "other" once anyone has
    room: str = ""  # if it is not `there`, where it last was
    surface: str = ""
    container: str = ""
    inside: int | None = None
    confidence: float = 1.0  # that it is what its names say
    tie: float = 1.0  # that it is the object of the hop before, where no report says so
    source: Source = "model"  # of the observation that speaks for the hop, as are the next two
    entry: int = 0
    told: float = 0.0
    seen: float = 0.0  # when anything last showed it there
    since: float = 0.0  # when it turned up, while that is NEW and no earlier track explains it
    x: float | None = None
    y: float | None = None
    z: float | None = None
    radius: float = 0.0
    cell: str = ""  # the part of the map whose views may show it
    views: str = ""  # the ids of its few best detections
    is_seen: bool = False  # they are of this hop, not of an earlier one
    absence: float = 1.0  # how much likelier the views since are if it has gone than if it has not
    robot: str = ""  # that recorded `entry`, if another one did
    continues: int = 0  # the `merged` state of an earlier track. The state after that one's id is of this.
    root: int = 0  # the first such state of the object, however often it has moved since
    # The chain itself, which is no belief.
    track: int = 0
    until: float = math.inf  # the moment of the next state
    next: int = 0

    @property
    def moment(self) -> Moment:
        return self.stamp, self.id

    @property
    def belief(self) -> tuple[object, ...]:
        return self[:-3]

    @property
    def place(self) -> Place:
        return Place(self.room, self.surface, self.container)

    @property
    def position(self) -> Point | None:
        return None if self.x is None or self.y is None or self.z is None else (self.x, self.y, self.z)

    @property
    def known_as(self) -> str:
        return self.name or self.vote

    @property
    def is_stray(self) -> bool:
        """Whether a model takes it for no object, or for a second view of one."""
        return self.sure > 0.5 and not (self.known_as or self.label)

    @property
    def called(self) -> str:
        """As a container."""
        noun = household_noun(self.kind)
        return self.known_as or (noun if is_portable(noun) else CONTAINER)

    @property
    def view_ids(self) -> list[int]:
        return list(map(int, self.views.split()))

    @property
    def gone(self) -> float:
        """The chance that it has left, by the pictures."""
        return belief.gone(self.absence)

    def noted(self, moment: Moment, verb: str) -> "State":
        """The same belief at a later moment, to be changed by what is no sighting."""
        return self._replace(stamp=moment[0], id=moment[1], verb=verb, arrives=False, is_visit=False)

    # The keys under which it is looked up. Each is empty if there is none.

    @property
    def name_key(self) -> str:
        return name_key(self.known_as)

    @property
    def label_key(self) -> str:
        return name_key(self.label)

    @property
    def noun(self) -> str:
        """Shared by its longer and shorter names. It is no column: those names are looked up one by one."""
        return name_key(parts_of(self.known_as).head)

    @property
    def spot(self) -> str:
        if self.status == "missing":
            return spot_left(self.cell) if self.is_seen else ""
        if self.status != "there":
            return in_hand_of(self.robot) if self.status == "held" else ""
        return spot_inside(self.container) if self.inside else spot_of(self.place)

    @property
    def visible_in(self) -> str:
        return self.cell if self.status == "there" and not self.inside else ""


def spot_inside(container: str) -> str:
    return f"in {name_key(container)}"


def spot_left(cell: str) -> str:
    """Of what was seen in a part of the map, and has gone missing."""
    return f"gone from {cell}"


def in_hand_of(robot: str) -> str:
    """The spot of what a robot carries, or has seen someone take."""
    return f"held by {robot}" if robot else "held"


def observed(
    old: State | None, new: Observation, moment: Moment, entry: int, robot: str, *, stays: bool
) -> State:
    """The state after an observation. If the object `stays`, that extends its hop."""
    stamp, id = moment
    old = old or State(0, 0.0, since=stamp if new.verb == "see" or new.source == "model" else 0.0)
    status, look = STATUS[new.verb], new.appearance
    is_here = stays or (status != "there" and old.status == "there" and old.place.agrees_with(new.place))
    speaks = not stays or RANK[new.source] >= RANK[old.source]

    name, instance, mover, confidence = old.name, old.instance, old.mover, old.confidence
    if new.verb in ("pick", "place"):
        mover = "other" if new.actor and mover != "robot" else "robot"
    if speaks and new.source != "model":
        name = old.name if name_key(new.name) in ("", old.label_key) else new.name
        instance = new.instance or instance
        if not look and status != "missing":  # a weak report after a sure one takes a little from it, not all
            confidence = round(max(new.confidence, 0.9 * confidence if stays else 0.0), 2)

    position, radius, cell = (old.position, old.radius, old.cell) if is_here else (None, 0.0, "")
    if look and radius != REPORTED_RADIUS:
        position, radius, cell = look.position, look.radius, new.cell
    elif new.position and speaks:
        position, radius, cell = new.position, REPORTED_RADIUS, new.cell

    is_shown = status in ("there", "held") and bool(speaks or look)
    arrives = not (stays or new.replaces)
    is_new = stamp - old.since < NEW and (old.views or not mover)
    inside = new.inside or (old.inside if stays else None)
    room, surface, container = _merged_place(old, new, speaks=speaks) if is_here else new.place
    x, y, z = position or (None, None, None)
    return State(
        id,
        stamp,
        new.verb,
        new.actor,
        new.is_vague,
        arrives,
        arrives or new.replaces or (is_shown and stamp // belief.HOUR != old.seen // belief.HOUR),
        status,
        name,
        old.label,
        new.kind or old.kind,
        *(_tally(old, *new.vote) if new.vote else (old.vote, old.sure)),
        instance,
        mover,
        room,
        surface,
        container,
        inside if status == "there" else None,
        confidence,
        round(new.tie * (old.tie if stays or old.status == "held" else 1.0), 2),
        new.source if speaks else old.source,
        entry if speaks else old.entry,
        stamp if speaks else old.told,
        stamp if is_shown else old.seen,
        old.since if is_new else 0.0,
        x,
        y,
        z,
        radius,
        cell,
        views=" ".join(str(view.id) for view in look.views) if look else old.views,
        is_seen=bool(look) or (is_here and old.is_seen),
        robot=robot if speaks else old.robot,
        continues=old.continues,
        root=old.root,
    )


def _tally(old: State, name: str, chance: float) -> tuple[str, float]:
    """One model that looks twice is no surer. A box that it skips may be an object's second."""
    if not (name and old.vote):
        return (name, chance) if name or not old.vote else (old.vote, old.sure)
    if may_be_one(name, old.vote):
        return old.vote, max(chance, old.sure)
    (least, _), (most, best) = sorted([(old.sure, old.vote), (chance, name)], key=lambda each: each[0])
    if are_rivals(name, old.vote):  # at most one of them is right
        most *= (1 - least) / (1.001 - most * least)
    return best, round(most, 2)


def _merged_place(old: State, new: Observation, *, speaks: bool) -> Place:
    if speaks:
        return new.place.filled_from(old.place)
    # A model's word must not spoil a report, so it fills in only what pictures leave open.
    return old.place if (old.source, new.source) == ("action", "model") else old.place.filled_from(new.place)


def not_seen(old: State, absence: float, moment: Moment, entry: int, robot: str) -> State:
    """The state after a view that should have shown the object. Enough of them end its hop."""
    state = old.noted(moment, "miss")._replace(actor="", absence=round(absence, 2))
    if state.gone < GONE:
        return state
    return state._replace(
        arrives=True, status="missing", source="vision", entry=entry, robot=robot, inside=None
    )
