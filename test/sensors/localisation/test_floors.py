import math

import numpy as np
import pytest
from corridor import box, look, snapshot
from recorded import T0, act, say
from scipy.spatial.transform import Rotation
from slam import amcl, flat, localised, mapped, planar, put, ticks, where

from bag_tools import messages
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Action, Memory, Places, Room, Surface
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.records import STILL, Pose

DOWN, UP = flat(), flat((5, 10))
KITCHEN, DEN = Pose(x=1, y=2), Pose(x=10, y=2)
FRAMES = [Pose(x=5, y=0), Pose(x=-7, y=3, yaw=2.2)]


def stand(t, pose, frame=STILL):
    return planar(t, "map", "base_link", frame.then(pose))


def send(memory, *rows):
    for _, topic, message in rows:
        memory.receive(topic, message.__msgtype__, message)
    assert memory.catch_up(60)


def tell(memory, t, pose, text):
    memory.record(Action(stamp=T0 + t, verb="instruct", text=text, pose=pose))


@pytest.fixture
def home(memory):
    """Downstairs, with a mug on the kitchen's table and a pen in the den."""
    send(memory, mapped(0, DOWN), stand(1, KITCHEN), put(1, "mug"), stand(20, DEN), put(20, "pen"))
    look(memory, snapshot(T0 + 2, 1, 2), [box(2.2, 2, 0.7)])
    tell(memory, 3, KITCHEN, "This is the kitchen")
    tell(memory, 21, DEN, "This is the den")
    send(memory)
    return memory


def assert_carried_over(memory, frame):
    for name, room, pose in (("mug", "kitchen", KITCHEN), ("pen", "den", DEN)):
        match, pose = where(memory, name), frame.then(pose)
        assert (match.room, match.map_id, memory.places().room_at(pose.x, pose.y)) == (room, "map", room)
        assert match.position == pytest.approx(pose.carry((1, 0, 0.7)), abs=0.1)
        assert (match.viewpoint.x, match.viewpoint.y) == pytest.approx((pose.x, pose.y), abs=0.1)
    assert memory.log.count(Grid) == len(memory.beliefs.maps.floors)


def test_another_floor_has_its_own_rooms_and_no_poses_for_this_ones_things(told):
    rows = [stand(t, KITCHEN) for t in ticks(0, 40)]
    rows += [mapped(0, DOWN), say(1, "This is the kitchen"), put(2, "mug"), mapped(30, UP), put(35, "towel")]
    memory = told(rows)
    towel, mug = where(memory, "towel"), where(memory, "mug")
    assert (towel.map_id, towel.room[:4], memory.places().map) == ("floor 2", "room", "floor 2")
    assert (mug.map_id, mug.viewpoint, mug.position) == ("map", None, None)
    assert memory.find("mug").message == "The mug is in the kitchen, on the first map."
    assert [(each.map_id, each.viewpoint) for each in memory.find("kitchen").matches] == [("map", None)]


def test_a_floor_is_known_again_after_a_restart_and_a_reindex(home, plain_settings):
    send(home, mapped(30, UP), stand(40, KITCHEN), put(40, "towel"))
    home.close()
    with Memory(home.folder, plain_settings) as memory:
        assert memory.places().map == "floor 2"
        send(memory, stand(50, DEN), put(50, "cap"), mapped(51, DOWN))
        for _ in range(2):
            assert_carried_over(memory, STILL)
            assert (where(memory, "cap").room, where(memory, "towel").map_id) == ("den", "floor 2")
            memory.reindex()


def test_two_bathrooms_are_two_and_what_is_held_rides_the_lift(memory):
    here = {"room": "bathroom", "surface": "sink"}
    send(memory, mapped(0, DOWN), act(1, object="towel", **here), act(2, verb="pick", object="soap", **here))
    send(memory, mapped(30, UP), act(31, object="soap", **here), act(32, verb="miss", object="towel", **here))
    assert memory.find("towel").status == "found"
    send(memory, act(33, verb="see", object="towel", **here))
    assert [each.map_id for each in memory.find("all the towels").matches] == ["floor 2", "map"]
    assert [(each.map_id, each.held) for each in memory.search("soap").matches] == [("floor 2", False)]


def test_a_pose_estimate_before_the_new_map_moves_nothing_downstairs(told):
    rows = localised(ticks(0, 40), lambda t: KITCHEN, lambda t: Pose(x=5 * (t >= 20), y=0))
    memory = told([*rows, mapped(0, DOWN), put(2, "mug"), put(23, "towel"), mapped(24, UP)])
    assert where(memory, "towel").map_id == "floor 2"
    assert not memory.log.corrected


