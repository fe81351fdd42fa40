"""Loop closure and relocalisation. A pose graph or a jump corrects the trail, and the facts follow."""

import math
from collections.abc import Callable

import numpy as np

from tagmem_ros.places.maps import Maps
from tagmem_ros.sensors.localisation import jumps, trail
from tagmem_ros.sensors.localisation.jumps import UNSURE
from tagmem_ros.sensors.localisation.links import HISTORY
from tagmem_ros.sensors.localisation.pose_graph import PoseGraph
from tagmem_ros.sensors.localisation.trail import BEST, DENSE, ERROR, ODOMETRY, STAMP, STEP, Array, Trail
from tagmem_ros.sensors.localisation.transforms import Transforms, planar
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import STILL, Action, Naming, Pose, Snapshot

# Metres, as `trail.apart` gives them.
SLIGHT = 0.03  # a lesser correction is not worth its work
JUMP = 0.4  # within SMEAR. A lesser change of `map` to `odom` is a localiser's usual work.
TAIL = 1.0  # driven after a graph's last node, up to which the robot goes with that node

# Seconds.
SMEAR = 2.0  # over which interpolation and stamps ahead spread a jump
SETTLE = 8.0  # after a jump, in which a pose graph or a new map may yet explain it
WATCHED = 3600.0  # before a jump, in which snapshots may show that the robot was carried

FASTEST = 3.0  # metres a second. Odometry that is faster has been reset.

Facts = dict[int, Action | Snapshot]


