"""Which pixels a detector's boxes are in. A network sees the picture stretched, cropped or padded.

No message states that. So each usual way is tried, and judged by whether its boxes outline things in depth,
and whether they stay on those while the camera moves.
"""

from collections import deque
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from tagmem_ros.perception.geometry import Camera
from tagmem_ros.sensors.cameras.lens import Lens, Size
from tagmem_ros.sensors.cameras.planes import Floats
from tagmem_ros.sensors.detectors.parallax import Parallax, depth_at
from tagmem_ros.settings import Detector
from tagmem_ros.store.log import Depth
from tagmem_ros.store.records import Point

Box = tuple[float, float, float, float]  # left, top, right and bottom

SQUARES = (*range(192, 641, 32), 300, 1024, 1280)
OBLONGS = ((320, 240), (512, 288), (640, 352), (640, 384), (640, 480), (960, 544))
SCALES = (1 / 4, 1 / 3, 1 / 2, 2 / 3, 1.5, 2, 3, 4)
FITS = ("stretch", "crop", "letterbox", "pad")

OVERHANG = 0.05  # of the network's size, by which a tracker's box may have its centre outside
MEMORY = 0.98  # of the evidence is left after each new box
CREDIBLE = 0.25  # of the boxes must outline something; flat things do not
PROOF = 2.5  # more boxes than the expected way outlines; one or two may be chance
UNLIKELY = 0.005  # the chance that so many boxes all keep to the left of the picture
STEP = 0.025  # of its range, by which a thing stands out
ON_RAY = 0.05  # of the picture, between a box's centre and the point that it comes with
SAME_FIT = 0.005
SETTLED = 10  # moves across and down, after which parallax has no more to say against a way

# Pairs of points across each side of a box, as shares of it: (side, inside or outside, point, x or y).
_ALONG = np.linspace(0.2, 0.8, 7)
_LEFT_RIGHT = np.array([[[(x, y) for y in _ALONG] for x in side] for side in ((0.25, -0.15), (0.75, 1.15))])
_PROBES = np.concatenate([_LEFT_RIGHT, _LEFT_RIGHT[..., ::-1]])


