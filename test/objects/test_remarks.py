"""Being told where things are, and reports in sentences."""

import pytest
from story import did, heard, surfaces

from tagmem_ros.store.places import Places, Surface


@pytest.fixture(autouse=True)
def furnished(memory):
    furniture = [("table", "hall"), ("sofa", "den"), ("shelf", "den")]
    rooms = [{"name": name} for name in ("hall", "den", "kitchen")]
    memory.set_places(Places(rooms=rooms, surfaces=[Surface(name=n, room=room) for n, room in furniture]))


def reported(memory, *sentences):
    for sentence in sentences:
        did(memory, "", text=sentence)


@pytest.mark.parametrize(
    ("said", "status"),
    [
        ("I left the keys on the hall table", "found"),
        ("my keys are on the table", "found"),
        ("There are some keys on the table, can you bring them?", "found"),
        ("Ann has put the hat on the sofa and the keys on the table", "found"),
        ("I think the keys are on the table", "unsure"),
        ("make sure the keys are on the table", "unsure"),
        ("see if the keys are on the table", "unsure"),
    ],
)
def test_a_remark_is_an_observation_and_no_task(memory, said, status):
    did(memory, "navigate", room="kitchen")
    heard(memory, said)
    answer = memory.find("keys")
    assert (answer.status, answer.matches[0].place[:2]) == (status, ("hall", "table"))
    assert not [task for task in memory.progress().tasks if task.verb == "place"]


@pytest.mark.parametrize(
    "said",
    [
        "Are the keys on the table?",
        "I will put the keys on the table",
        "the keys used to be on the table",
        "Max put the keys on the table",
        "the keys belong on the table",
        "the keys are in a hurry",
    ],
)
def test_other_talk_of_a_place_is_none(memory, said):
    heard(memory, said)
    assert memory.find("keys").status == "not_found"


def test_it_moves_the_one_that_was_known(memory):
    did(memory, "see", "keys", "sofa")
    heard(memory, "I left my keys on the table")
    assert (surfaces(memory, "all the keys"), surfaces(memory, "Put the keys back")) == (["table"], ["sofa"])


def test_a_correction_replaces_it_in_the_history_too(memory):
    did(memory, "see", "keys", "sofa")
    heard(
        memory, "I left the keys on the table", "No, sorry, I left them in the drawer", "I mean on the shelf"
    )
    assert (surfaces(memory, "all the keys"), surfaces(memory, "Put the keys back")) == (["shelf"], ["sofa"])
    heard(memory, "the keys are not on the shelf")
    assert memory.find("keys").status != "found"


def test_a_correction_that_arrives_first_comes_out_the_same(memory):
    did(memory, "instruct", text="actually they are on the shelf", stamp=30)
    did(memory, "instruct", text="the keys are on the table", stamp=20)
    assert surfaces(memory, "all the keys") == ["shelf"]
    memory.reindex()
    assert surfaces(memory, "all the keys") == ["shelf"]


@pytest.mark.parametrize(
    "said", ["I left the keys on the table yesterday", "the keys should be on the table"]
)
def test_what_is_old_or_supposed_yields_to_what_was_seen(memory, said):
    did(memory, "see", "keys", "sofa", stamp=1.7e9)
    heard(memory, said)
    assert surfaces(memory, "all the keys") == ["sofa"]


def test_my_thing_is_the_speakers(memory):
    did(memory, "instruct", text="I left my cup on the table", actor="Ann")
    did(memory, "instruct", text="I left my cup on the sofa", actor="Bob")
    assert surfaces(memory, "Ann's cup, Bob's cup") == ["table", "sofa"]


@pytest.mark.parametrize(
    ("known", "said"),
    [
        ("knife", "gray knife"),
        ("butter knife", "knife"),
        ("mug", "coffee mug"),
        ("tomato", "slice of tomato"),
        ("soap", "bar of pink soap"),
        ("tissues", "box of tissues"),
    ],
)
def test_a_sentence_keeps_one_object_under_another_name(memory, known, said):
    did(memory, "see", known, "countertop", "kitchen")
    reported(
        memory, f"I picked up the {said} from the counter in the kitchen", f"I put the {said} on the sofa"
    )
    assert [match.surface for match in memory.inventory()] == surfaces(memory, known) == ["sofa"]


def test_another_colour_or_a_reported_kind_is_another_object(memory):
    did(memory, "see", "red cup", "table")
    did(memory, "see", "butter knife", "table")
    reported(memory, "I picked up the blue cup from the table")
    did(memory, "pick", "knife", "table")
    assert surfaces(memory, "red cup, butter knife") == ["table", "table"]


def test_a_longer_name_that_arrives_late_is_still_the_same_object(memory):
    did(memory, "", text="I picked up the knife", stamp=20)
    did(memory, "see", "butter knife", "table", stamp=10)
    assert [(match.object, match.held) for match in memory.inventory()] == [("butter knife", True)]


@pytest.mark.parametrize(
    ("sentences", "place"),
    [
        (["I opened the fridge door, put the egg inside and closed it"], ("fridge", "")),
        (["I opened the fridge", "I put the egg in"], ("fridge", "")),
        (["I opened the fridge and put the egg on the top shelf"], ("fridge", "")),
        (["I put the egg to the left of the lamp on the desk"], ("desk", "")),
        (["I put the egg on the desk between the lamp and the clock"], ("desk", "")),
        (["I put the egg inside of the bowl on the desk"], ("desk", "bowl")),
        (["I carried the egg to the desk"], ("desk", "")),
    ],
)
def test_a_sentence_tells_a_destination_from_a_landmark(memory, sentences, place):
    did(memory, "pick", "egg", "table")
    reported(memory, *sentences)
    assert [match.place[1:] for match in memory.inventory() if match.object != "bowl"] == [place]
