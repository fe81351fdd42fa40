"""The reader's pictures: which show most that is new, their captions, and their close-ups."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.names import plain
from tagmem_ros.language.transcript import ago
from tagmem_ros.objects.appearance import SAME_LOOK
from tagmem_ros.objects.identify import LIKELY
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.place import Place
from tagmem_ros.store.detections import Region
from tagmem_ros.store.entries import Entry
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Snapshot
from tagmem_ros.vlm.reader import Exhibit

SURVEYED = 200  # pictures, among which those that show most are sought
CLOSE_UP = 256  # pixels
SURROUNDINGS = 0.4  # of a box's longer side, on each side of a close-up


def survey(beliefs: Beliefs, shown: Sequence[Entry], pool: Sequence[Entry], count: int) -> list[Entry]:
    """Each in turn shows most things that look like none shown so far. The `pool` has the preferred first."""
    views = [*shown, *pool[:SURVEYED]]
    things = [
        (n, thing) for n, view in enumerate(views) for thing in beliefs.states.detections.of(view.id) or ()
    ]
    if not things:
        return []
    owners, vectors = np.array([n for n, _ in things]), np.array([thing.vector for _, thing in things])
    worth = np.array([thing.clarity * (1 - n / len(views) / 2) for n, thing in things])
    chosen: list[Entry] = []
    is_shown = owners < len(shown)
    for _ in range(count):
        worth[(vectors @ vectors[is_shown].T >= SAME_LOOK).any(axis=1)] = 0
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
    return Exhibit(view.id, ", ".join(filter(None, parts)), _with_close_ups(jpeg, boxes) if boxes else jpeg)


def _with_close_ups(jpeg: bytes, boxes: dict[int, Region]) -> bytes:
    frame = Image.open(io.BytesIO(jpeg)).convert("RGB")
    sheet = Image.new("RGB", (frame.width + CLOSE_UP, max(frame.height, CLOSE_UP)), "white")
    sheet.paste(frame)
    side, pen = min(CLOSE_UP, sheet.height // len(boxes)), ImageDraw.Draw(sheet)
    for row, (number, box) in enumerate(boxes.items()):
        x, y = np.multiply(box.centre, frame.size)
        reach = max(box.width * frame.width, box.height * frame.height, 2) * (0.5 + SURROUNDINGS)
        around = (x - reach, y - reach, x + reach, y + reach)
        sheet.paste(ImageOps.contain(frame.crop(around), (side, side)), (frame.width, row * side))
        pen.rectangle(around, outline="red")
        pen.text((frame.width + 4, row * side), str(number), "red", font_size=24)
    encoded = io.BytesIO()
    sheet.save(encoded, "JPEG", quality=90)
    return encoded.getvalue()
