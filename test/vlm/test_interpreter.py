"""A model as the front end for sentences that the English parser cannot follow."""

import pytest
from filmed import places_of, rover_fixture  # noqa: F401
from standin import PROVIDERS


def means(rover, *names, **fields):
    meant = {"items": [{"name": name, "count": 1} for name in names], "probability": 0.95} | fields
    rover.server.default = lambda request: meant if request.wants("asks") else {}


@pytest.fixture
def memory(rover):
    memory = rover.start(vlm__write=False, find__effort="model")
    rover.do("pick", "atomizer", "counter")
    rover.do("place", "atomizer", "desk")
    return memory


@pytest.mark.parametrize("provider", PROVIDERS)
def test_foreign_sentence_costs_one_call_without_pictures_and_none_the_next_time(rover, memory, provider):
    memory = rover.start(provider, vlm__write=False, find__effort="model")
    rover.look()
    means(rover, "atomizer", when="previous")
    for _ in range(2):
        answer = memory.find("Wo stand die Sprühflasche vorher?")
        assert (answer.status, places_of(answer.matches)) == ("found", [("atomizer", "counter", "kitchen")])
    (request,) = rover.server.requests
    assert ('Things: ["atomizer"]' in request.text, request.images) == (True, [])


@pytest.mark.parametrize("doubt", [{"unread": ["cheap"]}, {"probability": 0.6}, {"time": "at Easter"}])
def test_what_the_model_could_not_use_makes_the_answer_unsure(rover, memory, doubt):
    means(rover, "atomizer", **doubt)
    answer = memory.find("Wo ist die Sprühflasche?")
    assert (answer.status, places_of(answer.matches)) == ("unsure", [("atomizer", "desk", "study")])


def test_remembered_time_counts_from_each_asking(rover, memory):
    means(rover, "atomizer", time="1 hour ago")
    for surface in ("desk", "side table"):
        rover.now += 2 * 3600
        rover.do("pick", "atomizer")
        rover.do("place", "atomizer", "side table")
        assert memory.find("Wo stand die Sprühflasche vor einer Stunde?").matches[0].surface == surface
    assert len(rover.server.requests) == 1


def test_ask_answers_a_foreign_question_from_the_records(rover, memory):
    means(rover, "atomizer", asks="how often", verb="move", actor="robot")
    told = memory.ask("Wie oft hast du die Sprühflasche umgestellt?")
    assert (told.status, told.value, len(rover.server.requests)) == ("found", 1, 1)


@pytest.mark.parametrize("reply", ["I would rather not.", {}])
def test_useless_reply_leaves_the_english_answer(rover, memory, reply):
    rover.server.default = reply
    assert memory.find("Sprühflasche").status == "not_found"


def test_plain_english_and_a_lower_effort_cost_no_call(rover, memory):
    assert memory.find("Where is the atomizer?").status == "found"
    assert memory.find("Wo ist die Sprühflasche?", effort="vision").status != "found"
    assert not rover.server.requests
