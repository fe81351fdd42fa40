"""From levels to pieces of furniture, and their kinds: by looks, height and size, and what stands on them.

Depth shows one piece as several levels: a sofa's seat, arms and back, the folds of a bed, or the parts of a
counter between the things on it. Two are joined if one piece of some kind explains them better than two do.

Scores are logits, and add up. The image encoder's vector of a box takes in the whole scene, so in a bedroom
all looks like a bed. The detector's boxes are local, but it takes one kind of table for another.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy
import shapely
from shapely import Polygon

from tagmem_ros.language.names import name_key, plain
from tagmem_ros.perception.geometry import Camera
from tagmem_ros.perception.models.detector import Detector
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.places.kinds import furniture, kinds
from tagmem_ros.places.survey.classifier import Classifier, Scores, usual
from tagmem_ros.places.survey.free_space import FreeSpace
from tagmem_ros.places.survey.planes import Level, furniture_box, gathered, largest, lies_on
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

FARTHEST, TOUCHING = 1.0, 0.15  # metres between two parts
OPEN = 0.5  # the share of the gap between two parts that is seen through, from which they are two pieces
ANOTHER = 1.0  # logits against one more piece
EMPTY = 1.5  # for each square metre of their convex hull that neither fills
STEP = 40.0  # for each metre by which their heights differ more than the kind allows

_WORDS = frozenset(NAMES)


class Evidence(NamedTuple):
    """The models, and what is known of each snapshot."""

    classifier: Classifier
    detector: Detector | None
    cameras: Mapping[int, Camera]
    detections: Callable[[int], list[Detection] | None]


@dataclass(eq=False)
class Piece(Level):
    """Of furniture, or a part of one. It has each score for each of the choices."""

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
        self, listed: Sequence[str], room: str, floor: float, evidence: Evidence | None, voted: Iterable[str]
    ) -> None:
        keys, clutter = set(map(name_key, listed)), kinds().clutter
        others = dict.fromkeys([*kinds().surfaces, *clutter, *voted])
        self.names = [*listed, *(name for name in others if name and name_key(name) not in keys), ""]
        self._said, self._floor, self._evidence = list(map(plain, self.names)), floor, evidence
        self.kinds = list(map(furniture, self._said))
        self.is_listed = np.arange(len(self.names)) < len(listed)
        self.is_clutter = np.isin(self.names, list(clutter)) & ~self.is_listed
        rarity = np.where(self.is_listed, -LISTED, [each.rarity for each in self.kinds])
        self._prior = usual(plain(room), self._said) - rarity
        self._shapes = np.array([(e.height, e.spread, e.area, e.length) for e in self.kinds]).T

    def piece(self, level: Level) -> Piece:
        """Without the models, it is of no listed or common kind."""
        views = [each for each in level.patches if each.vector is not None]
        views.sort(key=lambda each: -each.outline.area)
        looks, nothing = np.full(len(self.names) - 1, -np.inf), np.zeros(len(self.names))
        if self._evidence and views:
            each_view = self._evidence.classifier.looks(np.array([e.vector for e in views]), self._said[:-1])
            mean = np.average(each_view, axis=0, weights=[each.outline.area for each in views])
            looks = LOOKS * scipy.special.log_softmax(mean)
        detected = [scores for each in views[:VIEWS] if (scores := self._detected(each))]
        boxed, holds = np.max(detected, axis=0) if detected else (nothing, nothing)
        return Piece(
            level.height, level.outline, level.patches, [level], np.append(looks, UNKNOWN), boxed, holds
        )

    def scores(self, piece: Piece) -> Scores:
        height, spread, area, length = self._shapes
        off = np.minimum(((piece.height - self._floor - height) / spread) ** 2 / 2, ODD_HEIGHT)
        small = np.maximum(area / piece.outline.area, 1)
        long = np.maximum(2 * shapely.minimum_bounding_radius(piece.outline) / (DIAGONAL * length), 1)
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


def assembled(levels: Sequence[Level], choices: Choices, space: FreeSpace) -> list[Piece]:
    """Those with room for something on them."""
    parts = [choices.piece(each) for each in levels if not any(lies_on(each, other) for other in levels)]
    return [each for each in gathered(parts, partial(_absorb, choices, space)) if each.has_room]


def _absorb(choices: Choices, space: FreeSpace, wholes: list[Piece], part: Piece) -> bool:
    joined = {n: _joined(e, part) for n, e in enumerate(wholes) if e.outline.dwithin(part.outline, FARTHEST)}
    gains = {n: _gain(wholes[n], part, each, choices) for n, each in joined.items()}
    for n in sorted(gains, key=gains.__getitem__, reverse=True):
        if gains[n] > 0 and not _are_apart(wholes[n], part, space):
            wholes[n] = joined[n]
            return True
    return False


def _are_apart(one: Level, other: Level, space: FreeSpace) -> bool:
    """Whether the camera has seen through the gap between them."""
    if (apart := one.outline.distance(other.outline)) < TOUCHING:
        return False
    between = one.outline.buffer(apart + TOUCHING).intersection(other.outline.buffer(apart + TOUCHING))
    gap = largest(
        between.intersection(one.outline.union(other.outline).convex_hull) - one.outline - other.outline
    )
    return bool(gap) and space.share(gap, min(one.height, other.height)) >= OPEN


def _joined(whole: Piece, part: Piece) -> Piece:
    """Half of it is at its height or below."""
    large, small = whole.outline, part.outline
    bridge = small.union(large.intersection(small.buffer(large.distance(small) + 2 * TOUCHING))).convex_hull
    outline = Polygon(largest(large.union(bridge)).exterior).simplify(0.04)
    levels = sorted(whole.levels + part.levels, key=lambda each: each.height)
    areas = np.cumsum([each.outline.area for each in levels])
    height = levels[np.searchsorted(areas, areas[-1] / 2)].height
    looks = np.average([whole.looks, part.looks], axis=0, weights=(large.area, small.area))
    boxed, holds = np.maximum((whole.boxed, whole.holds), (part.boxed, part.holds))
    return Piece(height, outline, whole.patches + part.patches, levels, looks, boxed, holds)


def _gain(whole: Piece, part: Piece, joined: Piece, choices: Choices) -> float:
    large, small = whole.outline, part.outline
    step = np.maximum(abs(part.height - whole.height) - np.array([e.relief for e in choices.kinds]), 0)
    as_one = choices.scores(joined) + part.appearance - STEP * step
    empty = joined.outline.convex_hull.area - large.convex_hull.union(small).area
    one, *two = scipy.special.logsumexp([as_one, choices.scores(whole), choices.scores(part)], axis=1)
    return float(one - sum(two) + ANOTHER - EMPTY * empty)


def _seen(detector: Detector, things: list[Detection], words: Sequence[Sequence[str]]) -> Scores:
    """For each list of words, from 0 to 1, how plainly a thing is one of them.

    Only household words are asked, whose vectors are at hand. A list without any gets NaN.
    """
    traits = np.array([each.traits for each in things])

    def logit(word: str) -> float:
        return float(np.einsum("td,d->t", traits, detector.phrase(word)).max()) if things else FAINT

    logits = [max(map(logit, _WORDS.intersection(each)), default=np.nan) for each in words]
    return np.asarray(np.interp(logits, (FAINT, PLAIN), (0, 1)))


def _stands_on(thing: Detection, patch: Patch) -> bool:
    if not (thing.position and thing.extent):
        return False
    x, y, z = thing.position
    is_level = abs(z - thing.extent[2] / 2 - patch.height) < UPON
    return is_level and patch.outline.dwithin(shapely.Point(x, y), UPON)
