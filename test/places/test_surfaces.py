import math

import numpy as np
import pytest
from corridor import at, box, faces, look, say, send_map, snapshot
from staged import axis, box_around, depth_of, staged

from tagmem_ros.memory import Action, Rule
from tagmem_ros.perception.geometry import Camera
from tagmem_ros.perception.models.runtime import unit
from tagmem_ros.places import surveyor
from tagmem_ros.places.supports import supported
from tagmem_ros.places.survey.planes import patches
from tagmem_ros.store.detections import Detection
from tagmem_ros.store.places import Places, Room, Surface

TABLE = box(3.6, 0.9, 0.75)  # against the wall to the next room
BACK_WALL = box(3.95, 0.9, 2.5, (0.1, 8))


def tops(memory):
    assert memory.catch_up(60)
    return sorted((e for e in memory.places().surfaces if not e.is_floor), key=lambda e: e.position[-1])


def test_views_of_a_table_become_one_surface_and_a_box_on_it_none(memory):
    parcel = box(3.6, 0.9, 0.87, (0.35, 0.4), 0.12)
    for stamp, y in enumerate((0.3, 0.9, 1.5), start=10):
        look(memory, snapshot(stamp, 2.4, y), [TABLE, parcel])
    [table] = tops(memory)
    assert table.position == pytest.approx((3.6, 0.9, 0.75), abs=0.04)
    assert table.size == pytest.approx((0.6, 1.2), abs=0.1)
    [floor] = [each for each in memory.places().surfaces if each.is_floor]
    assert floor.position[2] == 0


def test_a_thing_is_on_the_shelf_that_bears_it(memory):
    heights = (0.3, 0.65, 1.0)
    look(memory, snapshot(10, 1.5, 0.9), [box(3.6, 0.9, top, (0.4, 1.0), 0.02) for top in heights])
    shelves = tops(memory)
    assert [each.position[2] for each in shelves] == pytest.approx(heights, abs=0.02)
    for number, (z, surface) in enumerate(
        [*((h + 0.05, e.name) for h, e in zip(heights, shelves, strict=True)), (0.03, "floor")]
    ):
        memory.record(Action(stamp=20, verb="see", object=f"jar {number}", position=(3.5, 0.9, z)))
        assert memory.find(f"jar {number}").matches[0].surface == surface
    assert len({each.name for each in shelves}) == 3


def test_tops_that_touch_at_about_one_height_are_one_surface(memory):
    look(memory, snapshot(10, 2.0, 0.9), [box(3.6, 0.6, 0.72, (0.6, 0.6)), box(3.6, 1.2, 0.79, (0.6, 0.6))])
    [table] = tops(memory)
    assert table.size == pytest.approx((0.6, 1.2), abs=0.15)


@pytest.mark.parametrize(("between", "count"), [([], 2), ([box(3.4, 0.9, 1.4, (0.3, 0.4))], 1)])
def test_a_gap_parts_two_tops_unless_it_is_hidden(memory, between, count):
    look(memory, snapshot(10, 1.8, 0.9), [box(3.6, y, 0.9, (0.6, 0.6)) for y in (0.4, 1.4)] + between)
    assert len(tops(memory)) == count


def test_a_top_with_sparse_readings_is_found():
    camera = Camera.of(snapshot(10, 2.4, 0.9))
    depth = depth_of(camera, [TABLE]) * (np.random.default_rng(0).random((120, 160)) < 0.4)
    [top] = [each for each in patches(camera, depth) if each.height > 0.5]
    assert top.outline.area == pytest.approx(0.72, abs=0.15)


def test_furniture_goes_when_it_is_seen_through_and_not_when_it_is_hidden(memory):
    look(memory, snapshot(10, 2.4, 0.9), [TABLE, BACK_WALL])
    say(memory, 11, 2.6, 0.9, "this is the workbench")
    look(memory, snapshot(20, 2.4, 0.9), [box(2.9, 0.9, 2, (0.02, 3)), BACK_WALL])
    look(memory, snapshot(5, 2.4, 0.9), [BACK_WALL])
    assert [each.name for each in tops(memory)] == ["workbench"]
    look(memory, snapshot(30, 2.4, 0.9), [BACK_WALL])
    assert tops(memory) == []
    look(memory, snapshot(40, 2.4, 0.9), [TABLE, BACK_WALL])
    assert [each.name for each in tops(memory)] == ["workbench"]


