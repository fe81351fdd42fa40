"""What a house can hold: the categories of object, the furniture and the rooms."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict
from ruamel.yaml import YAML


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Category(_Entry):
    """A kind of object or furniture. `catalogue.yaml` explains the fields."""

    models: tuple[str, ...]
    length: float | None = None
    size: tuple[float, float, float] | None = None
    floor: float = 0.0
    turn: float = 0.0
    units: int = 1
    group: str | None = None
    also: tuple[str, ...] = ()
    kin: str | None = None
    plain: bool = False
    many: bool = False
    plural: bool = False
    shiny: bool = False
    resembles: tuple[str, ...] = ()


class RoomType(_Entry):
    surfaces: tuple[str, ...]
    fixtures: tuple[str, ...]


class Catalogue(_Entry):
    objects: dict[str, Category]
    containers: dict[str, Category]
    props: dict[str, Category]
    obstacles: dict[str, Category]
    groups: dict[str, tuple[str, ...]]
    surfaces: dict[str, Category]
    fixtures: dict[str, Category]
    rooms: dict[str, RoomType]
    colours: dict[str, tuple[float, float, float]]

    def movable(self, name: str) -> Category:
        return self.objects.get(name) or self.containers.get(name) or self.props[name]

    def kin(self, name: str) -> str:
        return self.objects[name].kin or name


CATALOGUE = Catalogue(**YAML(typ="safe").load(Path(__file__).with_suffix(".yaml")))
