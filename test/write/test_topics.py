from tagmem_ros.settings import Topics
from tagmem_ros.write import topics

OFFERED = {
    "/head/color/image_raw": topics.IMAGE,
    "/head/color/image_raw/compressed": topics.COMPRESSED_IMAGE,
    "/head/color/camera_info": topics.CAMERA_INFO,
    "/head/aligned_depth_to_color/image_raw": topics.IMAGE,
    "/head/depth/image_rect_raw": topics.IMAGE,
    "/head/depth/camera_info": topics.CAMERA_INFO,
    "/head/infra1/image_rect_raw": topics.IMAGE,
    "/depth_camera/rgb/image_raw": topics.IMAGE,
    "/odom": "nav_msgs/msg/Odometry",
    "/tf": topics.TF,
}


def test_one_topic_is_taken_for_each_colour_camera():
    assert set(topics.sensor_topics(OFFERED, Topics())) == {
        "/head/color/image_raw/compressed",
        "/head/color/camera_info",
        "/depth_camera/rgb/image_raw",
        "/tf",
    }


def test_named_topics_are_taken_and_no_others():
    wanted = Topics(cameras=("/head/infra1/image_rect_raw",), pose="/odom")
    assert set(topics.sensor_topics(OFFERED, wanted)) == {"/head/infra1/image_rect_raw", "/odom", "/tf"}
