import pytest
from py_trees.behaviours import Success
from py_trees.blackboard import Blackboard
from py_trees.common import Status
from py_trees.composites import Sequence
from tagmem_ros.msg import ActionEvent

from tagmem_ros.ros.client import MemoryClient
from tagmem_ros.ros.trees import Find, Report, Search, TryEach


@pytest.fixture(scope="module")
def robot(shared_robot):
    shared_robot.start_memory()
    return shared_robot


@pytest.fixture
def outcome(robot):
    def run(tree):
        robot.wait_until(lambda: tree.tick_once() or tree.status != Status.RUNNING)
        return tree.status

    yield run
    Blackboard.clear()


def test_a_tick_does_not_wait_for_a_memory_that_is_not_there(robot, outcome):
    with MemoryClient(robot.node, "nobody", patience=600) as absent:
        find = Find("find", absent, "mug")
        find.tick_once()
        find.tick_once()
        assert find.status == Status.RUNNING
    assert outcome(find) == Status.FAILURE
    assert "closed" in find.feedback_message


def test_only_a_sure_answer_succeeds_unless_guesses_are_wanted(client, outcome):
    assert (
        outcome(Report("r", client, "see", about_match=False, object="key", confidence=0.4)) == Status.SUCCESS
    )
    assert outcome(Find("find", client, "key")) == Status.FAILURE
    assert outcome(Find("find", client, "key", accept_unsure=True)) == Status.SUCCESS
    assert outcome(Find("find", client, "piano", accept_unsure=True)) == Status.FAILURE
    assert outcome(TryEach("try", Success("drive"))) == Status.FAILURE


def test_a_find_that_starts_again_asks_anew(client, outcome):
    client.record(*(ActionEvent(verb="place", object=name, surface="desk") for name in ("pen", "cup")))
    find = Find("find", client, iter(["pen", "cup"]).__next__, namespace="arm")
    find.tick_once()
    find.stop(Status.INVALID)
    assert outcome(find) == Status.SUCCESS
    assert [match.object for match in Blackboard.get("/arm/matches")] == ["cup"]


def test_what_a_search_gives_can_be_carried_elsewhere(client, outcome):
    client.record(ActionEvent(verb="place", object="sock", room="hall", surface="bench"))
    carry = [
        Report("pick", client, "pick"),
        Report("place", client, "place", surface="drawer", room="bedroom"),
    ]
    steps = [Search("search", client, room="hall"), TryEach("try", Sequence("carry", True, carry))]
    assert outcome(Sequence("tidy", True, steps)) == Status.SUCCESS
    assert [match.room for match in client.find("all the socks").matches] == ["bedroom"]
