import pytest
from corridor import send_map
from story import did, heard, moved

from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Action, Task
from tagmem_ros.store.places import Places, Room


def left(memory, query=""):
    return [(task.verb, task.object, task.remaining) for task in memory.progress(query).tasks]


def test_only_succeeded_presses_since_the_request_count(memory):
    did(memory, "press", "dryer button")
    heard(memory, "press the dryer button five times")
    did(memory, "push", "DryerButton")
    did(memory, "press", "dryer button", status="failed")
    did(memory, "press", "washer button")
    memory.record(Action(stamp=100, text="Pressed the dryer button twice"))
    assert left(memory) == [("press", "dryer button", 2)]


def test_two_presses_with_one_stamp_are_two(memory):
    heard(memory, "press the button three times")
    memory.record(*[Action(stamp=50, verb="press", object="button")] * 2)
    assert left(memory) == [("press", "button", 1)]


def test_an_apple_taken_out_again_is_not_done_and_one_placed_twice_counts_once(memory):
    moved(memory, "apple", "shelf", "basket")
    heard(memory, "put 3 apples in the basket")
    moved(memory, "apple", "counter", "basket")
    moved(memory, "apple", "counter", "basket")
    assert left(memory) == [("place", "apple", 1)]
    did(memory, "pick", "apple", "basket", "kitchen")
    assert left(memory) == [("place", "apple", 2)]
    did(memory, "place", "apple", "basket", "kitchen")
    assert left(memory) == [("place", "apple", 1)]


def test_carrying_the_basket_undoes_nothing(memory):
    heard(memory, "put two apples in the basket")
    moved(memory, "apple", "counter", "basket")
    did(memory, "pick", "basket", "table", "kitchen")
    assert left(memory) == [("place", "apple", 1)]


def test_every_room_comes_from_the_places(memory):
    memory.set_places(Places(rooms=tuple(Room(name=name) for name in ("kitchen", "hall", "study"))))
    heard(memory, "check every room")
    for room in ("hall", "Kitchen", "hall"):
        did(memory, "navigate", room=room)
    assert left(memory) == [("visit", "room", 1)]


def test_without_places_the_total_is_unknown_and_the_reply_says_so(memory):
    heard(memory, "check every room")
    did(memory, "navigate", room="hall")
    progress = memory.progress()
    assert progress.tasks[0][-3:] == (1, None, None)
    assert "total is unknown" in progress.message


@pytest.mark.parametrize(
    ("amendment", "remaining"),
    [
        ("two more", [4, 4]),
        ("make that four", [4, 3]),
        ("one more press", [5, 2]),
        ("actually I want five apples in the basket in total", [4, 4]),
        ("never mind the apples", [4]),
        ("forget all of it", []),
        ("I have two more meetings today", [4, 2]),
        ("lovely weather", [4, 2]),
    ],
)
def test_an_amendment_changes_the_task_that_it_fits(memory, amendment, remaining):
    heard(memory, "press the button 4 times, then put 3 apples in the basket")
    moved(memory, "apple", "counter", "basket")
    heard(memory, amendment)
    assert [task.remaining for task in memory.progress().tasks] == remaining


def test_a_query_picks_the_tasks_that_it_names(memory):
    heard(memory, "press the button 4 times, then put 3 apples in the basket")
    assert left(memory, "how many apples are left?") == [("place", "apple", 3)]
    assert len(left(memory, "Pick up where you left off")) == 2


def test_a_task_follows_its_targets_new_name(memory):
    did(memory, "see", "mug", "shelf", "den")
    heard(memory, "put two apples on the shelf")
    memory.name("rack", surface="shelf")
    moved(memory, "apple", "counter", "rack", "den")
    assert [(task.target, task.remaining) for task in memory.progress().tasks] == [("rack", 1)]


def test_tasks_expire_and_rules_do_not(memory):
    heard(memory, "press the button twice", "mugs go on the shelf in the kitchen")
    did(memory, "navigate", room="hall", stamp=memory.settings.tasks.expiry + 100)
    assert left(memory) == []
    assert memory.find("put the mug away").status == "found"


def test_a_declared_task_counts_from_now_and_can_be_cancelled(memory):
    did(memory, "wipe", "table")
    (task_id,), _ = memory.declare(tasks=[Task(verb="wipe", object="table", total=2)])
    did(memory, "wiped", "table")
    memory.reindex()
    assert [(task.id, task.remaining) for task in memory.progress().tasks] == [(task_id, 1)]
    with pytest.raises(TagmemError, match="no task or rule with the id 'other'"):
        memory.declare(cancel=[task_id, "other"])
    memory.declare(cancel=[task_id])
    assert left(memory) == []


def test_a_listed_room_and_its_outline_that_has_no_name_yet_are_one_room(memory):
    send_map(memory, 3)
    memory.set_places(Places(rooms=(Room(name="kitchen"), Room(name="study"))))
    heard(memory, "check every room")
    assert left(memory) == [("visit", "room", 3)]


def test_visits_are_unknown_if_only_a_gripper_reports_and_no_picture_has_a_room(memory):
    memory.set_places(Places(rooms=(Room(name="kitchen"), Room(name="study"))))
    heard(memory, "check every room")
    moved(memory, "", "", "", "")
    assert left(memory) == [("visit", "room", None)]
