"""The log with eyes: what tagmem's detector makes out is one more line of it, and the newest line decides."""

import heapq
from functools import cache
from itertools import groupby
from typing import Any

from bag_tools.strategies.base import Material, Models, Setup
from bag_tools.strategies.diary import material
from bag_tools.strategies.last_mention import LastMention
from tagmem_ros.language.captions import caption
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.places.place import Place
from tagmem_ros.queries import Item, When
from tagmem_ros.settings import Settings
from tagmem_ros.store.detections import Detection
from tagmem_ros.store.entries import Entry, in_order

NEAREST = 96  # detections that are scored, as in tagmem's own search
# Tuned on a development house.
SEEN = 0.3  # the chance from which a detection is taken for the object
RIVAL = 0.8  # of the best detection's chance, which any other must have


class LastSeen(LastMention):
    """It has tagmem's detections, their scores and the names of their places, but no tracks."""

    has_camera = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, sees=setup.settings.vision.enabled)
        self._described = cache(self.describe)
        self._behind: dict[Entry, tuple[Detection, Entry]] = {}  # a sighting's detection and snapshot

    @classmethod
    def models(cls, settings: Settings) -> Models:
        return Models(sees=settings.vision.enabled)

    def stored(self) -> Material:
        return material(self.lines, self.views)

    def retrieve(self, query: str, *, resume: bool) -> Material:
        lines = self._read(query, resume=resume)
        views = sorted({self._behind[line][1] for line in lines if line in self._behind})
        return material(lines, views[-self.setup.settings.recall.max_images :])

    def _mentions(self, item: Item, when: When) -> list[Entry]:
        """Of several sightings in a row at one place, the last stands for all."""
        told = super()._mentions(item, when)
        if when == "belongs":
            return told
        runs = groupby(
            in_order([*told, *self._sightings(item)]), lambda line: (line.verb, line.room, line.surface)
        )
        return [line for (verb, *_), run in runs for line in ([*run][-1:] if verb == "see" else run)]

    def _sightings(self, item: Item) -> list[Entry]:
        if not self.detected:
            return []
        description = self._described(*caption(item.name, NAMES))
        nearest = heapq.nlargest(
            NEAREST, self.detected, key=lambda each: (description.vectors @ each[0].vector).max()
        )
        things = [thing for thing, _, _ in nearest]
        chances = description.judge(things)
        fits = [a * b for a, b in zip(chances, description.compare(things, chances), strict=True)]
        least = max(SEEN, RIVAL * max(fits))
        seen = {
            _sighting(item, thing, view, place): (thing, view)
            for (thing, view, place), fit in zip(nearest, fits, strict=True)
            if fit >= least
        }
        self._behind |= seen
        return [line for line in seen if line.surface] or list(seen)

    def _place(self, line: Entry, item: Item) -> dict[str, Any]:
        if line not in self._behind:
            return super()._place(line, item)
        thing, view = self._behind[line]
        place = {"room": line.room, "surface": line.surface, "image_stamp": view.stamp}
        return place | ({"position": thing.position} if thing.position else {})


def _sighting(item: Item, thing: Detection, view: Entry, place: Place) -> Entry:
    text = f"Saw the {item.name} {place}."
    return Entry(thing.id, view.stamp, "text", "vision", text, (item.name,), "see", place.room, place.surface)
