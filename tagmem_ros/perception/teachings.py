"""The objects that were taught, each by its name and its photographs."""

import hashlib
import re
from collections import defaultdict
from typing import NamedTuple

import cv2
from pydantic import StrictBytes, model_validator

from tagmem_ros.files import Strict
from tagmem_ros.language.lexicon import COLOURS
from tagmem_ros.language.names import name_key, words
from tagmem_ros.perception.description import is_listed
from tagmem_ros.perception.likeness import Likeness, Photo
from tagmem_ros.perception.picture import Pixels
from tagmem_ros.perception.showing import SHOWING
from tagmem_ros.perception.vision import Vision
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import PER_FACT, Region
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Name, Snapshot, Teaching

MAX_PHOTOS = 16  # in one call. Of one name, as many count: the latest.

_ARTICLE = re.compile(r"^(?:the|my|our|an?)\s+", re.IGNORECASE)


class TeachRequest(Strict):
    name: Name
    images: tuple[StrictBytes, ...]

    @model_validator(mode="after")
    def _is_whole(self) -> "TeachRequest":
        if not _key(self.name):
            raise ValueError("a name needs a letter, a digit or a symbol")
        if not 0 < len(self.images) <= MAX_PHOTOS:
            raise ValueError(f"give 1 to {MAX_PHOTOS} images, not {len(self.images)}")
        return self


class Taught(NamedTuple):
    name: str
    likeness: Likeness | None  # None until the models have looked at a photograph of it
    shown: int = 0  # the detection in which a person last showed it

    @property
    def is_kind(self) -> bool:
        """Whether others go by its name too, as by "mug" or "red trilby", but not by "good mug" or "Rex"."""
        noun = [word for word in words(self.name) if word not in COLOURS]
        return is_listed(" ".join(noun)) or (len(noun) == 1 and self.name.islower())


class Teachings:
    """Call it inside `Store.reading`."""

    def __init__(self, store: Store, log: Log, vision: Vision) -> None:
        self._store, self._log, self._vision = store, log, vision
        self._known: tuple[object, dict[str, Taught]] = None, {}
        store.on_rollback.append(self.drop)  # an id may then be given again

    def called(self, phrase: str) -> Taught | None:
        known = self.all()
        return known.get(_key(phrase)) if known else None

    def all(self) -> dict[str, Taught]:
        """They are read again only when one has come, gone, been indexed or lost its photograph."""
        marks = (
            "id, id IN indexed, id IN (SELECT fact FROM images), (SELECT value FROM meta WHERE key = 'eye')"
        )
        state = self._store.db.execute(
            f"SELECT {marks} FROM facts WHERE kind = ?", (Teaching.kind,)
        ).fetchall()
        known = self._known
        if known[0] != state:
            known = self._known = state, self._read()
        return known[1]

    def drop(self) -> None:
        """Call it when facts were forgotten, so that their names and vectors leave the process too."""
        self._known = None, {}

    def _read(self) -> dict[str, Taught]:
        lessons = defaultdict(list)
        for fact_id, teaching in self._log.between(Teaching):
            lessons[_key(teaching.name)].append((fact_id * PER_FACT, teaching))
        taught = {}
        for key, each in lessons.items():
            ids, teachings = zip(*each[-MAX_PHOTOS:], strict=True)
            views, name = self._vision.detections.get(ids).values(), teachings[-1].name
            photos = [Photo(view.vector, self._vision.colours_of(view)) for view in views]
            likeness = self._vision.likeness(photos, name) if photos else None
            taught[key] = Taught(name, likeness, max(map(self._sighting, teachings)))
        return taught

    def _sighting(self, teaching: Teaching) -> int:
        """It is known by its box, since each robot has ids of its own."""
        span = teaching.stamp - SHOWING, teaching.stamp + SHOWING
        around = self._log.between(Snapshot, *span) if teaching.box else ()
        things = (thing for id, _ in around for thing in self._vision.detections.of(id) or ())
        return next((thing.id for thing in things if thing.region == teaching.box), 0)


def teaching_of(name: str, jpeg: bytes, stamp: float, box: Region | None = None) -> Teaching:
    """The same photograph under the same name is a repeat. `box` is where a snapshot showed the object."""
    digest = hashlib.sha256(_key(name).encode() + jpeg).hexdigest()[:32]
    return Teaching(stamp=stamp, name=_ARTICLE.sub("", name), id=digest, is_shown=bool(box), box=box)


def jpeg_of(photo: Pixels) -> bytes:
    """It has nothing of the original file but the pixels: no place, time or camera."""
    return cv2.imencode(".jpg", cv2.cvtColor(photo, cv2.COLOR_RGB2BGR))[1].tobytes()


def _key(name: str) -> str:
    return name_key(_ARTICLE.sub("", name))
