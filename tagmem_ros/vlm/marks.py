"""Marks on a picture, by which a model can say what it means."""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import ArrayLike

from tagmem_ros.sensors.images import decompressed
from tagmem_ros.store.detections import Region

SIDE = 960  # pixels along the longer side at least, so that marks hide little
MAGENTA, CYAN, WHITE, BLACK = (255, 0, 255), (255, 255, 0), (255, 255, 255), (0, 0, 0)
FONT = cv2.FONT_HERSHEY_SIMPLEX, 0.5
MARGIN = 3  # pixels between a box and what it holds


def marked(
    jpeg: bytes, boxes: Mapping[str, Region], outlines: Mapping[str, ArrayLike] | None = None
) -> bytes:
    """Each under its label. An outline is points in fractions of the picture. May raise TagmemError."""
    if not (boxes or outlines):
        return jpeg
    pixels = decompressed(jpeg, cv2.IMREAD_COLOR)
    scale = max(SIDE / max(pixels.shape), 1.0)
    pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    size, tags = np.array(pixels.shape[1::-1]), []
    for label, outline in (outlines or {}).items():
        points = (np.asarray(outline) * size).astype(np.int32)
        cv2.polylines(pixels, [points], isClosed=True, color=CYAN, thickness=2)
        tags.append((label, points[points[:, 1].argmax()], CYAN, BLACK))
    for label, box in boxes.items():
        corners = (np.reshape(box, (2, 2)) * size + [[-MARGIN], [MARGIN]]).astype(int)
        cv2.rectangle(pixels, corners[0].tolist(), corners[1].tolist(), MAGENTA)
        tags.append((label, corners[0], MAGENTA, WHITE))
    for label, corner, colour, ink in tags:
        (width, height), _ = cv2.getTextSize(label, *FONT, 1)
        x, y = corner.clip((0, height + 4), size - (width + 3, 1)).tolist()
        cv2.rectangle(pixels, (x, y - height - 4), (x + width + 2, y), colour, cv2.FILLED)
        cv2.putText(pixels, label, (x + 1, y - 2), *FONT, ink, 1, cv2.LINE_AA)
    return cv2.imencode(".jpg", pixels)[1].tobytes()
