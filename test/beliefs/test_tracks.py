import pytest
from story import did, moved, surfaces

from tagmem_ros.memory import Action


def test_an_object_has_a_present_a_previous_and_an_original_place(memory):
    moved(memory, "vase", "shelf", "desk")
    moved(memory, "vase", "desk", "sofa")
    assert [surfaces(memory, "vase", when=when) for when in ("now", "previous", "original")] == [
        ["sofa"],
        ["desk"],
        ["shelf"],
    ]


@pytest.mark.parametrize("status", ["failed", "started"])
def test_a_pick_that_did_not_succeed_moves_nothing(memory, status):
    did(memory, "place", "mug", "desk")
    did(memory, "pick", "mug", "desk", status=status)
    (match,) = memory.find("mug").matches
    assert (match.surface, match.held) == ("desk", False)


def test_twins_stay_apart_without_ids(memory):
    moved(memory, "fork", "drawer", "table")
    moved(memory, "fork", "sink", "shelf")
    moved(memory, "fork", "table", "counter")
    assert sorted(surfaces(memory, "all the forks")) == ["counter", "shelf"]
    assert surfaces(memory, "the fork on the counter", when="original") == ["drawer"]


def test_a_second_twin_making_the_same_move_is_not_a_duplicate(memory):
    moved(memory, "remote", "sofa", "table")
    moved(memory, "remote", "sofa", "table")
    assert surfaces(memory, "both remotes") == ["table", "table"]


def test_ids_tell_twins_on_one_surface_apart(memory):
    moved(memory, "mug", "desk", "table", instance="a")
    moved(memory, "mug", "sink", "table", instance="b")
    moved(memory, "mug", "table", "shelf", instance="a")
    assert {m.instance: m.surface for m in memory.find("all mugs").matches} == {"a": "shelf", "b": "table"}
    assert surfaces(memory, "a", when="original") == ["desk"]


def test_a_made_instance_survives_a_late_fact_and_can_be_sent_back(memory):
    moved(memory, "mug", "desk", "table")
    instance = memory.find("mug").matches[0].instance
    did(memory, "see", "pen", "desk", stamp=1)
    did(memory, "place", surface="shelf", instance=instance)
    assert [(m.instance, m.surface) for m in memory.find("all mugs").matches] == [(instance, "shelf")]


@pytest.mark.parametrize("is_known_before", [True, False])
def test_what_is_put_in_a_bowl_moves_with_it(memory, is_known_before):
    if is_known_before:
        did(memory, "see", "bowl", "counter", "kitchen")
    moved(memory, "apple", "fridge", "bowl")
    moved(memory, "bowl", "counter", "table")
    (apple,) = memory.find("apple").matches
    assert (apple.surface, apple.container) == ("table", "bowl")


def test_what_is_taken_out_of_a_bowl_stays_behind(memory):
    did(memory, "see", "bowl", "counter", "kitchen")
    moved(memory, "apple", "fridge", "bowl")
    moved(memory, "apple", "bowl", "shelf")
    moved(memory, "bowl", "counter", "table")
    assert surfaces(memory, "all apples") == ["shelf"]


def test_containers_nest_and_a_loop_of_them_ends(memory):
    moved(memory, "key", "desk", "cup")
    moved(memory, "cup", "desk", "box")
    moved(memory, "box", "floor", "shelf")
    assert surfaces(memory, "key") == ["shelf"]
    moved(memory, "box", "shelf", "cup")
    assert memory.find("key").matches[0].container == "cup"


def test_a_held_object_says_so_and_goes_with_the_robot(memory):
    did(memory, "pick", "book", "desk", "study")
    did(memory, "navigate", room="hall")
    (match,) = memory.find("book").matches
    assert (match.held, match.room, match.surface) == (True, "hall", "")
    assert surfaces(memory, "Put the book back") == ["desk"]


def test_a_place_that_names_nothing_puts_down_what_is_held(memory):
    did(memory, "pick", "book", "desk")
    did(memory, "put_down", surface="shelf")
    assert surfaces(memory, "book") == ["shelf"]


def test_a_miss_gives_the_next_candidate(memory):
    did(memory, "see", "mug", "desk", "study")
    did(memory, "see", "mug", "sink", "kitchen")
    assert surfaces(memory, "mug") == ["sink"]
    did(memory, "miss", "mug", "sink", "kitchen")
    assert surfaces(memory, "mug") == ["desk"]
    did(memory, "miss", "mug", "desk", "study")
    assert memory.find("mug").status == "not_found"


def test_a_missing_object_is_looked_for_where_it_has_been(memory):
    moved(memory, "mug", "desk", "sink")
    did(memory, "miss", "mug", "sink", "kitchen")
    answer = memory.find("mug")
    assert (answer.status, answer.matches[0].surface) == ("unsure", "desk")


@pytest.mark.parametrize("order", [1, -1])
def test_a_miss_and_a_sighting_elsewhere_are_one_move(memory, order):
    moved(memory, "mug", "desk", "sink")
    for verb, surface in [("miss", "sink"), ("see", "shelf")][::order]:
        did(memory, verb, "mug", surface, "kitchen")
    assert surfaces(memory, "all mugs") == ["shelf"]
    assert surfaces(memory, "mug", when="previous") == ["sink"]


def test_a_detector_that_keeps_reporting_sees_the_same_two_objects(memory):
    for stamp in range(1, 6):
        for x in (0, 1):
            did(memory, "see", "cup", "table", stamp=stamp, position=(x, 0, 0.7))
    assert sorted(match.position[0] for match in memory.find("all cups").matches) == [0, 1]


def test_a_missing_room_and_surface_come_from_the_last_navigation(memory):
    did(memory, "go_to", surface="counter", room="kitchen")
    did(memory, "place", "pan")
    assert memory.find("pan").matches[0].place[:2] == ("kitchen", "counter")


def test_sentences_work_as_actions(memory):
    told = [
        "Went to the kitchen",
        "Picked up the fork from the dresser.",
        "Failed to put it on the floor",
        "I put it on the table",
    ]
    memory.record(*(Action(stamp=stamp, text=text) for stamp, text in enumerate(told, start=1)))
    assert memory.find("fork").matches[0].place[:2] == ("kitchen", "table")
    assert surfaces(memory, "Put the fork back") == ["dresser"]
