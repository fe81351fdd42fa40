import pytest

from tagmem_ros import msg
from tagmem_ros.memory import CameraInfo, CameraPose, Explanation, Match
from tagmem_ros.ros import convert


@pytest.mark.parametrize(
    ("value", "field"), [(False, "yes"), (3, "count"), (90.5, "seconds"), (("hall", "study"), "names")]
)
def test_each_type_of_value_has_its_field(value, field):
    result = convert.ask_result(Explanation("", value=value), "map")
    assert result.value_type == getattr(result, f"VALUE_{field.upper()}")
    assert type(value)(getattr(result, field)) == value


def test_what_a_grasp_needs_is_in_standard_types():
    camera = {
        "camera_info": CameraInfo(640, 480, 500.0, 510.0, 320.0, 240.0),
        "camera_pose": CameraPose(position=(1, 2, 3), orientation=(0, 0.6, 0, 0.8)),
    }
    mug = Match(object="mug", confidence=1, source="vision", stamp=1, extent=(0.1, 0.2, 0.3), **camera)
    match = convert.message(msg.Match, mug, "map")
    info, stamped = match.camera_info, match.camera_pose
    assert (info.width, list(info.k)) == (640, [500, 0, 320, 0, 510, 240, 0, 0, 1])
    assert (stamped.header.frame_id, stamped.pose.position.z, stamped.pose.orientation.y) == ("map", 3, 0.6)
    assert (match.has_camera_info, match.has_camera_pose, match.extent.z) == (True, True, 0.3)
