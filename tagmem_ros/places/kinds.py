"""Common kinds of room and furniture, and what each is like."""

from functools import cache
from pathlib import Path

from tagmem_ros.files import Strict, load_yaml


class Furniture(Strict):
    height: float
    spread: float
    rooms: tuple[str, ...] = ()
    also: tuple[str, ...] = ()


class Kinds(Strict):
    rooms: dict[str, tuple[str, ...]]
    surfaces: dict[str, Furniture]

    @property
    def names(self) -> list[str]:
        """All that names a kind of place, or gives one away."""
        others = (*self.rooms.values(), *(each.also for each in self.surfaces.values()))
        return [*self.rooms, *self.surfaces, *(name for names in others for name in names)]


@cache
def kinds() -> Kinds:
    return load_yaml(Path(__file__).with_suffix(".yaml"), Kinds)
