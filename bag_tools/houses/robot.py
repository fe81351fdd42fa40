"""The robot: it drives, picks, places and listens, and logs a pose a second and its events."""

import math
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

import numpy as np

from bag_tools.houses.catalogue import CATALOGUE
from bag_tools.houses.layout import MARGIN, Furniture, Layout, Point, Pose
from bag_tools.houses.things import Stay, Thing, Things

SPEED = 0.8  # m/s
TURN_RATE = 1.6  # rad/s
FAILURE_RATE = 0.1
INSTANT = 0.01  # seconds
Event = dict[str, Any]


class Drift(NamedTuple):
    """A localiser's error. Each move keeps a part of it and adds a fresh part; their squares sum to 1."""

    kept: float
    fresh: float
    metres: float  # standard deviations
    radians: float


SLIGHT_DRIFT, LASTING_DRIFT = Drift(0.8, 0.6, 0.04, 0.02), Drift(0.96, 0.28, 0.09, 0.035)


class Robot:
    """Frame `i` is taken at `t = i` from `poses[i]`. Events fall between frames."""

    def __init__(self, rng: Random, layout: Layout, things: Things) -> None:
        self.rng, self.layout, self.things = rng, layout, things
        self.room = rng.choice(list(layout.rooms))
        centre = layout.rooms[self.room].centroid
        self.poses = [Pose(centre.x, centre.y, rng.uniform(-math.pi, math.pi))]
        self.velocities: dict[int, Pose] = {}  # a second, in the map, for the frames taken on the move
        self.events: list[Event] = []
        self.at: Furniture | None = None

    @property
    def now(self) -> int:
        return len(self.poses) - 1

    def wait(self) -> None:
        self.poses.append(self.poses[-1])

    def report(self, verb: str, **fields: str) -> Event:
        """Log an event, and stand still for the frame that shows its result."""
        self.events.append({"t": self.now + 0.5, "verb": verb, **fields})
        self.wait()
        return self.events[-1]

    def hear(self, text: str) -> Event:
        return self.report("instruct", text=text)

    def distance(self, goal: Furniture) -> float:
        points = [self.poses[-1][:2], *self._waypoints(goal)]
        return sum(math.dist(a, b) for a, b in pairwise(points))

    def go(self, goal: Furniture) -> None:
        if goal == self.at:
            return
        stop = goal.stop
        x, y = stop.ahead(self.rng.uniform(-0.12, 0.04), self.rng.uniform(-0.1, 0.1))
        start = self.now
        self._drive([*self._waypoints(goal)[:-1], (x, y)], stop.yaw + self.rng.uniform(-0.06, 0.06))
        for room in self.layout.route(self.room, goal.room)[1:-1]:
            centre = self.layout.rooms[room].centroid.coords[0]
            t = min(range(start, self.now), key=lambda i: math.dist(self.poses[i][:2], centre))
            self.events.append({"t": t + 0.1, "verb": "navigate", "room": room})
        self.room, self.at = goal.room, goal
        surface = {"surface": goal.name} if goal.name in CATALOGUE.surfaces else {}
        self.report("navigate", room=goal.room, **surface)

    def pick(self, thing: Thing) -> None:
        stay = thing.stays[-1]
        self.go(thing.surface)
        t = self._handle("pick", thing, stay.container or thing.surface)
        self.things.record(thing, Stay(t, None, mover="robot"))

    def fumble(self, thing: Thing) -> None:
        """Try to pick it up, fail, and leave it."""
        self.go(thing.surface)
        self.report(
            "pick", object=thing.category, surface=thing.surface.name, room=self.room, status="failed"
        )

    def place(self, thing: Thing, surfaces: list[Furniture]) -> None:
        """Put it on the first of these surfaces that has space."""
        surface, spot = self.things.find_space(self.rng, thing, surfaces)
        self.go(surface)
        self.things.record(thing, Stay(self._handle("place", thing, surface), surface, spot, mover="robot"))

    def place_inside(self, thing: Thing, container: Thing) -> None:
        self.go(container.surface)
        spot = self.things.spot_inside(thing, container)
        t = self._handle("place", thing, container)
        self.things.record(thing, Stay(t, container.surface, spot, container, "robot"))

    def _handle(self, verb: str, thing: Thing, support: Furniture | Thing) -> float:
        fields = {"object": thing.category, "surface": support.name, "room": self.room}
        if self.rng.random() < FAILURE_RATE:
            self.report(verb, **fields, status="failed")
        elif self.rng.random() < FAILURE_RATE:
            self.report(verb, **fields, status="started")
        return float(self.report(verb, **fields)["t"])

    def _waypoints(self, goal: Furniture) -> list[Point]:
        doors = [self.layout.doors[step] for step in pairwise(self.layout.route(self.room, goal.room))]
        through = [door.ahead(side * MARGIN, 0) for door in doors for side in (-0.8, 0.8)]
        return [*through, goal.stop[:2]]

    def _drive(self, points: list[Point], final_yaw: float) -> None:
        """Turn and drive by turns, as a differential base does, and sample the motion once a second."""
        path, times = [self.poses[-1]], [0.0]

        def turn(heading: float) -> None:
            angle = math.remainder(heading - path[-1].yaw, math.tau)
            path.append(path[-1]._replace(yaw=path[-1].yaw + angle))
            times.append(times[-1] + abs(angle) / TURN_RATE)

        for x, y in points:
            turn(math.atan2(y - path[-1].y, x - path[-1].x))
            times.append(times[-1] + math.dist(path[-1][:2], (x, y)) / SPEED)
            path.append(Pose(x, y, path[-1].yaw))
        turn(final_yaw)
        seconds = np.arange(1, math.ceil(times[-1]) + 1)
        now, next_instant = (
            np.column_stack([np.interp(at, times, column) for column in zip(*path, strict=True)])
            for at in (seconds, seconds + INSTANT)
        )
        for pose, velocity in zip(now.tolist(), ((next_instant - now) / INSTANT).tolist(), strict=True):
            self.poses.append(Pose(*pose))
            if any(velocity):
                self.velocities[self.now] = Pose(*velocity)


def localise(rng: Random, poses: list[Pose], drift: Drift) -> list[Pose]:
    """The poses as a localiser reports them, drifting as the robot moves."""
    spreads = (drift.metres, drift.metres, drift.radians)
    error, reported = [0.0, 0.0, 0.0], []
    for before, pose in pairwise([poses[0], *poses]):
        if pose != before:
            error = [
                drift.kept * e + drift.fresh * rng.gauss(0, s) for e, s in zip(error, spreads, strict=True)
            ]
        x, y, yaw = (true + e + rng.gauss(0, 0.002) for true, e in zip(pose, error, strict=True))
        reported.append(Pose(round(x, 3), round(y, 3), round(math.remainder(yaw, math.tau), 4)))
    return reported
