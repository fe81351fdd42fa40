"""A robot with SLAM and no places file."""

import pytest
from corridor import grid
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from tagmem_ros.msg import ActionEvent, Place
from visualization_msgs.msg import MarkerArray

from bag_tools import messages
from tagmem_ros.errors import TagmemError
from tagmem_ros.ros.client import MemoryClient
from tagmem_ros.sensors.decode import seconds
from tagmem_ros.store.records import Pose


def real(kind, message):
    return deserialize_message(bytes(messages.TYPES.serialize_cdr(message, message.__msgtype__)), kind)


def test_a_latched_map_gives_rooms_that_can_be_named_and_corrected(robot):
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    for topic, rooms in (("map", 2), ("costmap/map", 5)):
        publisher = robot.node.create_publisher(OccupancyGrid, topic, latched)
        publisher.publish(real(OccupancyGrid, messages.occupancy_grid(1, grid(rooms))))
    robot.start_memory({"topics.pose": "pose", "topics.trajectory": "path"})
    with MemoryClient(robot.node) as memory:
        robot.wait_until(lambda: memory.places().rooms)
        left, right = sorted(memory.places().rooms, key=lambda room: room.position.x)
        assert (left.named_by, left.viewpoint.header.frame_id) == (Place.NAMED_BY_NOBODY, "map")
        assert max(corner.x for corner in left.outline.points) == pytest.approx(4, abs=0.2)
        assert 4.3 < right.viewpoint.pose.position.x < 7.7

        poses, paths = robot.publisher(PoseStamped, "pose"), robot.publisher(Path, "path")
        here = PoseStamped()
        here.header.stamp, here.pose.position.x, here.pose.position.y = (
            robot.node.get_clock().now().to_msg(),
            3.5,
            2.0,
        )
        poses.publish(here)
        assert memory.flush(counts={"pose": 1}).success
        memory.record(ActionEvent(header=here.header, verb="place", object="mug"))
        assert memory.name("den", room=left.name).success
        assert memory.find("mug").matches[0].room == "den"
        with pytest.raises(TagmemError, match="no room 'attic'"):
            memory.name("den", room="attic")

        paths.publish(real(Path, messages.path_of(1, {seconds(here.header.stamp): Pose(x=4.5, y=2)})))
        assert memory.flush("indexed", counts={"path": 1}).success
        assert memory.find("mug").matches[0].room == right.name
    drawn = robot.collect(MarkerArray, "tagmem/markers")
    robot.wait_until(lambda: drawn)
    assert "den" in [marker.text for marker in drawn[0].markers]
    assert sum(marker.ns == "viewpoints" for marker in drawn[0].markers) == 2
