import cv2
import numpy as np
import pytest
from corridor import at, chances, grid, names, say, send_map
from shapely import Point

from bag_tools import messages
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory
from tagmem_ros.places.survey.segmentation import outlines
from tagmem_ros.sensors import decode, topics
from tagmem_ros.sensors.map_file import load_map
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.places import Places, Room, Surface
from tagmem_ros.store.records import Pose

ORIGIN = Pose(x=0, y=0)


def test_rooms_are_cut_at_their_doors_and_not_at_furniture():
    found = sorted(outlines(grid(3)), key=lambda each: each.centroid.x)
    assert np.allclose([each.bounds for each in found], [(x, 0, x + 4, 4) for x in (0, 4, 8)], atol=0.25)


def test_an_open_plan_is_one_room():
    assert len(outlines(grid(2, door=3.2))) == 1


def test_the_corner_behind_furniture_is_no_room():
    cells = chances(1)
    cells[1:34, 24:36] = 100
    assert len(outlines(Grid.of(cells, 0.05, ORIGIN))) == 1


def test_a_cupboard_belongs_to_the_room_that_it_faces():
    cells = chances(2)
    cells[5:25, 68:80] = -1
    assert [
        each.centroid.x < 4
        for each in outlines(Grid.of(cells, 0.05, ORIGIN))
        if each.contains(Point(3.9, 0.8))
    ] == [True]


def test_a_turned_and_finer_map_gives_the_same_rooms():
    fine = chances(2).repeat(2, axis=0).repeat(2, axis=1)
    found = outlines(Grid.of(np.pad(fine, 40, constant_values=-1), 0.025, Pose(x=10, y=0, yaw=np.pi / 2)))
    assert np.allclose(sorted(each.centroid.coords[0][::-1] for each in found), [(3, 7), (7, 7)], atol=0.15)


def test_unknown_cells_that_are_served_as_free_make_no_rooms():
    cells = np.pad(chances(3), 60)
    cells[80:98, 58:64] = 0  # the front door is open
    cells[142:190, 100:150], cells[144:188, 102:148] = 100, 0  # a shaft
    found = sorted(outlines(Grid.of(cells, 0.05, Pose(x=-3.05, y=-3.05))), key=lambda each: each.centroid.x)
    assert np.allclose([each.centroid.coords[0] for each in found], [(2, 2), (6, 2), (10, 2)], atol=0.2)


def test_a_room_keeps_its_name_while_the_map_grows_and_over_a_restart(memory, plain_settings):
    send_map(memory, 2)
    say(memory, 10, 6, 2, "This is the nursery.")
    [first] = names(memory, 2)
    send_map(memory, 4)
    grown = names(memory, 2, 6, 10, 14)
    assert grown[:2] == [first, "nursery"]
    assert len(set(grown)) == 4
    assert memory.log.count(Grid) == 1
    memory.close()
    with Memory(memory.folder, plain_settings) as again:
        again.reindex()
        assert again.catch_up(60)
        assert names(again, 2, 6, 10, 14) == grown


def test_what_was_done_before_the_map_came_gets_its_room(memory):
    at(memory, 10, 6, 2, verb="place", object="mug")
    assert not memory.find("mug").matches[0].room
    send_map(memory, 2)
    assert [memory.find("mug").matches[0].room] == names(memory, 6)


def test_the_places_file_outranks_the_map(memory):
    lab = Room(name="lab", polygon=((0, 0), (4, 0), (4, 4), (0, 4)))
    marks = [Room(name=name, point=(x, 2)) for name, x in (("store", 5), ("stove", 13), ("nook", 15.5))]
    memory.set_places(Places(rooms=(lab, *marks)))
    send_map(memory, 4)
    say(memory, 10, 6, 2, "this is the kitchen")
    assert names(memory, 2, 7.8, 10, 13, 15.5) == ["lab", "store", "room 1", "stove", "nook"]
    assert len(memory.places().rooms) == 5


def test_a_listed_surface_names_the_room_that_it_stands_in(memory):
    memory.set_places(Places(surfaces=(Surface(name="desk", room="study", position=(3, 1, 0.7)),)))
    send_map(memory, 2)
    at(memory, 10, 2.2, 1, verb="place", object="mug")
    assert memory.find("mug").message == "The mug is on the desk in the study."


@pytest.mark.parametrize(
    ("cells", "resolution", "cause"),
    [
        (np.zeros((0, 0), np.int8), 0.05, "no known cell"),
        (np.full((50, 50), -1, np.int8), 0.05, "no known cell"),
        (np.zeros((50, 50), np.int8), 0.0, "0 m wide"),
        (np.zeros((10_000, 10_000), np.int8), 0.05, "more than the limit"),
    ],
)
def test_a_useless_map_is_skipped_with_its_cause_and_costs_no_room(memory, cells, resolution, cause):
    send_map(memory, 2)
    message = messages.occupancy_grid(1, grid(1))
    message.data, message.info.resolution = cells.ravel(), resolution
    message.info.height, message.info.width = cells.shape
    memory.receive("/map", topics.GRID, message)
    assert cause in memory.problems.why_skipped["/map"]
    assert memory.catch_up(60)
    assert len(memory.places().rooms) == 2


