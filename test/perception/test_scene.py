import math

import pytest
from staged import FLAT, SURFACES, box_at, snapshot_of

from tagmem_ros.perception.scene import Scene
from tagmem_ros.sensors.cameras.coverage import SurfaceCoverage
from tagmem_ros.store.detections import WHOLE, Region
from tagmem_ros.store.places import Places, Surface


def watched(scene):
    return [window.surface and window.surface.name for window in scene.windows]


def test_a_surface_at_hand_is_all_that_is_looked_at():
    assert watched(Scene(snapshot_of("table"), FLAT)) == ["table"]


def test_from_afar_the_rest_of_the_picture_is_looked_at_too():
    scene = Scene(snapshot_of("table", distance=3), FLAT)
    assert watched(scene) == ["table", None]
    assert scene.windows[0].box.area < 0.1


def test_a_surface_behind_the_camera_or_in_another_room_is_not_in_view():
    assert watched(Scene(snapshot_of("table", distance=-1), FLAT)) == [None]
    behind_a_wall = SURFACES["table"].model_copy(update={"room": "office"})
    assert watched(Scene(snapshot_of("table"), FLAT.model_copy(update={"surfaces": (behind_a_wall,)}))) == [
        None
    ]


@pytest.mark.parametrize("missing", ["camera_pose", "intrinsics"])
def test_without_geometry_it_is_the_whole_picture(missing):
    scene = Scene(snapshot_of("table").model_copy(update={missing: None}), FLAT)
    assert [window.box for window in scene.windows] == [WHOLE]
    assert scene.footing(Region(0.4, 0.4, 0.6, 0.6)) is None


def test_a_box_stands_where_its_foot_meets_the_top():
    scene = Scene(snapshot_of("table"), FLAT)
    surface, point = scene.footing(box_at(scene.camera, (0.1, -0.3, 0.75)))
    assert surface.name == "table"
    assert math.dist(point, (0.1, -0.3, 0.75)) < 1e-6
    assert scene.footing(box_at(scene.camera, (1.5, 0, 0.75))) is None
    assert scene.footing(box_at(scene.camera, (0, 0, 0.75), size=1.0)) is None


def test_a_surface_needs_no_height_or_size():
    scene = Scene(snapshot_of("table"), Places(surfaces=(Surface(name="table", position=(0, 0)),)))
    assert scene.footing(box_at(scene.camera, (0, 0.1, 0.72)))[0].name == "table"


def kept_in_passing(passing, distances, already_kept=(), start=0):
    views = [(each, snapshot_of("table", start + n, distance=each)) for n, each in enumerate(distances)]
    return [
        kept for each, view in views if (kept := passing.look(each, view, FLAT, is_kept=each in already_kept))
    ]


def test_the_nearest_view_of_a_pass_is_kept_once_and_again_much_later():
    passing, drive = SurfaceCoverage(), [3.5, 2.4, 1.9, 1.5, 2.2, 3.5]
    assert kept_in_passing(passing, drive) == [1.5]
    assert kept_in_passing(passing, drive, start=10) == []
    assert kept_in_passing(passing, drive, start=1000) == [1.5]


def test_nothing_is_kept_in_passing_if_a_snapshot_shows_as_much():
    assert kept_in_passing(SurfaceCoverage(), [2.4, 1.9, 1.5, 1.4, 3.5], already_kept=[1.4]) == []
