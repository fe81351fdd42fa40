"""Cameras in a known world, with arithmetic of their own: a wall, a card before it, and dots on the wall."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from bag_tools import messages
from tagmem_ros.sensors import topics
from tagmem_ros.store.records import Snapshot

WALL, CARD = 3.0, 1.5  # their x
DOTS = np.array([[WALL, 0.9, 1.7], [WALL, -0.8, 1.5], [WALL, 0.7, 0.2]])  # blue, green and red
OPTICAL = Rotation.from_matrix([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])


def body(roll=0, pitch=0, yaw=0):
    """In degrees. A positive pitch looks down."""
    return Rotation.from_euler("ZYX", [yaw, pitch, roll], degrees=True)


@dataclass
class Pinhole:
    size: tuple = (640, 480)
    k: tuple = (420.0, 410.0, 330.0, 232.0)  # fx, fy, cx, cy
    position: tuple = (0.0, 0.0, 1.0)
    turn: Rotation = field(default_factory=lambda: OPTICAL)

    @classmethod
    def of(cls, snapshot, shape):
        """The camera that a snapshot says took a picture of this shape."""
        lens, pose, (height, width) = snapshot.intrinsics, snapshot.camera_pose, shape[:2]
        cx = (lens.cx + 0.5 / snapshot.width) * width - 0.5
        cy = (lens.cy + 0.5 / snapshot.height) * height - 0.5
        k = (lens.fx * width, lens.fy * height, cx, cy)
        return cls((width, height), k, pose.position, Rotation.from_quat(pose.orientation))

    def project(self, points, distort=lambda xy: xy):
        seen = self.turn.inv().apply(points - self.position)
        return distort(seen[:, :2] / seen[:, 2:]) * self.k[:2] + self.k[2:]

    def picture(self, distort=lambda xy: xy):
        pixels = np.zeros((*self.size[::-1], 3), np.uint8)
        for centre, colour in zip(self.project(DOTS, distort), 255 * np.eye(3), strict=True):
            cv2.circle(pixels, (centre * 16).round().astype(int), 6 * 16, colour.tolist(), -1, shift=4)
        return pixels

    def rays(self):
        """In the map, each of depth 1."""
        columns, rows = np.meshgrid(*map(np.arange, self.size))
        fx, fy, cx, cy = self.k
        return (
            np.dstack([(columns - cx) / fx, (rows - cy) / fy, np.ones(rows.shape)]) @ self.turn.as_matrix().T
        )

    def depth(self):
        rays = self.rays()
        card, wall = ((x - self.position[0]) / rays[..., 0] for x in (CARD, WALL))
        _, y, z = np.moveaxis(self.position + rays * card[..., None], -1, 0)
        return np.where((np.abs(y) < 0.2) & (np.abs(z - 1) < 0.15), card, wall)

    def points(self):
        return (self.position + self.rays() * self.depth()[..., None]).reshape(-1, 3)

    def info(self, frame, **fields):
        fx, fy, cx, cy = self.k
        info = messages.camera_info(1, frame, self.size, [[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
        vars(info).update(fields)
        return info


def image(stamp, frame, pixels, encoding, padding=0):
    rows = np.pad(
        np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1), ((0, 0), (0, padding))
    )
    return messages.make(
        topics.IMAGE,
        header=messages.header(messages.nanoseconds(stamp), frame),
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=int(pixels.dtype.byteorder == ">"),
        step=rows.shape[1],
        data=rows.ravel(),
    )


def cloud(stamp, frame, points, layout=(("x", "<f4"), ("y", "<f4"), ("z", "<f4")), height=1, padding=0):
    grid = np.zeros(len(points), list(layout))
    for axis, values in zip("xyz", np.transpose(points), strict=True):
        if axis in grid.dtype.names:
            grid[axis] = values
    rows = np.pad(grid.view(np.uint8).reshape(height, -1), ((0, 0), (0, padding)))
    codes = {"u1": 2, "u2": 4, "f4": 7, "f8": 8}
    fields = [
        messages.make(
            "sensor_msgs/msg/PointField", name=name, offset=at, datatype=codes[kind.str[1:]], count=1
        )
        for name, (kind, at) in grid.dtype.fields.items()
    ]
    return messages.make(
        topics.CLOUD,
        header=messages.header(messages.nanoseconds(stamp), frame),
        height=height,
        width=len(points) // height,
        fields=fields,
        is_bigendian=layout[0][1].startswith(">"),
        point_step=grid.itemsize,
        row_step=rows.shape[1],
        data=rows.ravel(),
        is_dense=False,
    )


def send(memory, topic, message):
    memory.receive(topic, message.__msgtype__, message)


def mount(memory, frame, position, turn, parent="base_link", stamp=None):
    """A static transform, or one at a stamp. The base stands at the map's origin."""
    send(memory, "/tf_static", messages.transform(1, "map", "odom", (0, 0, 0), (0, 0, 0, 1)))
    link = messages.transform(
        messages.nanoseconds(stamp or 0), parent, frame, position, tuple(turn.as_quat())
    )
    send(memory, "/tf" if stamp else "/tf_static", link)
    send(
        memory,
        "/tf",
        messages.transform(messages.nanoseconds(stamp or 10), "odom", "base_link", (0, 0, 0), (0, 0, 0, 1)),
    )


def stored(memory):
    """Each snapshot, with its picture and its depth."""
    return [
        (snapshot, cv2.imdecode(np.frombuffer(memory.log.image(id_), np.uint8), 1), memory.log.depth(id_))
        for id_, snapshot in memory.log.between(Snapshot)
    ]


def dots_in(picture):
    return np.array([np.argwhere(picture[..., colour] > 128).mean(axis=0)[::-1] for colour in range(3)])


def assert_true_depth(snapshot, depth, edge=1, covered=0.9):
    """Right to 2% but within `edge` pixels of an edge, and without a hole in the card."""
    truth = Pinhole.of(snapshot, depth.shape).depth()
    near = np.ones((2 * edge + 1,) * 2, np.uint8)
    is_flat = cv2.dilate(truth, near) - cv2.erode(truth, near) < 0.5
    assert (depth[is_flat & (truth < 2)] > 0).all()
    assert (depth > 0).mean() >= covered
    assert np.abs(depth / truth - 1)[is_flat & (depth > 0)].max() < 0.02
