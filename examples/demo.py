"""Replay a robot's day into a memory node, and ask it about that day. `make demo` runs this."""

import argparse
import io
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw
from tagmem_ros.msg import ActionEvent, Match
from tqdm import tqdm

import bag_tools
from bag_tools.private_ros import Process, child, own_node
from tagmem_ros.errors import TagmemError
from tagmem_ros.perception.models import hub
from tagmem_ros.ros.client import MemoryClient
from tagmem_ros.ros.convert import NAMERS, SOURCES, STATUSES
from tagmem_ros.settings import DETECTOR_MODEL, IMAGE_MODEL

SAMPLE = Path(bag_tools.__file__).with_name("sample")
STALLED = 120.0  # seconds without progress after which the index is given up
PERIOD = "15"  # seconds between snapshots while driving. The default, 4, adds half as many again to wait for.

QUESTIONS = {
    "The robot moved it": "Where is the cactus?",
    "It was in something that the robot moved": "Go and get the comb",
    "The robot never touched it, and nobody named it": "Where is the soccer ball?",
    "Where it was before": "Put the hat back",
    'Somebody said "cutlery belongs on the dresser"': "Where does the spoon belong?",
    "It is not in the house": "Find the newspaper",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("out/demo"), help="for the memory and the picture")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting")
    arguments = parser.parse_args()
    store, picture = arguments.out / "memory", arguments.out / "answer.jpg"
    settings = without_missing_models() | dict(pair.partition("=")[::2] for pair in arguments.set)

    print("Replaying a robot's camera, poses and actions in a simulated house...", flush=True)
    seeing = {"places": str(SAMPLE / "places.yaml"), "snapshots.period": PERIOD}
    with replayed(SAMPLE, store, seeing | settings) as memory:
        matches = [match for why, query in QUESTIONS.items() for match in find(memory, query, why)]
        show_progress(memory)
    print("\nThe same robot with no places file and no camera. It has Nav2's map...", flush=True)
    with TemporaryDirectory() as blind:
        shutil.copytree(SAMPLE, blind, ignore=shutil.ignore_patterns("video.*"), dirs_exist_ok=True)
        with replayed(Path(blind), arguments.out / "stock", settings | {"vision.enabled": "false"}) as memory:
            show_places(memory)
    print()
    if boxed := [match for match in matches if match.box.width]:
        save_picture(max(boxed, key=lambda match: match.confidence), picture)
        print(f"The evidence is in {picture}")
    print(f"To look through this memory: {Path(sys.executable).with_name('tagmem')} view --db {store}")


def without_missing_models() -> dict[str, str]:
    try:
        hub.locate(IMAGE_MODEL, hub.IMAGE_FILES)
        hub.locate(DETECTOR_MODEL, hub.DETECTOR_FILES)
    except hub.ModelMissingError as error:
        print(f"Things that were only seen will not be found: {error}.")
        return {"vision.enabled": "false"}
    return {}


@contextmanager
def replayed(episode: Path, store: Path, settings: dict[str, str]) -> Iterator[MemoryClient]:
    """A client of a new memory node, which has been played an episode."""
    shutil.rmtree(store, ignore_errors=True)
    with (
        own_node("demo") as planner,
        started("tagmem_ros.ros.node", {"db": store, "use_sim_time": "true", **settings}) as node,
        MemoryClient(planner) as memory,
    ):
        with started("bag_tools.replay", {"bag": episode}) as replay:
            while replay.poll() is None and node.poll() is None:
                time.sleep(0.1)
            if replay.returncode != 0:
                raise TagmemError("the replay did not finish")
        wait_for_index(memory)
        yield memory


def started(module: str, parameters: dict[str, object]) -> AbstractContextManager[Process]:
    """A node in a process of its own, as `ros2 run` would start it, but apart from any robot."""
    words = [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
    return child(module, "--ros-args", "--log-level", "warn", *words)


def wait_for_index(memory: MemoryClient) -> None:
    """The answers from actions are there already. Those from pictures take a while on a CPU."""
    left, deadline = memory.flush().pending, time.monotonic() + STALLED
    with tqdm(total=left, desc="Looking at the snapshots", leave=False, disable=None) as bar:
        while not (reply := memory.flush("indexed", timeout=2)).success:
            if reply.pending < left:
                bar.update(left - reply.pending)
                left, deadline = reply.pending, time.monotonic() + STALLED
            elif time.monotonic() > deadline:
                print(f"Going on without the rest: {reply.message}")
                return
            time.sleep(0.1)


def find(memory: MemoryClient, query: str, why: str) -> list[Match]:
    answer = memory.find(query)
    print(f'\n# {why}\n/tagmem/find "{query}"\n  {STATUSES[answer.status]}: {answer.message}')
    for match in answer.matches:
        goal = match.viewpoint.pose.position
        details = [f"confidence {match.confidence:.2f}", f"from {SOURCES[match.source]}"]
        details += [f"picture {match.image_id}"] if match.image_id else []
        details += [f"drive to x={goal.x:.2f} y={goal.y:.2f}"] if match.has_viewpoint else []
        print(f"  {', '.join(details)}")
    return list(answer.matches)


def show_progress(memory: MemoryClient) -> None:
    request = "Ring the bell three times"
    memory.record(ActionEvent(verb="instruct", text=request), ActionEvent(verb="ring", object="bell"))
    print(f'\n# Somebody says "{request}", and the robot rings once\n/tagmem/progress')
    print(f"  {memory.progress().message}")


def show_places(memory: MemoryClient) -> None:
    print("\n# Rooms are cut from the map at their doors\n/tagmem/places")
    for room in memory.places().rooms:
        goal = room.viewpoint.pose.position
        print(f"  {room.name}, named by {NAMERS[room.named_by]}, drive to x={goal.x:.2f} y={goal.y:.2f}")
    print(f'\n/tagmem/name "washroom"\n  {memory.name("washroom", room="bathroom").message}')
    find(memory, "Where was the cactus before?", "Old answers take the new name")


def save_picture(match: Match, path: Path) -> None:
    picture, box = Image.open(io.BytesIO(match.image.data)).convert("RGB"), match.box
    pen, label = ImageDraw.Draw(picture), f"{match.object} {match.confidence:.2f}"
    pen.rectangle((box.x, box.y, box.x + box.width, box.y + box.height), outline="#00e676", width=3)
    at = (box.x, max(box.y - 24, 0))
    pen.text(at, label, fill="white", font_size=18, stroke_width=2, stroke_fill="black")
    picture.save(path, quality=90)


if __name__ == "__main__":
    try:
        main()
    except TagmemError as error:
        sys.exit(f"demo: {error}")
