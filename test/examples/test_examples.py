import json
import os
import runpy
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import cv2
import pytest
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CompressedImage
from story import scene
from tagmem_ros.msg import ActionEvent

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def robot(shared_robot):
    shared_robot.start_memory({"topics.pose": "pose"})
    return shared_robot


@pytest.fixture(scope="module")
def send(robot, client):
    """Publishes a message, and waits until the memory has it."""
    publishers, counts = {}, {}

    def publish(topic, message):
        if topic not in publishers:
            publishers[topic] = robot.publisher(type(message), topic)
        publishers[topic].publish(message)
        counts[topic] = counts.get(topic, 0) + 1
        assert client.flush(counts=counts).success

    return publish


@pytest.fixture
def report_at(send, client):
    def report(x, *events):
        pose = PoseStamped()
        pose.pose.position.x = x
        send("pose", pose)
        client.record(*events)

    return report


def run(name, *arguments, robot=None, **environment):
    command = [sys.executable, EXAMPLES / name, *arguments]
    command += ["--ros-args", "-r", f"__ns:={robot.namespace}"] if robot else []
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=300)


def test_the_fetch_planner_drives_to_the_viewpoint_and_reports_its_pick(robot, client, report_at):
    report_at(1.5, ActionEvent(verb="place", object="mug", surface="desk"))
    ended = run("fetch_planner.py", "Bring me the mug", robot=robot)
    assert ended.returncode == 0, ended.stderr
    assert "driving to x=1.50 y=0.00" in ended.stdout
    assert client.find("mug").matches[0].held


def test_the_fetch_planner_reports_a_miss_and_tries_the_alternative(client, report_at):
    planner = runpy.run_path(str(EXAMPLES / "fetch_planner.py"))
    goals = []

    class Body(planner["Body"]):
        def drive_to(self, viewpoint):
            goals.append(viewpoint.pose.position.x)
            return True

        def sees(self, match):
            return match.surface == "shelf"

    report_at(2.0, ActionEvent(verb="see", object="pen", surface="shelf"))
    report_at(3.0, ActionEvent(verb="see", object="pen", surface="table"))
    assert planner["fetch"](client, Body(), "Fetch the pen")
    assert goals == [3.0, 2.0]
    assert [entry.surface for entry in client.recall("pen").entries if entry.verb == "miss"] == ["table"]
    assert not planner["fetch"](client, Body(), "Fetch the umbrella")


def test_the_fetch_tree_tries_each_alternative_and_reports_each_miss(robot, client, report_at):
    for x, surface in enumerate(("bench", "chair", "sofa")):
        report_at(float(x), ActionEvent(verb="see", object="hat", surface=surface))
    ended = run("fetch_tree.py", "Fetch the hat", "--not-on", "sofa", "--not-on", "chair", robot=robot)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    entries = client.recall("hat").entries
    reports = {(entry.verb, entry.surface) for entry in entries if entry.verb in ("miss", "pick")}
    assert reports == {("miss", "sofa"), ("miss", "chair"), ("pick", "bench")}


def test_a_restarted_planner_does_only_what_is_left(robot, client):
    client.record(
        ActionEvent(verb="instruct", text="Press the bell three times"),
        ActionEvent(verb="press", object="bell"),
    )
    ended = run("resume.py", robot=robot)
    assert ended.stdout.splitlines() == ["pressing the bell: 2 of 3", "pressing the bell: 3 of 3"], (
        ended.stderr
    )
    assert [task.done for task in client.progress().tasks] == [3]


class Planner(BaseHTTPRequestHandler):
    """A model that calls each tool, one of them wrongly, and then repeats what they returned."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        results = [message["content"] for message in request["messages"] if message["role"] == "tool"]
        uses = [(tool["function"]["name"], '{"query": "kettle"}') for tool in request["tools"]] + [
            ("find", "{")
        ]
        calls = [
            {"id": str(number), "type": "function", "function": {"name": name, "arguments": arguments}}
            for number, (name, arguments) in enumerate(uses)
        ]
        reply = {"content": json.dumps(results)} if results else {"tool_calls": calls}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"role": "assistant", **reply}}]}).encode())


def test_a_language_model_gets_the_memory_as_tools(robot, client):
    client.record(ActionEvent(verb="place", object="kettle", surface="stove"))
    with HTTPServer(("127.0.0.1", 0), Planner) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        ended = run(
            "llm_tools.py",
            "model",
            "Where is the kettle?",
            robot=robot,
            OPENAI_BASE_URL=url,
            OPENAI_API_KEY="none",
        )
        server.shutdown()
    assert ended.returncode == 0, ended.stderr
    found, recalled, mistake = json.loads(ended.stdout)
    assert "stove" in found
    assert "stove" in recalled
    assert mistake.startswith("error")


def test_the_evidence_is_read_with_cv_bridge(robot, client, send, tmp_path):
    pytest.importorskip("cv_bridge")
    send(
        "camera/image_raw/compressed",
        CompressedImage(format="jpeg", data=cv2.imencode(".jpg", scene(1))[1].tobytes()),
    )
    client.record(ActionEvent(verb="place", object="vase", surface="sill"))
    ended = run("evidence.py", "vase", tmp_path / "vase.png", robot=robot)
    assert ended.returncode == 0, ended.stderr
    assert cv2.absdiff(cv2.imread(str(tmp_path / "vase.png")), scene(1)).mean() < 3


def test_the_demo_answers_from_actions_without_the_models(tmp_path):
    ended = run("demo.py", "--out", tmp_path, "--set", "vision.enabled=false")
    assert ended.returncode == 0, ended.stderr
    assert "found: The cactus" in ended.stdout
    assert "1 of 3 done" in ended.stdout
    assert "kitchen, named by report" in ended.stdout
    assert "in the washroom." in ended.stdout