def test_a_map_in_another_frame_needs_its_transform(memory):
    message = messages.occupancy_grid(1, grid(1))
    message.header.frame_id = "floor_2"
    memory.receive("/map", topics.GRID, message)
    assert "no TF leads from its frame floor_2" in memory.problems.why_skipped["/map"]
    memory.receive("/tf_static", topics.TF, messages.transform(1, "map", "floor_2", (20, 0, 0), (0, 0, 0, 1)))
    memory.receive("/map", topics.GRID, message)
    assert memory.catch_up(60)
    assert names(memory, 2, 22) == ["", "room 1"]


@pytest.fixture
def saved(tmp_path):
    """As Nav2's map saver writes it, with its threshold that would make the unknown free."""
    shades = np.pad(np.where(chances(2) == 0, 254, 0), 60, constant_values=205).astype(np.uint8)
    cv2.imwrite(str(tmp_path / "map.pgm"), shades[::-1])
    file = tmp_path / "map.yaml"
    file.write_text(
        "image: map.pgm\nresolution: 0.05\norigin: [-3.05, -3.05, 0]\nnegate: 0\nfree_thresh: 0.25\n"
    )
    return file


@pytest.mark.parametrize("most", [65535, 4095])
def test_a_picture_of_16_bits_is_the_same_map(saved, tmp_path, most):
    grid, shades = load_map(saved), cv2.imread(str(tmp_path / "map.pgm"), 0)
    header = f"P5 {shades.shape[1]} {shades.shape[0]} {most}\n".encode()
    (tmp_path / "map.pgm").write_bytes(header + (shades / 255 * most).round().astype(">u2").tobytes())
    assert load_map(saved) == grid


def test_from_map_adds_rooms_to_a_places_file_once(tagmem, saved, tmp_path):
    file = tmp_path / "places.yaml"
    file.write_text("# ours\nrooms:\n  - {name: den, point: [1, 1]}\n")
    for _ in range(2):
        assert tagmem("places", "from-map", saved, "--places", file)[0] == 0
    places = Places.load(file)
    assert [(room.name, round(room.outline.centroid.x)) for room in places.rooms] == [
        ("den", 2),
        ("room 1", 6),
    ]
    assert file.read_text().startswith("# ours")


def test_from_map_gives_each_mark_its_own_outline_and_reads_past_transparency(tagmem, saved, tmp_path):
    grey = cv2.imread(str(tmp_path / "map.pgm"), 0)
    cv2.imwrite(
        str(tmp_path / "map.png"),
        np.dstack([*[np.where(grey == 205, 255, grey)] * 3, (grey != 205) * np.uint8(255)]),
    )
    saved.write_text("image: map.png\nmode: Scale\nresolution: 0.05\norigin: [-3.05, -3.05, -nan]\n")
    file = tmp_path / "places.yaml"
    file.write_text("rooms: [attic, {name: hall, point: [2, 2]}, {name: hall, point: [6, 2]}]\n")
    assert tagmem("places", "from-map", saved, "--places", file)[0] == 0
    attic, *halls = Places.load(file).rooms
    assert (attic.name, [round(each.outline.centroid.x) for each in halls]) == ("attic", [2, 6])


def test_from_map_names_what_is_wrong_and_writes_nothing(tagmem, saved, tmp_path):
    cv2.imwrite(str(tmp_path / "map.pgm"), np.zeros((9, 9), np.uint8))
    assert "no free space" in tagmem("places", "from-map", saved, "--places", tmp_path / "out.yaml")[2]
    (tmp_path / "map.pgm").unlink()
    assert (
        "map.pgm: No such file" in tagmem("places", "from-map", saved, "--places", tmp_path / "out.yaml")[2]
    )
    assert not (tmp_path / "out.yaml").exists()


def test_an_episode_brings_its_map(tagmem, saved, tmp_path):
    (tmp_path / "events.jsonl").write_text('{"t": 1, "verb": "place", "object": "mug"}\n')
    (tmp_path / "poses.jsonl").write_text('{"t": 0, "x": 6, "y": 2}\n{"t": 2, "x": 6, "y": 2}\n')
    assert tagmem("ingest", tmp_path, "--db", tmp_path / "db")[0] == 0
    with Memory(tmp_path / "db", readonly=True) as memory:
        [room] = names(memory, 6)
    assert tagmem("name", "Den", "--room", room, "--db", tmp_path / "db")[0] == 0
    assert "in the Den" in tagmem("find", "mug", "--db", tmp_path / "db")[1]


def test_a_grid_with_the_wrong_number_of_cells_is_refused():
    message = messages.occupancy_grid(1, grid(1))
    message.info.width += 1
    with pytest.raises(TagmemError, match="but has 6724 cells"):
        decode.grid(message)
