import pytest
from story import did, heard, moved, surfaces

from tagmem_ros.memory import Memory, Rule
from tagmem_ros.store.places import Places, Surface

FURNITURE = [
    ("side table", "hall"),
    ("side table", "study"),
    ("fridge", "kitchen"),
    ("countertop", "kitchen"),
    ("shelf", "study"),
]


@pytest.fixture(autouse=True)
def furnished(memory):
    memory.set_places(Places(surfaces=tuple(Surface(name=name, room=room) for name, room in FURNITURE)))


def places(memory, query):
    return [match.place[:2] for match in memory.find(query).matches]


def test_a_rule_for_a_class_covers_its_members_and_takes_the_only_such_room(memory):
    heard(memory, "we keep fruit in the fridge")
    assert places(memory, "put the pear away") == [("kitchen", "fridge")]
    assert memory.find("where does the hammer go?").status == "not_found"


def test_a_specific_rule_beats_a_general_one_and_a_newer_an_older(memory):
    heard(memory, "bananas go on the countertop", "fruit goes in the fridge", "food belongs on the shelf")
    assert surfaces(memory, "Put these away: banana, plum, bread") == ["countertop", "fridge", "shelf"]
    heard(memory, "from now on put bananas on the shelf")
    assert surfaces(memory, "banana", when="belongs") == ["shelf"]


def test_a_rule_without_a_room_is_unsure_until_the_robot_has_put_such_things_there(memory):
    heard(memory, "gadgets from the countertop go on the side table")
    answer = memory.find("where does the laptop belong?")
    assert answer.status == "unsure"
    assert {match.room for match in answer.matches + answer.alternatives} == {"hall", "study"}
    did(memory, "place", "vase", "side table", "hall")
    did(memory, "place", "radio", "side table", "study")
    answer = memory.find("where does the laptop belong?")
    assert (answer.status, answer.matches[0].room) == ("found", "study")


def test_repeated_placings_show_a_rule_whoever_makes_them(memory):
    did(memory, "place", "sock", "shelf", "study", actor="person")
    assert memory.find("put the sock away").status != "found"
    did(memory, "place", "shirt", "shelf", "study", actor="person")
    moved(memory, "hat", "countertop", "shelf", room="study")
    assert places(memory, "put the scarf away") == [("study", "shelf")]


def test_an_errand_shows_no_rule(memory):
    heard(memory, "put two apples on the shelf")
    for _ in range(2):
        moved(memory, "apple", "fridge", "shelf", room="study")
    assert memory.find("put the apple away").status == "not_found"


def test_a_list_gets_one_match_for_each_item(memory):
    heard(memory, "apples go in the fridge", "tomatoes go on the shelf")
    query = "Clear the countertop. Items on it: tomato, apple, apple, wrench."
    assert surfaces(memory, query) == ["shelf", "fridge", "fridge", ""]
    assert memory.find(query).status == "unsure"


def test_a_bare_clear_uses_what_is_believed_to_be_there(memory):
    heard(memory, "apples go in the fridge", "books go on the shelf")
    did(memory, "see", "apple", "countertop")
    did(memory, "see", "book", "side table", "hall")
    assert [(m.object, m.surface) for m in memory.find("clear the countertop").matches] == [
        ("apple", "fridge")
    ]


def test_a_rule_can_be_declared_cancelled_and_repealed(memory):
    _, (rule_id,) = memory.declare(rules=[Rule(object="Mug", surface="shelf")])
    assert places(memory, "where does this mug go?") == [("study", "shelf")]
    memory.declare(cancel=[rule_id])
    heard(memory, "pens go on the shelf", "pens don't go on the shelf any more")
    assert memory.find("Put away the mug and the pen").status == "not_found"


def test_a_rule_of_a_batch_that_failed_does_not_stand(memory):
    def declare_and_fail():
        with memory.batch():
            memory.declare(rules=[Rule(object="mug", surface="shelf")])
            assert memory.archive.rules()
            raise KeyError

    with pytest.raises(KeyError):
        declare_and_fail()
    memory.declare(rules=[Rule(object="pen", surface="shelf")])
    assert [rule.object for rule in memory.archive.rules()] == ["pen"]


def test_an_old_rule_for_the_thing_itself_stands_among_many(memory):
    memory.declare(rules=[Rule(object=f"part {n}", room="study", surface=f"bin {n}") for n in range(100)])
    assert surfaces(memory, "part 7", when="belongs") == ["bin 7"]


def test_an_order_about_a_kind_is_a_rule_too(memory):
    heard(memory, "Put fruit in the fridge and books on the shelf", "Put the pens on the shelf")
    assert surfaces(memory, "Where do these go: pear, book, pen?") == ["fridge", "shelf", ""]


def test_a_things_own_habit_outranks_its_kinds(memory):
    for fruit in ("pear", "plum", "peach", "banana", "mango"):
        did(memory, "place", fruit, "fridge")
    for _ in range(2):
        did(memory, "place", "apple", "countertop")
    assert places(memory, "put the apple away") == [("kitchen", "countertop")]


def test_a_third_persons_thing_takes_neither_rule(memory):
    heard(memory, "Ann's cup goes on the shelf")
    did(memory, "instruct", text="My cup goes on the countertop", actor="Bob")
    assert surfaces(memory, "Where do Ann's cup and Bob's cup go?") == ["shelf", "countertop"]
    assert memory.find("Where does Cy's cup go?").status == "not_found"
    assert memory.find("Where does the cup go?").status == "unsure"
    heard(memory, "cups go in the fridge")
    assert surfaces(memory, "Where does Cy's cup go?") == ["fridge"]


def test_a_rule_for_some_of_a_kind_is_not_sure_for_all(memory):
    heard(memory, "red mugs go on the shelf")
    assert [memory.find(f"put the {mug} away").status for mug in ("red mug", "mug", "blue mug")] == [
        "found",
        "unsure",
        "not_found",
    ]


def test_the_image_model_carries_a_few_examples_over_to_like_things(memory, tmp_path):
    with Memory(tmp_path / "with models") as learner:
        learner.set_places(memory.places())
        for thing, surface in {
            "pliers": "shelf",
            "wrench": "shelf",
            "yogurt": "fridge",
            "milk": "fridge",
        }.items():
            did(learner, "place", thing, surface)
        heard(learner, "Put formal clothes on the countertop")
        heard(learner, "red mugs go on the countertop")
        assert learner.find("put the blue mug away").status != "found"
        assert learner.find("put the mug away").status == "unsure"
        assert surfaces(learner, "Where do these go: screwdriver, kefir, tuxedo?") == [
            "shelf",
            "fridge",
            "countertop",
        ]


def test_a_resemblance_puts_nothing_surely_into_a_class_that_it_is_not_of(memory, tmp_path):
    with Memory(tmp_path / "with models") as learner:
        learner.set_places(memory.places())
        heard(learner, "cutlery goes on the shelf", "toys go on the countertop")
        assert [learner.find(f"put the {each} away").status for each in ("fork", "bread")] == [
            "found",
            "unsure",
        ]
