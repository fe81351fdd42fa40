"""Vision: the one door to the visual index."""

import time
from collections.abc import Callable

from tagmem_ros import settings
from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.facts.log import Log
from tagmem_ros.facts.places import Surface
from tagmem_ros.facts.store import Store
from tagmem_ros.models.image_encoder import ImageEncoder
from tagmem_ros.runner import Runner
from tagmem_ros.vision import local_models
from tagmem_ros.vision.checks import Checks
from tagmem_ros.vision.description import Description, label
from tagmem_ros.vision.doubts import Doubts
from tagmem_ros.vision.indexer import Indexer
from tagmem_ros.vision.placing import surface_cell
from tagmem_ros.vision.search import SPOTS, Search
from tagmem_ros.vision.sightings import Sightings
from tagmem_ros.vision.spots import Spots
from tagmem_ros.vision.stays import Stay, join_pieces
from tagmem_ros.vision.trails import Trail, link

ROUND = 15.0  # seconds between rounds of checking reports against pictures


class Vision:
    """Snapshots become sightings in the background. A phrase finds stays among them, and trails of stays.

    Turned off, or without its models, it finds nothing and `problem` says why.
    """

    def __init__(self, store: Store, log: Log, beliefs: Beliefs, config: settings.Vision) -> None:
        self.enabled = config.enabled
        self._store = store
        self._config = config
        self._whereabouts = beliefs.whereabouts
        self._sightings = Sightings(store)
        self._spots = Spots(store)
        self._search = Search(log, self._sightings, self._spots)
        self._indexer = Indexer(store, log, beliefs.whereabouts, config)
        self.checks = Checks(beliefs, self._sightings)
        self.doubts = Doubts(store, beliefs.hops, self.checks, self._trails)
        self._problem = ""
        self._has_adopted_models = False
        self._next_round = 0.0
        self._runner = (
            Runner("vision", self._step, share=config.cpu_share)
            if config.enabled and not store.readonly
            else None
        )

    @property
    def problem(self) -> str:
        """One line, or nothing."""
        return (self._runner.problem if self._runner else "") or self._problem

    @property
    def has_seen(self) -> bool:
        return self.enabled and self._sightings.any()

    def pending(self, limit: int = -1) -> int:
        """Snapshots not yet indexed, counted up to a limit."""
        return self._indexer.jobs.count(limit) if self.enabled else 0

    def trails(self, phrase: str, since: float = 0.0) -> list[Trail]:
        """Where the objects that a noun phrase may name have been, the likeliest first."""
        try:
            trails, self._problem = self._trails(phrase, since), ""
        except TagmemError as error:
            trails, self._problem = [], str(error)
        return trails

    def showing(self, phrase: str, confidence: float) -> set[int]:
        """The snapshots that may show something. Raises TagmemError if the index cannot be searched."""
        return (
            self._search.snapshots(Description(self._encoder(), phrase), confidence)
            if self.has_seen
            else set()
        )

    def things_on(self, surface: Surface, since: float = 0.0) -> list[tuple[str, Stay]]:
        """What was seen on a surface, gone or not, each under the household name that fits it best."""
        try:
            encoder = self._encoder() if self.has_seen else None
        except TagmemError as error:
            encoder, self._problem = None, str(error)
        if encoder is None:
            return []
        spots = self._sightings.spots_in(surface_cell(self._whereabouts.places, surface), 2 * SPOTS)
        named = []
        for stay in self._search.gathered(spots, since):
            name, stay.confidence = label(encoder, stay)
            named += [(name, stay)] if name and stay.weights.sum() >= 0.3 else []
        likeliest = sorted(named, key=lambda pair: pair[1].confidence, reverse=True)
        return [
            (name, stay)
            for name in dict(likeliest)
            for stay in self._search.weighed(join_pieces([stay for each, stay in likeliest if each == name]))
        ]

    def catch_up(self, timeout: float | None = None, tick: Callable[[], None] = lambda: None) -> bool:
        """Waits until all is indexed and checked. False if that fails, or takes too long."""
        return self._runner.catch_up(timeout, tick) if self._runner else not self.pending(1)

    def reindex(self) -> None:
        self._indexer.locate_again()
        self.forgot()

    def forgot(self) -> None:
        """Call it when snapshots were removed, so that their vectors leave the process too."""
        self._spots.drop()
        self.doubts.start_over()

    def close(self) -> None:
        if self._runner:
            self._runner.stop()

    def _step(self, is_awaited: bool) -> bool:
        if not self._has_adopted_models:
            self._indexer.adopt_models()
            self._spots.drop()
            self._has_adopted_models = True
        if self.doubts.check_next():
            return True
        has_indexed = self._indexer.index_next()
        if (is_awaited and not has_indexed) or (not is_awaited and time.monotonic() >= self._next_round):
            self._next_round = time.monotonic() + ROUND
            self.doubts.start_round()
        return has_indexed or self.doubts.check_next()

    def _trails(self, phrase: str, since: float = 0.0) -> list[Trail]:
        if not self.has_seen:
            return []
        return link(self._search.stays(Description(self._encoder(), phrase), since))

    def _encoder(self) -> ImageEncoder:
        encoder = local_models.encoder(self._config.image_model, self._config.threads)
        if encoder.fingerprint not in self._store.get("eye", encoder.fingerprint):
            raise TagmemError("another image model made the visual index; `tagmem reindex` makes it anew")
        return encoder
