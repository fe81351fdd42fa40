import array
import itertools
import json
import resource
import signal
import time

import cv2
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String
from story import scene
from tagmem_ros.msg import ActionEvent, Entry, Rule, Task
from tagmem_ros.srv import Find

from bag_tools.pack import pack
from tagmem_ros.memory import Memory


def header(second):
    return Header(stamp=Time(sec=second))


def red_image(second):
    pixels = np.full((48, 64, 3), (200, 0, 0), np.uint8)
    return Image(
        header=header(second),
        height=48,
        width=64,
        step=192,
        encoding="rgb8",
        data=array.array("B", pixels.tobytes()),
    )


def test_the_answer_is_the_same_after_a_restart_and_a_second_writer_is_refused(robot):
    node = robot.start_memory({"topics.pose": "pose"})
    robot.publisher(PoseStamped, "pose").publish(PoseStamped(header=header(5)))
    robot.publisher(Image, "camera/image_raw").publish(red_image(5))
    assert robot.call("flush", topics=["pose", "camera/image_raw"], counts=[1, 1]).success
    actions = robot.publisher(ActionEvent, "tagmem/actions")
    actions.publish(ActionEvent(header=header(6), verb="place", object="mug", surface="desk", room="study"))
    assert robot.call("flush", topics=["~/actions"], counts=[1]).success

    answer = robot.call("find", query="Where is the mug?")
    (match,) = answer.matches
    assert (answer.status, match.surface, match.has_viewpoint, match.viewpoint.header.frame_id) == (
        answer.FOUND,
        "desk",
        True,
        "map",
    )
    assert cv2.imdecode(np.frombuffer(match.image.data, np.uint8), cv2.IMREAD_COLOR)[0, 0] == pytest.approx(
        (0, 0, 200), abs=3
    )

    assert (
        robot.start("tagmem_ros.ros.node", {"db": robot.folder / "db"}, ["-r", "__node:=second"]).wait() == 2
    )
    assert "another process is writing" in robot.log
    assert robot.stop(node, signal.SIGTERM) == 0
    robot.start_memory()
    assert robot.call("find", query="Where is the mug?") == answer
    assert "Traceback" not in robot.log


def test_each_service_answers_and_a_slow_call_holds_up_none(robot):
    robot.start_memory({"snapshots.perod": 2, "privacy.remote_forget": True})
    assert "did you mean snapshots.period" in robot.log
    entries = robot.collect(Entry, "tagmem/entries")
    robot.wait_until(lambda: robot.node.count_publishers("tagmem/entries"))
    slow = robot.send("flush", topics=["utterances"], counts=[1], timeout=80.0)

    declared = robot.call(
        "declare", tasks=[Task(verb="press", object="bell", total=3)], rules=[Rule(object="mug", room="hall")]
    )
    assert robot.call(
        "record",
        events=[ActionEvent(verb="press", object="bell"), ActionEvent(text="Put the pen on the desk")],
    ).success
    assert [(task.id, task.remaining) for task in robot.call("progress").tasks] == [(declared.task_ids[0], 2)]
    assert robot.call("find", query="mug", when=Find.Request.WHEN_BELONGS).matches[0].room == "hall"
    hop = robot.call("recall", query="pen").timelines[0].hops[0]
    assert (hop.surface, hop.actor, hop.source) == ("desk", "", hop.SOURCE_ACTION)
    assert robot.call("find", query="umbrella").status == Find.Response.NOT_FOUND
    assert robot.call("forget", object="pen").entries == 1
    assert robot.call("find", query="pen").status == Find.Response.NOT_FOUND

    assert not slow.done()
    robot.publisher(String, "tagmem/utterances").publish(String(data="good morning"))
    robot.wait_until(lambda: slow.done() and "good morning" in [entry.text for entry in entries])
    assert slow.result().success


def test_bad_messages_and_requests_are_survived(robot):
    robot.start_memory()
    camera = robot.publisher(Image, "camera/image_raw", qos_profile_sensor_data)
    actions = robot.publisher(ActionEvent, "tagmem/actions")

    def is_skipped():
        camera.publish(Image(height=48, width=64, encoding="rgb8"))
        return "0 bytes are too few" in robot.log

    robot.wait_until(is_skipped)
    for event in (
        ActionEvent(),
        ActionEvent(verb="pick", status=9),
        ActionEvent(verb="see", object="mug", surface="desk"),
    ):
        actions.publish(event)
    assert robot.call("flush", topics=["actions"], counts=[3]).success
    assert "needs a verb or a text" in robot.log
    assert robot.call("find", query="mug").matches[0].surface == "desk"

    refused = robot.call("record", events=[ActionEvent(verb="see", object="pen"), ActionEvent()])
    assert (refused.success, robot.call("find", query="pen").status) == (False, Find.Response.NOT_FOUND)
    for request in ({"query": ""}, {"query": "mug", "when": 77}, {"query": "mug", "max_age": -1.0}):
        reply = robot.call("find", **request)
        assert (reply.status, bool(reply.message)) == (reply.ERROR, True)
    assert "has 3 of 4" in robot.call("flush", topics=["actions"], counts=[4], timeout=0.1).message


