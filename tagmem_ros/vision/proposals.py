"""Where in a picture the objects are."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagmem_ros.facts.detections import EDGE, Region
from tagmem_ros.models.detector import Detector
from tagmem_ros.vision.scene import Scene, Window

PATCHES = 140  # for a window
UNGUIDED_GRID = 17  # for a whole picture with no surfaces to go by; square, as in training, it does best
FINEST = 15  # pixels along a patch: more zoom shows nothing new
SMALLEST = 14  # pixels along a box's longer side
SAME_BOX = 0.45  # intersection over union

FURNITURE = 0.08  # of the picture: where size cannot be measured, what lies in a larger box is no part of it

# The detector's logits: the least that a box needs, and what it loses for being doubtful.
LEAST = -4.4
LEAST_FAR = -3.2  # on a surface too far for a window of its own
LEAST_ELSEWHERE = -2.0  # on none of the known surfaces: mostly doors and furniture
PART = 1.8  # within a likelier box: mostly a label or a handle, but it may be a bowl's contents
CUT_OFF = 1.5


class Proposal(NamedTuple):
    box: Region
    objectness: float


def propose(detector: Detector, rgb: NDArray[np.uint8], scene: Scene) -> list[Proposal]:
    """The likeliest first."""
    proposals = [each for window in scene.windows for each in _in_window(detector, rgb, scene, window)]
    return sorted(proposals, key=lambda proposal: proposal.objectness, reverse=True)


def _in_window(detector: Detector, rgb: NDArray[np.uint8], scene: Scene, window: Window) -> list[Proposal]:
    extent = np.tile(rgb.shape[1::-1], 2)
    left, top, right, bottom = np.round(window.box * extent).astype(int)
    width, height = right - left, bottom - top
    if min(width, height) < SMALLEST:
        return []
    rows = columns = UNGUIDED_GRID
    if scene.has_surfaces:
        patch = max(math.sqrt(width * height / PATCHES), FINEST)
        rows, columns = (min(max(round(side / patch), 2), detector.grid) for side in (height, width))
    boxes, logits = detector.detect(rgb[top:bottom, left:right], rows, columns)
    boxes = boxes * np.tile((width, height), 2) + np.tile((left, top), 2)
    sizes = boxes[:, 2:] - boxes[:, :2]
    fits = (
        (sizes.max(axis=1) >= SMALLEST)
        & (sizes.min(axis=1) > 1)
        & (sizes.prod(axis=1) < 0.6 * width * height)
    )
    kept: list[Proposal] = []
    for index in sorted(np.flatnonzero(fits & (logits > LEAST)), key=lambda index: -logits[index]):
        found = Proposal(Region(*(boxes[index] / extent).tolist()), float(logits[index]))
        is_new = not any(_repeats(found, likelier) for likelier in kept)
        if is_new and not _is_cut_by(window.box, found.box) and scene.belongs(found.box, window):
            kept.append(found)
    wholes = [each for each in kept if scene.has_surfaces or each.box.area < FURNITURE]
    weighed = [
        Proposal(each.box, each.objectness - PART * _is_part(each, wholes) - CUT_OFF * each.box.is_cut_off)
        for each in kept
    ]
    return [each for each in weighed if each.objectness > _least(each.box, scene, window)]


def _is_cut_by(window: Region, box: Region) -> bool:
    """What runs out of a window, and not just out of the picture, is furniture or a wall."""
    return any(abs(side - edge) < EDGE < edge < 1 - EDGE for side, edge in zip(box, window, strict=True))


def _repeats(found: Proposal, likelier: Proposal) -> bool:
    """Whether it is the same box, or that object with a piece of the table around it."""
    surrounds = (
        found.box.overlap(likelier.box) > 0.7 * likelier.box.area and likelier.box.area < 0.6 * found.box.area
    )
    is_loose = surrounds and found.objectness < min(likelier.objectness - 0.5, -3.0)
    return is_loose or found.box.iou(likelier.box) >= SAME_BOX


def _least(box: Region, scene: Scene, window: Window) -> float:
    if window.surface or not scene.has_surfaces:
        return LEAST
    return LEAST_FAR if scene.footing(box) else LEAST_ELSEWHERE


def _is_part(part: Proposal, proposals: list[Proposal]) -> bool:
    return any(
        whole.box.area > part.box.area
        and whole.box.overlap(part.box) > 0.7 * part.box.area
        and whole.objectness > part.objectness - 0.5
        for whole in proposals
    )
