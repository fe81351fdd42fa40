"""The package as colcon installed it. `colcon test` runs this file alone, with the system's Python."""

import importlib.util
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import rclpy
from ament_index_python import get_package_prefix
from rclpy.context import Context
from tagmem_ros.msg import ActionEvent

from tagmem_ros.ros.client import MemoryClient

PATIENCE = 120
PREFIX = Path(get_package_prefix("tagmem_ros"))
LAUNCH = """
import sys
from launch import LaunchDescription, LaunchService
from launch.actions import IncludeLaunchDescription
service = LaunchService()
include = IncludeLaunchDescription(sys.argv[1], launch_arguments=[a.split(":=") for a in sys.argv[2:]])
service.include_launch_description(LaunchDescription([include]))
sys.exit(service.run())
"""

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)

needs_launch = pytest.mark.skipif(not importlib.util.find_spec("launch_ros"), reason="needs launch_ros")


@contextmanager
def running(*command):
    with subprocess.Popen(list(map(str, command))) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)


def launched(name, **arguments):
    file = PREFIX / "share/tagmem_ros/launch" / f"{name}.launch.py"
    return running(
        sys.executable, "-c", LAUNCH, file, *(f"{key}:={value}" for key, value in arguments.items())
    )


@pytest.fixture
def node():
    context = Context()
    rclpy.init(args=[], context=context)
    yield rclpy.create_node("planner", context=context)
    context.try_shutdown()


def test_the_node_answers_and_the_command_reads_its_store(node, tmp_path):
    settings = ("-p", f"db:={tmp_path}", "-p", "vision.enabled:=false")
    with (
        running(PREFIX / "lib/tagmem_ros/memory_node", "--ros-args", *settings) as process,
        MemoryClient(node, patience=PATIENCE) as memory,
    ):
        memory.record(ActionEvent(verb="place", object="mug", surface="desk"))
        assert memory.find("mug").matches[0].surface == "desk"
    assert process.returncode == 0
    printed = subprocess.check_output([PREFIX / "bin/tagmem", "find", "mug", "--json", "--db", tmp_path])
    assert json.loads(printed)["matches"][0]["surface"] == "desk"


def test_the_command_can_start_worker_processes(tmp_path):
    command = [PREFIX / "bin/tagmem", "bench", "parked", "--scale", "0.001", "--json", "--work", tmp_path]
    assert json.loads(subprocess.check_output(command))["figures"][0]["value"] == 1


def test_a_missing_dependency_gets_a_line_that_says_what_to_run(tmp_path):
    (tmp_path / "pydantic.py").write_text("VERSION = '1.10'")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    program = PREFIX / "lib/tagmem_ros/memory_node"
    ended = subprocess.run(program, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)
    (line,) = ended.stderr.splitlines()
    assert "pydantic" in line
    assert "make install" in line


@needs_launch
@pytest.mark.parametrize(("name", "given"), [("memory", {"db": "here"}), ("replay", {"bag": "there"})])
def test_a_file_that_includes_ours_gets_none_of_our_defaults(name, given, monkeypatch):
    from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
    from launch_ros.actions import Node

    from launch import LaunchDescription, LaunchService

    started = []
    monkeypatch.setattr(
        Node, "execute", lambda _, context: started.append(dict(context.launch_configurations))
    )
    file = PREFIX / "share/tagmem_ros/launch" / f"{name}.launch.py"
    theirs = {"autostart": "true", "namespace": "base"}
    actions = [IncludeLaunchDescription(str(file), launch_arguments=given.items())]
    actions += [DeclareLaunchArgument(key, default_value=value) for key, value in theirs.items()]
    service = LaunchService()
    service.include_launch_description(LaunchDescription(actions))
    assert service.run() == 0
    assert service.context.launch_configurations == given | theirs
    assert started[0].items() >= (given | {"camera": ""}).items()


@needs_launch
def test_two_launched_robots_each_remember_their_own_replay(node, tmp_path):
    for name, surface in (("a", "desk"), ("b", "shelf")):
        (tmp_path / name).mkdir()
        event = {"t": 1, "verb": "place", "object": "mug", "surface": surface}
        (tmp_path / name / "events.jsonl").write_text(json.dumps(event))
        (tmp_path / name / "poses.jsonl").write_text(
            json.dumps({"t": 0.5, "x": len(surface), "y": 0, "yaw": 0})
        )
    gripper = {"gripper_joint": "finger", "gripper_open": 1, "gripper_closed": 0}
    with (
        launched("memory", namespace="a", db=tmp_path / "db_a", vision="false", nav2="true", **gripper),
        launched("memory", namespace="b", db=tmp_path / "db_b", vision="false"),
        launched("replay", namespace="a", bag=tmp_path / "a") as first,
        launched("replay", namespace="b", bag=tmp_path / "b") as second,
    ):
        assert first.wait(PATIENCE) == second.wait(PATIENCE) == 0
        for name, surface in (("a", "desk"), ("b", "shelf")):
            with MemoryClient(node, f"{name}/tagmem") as memory:
                (match,) = memory.find("all the mugs").matches
            assert (match.surface, match.viewpoint.pose.position.x) == (surface, len(surface))
        assert {("tagmem_nav2", "/a"), ("tagmem_gripper", "/a")} <= set(node.get_node_names_and_namespaces())