def test_a_burst_of_actions_loses_none(robot):
    robot.start_memory()
    actions = robot.publisher(ActionEvent, "tagmem/actions", 3000)
    robot.call("declare", tasks=[Task(verb="press", total=3000)])
    for _ in range(2000):
        actions.publish(ActionEvent(verb="press"))
    assert robot.call("flush", topics=["actions"], counts=[2000], timeout=80.0).success
    assert robot.call("progress").tasks[0].done == 2000


def test_without_autostart_it_waits_for_its_lifecycle(robot):
    robot.start_memory({"autostart": False})
    is_active = []
    for step in ("configure", "activate", "deactivate", "cleanup", "configure", "activate"):
        change_state(robot, step)
        is_active.append(robot.call("recall").success)
    assert is_active == [False, True, False, False, False, True]


def test_a_transition_that_does_not_fit_the_state_is_refused(robot):
    robot.start_memory()
    client = robot.node.create_client(ChangeState, "tagmem/change_state")
    robot.wait_until(client.service_is_ready)

    def is_taken(transition):
        future = client.call_async(ChangeState.Request(transition=Transition(id=transition)))
        robot.wait_until(future.done)
        return future.result().success

    fitting = {Transition.TRANSITION_DEACTIVATE, Transition.TRANSITION_ACTIVE_SHUTDOWN}
    assert not any(is_taken(each) for each in {*range(13), 31, 255} - fitting)
    assert robot.call("recall").success
    assert [is_taken(Transition.TRANSITION_DEACTIVATE) for _ in range(2)] == [True, False]
    assert [is_taken(Transition.TRANSITION_INACTIVE_SHUTDOWN) for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [({"chunks.seconds": -1}, "chunks.seconds"), ({"places": "nowhere.yaml"}, "nowhere.yaml")],
)
def test_a_bad_setting_gets_one_line(robot, parameter, cause):
    assert robot.start("tagmem_ros.ros.node", {"db": robot.folder / "db", **parameter}).wait() == 2
    (line,) = robot.log.splitlines()
    assert cause in line