def test_a_table_that_is_pushed_aside_keeps_its_name_and_its_size(memory):
    look(memory, snapshot(10, 2.0, 1.1), [TABLE, BACK_WALL])
    say(memory, 11, 2.6, 0.9, "this is the workbench")
    look(memory, snapshot(20, 2.0, 1.1), [box(3.6, 1.4, 0.75), BACK_WALL])
    [table] = tops(memory)
    assert (table.name, table.position[1]) == ("workbench", pytest.approx(1.4, abs=0.1))
    assert table.size == pytest.approx((0.6, 1.2), abs=0.15)


@pytest.mark.parametrize(
    ("thing", "others", "bearer"),
    [
        (box(3.85, 0.9, 1.2, (0.1, 0.2), 0.2), [], "wall"),
        (box(3.85, 0.9, 1.2, (0.1, 0.2), 0.2), [TABLE], "wall"),
        (box(3.85, 0.9, 0.95, (0.1, 0.2), 0.2), [TABLE], "table"),
        (box(3.85, 0.9, 0.2, (0.1, 0.2)), [], "floor"),
        (box(3.85, 0.9, 1.2, (0.1, 0.2), 0.2), [box(3.8, 0.9, 1.0, (0.2, 0.8), 0.02)], ""),
        (box(3.29, 0.9, 0.5, (0.02, 0.1), 0.1), [TABLE], ""),
    ],
    ids=["hung", "hung over a table", "against the wall", "on the floor", "on an unknown shelf", "a handle"],
)
def test_only_what_hangs_is_on_the_wall(thing, others, bearer):
    table = Surface(name="table", position=(3.6, 0.9, 0.75), size=(0.6, 1.2))
    camera, places = Camera.of(snapshot(10, 1.8, 0.9)), Places(surfaces=[table] * (TABLE in others))
    found = Detection(box_around(camera, *thing), 0.0, None, position=thing[0], extent=thing[1])
    found = supported(found, places, (camera, depth_of(camera, [thing, BACK_WALL, *others])))
    assert found.surface == supported(found, places).surface == bearer


def test_an_answer_says_that_a_bag_is_on_the_wall(tmp_path):
    view, bag = snapshot(10, 1.8, 0.9), box(3.85, 0.9, 1.2, (0.1, 0.3), 0.3)
    camera, looks = Camera.of(view), unit(axis("look of bag") + 0.14 * axis("bag"))
    with staged(tmp_path / "db", None) as flat:
        flat._pictures[b"bag"] = [Detection(box_around(camera, *bag), -1.0, looks)]
        flat.index(look(flat.memory, view, [bag, BACK_WALL, box(3.6, 0.9, 0.5)], b"bag"))
        answer = flat.ask("the bag")
    assert "on the wall" in answer.message
    assert 0.5 < answer.matches[0].place_confidence < 1


def test_a_surface_is_named_by_reports_and_then_by_a_person(memory):
    look(memory, snapshot(10, 2.4, 0.9), [TABLE])
    at(memory, 20, 2.6, 0.9, verb="place", object="mug")
    assert memory.find("mug").matches[0].surface == "surface 1"
    at(memory, 30, 2.6, 0.9, verb="place", object="pen", surface="desk")
    assert memory.find("mug").matches[0].surface == "desk"
    say(memory, 40, 2.6, 0.9, "this is the workbench")
    memory.name("altar", surface="workbench")
    assert [memory.find(each).matches[0].surface for each in ("mug", "pen")] == ["altar", "altar"]
    assert [(each.name, each.named_by) for each in tops(memory)] == [("altar", "person")]