class Trajectory:
    """Call it inside `Store.writing`. `move` is given each fact that is to be corrected, and by how much."""

    def __init__(
        self, log: Log, maps: Maps, transforms: Transforms, move: Callable[[int, Pose], None]
    ) -> None:
        self._log, self._maps, self._transforms, self._move = log, maps, transforms, move
        self.trail, self.graph = Trail(), PoseGraph()
        self.path: Array = np.empty((0, 4))  # as it was last followed
        self.optimised = -math.inf  # when a path or a graph last came
        self.corrected = -math.inf  # when that, or a jump, last moved the robot far
        self._has_odometry = False
        self._unbroken = 0.0  # the stamp before which a jump tells nothing
        self._jump: tuple[float, float] | None = None  # when one began, and when it was last under way
        self._leap = 0.0  # how far it has moved the robot
        self.is_map_fixed = False

    def follow(self) -> bool:
        """Call it when a transform has come. Gives whether the trail has grown."""
        stamp = self._transforms.newest
        if stamp < self.trail.end - HISTORY:  # a recording has started again
            self._jump = None
            self.leave()
        if stamp < self.trail.end + STEP:
            return False
        if (believed := self._transforms.in_map(self._transforms.base_frame, stamp)) is None:
            return False
        odometry, error = self._transforms.odometry(stamp), self._transforms.error(stamp)
        rows = self.trail.between(max(min(stamp - SMEAR, self.trail.end), self._unbroken)).copy()
        by_wheels = believed if odometry is None else odometry
        now = self.trail.add(stamp, trail.row(planar(believed)), trail.row(planar(by_wheels)), error)
        had_odometry, self._has_odometry = self._has_odometry, odometry is not None
        if not (len(rows) and had_odometry and self._has_odometry) or _is_reset(rows[-1], now):
            self._unbroken, self._jump = stamp, None
        elif (leap := float(trail.apart(trail.reckoned(now, rows[0]), now[BEST]))) > JUMP or error > UNSURE:
            was_lost = max(error, rows[:, ERROR].max()) > UNSURE  # then those facts have their own doubt
            self._leap = max(self._leap if self._jump else 0.0, 0.0 if was_lost else leap)
            self._jump = (self._jump[0] if self._jump else rows[0, STAMP]), stamp
            self.corrected = stamp
        elif self._jump and stamp > self._jump[1] + SETTLE:
            self.settle()
        return True

    def unsettled(self, stamp: float) -> float:
        """Until a jump is followed, a pose that it may correct counts as lost."""
        jump, leap = self._jump, self._leap
        return max(leap, UNSURE) if jump and leap and self._unbroken <= stamp <= jump[1] else 0.0

    def settle(self) -> None:
        """Follow a jump now, unless the localiser is still lost."""
        if not self._jump or self._transforms.error(self.trail.end) > UNSURE:
            return
        (began, _), self._jump, today = self._jump, None, self._maps.today
        views = self._log.between(Snapshot, max(self._unbroken, began - WATCHED), own=True)
        carried = jumps.last_carried(self._log, views, self.trail.between(self._unbroken), began + SMEAR)
        self._unbroken = max(self._unbroken, carried - STEP)
        if not len(rows := jumps.reachable(self.trail.between(self._unbroken))):
            return
        grid = self._log.get(Grid, today.grid_id)
        grid = grid and grid.moved(today.alignment.origin.inverse)
        jump = int(np.searchsorted(rows[:-1, STAMP], began))
        best = jumps.corrected(rows, jump, grid, is_fixed=self.is_map_fixed)
        changed = rows[(trail.apart(best, rows[:, BEST]) > SLIGHT) | (rows[:, ERROR] > UNSURE), STAMP]
        rows[:, BEST], rows[:, ERROR] = best, 0.0
        if len(changed):
            facts = self._facts(changed[0] - DENSE, changed[-1] + DENSE)
            self._move_facts(facts, self._on_trail([fact.stamp for fact in facts.values()]))

    def leave(self) -> float:
        """The map frame is another now. Gives the stamp since which it is, if a jump has just told."""
        since = self._jump[0] + SMEAR if self._jump else math.inf
        self.trail.drop_before(since)
        self.graph, self.path, self._jump = PoseGraph(), np.empty((0, 4)), None
        return since

    def follow_path(self, path: Array) -> None:
        """Mostly a path only grows, so only what has changed is followed."""
        self.optimised, before = self.trail.end, self.path
        was = before[np.searchsorted(before[:-1, 0], path[:, 0])] if len(before) else path * np.nan
        moved = np.where(was[:, 0] == path[:, 0], trail.apart(path[:, 1:], was[:, 1:]), np.nan)
        self.path = np.where((moved <= SLIGHT)[:, None], was, path)
        if not len(changed := np.flatnonzero(~(moved <= SLIGHT))):
            return
        was, now = was[moved >= 0], self.path[moved >= 0]
        path = path if (moved > JUMP / 2).any() else path[max(changed[0] - 1, 0) :]
        rows = self.trail.between(path[0, 0] - DENSE)
        # The node at which a localiser corrects itself is off, too, though nothing was optimised.
        earlier = path[path[:, 0] < (self._jump[0] if self._jump else path[-1, 0])]
        off = trail.apart(earlier[:, 1:], trail.at(earlier[:, 0], rows[:, STAMP], rows[:, BEST]))
        if (off > JUMP / 2).any():
            self._unbroken = max(self._unbroken, min(path[-1, 0], self.trail.end))
            self.corrected = self.trail.end
        elif self._has_odometry and (off <= JUMP / 2).all() and not (moved > SLIGHT).any():
            return
        until = _bend(rows, path, TAIL if self._has_odometry else 0.0)
        facts = self._facts(path[0, 0] - STEP, max(until, path[-1, 0] + STEP))
        stamps = [fact.stamp for fact in facts.values()]
        # Facts from before the trail go to the path where that is dense, and else with their node.
        poses = _or(self._on_trail(stamps), trail.at(stamps, path[:, 0], path[:, 1:]))
        self._move_facts(facts, _or(poses, _with_nodes(self._recorded(facts), stamps, was, now)))

    def _facts(self, since: float, until: float) -> Facts:
        """This robot's that have a pose on this floor."""
        facts: Facts = dict(self._log.between(Snapshot, since, until, own=True))
        facts |= self._log.between(Action, since, until, own=True)
        return {id: fact for id, fact in facts.items() if fact.pose and self._maps.is_current(id)}

    def _on_trail(self, stamps: list[float]) -> Array:
        rows = self.trail.between(min(stamps, default=math.inf) - DENSE, max(stamps, default=0.0) + DENSE)
        return trail.at(stamps, rows[:, STAMP], rows[:, BEST])

    def _recorded(self, facts: Facts) -> Array:
        """Their poses so far, in the map frame."""
        poses = np.reshape([trail.row(fact.pose or STILL) for fact in facts.values()], (-1, 3))
        return trail.then(trail.row(self._maps.today.alignment.origin.inverse), poses)

    def _move_facts(self, facts: Facts, poses: Array) -> None:
        """To those poses of the map frame, unless they are NaN. A naming moves with its anchor."""
        origin, moves = self._maps.today.alignment.origin, {}
        errors = trail.apart(poses, self._recorded(facts))
        for (fact_id, fact), right, off in zip(facts.items(), poses, errors, strict=True):
            if fact.pose and np.isfinite(off) and (off > SLIGHT or fact.pose_error > UNSURE):
                moves[fact_id] = origin.then(trail.pose(right)).then(fact.pose.inverse)
        namings = self._log.between(Naming, own=True) if moves else ()
        moves |= {id: moves[naming.anchor] for id, naming in namings if naming.anchor in moves}
        for fact_id, move in moves.items():
            self._move(fact_id, move)


