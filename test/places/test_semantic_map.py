import math
from pathlib import Path

import pytest
from story import did

from tagmem_ros.errors import TagmemError
from tagmem_ros.files import load_yaml
from tagmem_ros.store.places import Places, Room, Surface
from tagmem_ros.store.records import Pose

FLAT = load_yaml(Path(__file__).parents[2] / "config" / "places.yaml", Places)
AT_COUNTER = Pose(x=1.1, y=1.5, yaw=math.pi)


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"pose": AT_COUNTER}, ("kitchen", "counter")),
        ({"pose": Pose(x=1.4, y=1.5, yaw=0)}, ("kitchen", "")),
        ({"pose": Pose(x=6, y=1.1, yaw=math.pi / 2)}, ("living room", "coffee table")),
        ({"position": (6.1, 2.0, 0.5)}, ("living room", "coffee table")),
        ({"surface": "CoffeeTable"}, ("living room", "CoffeeTable")),
    ],
)
def test_room_and_surface_come_from_pose_and_places(memory, fields, place):
    memory.set_places(FLAT)
    did(memory, "navigate", room="hall")
    did(memory, "place", "mug", **fields)
    assert memory.find("mug").matches[0].place[:2] == place


def test_a_match_has_a_viewpoint_and_a_position(memory):
    memory.set_places(FLAT)
    did(memory, "place", "mug", pose=AT_COUNTER)
    (match,) = memory.find("mug").matches
    assert (match.viewpoint, match.position, match.map_id) == (AT_COUNTER, (0.3, 1.5, 0.9), "flat-1")


@pytest.mark.parametrize("is_reindexed", [False, True])
def test_after_a_remap_old_facts_keep_their_rooms_and_lose_their_poses(memory, is_reindexed):
    memory.set_places(FLAT)
    did(memory, "place", "mug", pose=AT_COUNTER)
    memory.set_places(Places(map="flat-2", rooms=(Room(name="bedroom", point=(1, 1)),)))
    did(memory, "place", "pen", pose=AT_COUNTER)
    if is_reindexed:
        memory.reindex()
    (mug,), (pen,) = memory.find("mug").matches, memory.find("pen").matches
    assert (mug.room, mug.surface, mug.map_id, mug.viewpoint, mug.position) == (
        "kitchen",
        "counter",
        "flat-1",
        None,
        None,
    )
    assert (pen.room, pen.viewpoint) == ("bedroom", AT_COUNTER)


def test_a_reindex_applies_corrected_places_of_the_same_map(memory):
    memory.set_places(Places(rooms=(Room(name="kitchn", point=(1, 1)),)))
    did(memory, "place", "mug", pose=AT_COUNTER)
    memory.set_places(Places(rooms=(Room(name="kitchen", point=(1, 1)),)))
    memory.reindex()
    assert memory.find("mug").matches[0].room == "kitchen"


def _desk_in(room, *rooms):
    desk = Surface(name="desk", room=room, position=(1, 1))
    return Places(
        rooms=tuple(Room(name=name, point=(9 * i, 0)) for i, name in enumerate(rooms)), surfaces=(desk,)
    )


@pytest.mark.parametrize(
    ("written", "listed"),
    [
        ("Living_Room", "living room"),
        ("LivingRooms", "living room"),
        ("studies", "study"),
        ("kid's room", "KidRoom"),
    ],
)
def test_a_surface_may_spell_its_room_another_way(memory, written, listed):
    places = _desk_in(written, listed, "garage")
    memory.set_places(places)
    memory.reindex()
    for each in (places, memory.beliefs.maps.places):
        assert (each.surfaces_in(listed), each.surfaces_in("garage")) == (list(places.surfaces), [])
    did(memory, "place", "mug", position=(1, 1, 0.7))
    assert memory.find("mug").matches[0].place[:2] == (listed, "desk")


def test_a_surface_in_an_unlisted_room_is_refused(tmp_path):
    file = tmp_path / "places.yaml"
    file.write_text("rooms: [{name: bedroom}]\nsurfaces: [{name: sink, room: bathroom}]")
    with pytest.raises(TagmemError, match="'bathroom', which is not under rooms"):
        Places.load(file)
    with pytest.raises(ValueError, match="'kitchn', which is not under rooms"):
        _desk_in("kitchn", "kitchen")


def test_a_surface_that_is_named_after_one_room_is_not_put_in_another(memory):
    did(memory, "navigate", room="bathroom")
    did(memory, "place", "soap", "bathroom trolley")
    did(memory, "place", "fork", "kitchen trolley")
    assert [memory.find(name).matches[0].room for name in ("fork", "soap")] == ["", "bathroom"]
