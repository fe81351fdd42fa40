import cv2
import numpy as np
import pytest
import shapely
from ruamel.yaml import YAML

from bag_tools.houses.occupancy import write_map


@pytest.fixture(scope="module")
def cells(stories, tmp_path_factory):
    """The centres of the free, occupied and unknown cells, read as Nav2's map server reads them."""
    folder = tmp_path_factory.mktemp("map")
    write_map(stories[0].layout, stories[0].robot.poses, [folder])
    meta = YAML(typ="safe").load(folder / "map.yaml")
    chance = 1 - cv2.imread(str(folder / meta["image"]), cv2.IMREAD_GRAYSCALE)[::-1] / 255
    centres = (np.indices(chance.shape)[::-1].transpose(1, 2, 0) + 0.5) * meta["resolution"] + meta["origin"][
        :2
    ]
    free, occupied = chance < meta["free_thresh"], chance > meta["occupied_thresh"]
    return centres[free], centres[occupied], centres[~free & ~occupied]


def count(area, centres):
    return shapely.contains_xy(area, centres).sum()


def test_robots_path_is_free_and_the_outside_is_not(stories, cells):
    free, occupied, unknown = cells
    path = shapely.MultiPoint([pose[:2] for pose in stories[0].robot.poses]).buffer(0.1)
    assert count(path, occupied) == count(path, unknown) == 0
    assert count(shapely.union_all(list(stories[0].layout.rooms.values())), free) == len(free)


def test_doorways_are_open_between_two_jambs(stories, cells):
    for door in stories[0].layout.doors.values():
        assert count(shapely.Point(door[:2]).buffer(0.38), cells[1]) == 0
        assert all(count(shapely.Point(door.ahead(0, side)).buffer(0.12), cells[1]) for side in (-0.5, 0.5))


def test_lidar_sees_under_a_table_and_not_into_a_fridge(stories, cells):
    pieces = {piece.name: piece for piece in stories[0].layout.surfaces + stories[0].layout.fixtures}
    table, fridge = (pieces[name].footprint() for name in ("dining table", "fridge"))
    assert count(table.buffer(-0.2), cells[0]) > 0 == count(fridge.buffer(-0.2), cells[0])
    assert count(table, cells[1]) and count(fridge.buffer(0.05), cells[1])