@pytest.mark.parametrize("frame", FRAMES)
def test_places_and_things_are_carried_over_to_a_new_map_of_the_floor(home, frame):
    send(home, mapped(30, DOWN, frame), stand(40, KITCHEN, frame), put(40, "mug", "see"))
    assert_carried_over(home, frame)
    assert len(home.search("mug", near=frame.carry((2, 2, 0))[:2]).matches) == home.search("mug").total == 1
    [table] = [each for each in home.places().surfaces if not each.is_floor]
    assert table.position == pytest.approx(frame.carry((2.2, 2, 0.7)), abs=0.1)


def test_a_floor_that_is_mapped_from_nothing_is_kept_apart_until_it_is_recognised(home):
    frame = FRAMES[1]
    send(home, mapped(30, flat(seen=3.5), frame), stand(31, KITCHEN, frame), put(31, "cap"))
    assert not where(home, "mug").viewpoint
    send(home, mapped(35, flat(seen=9.5), frame))
    assert_carried_over(home, frame)
    cap = where(home, "cap")
    assert (cap.room, cap.position) == ("kitchen", pytest.approx(frame.carry((2, 2, 0.7)), abs=0.1))


@pytest.mark.parametrize("seen", [(3.5, 9.5), (9.5,), (None,)], ids=["as it was", "grown", "whole"])
def test_and_so_it_is_after_a_restart(home, plain_settings, seen):
    frame = FRAMES[1]
    send(home, mapped(30, flat(seen=3.5), frame), stand(31, KITCHEN, frame), put(31, "cap"))
    home.close()
    with Memory(home.folder, plain_settings) as memory:
        send(memory, *(mapped(40 + t, flat(seen=each), frame) for t, each in enumerate(seen)))
        assert_carried_over(memory, frame)
        cap = where(memory, "cap")
        assert (cap.room, cap.position) == ("kitchen", pytest.approx(frame.carry((2, 2, 0.7)), abs=0.1))


def test_a_lost_pose_stays_in_doubt_when_its_floor_is_recognised(home):
    frame = FRAMES[1]
    send(
        home,
        mapped(30, flat(seen=3.5), frame),
        stand(31, KITCHEN, frame),
        amcl(31, frame.then(KITCHEN), 25.0),
    )
    send(home, stand(32, KITCHEN, frame), put(32, "cap"), mapped(35, DOWN, frame))
    assert (home.find("cap").status, where(home, "cap").map_id) == ("unsure", "map")


def test_an_export_carries_the_floors_and_forgetting_reaches_each(home, plain_settings, tmp_path):
    send(home, mapped(30, UP), stand(40, KITCHEN), put(40, "towel"))
    home.name("attic", room="floor 2")
    send(home, mapped(50, DOWN, FRAMES[1]), stand(51, DEN, FRAMES[1]), put(51, "cap"))
    home.archive.export(tmp_path / "out")
    with Memory(tmp_path / "new", plain_settings) as new:
        assert not new.merge(tmp_path / "out").skipped
        send(new, mapped(60, DOWN, FRAMES[1]))
        assert_carried_over(new, FRAMES[1])
        assert (where(new, "cap").room, where(new, "towel").map_id) == ("den", "attic")
        send(new, mapped(70, UP))
        new.forget(room="kitchen")
        assert [new.find(name).status for name in ("mug", "towel")] == ["not_found", "found"]


def test_a_floor_that_only_starts_like_a_known_one_is_told_apart_as_it_grows(home):
    send(home, mapped(30, flat(seen=4)), stand(31, KITCHEN), put(31, "cap"))
    assert_carried_over(home, STILL)
    send(home, mapped(35, flat((3, 6, 10))))
    assert (where(home, "cap").map_id, where(home, "mug").viewpoint) == ("floor 2", None)
    send(home, mapped(99, DOWN))
    assert_carried_over(home, STILL)


def test_furniture_and_a_closed_door_make_no_new_floor(home):
    cells = DOWN.chances
    cells[2:20, 80:120] = cells[50:62, 100:124] = cells[13:31, 161:163] = 100
    send(home, mapped(99, Grid.of(cells, 0.05, DOWN.origin)))
    assert_carried_over(home, STILL)


def test_nor_does_a_loop_closure_that_bends_the_map(memory):
    send(memory, stand(1, DEN), *(mapped(t, flat((3, 9), 13, seen=t)) for t in (5, 9, 14)))
    send(
        memory,
        *localised(ticks(14, 16), lambda t: DEN, lambda t: Pose(x=-1 * (t > 15), y=0)),
        mapped(16, DOWN),
    )
    assert (memory.places().map, memory.log.count(Grid)) == ("map", 1)


def test_but_a_like_floor_that_slam_loads_in_the_same_frame_is_another(memory):
    send(memory, *(mapped(t, flat(seen=t)) for t in (5, 9, 14)), mapped(15, UP))
    assert memory.places().map == "floor 2"


