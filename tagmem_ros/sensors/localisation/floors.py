"""Which floor each occupancy grid shows: the map has grown, or is of a known floor, or is of a new one.

The grids that follow from each other are one mapping, and share a frame. A mapping that starts from nothing
counts as a new floor until it shows enough of a known one. Its facts are then moved there.
"""

import itertools
import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from tagmem_ros.errors import TagmemError
from tagmem_ros.places.alignment import Alignment
from tagmem_ros.places.maps import Maps
from tagmem_ros.places.registration import SAME, Plan, recognise
from tagmem_ros.sensors.localisation.jumps import UNSURE
from tagmem_ros.sensors.localisation.trajectory import Trajectory
from tagmem_ros.store.database import Store
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.jobs import REDO, Jobs
from tagmem_ros.store.log import Log
from tagmem_ros.store.places import Places
from tagmem_ros.store.records import STILL, Action, Floor, Naming, Pose, Snapshot

GROWTH = 1.15  # times as much wall, at which a mapping is compared with the known floors again
KEPT = 0.9  # the share of an earlier grid's walls, with which a later one replaces it
SCRAP = 8.0  # metres of wall. A first scan with less tells nothing of the next.
STARTING = 15.0  # seconds of facts that a run may record before its first grid comes
BUILDING = 30.0  # seconds between two messages of a SLAM that is at work
# How much a grid may dispute of the one before it, as SAME, and the share of that one's walls that it keeps.
LOADED, BUILT, BENT = (SAME, 0.97), (0.15, 0.75), (0.7, 0.3)  # by a map server, by SLAM, and by a closure

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Mapping:
    floor: str
    since: int  # the id of its first fact
    latest: Plan  # in the map frame
    known: dict[str, Plan]  # each floor as it was before, while there is more to learn from that
    judged: float = 0.0  # metres of wall that it had when it was last compared with those
    updates: int = 0


