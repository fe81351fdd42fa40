"""The robot's camera: a picture and its depth for each second of a story, and which objects it shows."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from random import Random
from typing import NamedTuple

import cv2
import mujoco
import numpy as np
import shapely
from numpy.typing import NDArray

from bag_tools.houses import models
from bag_tools.houses.catalogue import CATALOGUE
from bag_tools.houses.colour_sensor import ColourSensor
from bag_tools.houses.depth_sensor import read_depth
from bag_tools.houses.layout import Pose
from bag_tools.houses.needs import no_renderer
from bag_tools.houses.optics import CAMERA, HEIGHT, WIDTH, project
from bag_tools.houses.scene import build_scene, yaw_quaternion
from bag_tools.houses.sightings import Sighting
from bag_tools.houses.story import Story
from bag_tools.houses.things import Thing

HALF_VIEW = 0.85  # radians: the pitched camera sees wider at the bottom of its picture
HIDDEN = 5  # a geom group that MuJoCo does not draw
JPEG_QUALITY = 85
RANGE = 8.0  # metres, beyond which the depth camera gives no reading
Pixels = NDArray[np.uint8]


class Shot(NamedTuple):
    jpeg: bytes
    depth: bytes  # a 16-bit PNG of millimetres
    sightings: dict[Thing, Sighting]


class _Render(NamedTuple):
    picture: Pixels
    metres: NDArray[np.float32]
    bodies: NDArray[np.int16]
    uncluttered: NDArray[np.int64]  # the pixels that each body would have without the clutter


class Studio:
    """A story's house, ready to be photographed. Get one from `studio`."""

    def __init__(self, story: Story, seed: int) -> None:
        self._story, self._seed = story, seed
        self._things = story.things + story.clutter
        self._model = model = build_scene(Random(seed), story.layout, self._things)
        model.vis.global_.fovy = math.degrees(2 * math.atan(HEIGHT / 2 / CAMERA.fy))
        model.vis.global_.offwidth, model.vis.global_.offheight = WIDTH, HEIGHT
        model.vis.map.znear = 0.1 / model.stat.extent
        model.vis.quality.shadowsize = model.vis.quality.offsamples = 0  # smoothed edges would blend ids
        self._data = mujoco.MjData(model)
        self._scene = mujoco.MjvScene(model, model.ngeom + 10)
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        layout = story.layout
        self._walls = shapely.union_all([wall for room in layout.rooms for wall in layout.walls(room)])
        shapely.prepare(self._walls)
        self._furniture = [_outline(piece.footprint()) for piece in layout.surfaces + layout.fixtures]
        self._points = {thing: _sample_points(thing) for thing in story.things}
        pieces = layout.surfaces + layout.fixtures
        obstacles = [piece.name in CATALOGUE.obstacles for piece in pieces]
        cast = [False] * len(story.things)
        # These two are by body.
        self._is_clutter = np.array([False, *cast, *[True] * len(story.clutter), *obstacles])
        self._is_shiny = np.array([False, *(t.kind.shiny for t in self._things), *[False] * len(pieces)])
        self._sensor = ColourSensor(story, seed) if story.cluttered else None
        self._last: tuple[object, _Render, Shot] | None = None

    def close(self) -> None:
        self._context.free()

    def shoot(self, t: int) -> Shot:
        """The frame at `t`, and the things in it. A still robot in a still house is drawn once."""
        pose = self._story.robot.poses[t]
        state = (pose, [thing.stay(t) for thing in self._things])
        if self._last is None or self._last[0] != state:
            render = self._render(pose, t)
            self._last = state, render, self._develop(render, t)
        elif self._sensor:  # its light and noise change even so
            return self._develop(self._last[1], t)
        return self._last[2]

    def _render(self, pose: Pose, t: int) -> _Render:
        shows_things = self._arrange(pose, t)
        self._look(pose)
        # A lens's slight softness, which also takes the steps out of edges.
        picture = np.asarray(cv2.GaussianBlur(self._draw(ids=False)[..., ::-1], (3, 3), 0.55), np.uint8)
        metres = self._metres()
        bodies = bare = self._bodies() if shows_things else np.zeros((HEIGHT, WIDTH), np.int16)
        if self._is_clutter[bodies].any():
            self._model.geom_group[self._is_clutter[self._model.geom_bodyid]] = HIDDEN
            self._look(pose)
            bare = self._bodies()
        return _Render(picture, metres, bodies, np.bincount(bare.ravel(), minlength=self._model.nbody))

    def _develop(self, render: _Render, t: int) -> Shot:
        picture, metres, smear = render.picture, render.metres, None
        if self._sensor:
            picture, smear = self._sensor.take(picture, metres, t)
            noise = np.random.default_rng([self._seed, t, 2])
            metres = read_depth(noise, metres, render.picture, self._is_shiny[render.bodies])
        jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
        depth = cv2.imencode(".png", np.round(1000 * metres * (metres <= RANGE)).astype(np.uint16))[
            1
        ].tobytes()
        sightings = {}
        for body, thing in enumerate(self._story.things, 1):
            if render.uncluttered[body] and (mask := render.bodies == body).any():
                full_box = self._full_box(thing, self._story.robot.poses[t], t)
                seen = Sighting.measure(picture, mask.view(np.uint8), full_box)
                sightings[thing] = seen._replace(
                    whole=min(seen.whole, round(seen.pixels / int(render.uncluttered[body]), 2)),
                    smear=0.0 if smear is None else float(smear[mask].mean()),
                )
        return Shot(jpeg, depth, sightings)

    def _look(self, pose: Pose) -> None:
        view = mujoco.MjvCamera()
        view.lookat = [*pose.ahead(math.cos(CAMERA.pitch), 0), CAMERA.height - math.sin(CAMERA.pitch)]
        view.distance, view.azimuth, view.elevation = 1.0, math.degrees(pose.yaw), -math.degrees(CAMERA.pitch)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self._model, self._data, mujoco.MjvOption(), None, view, everything, self._scene
        )

    def _arrange(self, pose: Pose, t: int) -> bool:
        """Set each thing in its place and hide what the camera cannot see. Is any thing left?"""
        things, outlines = self._things, []
        for index, thing in enumerate(things):
            at, z = thing.position(t) or (Pose(-99, -99, 0), 0)
            self._data.mocap_pos[index], self._data.mocap_quat[index] = (
                (at.x, at.y, z),
                yaw_quaternion(at.yaw),
            )
            x, y = thing.size[0] / 2, thing.size[1] / 2
            outlines.append([at.ahead(i * x, j * y) for i in (-1, 0, 1) for j in (-1, 0, 1)])
        points = np.array(outlines + self._furniture)
        bearings = np.arctan2(points[..., 1] - pose.y, points[..., 0] - pose.x)
        rays = shapely.linestrings(np.stack([np.broadcast_to(pose[:2], points.shape), points], axis=2))
        in_view = (np.cos(bearings - pose.yaw) > math.cos(HALF_VIEW)) & ~shapely.intersects(self._walls, rays)
        drawn = np.append(True, in_view.any(axis=1))
        self._model.geom_group[:] = np.where(drawn[self._model.geom_bodyid], 0, HIDDEN)
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_camlight(self._model, self._data)
        return bool(drawn[1 : len(things) + 1].any())

    def _draw(self, *, ids: bool) -> Pixels:
        self._scene.flags[mujoco.mjtRndFlag.mjRND_SEGMENT] = ids
        self._scene.flags[mujoco.mjtRndFlag.mjRND_IDCOLOR] = ids
        viewport, rgb = mujoco.MjrRect(0, 0, WIDTH, HEIGHT), np.empty((HEIGHT, WIDTH, 3), np.uint8)
        mujoco.mjr_render(viewport, self._scene, self._context)
        mujoco.mjr_readPixels(rgb, None, viewport, self._context)
        return rgb[::-1]

    def _metres(self) -> NDArray[np.float32]:
        """The depth of what was last drawn."""
        buffer = np.empty((HEIGHT, WIDTH), np.float32)
        mujoco.mjr_readPixels(None, buffer, mujoco.MjrRect(0, 0, WIDTH, HEIGHT), self._context)
        clip, extent = self._model.vis.map, self._model.stat.extent
        metres = clip.znear * extent / (1 - buffer[::-1] * (1 - clip.znear / clip.zfar))
        return np.asarray(metres)

    def _bodies(self) -> NDArray[np.int16]:
        ids = self._draw(ids=True)
        body_of = np.zeros(self._scene.ngeom + 1, np.int16)
        for geom in self._scene.geoms[: self._scene.ngeom]:
            body_of[geom.segid + 1] = self._model.geom_bodyid[geom.objid]
        return body_of.take(ids[..., 0] + 256 * ids[..., 1].astype(np.int32))

    def _full_box(self, thing: Thing, pose: Pose, t: int) -> float:
        """The area that its box would have, were nothing in front of it and the picture endless."""
        position = thing.position(t)
        assert position
        x, y, z = self._points[thing].T
        u, v = project(pose, np.column_stack([*position[0].ahead(x, y), z + position[1]])).T
        return float(np.ptp(u) * np.ptp(v))


def _outline(footprint: shapely.Polygon) -> list[tuple[float, float]]:
    x0, y0, x1, y1 = footprint.bounds
    return [(x, y) for x in np.linspace(x0, x1, 3) for y in np.linspace(y0, y1, 3)]


def _sample_points(thing: Thing) -> NDArray[np.float64]:
    points = np.vstack([part.points for part in models.load(thing.model)])
    return np.asarray(points[:: len(points) // 1000 + 1] * thing.size / models.real_size(thing.model))


@contextmanager
def studio(story: Story, seed: int) -> Iterator[Studio]:
    with ExitStack() as stack:
        try:
            context = mujoco.GLContext(WIDTH, HEIGHT)
            stack.callback(context.free)
            context.make_current()
            opened = stack.enter_context(closing(Studio(story, seed)))
        except (ImportError, RuntimeError, mujoco.FatalError) as error:
            raise no_renderer(error) from error
        yield opened
