"""Measures search by picture: python -m bag_tools.photographs DATA... --work DIR

Each DATA is an episode of `tagmem houses`, or a recording with objects.jsonl, as in bag_tools.fit.data.
Each object is cut out of frames that the memory did not keep: by the episode's box, or else as a square of
its size around its position. A search is right if its first match lies within half that size, plus 15 cm.
"""

import argparse
import io
import json
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from bag_tools.episode import feed, open_episode
from bag_tools.evaluation.questions import load_questions
from bag_tools.evaluation.scores import LOCATED
from bag_tools.fit.data import SETTINGS
from tagmem_ros.memory import Memory, Settings
from tagmem_ros.perception.geometry import Camera, in_picture
from tagmem_ros.perception.placing import readings
from tagmem_ros.store.detections import Region
from tagmem_ros.store.records import Point, Snapshot

BLIND = Settings().updated({"vision.enabled": False})
CROPS = 6  # of one object
SMALLEST, LARGE = 32, 80  # pixels along a crop's longer side
ELSEWHERE = 0.25  # metres from every kept view of the object, for a crop to count as taken from a new place

Corners = tuple[float, float, float, float]


class Target(NamedTuple):
    name: str
    size: float
    position: Point
    shown: dict[float, Corners | None] | None = (
        None  # the stamps of the frames that show it, if those are known
    )

    @property
    def reach(self) -> float:
        return self.size / 2 + LOCATED

    def is_at(self, position: Point | None, slack: float = 0.0) -> bool:
        return position is not None and math.dist(position, self.position) <= self.reach + slack


class Frame(NamedTuple):
    entry: int
    snapshot: Snapshot
    camera: Camera


class Crop(NamedTuple):
    target: Target
    jpeg: bytes
    side: int  # the longer one
    is_from_elsewhere: bool


def remembered(folder: Path, store: Path) -> Memory:
    if not store.exists():
        with open_episode(folder) as episode, episode.open_memory(SETTINGS, store) as memory:
            feed(memory, episode.messages())
    memory = Memory(store, SETTINGS)
    memory.catch_up()
    return memory


def filmed(folder: Path, store: Path) -> Memory:
    """One that keeps each changed frame, as if an action followed it, for its pose and depth."""
    if not store.exists():
        with open_episode(folder) as episode, episode.open_memory(BLIND, store) as memory:
            for time, together in groupby(episode.messages(), key=lambda message: message.time):
                with memory.batch():
                    feed(memory, together)
                    memory.recorder.cameras.mark(time / 1e9)
    return Memory(store, BLIND, readonly=True)


def targets(folder: Path, start: float) -> list[Target]:
    """A recording's objects, or those that an episode asks for at its end."""
    if (labels := folder / "objects.jsonl").exists():
        rows = map(json.loads, labels.read_text("utf-8").splitlines())
        return [Target(row["object"], row["size"], tuple(at)) for row in rows for at in row["positions"]]
    found = {}
    for question in (each for each in load_questions(folder) if each.family == "find" and each.t is None):
        for truth, times, boxes in zip(question.truth or (), question.frames, question.boxes, strict=False):
            if truth.position and truth.size:
                shown = {round(start + t, 1): boxes.get(t) for t in times}
                found[truth.position] = Target(truth.object, truth.size, truth.position, shown)
    return list(found.values())


def crops(target: Target, film: Memory, frames: list[Frame], kept: list[Frame]) -> Iterator[Crop]:
    """Up to CROPS, spread over time."""
    seen = [(frame, box) for frame in frames if (box := box_of(target, frame, film))]
    seen = [(frame, box) for frame, box in seen if max(box[2] - box[0], box[3] - box[1]) >= SMALLEST]
    cameras = [frame.camera.position for frame in kept if in_picture(frame.camera.project(target.position))]
    for frame, box in seen[:: max(math.ceil(len(seen) / CROPS), 1)]:
        picture = Image.open(io.BytesIO(film.log.image(frame.entry) or b"")).crop(box)
        picture.save(jpeg := io.BytesIO(), "JPEG", quality=90)
        is_elsewhere = all(frame.camera.distance(each) >= ELSEWHERE for each in cameras)
        yield Crop(target, jpeg.getvalue(), max(picture.size), is_elsewhere)


def all_crops(folder: Path, film: Memory, memory: Memory) -> list[Crop]:
    kept = frames_of(memory)
    stamps = {frame.snapshot.stamp for frame in kept}
    frames = [frame for frame in frames_of(film) if frame.snapshot.stamp not in stamps]
    with open_episode(folder) as episode:
        return [
            crop for target in targets(folder, episode.start) for crop in crops(target, film, frames, kept)
        ]


def frames_of(memory: Memory) -> list[Frame]:
    entries = memory.beliefs.entries.earliest("image", 0, math.inf, limit=-1)
    snapshots = {entry.id: memory.log.get(Snapshot, entry.id) for entry in entries}
    return [Frame(id, each, camera) for id, each in snapshots.items() if each and (camera := Camera.of(each))]


def box_of(target: Target, frame: Frame, film: Memory) -> Corners | None:
    """Without a labelled one, a square: if most is in the picture, and depth shows nothing in front."""
    (entry, snapshot, camera), at = frame, target.position
    if target.shown is not None and (stamp := round(snapshot.stamp, 1)) not in target.shown:
        return None
    if target.shown and target.shown[stamp]:
        return target.shown[stamp]
    if not in_picture(centre := camera.project(at)) or (depth := film.log.depth(entry)) is None:
        return None
    half = np.multiply(camera.focus, target.size / 2 / camera.ahead(at))
    square = np.concatenate([centre - half, centre + half])
    region = Region(*square.clip(0, 1))
    ahead = readings(depth, region, 0.3)[2]
    is_open = ahead.any() and np.median(ahead[ahead > 0]) >= camera.ahead(at) - target.reach
    left, top, right, bottom = np.multiply(region, (snapshot.width, snapshot.height) * 2).round().tolist()
    return (left, top, right, bottom) if is_open and region.area >= 0.7 * Region(*square).area else None


def measure(folder: Path, work: Path) -> dict[str, list[bool]]:
    """For some groups of crops, whether each was answered rightly. A twin of the object is as right as it."""
    groups, things = defaultdict(list), targets(folder, 0.0)
    with opened(folder, work) as (memory, film):
        for crop in all_crops(folder, film, memory):
            answer = memory.search(image=crop.jpeg, omit_images=True)
            first = answer.matches[0].position if answer.matches else None
            is_right = any(each.name == crop.target.name and each.is_at(first) for each in things)
            among = {
                "in all": True,
                f"of {LARGE} pixels or more": crop.side >= LARGE,
                "from a new place": crop.is_from_elsewhere,
                "answered with found": answer.status == "found",
            }
            for group in filter(among.get, among):
                groups[group].append(is_right)
    return groups


@contextmanager
def opened(folder: Path, work: Path) -> Iterator[tuple[Memory, Memory]]:
    store = work / folder.resolve().name
    with remembered(folder, store) as memory, filmed(folder, Path(f"{store}_film")) as film:
        yield memory, film


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument(
        "--work", type=Path, required=True, help="keeps each folder's memory for the next run"
    )
    arguments = parser.parse_args()
    for folder in arguments.data:
        for group, results in measure(folder, arguments.work).items():
            print(f"{folder.name}: crops {group}: {sum(results)} of {len(results)} right")


if __name__ == "__main__":
    main()
