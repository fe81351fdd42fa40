"""What a jump of `map` to `odom` tells of the poses before it, where no pose graph does.

| the jump is | so | and the correction |
|---|---|---|
| more than odometry drifts on the way so far | the localiser started wrong | moves the whole way |
| less, and a localiser tracked a fixed map | the error is recent | moves only what the jump smeared |
| less, otherwise | a loop has closed | fades out along that loop |
"""

import math
from collections.abc import Iterable

import numpy as np

from tagmem_ros.sensors.cameras.change import is_same_scene
from tagmem_ros.sensors.localisation import trail
from tagmem_ros.sensors.localisation.trail import BEST, ERROR, ODOMETRY, STAMP, Array
from tagmem_ros.store.grid import FREE, Grid
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import CameraPose, Snapshot

DRIFT = 0.1  # the most error of odometry for each metre that is driven
UNSURE = 0.8  # metres of standard deviation, from which a localiser is lost
RECKONED = 30.0  # metres for which odometry is better than a localiser that is lost
REVISIT = 1.5  # metres between two passes of one place
TRACKING = 0.02  # metres by which a localiser that is at work changes its transform
BLOCKED = 0.02  # the share of the poses that a correction may move off the free floor
STILL = 0.1  # metres that a camera may move, and have the same view
OTHER_VIEW, OTHER_DEPTH = 0.05, 0.15  # the share of a view's depths that differ in another, and by how much


def reachable(rows: Array) -> Array:
    """A trail's rows, from after the last one that was lost and is too far back for odometry to tell."""
    too_far = np.flatnonzero((rows[:, ERROR] > UNSURE) & (_left_to_drive(rows) > RECKONED))
    return rows[too_far.max(initial=-1) + 1 :]


def corrected(rows: Array, jump: int, grid: Grid | None, *, is_fixed: bool) -> Array:
    """The best poses of a trail's rows. `jump` is the last row before it, and the last row is right."""
    best, exact = rows[:, BEST], trail.reckoned(rows, rows[-1])
    driven = (_left_to_drive(rows) - _left_to_drive(rows)[jump]).clip(min=0)  # from each row to the jump
    least = np.where(((np.arange(len(rows)) > jump) | (rows[:, ERROR] > UNSURE))[:, None], exact, best)
    explained = float(trail.apart(exact[jump], best[jump])) / DRIFT
    if rows[jump, ERROR] <= UNSURE < rows[jump:, ERROR].max():  # it was sure until it got lost
        return least
    if driven[0] <= explained:
        most = exact
    elif is_fixed and trail.apart(trail.reckoned(rows[:jump], rows[jump]), best[:jump]).max() > TRACKING:
        return least
    else:
        was_here = (np.linalg.norm(best[:, :2] - exact[jump, :2], axis=1) < REVISIT) & (driven > explained)
        shares = (1 - driven / driven[was_here].min(initial=driven[0])).clip(min=0)
        most = np.vstack([_spread(least[: jump + 1], shares[: jump + 1], exact[jump]), exact[jump + 1 :]])
    if grid is None:
        return most
    before, after = ((grid.at(each[:, :2]) != FREE).mean() for each in (least, most))
    return most if after <= before + BLOCKED else least


def last_carried(log: Log, views: Iterable[tuple[int, Snapshot]], rows: Array, jumped: float) -> float:
    """The stamp of the last view that shows another place though the wheels had not turned, or 0."""
    views = list(views)
    bases = trail.at([view.stamp for _, view in views], rows[:, STAMP], rows[:, ODOMETRY])
    last: dict[str, tuple[int, float, CameraPose | None]] = {}
    pairs = []
    for (fact_id, view), base in zip(views, bases, strict=True):
        if view.pose and view.camera_pose:
            mount = view.camera_pose.moved(view.pose.inverse)
            now = mount.moved(trail.pose(base)) if np.isfinite(base).all() else None
            old, stamp, then = last.get(view.camera, (0, 0.0, None))
            if now and then and stamp <= jumped and _is_same(now, then):
                pairs.append((view.stamp, old, fact_id))
            last[view.camera] = fact_id, view.stamp, now
    return next((stamp for stamp, old, new in reversed(pairs) if _differ(log, old, new)), 0.0)


def _spread(poses: Array, shares: Array, end: Array) -> Array:
    """Bends a way so that it has that end: first each step by its share of the turn, then by a shift."""
    turns, points = shares * trail.difference(end, poses[-1])[2], poses[:, 0] + 1j * poses[:, 1]
    bent = points[0] + np.cumsum(np.diff(points, prepend=points[0]) * np.exp(1j * turns))
    bent += shares * (complex(*end[:2]) - bent[-1])
    return np.column_stack([bent.real, bent.imag, poses[:, 2] + turns])


def _is_same(pose: CameraPose, other: CameraPose) -> bool:
    turn = 2 * math.acos(min(abs(np.dot(pose.orientation, other.orientation)), 1.0))
    return math.dist(pose.position, other.position) + trail.REACH * turn <= STILL


def _left_to_drive(rows: Array) -> Array:
    points = rows[::-1, ODOMETRY][:, :2]
    return np.asarray(np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1).cumsum()[::-1])


def _differ(log: Log, old: int, new: int) -> bool:
    """Whether two snapshots show different places: by their depth, or else by their pictures."""
    depth, other = log.depth(old), log.depth(new)
    if depth is None or other is None or depth.shape != other.shape:
        before, after = log.image(old), log.image(new)
        return bool(before and after and not is_same_scene(before, after))
    is_read = (depth > 0) & (other > 0)
    return bool((np.abs(depth - other) > OTHER_DEPTH * depth)[is_read].sum() > OTHER_VIEW * is_read.sum())
