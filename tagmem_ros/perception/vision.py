"""Vision: what a snapshot shows and where, and whether that is what some words name. It keeps no history."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path

import numpy as np

from tagmem_ros import settings
from tagmem_ros.errors import TagmemError
from tagmem_ros.language.captions import caption
from tagmem_ros.language.names import name_key
from tagmem_ros.language.variants import parts_of
from tagmem_ros.perception import local_models
from tagmem_ros.perception.close_ups import CloseUps
from tagmem_ros.perception.description import Description, household_noun, is_listed, shares
from tagmem_ros.perception.extractor import Extractor
from tagmem_ros.perception.likeness import Fit, Likeness, Photo, shipped_fit
from tagmem_ros.perception.models.detector import Detector
from tagmem_ros.perception.models.household import NAMES, THINGS
from tagmem_ros.perception.models.image_encoder import ImageEncoder
from tagmem_ros.perception.models.runtime import Vectors
from tagmem_ros.perception.picture import DamagedPictureError, Picture, colours, cropped, pixels_of
from tagmem_ros.perception.placing import placed
from tagmem_ros.perception.scene import scene_of
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import Detection, Detections, Region
from tagmem_ros.store.log import Log
from tagmem_ros.store.places import Places
from tagmem_ros.store.records import Snapshot

AS_GOOD = 0.05  # by which a thing's usual name may fit less than another of its names
LEAST_SHARE = 0.01  # of the odds, for a kind that a thing may be
PICTURES = 16  # that stay at hand, so that the places need no pass of their own
COLOURS = 1024  # boxes whose colours stay at hand, at 24 kB each

_KEYS = [name_key(names[0]) for names in THINGS]


class Vision:
    """What runs a model raises TagmemError if that is missing or unfit."""

    def __init__(self, store: Store, log: Log, config: settings.Vision) -> None:
        self.enabled = config.enabled
        self.detections = Detections(store)
        self._store = store
        self._log = log
        self._config = config
        self._cache = Path(config.cache).expanduser() if config.cache else None
        self._recalled = lru_cache(maxsize=1024)(self._recall)
        self._colours = lru_cache(maxsize=COLOURS)(self._read_colours)
        store.on_rollback.append(self._colours.cache_clear)
        self._close_ups = CloseUps()
        #: Of a JPEG.
        self.picture = lru_cache(maxsize=PICTURES)(self._picture)

    @property
    def has_seen(self) -> bool:
        return self.enabled and self.detections.any()

    @property
    def can_index(self) -> bool:
        try:
            return self.enabled and bool(self.extractor)
        except TagmemError:
            return False

    @property
    def encoder(self) -> ImageEncoder:
        encoder = local_models.encoder(self._config.image_model, self._config.threads)
        if encoder.fingerprint not in self._store.get("eye", encoder.fingerprint):
            raise TagmemError("another image model made the visual index; `tagmem reindex` makes it anew")
        return encoder

    @property
    def detector(self) -> Detector | None:
        config = self._config
        return (
            local_models.detector(config.detector_model, config.threads)
            if config.regions == "objects"
            else None
        )

    @cached_property
    def extractor(self) -> Extractor:
        encoder = local_models.encoder(self._config.image_model, self._config.threads)
        return Extractor(encoder, self.detector, self._close_ups)

    def describe(self, attributes: Sequence[str], noun: str) -> Description:
        return Description(self.encoder, self._own_detector(), attributes, noun)

    def likeness(self, photos: Sequence[Photo], name: str = "", fit: Fit | None = None) -> Likeness:
        fit = fit or shipped_fit()
        is_fitted = fit.encoder in self._store.get("eye", fit.encoder)
        return Likeness(photos, self.colours_of, partial(self.of_kind, name), fit, is_fitted=is_fitted)

    def of_kind(self, name: str, things: Sequence[Detection]) -> list[float] | None:
        """The chance that each is of the kind that a name says. None for "Mr Snuggles", or with no model."""
        is_proper = not name or name.split()[-1].istitle()
        noun = household_noun(name) or (
            "" if is_proper else caption(" ".join(parts_of(name).noun), NAMES).noun
        )
        try:
            return self._recalled(noun, None, None).judge(things) if noun and things else None
        except TagmemError:
            return None

    def colours_of(self, thing: Detection) -> Vectors | None:
        """None if its picture is lost."""
        return self._colours(thing.snapshot, thing.region)

    def detect(self, snapshot_id: int, snapshot: Snapshot, given: Places) -> list[Detection]:
        """The objects in a snapshot. Raises DamagedPictureError, too.

        Only a places file directs the search, so the result does not depend on how far a survey has got.
        """
        scene, depth = scene_of(snapshot, given), self._log.depth(snapshot_id)
        locate = partial(placed, snapshot=snapshot, scene=scene, places=given, depth=depth)
        return self.extractor.extract(self.picture(self._log.image(snapshot_id) or b""), scene, locate)

    def drop(self) -> None:
        """Call it when snapshots were forgotten, so that their pixels and vectors leave the process too."""
        self.picture.cache_clear()
        self._colours.cache_clear()
        self._close_ups.clear()

    def remember(self, name_key: str, noun: str, description: Description) -> None:
        """Keep a reported name's vectors, so that `recognise` runs no model. Call it when writing."""
        query = None if description.query is None else description.query.tobytes()
        row = (name_key, noun, query, description.vectors.tobytes())
        self._store.db.execute("INSERT OR REPLACE INTO name_vectors VALUES (?, ?, ?, ?)", row)

    def recognise(self, key: str, things: Sequence[Detection]) -> list[float] | None:
        """The chance that each is what a name's key names. None if that is unknown, or there is no model."""
        sql = "SELECT noun, query, vectors FROM name_vectors WHERE name = ?"
        is_known = is_listed(key)
        row = (
            (household_noun(key), None, None) if is_known else self._store.db.execute(sql, (key,)).fetchone()
        )
        try:
            return self._recalled(*row).judge(things) if row and self.enabled else None
        except TagmemError:
            return None

    def kinds(self, thing: Detection) -> dict[str, float]:
        """The probability of each household thing that it may be, by key. Nothing without the model."""
        try:
            odds = shares(self.encoder, thing)[: len(THINGS)] if self.enabled else np.zeros(0)
        except TagmemError:
            return {}
        return {_KEYS[row]: float(odds[row]) for row in np.flatnonzero(odds >= LEAST_SHARE)}

    def label(self, thing: Detection) -> tuple[str, float]:
        """The household thing that it looks most like, and the chance of that. Furniture has no label."""
        best = int(shares(self.encoder, thing).argmax())
        if best >= len(THINGS):
            return "", 0.0
        # Of its names, the usual one unless another fits clearly better. None may mean another thing too.
        names = [name for rank, name in enumerate(THINGS[best]) if not rank or NAMES.count(name) == 1]
        chances = [self._recalled(name, None, None).judge([thing])[0] for name in names]
        return next(each for each in zip(names, chances, strict=True) if each[1] >= max(chances) - AS_GOOD)

    def _read_colours(self, fact_id: int, region: Region) -> Vectors | None:
        try:
            return colours(cropped(pixels_of(self._log.image(fact_id) or b""), region))
        except DamagedPictureError:
            return None

    def _picture(self, jpeg: bytes) -> Picture:
        return Picture(jpeg, self.encoder, self._cache)

    def _recall(self, noun: str, query: bytes | None, vectors: bytes | None) -> Description:
        if vectors is None:
            return self.describe((), noun)
        meanings = np.frombuffer(vectors, np.float32).reshape(-1, self.encoder.household.shape[1])
        known = meanings, np.frombuffer(query, np.float32) if query else None
        return Description(self.encoder, self._own_detector(), (), noun, known)

    def _own_detector(self) -> Detector | None:
        """Another detector's traits mean nothing to this one."""
        detector = self.detector
        return (
            detector
            if detector and self._store.get("eye", detector.fingerprint).endswith(detector.fingerprint)
            else None
        )