def _or(poses: Array, others: Array) -> Array:
    return np.where(np.isnan(poses), others, poses)


def _with_nodes(poses: Array, stamps: list[float], was: Array, now: Array) -> Array:
    """Each pose, moved as the node before it was. NaN if that has not moved, or is not near it."""
    if not len(was):
        return poses * np.nan
    nodes = (np.searchsorted(was[:, 0], stamps, "right") - 1).clip(min=0)
    offsets = trail.then(trail.inverse(was[nodes, 1:]), poses)
    is_moved = (was != now).any(axis=1)[nodes] & (np.hypot(*offsets.T[:2]) <= TAIL)
    return np.where(is_moved[:, None], trail.then(now[nodes, 1:], offsets), np.nan)


def _bend(rows: Array, path: Array, tail: float) -> float:
    """Corrects a trail's rows by a path, and gives the stamp of the last of those.

    From a node on, odometry is trusted. A closure may lie between two nodes, so the one that fits is taken.
    """
    odometry = trail.at(path[:, 0], rows[:, STAMP], rows[:, ODOMETRY])
    is_known = ~np.isnan(odometry[:, 0])
    if not is_known.any():
        return 0.0
    path, odometry = path[is_known], odometry[is_known]
    has_left = (rows[:, STAMP] > path[-1, 0] + DENSE) & (trail.apart(rows[:, ODOMETRY], odometry[-1]) >= tail)
    rows = rows[np.searchsorted(rows[:, STAMP], path[0, 0] - STEP) : np.argmax([*has_left, True])]
    after = np.searchsorted(path[:, 0], rows[:, STAMP])
    frames = trail.then(path[:, 1:], trail.inverse(odometry))  # of odometry, by each node
    early = trail.then(frames[(after - 1).clip(min=0)], rows[:, ODOMETRY])
    late = trail.then(frames[after.clip(max=len(path) - 1)], rows[:, ODOMETRY])
    between = np.column_stack([np.interp(rows[:, STAMP], path[:, 0], path[:, axis]) for axis in (1, 2)])
    is_early = np.linalg.norm(early[:, :2] - between, axis=1) <= np.linalg.norm(late[:, :2] - between, axis=1)
    rows[:, BEST] = np.where(is_early[:, None], early, late)
    return float(rows[:, STAMP].max(initial=0.0))


def _is_reset(before: Array, now: Array) -> bool:
    gap = now[STAMP] - before[STAMP]
    return bool(gap > SETTLE or math.dist(before[ODOMETRY][:2], now[ODOMETRY][:2]) > JUMP + FASTEST * gap)
