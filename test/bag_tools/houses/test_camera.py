import io

import numpy as np
import pytest
from PIL import Image

from bag_tools.houses.camera import studio
from bag_tools.houses.optics import project


@pytest.fixture(scope="module")
def house(stories):
    with studio(stories[0], 0) as opened:
        yield opened


def test_picked_thing_leaves_the_picture_and_the_pixels(stories, house):
    thing = stories[0].cast.carrier
    t = int(thing.stays[1].start)
    (before, _, seen), (after, _, seen_after) = house.shoot(t), house.shoot(t + 1)
    assert thing not in seen_after
    a, b = (np.array(Image.open(io.BytesIO(jpeg)), int) for jpeg in (before, after))
    assert a.shape == (480, 640, 3)
    x0, y0, x1, y1 = seen[thing].box
    change = np.abs(a - b).max(axis=2)
    assert change[y0:y1, x0:x1].mean() > 10 * change.mean() > 0


def test_boxes_lie_where_the_published_camera_puts_them(stories, house):
    story, checked = stories[0], 0
    for t in [int(event["t"]) for event in story.events("a") if event["verb"] == "navigate"][:6]:
        for thing, sighting in house.shoot(t).sightings.items():
            if sighting.clear:
                at, z = thing.position(t)
                ((u, v),) = project(story.robot.poses[t], np.array([[at.x, at.y, z + thing.size[2] / 2]]))
                x0, y0, x1, y1 = sighting.box
                assert x0 < u < x1 and y0 < v < y1
                checked += 1
    assert checked >= 10


def test_still_robot_is_drawn_once(stories, house):
    t = next(int(event["t"]) for event in stories[0].events("a") if event["verb"] == "press")
    assert house.shoot(t) is house.shoot(t + 1)
