"""A flat, and a robot whose SLAM makes mistakes in it. Rows are as in `recorded`."""

import math

import numpy as np
from recorded import T0, act
from scipy.spatial.transform import Rotation

from bag_tools import messages
from bag_tools.messages import TYPES, make, nanoseconds
from tagmem_ros.sensors import topics
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.records import STILL, Pose


def flat(walls=(3, 8), length=12, seen=None):
    """Rooms in a row along x, 4 m deep, with doors at y = 1. It is mapped up to x = `seen`."""
    cells = np.full((84, 20 * length + 4), 100, np.int8)
    cells[2:-2, 2:-2] = 0
    for x in walls:
        cells[:13, 20 * x + 1 : 20 * x + 3] = cells[31:, 20 * x + 1 : 20 * x + 3] = 100
    return Grid.of(cells[:, : seen and round(20 * seen)], 0.05, Pose(x=-0.1, y=-0.1))


def mapped(t, grid, frame=STILL):
    """`frame` takes the flat's coordinates to the map's."""
    return t, "/map", messages.occupancy_grid(nanoseconds(T0 + t), grid.moved(frame))


def planar(t, parent, child, pose, stamp=None):
    turn = tuple(Rotation.from_euler("z", pose.yaw).as_quat())
    stamp = nanoseconds(T0 + t if stamp is None else stamp)
    return t, "/tf", messages.transform(stamp, parent, child, (pose.x, pose.y, 0.0), turn)


def localised(times, odometry, correction=lambda t: STILL):
    links = (("map", "odom", correction), ("odom", "base_link", odometry))
    return [planar(t, parent, child, pose(t)) for t in times for parent, child, pose in links]


def ticks(start, end):
    return np.arange(start, end + 0.1, 0.5).tolist()


def put(t, name, verb="place", **fields):
    """A metre ahead of the base."""
    row = act(t, verb=verb, object=name, **{"surface": "", "position": (1.0, 0.0, 0.7)} | fields)
    row[2].header.frame_id = "base_link"
    return row


def where(memory, name):
    assert memory.catch_up(60)
    return memory.find(name).matches[0]


def ros_pose(pose):
    return messages.path_of(1, {1: pose}).poses[0].pose


def amcl(t, pose, variance):
    covariance = np.diag([variance, variance, 0, 0, 0, variance / 4]).ravel()
    estimate = make("geometry_msgs/msg/PoseWithCovariance", pose=ros_pose(pose), covariance=covariance)
    return t, "/amcl_pose", make(topics.ESTIMATE, header=_header(t), pose=estimate)


def rtabmap(t, nodes):
    """What it sends with the last of some nodes, which are poses by their ids."""
    poses = {-3: Pose(x=40, y=40), **nodes}  # a landmark
    graph = make(
        "rtabmap_msgs/msg/MapGraph",
        header=_header(t),
        map_to_odom=planar(t, "map", "odom", STILL)[2].transforms[0].transform,
        poses_id=np.array(list(poses), np.int32),
        poses=list(map(ros_pose, poses.values())),
    )
    info = make("rtabmap_msgs/msg/Info", header=_header(t), ref_id=max(nodes))
    return [(t, "/rtabmap/info", info), (t, "/rtabmap/mapGraph", graph)]


def slam_toolbox(t, nodes):
    event = make("slam_toolbox/msg/NewNodeEvent", new_node_id=max(nodes), stamp=_header(t).stamp)
    listed = [make("slam_toolbox/msg/GraphNode", node_id=id, pose=ros_pose(at)) for id, at in nodes.items()]
    graph = make("slam_toolbox/msg/PoseGraph", header=_header(t), nodes=listed)
    return [(t, "/slam_toolbox/new_node_event", event), (t, "/slam_toolbox/pose_graph", graph)]


def markers(t, nodes):
    """All that slam_toolbox tells of its graph before it has `pose_graph`: positions, every few nodes."""
    blank = _blank("visualization_msgs/msg/Marker")
    spheres = [
        vars(blank) | {"header": _header(t), "id": id, "type": 2, "pose": ros_pose(Pose(x=at.x, y=at.y))}
        for id, at in nodes.items()
    ]
    parts = [vars(blank) | {"action": 3}, *spheres, vars(blank) | {"header": _header(t), "type": 5}]
    array = make(topics.MARKERS, markers=[type(blank)(**each) for each in parts])
    return [(t + 0.6, "/slam_toolbox/graph_visualization", array)] * (len(nodes) % 4 == 1)


class Loop:
    """Once around a circle in 40 s, with odometry that turns too little. Then the loop closes."""

    END = 40

    def true(self, t):
        angle = math.tau * min(t, self.END) / self.END
        return Pose(x=4 * math.sin(angle), y=4 - 4 * math.cos(angle), yaw=angle)

    def odometry(self, t):
        angle, radius = 0.96 * math.tau * min(t, self.END) / self.END, 4 / 0.96
        return Pose(x=radius * math.sin(angle), y=radius * (1 - math.cos(angle)), yaw=angle)

    def correction(self, t):
        return self.true(t).then(self.odometry(t).inverse) if t > self.END else STILL

    def rows(self, slam=None, step=1):
        rows = localised(ticks(0, 55), self.odometry, self.correction)
        for last in range(0, self.END + 1, step) if slam else ():
            pose = self.true if last == self.END else self.odometry
            rows += slam(last, {id + 1: pose(id) for id in range(0, last + 1, step)})
        return rows


def _header(t):
    return messages.header(nanoseconds(T0 + t))


def _blank(kind):
    known = TYPES.get_msgdef(kind)
    empty = {"ns": "", "texture_resource": "", "text": "", "mesh_resource": ""}
    zeros = dict.fromkeys(("id", "type", "action", "frame_locked", "mesh_use_embedded_materials"), 0)
    nothing = np.zeros(0, np.uint8)
    return known.cls(
        header=messages.header(0, ""),
        pose=ros_pose(STILL),
        scale=make("geometry_msgs/msg/Vector3", x=0, y=0, z=0),
        color=make("std_msgs/msg/ColorRGBA", r=0, g=0, b=0, a=0),
        lifetime=make("builtin_interfaces/msg/Duration", sec=0, nanosec=0),
        texture=messages.jpeg_image(0, "", b""),
        mesh_file=make("visualization_msgs/msg/MeshFile", filename="", data=nothing),
        points=[],
        colors=[],
        uv_coordinates=[],
        **empty | zeros,
    )
