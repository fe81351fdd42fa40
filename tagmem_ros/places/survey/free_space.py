"""Where the snapshots' depth shows that there is no furniture."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from shapely import Polygon

from tagmem_ros.perception.geometry import Camera, in_picture
from tagmem_ros.places.survey.planes import Level, merged
from tagmem_ros.store.log import Log
from tagmem_ros.store.outlines import lattice
from tagmem_ros.store.records import Snapshot

# Metres.
BENEATH = 0.08  # a top, where it is tested: a ray to there must pass through it
BEYOND = 0.1  # by which a reading must be farther
HIDDEN = 0.5  # by which one is nearer, if something else is in the way
FARTHEST = 4.0

GRID = 10  # points along each side of an outline's bounds
VIEWS = 6  # the latest that are read
GONE, MOVED = 0.75, 0.2  # of a top must have been seen through


class FreeSpace:
    """For one survey."""

    def __init__(self, log: Log, snapshots: Iterable[int]) -> None:
        read = [(id, snapshot) for id in set(snapshots) if (snapshot := log.get(Snapshot, id))]
        read.sort(key=lambda each: (each[1].stamp, each[0]), reverse=True)
        #: The latest first.
        self.cameras = {id: camera for id, snapshot in read if (camera := Camera.of(snapshot))}
        self._depth = lru_cache(maxsize=64)(log.depth)

    def is_gone(self, level: Level) -> bool:
        """Whether it has been seen through since it was last seen."""
        return self.share(level.outline, level.height, {each.snapshot for each in level.patches}) >= GONE

    def trimmed(self, level: Level) -> list[Level]:
        """Without the patches from before it was pushed aside, which have been seen through in part."""
        first = min(each.snapshot for each in level.patches)
        if self.share(level.outline, level.height, {first}) < MOVED:
            return [level]
        kept = [e for e in level.patches if self.share(e.outline, e.height, {e.snapshot}) < MOVED]
        return merged(kept) or [level]

    def share(self, outline: Polygon, height: float, since: set[int] | None = None) -> float:
        """Of a level outline, that has been seen through: ever, or since the last of some snapshots."""
        points = np.insert(lattice(outline, GRID), 2, height - BENEATH, axis=1)
        votes, left, middle = np.zeros(len(points)), VIEWS, (outline.centroid.x, outline.centroid.y, height)
        for snapshot, camera in self.cameras.items():
            if not left or snapshot in (since or ()):
                break
            is_in_view = all(0 < each < 1 for each in camera.project_one(middle))
            is_near = is_in_view and camera.distance(middle) < FARTHEST
            if is_near and (depth := self._depth(snapshot)) is not None:
                seen, left = camera.project(points), left - 1
                is_shown = in_picture(seen)
                columns, rows = (seen[is_shown].clip(0, 0.999) * depth.shape[::-1]).astype(int).T
                ahead = np.einsum("pd,d->p", points[is_shown] - camera.position, camera.axes[2])
                beyond = np.where(depth[rows, columns] > 0, depth[rows, columns] - ahead, -np.inf)
                votes[is_shown] += np.select([beyond > BEYOND, beyond > -HIDDEN], [1, -1])
        return float((votes > 0).sum() / max(len(points), 1))