@pytest.mark.parametrize(("rate", "storage", "is_simulated"), [(0, "mcap", False), (40.0, "sqlite3", True)])
def test_a_replay_gives_the_memory_that_an_ingest_gives(robot, tagmem, tmp_path, rate, storage, is_simulated):
    parts = tmp_path / "parts"
    (parts / "frames").mkdir(parents=True)
    events = [
        {"t": 0, "verb": "instruct", "text": "hello"},
        *({"t": t, "verb": "press"} for t in (3, 3, 17.5)),
    ]
    (parts / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
    (parts / "poses.jsonl").write_text("\n".join(json.dumps({"t": t / 3, "x": t, "y": 0}) for t in range(90)))
    (parts / "episode.yaml").write_text("camera: {fx: 50, fy: 50, cx: 40, cy: 30, height: 1}")
    for t in range(30):
        cv2.imwrite(str(parts / "frames" / f"{t + 0.5}.jpg"), scene(t, (60, 80)))
    pack(parts, tmp_path / "bag", storage=storage)

    robot.start_memory({"use_sim_time": is_simulated, "topics.cameras": "/camera/image_raw/compressed"})
    assert robot.start("bag_tools.replay", {"bag": tmp_path / "bag", "rate": rate}).wait() == 0, robot.log
    assert tagmem("ingest", tmp_path / "bag", "--db", tmp_path / "ingested")[0] == 0
    with (
        Memory(tmp_path / "db", readonly=True) as live,
        Memory(tmp_path / "ingested", readonly=True) as ingested,
    ):
        replayed, expected = (m.store.db.execute("SELECT * FROM facts").fetchall() for m in (live, ingested))
    assert replayed == expected
    assert len(expected) > 10
    assert "WARN" not in robot.log


def test_a_replay_with_no_dates_is_as_recent_as_what_a_live_node_was_told(robot, tmp_path):
    robot.start_memory()
    robot.call("record", events=[ActionEvent(verb="place", object="fork", surface="table")])
    (tmp_path / "episode").mkdir()
    events = ({"t": t, "verb": "place", "object": f"mug {t}", "surface": "desk"} for t in (0, 600))
    (tmp_path / "episode/events.jsonl").write_text("\n".join(map(json.dumps, events)))
    assert robot.start("bag_tools.replay", {"bag": tmp_path / "episode"}).wait() == 0, robot.log
    first, *_, last = stamps = sorted(entry.stamp.sec for entry in robot.call("recall").entries)
    assert (len(stamps), last <= time.time(), 600 <= last - first < 700) == (3, True, True)
    assert "WARN" not in robot.log


def test_a_live_node_keeps_a_fresh_recordings_times_and_then_goes_back_to_its_clock(robot):
    robot.start_memory()
    sentences = robot.publisher(String, "tagmem/action_text")
    said = itertools.count(1)

    def lag():
        sentences.publish(String(data="I pressed the bell"))
        assert robot.call("flush", topics=["action_text"], counts=[next(said)]).success
        return time.time() - max(robot.call("recall").entries, key=lambda entry: entry.id).stamp.sec

    assert lag() < 300
    clock = robot.node.create_publisher(Clock, "/clock", 1)
    robot.wait_until(
        lambda: robot.call("flush", replay_time=Time(sec=int(time.time()) - 600)) and lag() >= 600
    )
    robot.node.destroy_publisher(clock)
    robot.wait_until(lambda: lag() < 300)


def test_on_a_full_disk_it_answers_reports_and_recovers(robot):
    node = robot.start_memory()
    actions = robot.publisher(ActionEvent, "tagmem/actions")
    assert robot.call("record", events=[ActionEvent(verb="place", object="mug", surface="desk")]).success
    resource.prlimit(node.pid, resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))
    actions.publish(ActionEvent(verb="place", object="pen", surface="shelf"))
    robot.wait_until(lambda: "cannot write" in robot.log)
    assert "cannot write" in robot.call("record", events=[ActionEvent(verb="press")]).message
    answer = robot.call("find", query="mug")  # what waits may have moved it
    assert (answer.status, answer.matches[0].surface) == (answer.UNSURE, "desk")
    assert robot.call("search", query="mug").status == answer.UNSURE
    resource.prlimit(node.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert robot.call("flush", topics=["actions"], counts=[1]).success
    assert robot.call("find", query="pen").matches[0].surface == "shelf"
    assert robot.call("find", query="mug").status == answer.FOUND


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_loses_no_action_that_was_acknowledged(robot, tagmem, number):
    node = robot.start_memory()
    actions = robot.publisher(ActionEvent, "tagmem/actions")
    for box in range(1000):
        actions.publish(ActionEvent(verb="press", object=f"button {box}"))
    assert actions.wait_for_all_acked(Duration(seconds=60))
    assert robot.stop(node, number) == 0
    assert json.loads(tagmem("status", "--json", "--db", robot.folder / "db")[1])["actions"] == 1000


def change_state(robot, *steps):
    client = robot.node.create_client(ChangeState, "tagmem/change_state")
    robot.wait_until(client.service_is_ready)
    for step in steps:
        future = client.call_async(ChangeState.Request(transition=Transition(label=step)))
        robot.wait_until(future.done)
        assert future.result().success


def test_calls_that_wait_at_a_deactivation_are_told_why_they_failed(robot):
    robot.start_memory()
    # Fewer than a client keeps replies.
    waiting = [robot.send("flush", topics=["actions"], counts=[1], timeout=80.0) for _ in range(9)]
    assert "one count for each" in robot.call("flush", topics=["actions"]).message  # so the others arrived
    change_state(robot, "deactivate", "cleanup")
    robot.wait_until(lambda: all(call.done() for call in waiting))
    assert {call.result().message[:31] for call in waiting} == {"the memory node was deactivated"}


def test_actions_that_a_full_disk_refuses_outlast_a_deactivation_and_are_named_at_the_end(robot):
    def limit(size):
        resource.prlimit(node.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def is_refused():
        return "cannot write" in robot.call("flush", topics=["actions"], counts=[1], timeout=0.1).message

    node, reports = robot.start_memory(), robot.collect(DiagnosticArray, "/diagnostics")
    actions = robot.publisher(ActionEvent, "tagmem/actions")
    limit(20_000)
    assert not robot.call("record", events=[ActionEvent(verb="press")]).success
    robot.wait_until(
        lambda: any(
            each.level == DiagnosticStatus.ERROR and "cannot write" in each.message
            for report in reports
            for each in report.status
        )
    )
    actions.publish(ActionEvent(verb="instruct", text="Press the bell twice"))
    robot.wait_until(is_refused)
    change_state(robot, "deactivate")
    limit(resource.RLIM_INFINITY)
    change_state(robot, "activate")
    assert robot.call("flush", topics=["actions"], counts=[1]).success
    assert [task.remaining for task in robot.call("progress").tasks] == [2]

    limit(20_000)
    robot.wait_until(lambda: actions.publish(ActionEvent(verb="see", object="pen")) or is_refused())
    assert robot.stop(node, signal.SIGTERM) == 2
    assert ("actions are lost" in robot.log, "object='pen'" in robot.log) == (True, True)
