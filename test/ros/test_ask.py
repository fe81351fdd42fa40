import pytest
from action_msgs.msg import GoalStatus
from asking import asker_of
from filmed import located, robot_fixture  # noqa: F401
from standin import Fault
from tagmem_ros.srv import Find


@pytest.fixture
def asker(robot):
    robot.start(None)
    robot.do("place", "fork", "counter")
    robot.frame = robot.look()
    robot.stop()
    settings = {"db": str(robot.folder), "vision.enabled": False, "vlm.write": False}
    with asker_of(settings | robot.server.settings()) as client:
        yield client


def test_ask_gives_an_answer_with_matches_evidence_and_feedback(robot, asker):
    robot.server.default = {"answer": "Beside a jug.", "objects": [located("jug", "counter", picture=1)]}
    outcome = asker.ask("What is the fork beside?")
    result = outcome.result
    assert (outcome.status, result.success, result.answer) == (
        GoalStatus.STATUS_SUCCEEDED,
        True,
        "Beside a jug.",
    )
    assert [(match.object, match.room, bytes(match.image.data)) for match in result.matches] == [
        ("jug", "kitchen", robot.frame)
    ]
    assert [entry.verb for entry in result.evidence] == ["place", ""]
    asker.until(lambda: "reading 1 notes and 1 pictures" in asker.stages)


def test_failure_or_a_bad_goal_aborts_with_the_cause(robot, asker):
    robot.server.default = Fault.HANG
    for question, timeout, cause in [
        ("fork?", 0.2, "timed out"),
        ("", 0.0, "at least 1"),
        ("fork?", -1.0, "timeout"),
    ]:
        outcome = asker.ask(question, timeout=timeout)
        assert (outcome.status, outcome.result.success) == (GoalStatus.STATUS_ABORTED, False)
        assert cause in outcome.result.message


def test_find_answers_while_a_question_hangs_and_the_question_can_be_cancelled(robot, asker):
    robot.server.default = Fault.HANG
    goal = asker.send("Is the fork clean?", timeout=3600.0)
    asker.until(lambda: robot.server.requests)
    assert asker.result_of(asker.find("fork")).status == Find.Response.FOUND
    asker.result_of(goal.cancel_goal_async())
    assert asker.result_of(goal.get_result_async()).status == GoalStatus.STATUS_CANCELED


def test_find_at_effort_model_asks_the_reader(robot, asker):
    robot.server.default = lambda request: (
        {"objects": [located("jug", "desk", picture=1)], "sure": True} if request.wants("objects") else {}
    )
    reply = asker.result_of(asker.find("jug", effort=Find.Request.EFFORT_MODEL))
    assert (reply.status, reply.matches[0].surface) == (Find.Response.FOUND, "desk")