def test_rooms_of_one_name_are_all_listed_and_this_floors_is_meant(home):
    send(home, mapped(30, UP))
    tell(home, 31, KITCHEN, "This is the den")
    send(home)
    den = home.find("den")
    assert (den.status, [each.map_id for each in den.matches + den.alternatives]) == (
        "found",
        ["floor 2", "map"],
    )
    assert len(home.find("all the dens").matches) == 2


@pytest.mark.parametrize("is_drawn_anew", [False, True])
def test_a_places_file_may_be_in_the_frame_of_either_map(memory, is_drawn_anew):
    den = Room(name="den", polygon=((8, 0), (12, 0), (12, 4), (8, 4)))
    places = Places(rooms=(den,), surfaces=(Surface(name="desk", position=(11, 2, 0.7), size=(0.6, 1)),))
    memory.set_places(places)
    send(memory, mapped(0, DOWN))
    memory.set_places(places.moved(FRAMES[1]) if is_drawn_anew else places)
    send(memory, mapped(30, DOWN, FRAMES[1]), stand(31, DEN, FRAMES[1]), put(31, "pen"))
    assert memory.find("pen").message == "The pen is on the desk in the den."


def test_floors_with_the_same_walls_are_told_apart_by_their_places_files(memory):
    for t, floor in enumerate(("first", "second", "first"), start=1):
        memory.set_places(Places(map=floor, rooms=(Room(name="hall"),)))
        send(memory, mapped(t, DOWN), stand(t, DEN), put(t, f"{floor} mug"))
        assert memory.places().map == floor
    assert not where(memory, "second mug").viewpoint


def test_a_floor_is_named_by_a_person_or_by_a_places_file(home):
    send(home, mapped(30, UP), stand(40, KITCHEN), put(40, "towel"))
    home.name("downstairs", room="map")
    home.set_places(Places(map="upstairs", rooms=(Room(name="nursery", point=(1, 2)),)))
    assert [where(home, name).map_id for name in ("mug", "towel")] == ["downstairs", "upstairs"]
    with pytest.raises(TagmemError, match="places file"):
        home.name("attic", room="upstairs")
    with pytest.raises(TagmemError, match="another floor"):
        home.name("upstairs", room="downstairs")
    send(home, mapped(50, DOWN))
    home.set_places(Places(map="upstairs", rooms=(Room(name="study", point=(1, 2)),)))
    assert (home.places().map, home.places().room_at(1, 2)) == ("downstairs", "kitchen")


@pytest.mark.parametrize(("z", "degrees"), [(-0.9, 0), (1.1, 0), (0.4, 8)])
def test_heights_are_above_the_ground_and_answers_are_in_the_map_frame(told, z, degrees):
    tilt = Rotation.from_euler("xy", [degrees / 2, degrees], degrees=True)

    def base(t):
        at = tuple(tilt.apply([t / 2, 0, 0]) + np.array([0, 0, z]))
        stamp = messages.nanoseconds(T0 + t)
        return t, "/tf", messages.transform(stamp, "map", "base_link", at, tuple(tilt.as_quat()))

    memory = told([*map(base, ticks(0, 20)), put(1, "mug"), put(19, "shoe", position=(1, 0, 0.05))])
    for name, true in (("mug", [1.5, 0, 0.7]), ("shoe", [10.5, 0, 0.05])):
        assert math.dist(where(memory, name).position, tilt.apply(true) + np.array([0, 0, z])) < 0.01
    assert (where(memory, "mug").surface, where(memory, "shoe").surface) == ("", "floor")


def test_a_base_that_leans_on_a_level_floor_tilts_nothing(memory):
    lean = tuple(Rotation.from_euler("y", 1.5, degrees=True).as_quat())
    for t in ticks(1, 9):
        send(
            memory,
            (t, "/tf", messages.transform(messages.nanoseconds(t), "map", "base_link", (t, 0, 0), lean)),
        )
    assert memory.beliefs.maps.today.alignment.is_plain


def test_a_camera_that_is_carried_is_no_ground(memory):
    lens = messages.transform(0, "base_link", "optical", (0, 0.02, 0), (0, 0, 0, 1))
    held = messages.transform(10**9, "map", "base_link", (0, 0, 1.4), (0, 0, 0, 1))
    send(memory, (0, "/tf_static", lens), (1, "/tf", held))
    assert memory.beliefs.maps.today.alignment.is_plain


def test_a_nameless_floor_may_be_the_one_with_the_private_room(home, plain_settings):
    def heard(t):
        return memory.record(
            Action(stamp=T0 + t, verb="instruct", text="Mugs go on the shelf", pose=KITCHEN)
        )[0]

    home.close()
    with Memory(home.folder, plain_settings.updated({"privacy.rooms": "den"})) as memory:
        assert heard(25)
        send(memory, mapped(30, UP), stand(40, KITCHEN))
        assert not heard(41)
        memory.name("floor 1", room="floor 2")
        assert heard(42)
