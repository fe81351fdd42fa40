"""Which snapshots of a chunk the writer is shown: those with something new or in doubt."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.objects.appearance import ALIKE, Appearance
from tagmem_ros.objects.associate.reports import SAME_OBJECT
from tagmem_ros.objects.observations import State
from tagmem_ros.perception.geometry import Camera
from tagmem_ros.perception.vision import Vision
from tagmem_ros.store.detections import Detection
from tagmem_ros.store.overviews import Overviews, Patch
from tagmem_ros.store.places import SUNK
from tagmem_ros.store.records import Point, Snapshot

BOXES, TOPS = 20, 6  # the most that are marked in a picture
FAINT, TINY, HUGE = (
    -3.7,
    14,
    0.25,
)  # the objectness, pixels and share of the picture of a box that is left out
SAME_BOX = 0.3  # intersection over union
THING = 0.3  # the least chance that a box holds something movable, by its looks
TOP, FULL_TOP = 0.06, 0.4  # square metres of a level patch that is marked, and of one that is worth 1
SAME_TOP = 0.4  # metres from a patch, within which a vote is on its surface
KNOWN = 0.7  # the chance of a vote from which a name is not in doubt
DOUBTFUL = 0.2  # the share of the odds that its likeliest kind leaves, from which a thing is wholly in doubt
NEAR = 0.3  # the clarity of a box, from which a view on the move is worth listing
WORTH = 0.5  # of a picture, at least. A clear view of a thing that nothing names is worth 1.


class Top(NamedTuple):
    """A level patch."""

    point: Point  # on it, in the map
    outline: NDArray[np.float64]  # in the picture
    shape: shapely.Polygon  # in the map


class Frame(NamedTuple):
    id: int
    snapshot: Snapshot
    boxes: Sequence[Detection] = ()
    tops: Sequence[Top] = ()
    is_passing: bool = False  # it is shown only for its room


class Novelty:
    def __init__(self, beliefs: Beliefs, vision: Vision, overviews: Overviews) -> None:
        self._beliefs, self._vision, self._overviews = beliefs, vision, overviews

    def chosen(self, snapshots: Sequence[tuple[int, Snapshot]], count: int) -> list[Frame]:
        """At most so many, in order of time."""
        frames = [self._frame(*each) for each in snapshots]
        is_mapped = any(each.position for id, _ in snapshots for each in self._vision.detections.of(id) or ())
        chosen = self._news(frames, count) if is_mapped else _stops(frames, count)
        return sorted(chosen, key=lambda frame: (frame.snapshot.stamp, frame.id))

    def _news(self, frames: list[Frame], count: int) -> list[Frame]:
        """Each time, the one that adds most to those chosen so far."""
        doubts = {frame.id: self._doubts(frame) for frame in frames}
        chosen: list[Frame] = []
        shown: set[Hashable] = set()

        def worth(frame: Frame) -> float:
            return sum(value for key, value in doubts[frame.id].items() if key not in shown)

        while len(chosen) < count and worth(best := max(frames, key=worth)) >= WORTH:
            chosen.append(best)
            shown.update(doubts[best.id])
        return chosen

    def _doubts(self, frame: Frame) -> dict[Hashable, float]:
        """What it is worth to show each of its tracks and surfaces."""
        states = self._beliefs.states
        doubts: dict[Hashable, float] = {}
        for box in frame.boxes:
            for state in states.present([box.id]):
                look = states.appearances([state]).get(state.id)
                if not look or state.name or state.label or state.sure >= KNOWN:
                    continue
                is_repeat = state.sure and box.clarity < max(each.clarity for each in look.views)
                if not (is_repeat or self._is_familiar(state, look)):
                    doubt = 1 - max(self._vision.kinds(look.summary).values(), default=0.0)
                    is_handled = state.mover and not state.sure
                    doubts[state.track] = min(doubt / DOUBTFUL, 1.0) * (
                        1.0 if is_handled else box.clarity**0.5
                    )
        for top in frame.tops:
            if not top.shape.dwithin(shapely.MultiPoint(self._beliefs.labels.voted_at(top.point)), SAME_TOP):
                x, y, z = top.point
                doubts[x // 1, y // 1, round(z / SAME_TOP)] = min(top.shape.area / FULL_TOP, 1.0)
        return doubts

    def _is_familiar(self, state: State, look: Appearance) -> bool:
        """Whether the writer has named something that looks just like it."""
        states = self._beliefs.states
        named = (each for each in states.current(kind=state.kind) if each.vote and each.sure >= KNOWN)
        return any(look.likeness(each) >= SAME_OBJECT for each in states.appearances(named).values())

    def _frame(self, snapshot_id: int, snapshot: Snapshot) -> Frame:
        boxes: list[Detection] = []
        for each in sorted(self._vision.detections.of(snapshot_id) or (), key=lambda each: -each.objectness):
            is_plain = each.objectness > FAINT and each.pixels >= TINY and each.region.area < HUGE
            is_apart = not any(_are_one(each, other) for other in boxes)
            if is_plain and is_apart and sum(self._vision.kinds(each).values()) >= THING:
                boxes.append(each)
        camera, patches = snapshot.pose and Camera.of(snapshot), self._overviews.patches_of(snapshot_id)
        raised = [each for each in patches if each.height > SUNK and each.outline.area >= TOP]
        raised.sort(key=lambda each: -each.outline.area)
        tops = [_top(each, camera) for each in raised[:TOPS]] if camera else []
        return Frame(snapshot_id, snapshot, sorted(boxes[:BOXES], key=lambda each: each.region.left), tops)


def _are_one(box: Detection, other: Detection) -> bool:
    is_alike = box.region.iou(other.region) > SAME_BOX or box.vector @ other.vector > ALIKE
    return bool(is_alike) and box.region.nests_with(other.region)


def _stops(frames: list[Frame], count: int) -> list[Frame]:
    """Without geometry nothing tells what is new. Views from a standstill come first, and then near ones."""
    stops = [each for each in frames if each.snapshot.reason != "period"]
    moving = [each for each in frames if each.snapshot.reason == "period"]
    near = [each for each in moving if not stops or any(box.clarity >= NEAR for box in each.boxes)]
    passing = [Frame(*e[:2], is_passing=True) for e in moving if e.id not in {id for id, *_ in near}]
    chosen: list[Frame] = []
    for group in (stops, near, [each for each in passing if not each.snapshot.pose]):
        chosen += _spread(group, count - len(chosen))
    return chosen


def _spread(frames: list[Frame], count: int) -> list[Frame]:
    return [frames[round(at)] for at in np.linspace(len(frames) - 1, 0, max(min(count, len(frames)), 0))]


def _top(patch: Patch, camera: Camera) -> Top:
    corners = shapely.get_coordinates(patch.outline.exterior)
    outline = camera.project(np.column_stack([corners, np.full(len(corners), patch.height)]))
    middle = patch.outline.representative_point()
    return Top((middle.x, middle.y, patch.height), np.nan_to_num(outline).clip(0, 1), patch.outline)
