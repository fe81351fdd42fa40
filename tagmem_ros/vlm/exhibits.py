"""The reader's pictures: which show most that is new, their captions, and their close-ups."""

from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.language.names import plain
from tagmem_ros.language.transcript import ago
from tagmem_ros.objects.candidates import LIKELY
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.place import Place
from tagmem_ros.sensors.images import decompressed
from tagmem_ros.store.detections import Region
from tagmem_ros.store.entries import Entry
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Snapshot
from tagmem_ros.vlm.marks import marked
from tagmem_ros.vlm.reader import Exhibit

SURVEYED = 200  # pictures, among which those that show most are sought
# The cosine from which a thing counts as shown, and the share of a picture from which it is furniture.
SHOWN, LARGE = 0.8, 0.05
SURROUNDINGS = 1.8  # the side of a close-up, in its box's longer sides


def survey(beliefs: Beliefs, shown: Sequence[Entry], pool: Sequence[Entry], count: int) -> list[Entry]:
    """Each in turn shows most things that look like none shown so far. The `pool` has the preferred first."""
    views = [*shown, *pool[:SURVEYED]]
    things = [
        (n, thing) for n, view in enumerate(views) for thing in beliefs.states.detections.of(view.id) or ()
    ]
    things = [(n, thing) for n, thing in things if thing.region.area < LARGE]
    if not things:
        return []
    owners, vectors = np.array([n for n, _ in things]), np.array([thing.vector for _, thing in things])
    worth = np.array([thing.clarity * (1 - n / len(views) / 2) for n, thing in things])
    chosen: list[Entry] = []
    is_shown = owners < len(shown)
    for _ in range(count):
        worth[(vectors @ vectors[is_shown].T >= SHOWN).any(axis=1)] = 0
        if not worth.any():
            break
        best = int(np.bincount(owners, worth).argmax())
        chosen.append(views[best])
        is_shown = owners == best
    return chosen


def exhibit(log: Log, beliefs: Beliefs, view: Entry, boxes: dict[int, Region], now: float) -> Exhibit:
    """With a close-up of each numbered box. The caption names a place only as surely as it is known."""
    snapshot, places = log.get(Snapshot, view.id), beliefs.maps.places_for(view.id)
    chance = beliefs.maps.guess(view.id, snapshot).chance if snapshot else 0.0
    parts = [ago(now - view.stamp), view.robot and f"from robot {plain(view.robot)}"]
    for word, name, place in (("in", view.room, ""), ("at", view.surface, view.surface)):
        sureness = chance * places.sureness(Place(view.room, place))
        if name and sureness > LIKELY:
            parts.append(f"{'perhaps ' * (sureness < PARAMETERS.found)}{word} the {plain(name)}")
    parts += [f"with close-up {' and '.join(map(str, boxes))}"] * bool(boxes)
    jpeg = log.image(view.id) or b""
    with suppress(TagmemError):  # the indexer tells of a damaged picture
        jpeg = _with_close_ups(jpeg, boxes) if boxes else jpeg
    return Exhibit(view.id, ", ".join(filter(None, parts)), jpeg)


def _with_close_ups(jpeg: bytes, boxes: dict[int, Region]) -> bytes:
    """In a column on the right."""
    frame = decompressed(jpeg, cv2.IMREAD_COLOR)
    height, width = frame.shape[:2]
    side = max(height // max(len(boxes), 2), 1)
    sheet, marks = np.pad(frame, ((0, 0), (0, side), (0, 0))), {}
    share, rows = width / (width + side), height / side
    for row, (number, box) in enumerate(boxes.items()):
        reach = round(max(box.width * width, box.height * height, 1) * SURROUNDINGS)
        around = cv2.getRectSubPix(frame, (reach, reach), (box.centre[0] * width, box.centre[1] * height))
        sheet[row * side : (row + 1) * side, width:] = cv2.resize(
            around, (side, side), interpolation=cv2.INTER_CUBIC
        )
        marks[str(number)] = box._replace(left=box.left * share, right=box.right * share)
        marks[f"close-up {number}"] = Region(share, row / rows, 1.0, (row + 1) / rows)
    return marked(cv2.imencode(".png", sheet)[1].tobytes(), marks)
