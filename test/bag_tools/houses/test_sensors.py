import numpy as np
import pytest

from bag_tools.houses.colour_sensor import SHUTTER, ColourSensor
from bag_tools.houses.depth_sensor import read_depth
from bag_tools.houses.layout import Pose
from bag_tools.houses.optics import CAMERA, HEIGHT, WIDTH, project, unproject
from bag_tools.houses.robot import TURN_RATE

GREY = np.full((HEIGHT, WIDTH, 3), 128, np.uint8)
MATT = np.zeros((HEIGHT, WIDTH), bool)


def wall(metres):
    return np.full((HEIGHT, WIDTH), metres, np.float32)


def read(metres, render=GREY, shiny=MATT):
    return read_depth(np.random.default_rng(0), metres, render, shiny)


@pytest.fixture(scope="module")
def sensor(stories):
    return ColourSensor(stories[0], 0)


def test_unproject_undoes_project():
    pose, pixels = Pose(1, 2, 0.7), np.array([[10.0, 400.0], [600.0, 30.0]])
    assert project(pose, unproject(pose, pixels, np.array([1.0, 3.0]))) == pytest.approx(pixels)


def test_turning_blurs_sideways_by_the_turn_rate_and_standing_still_does_not(stories, sensor):
    robot = stories[0].robot
    turning = next(t for t, velocity in robot.velocities.items() if abs(velocity.yaw) > 1.5)
    squares = np.indices((HEIGHT, WIDTH)) // 4 % 2
    render = GREY // 4 + (squares.sum(axis=0) * 60).astype(np.uint8)[..., None]

    def sideways_detail(t):
        picture = sensor.take(render, wall(2), t).picture[200:280, 280:360].astype(float)
        return picture.mean(axis=0).std(axis=0).mean() / picture.mean(axis=1).std(axis=0).mean()

    assert sideways_detail(turning) < 0.6 < 0.9 < sideways_detail(0)
    assert not sensor.take(render, wall(2), 0).smear.any()
    shutter = sensor.take(render, wall(2), turning).smear[240, 320] / (CAMERA.fx * TURN_RATE)
    assert 0.85 * SHUTTER[0] < shutter < SHUTTER[1]


def test_exposure_varies_and_depends_only_on_the_time(sensor):
    pictures = [sensor.take(GREY, wall(2), t).picture for t in range(0, 300, 30)]
    assert max(map(np.mean, pictures)) > 1.3 * min(map(np.mean, pictures))
    assert np.array_equal(sensor.take(GREY, wall(2), 30).picture, pictures[1])


def test_depth_noise_and_holes_grow_with_range():
    near, far = read(wall(1)), read(wall(4))
    assert (near == 0).mean() < 0.01 < 0.1 < (far == 0).mean() < 0.5
    assert near[near > 0].std() < 0.005 < 0.03 < far[far > 0].std()
    assert far[far > 0].mean() == pytest.approx(4, abs=0.02)


@pytest.mark.parametrize("look", [{"render": GREY // 10}, {"shiny": ~MATT}], ids=["dark", "shiny"])
def test_depth_mostly_fails_on(look):
    assert (read(wall(1), **look) == 0).mean() > 0.5


def test_near_thing_casts_a_depth_shadow_on_one_side():
    metres = wall(2)
    metres[:, 300:400] = 1
    holes = (read(metres) == 0).mean(axis=0)
    assert holes[284:299].min() == 1
    assert holes[404:420].max() < 0.1
