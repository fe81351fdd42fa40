import pytest
from action_msgs.msg import GoalStatus
from asking import asker_on
from filmed import located, rover_fixture, seen  # noqa: F401
from standin import Fault
from tagmem_ros.srv import Find, Flush


@pytest.fixture
def asker(rover, robot):
    """A node on a store with one action and one picture, which it tags before the test begins."""
    rover.start(None)
    rover.do("place", "fork", "counter")
    rover.frame = rover.look()
    rover.stop()
    rover.server.script.append({"seen": [seen("kettle", "counter")]})
    robot.start_memory({"db": rover.folder} | rover.server.settings())
    assert robot.call("flush", level=Flush.Request.INDEXED).success
    with asker_on(robot) as client:
        yield client


def test_node_tags_and_reads_for_ask_and_for_find(rover, robot, asker):
    assert robot.call("find", query="kettle").matches[0].surface == "counter"
    reading = {"answer": "Beside a jug.", "objects": [located("jug", "counter", picture=1)]}
    rover.server.default = lambda request: reading if request.wants("objects") else {}
    outcome = asker.ask("What is the fork beside?")
    result = outcome.result
    assert (outcome.status, result.success, result.answer) == (
        GoalStatus.STATUS_SUCCEEDED,
        True,
        "Beside a jug.",
    )
    (match,) = result.matches
    assert (match.object, match.room, bytes(match.image.data)) == ("jug", "kitchen", rover.frame)
    assert "Put the fork on the counter in the kitchen." in [entry.text for entry in result.evidence]
    robot.wait_until(lambda: any(stage.startswith("reading") for stage in asker.stages))
    assert robot.call("find", query="jug", effort=Find.Request.EFFORT_MODEL).status == Find.Response.FOUND


def test_timeout_or_a_bad_goal_aborts_with_the_cause(rover, asker):
    rover.server.default = Fault.HANG
    for question, timeout, cause in [
        ("Is the fork clean?", 0.2, "timed out"),
        ("", 0.0, "must not be empty"),
        ("fork?", -1.0, "timeout"),
    ]:
        outcome = asker.ask(question, timeout=timeout)
        assert (outcome.status, outcome.result.success) == (GoalStatus.STATUS_ABORTED, False)
        assert cause in outcome.result.message


def test_hanging_question_blocks_no_find_can_be_cancelled_and_does_not_hold_up_a_stop(rover, robot, asker):
    rover.server.default = Fault.HANG
    first, _ = (asker.send("Is the fork clean?", timeout=3600.0) for _ in range(2))
    robot.wait_until(lambda: len(rover.server.requests) == 3)
    assert robot.call("find", query="fork").status == Find.Response.FOUND
    asker.result_of(first.cancel_goal_async())
    assert asker.result_of(first.get_result_async()).status == GoalStatus.STATUS_CANCELED
    assert robot.stop(robot.processes[0]) == 0
    assert "Traceback" not in robot.log
