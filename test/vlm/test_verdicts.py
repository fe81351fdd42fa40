"""The reader beside the writer and the local models: its word replaces theirs on the pictures it read."""

import pytest
from filmed import located, rover_fixture, seen  # noqa: F401
from staged import staged
from standin import StandIn

from tagmem_ros.memory import Item, Query

JUG, STAPLER = (Query((Item(name),)) for name in ("jug", "stapler"))


def test_reading_replaces_the_writers_vote_and_is_not_added_to_it(rover):
    memory = rover.start()
    rover.film(seen("jug", "desk", "study", sure="likely"))
    rover.server.default = {"objects": [located("jug", "desk", "study", picture=1, probability=0.7)]}
    before = memory.find(JUG).matches[0]
    assert memory.find(JUG, effort="model").matches[0].confidence == pytest.approx(0.7, abs=0.01)
    (after,) = memory.search("jug").matches
    assert (after.instance, after.confidence < before.confidence) == (before.instance, True)


@pytest.fixture
def doubted(tmp_path):
    """A flat with something that may be a stapler, and the model's server."""
    with StandIn() as server, staged(tmp_path) as flat:
        flat.restart(server.settings("openai") | {"vlm.write": False})
        flat.put("stapler", "desk", fit=0.03)
        flat.visit("desk")
        assert flat.ask(STAPLER).status == "unsure"
        yield flat.memory, server


def test_close_up_that_it_confirms_gives_the_box_and_position_and_names_the_track(doubted):
    memory, server = doubted
    guess = memory.find(STAPLER).matches[0]
    server.default = {"objects": [located("stapler", "desk", picture=1, close_up=1)]}
    answer = memory.find(STAPLER, effort="model")
    assert (answer.status, answer.matches[0].box) == ("found", guess.box)
    assert answer.matches[0].position == guess.position
    assert memory.find(STAPLER).matches[0].confidence > guess.confidence


def test_close_up_that_it_turns_down_is_only_an_alternative(doubted):
    memory, server = doubted
    for _ in range(2):
        answer = memory.find(STAPLER, effort="model")
        assert (answer.status, answer.alternatives[0].surface) == ("not_found", "desk")
    assert len(server.requests) == 1
