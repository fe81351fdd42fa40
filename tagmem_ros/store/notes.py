"""What vision-language models said of each snapshot. Like its detections, that is kept with the fact."""

import logging
from collections.abc import Sequence
from typing import Literal

from pydantic import Field, ValidationError

from tagmem_ros.files import Strict
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import Region
from tagmem_ros.store.records import Name, Point

logger = logging.getLogger(__name__)


class Vote(Strict):
    """A model's name for something in a picture. No name says that this is no object, or no surface."""

    name: Name
    chance: float = Field(ge=0, le=1)  # that it is right
    region: Region | None = None  # of the detection that it is about, if any
    surface: Name = ""
    point: Point | None = None  # on that surface, in the frame of the robot's base
    container: Name = ""
    verb: Literal["see", "place", "pick"] = "see"  # it has just been put there, or taken from there
    actor: Name = ""


class Note(Strict):
    room: Name = ""  # that the camera is in
    chance: float = Field(0.0, ge=0, le=1)  # of that
    votes: tuple[Vote, ...] = ()
    surfaces: tuple[Vote, ...] = ()  # the one that the camera faces first
    whole: tuple[Name, ...] = ()  # the surfaces whose objects are all among the votes

    @property
    def objects(self) -> list[str]:
        """In view."""
        return [
            each.name for each in self.votes if each.name and each.verb != "pick" and not _is_denial(each)
        ]

    def amended(self, votes: Sequence[Vote], room: str = "", chance: float = 0.0) -> "Note":
        """Each vote replaces those on its region or, if it has none, those for its name."""

        def is_replaced(old: Vote) -> bool:
            same = (new.region == old.region if new.region else _is_namesake(old, new) for new in votes)
            return old.verb != "pick" and any(same)

        placed = [each for each in self.votes if each.verb == "place" and is_replaced(each)]
        news = []
        for new in votes:  # that a thing was put there stays known
            old = next(
                (each for each in placed if each.region == new.region or _is_namesake(each, new)), None
            )
            placed = [each for each in placed if each is not old]
            news.append(new.model_copy(update={"verb": old.verb, "actor": old.actor}) if old else new)
        kept = (each for each in self.votes if not is_replaced(each))
        where = {"room": room, "chance": chance} if room else {}
        return self.model_copy(update={"votes": (*kept, *news), **where})


class Notes:
    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, snapshot: int) -> Note:
        """An empty one, if no model has seen it."""
        body = self._store.value("SELECT CAST(body AS BLOB) FROM notes WHERE snapshot = ?", snapshot)
        try:
            return Note.model_validate_json(body) if body else _EMPTY
        except ValidationError:
            logger.warning("a model's note on snapshot %d is garbled, and is left out", snapshot)
            return _EMPTY

    def has(self, snapshot: int) -> bool:
        return bool(self._store.value("SELECT 1 FROM notes WHERE snapshot = ?", snapshot))

    def put(self, snapshot: int, note: Note) -> None:
        """Call it when writing."""
        row = (snapshot, note.model_dump_json(exclude_defaults=True))
        self._store.db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", row)

    def count(self) -> int:
        return int(self._store.value("SELECT count(*) FROM notes"))


_EMPTY = Note.model_construct()


def _is_denial(vote: Vote) -> bool:
    return vote.region is not None and vote.chance < 0.5


def _is_namesake(one: Vote, other: Vote) -> bool:
    return one.name.casefold() == other.name.casefold()
