from visualization_msgs.msg import Marker

from tagmem_ros.query.answers import Match
from tagmem_ros.ros.markers import markers
from tagmem_ros.store.places import Places


def test_a_thing_with_an_extent_is_a_box_of_that_size_under_its_name():
    seen = {"confidence": 1.0, "source": "vision", "stamp": 1.0}
    things = [
        Match(object="lamp", position=(1, 2, 1), extent=(0.3, 0.0, 0.8), **seen),
        Match(object="mug", position=(4, 2, 1), **seen),
    ]
    _, box, label, ball, _ = markers(Places(), things, "map").markers
    assert (box.type, box.scale.x, box.scale.y, box.scale.z) == (Marker.CUBE, 0.3, 0.01, 0.8)
    assert (label.text, ball.type) == ("lamp", Marker.SPHERE)
    assert label.pose.position.z > 1.4
