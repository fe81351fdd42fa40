import numpy as np
from scipy.spatial.transform import Rotation

from tagmem_ros.perception.geometry import Camera
from tagmem_ros.store.records import CameraPose, Intrinsics, Snapshot


def test_a_camera_turns_as_scipy_does_and_projects_one_point_as_it_does_many():
    random = np.random.default_rng(0)
    for turn in random.normal(size=(20, 4)):
        pose = CameraPose(position=(1, 2, 3), orientation=tuple(turn))
        lens = Intrinsics(fx=0.8, fy=1.1, cx=0.5, cy=0.4)
        view = Snapshot(camera="head", width=4, height=3, reason="rest", camera_pose=pose, intrinsics=lens)
        camera, points = Camera.of(view), random.normal(scale=4, size=(10, 3))
        assert np.allclose(np.transpose(camera.axes), Rotation.from_quat(turn).as_matrix())
        assert np.allclose([camera.project_one(p) for p in points], camera.project(points), equal_nan=True)
