"""What a frame adds to the snapshots that there are: space not yet seen well, or a change. No model runs."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from tagmem_ros.perception.geometry import Camera, in_picture
from tagmem_ros.places.maps import Maps
from tagmem_ros.sensors import images
from tagmem_ros.store.detections import PICTURE_PARTS
from tagmem_ros.store.log import Depth, Log
from tagmem_ros.store.records import Snapshot

SIDE = 160  # pixels along the longer side, at which views are compared
REMEMBERED = 5000  # the latest snapshots, among which earlier views are sought
COMPARED = 4  # of those, the nearest in pose
NEAR = 2.5  # metres between two cameras, plus as many for each radian between their headings

WORTHWHILE = 0.2  # of a frame must be new, or better seen
BETTER = 1.4  # times nearer, or twice that times sharper
# A point is as it was if, within so many pixels of where it should be, depth and colour come this near.
SLACK = 3
DEPTH_ERROR = 0.03, 0.02  # metres, and as a share of the depth
CONTRAST, GLARE = 16, 0.25  # levels, and as a share of the brighter
CHANGE = 10  # pixels within a 5x5 patch

Repeated = dict[int, Sequence[int]]
"""For each of some snapshots, those of its PICTURE_PARTS that are unchanged."""

_AROUND = np.ones((2 * SLACK + 1, 2 * SLACK + 1), np.uint8)


class Revisits:
    """It reads the earlier views from the log, so it outlasts a restart, and not a forgetting."""

    def __init__(self, log: Log, maps: Maps, refresh: float) -> None:
        """A snapshot stands for `refresh` seconds."""
        self._log, self._maps, self._refresh = log, maps, refresh
        self._known: deque[tuple[int, Snapshot, Camera]] = deque(maxlen=REMEMBERED)
        self._state = 0, ""  # those are read again when a pose is corrected, or the floor is left

    def repeated(self, snapshot: Snapshot, jpeg: bytes, depth: Depth | None) -> Repeated | None:
        """What it shows again of earlier snapshots. None if it adds to them, or may."""
        if depth is None or not (camera := Camera.of(snapshot)):
            return None
        new = _Cloud(snapshot, camera, jpeg, depth)
        unseen, nearest = np.ones(len(new.points), bool), self._nearest(snapshot, camera)
        for old in nearest.values():
            is_seen, is_changed = old.judge(new)
            # What a nearer view has confirmed, another's glare or error of pose does not dispute.
            if new.has_patch(is_changed & unseen) or (unseen.all() and old.has_patch(new.judge(old)[1])):
                return None
            unseen &= ~is_seen
        if not len(unseen) or unseen.mean() >= WORTHWHILE:
            return None
        return {id: old.parts_with(*new.judge(old)) for id, old in nearest.items()}

    def _nearest(self, snapshot: Snapshot, camera: Camera) -> dict[int, _Cloud]:
        since = snapshot.stamp - self._refresh
        state, self._state = self._state, (self._log.corrected, self._maps.today.name)
        if self._known and not (since <= self._known[-1][1].stamp <= snapshot.stamp and state == self._state):
            self._known.clear()
        last = self._known[-1][1].stamp if self._known else since
        after, before = np.nextafter(last, np.inf), np.nextafter(snapshot.stamp, 0)
        for id, each in self._log.between(Snapshot, after, before, own=True):
            if self._maps.is_current(id) and (seen_from := Camera.of(each)):
                self._known.append((id, each, seen_from))
        if not self._known:
            return {}
        poses = np.array([(*each.position, *each.axes[2]) for _, _, each in self._known])
        turns = np.arccos((poses[:, 3:] @ camera.axes[2]).clip(-1, 1))
        apart = np.linalg.norm(poses[:, :3] - camera.position, axis=1) + NEAR * turns
        # Of views from one spot, only the latest tells how things are.
        order = np.argsort(np.round(apart, 1) - 1e-6 * np.arange(len(apart)))[:COMPARED]
        nearest = [self._known[n] for n in order if apart[n] <= 2 * NEAR and self._known[n][1].stamp >= since]
        stored = [(each, self._log.image(each[0]), self._log.depth(each[0])) for each in nearest]
        return {
            id: _Cloud(old, seen_from, jpeg, depth)
            for (id, old, seen_from), jpeg, depth in stored
            if jpeg and depth is not None
        }


class _Cloud:
    """A view as coloured points in the map."""

    def __init__(self, snapshot: Snapshot, camera: Camera, jpeg: bytes, depth: Depth) -> None:
        self._camera, self._detail = camera, snapshot.detail or 0.0
        self._pixels = images.shrink(images.decompressed(jpeg, cv2.IMREAD_REDUCED_COLOR_2), SIDE)
        height, width = self._pixels.shape[:2]
        self._depth = np.asarray(cv2.resize(depth, (width, height), interpolation=cv2.INTER_NEAREST_EXACT))
        self._read = rows, columns = np.nonzero(self._depth)
        self._ahead, self._colours = self._depth[self._read], self._pixels[self._read].astype(np.float32)
        self.points = camera.unproject((columns + 0.5) / width, (rows + 0.5) / height, self._ahead)

    def judge(self, other: _Cloud) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """For each of another view's points: whether this one saw it about as well, and whether otherwise."""
        at = self._camera.project(other.points)
        is_in_view = in_picture(at)
        columns, rows = (np.nan_to_num(at).clip(0, 0.999) * self._depth.shape[::-1]).astype(int).T
        ahead = (other.points - self._camera.position) @ self._camera.axes[2]
        nearest, farthest, darkest, lightest = (band[rows, columns] for band in self._bands)
        error = DEPTH_ERROR[0] + DEPTH_ERROR[1] * ahead
        is_read = is_in_view & (self._depth[rows, columns] > 0)
        is_there = is_read & (ahead >= nearest - error) & (ahead <= farthest + error)
        is_as_clear = (ahead <= BETTER * other._ahead) & (2 * BETTER * self._detail >= other._detail)
        if not is_there.any():
            return is_there, is_read & (ahead < nearest - error)
        ours, theirs = self._pixels[rows, columns][is_there], other._colours[is_there]
        colours = other._colours * ((ours.mean(axis=0) + 1) / (theirs.mean(axis=0) + 1))
        # Glare moves with the camera, and exposure does not scale all levels alike.
        excess = np.maximum(darkest - colours, colours - lightest) - GLARE * np.maximum(colours, darkest)
        is_other_colour = (excess > CONTRAST).any(axis=1)
        is_changed = (is_read & (ahead < nearest - error)) | (is_there & is_as_clear & is_other_colour)
        return is_there & is_as_clear, is_changed

    def parts_with(self, is_seen: NDArray[np.bool_], is_changed: NDArray[np.bool_]) -> list[int]:
        """The parts of its picture in which most points were seen again, and hardly any has changed."""
        (across, down), (height, width), (rows, columns) = PICTURE_PARTS, self._depth.shape, self._read
        parts = columns * across // width * down + rows * down // height
        read, seen, changed = (
            np.bincount(parts, each, across * down) for each in (None, is_seen, is_changed)
        )
        return list(np.flatnonzero((seen > read / 2) & (changed < CHANGE)).tolist())

    def has_patch(self, marked: NDArray[np.bool_]) -> bool:
        """Whether some of its points lie close enough together to be a thing, and not noise."""
        picture = np.zeros(self._depth.shape, np.uint8)
        picture[self._read] = marked
        return bool(cv2.boxFilter(picture, -1, (5, 5), normalize=False).max() >= CHANGE)

    @cached_property
    def _bands(self) -> tuple[MatLike, ...]:
        """The least and greatest depth, and colour, around each pixel."""
        nearest = cv2.erode(np.where(self._depth > 0, self._depth, np.inf).astype(np.float32), _AROUND)
        darkest, lightest = cv2.erode(self._pixels, _AROUND), cv2.dilate(self._pixels, _AROUND)
        return nearest, cv2.dilate(self._depth, _AROUND), darkest, lightest
