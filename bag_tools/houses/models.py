"""Sweet Home 3D's furniture libraries, as meshes in metres with z up and the front towards -y."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

import numpy as np
import trimesh
from numpy.typing import NDArray
from PIL import Image

from bag_tools.houses.needs import FURNITURE

# The prefix of a model's name here: its library's file, and that file's licence.
LIBRARIES = {
    "cc0": ("BlendSwap-CC-0.sh3f", "CC0 1.0"),
    "by": ("BlendSwap-CC-BY.sh3f", "CC BY 3.0"),
    "kator": ("KatorLegaz.sh3f", "CC BY 3.0 US"),
    "scopia": ("Scopia.sh3f", "CC BY 3.0"),
}
Y_UP_TO_Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
# Detail finer than this share of a model is about a pixel wide, and rendering time goes with triangles.
DETAIL = 1 / 80
FEW_TRIANGLES = 4000
TEXTURE_SIZE = (256, 256)


@dataclass(frozen=True)
class Part:
    """The triangles of one material. Faces index points; normals and uv have one row a face corner."""

    points: NDArray[np.float64]
    faces: NDArray[np.int64]
    normals: NDArray[np.float64]
    rgba: tuple[float, ...]
    area: float
    uv: NDArray[np.float64] | None
    texture: Image.Image | None


@cache
def _library(prefix: str) -> tuple[zipfile.ZipFile, dict[str, dict[str, str]]]:
    archive = zipfile.ZipFile(FURNITURE / LIBRARIES[prefix][0])
    text = archive.read("PluginFurnitureCatalog.properties").decode("unicode_escape")
    entries: dict[str, dict[str, str]] = defaultdict(dict)
    for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*)$", text, re.MULTILINE):
        entries[number][key] = value.strip()
    return archive, {entry["id"].partition("#")[2]: entry for entry in entries.values()}


def _entry(model: str) -> dict[str, str]:
    prefix, name = model.split("/")
    return _library(prefix)[1][name]


def real_size(model: str) -> NDArray[np.float64]:
    """Width, depth and height in metres, as the library gives them."""
    return np.array([float(_entry(model)[side]) / 100 for side in ("width", "depth", "height")])


@cache
def load(model: str) -> list[Part]:
    """The model at its real size, centred on the origin and standing on z = 0."""
    meshes = _read(model)
    rotation = np.array(_entry(model).get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float)
    upright = Y_UP_TO_Z_UP @ rotation.reshape(3, 3)
    points = np.vstack([mesh.vertices for mesh in meshes]) @ upright.T
    low, high = points.min(axis=0), points.max(axis=0)
    size = real_size(model)
    transform = np.eye(4)
    transform[:3, :3] = np.diag(size / (high - low)) @ upright
    transform[:3, 3] = -low * size / (high - low) - size * [0.5, 0.5, 0]
    heavy = sum(len(mesh.faces) for mesh in meshes) > FEW_TRIANGLES
    cell = np.minimum(size.max() * DETAIL, size / 12) if heavy else np.full(3, 1e-5)
    parts = (_simplified(mesh.apply_transform(transform), cell) for mesh in meshes)
    return [part for part in parts if len(part.points) >= 4 and len(part.faces)]


def _read(model: str) -> list[trimesh.Trimesh]:
    archive = _library(model.partition("/")[0])[0]
    path = PurePosixPath(_entry(model)["model"].lstrip("/"))
    beside = {
        str(PurePosixPath(name).relative_to(path.parent)): archive.open(name)
        for name in archive.namelist()
        if name.startswith(f"{path.parent}/") and "multiPartModel" in _entry(model)
    }
    source = io.StringIO(archive.read(str(path)).decode("latin-1"))
    scene = trimesh.load_scene(source, "obj", resolver=trimesh.resolvers.ZipResolver(beside), process=False)
    return [mesh for mesh in scene.geometry.values() if isinstance(mesh, trimesh.Trimesh)]


def _simplified(mesh: trimesh.Trimesh, cell: NDArray[np.float64]) -> Part:
    """Merge the vertices in each cell. Corners keep their own normals and uv, so the look survives."""
    cells = np.floor(mesh.vertices / cell).astype(np.int64)
    first, group = trimesh.grouping.unique_rows(cells)  # type: ignore[no-untyped-call]
    a, b, c = group[mesh.faces].T
    faces = mesh.faces[(a != b) & (b != c) & (a != c)]
    material = getattr(mesh.visual, "material", trimesh.visual.material.SimpleMaterial())  # type: ignore[no-untyped-call]
    uv = getattr(mesh.visual, "uv", None)
    textured = uv is not None and material.image is not None and material.image.width > 2
    opacity = float(np.ravel(material.kwargs.get("d", 1))[0])
    colour = (1.0, 1.0, 1.0) if textured else material.diffuse[:3] / 255
    return Part(
        points=mesh.vertices[first],
        faces=group[faces],
        normals=mesh.vertex_normals[faces.ravel()],
        rgba=(*colour, max(opacity, 0.45)),
        area=mesh.area,
        uv=uv[faces.ravel()] * [1, -1] if uv is not None and textured else None,
        texture=material.image.convert("RGB").resize(TEXTURE_SIZE) if textured else None,
    )


def credits(models: Iterable[str]) -> str:
    """The attribution that the models' licences ask for, as Markdown."""
    rows = [
        f"| {_entry(model)['name']} | `{_entry(model)['id']}` | {_entry(model)['creator']} "
        f"| {LIBRARIES[model.partition('/')[0]][1]} |\n"
        for model in sorted(set(models))
    ]
    return (
        "# Credits\n\nThe pictures show these models from the Sweet Home 3D furniture libraries\n"
        "(<http://www.sweethome3d.com/importModels.jsp>), simplified and in places resized or recoloured.\n"
        "Licences: [CC0 1.0](https://creativecommons.org/publicdomain/zero/1.0/),\n"
        "[CC BY 3.0](https://creativecommons.org/licenses/by/3.0/),\n"
        "[CC BY 3.0 US](https://creativecommons.org/licenses/by/3.0/us/).\n\n"
        "| model | id | author | licence |\n|---|---|---|---|\n" + "".join(rows)
    )
