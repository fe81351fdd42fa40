"""A room of blocks, as a depth camera 1.2 m up sees it. Rows are as in `recorded`."""

from dataclasses import replace
from functools import cache

import numpy as np
from detecting import FRAME, TOPIC, boxed
from recorded import T0
from rig import OPTICAL, Pinhole, body, image

from bag_tools import messages
from bag_tools.messages import make, nanoseconds
from tagmem_ros.store.records import Pose

COLOUR, DEPTH = "/head/color/image_raw", "/head/aligned_depth_to_color/image_raw"
CAMERA = Pinhole((320, 180), (230.0, 230.0, 159.5, 89.5), (0.0, 0.0, 1.2), body(pitch=25) * OPTICAL)
CUP, JAR, TIN = (1.6, 0.3, 0.78), (1.5, -0.25, 0.78), (1.9, 0.0, 0.78)


def block(centre, size):
    return tuple(np.subtract(centre, np.divide(size, 2))), tuple(np.add(centre, np.divide(size, 2)))


FLOOR, WALL = block((0, 0, -0.5), (30, 30, 1)), block((5, 0, 0), (0.2, 30, 30))
TABLE = block((1.7, 0, 0.7), (0.7, 1.0, 0.04))
THINGS = [block(centre, 0.12) for centre in (CUP, JAR, TIN)]


@cache
def render(blocks, x):
    """Depth, and the number of the block in each pixel."""
    camera = replace(CAMERA, position=(x, 0, CAMERA.position[2]))
    rays = np.moveaxis(camera.rays() + 1e-9, -1, 0).copy()
    ends = (np.array(blocks) - camera.position)[..., None, None] / rays
    enter, leave = ends.min(axis=1).max(axis=1), ends.max(axis=1).min(axis=1)
    ranges = np.where((enter > 0) & (enter < leave), enter, np.inf)
    return np.nan_to_num(ranges.min(axis=0), posinf=0), ranges.argmin(axis=0)


def box_of(mask):
    rows, columns = np.nonzero(mask) if mask.any() else np.zeros((2, 1))
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], float)


def mounted(frame=FRAME, camera=CAMERA, parent="base_link"):
    link = messages.transform(1, parent, frame, camera.position, tuple(camera.turn.as_quat()))
    return 0, "/tf_static", link


def looks(
    *,
    room=(FLOOR, WALL, TABLE),
    xs=(0, 0),
    start=0,
    info=CAMERA,
    unit=0.001,
    encoding="16UC1",
    detect=lambda cup, jar, tin: [boxed("cup", cup)],
    topic=TOPIC,
):
    """One every half second, from each x. `detect` is given the three things' boxes."""
    rows = []
    for number, x in enumerate(xs):
        t = start + number / 2
        metres, which = render((*THINGS, *room), x)
        values = (
            (metres / unit).round().astype("<u2") if encoding == "16UC1" else (metres / unit).astype("f4")
        )
        found = detect(*(box_of(which == each) for each in range(3)))
        kind = f"{found[0].__msgtype__}Array"
        rows += [
            (t, "/tf", messages.base_transform(nanoseconds(T0 + t), Pose(x=x, y=0))),
            (t, "/head/color/camera_info", info.info(FRAME)),
            (t, DEPTH, image(T0 + t, FRAME, values, encoding)),
            (t, COLOUR, image(T0 + t, FRAME, (40 + 35 * which).astype("u1"), "mono8")),
            (t, topic, make(kind, header=messages.header(nanoseconds(T0 + t), FRAME), detections=found)),
        ]
    return rows
