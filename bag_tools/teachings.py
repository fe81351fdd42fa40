"""Measures `teach`: python -m bag_tools.teachings DATA... --work DIR [--strangers DIR]

DATA is as for bag_tools.photographs. Each object is taught from up to three pictures of one side. What the
snapshots from that side show is hidden. Then `find` is asked for it, and again with every side hidden.
The strangers are photographs of other rooms, with boxes.jsonl. Their things are taught too, and are absent.
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bag_tools.episode import open_episode
from bag_tools.fit.data import labels_of
from bag_tools.photographs import LARGE, Corners, Frame, Target, box_of, frames_of, opened, targets
from tagmem_ros.memory import Answer, Memory
from tagmem_ros.objects.appearance import Appearance
from tagmem_ros.perception.geometry import in_picture
from tagmem_ros.perception.picture import pixels_of
from tagmem_ros.perception.showing import cut_out
from tagmem_ros.perception.teachings import jpeg_of
from tagmem_ros.store.detections import PER_FACT, Region

PHOTOS, SIDES = 3, 2  # of one teaching, and the teachings of one object
APART = 15.0  # degrees around the object, between a new viewpoint and each that it was taught from
TAUGHT, SEEN = 40, 32  # the pixels that it must span in a photograph, and in some snapshot that is left
FRAMED = 0.25  # the least IoU of a detector's box with the square around a labelled position
STRANGERS = 60


class _UndoError(Exception):
    """It rolls a transaction back."""


class Trial(NamedTuple):
    target: Target
    photos: list[bytes]
    same_side: set[int]  # the snapshots that look at it from there
    any_side: set[int]


def trials(folder: Path, memory: Memory, film: Memory, apart: float = APART) -> Iterator[Trial]:
    """An episode has boxes of its own. In a recording, the detector's box frames the object."""
    kept, filmed = frames_of(memory), frames_of(film)
    found = {e.entry: [each.position for each in memory.vision.detections.of(e.entry) or ()] for e in kept}
    with open_episode(folder) as episode:
        things = targets(folder, episode.start)
    for target in things:
        source, frames = (film, filmed) if target.shown else (memory, kept)
        boxed = [
            (frame, box)
            for frame in frames
            if _side(box := _framing(target, frame, source)) >= TAUGHT and box
        ]
        boxed.sort(key=lambda each: -_side(each[1]))
        looking = [
            frame
            for frame in kept
            if in_picture(frame.camera.project(target.position)) or any(map(target.is_at, found[frame.entry]))
        ]
        showing = {frame.entry for frame in looking if _side(box_of(target, frame, memory)) >= SEEN}
        made = 0
        while boxed and made < SIDES:
            near = [each for each in boxed if _angle(target, each[0], boxed[0][0]) < apart]
            boxed, near = [each for each in boxed if each not in near], near[:PHOTOS]
            same = {each.entry for each in looking if any(_angle(target, each, e) < apart for e, _ in near)}
            if showing - same:
                made += 1
                photos = [_photo(source.log.image(frame.entry) or b"", box) for frame, box in near]
                yield Trial(target, photos, same, {frame.entry for frame in looking})


def strangers(folder: Path) -> list[tuple[str, bytes]]:
    """Each with its kind."""
    boxes = [
        (thing["name"], row["image"], thing["left_top_right_bottom"])
        for row in labels_of(folder).rows
        for thing in row["objects"]
        if _side(thing["left_top_right_bottom"]) >= LARGE and thing["name"] != "person"
    ]
    chosen = boxes[:: math.ceil(len(boxes) / STRANGERS)]
    return [(kind, _photo((folder / file).read_bytes(), box)) for kind, file, box in chosen]


