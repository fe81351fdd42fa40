"""A render as a real colour camera gives it: uneven light, an exposure that lags, motion blur and noise."""

import math
from typing import NamedTuple

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from bag_tools.houses.layout import Pose
from bag_tools.houses.optics import CAMERA, HEIGHT, WIDTH, project, unproject
from bag_tools.houses.story import Story

GAMMA = 2.2
SHUTTER = (0.006, 0.025)  # seconds, in the brightest and the dimmest room
ADAPTATION = 0.45  # the share of a change of light that the exposure makes up each second
SPELL = 150  # seconds for which a room's light stays as it is
COARSE = 8  # light and motion are worked out on pixels this much larger
_GRID = np.stack(np.meshgrid(np.arange(WIDTH // COARSE), np.arange(HEIGHT // COARSE)), axis=2)
_CENTRES = (_GRID.reshape(-1, 2) + 0.5) * COARSE - 0.5
_VIGNETTE = 1 / (1 + 0.5 * (((_CENTRES - (CAMERA.cx, CAMERA.cy)) / CAMERA.fx) ** 2).sum(axis=1))
_PIXELS = np.stack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT)), axis=2).astype(np.float32)


class Photo(NamedTuple):
    picture: NDArray[np.uint8]
    smear: NDArray[np.float32]  # the length of each pixel's motion blur, in pixels


class _Light(NamedTuple):
    dimness: float  # from 0 to 1
    gain: NDArray[np.float64]  # on blue, green and red, after the camera's exposure
    lamp: NDArray[np.float64]


class ColourSensor:
    """A frame depends on the seed and its time alone, so frames may be taken in any order."""

    def __init__(self, story: Story, seed: int) -> None:
        self._robot, self._seed = story.robot, seed
        floors = list(story.layout.rooms.values())
        self._lights: list[_Light] = []
        expected = None
        for t, pose in enumerate(story.robot.poses):
            room = int(shapely.distance(floors, shapely.Point(pose[:2])).argmin())
            spell = np.random.default_rng([seed, room, t // SPELL])
            dimness, warmth = spell.uniform(0, 1), spell.uniform(-0.15, 0.35)
            lamp = np.append(np.array(floors[room].centroid.coords[0]) + spell.uniform(-1.5, 1.5, 2), 2.0)
            stops = -3 * dimness
            expected = stops if expected is None else expected + ADAPTATION * (stops - expected)
            # The camera runs out of gain, so a dim room stays darker and a bright one burns out.
            error = stops - expected + 0.9 - 2.0 * dimness + np.random.default_rng([seed, t]).normal(0, 0.12)
            self._lights.append(_Light(dimness, 2 ** (error + warmth * np.array([-1.5, 0, 1])), lamp))

    def take(self, render: NDArray[np.uint8], metres: NDArray[np.float32], t: int) -> Photo:
        light, pose = self._lights[t], self._robot.poses[t]
        depth = cv2.resize(metres, _GRID.shape[1::-1], interpolation=cv2.INTER_AREA)
        points = unproject(pose, _CENTRES, depth.ravel().astype(np.float64))
        falloff = 1 / (1 + ((points - light.lamp) ** 2).sum(axis=1))
        lit = (falloff / falloff.mean() * _VIGNETTE)[:, None] * light.gain
        picture = render * _full_size(lit ** (1 / GAMMA))
        smear = np.zeros((HEIGHT, WIDTH), np.float32)
        if velocity := self._robot.velocities.get(t):
            shutter = float(np.interp(light.dimness, (0, 1), SHUTTER))
            later = Pose(*(at + shutter * rate for at, rate in zip(pose, velocity, strict=True)))
            flow = project(later, points) - _CENTRES
            picture, smear = _blurred(picture, _full_size(flow)), _full_size(np.hypot(*flow.T))
        grain = np.random.default_rng([self._seed, t, 1]).standard_normal((HEIGHT // 2, WIDTH // 2, 3))
        picture += cv2.resize((grain * (1.5 + 4 * light.dimness)).astype(np.float32), (WIDTH, HEIGHT))
        return Photo(picture.clip(0, 255).astype(np.uint8), smear)


def _full_size(coarse: NDArray[np.float64]) -> NDArray[np.float32]:
    image = coarse.reshape(*_GRID.shape[:2], -1).astype(np.float32)
    return np.asarray(cv2.resize(image, (WIDTH, HEIGHT)), np.float32)


def _blurred(picture: NDArray[np.float32], flow: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean along each pixel's path while the shutter is open. Each pass doubles the samples."""
    longest = max(float(np.abs(flow).max()), 2.0)
    for halving in range(2, math.ceil(math.log2(longest)) + 1):
        step = flow / 2**halving
        ahead, behind = (
            cv2.remap(picture, at[..., 0], at[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for at in (_PIXELS + step, _PIXELS - step)
        )
        picture = np.asarray(cv2.addWeighted(ahead, 0.5, behind, 0.5, 0), np.float32)
    return picture
