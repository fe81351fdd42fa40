import pytest
from story import did, heard, moved, saw, scene, surfaces

from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Rule


def on_disk(memory):
    return b"".join(file.read_bytes() for file in memory.store.folder.iterdir())


@pytest.fixture(autouse=True)
def morning(memory):
    did(memory, "navigate", room="bedroom", stamp=1)
    saw(memory, 9, scene(1))
    did(memory, "place", "Diary", "bed", stamp=10)
    did(memory, "navigate", room="kitchen", stamp=100)
    saw(memory, 101, scene(2))
    moved(memory, "mug", "sink", "table")
    heard(memory, "have you seen my diaries")
    memory.declare(rules=[Rule(object="diary", room="bedroom")])


def test_an_object_goes_for_good_with_its_pictures_and_every_mention(memory):
    picture = memory.find("diary").matches[0].image[700:900]
    assert picture in on_disk(memory)
    assert memory.forget(object="diary") == (4, 1)
    assert memory.find("diary").status == memory.find("put the diary away").status == "not_found"
    assert picture not in on_disk(memory)
    assert b"diar" not in on_disk(memory).lower()
    assert surfaces(memory, "mug") == ["table"]


def test_a_room_goes_and_the_others_stay(memory):
    memory.forget(room="Bedroom")
    assert {entry.room for entry in memory.recall().entries} == {"kitchen", ""}
    assert [picture.entry.room for picture in memory.recall().images] == ["kitchen"]


def test_a_time_range_goes_and_beliefs_follow(memory):
    moved(memory, "mug", "table", "shelf")
    assert memory.forget(since=memory.log.newest() - 15).snapshots == 0
    assert surfaces(memory, "mug") == ["table"]


def test_conditions_must_all_hold(memory):
    assert memory.forget(object="mug", room="bedroom").entries == 0
    assert memory.forget(object="mug", until=50).entries == 0


def test_a_dry_run_counts_and_removes_nothing(memory):
    assert memory.forget(object="diary", dry_run=True) == memory.forget(object="diary") == (4, 1)


@pytest.mark.parametrize(
    "conditions", [{}, {"object": "*"}, {"since": 1, "room": "%"}, {"since": 9, "until": 1}]
)
def test_a_request_without_a_sound_condition_is_refused(memory, conditions):
    with pytest.raises(TagmemError):
        memory.forget(**conditions)