def measure(folder: Path, work: Path, absent: list[tuple[str, bytes]], apart: float) -> dict[str, list[bool]]:
    groups, things = defaultdict(list), targets(folder, 0.0)
    with opened(folder, work) as (memory, film):
        for target, photos, same_side, any_side in trials(folder, memory, film, apart):
            answer, unseen = _answers(memory, f"Ann's {target.name}", photos, same_side, any_side)
            is_right, is_found = _is_of(answer, target), answer.status == "found"
            twins = [each for each in things if each.name == target.name and each.position != target.position]
            kin = "one of several of its name" if twins else "the only one of its name"
            groups[f"first, {kin}"].append(is_right)
            groups["found and right"].append(is_found and is_right)
            groups[f"found and wrong, {kin}"].append(is_found and not is_right)
            groups[f"found though never seen, {kin}"].append(unseen.status == "found")
        for kind, photo in absent:
            [answer] = _answers(memory, f"Ann's {kind}", [photo], set())
            groups["a stranger is found"].append(answer.status == "found")
    return groups


@contextmanager
def undone(memory: Memory) -> Iterator[None]:
    """What is written inside it is rolled back."""
    with suppress(_UndoError), memory.batch():
        yield
        raise _UndoError


def hide(memory: Memory, snapshots: set[int]) -> None:
    """Call it inside `undone`. Each track that loses a view takes the best of its other sightings there.

    To track everything again would take a hundred times as long.
    """
    states, db = memory.beliefs.states, memory.store.db
    for snapshot in snapshots:
        states.detections.put(snapshot, [])
    for state in states.select("WHERE next = 0"):
        if any(id // PER_FACT in snapshots for id in state.view_ids):
            since = states.arrival(states.get(state.view_ids[0]) or state).stamp
            seen = states.select("WHERE track = ? AND stamp >= ?", state.track, since)
            left = states.detections.get(each.id for each in seen)
            ids = [view.id for view in Appearance(left[id] for id in sorted(left)).views]
            db.execute("UPDATE states SET views = ? WHERE id = ?", (" ".join(map(str, ids)), state.id))
            states.changed.add(state.track)
    memory.beliefs.drop()
    memory.beliefs.nearest.update()


def _answers(memory: Memory, name: str, photos: list[bytes], *hidden: set[int]) -> list[Answer]:
    """Once it is taught, and without the detections of each set of snapshots."""
    answers = []
    with undone(memory):
        memory.indexer.index_now(memory.teach(name, *photos))
        for snapshots in hidden:
            hide(memory, snapshots)
            answers.append(memory.find(name, omit_images=True))
    return answers


def _is_of(answer: Answer, target: Target) -> bool:
    return bool(answer.matches) and target.is_at(answer.matches[0].position)


def _angle(target: Target, one: Frame, other: Frame) -> float:
    ours, theirs = (np.subtract(each.camera.position, target.position) for each in (one, other))
    return math.degrees(math.atan2(np.linalg.norm(np.cross(ours, theirs)), ours @ theirs))


def _framing(target: Target, frame: Frame, memory: Memory) -> Corners | None:
    if target.shown is not None:
        return target.shown.get(round(frame.snapshot.stamp, 1))
    if not (square := box_of(target, frame, memory)):
        return None
    size = (frame.snapshot.width, frame.snapshot.height) * 2
    fits = {
        each.region: each.region.iou(Region(*np.divide(square, size)))
        for each in memory.vision.detections.of(frame.entry) or ()
        if target.is_at(each.position) and not each.region.is_cut_off
    }
    best = max(fits, key=fits.__getitem__, default=None)
    return Region(*np.multiply(best, size).tolist()) if best and fits[best] >= FRAMED else None


def _side(box: Corners | None) -> float:
    return max(box[2] - box[0], box[3] - box[1]) if box else 0.0


def _photo(jpeg: bytes, box: Corners) -> bytes:
    pixels = pixels_of(jpeg)
    return jpeg_of(cut_out(pixels, Region(*np.divide(box, pixels.shape[1::-1] * 2))))


def parser_of(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument(
        "--work", type=Path, required=True, help="keeps each folder's memory for the next run"
    )
    parser.add_argument("--strangers", type=lambda folder: strangers(Path(folder)), default=[])
    return parser


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("--apart", type=float, default=APART, help="degrees that make a viewpoint new")
    arguments = parser.parse_args()
    for folder in arguments.data:
        for group, results in sorted(
            measure(folder, arguments.work, arguments.strangers, arguments.apart).items()
        ):
            print(f"{folder.name}: {group}: {sum(results)} of {len(results)}", flush=True)


if __name__ == "__main__":
    main()
