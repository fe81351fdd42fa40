"""The objects of a house, and where each one is over time."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Literal, NamedTuple

from bag_tools.houses.catalogue import CATALOGUE, Category
from bag_tools.houses.layout import DeadEndError, Furniture, Pose
from bag_tools.houses.models import real_size

Mover = Literal["robot", "person"]
# The gap to leave behind an object, for each metre of its height, so that it hides little of the next.
SHADOW = 0.85
CORNERS = ((-0.07, -0.055), (0.07, 0.055), (-0.07, 0.055), (0.07, -0.055))
SIDES = ((-0.06, 0.0), (0.06, 0.0))


class Stay(NamedTuple):
    """Where a thing is from `start` on. With no surface, it is being carried."""

    start: float
    surface: Furniture | None
    spot: Pose = Pose(0, 0, 0)  # in the frame of the container, if there is one, else of the surface
    container: Thing | None = None
    mover: Mover | None = None


@dataclass(eq=False)
class Thing:
    category: str
    model: str
    colour: str | None = None
    stays: list[Stay] = field(default_factory=list)

    @property
    def kind(self) -> Category:
        return CATALOGUE.movable(self.category)

    @property
    def name(self) -> str:
        return f"{self.colour} {self.category}" if self.colour else self.category

    @cached_property
    def size(self) -> tuple[float, float, float]:
        real = real_size(self.model)
        x, y, z = self.kind.size or real * (self.kind.length or real.max()) / real.max()
        return float(x), float(y), float(z)

    @property
    def small(self) -> bool:
        """As small as a fork or a phone: its box has at most 140 cm² a face and 0.8 litres."""
        shortest, middle, longest = sorted(self.size)
        return middle * longest <= 0.014 and shortest * middle * longest <= 0.0008

    @property
    def surface(self) -> Furniture:
        """The last surface that it stood on."""
        return next(stay.surface for stay in reversed(self.stays) if stay.surface)

    def stay(self, t: float) -> Stay:
        return next(stay for stay in reversed(self.stays) if stay.start <= t)

    def position(self, t: float) -> tuple[Pose, float] | None:
        """Its pose in the map and the height of its underside, or None while it is carried."""
        stay = self.stay(t)
        if stay.surface is None:
            return None
        base, height = stay.surface.pose, stay.surface.size[2]
        if stay.container:
            base = Pose(*base.ahead(*(at := stay.container.stay(t).spot)[:2]), base.yaw + at.yaw)
            height += stay.container.kind.floor
        return Pose(*base.ahead(*stay.spot[:2]), base.yaw + stay.spot.yaw), height

    def reach(self, yaw: float) -> tuple[float, float]:
        """Half its extent along and across a surface, when turned by `yaw`."""
        (x, y, _), cos, sin = self.size, abs(math.cos(yaw)), abs(math.sin(yaw))
        return (x * cos + y * sin) / 2, (x * sin + y * cos) / 2


class Things(list[Thing]):
    """Everything movable in a house. Changes must come in order of time."""

    def __init__(self) -> None:
        super().__init__()
        self._reserved: dict[Furniture, dict[Thing, Pose]] = defaultdict(dict)

    def reserve(self, rng: Random, thing: Thing, surface: Furniture) -> None:
        """Keep a spot free for it."""
        self._reserved[surface][thing] = self.find_space(rng, thing, [surface])[1]

    def on(self, surface: Furniture) -> list[Thing]:
        now = [(thing, thing.stays[-1]) for thing in self if thing.stays]
        return [thing for thing, stay in now if stay.surface == surface and not stay.container]

    def inside(self, container: Thing) -> list[Thing]:
        return [thing for thing in self if thing.stays and thing.stays[-1].container is container]

    def record(self, thing: Thing, stay: Stay) -> None:
        """A container takes its contents along."""
        for content in self.inside(thing):
            content.stays.append(content.stays[-1]._replace(start=stay.start, surface=stay.surface))
        thing.stays.append(stay)

    def free_spot(self, rng: Random, thing: Thing, surface: Furniture) -> Pose | None:
        """A spot where it neither touches nor hides its neighbours, nor is hidden by them."""
        if thing in self._reserved[surface]:
            return self._reserved[surface][thing]
        spots = self._reserved[surface] | {other: other.stays[-1].spot for other in self.on(surface)}
        others = [(at, other.reach(at.yaw), other.size[2]) for other, at in spots.items()]
        height = thing.size[2]
        for _ in range(60):
            # What stands upright has a front to show. What lies flat may point anywhere.
            yaw = math.radians(thing.kind.turn) + rng.uniform(-1, 1) * (0.6 if height > 0.045 else math.pi)
            along, across = thing.reach(yaw)
            x_limit, y_limit = surface.width / 2 - along - 0.04, surface.depth / 2 - across - 0.04
            x = rng.uniform(-x_limit, x_limit)
            y = y_limit * (rng.uniform(0.4, 1) if height > 0.14 else rng.uniform(-1, 1))
            if all(
                abs(x - at.x) > along + reach[0] + 0.02
                or abs(y - at.y) > across + reach[1] + 0.02 + SHADOW * (height if y < at.y else its_height)
                for at, reach, its_height in others
            ):
                return Pose(x, y, yaw)
        return None

    def find_space(self, rng: Random, thing: Thing, surfaces: list[Furniture]) -> tuple[Furniture, Pose]:
        """The first of these surfaces that has a free spot, and the spot."""
        for surface in surfaces:
            if spot := self.free_spot(rng, thing, surface):
                return surface, spot
        raise DeadEndError

    def spot_inside(self, thing: Thing, container: Thing) -> Pose:
        taken = [other.stays[-1].spot[:2] for other in self.inside(container)]
        width, depth, _ = thing.size
        spots = CORNERS if thing.kind.many and max(width, depth) < 0.135 else SIDES
        x, y = next(spot for spot in spots if spot not in taken)
        return Pose(x, y, math.pi / 2 if width > depth else 0.0)