class Floors:
    """Call it inside `Store.writing`. `move` is given each fact that changes floor, and any correction."""

    def __init__(
        self, store: Store, log: Log, maps: Maps, move: Callable[[int, Pose | None], None], robot: str
    ) -> None:
        """`robot` is put into the names of new floors, which must differ from those of other robots."""
        self._store, self._log, self._maps = store, log, maps
        self._move, self._robot = move, robot
        self._start = log.last_id() + 1
        self._mapping: _Mapping | None = None
        self._heard = -math.inf

    @property
    def is_fixed(self) -> bool:
        """Whether the map is one that a map server has loaded, and not one that SLAM is building."""
        return bool(self._mapping and not self._mapping.updates)

    def take(self, grid: Grid, now: float, slam: Trajectory, leave: Callable[[], int]) -> bool:
        """Gives whether the floor or its alignment has changed.

        `leave` is called when the map frame turns out to be another. It gives the first fact in the new one.
        """
        self._store.restore_on_rollback(self)
        mapping, before, heard, self._heard = self._mapping, self._maps.today, self._heard, now
        going = mapping if mapping and mapping.floor == before.name else None
        if going and grid == going.latest.grid:
            return False
        plan, worked = Plan(grid), max(slam.optimised, heard if going and going.updates > 1 else -math.inf)
        limits = LOADED if now - worked > BUILDING else BUILT if now - slam.corrected > BUILDING else BENT
        if going and _follows(plan, going.latest, *limits):
            self._mapping = self._grown(replace(going, latest=plan, updates=going.updates + 1))
        else:
            self._mapping = self._begun(plan, leave if mapping else self._first_of_run)
        self._keep(self._mapping)
        after = self._maps.today
        return (before.name, before.alignment.origin) != (after.name, after.alignment.origin)

    def rename(self, was: str, name: str) -> str:
        """Gives what was done. Raises TagmemError if a places file names it, or the name is taken."""
        maps = self._maps
        if any(each.map == was for _, each in self._log.between(Places)):
            raise TagmemError(f"name: the floor {was!r} has its name from the `map` of a places file")
        if maps.is_taken(name):
            raise TagmemError(f"name: another floor is, or was, called {name!r}")
        facts = [each for each in self._log.own_since(0) if maps.is_on(was, each)]
        self._log.append(Floor(map=name, was=was))
        maps.set_survey(name, maps.survey(was))
        for fact_id in facts:
            Jobs(self._store, REDO).add(fact_id)
        return f"The floor {was!r} is now {name!r}."

    def _begun(self, plan: Plan, first_fact: Callable[[], int]) -> _Mapping:
        maps, today, next_id = self._maps, self._maps.today, self._log.last_id() + 1
        if not self._own_grid():
            return _Mapping(today.name, next_id, plan, {})
        grids = {each.name: self._log.get(Grid, each.grid_id) for each in (today, *maps.known.values())}
        known = {name: Plan(grid) for name, grid in grids.items() if grid}
        old = None if self._mapping else known.get(today.name)
        if old and self._unrecognised and _has_outgrown(plan, old, today.alignment.origin):
            return self._grown(self._resumed(_Mapping(today.name, next_id, plan, known, old.length)))
        floor, origin = self._recognised(plan, known) or (self._new_name(), STILL)
        if self._mapping and (floor, origin) == (today.name, today.alignment.origin):
            return _Mapping(floor, next_id, plan, known, plan.length, self._mapping.updates + 1)
        return self._filed(_Mapping(floor, first_fact(), plan, known, plan.length), origin)

    def _grown(self, mapping: _Mapping) -> _Mapping:
        plan, known, today = mapping.latest, mapping.known, self._maps.today
        if not known or plan.length < GROWTH * mapping.judged:
            return mapping
        mapping, old = replace(mapping, judged=plan.length), known.get(mapping.floor)
        if old and (fit := plan.refined(old, today.alignment.origin)).is_telling and fit.holds(BENT[0]):
            return self._filed(mapping, fit.origin)
        otherwise = (self._new_name(), STILL) if old else (today.name, today.alignment.origin)
        floor, origin = self._recognised(plan, known) or otherwise
        if floor != today.name:  # the floor that it was taken for gets back what it had
            self._log.remove(self._own_grid())
            if old:
                self._log.append(old.grid.model_copy(update={"floor": today.name}))
        return self._filed(replace(mapping, floor=floor), origin)

    def _recognised(self, plan: Plan, known: dict[str, Plan]) -> tuple[str, Pose] | None:
        floors = self._maps.known
        usual = [(name, each) for name in known if name in floors for each in floors[name].alignment.origins]
        return recognise(plan, known, usual)

    def _filed(self, mapping: _Mapping, origin: Pose) -> _Mapping:
        """Puts its facts on its floor."""
        maps, floor, was = self._maps, mapping.floor, self._maps.today
        if (floor, origin) == (was.name, was.alignment.origin):
            return mapping
        is_new = floor not in maps.known
        if floor != was.name:
            self._log.append(Floor(map=floor, since=mapping.since))
            self._store.put(f"unrecognised {was.name}", None)
            self._store.put(f"unrecognised {floor}", mapping.since if is_new else None)
            logger.info("the map is of %s floor: %s", "a new" if is_new else "a known", floor)
        if is_new:
            maps.set_survey(floor, Places())
        alignment = Alignment() if is_new else maps.known[floor].alignment
        maps.align(floor, alignment.with_origin(origin).with_ground(was.alignment.ground))
        move = origin.then(was.alignment.origin.inverse) if origin != was.alignment.origin else None
        for fact_id in self._log.own_since(mapping.since):
            fact = self._log.any(fact_id)
            # A correction ends a pose's doubt, so a lost one is left for the localiser to correct.
            is_sure = isinstance(fact, Action | Snapshot) and fact.pose_error <= UNSURE
            self._move(fact_id, move if is_sure or isinstance(fact, Naming) else None)
        return mapping

    def _keep(self, mapping: _Mapping) -> None:
        """SLAM sends the whole map again and again, so each grid takes the place of its floor's last."""
        origin, old = self._maps.today.alignment.origin, mapping.known.get(mapping.floor)
        grid = mapping.latest.grid.moved(origin)
        if old and self._unrecognised and _has_outgrown(mapping.latest, old, origin):
            self._mapping = self._resumed(mapping)
        elif old and mapping.latest.fit(old, origin).overlap[1] >= KEPT:
            self._mapping = replace(mapping, known={})
        elif old:
            grid = grid.filled_from(old.grid)
        grid = grid.model_copy(update={"floor": mapping.floor})
        if self._log.get(Grid, kept := self._own_grid()) != grid:
            self._log.remove(kept)
            self._log.append(grid)
            self._maps.refresh()

    @property
    def _unrecognised(self) -> int:
        """The first fact on today's floor, if that was new then and has not been left or named. Else 0."""
        return int(self._store.get(f"unrecognised {self._maps.today.name}", 0))

    def _resumed(self, mapping: _Mapping) -> _Mapping:
        """As one with the mapping that a restart broke off, so that it may still turn out to be known."""
        others = {name: plan for name, plan in mapping.known.items() if name != mapping.floor}
        return replace(mapping, since=self._unrecognised, known=others)

    def _own_grid(self) -> int:
        grid_id = self._maps.today.grid_id
        return 0 if self._log.robot_of(grid_id) else grid_id

    def _first_of_run(self) -> int:
        """A latched map may come just after the first pictures."""
        facts = map(self._log.any, self._log.own_since(self._start))
        stamps = [each.stamp for each in facts if isinstance(each, Action | Snapshot)] or [0.0]
        return self._start if max(stamps) - min(stamps) <= STARTING else self._log.last_id() + 1

    def _new_name(self) -> str:
        names = (f"floor {n}{self._robot and f' of {self._robot}'}" for n in itertools.count(2))
        return next(name for name in names if not self._maps.is_taken(name))


def _has_outgrown(plan: Plan, old: Plan, origin: Pose) -> bool:
    fit = plan.fit(old, origin)
    return fit.overlap[1] >= KEPT and fit.disputed <= BUILT[0] * fit.shared


def _follows(plan: Plan, last: Plan, disputed: float, kept: float) -> bool:
    """A map that has grown may show that what it took for a wall is furniture."""
    fit, kept = plan.fit(last, STILL), min(kept, BUILT[1]) if plan.length > GROWTH * last.length else kept
    return last.length < SCRAP or (fit.disputed <= disputed * fit.shared and fit.overlap[1] >= kept)
