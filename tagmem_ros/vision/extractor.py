"""From a snapshot's pixels to a box and a vector for each object in it."""

import hashlib
import os
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from tagmem_ros.errors import TagmemError
from tagmem_ros.facts.detections import WHOLE, Detection, Region
from tagmem_ros.models.detector import Detector
from tagmem_ros.models.image_encoder import ImageEncoder
from tagmem_ros.models.runtime import Vectors
from tagmem_ros.vision.proposals import propose
from tagmem_ros.vision.scene import Scene

VERSION = 1  # of what `extract` gives for a picture
CLOSE_UPS = 8  # a snapshot; further objects share one pass over the picture
MAX_OBJECTS = 32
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
        self._last: tuple[Pixels, list[Detection]] | None = None
        #: Vectors with different fingerprints do not belong in one index.
        self.fingerprint = f"{VERSION} {encoder.fingerprint} {detector.fingerprint if detector else 'frames'}"

    def extract(self, jpeg: bytes, scene: Scene) -> list[Detection]:
        """Raises DamagedPictureError if the picture is damaged."""
        if self._cache is None:
            return self._extract(jpeg, scene)
        windows = np.round([window.box for window in scene.windows], 3).tolist() if self._detector else []
        key = f"{self.fingerprint} {windows} {scene.has_surfaces}"
        path = self._cache / f"{hashlib.sha256(jpeg + key.encode()).hexdigest()[:32]}.npy"
        if not path.exists():
            self._cache.mkdir(mode=0o700, parents=True, exist_ok=True)
            rows = [[*each.region, each.objectness, *each.vector] for each in self._extract(jpeg, scene)]
            partial = path.with_suffix(f".{os.getpid()}.npy")
            np.save(partial, np.array(rows, np.float32))
            partial.replace(path)
        return [Detection(Region(*row[:4].tolist()), float(row[4]), row[5:]) for row in np.load(path)]

    def _extract(self, jpeg: bytes, scene: Scene) -> list[Detection]:
        bgr = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) if jpeg else None
        if bgr is None:
            raise DamagedPictureError("the picture is damaged")
        rgb = np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)
        if self._detector is None:
            return [Detection(WHOLE, 0.0, self._pooled(rgb, [WHOLE], self._encoder.grid)[0])]
        detections: list[Detection] = []
        close_ups: list[Detection] = []
        rest = []
        for box, objectness in propose(self._detector, rgb, scene)[:MAX_OBJECTS]:
            vector = self._as_before(rgb, box)
            if vector is None and len(close_ups) == CLOSE_UPS:
                rest.append((box, objectness))
            elif vector is None:
                close_ups.append(Detection(box, objectness, self._close_up(rgb, box)))
            else:
                detections.append(Detection(box, objectness, vector))
        detections += close_ups
        self._last = rgb, detections
        if not rest:
            return detections
        vectors = self._pooled(rgb, [box for box, _ in rest], self._encoder.grid)
        return detections + [
            Detection(box, logit, vector) for (box, logit), vector in zip(rest, vectors, strict=True)
        ]

    def _as_before(self, rgb: Pixels, box: Region) -> Vectors | None:
        """While the robot stands at a table, most objects look as they did in the last snapshot."""
        before, detections = self._last or (rgb, [])
        same = next((each for each in detections if each.region.iou(box) > 0.75), None)
        if same is None or before.shape != rgb.shape:
            return None
        old, new = (
            cv2.resize(_square(each, box)[0], (24, 24), interpolation=cv2.INTER_AREA)
            for each in (before, rgb)
        )
        return same.vector if cv2.absdiff(old, new).max() <= UNCHANGED else None

    def _close_up(self, rgb: Pixels, box: Region) -> Vectors:
        square, within = _square(rgb, box)
        vector: Vectors = self._pooled(square, [within], CLOSE_UP_GRID)[0]
        return vector

    def _pooled(self, rgb: Pixels, boxes: list[Region], grid: int) -> Vectors:
        """For each box, the vector of the patches that it touches."""
        starts = np.arange(grid) / grid
        regions = [
            np.outer(
                (starts < bottom) & (starts + 1 / grid > top), (starts < right) & (starts + 1 / grid > left)
            )
            for left, top, right, bottom in boxes
        ]
        return self._encoder.pool(
            self._encoder.tokens(rgb, grid, grid), np.reshape(regions, (len(boxes), -1))
        )


def _square(rgb: Pixels, box: Region) -> tuple[Pixels, Region]:
    """A square cut around a box, and the box within it."""
    height, width, _ = rgb.shape
    side = round(MARGIN * max(box.width * width, box.height * height))
    square = cv2.getRectSubPix(rgb, (side, side), (box.centre[0] * width - 0.5, box.centre[1] * height - 0.5))
    across, down = box.width * width / side / 2, box.height * height / side / 2
    return np.asarray(square, np.uint8), Region(0.5 - across, 0.5 - down, 0.5 + across, 0.5 + down)
