"""A real model writes and reads a short episode through the node. Only `make smolvlm` runs this."""

import array
import os
import socket
import subprocess
from pathlib import Path

import cv2
import httpx2
import pytest
import robot as robots
from asking import asker_on
from builtin_interfaces.msg import Time
from sensor_msgs.msg import CompressedImage
from short_episode import NO_MODELS, QUESTIONS, outcome_of, write_episode
from std_msgs.msg import Header
from tagmem_ros.msg import ActionEvent
from tagmem_ros.srv import Find, Flush

import bag_tools
from tagmem_ros.memory import Memory

SAMPLE = Path(bag_tools.__file__).with_name("sample")
PATIENCE = 3600.0
# The sample's robot carries a flashlight across the kitchen. Its video has a frame a second.
EVENTS = [(76, "pick", "flashlight", "countertop"), (83, "place", "flashlight", "cabinet")]
FRAME = 84
TRUTH = {"Where is the flashlight that you moved?": "cabinet", "Put the flashlight back.": "countertop"}


@pytest.fixture
def server_url(robot, monkeypatch, tmp_path):
    monkeypatch.setattr(robots, "PATIENCE", PATIENCE)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    folder = Path(os.environ["SMOLVLM"])
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [os.environ["LLAMA_SERVER"], "--offline", "--host", "127.0.0.1", "--port", str(port)]
    command += ["--model", folder / "model.gguf", "--mmproj", folder / "mmproj.gguf", "--ctx-size", "8192"]
    # Without a penalty on repeats, this model fills every list to its limit.
    command += ["--parallel", "1", "--flash-attn", "off", "--no-warmup", "--dry-multiplier", "0.8"]
    with (
        (tmp_path / "llama.log").open("wb") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):

        def is_ready():
            assert server.poll() is None, (tmp_path / "llama.log").read_text()
            try:
                return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
            except httpx2.TransportError:
                return False

        try:
            robot.wait_until(is_ready)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def header(seconds):
    return Header(stamp=Time(sec=seconds))


def frame():
    video = cv2.VideoCapture(str(SAMPLE / "video.mp4"))
    video.set(cv2.CAP_PROP_POS_FRAMES, FRAME)
    jpeg = cv2.imencode(".jpg", video.read()[1])[1].tobytes()
    return CompressedImage(header=header(FRAME), format="jpeg", data=array.array("B", jpeg))


def test_smolvlm_writes_and_reads_and_spoils_no_report(robot, server_url, plain_settings):
    settings = {
        "vlm.provider": "openai",
        "vlm.base_url": server_url,
        "vlm.timeout": PATIENCE,
    }
    robot.start_memory(settings | {"places": SAMPLE / "places.yaml", "use_sim_time": True})
    events = [
        ActionEvent(header=header(t), verb=verb, object=name, surface=surface, room="kitchen")
        for t, verb, name, surface in EVENTS
    ]
    assert robot.call("record", events=events).success
    robot.publisher(CompressedImage, "camera").publish(frame())
    flushed = robot.call(
        "flush", level=Flush.Request.INDEXED, topics=["camera"], counts=[1], timeout=PATIENCE
    )
    assert flushed.success, robot.log

    with Memory(robot.folder / "db", plain_settings, readonly=True) as memory:
        print("It wrote:", "".join(memory.store.value("SELECT text FROM replies").split("\n")))
        assert memory.status()["model_entries"] > 0
    for query, surface in TRUTH.items():
        found = robot.call("find", query=query, effort=Find.Request.EFFORT_MODEL)
        assert (found.status, [match.surface for match in found.matches]) == (Find.Response.FOUND, [surface])
    with asker_on(robot) as asker:
        result = asker.ask("Where is the flashlight?", timeout=PATIENCE).result
    print("It read:", result.answer, [(match.object, match.surface, match.room) for match in result.matches])
    assert result.success, result.message
    assert result.answer or result.matches


@pytest.mark.parametrize(
    "label", ["blind", "textlog", "frames", "keyframes", "summary-append", "summary-rewrite"]
)
def test_each_rival_runs_on_a_short_episode(server_url, tmp_path, caplog, label):
    settings = NO_MODELS | {"vlm.provider": "openai", "vlm.base_url": server_url, "vlm.timeout": PATIENCE}
    settings |= {
        "vlm.max_frames": 1,
        "recall.max_images": 1,
        "recall.max_characters": 400,
        "find.timeout": PATIENCE,
    }
    outcome = outcome_of(write_episode(tmp_path / "day", questions=QUESTIONS[:1]), label, settings)
    assert not outcome.failure, outcome.traceback or outcome.failure
    [row] = outcome.rows
    print(f"{label}: {row['status']} {row['answer']}")
    assert row["status"] != "error", row["message"]
    assert "wrote nothing" not in caplog.text
    assert label == "blind" or row["characters_read"] or row["images_read"]
