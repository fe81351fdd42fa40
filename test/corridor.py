"""A row of rooms, as SLAM's map and a depth camera would show it. Room n spans x from 4n to 4n + 4."""

import math

import cv2
import numpy as np
from scipy.spatial.transform import Rotation
from staged import depth_of

from bag_tools import messages
from tagmem_ros.memory import Action
from tagmem_ros.perception.geometry import Camera
from tagmem_ros.sensors import topics
from tagmem_ros.store import jobs
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.records import CameraPose, Intrinsics, Pose, Snapshot

JPEG = cv2.imencode(".jpg", np.full((48, 64, 3), 128, np.uint8))[1].tobytes()


def chances(rooms, door=0.9):
    """Each room is 4 m square, with a door in the middle of the wall to the next and a table's legs."""
    cells = np.full((82, 80 * rooms + 2), 100, np.int8)
    for left in range(0, 80 * rooms, 80):
        cells[2:80, left + 2 : left + 80] = 0
        cells[60:73:12, left + 20 : left + 45 : 24] = 100
        if left:
            cells[41 - round(door * 10) : 41 + round(door * 10), left : left + 2] = 0
    return cells


def grid(rooms, **options):
    return Grid.of(chances(rooms, **options), 0.05, Pose(x=-0.05, y=-0.05))


def send_map(memory, rooms):
    memory.receive("/map", topics.GRID, messages.occupancy_grid(1, grid(rooms)))
    assert memory.catch_up(60)


def box(x, y, top, size=(0.6, 1.2), thickness=None):
    thickness = thickness or top
    return (x, y, top - thickness / 2), (*size, thickness)


def snapshot(stamp, x, y, yaw=0.0):
    turn = Rotation.from_euler("ZY", [yaw, 0.45]) * Rotation.from_matrix([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
    return Snapshot(
        stamp=stamp,
        camera="head",
        width=640,
        height=480,
        reason="rest",
        pose=Pose(x=x, y=y, yaw=yaw),
        camera_pose=CameraPose(position=(x, y, 1.35), orientation=tuple(turn.as_quat())),
        intrinsics=Intrinsics(fx=0.78, fy=1.04, cx=0.5, cy=0.5),
    )


def look(memory, view, bodies=(), jpeg=JPEG):
    with memory.batch():
        depth = depth_of(camera, bodies) if (camera := Camera.of(view)) else None
        entry = memory.recorder.append(view, jpeg, depth)
        jobs.Jobs(memory.store, jobs.OVERVIEW).add(entry)
    return entry


def at(memory, stamp, x, y, yaw=0.0, **fields):
    [entry] = memory.record(Action(stamp=stamp, pose=Pose(x=x, y=y, yaw=yaw), **fields))
    assert memory.catch_up(60)
    return entry


def say(memory, stamp, x, y, text):
    return at(memory, stamp, x, y, verb="instruct", text=text)


def names(memory, *xs):
    return [memory.places().room_at(x, 2) for x in xs]


def faces(pose, point):
    return abs(math.remainder(math.atan2(point[1] - pose.y, point[0] - pose.x) - pose.yaw, math.tau)) < 0.3
