"""Names by sight: what kind of room or furniture some views show, weighed with what such places are like."""

from collections.abc import Iterable, Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

from tagmem_ros.perception.geometry import Camera
from tagmem_ros.perception.models.image_encoder import ImageEncoder
from tagmem_ros.perception.models.runtime import Vectors, unit
from tagmem_ros.places.kinds import Furniture, kinds
from tagmem_ros.store.detections import Region
from tagmem_ros.store.overviews import Patch

# Scores are logits.
TELLTALES = 2  # the views of a room that count, of those that best show what gives its kind away
NO_TELLTALE = -4.0  # for a kind that has none
LOOKS = 0.5  # the weight of a surface's looks: the model is surer of tables than it should be
ODD_HEIGHT = 8.0  # the most that a height costs
ODD_ROOM = 2.5
ANY_HEIGHT = 2.0  # what it costs to have no typical height
TYPICAL_SPREAD = 0.05

Scores = NDArray[np.float64]


class Guesser:
    """Names are in plain words."""

    def __init__(self, encoder: ImageEncoder) -> None:
        self._encoder = encoder

    def room(self, views: Vectors, names: Sequence[str]) -> Scores:
        """For each name, from all views of one room. One clear view of a stove tells more than many walls."""
        telltales = np.sort(self.telltales(views, names), axis=0)[-TELLTALES:].mean(axis=0)
        return np.asarray(telltales + self.looks(views, names).mean(axis=0))

    def surface(self, patches: Sequence[Patch], room: str, names: Sequence[str]) -> Scores:
        """For each name, from the patches of one surface that have vectors."""
        views, areas = np.array([each.vector for each in patches]), [each.outline.area for each in patches]
        height = float(np.median([each.height for each in patches]))
        looks = np.average(self.looks(views, names), axis=0, weights=areas)
        return np.asarray(LOOKS * looks + [_fit(name, height) for name in names] + self.usual(room, names))

    def looks(self, views: Vectors, names: Sequence[str]) -> Scores:
        """For each view, the logarithm of each name's share."""
        return np.asarray(scipy.special.log_softmax(self._logits(views, names), axis=1))

    def telltales(self, views: Vectors, rooms: Sequence[str]) -> Scores:
        """For each view and room, by how much what gives that away leads all else that the view may show."""
        others = scipy.special.logsumexp(self._encoder.sharpness * views @ self._encoder.household.T, axis=1)
        leads = [
            scipy.special.logsumexp(self._logits(views, kinds().rooms[kind]), axis=1) - others
            if (kind := _kind_of(room, kinds().rooms))
            else np.full(len(views), NO_TELLTALE)
            for room in rooms
        ]
        return np.column_stack(leads)

    def usual(self, room: str, surfaces: Sequence[str]) -> Scores:
        """For each surface, what it costs to be in such a room."""
        kind, known = _kind_of(room, kinds().rooms), [_furniture(name) for name in surfaces]
        return np.array([-ODD_ROOM if kind and e and e.rooms and kind not in e.rooms else 0.0 for e in known])

    def _logits(self, views: Vectors, names: Sequence[str]) -> Scores:
        said = ((name, *(known.also if (known := _furniture(name)) else ())) for name in names)
        phrases = unit(np.array([np.sum([*map(self._encoder.phrase, each)], axis=0) for each in said]))
        return np.asarray(self._encoder.sharpness * views @ phrases.T)


def furniture_box(camera: Camera, patch: Patch) -> Region:
    """The part of the picture that shows a patch and what is beneath it."""
    corners = np.array(patch.outline.exterior.coords)
    body = np.vstack([np.column_stack([corners, np.full(len(corners), z)]) for z in (0.0, patch.height)])
    seen = camera.project(body).clip(0, 1)
    return Region(*np.nanmin(seen, axis=0).tolist(), *np.nanmax(seen, axis=0).tolist())


def _fit(name: str, height: float) -> float:
    if not (known := _furniture(name)):
        return -ANY_HEIGHT
    off = ((height - known.height) / known.spread) ** 2 / 2
    return -float(min(off, ODD_HEIGHT) + np.log(known.spread / TYPICAL_SPREAD))


def _furniture(name: str) -> Furniture | None:
    return kinds().surfaces.get(_kind_of(name, kinds().surfaces))


def _kind_of(name: str, known: Iterable[str]) -> str:
    """A "guest bedroom" is a bedroom, and so is "bedroom 2"."""
    return next((kind for kind in known if f" {kind} " in f" {name} "), "")
