"""One embedding a frame: the answer is wherever the frame most like the query looked."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from bag_tools.messages import Message
from bag_tools.strategies.base import Material, Models, Reply, Setup
from bag_tools.strategies.diary import Diarist, material
from tagmem_ros.language.queries import parse_query
from tagmem_ros.perception import local_models
from tagmem_ros.perception.models.runtime import Vectors
from tagmem_ros.perception.picture import Picture
from tagmem_ros.places.place import Place
from tagmem_ros.queries import Item, When
from tagmem_ros.settings import Settings
from tagmem_ros.store.detections import WHOLE
from tagmem_ros.store.entries import Entry
from tagmem_ros.store.records import Pose, Snapshot

# Tuned on the development houses.
ABSENT = 0.08  # the cosine below which an object is taken not to be in the house
TIE = 0.01  # places within this cosine of the best are told apart by time
AHEAD = 1.5  # metres from the base to where the camera looks
ASIDE = 1.5  # metres from there to a surface in view


class _Hit(NamedTuple):
    cosine: float
    view: Entry
    place: Place


class FrameVectors(Diarist):
    def __init__(self, setup: Setup) -> None:
        config = setup.settings.vision
        self._encoder = local_models.encoder(config.image_model, config.threads)
        self._cache = Path(config.cache).expanduser() if config.cache else None
        super().__init__(setup)
        self._index: dict[Entry, tuple[Vectors, Place]] = {}

    @classmethod
    def models(cls, settings: Settings) -> Models:
        return Models(sees=True)

    def watch(self, messages: Iterable[Message]) -> None:
        super().watch(messages)
        for view in self.views:
            if view not in self._index and (snapshot := self.log.get(Snapshot, view.id)):
                (whole,) = Picture(self.jpeg(view), self._encoder, self._cache).overview([WHOLE])
                self._index[view] = whole, self._looked_at(view, snapshot.pose)

    def find(self, query: str) -> Reply:
        asked = parse_query(query, self.places.is_name)
        ranked = {item: self._best_of_each_place(item) for item in asked.items}
        chosen = [(item, hit) for item in asked.items for hit in _chosen(ranked[item], item, asked.when)]
        others = [(item, hit) for item in ranked for hit in ranked[item][:3] if (item, hit) not in chosen]
        return Reply(
            "found" if chosen else "not_found",
            [_item(*each) for each in chosen],
            [_item(*each) for each in others],
            " ".join(_reason(item, hits) for item, hits in ranked.items()),
        )

    def progress(self, query: str) -> Reply:
        return Reply("not_found", message="It keeps no words or actions, so it knows of no task.")

    def stored(self) -> Material:
        return material(views=self.views)

    def retrieve(self, query: str, *, resume: bool) -> Material:
        items = () if resume else parse_query(query, self.places.is_name).items
        hits = sorted((hit for item in items for hit in self._best_of_each_place(item)), reverse=True)
        views = list(dict.fromkeys(hit.view for hit in hits))[: self.setup.settings.recall.max_images]
        return material(views=sorted(views))

    def _best_of_each_place(self, item: Item) -> list[_Hit]:
        """Best first."""
        phrase = self._encoder.phrase(item.name)
        hits = sorted(
            _Hit(float(vector @ phrase), view, place) for view, (vector, place) in self._index.items()
        )
        best = {hit.place: hit for hit in hits}
        has_surfaces = any(place.surface for place in best)
        return sorted((hit for hit in best.values() if hit.place.surface or not has_surfaces), reverse=True)

    def _looked_at(self, view: Entry, pose: Pose | None) -> Place:
        if view.surface or pose is None:
            return Place(view.room, view.surface)
        x, y = pose.x + AHEAD * math.cos(pose.yaw), pose.y + AHEAD * math.sin(pose.yaw)
        surface = self.places.surface_at(x, y, view.room, within=ASIDE)
        return Place(view.room, surface.name if surface else "")


def _chosen(ranked: list[_Hit], item: Item, when: When) -> list[_Hit]:
    if when == "now":
        ranked = [hit for hit in ranked if hit.cosine >= ABSENT]
    if when == "previous":
        return sorted(ranked[:2], key=_stamp)[:1]
    if item.count != 1:
        return ranked[: item.count or 2]
    tied = sorted((hit for hit in ranked if hit.cosine >= ranked[0].cosine - TIE), key=_stamp)
    return tied[:1] if when == "original" else tied[-1:]


def _reason(item: Item, ranked: list[_Hit]) -> str:
    if not ranked:
        return f"No frame to look for the {item.name} in."
    verdict = f", below the {ABSENT} of something present" if ranked[0].cosine < ABSENT else ""
    return f"The frame most like the {item.name} has a cosine of {ranked[0].cosine:.3f}{verdict}."


def _stamp(hit: _Hit) -> float:
    return hit.view.stamp


def _item(item: Item, hit: _Hit) -> dict[str, Any]:
    place = {"room": hit.place.room, "surface": hit.place.surface}
    return {"object": item.name, **place, "image_stamp": hit.view.stamp}
