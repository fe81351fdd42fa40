import pytest
from story import did, moved, saw, scene, surfaces

from tagmem_ros.errors import TagmemError


@pytest.mark.parametrize(
    "query", ["SprayBottle", "spray_bottle", "spraybottle", "spray bottles", "SPRAY-BOTTLE", "the bottle"]
)
def test_spellings_are_one_name(memory, query):
    did(memory, "place", "SprayBottle", "toilet")
    assert surfaces(memory, query) == ["toilet"]


@pytest.mark.parametrize("query", ["pepper shaker", "the umbrella on the table", "apple juice", "blue cup"])
def test_a_near_name_is_another_thing(memory, query):
    for thing in ("salt shaker", "apple", "red cup"):
        did(memory, "place", thing, "table")
    assert memory.find(query).status == "not_found"


def test_a_looser_name_is_unsure(memory):
    did(memory, "place", "towel", "rack")
    assert memory.find("paper towel").status == "unsure"


def test_a_place_in_the_query_picks_between_twins(memory):
    moved(memory, "knife", "CounterTop", "sink")
    moved(memory, "knife", "drawer", "table")
    assert surfaces(memory, "the knife from the counter") == ["sink"]
    assert surfaces(memory, "the knife in the sink") == ["sink"]
    assert surfaces(memory, "Put the knife in the sink") == ["table"]


def test_all_that_i_moved_leaves_out_what_was_only_seen(memory):
    moved(memory, "mug", "sink", "desk")
    did(memory, "see", "mug", "shelf", "hall")
    assert surfaces(memory, "Pick up all the mugs I moved earlier") == ["desk"]
    assert sorted(surfaces(memory, "all the mugs")) == ["desk", "shelf"]


def test_twins_not_asked_for_are_alternatives(memory):
    for surface in ("desk", "sink", "shelf"):
        did(memory, "see", "mug", surface)
    answer = memory.find("mug")
    assert [match.surface for match in answer.matches + answer.alternatives] == ["shelf", "sink", "desk"]
    assert len(memory.find("all mugs", max_results=2).matches) == 2


def test_what_is_on_a_surface(memory):
    moved(memory, "mug", "sink", "desk")
    moved(memory, "pen", "desk", "shelf")
    assert [match.object for match in memory.find("What is on the desk?").matches] == ["mug"]
    assert memory.find("What is on the piano?").status == "not_found"


def test_max_age_bounds_the_present_and_the_original(memory):
    moved(memory, "pen", "bag", "sofa")
    moved(memory, "mug", "desk", "sink")
    did(memory, "pick", "mug", "sink", "kitchen", stamp=1000)
    did(memory, "place", "mug", "shelf", "kitchen")
    assert memory.find("pen", max_age=100).status == "not_found"
    assert surfaces(memory, "mug", when="original", max_age=100) == ["sink"]


def test_the_evidence_is_the_view_after_a_place_and_before_a_pick(memory):
    saw(memory, 8, scene(1))
    did(memory, "pick", "mug", "desk", stamp=10)
    saw(memory, 19, scene(2))
    did(memory, "place", "mug", "sink", stamp=20)
    saw(memory, 21, scene(3))
    views = {view.entry.stamp: view.jpeg for view in memory.recall().images}
    assert memory.find("mug").matches[0].image == views[21]
    assert memory.find("Put the mug back").matches[0].image == views[8]
    assert memory.find("mug", omit_images=True).matches[0].image is None


@pytest.mark.parametrize(
    ("query", "options", "cause"),
    [
        ("  ", {}, "query"),
        ("x" * 5000, {}, "4,000"),
        ("mug", {"max_results": 10**6}, "max_results"),
        ("mug", {"max_age": float("nan")}, "max_age"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(memory, query, options, cause):
    with pytest.raises(TagmemError, match=cause):
        memory.find(query, **options)


def test_text_stays_text(memory):
    name = "mug'); DROP TABLE facts; -- {thing} %"
    did(memory, "place", name, "desk")
    assert memory.find(name).matches[0].object == name
