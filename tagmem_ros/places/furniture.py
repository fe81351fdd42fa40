"""What kind of furniture a top belongs to: by its looks, its height and size, and what stands on it.

Scores are logits, and add up. The image encoder's vector of a box takes in the whole scene, so in a bedroom
all looks like a bed. The detector's boxes are local, but it takes one kind of table for another.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy
import shapely

from tagmem_ros.language.names import name_key, plain
from tagmem_ros.perception.geometry import Camera
from tagmem_ros.perception.models.detector import Detector
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.places.guesser import Guesser, Scores
from tagmem_ros.places.kinds import furniture, kinds
from tagmem_ros.places.levels import Level, furniture_box
from tagmem_ros.store.detections import Detection
from tagmem_ros.store.overviews import Patch

LOOKS = 0.5  # the weight of the encoder's odds: it is surer than it should be
UNKNOWN = -2.5  # the looks of a kind that is in no list
FAINT, PLAIN = -3.0, -1.0  # the detector's logits for what it does not see, and for what it sees well
UNBOXED = 3.0  # against a kind that the detector does not see there; half of it if it has no such word
HOLDS = 1.5  # for a kind's telltale standing on it
LISTED = 2.5  # for a name that the places file lists without a position
ODD_HEIGHT = 8.0  # the most that a height costs
SMALL, LONG = 1.2, 10.0  # what it costs to be too small, or too long, by a factor of e
TYPICAL_SPREAD = 0.05
DIAGONAL = 1.2  # of a top, over its length

VIEWS = 4  # the largest patches of a level, in whose snapshots the detector's boxes are read
COVERS, SAME_BOX = 0.6, 0.2  # the share of a top in a box of its furniture, and their intersection over union
UPON = 0.25  # metres from a patch to the foot of what stands on it

_WORDS = frozenset(NAMES)


class Evidence(NamedTuple):
    """The models, and what is known of each snapshot."""

    guesser: Guesser
    detector: Detector | None
    cameras: Mapping[int, Camera]
    detections: Callable[[int], list[Detection] | None]


@dataclass
class Piece:
    """Of furniture, or a part of one. It has each score for each of the choices."""

    top: Level
    levels: list[Level]  # that it is made of
    looks: Scores  # by the encoder
    boxed: Scores  # by the detector
    holds: Scores

    @property
    def appearance(self) -> Scores:
        return self.looks + self.boxed + self.holds


class Choices:
    """The names that the surfaces of a room may get. The last is "", for any other kind."""

    def __init__(
        self,
        listed: Sequence[str],
        room: str,
        floor: float,
        evidence: Evidence | None,
        voted: Sequence[str] = (),
    ) -> None:
        keys, clutter = set(map(name_key, listed)), kinds().clutter
        self.names = [
            *listed,
            *(
                e
                for e in dict.fromkeys([*kinds().surfaces, *clutter, *voted])
                if e and name_key(e) not in keys
            ),
            "",
        ]
        self._said, self._floor, self._evidence = list(map(plain, self.names)), floor, evidence
        self.kinds = list(map(furniture, self._said))
        self.is_listed = np.arange(len(self.names)) < len(listed)
        self.is_clutter = np.isin(self.names, list(clutter)) & ~self.is_listed
        rarity = np.where(self.is_listed, -LISTED, [each.rarity for each in self.kinds])
        self._prior = Guesser.usual(plain(room), self._said) - rarity
        self._shapes = np.array([(e.height, e.spread, e.area, e.length) for e in self.kinds]).T

    def piece(self, level: Level) -> Piece:
        """Without the models, it is of no listed or common kind."""
        views = [each for each in level.patches if each.vector is not None]
        views.sort(key=lambda each: -each.outline.area)
        looks, nothing = np.full(len(self.names) - 1, -np.inf), np.zeros(len(self.names))
        if self._evidence and views:
            each_view = self._evidence.guesser.looks(np.array([e.vector for e in views]), self._said[:-1])
            mean = np.average(each_view, axis=0, weights=[each.outline.area for each in views])
            looks = LOOKS * scipy.special.log_softmax(mean)
        detected = [scores for each in views[:VIEWS] if (scores := self._detected(each))]
        boxed, holds = np.max(detected, axis=0) if detected else (nothing, nothing)
        return Piece(level, [level], np.append(looks, UNKNOWN), boxed, holds)

    def scores(self, piece: Piece) -> Scores:
        (height, spread, area, length), top = self._shapes, piece.top
        off = np.minimum(((top.height - self._floor - height) / spread) ** 2 / 2, ODD_HEIGHT)
        small = np.maximum(area / top.outline.area, 1)
        long = np.maximum(2 * shapely.minimum_bounding_radius(top.outline) / (DIAGONAL * length), 1)
        shape = off + np.log(spread / TYPICAL_SPREAD) + SMALL * np.log(small) + LONG * np.log(long)
        return np.asarray(piece.appearance + self._prior - shape)

    def _detected(self, patch: Patch) -> tuple[Scores, Scores] | None:
        """The scores by the boxes around a patch, and by what stands on it. None until it is indexed."""
        if not self._evidence:
            return None
        _, detector, cameras, detections = self._evidence
        things = [each for each in detections(patch.snapshot) or () if each.traits is not None]
        if not (detector and things and (camera := cameras.get(patch.snapshot))):
            return None
        top, body = (furniture_box(camera, patch, base) for base in (patch.height, self._floor))
        around = [
            e for e in things if e.region.overlap(top) > COVERS * top.area and e.region.iou(body) > SAME_BOX
        ]
        upon = [each for each in things if _stands_on(each, patch)]
        words = [(name, e.general, *e.also) for name, e in zip(self._said, self.kinds, strict=True)]
        boxed = _seen(detector, around, words)
        boxed = np.where(np.isnan(boxed), np.where(self.is_listed, 1.0, 0.5), boxed)
        holds = np.nan_to_num(_seen(detector, upon, [each.holds for each in self.kinds]))
        return UNBOXED * (boxed - 1), HOLDS * holds**2


def _seen(detector: Detector, things: list[Detection], words: Sequence[Sequence[str]]) -> Scores:
    """For each list of words, from 0 to 1, how plainly a thing is one of them.

    Only household words are asked, whose vectors are at hand. A list without any gets NaN.
    """
    asked = [[word for word in each if word in _WORDS] for each in words]
    traits = np.array([each.traits for each in things])
    logits = [
        max(
            (np.einsum("td,d->t", traits, detector.phrase(word)).max() if things else FAINT for word in each),
            default=np.nan,
        )
        for each in asked
    ]
    return np.asarray(np.interp(logits, (FAINT, PLAIN), (0, 1)))


def _stands_on(thing: Detection, patch: Patch) -> bool:
    if not (thing.position and thing.extent):
        return False
    x, y, z = thing.position
    return abs(z - thing.extent[2] / 2 - patch.height) < UPON and patch.outline.dwithin(
        shapely.Point(x, y), UPON
    )
