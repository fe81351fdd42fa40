"""From a snapshot's pixels to a box and a vector for each object in it."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from tagmem_ros.errors import TagmemError
from tagmem_ros.perception.cache import cached
from tagmem_ros.perception.models.detector import Detector
from tagmem_ros.perception.models.image_encoder import ImageEncoder
from tagmem_ros.perception.models.runtime import Vectors
from tagmem_ros.perception.proposals import propose
from tagmem_ros.perception.scene import Scene
from tagmem_ros.store.detections import WHOLE, Detection, Region

VERSION = 2  # of what `extract` gives for a picture
CLOSE_UPS = 14  # a snapshot; further objects share one pass over the picture
LARGE = 0.2  # of the picture, each way: what is this large gains least by a close-up
CLOSE_UP_GRID = 10  # patches along a side: as good as the trained 14, at half the time
MARGIN = 1.2
UNCHANGED = 16  # grey levels

Pixels = NDArray[np.uint8]


class DamagedPictureError(TagmemError):
    """A stored picture cannot be decoded."""


class Extractor:
    """For one thread. Without a detector, the whole picture is one object."""

    def __init__(self, encoder: ImageEncoder, detector: Detector | None, cache: Path | None = None) -> None:
        self._encoder = encoder
        self._detector = detector
        self._cache = cache
        self._last: tuple[Pixels, list[tuple[Region, Vectors]]] | None = None
        #: Vectors with different fingerprints do not belong in one index.
        self.fingerprint = f"1 {encoder.fingerprint} {detector.fingerprint if detector else 'frames'}"

    def extract(self, jpeg: bytes, scene: Scene) -> list[Detection]:
        """Raises DamagedPictureError if the picture is damaged."""
        windows = np.round([window.box for window in scene.windows], 3).tolist() if self._detector else []
        key = f"{VERSION} {self.fingerprint} {windows} {scene.has_surfaces}"
        end = 5 + self._encoder.household.shape[1]
        return [
            Detection(
                Region(*row[:4].tolist()), float(row[4]), row[5:end], row[end:] if self._detector else None
            )
            for row in cached(self._cache, jpeg, key, lambda: self._rows(jpeg, scene))
        ]

    def _rows(self, jpeg: bytes, scene: Scene) -> Vectors:
        """For each object its box, objectness, vector and traits."""
        rgb = pixels_of(jpeg)
        if self._detector is None:
            return np.array([[*WHOLE, 0.0, *pooled(self._encoder, rgb, [WHOLE])[0]]], np.float32)
        found = propose(self._detector, rgb, scene)
        vectors = {
            n: vector
            for n, each in enumerate(found)
            if (vector := self._as_before(rgb, each.region)) is not None
        }
        fresh = [n for n in range(len(found)) if n not in vectors]
        fresh.sort(key=lambda n: min(found[n].region.width, found[n].region.height) >= LARGE)
        vectors |= {n: close_up(self._encoder, rgb, found[n].region) for n in fresh[:CLOSE_UPS]}
        self._last = rgb, [(found[n].region, vector) for n, vector in vectors.items()]
        if rest := fresh[CLOSE_UPS:]:
            vectors |= zip(rest, pooled(self._encoder, rgb, [found[n].region for n in rest]), strict=True)
        rows = [np.r_[each.region, each.objectness, vectors[n], each.traits] for n, each in enumerate(found)]
        return np.array(rows, np.float32)

    def _as_before(self, rgb: Pixels, box: Region) -> Vectors | None:
        """While the robot stands at a table, most objects look as they did in the last snapshot."""
        before, close_ups = self._last or (rgb, [])
        same = next((vector for region, vector in close_ups if region.iou(box) > 0.75), None)
        if same is None or before.shape != rgb.shape:
            return None
        old, new = (
            cv2.resize(_square(each, box)[0], (24, 24), interpolation=cv2.INTER_AREA)
            for each in (before, rgb)
        )
        return same if cv2.absdiff(old, new).max() <= UNCHANGED else None


def close_up(encoder: ImageEncoder, rgb: Pixels, box: Region) -> Vectors:
    square, within = _square(rgb, box)
    vector: Vectors = pooled(encoder, square, [within], CLOSE_UP_GRID)[0]
    return vector


def pooled(encoder: ImageEncoder, rgb: Pixels, boxes: list[Region], grid: int = 0) -> Vectors:
    """For each box, the vector of the patches that it touches."""
    grid = grid or encoder.grid
    starts = np.arange(grid) / grid
    regions = [
        np.outer((starts < bottom) & (starts + 1 / grid > top), (starts < right) & (starts + 1 / grid > left))
        for left, top, right, bottom in boxes
    ]
    return encoder.pool(encoder.tokens(rgb, grid, grid), np.reshape(regions, (len(boxes), -1)))


def pixels_of(jpeg: bytes) -> Pixels:
    """Raises DamagedPictureError if the picture is damaged."""
    bgr = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) if jpeg else None
    if bgr is None:
        raise DamagedPictureError("the picture is damaged")
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)


def _square(rgb: Pixels, box: Region) -> tuple[Pixels, Region]:
    """A square cut around a box, and the box within it."""
    height, width, _ = rgb.shape
    side = round(MARGIN * max(box.width * width, box.height * height))
    square = cv2.getRectSubPix(rgb, (side, side), (box.centre[0] * width - 0.5, box.centre[1] * height - 0.5))
    across, down = box.width * width / side / 2, box.height * height / side / 2
    return np.asarray(square, np.uint8), Region(0.5 - across, 0.5 - down, 0.5 + across, 0.5 + down)
