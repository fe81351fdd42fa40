import pytest
from story import did, heard, moved, saw, scene

from tagmem_ros.memory import Memory
from tagmem_ros.store.places import Places, Surface
from tagmem_ros.store.records import Pose, Snapshot

FURNITURE = [("sofa", "den"), ("shelf", "den"), ("chest", "den"), ("sink", "kitchen")]


@pytest.fixture(autouse=True)
def furnished(memory):
    rooms = [
        {"name": name, "polygon": [[x, 0], [x + 4, 0], [x + 4, 4], [x, 4]]}
        for name, x in (("den", 0), ("kitchen", 4))
    ]
    memory.set_places(Places(rooms=rooms, surfaces=[Surface(name=n, room=room) for n, room in FURNITURE]))


def counts(memory):
    return [(task.verb, task.done, task.total) for task in memory.progress().tasks]


def test_bringing_ends_when_it_is_handed_over(memory):
    heard(memory, "Could you bring me the mug?")
    did(memory, "pick", "mug", "sink")
    assert counts(memory) == [("give", 0, 1)]
    did(memory, "hand over", "mug")
    assert counts(memory) == [("give", 1, 1)]


def test_putting_back_ends_at_the_earlier_place_and_no_other(memory):
    moved(memory, "vase", "shelf", "sofa", room="den")
    heard(memory, "Put the vase back")
    moved(memory, "vase", "sofa", "chest", room="den")
    assert [(task.target, task.remaining) for task in memory.progress().tasks] == [("shelf", 1)]
    moved(memory, "vase", "chest", "shelf", room="den")
    assert counts(memory) == [("put back", 1, 1)]


def test_work_on_things_is_counted(memory):
    heard(memory, "water three plants", "watch out for the cat", "I watered two ferns")
    did(memory, "watered", "plant")
    assert counts(memory) == [("water", 1, 3)]


def test_tidying_counts_what_is_out_of_place_there(memory):
    heard(memory, "dolls go in the chest", "books go on the shelf", "mugs go in the sink")
    for thing, surface in [("doll", "sofa"), ("mug", "shelf"), ("book", "shelf"), ("book", "sink")]:
        did(memory, "see", thing, surface)
    heard(memory, "Tidy the den", "put the doll away")
    assert counts(memory) == [("tidy", 0, 2), ("put away", 0, 1)]
    assert {(m.object, m.surface) for m in memory.find("Tidy the den").matches} == {
        ("doll", "chest"),
        ("mug", "sink"),
    }
    moved(memory, "doll", "sofa", "chest", room="den")
    did(memory, "pick", "mug", "shelf")
    assert counts(memory) == [("tidy", 1, 2), ("put away", 1, 1)]
    did(memory, "place", "mug", "sink")
    assert memory.progress().message == "All tasks are done."


def test_tidying_without_any_home_is_not_done(memory):
    did(memory, "see", "doll", "sofa")
    heard(memory, "tidy up the den")
    assert memory.progress().pending
    assert "has a known home" in memory.progress().message


def test_a_robot_that_never_reports_has_no_count(memory):
    heard(memory, "press the button four times")
    assert counts(memory) == [("press", 0, 4)]
    saw(memory, 30, scene(1))
    memory.flush()
    progress = memory.progress()
    assert (progress.pending[0][-3:], "cannot tell" in progress.message) == ((None, 4, None), True)
    did(memory, "navigate", room="den")
    assert counts(memory) == [("press", 0, 4)]


def test_with_actions_off_there_is_no_count_from_the_start(tmp_path, plain_settings):
    with Memory(tmp_path / "off", plain_settings.updated({"actions.enabled": False})) as memory:
        heard(memory, "press the button four times")
        assert counts(memory) == [("press", None, 4)]


def test_without_arrivals_the_pictures_tell_the_visits(memory):
    heard(memory, "check every room")
    view = Snapshot(stamp=100, camera="eye", width=4, height=4, reason="period", pose=Pose(x=5, y=1))
    with memory.batch():
        memory.recorder.append(view, b"")
    assert counts(memory) == [("visit", 1, 2)]


def test_a_gripper_that_names_nothing_gives_no_count(memory):
    heard(memory, "put three candles on the shelf", "press the button four times")
    moved(memory, "candle", "sofa", "shelf", "den")
    assert counts(memory) == [("place", 1, 3), ("press", 0, 4)]
    moved(memory, "", "sofa", "shelf", "den")
    assert counts(memory) == [("place", None, 3), ("press", None, 4)]
    did(memory, "press", "button")
    assert counts(memory) == [("place", None, 3), ("press", 1, 4)]