class Framing:
    """One detector's, on a camera whose info states `stated` and whose pictures are of `sent`.

    The first way is the expected one. `is_network` says that there is none, as with an OAK-D's own network.
    """

    def __init__(self, stated: Size, sent: Size, settings: Detector, *, is_network: bool) -> None:
        ways: list[tuple[tuple[float, float], str]] = [(stated, "stretch"), (sent, "stretch")]
        ways += [(size, fit) for size in (*zip(SQUARES, SQUARES, strict=True), *OBLONGS) for fit in FITS]
        ways += [((sent[0] * scale, sent[1] * scale), "stretch") for scale in SCALES]
        if settings.width:
            ways = [((settings.width, settings.height or settings.width), settings.fit)]
        self._is_told = len(ways) == 1
        self._is_network = is_network
        self._sizes = np.array([size for size, _ in ways], float)
        # The part of the picture that the network's input covers, in shares of the picture.
        self._spans = np.array([_span(size, sent, fit) for size, fit in ways])
        self._origins = (1 - self._spans) / 2 * np.array([[fit != "pad"] for _, fit in ways])
        self._hits, self._count = np.zeros(len(ways)), 0.0
        self._outside = np.zeros(len(ways))  # the hits that each needs, to make up for a box that did not fit
        self._off_ray = np.zeros((2, len(ways)))  # with y down, and with y up
        self._judged: list[deque[Floats]] = [deque(maxlen=50) for _ in range(2)]  # with depth, and without
        self._reach = 0.0  # the rightmost edge so far, as a share of the picture
        self._parallax = Parallax(len(ways))
        self._chosen = 0
        self._has_placed = False  # whether the chosen way has given a region

    def learn(self, box: Box, lens: Lens, depth: Depth | None) -> None:
        corners = self._corners(box)
        off_centre = np.abs((corners.mean(axis=1) - self._origins) / self._spans - 0.5)
        self._outside[(off_centre > 0.5 + OVERHANG).any(axis=1)] = PROOF
        self._reach = max(self._reach, corners[:2, 1, 0].max())
        centre, size = corners[0].mean(axis=0), corners[0, 1] - corners[0, 0]
        if any((np.abs(centre - each) <= size).all() for each in self._judged[depth is None]):
            return  # the same box again is no more evidence
        self._judged[depth is None].append(centre)
        if depth is not None:
            hits = _outlines(_straightened(corners, lens), depth)
            self._hits, self._outside = MEMORY * self._hits + hits, self._outside - hits
            self._count = MEMORY * self._count + 1

    def follow(self, boxes: Mapping[str, Box], lens: Lens, camera: Camera, depth: Depth) -> bool:
        """Give it each name that shows just once in a look. True if the regions so far turn out wrong."""
        if self._is_told or (self._has_placed and self._parallax.moves.min() >= SETTLED):
            return False
        corners = {name: _straightened(self._corners(box), lens) for name, box in boxes.items()}
        self._parallax.follow(corners, camera, depth)
        # Later on, one odd box must not undo all that a sound detector has found.
        is_outvoted = self._parallax.moves.sum() < 2 * SETTLED and self._chosen not in self._likely()
        is_wrong = self._has_placed and (is_outvoted or bool(self._drifts()[self._chosen]))
        self._has_placed &= not is_wrong
        return is_wrong

    def region(self, box: Box, lens: Lens) -> Floats | None:
        """Its two corners, in shares of the pinhole's picture. None while the likely ways disagree on it."""
        if not len(likely := self._likely()):
            return None
        corners = self._corners(box)[likely]
        if (np.ptp(corners.mean(axis=1), axis=0) > (corners[0, 1] - corners[0, 0]) / 2).any():
            return None
        self._chosen, self._has_placed = likely[0], True
        return np.asarray(_straightened(corners[:1], lens)[0])

    def upright(self, box: Box, point: Point, lens: Lens) -> Point | None:
        """An OAK-D's y points up, though its frame's points down. The box tells. None while it does not."""
        x, y, z = point
        rays = np.array([[x, y], [x, -y]]) / z * (lens.fx, lens.fy) + (lens.cx, lens.cy)
        gaps = np.linalg.norm(self._corners(box).mean(axis=1) - (rays / lens.size)[:, None], axis=2)
        self._off_ray = MEMORY * self._off_ray + np.minimum(gaps, ON_RAY)
        down, up = self._off_ray.min(axis=1)
        best = self._off_ray[int(up < down)].argmin()
        if gaps[int(up < down), best] >= ON_RAY and abs(down - up) < SAME_FIT:
            return point  # no way explains it, so the message is taken at its word
        self._chosen = int(best)
        if abs(down - up) < SAME_FIT:
            return (x, 0.0, z) if abs(y) < 2 * ON_RAY else None
        return (x, -y, z) if up < down else point

    def covers(self, at: Floats, margin: float) -> bool:
        """Whether the network sees a point of the picture."""
        within = (at - self._origins[self._chosen]) / self._spans[self._chosen]
        return bool((np.abs(np.hstack([at, within]) - 0.5) <= 0.5 - margin).all())

    def _likely(self) -> NDArray[np.intp]:
        if self._is_told:
            return np.array([0])
        hits, is_possible = self._hits, (self._outside <= 0) & ~self._drifts()
        is_credible = is_possible & (hits > CREDIBLE * self._count)
        best = hits[is_credible].max(initial=0)
        leaders = np.flatnonzero(is_credible & (hits > best - 0.5))
        # The size that the info states, unless that of the pictures themselves does better.
        expected = max((0, 1), key=lambda way: (is_possible[way], hits[way]))
        is_confined = self._reach < 0.8 and self._reach ** max(map(len, self._judged)) < UNLIKELY
        is_borne_out = is_credible[expected] or self._parallax.bears_out(expected)
        if self._is_network or not is_possible[expected] or (is_confined and not is_borne_out):
            return leaders if best >= PROOF else leaders[:0]
        if best < hits[expected] + 0.5:
            return np.array([expected])
        return leaders if best >= hits[expected] + PROOF else np.append(expected, leaders)

    def _drifts(self) -> NDArray[np.bool_]:
        """A poor pose makes any way drift, so one that outlines things is excused."""
        return ~self._parallax.is_possible & (self._hits < max(PROOF, CREDIBLE * self._count))

    def _corners(self, box: Box) -> Floats:
        """For each way. A box that is at most one pixel large is in shares of the network's input."""
        sizes = self._sizes[:, None] if max(box) > 1.5 else 1.0
        return np.asarray(np.reshape(box, (2, 2)) / sizes * self._spans[:, None] + self._origins[:, None])


def _span(size: tuple[float, float], picture: Size, fit: str) -> Floats:
    shares = np.divide(size, picture)
    return np.ones(2) if fit == "stretch" else shares / (shares.max() if fit == "crop" else shares.min())


def _straightened(corners: Floats, lens: Lens) -> Floats:
    return np.asarray(lens.straightened(corners.reshape(-1, 2) * lens.size) / lens.size).reshape(-1, 2, 2)


def _outlines(corners: Floats, depth: Depth) -> NDArray[np.bool_]:
    """Whether depth steps back at three sides of each box. A thing stands on the fourth."""
    low, size = (each[:, None, None, None] for each in (corners[:, 0], corners[:, 1] - corners[:, 0]))
    inside, outside = np.moveaxis(depth_at(depth, low + _PROBES * size), 2, 0)
    # A stereo camera has no reading in a thing's shadow.
    steps = np.where(outside > 0, outside > (1 + STEP) * inside, 0.5) * (inside > 0)
    return np.asarray(np.sort(steps.mean(axis=2), axis=1)[:, 1] > 0.6)
