"""episode.yaml: what an episode says about itself."""

from pathlib import Path

from pydantic import Field

from tagmem_ros.files import Strict, load_yaml
from tagmem_ros.settings import Names, Topics
from tagmem_ros.store.records import MAX_STAMP


class Camera(Strict):
    """A pinhole camera, in pixels, fixed above the base and looking ahead. A positive pitch looks down."""

    fx: float = Field(gt=0)
    fy: float = Field(gt=0)
    cx: float
    cy: float
    height: float
    pitch: float = 0.0

    @property
    def matrix(self) -> list[list[float]]:
        return [[self.fx, 0.0, self.cx], [0.0, self.fy, self.cy], [0.0, 0.0, 1.0]]


class Description(Strict):
    topics: Topics = Topics()
    start: float | None = Field(None, ge=0, le=MAX_STAMP)  # the stamp that is t = 0; else the bag's start
    camera: Camera | None = None
    rooms: Names = ()
    surfaces: Names = ()

    @classmethod
    def of(cls, episode: Path) -> "Description":
        file = episode / "episode.yaml"
        return load_yaml(file, cls) if file.is_file() else cls()