def test_new_furniture_reaches_recent_facts_and_a_persons_name_all(memory, monkeypatch):
    monkeypatch.setattr(surveyor, "RECENT", 2)
    look(memory, snapshot(5, 2.4, 0.9), [BACK_WALL])
    for number in range(6):
        memory.record(Action(stamp=10 + number, verb="see", object=f"jar {number}", position=(3.5, 0.9, 0.8)))
    memory.reindex()
    assert memory.catch_up(60)
    look(memory, snapshot(20, 2.4, 0.9), [TABLE])
    assert memory.catch_up(60)
    assert [memory.find(jar).matches[0].surface for jar in ("jar 0", "jar 5")] == ["", "surface 1"]
    memory.name("bench", surface="surface 1")
    assert memory.find("jar 0").matches[0].surface == "bench"


def test_a_container_follows_the_new_name_of_its_surface(memory):
    look(memory, snapshot(10, 2.4, 0.9), [TABLE])
    at(memory, 20, 2.6, 0.9, verb="place", object="egg", surface="bowl")
    memory.name("bench", surface="surface 1")
    assert memory.find("egg").message == "The egg is in the bowl on the bench."


def test_a_room_that_the_file_furnishes_gets_no_other_surface(memory):
    send_map(memory, 2)
    memory.set_places(Places(surfaces=(Surface(name="desk", position=(1, 3, 0.7)),)))
    look(memory, snapshot(10, 2.4, 0.9), [TABLE])
    look(memory, snapshot(20, 6.4, 0.9), [box(7.6, 0.9, 0.9)])
    assert [(each.name, round(each.position[0])) for each in tops(memory)] == [("desk", 1), ("surface 1", 8)]


def is_clear(pose):
    """In the first room, and away from its walls and its table."""
    return 0.3 <= pose.x <= 3.7 and 0.3 <= pose.y <= 3.7 and (pose.x <= 3.02 or pose.y >= 1.78)


@pytest.fixture(params=["map", "file"])
def furnished(request, memory):
    if request.param == "map":
        send_map(memory, 2)
        look(memory, snapshot(10, 2.4, 0.9), [TABLE])
        say(memory, 11, 2.6, 0.9, "This is the study. This is the desk.")
    else:
        squares = {name: ((x, 0), (x + 4, 0), (x + 4, 4), (x, 4)) for name, x in (("study", 0), ("hall", 4))}
        desk = Surface(name="desk", position=(3.6, 0.9, 0.75), size=(0.6, 1.2))
        memory.set_places(
            Places(rooms=[Room(name=n, polygon=p) for n, p in squares.items()], surfaces=[desk])
        )
    return memory


def test_every_place_has_a_pose_to_drive_to(furnished):
    places = furnished.places()
    assert all(places.room_at(room.viewpoint.x, room.viewpoint.y) == room.name for room in places.rooms)
    assert all(each.viewpoint for each in places.surfaces)
    [desk] = places.surfaces_named("desk")
    assert is_clear(desk.viewpoint)
    assert faces(desk.viewpoint, desk.position)


def test_a_home_that_the_robot_never_worked_at_has_a_viewpoint(furnished):
    furnished.declare(rules=[Rule(object="mug", surface="desk"), Rule(object="cap", room="study")])
    for name in ("mug", "cap"):
        assert is_clear(furnished.find(name, when="belongs").matches[0].viewpoint)


def test_a_viewpoint_is_on_the_near_side_of_the_wall(furnished):
    thing = (3.85, 0.6, 0.8)
    at(furnished, 20, 4.5, 0.6, math.pi, verb="see", object="mug", position=thing)
    pose = furnished.find("mug").matches[0].viewpoint
    assert is_clear(pose)
    assert faces(pose, thing)


def test_where_the_robot_stood_it_is_turned_to_the_thing(furnished):
    at(furnished, 20, 2.6, 0.9, 2.0, verb="see", object="mug", position=(3.5, 0.9, 0.8))
    pose = furnished.find("mug").matches[0].viewpoint
    assert (pose.x, pose.y, pose.yaw) == (2.6, 0.9, 0)
