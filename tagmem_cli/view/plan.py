"""The floor plan's geometry, in the drawing's pixels: x to the right and y down."""

import base64
import io
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, product
from typing import NamedTuple

from PIL import Image

from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.query.answers import Match
from tagmem_ros.store.grid import FREE, OCCUPIED, Grid
from tagmem_ros.store.places import XY, Surface
from tagmem_ros.store.records import Pose

SIDE = 600  # pixels along the longer side
MARGIN = 0.5  # metres
SMALLEST = 4.0  # metres along that side
PITCH = 13.0  # pixels between the centres of two dots
TOUCH_PITCH = 48.0  # and of two that a finger must tell apart on a phone
LETTER, LINE = 7.0, 14.0  # pixels that a surface's label takes
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))

_GREY = (112, 124, 142)  # it shows on a light page and on a dark one
_OPACITY = {FREE: 30, OCCUPIED: 230}

_Bounds = tuple[float, float, float, float]  # left, top, right, bottom


class Dot(NamedTuple):
    thing: Match
    x: float
    y: float
    true: XY  # where it would be, were it alone
    things: int = 1  # that it stands for, which share a place


@dataclass(frozen=True)
class Plan:
    places: NamedPlaces
    grid: Grid | None
    things: Sequence[Match]
    matches: Sequence[Match]
    poses: Sequence[Pose]
    tries: Sequence[Match]
    left: float
    top: float
    scale: float  # pixels a metre
    width: float
    height: float

    def pixel(self, point: Sequence[float]) -> XY:
        return round((point[0] - self.left) * self.scale, 1), round((self.top - point[1]) * self.scale, 1)

    def at(self, point: Sequence[float]) -> str:
        return "{},{}".format(*self.pixel(point))

    def corners(self, polygon: Sequence[Sequence[float]]) -> str:
        return " ".join(map(self.at, polygon))

    def standing(self, pose: Pose) -> str:
        """An SVG transform."""
        return f"translate({self.at((pose.x, pose.y))}) rotate({-math.degrees(pose.yaw):.2f})"

    @property
    def ruler(self) -> float:
        """A round number of metres, for the scale bar."""
        most = self.width / self.scale / 4
        power = 10.0 ** math.floor(math.log10(most))
        return max(step * power for step in (1, 2, 5) if step == 1 or step * power <= most)

    def grid_image(self, grid: Grid) -> str:
        """A data URL, with a pixel for each cell."""
        image, png = Image.fromarray(grid.cells), io.BytesIO()
        image.putpalette([part for cell in range(3) for part in (*_GREY, _OPACITY.get(cell, 0))], "RGBA")
        image.save(png, "PNG")
        return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"

    def dots(self) -> list[Dot]:
        """One for each thing."""
        spots = ((thing, self.pixel(thing.position)) for thing in self.things if thing.position)
        return _spread([Dot(thing, *spot, spot) for thing, spot in spots if self._shows(spot)], PITCH)

    def heaps(self, dots: Sequence[Dot]) -> list[Dot]:
        """For a finger: one large dot for the things of each surface, or of each patch of a room."""
        groups = defaultdict(list)
        for dot in dots:
            patch = dot.thing.surface or tuple(axis // (2 * TOUCH_PITCH) for axis in dot.true)
            groups[dot.thing.room, patch].append(dot)
        heaps = []
        for group in groups.values():
            thing = group[0].thing
            tops = self.places.surfaces_named(thing.surface, thing.room)
            spot = self.pixel(tops[0].position) if len(tops) == 1 and tops[0].position else group[0].true
            heaps.append(Dot(thing, *spot, spot, len(group)))
        return _spread(heaps, TOUCH_PITCH)

    def labels(self, dots: Sequence[Dot]) -> list[tuple[Surface, XY | None]]:
        """Each surface that is drawn, and the middle of its label: beside it, where that covers nothing."""
        tops = {each: top for each in self.places.surfaces if (top := each.top) and not each.is_floor}
        bounds = {each: self._bounds(*top.bounds) for each, top in tops.items()}
        taken = [*bounds.values(), *(_around(dot.x, dot.y, PITCH, PITCH) for dot in dots)]
        for room in self.places.rooms:
            if room.centre:
                taken.append(_around(*self.pixel(room.centre), 1.4 * LETTER * len(room.name), 1.4 * LINE))
        labels: list[tuple[Surface, XY | None]] = []
        for surface, (left, top, right, bottom) in bounds.items():
            x, y, width = (left + right) / 2, (top + bottom) / 2, LETTER * len(surface.name)
            if not self._shows((x, y)):
                labels.append((surface, None))
                continue
            x = min(max(x, width / 2), self.width - width / 2)
            spots = [
                spot
                for gap in (2, 2 + PITCH / 2, 2 + PITCH)
                for spot in (
                    (x, bottom + LINE / 2 + gap),
                    (x, top - LINE / 2 - gap),
                    (right + width / 2 + gap, y),
                    (left - width / 2 - gap, y),
                )
            ]
            boxes = {spot: _around(*spot, width, LINE) for spot in spots}
            inside = (spot for spot, box in boxes.items() if self._shows(box[:2]) and self._shows(box[2:]))
            spot = next((e for e in inside if not any(_overlap(boxes[e], other) for other in taken)), None)
            taken += [boxes[spot]] if spot else []
            labels.append((surface, spot))
        return labels

    def _shows(self, pixel: XY) -> bool:
        return 0 <= pixel[0] <= self.width and 0 <= pixel[1] <= self.height

    def _bounds(self, west: float, south: float, east: float, north: float) -> _Bounds:
        return *self.pixel((west, north)), *self.pixel((east, south))


def floor_plan(
    places: NamedPlaces,
    grid: Grid | None,
    things: Sequence[Match],
    matches: Sequence[Match],
    poses: Sequence[Pose],
    room: str = "",
    tries: Sequence[Match] = (),
) -> Plan | None:
    """Of one room, if that has an outline, and else of everything. None if nothing has a position."""
    outlines = [each.polygon or () for each in places.rooms if name_key(each.name) == name_key(room)]
    points: list[Sequence[float] | None] = [corner for outline in outlines for corner in outline] or [
        *(corner for each in places.rooms for corner in each.polygon or [each.point]),
        *(corner for each in places.surfaces if each.top for corner in each.top.exterior.coords),
        *(grid.centres([*product(*((0, side) for side in grid.cells.shape[::-1]))]).tolist() if grid else ()),
        *(match.position for match in (*things, *matches, *tries)),
        *((pose.x, pose.y) for pose in (*poses, *(match.viewpoint for match in matches)) if pose),
    ]
    xs, ys = ([point[axis] for point in points if point] for axis in (0, 1))
    if not xs:
        return None
    width, height = (max(each) - min(each) + 2 * MARGIN for each in (xs, ys))
    longer = max(width, height, SMALLEST)
    width, height, scale = longer, max(height, longer / 3), SIDE / longer
    left, top = (min(xs) + max(xs) - width) / 2, (min(ys) + max(ys) + height) / 2
    return Plan(places, grid, things, matches, poses, tries, left, top, scale, SIDE, round(height * scale, 1))


def _spread(dots: Sequence[Dot], pitch: float) -> list[Dot]:
    """Each gets room of its own, as near to its true spot as the others leave."""
    taken: defaultdict[XY, list[XY]] = defaultdict(list)  # by square of `pitch`
    spirals: dict[XY, Iterator[XY]] = {}  # likewise: a crowd tries no spot twice

    def is_free(spot: XY) -> bool:
        columns, rows = ([axis // pitch + step for step in (-1, 0, 1)] for axis in spot)
        squares = product(columns, rows)
        return all(math.dist(spot, other) >= pitch for square in squares for other in taken[square])

    spread = []
    for dot in dots:
        spiral = spirals.setdefault((dot.x // pitch, dot.y // pitch), _spiral(*dot.true, pitch))
        x, y = next(filter(is_free, chain([dot.true], spiral)))
        taken[x // pitch, y // pitch].append((x, y))
        spread.append(dot._replace(x=x, y=y))
    return spread


def _spiral(x: float, y: float, pitch: float) -> Iterator[XY]:
    """Points ever further from one."""
    for step in count():
        radius, angle = pitch / 4 * math.sqrt(step), step * GOLDEN_ANGLE
        yield round(x + radius * math.cos(angle), 1), round(y + radius * math.sin(angle), 1)


def _around(x: float, y: float, width: float, height: float) -> _Bounds:
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _overlap(one: _Bounds, other: _Bounds) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
