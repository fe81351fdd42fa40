"""A map as Nav2's map server loads it: a YAML file and a picture."""

import warnings
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import ConfigDict, Field

from tagmem_ros.errors import TagmemError
from tagmem_ros.files import Keyword, Strict, load_yaml
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.places.survey.rooms import named_rooms
from tagmem_ros.places.survey.segmentation import outlines
from tagmem_ros.store.grid import Grid, check_size
from tagmem_ros.store.places import Room
from tagmem_ros.store.records import Pose

# The map saver's grey, which its own `free_thresh` of 0.25 would read back as free.
SAVED_UNKNOWN = slice(204, 207)


class MapFile(Strict):
    model_config = ConfigDict(extra="ignore")

    image: str = Field(min_length=1)
    resolution: float = Field(gt=0)
    origin: tuple[float, float, Annotated[float, Field(allow_inf_nan=True)]]  # some savers write a yaw of nan
    mode: Keyword[Literal["trinary", "scale", "raw"]] = "trinary"
    negate: bool = False
    occupied_thresh: float = Field(0.65, ge=0, le=1)
    free_thresh: float = Field(0.196, ge=0, le=1)

    def chances(self, picture: Path) -> NDArray[np.int8]:
        """As in an OccupancyGrid: percentages, -1 for unknown, and the lowest row first."""
        shades = np.arange(256)
        darkness = shades / 255 if self.negate else 1 - shades / 255
        table = np.select([darkness > self.occupied_thresh, darkness < self.free_thresh], [100, 0], -1)
        table[SAVED_UNKNOWN] = -1
        if self.mode == "raw":
            table = np.where(shades <= 100, shades, -1)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # our own limit is lower
            with Image.open(picture) as opened:
                check_size(*opened.size)
                is_deep = opened.mode.startswith("I")  # 16 bits, which `convert` would clip and not scale
                shown = Image.fromarray((np.asarray(opened) >> 8).astype(np.uint8)) if is_deep else opened
                grey, alpha = np.moveaxis(np.asarray(shown.convert("LA"))[::-1], -1, 0)
        return np.where(alpha == 255, table.astype(np.int8)[grey], np.int8(-1))


def load_map(file: Path) -> Grid:
    """Raises TagmemError for a bad file, and for a map that is of no use."""
    described = load_yaml(file, MapFile)
    picture, (x, y, yaw) = file.parent / described.image, described.origin
    try:
        return Grid.of(
            described.chances(picture), described.resolution, Pose(x=x, y=y, yaw=np.nan_to_num(yaw))
        )
    except (OSError, ValueError, TagmemError, Image.DecompressionBombError) as error:
        raise TagmemError(f"{picture}: {getattr(error, 'strerror', None) or error}") from None


def rooms_of(grid: Grid, given: NamedPlaces) -> tuple[Room, ...]:
    """Those that have no outline in a places file, under its names or numbered."""
    return named_rooms(outlines(grid), given)
