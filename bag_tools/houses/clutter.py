"""What a cluttered house holds besides its cast. None of it answers a question."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random

import shapely

from bag_tools.houses.cast import Cast
from bag_tools.houses.catalogue import CATALOGUE
from bag_tools.houses.layout import WALL, Furniture, Layout, Pose
from bag_tools.houses.things import SHADOW, Stay, Thing

PER_SQUARE_METRE = 20  # objects on a surface at one time, if there is space
MOST_COPIES = 7  # of one kind in a house
TIDIED = 2  # times that people change what lies on a surface
MOST_HIDDEN = 0.3  # of an object of the cast, from straight ahead
GAP = 0.005
TRIES = 30
ROBOT_RADIUS = 0.3
Span = tuple[float, float]
ALWAYS = (0.0, math.inf)


@dataclass
class _Plot:
    """A part of a surface that something covers for a time."""

    span: Span
    spot: Pose
    reach: tuple[float, float]
    height: float
    hidden: float | None = None  # the share that clutter hides; None if it is clutter itself

    def during(self, span: Span) -> bool:
        return self.span[0] < span[1] and span[0] < self.span[1]

    def touches(self, other: "_Plot") -> bool:
        return all(abs(self.spot[i] - other.spot[i]) < self.reach[i] + other.reach[i] + GAP for i in (0, 1))

    def hides(self, other: "_Plot") -> float:
        """Roughly what share of the other, for a camera in front of the surface."""
        if self.spot.y > other.spot.y:
            return 0.0
        overlap = self.reach[0] + other.reach[0] - abs(self.spot.x - other.spot.x)
        shaded = self.spot.y + self.reach[1] + SHADOW * self.height - (other.spot.y - other.reach[1])
        across = min(overlap, 2 * self.reach[0], 2 * other.reach[0]) / (2 * other.reach[0])
        return max(0.0, across) * min(1.0, max(0.0, shaded) / (2 * other.reach[1] + SHADOW * other.height))


def crowd_surfaces(rng: Random, layout: Layout, cast: Cast, path: Sequence[Pose]) -> list[Thing]:
    """Things for the space that the cast does not need. Call it once the story is over."""
    plots = _plots(layout, cast)
    clutter = []
    for thing in _look_alikes(rng, cast):
        surfaces = rng.sample(layout.surfaces, len(layout.surfaces))
        if any(_put(rng, thing, surface, ALWAYS, plots[surface]) for surface in surfaces):
            clutter.append(thing)
    kinds = [*CATALOGUE.props, *(thing.category for thing in cast.spare)]
    copies = Counter(thing.category for thing in clutter)
    turns = [(surface, ALWAYS, 0.4) for surface in plots]
    changing = [(s, span, 1.0) for s in plots for span in _spans(layout.rooms[s.room], path)]
    for surface, span, fullness in turns + rng.sample(changing, len(changing)):
        wanted = fullness * PER_SQUARE_METRE * surface.width * surface.depth
        wanted -= sum(plot.span[0] <= span[0] < plot.span[1] for plot in plots[surface])
        for name in sorted(kinds, key=lambda name: copies[name] + 2 * rng.random()):
            thing = Thing(name, rng.choice(CATALOGUE.movable(name).models))
            if wanted > 0 and copies[name] < MOST_COPIES and _put(rng, thing, surface, span, plots[surface]):
                clutter.append(thing)
                copies[name] += 1
                wanted -= 1
    return clutter


def _plots(layout: Layout, cast: Cast) -> dict[Furniture, list[_Plot]]:
    plots: dict[Furniture, list[_Plot]] = {surface: [] for surface in layout.surfaces}
    for thing in cast.things:
        for stay, later in pairwise([*thing.stays, Stay(math.inf, None)]):
            if stay.surface and not stay.container:
                reach = thing.reach(stay.spot.yaw)
                plots[stay.surface].append(
                    _Plot((stay.start, later.start), stay.spot, reach, thing.size[2], 0.0)
                )
    return plots


def _spans(room: shapely.Polygon, path: Sequence[Pose]) -> list[Span]:
    """The episode in about equal parts, cut while the robot is well out of the room."""
    away = [t for t, far in enumerate(shapely.distance(room, shapely.points(path)) > 1) if far and t]
    parts = [len(path) * part / (TIDIED + 1) for part in range(1, TIDIED + 1)]
    cuts = {min((abs(t - part), t) for t in away)[1] for part in parts if away}
    return list(pairwise([0, *sorted(cuts), math.inf]))


def _look_alikes(rng: Random, cast: Cast) -> Iterator[Thing]:
    """What resembles something that is asked for, and the first painted pair in the other colours.

    That pair is asked for only by colour, or as the one that was moved. The second is asked for as "all".
    """
    asked = {thing.category for thing in [*cast.things, *cast.absent]}
    for name, kind in CATALOGUE.props.items():
        if asked.intersection(kind.resembles):
            yield Thing(name, rng.choice(kind.models))
    pair = cast.look_alikes[0]
    for colour in CATALOGUE.colours:
        if all(colour != thing.colour for thing in pair):
            yield Thing(pair[0].category, pair[0].model, colour)


def _put(rng: Random, thing: Thing, surface: Furniture, span: Span, plots: list[_Plot]) -> bool:
    taken = [plot for plot in plots if plot.during(span)]
    for _ in range(TRIES):
        yaw = rng.uniform(-math.pi, math.pi)
        along, across = reach = thing.reach(yaw)
        x_limit, y_limit = surface.width / 2 - along - 0.02, surface.depth / 2 - across - 0.02
        spot = Pose(rng.uniform(-x_limit, x_limit), rng.uniform(-y_limit, y_limit), yaw)
        plot = _Plot(span, spot, reach, thing.size[2])
        if min(x_limit, y_limit) < 0 or any(map(plot.touches, taken)):
            continue
        hidden = [(other, other.hidden + plot.hides(other)) for other in taken if other.hidden is not None]
        if all(share <= MOST_HIDDEN for _, share in hidden):
            for other, share in hidden:
                other.hidden = share
            plots.append(plot)
            thing.stays += [Stay(0, None), Stay(span[0], surface, spot), Stay(span[1], None)]
            return True
    return False


def crowd_floors(rng: Random, layout: Layout, path: Sequence[Pose]) -> list[Furniture]:
    """Chairs, boxes and bins in front of the surfaces and beside them, off the robot's path."""
    taken = [piece.footprint() for piece in layout.surfaces + layout.fixtures]
    taken.append(shapely.LineString([pose[:2] for pose in path]).buffer(ROBOT_RADIUS))
    taken += [shapely.Point(door[:2]).buffer(0.9) for door in layout.doors.values()]
    obstacles = []
    for surface in layout.surfaces * 2:
        floor = layout.rooms[surface.room].buffer(-WALL)
        tries = (_next_to(rng, surface) for _ in range(3))
        for piece in tries:
            if floor.contains(piece.footprint()) and not shapely.intersects(piece.footprint(), taken).any():
                obstacles.append(piece)
                taken.append(piece.footprint())
                break
    return obstacles


def _next_to(rng: Random, surface: Furniture) -> Furniture:
    name, kind = rng.choice(list(CATALOGUE.obstacles.items()))
    assert kind.size
    width, depth, _ = kind.size
    side = rng.choice((-1, 1))
    if rng.random() < 0.5:
        x, y = side * surface.width * rng.uniform(0.4, 0.6), -(surface.depth + depth) / 2 - 0.01
    else:
        x, y = side * ((surface.width + width) / 2 + rng.uniform(0.02, 0.2)), rng.uniform(-0.3, 0)
    pose = Pose(*surface.pose.ahead(x, y), surface.pose.yaw + math.pi * (y < -surface.depth / 2))
    return Furniture(name, surface.room, rng.choice(kind.models), kind.size, 0.0, pose)
