"""A house as a MuJoCo model. Nothing collides: every object is a body that is set where the story says."""

import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

import mujoco
import numpy as np

from bag_tools.houses import models
from bag_tools.houses.catalogue import CATALOGUE
from bag_tools.houses.layout import Furniture, Layout
from bag_tools.houses.things import Thing

WALL_HEIGHT = 2.4
SKIRTING = 0.1
WALL_COLOURS = ((0.93, 0.9, 0.82), (0.8, 0.87, 0.92), (0.83, 0.9, 0.8), (0.94, 0.84, 0.8), (0.9, 0.9, 0.9))
FLOOR_COLOURS = ((176, 134, 92), (132, 96, 66), (196, 170, 130), (150, 148, 144), (190, 186, 176))


def yaw_quaternion(yaw: float) -> list[float]:
    return [math.cos(yaw / 2), 0.0, 0.0, math.sin(yaw / 2)]


def build_scene(rng: Random, layout: Layout, things: Sequence[Thing]) -> Any:
    """Body `i + 1` is thing `i`, then come the furniture's bodies. Walls and floors are the world's own."""
    spec = lit_scene()
    for thing in things:
        paint = CATALOGUE.colours[thing.colour] if thing.colour else None
        add_model(spec, spec.worldbody.add_body(mocap=True), thing.model, thing.size, paint)
    for piece in layout.surfaces + layout.fixtures:
        _add_furniture(spec, piece)
    for room in layout.rooms:
        _add_room(spec, rng, layout, room)
    return spec.compile()


def lit_scene() -> Any:
    spec = mujoco.MjSpec()
    spec.visual.headlight.ambient, spec.visual.headlight.diffuse = [0.42] * 3, [0.22] * 3
    spec.visual.headlight.specular = [0.0] * 3
    for direction, strength in (((0.45, 0.3, -1.0), 0.36), ((-0.5, -0.8, -0.6), 0.2)):
        spec.worldbody.add_light(
            type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
            dir=direction,
            diffuse=[strength] * 3,
            specular=[0.25] * 3,
            castshadow=False,
        )
    return spec


def add_model(
    spec: Any, body: Any, model: str, size: Sequence[float], paint: Sequence[float] | None = None
) -> None:
    """Copies share their meshes and materials, as MuJoCo draws at most 1,000 materials."""
    parts = models.load(model)
    largest = max(parts, key=lambda part: part.area)
    for index, part in enumerate(parts):
        name = f"{model} {size} {paint} {index}"
        if spec.mesh(name) is None:
            points = part.points * size / models.real_size(model)
            _add_part(spec, name, replace(part, points=points), paint if part is largest else None)
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, material=name, contype=0, conaffinity=0)


def _add_furniture(spec: Any, piece: Furniture) -> None:
    turned = yaw_quaternion(piece.pose.yaw + math.radians(piece.turn))
    body = spec.worldbody.add_body(pos=[*piece.pose[:2], 0], quat=turned)
    width = piece.size[0] / piece.units
    for unit in range(piece.units):
        frame = body.add_frame(pos=[width * (unit - (piece.units - 1) / 2), 0, 0])
        add_model(spec, frame, piece.model, (width, *piece.size[1:]))


def _add_part(spec: Any, name: str, part: models.Part, paint: Sequence[float] | None) -> None:
    corners = np.arange(part.faces.size)
    mesh = spec.add_mesh(
        name=name,
        uservert=part.points.ravel(),
        userface=part.faces.ravel(),
        usernormal=part.normals.ravel(),
        userfacenormal=corners,
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
    )
    material = spec.add_material(name=name, rgba=part.rgba, specular=0.4)
    if paint:
        material.rgba = [*paint, 1.0]
    elif part.texture and part.uv is not None:
        mesh.usertexcoord, mesh.userfacetexcoord = part.uv.ravel(), corners
        _add_texture(spec, material, part.texture.tobytes())


def _add_texture(spec: Any, material: Any, rgb: bytes) -> None:
    width, height = models.TEXTURE_SIZE
    kind = mujoco.mjtTexture.mjTEXTURE_2D
    spec.add_texture(name=material.name, type=kind, width=width, height=height, nchannel=3).data = rgb
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = material.name


def _add_room(spec: Any, rng: Random, layout: Layout, room: str) -> None:
    def box(bounds: Sequence[float], bottom: float, top: float, **look: Any) -> None:
        low, high = np.array([*bounds[:2], bottom]), np.array([*bounds[2:], top])
        spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX, pos=(low + high) / 2, size=(high - low) / 2, **look
        )

    colour = rng.choice(WALL_COLOURS)
    for wall in layout.walls(room):
        box(wall.bounds, 0, WALL_HEIGHT, rgba=[*colour, 1])
        box(wall.buffer(0.012).bounds, 0, SKIRTING, rgba=[1, 1, 1, 1])
    _add_texture(spec, spec.add_material(name=room, texrepeat=[3, 3], specular=0), _floorboards(rng))
    box(layout.rooms[room].bounds, -0.02, 0, material=room)


def _floorboards(rng: Random) -> bytes:
    noise, (width, height) = np.random.default_rng(rng.getrandbits(32)), models.TEXTURE_SIZE
    boards = np.repeat(noise.uniform(0.88, 1.08, 8), width // 8) + noise.normal(0, 0.02, width)
    boards[:: width // 8] *= 0.75
    shade = boards + noise.normal(0, 0.012, (height, width))
    return bytes((shade[..., None] * rng.choice(FLOOR_COLOURS)).clip(0, 255).astype(np.uint8))
