"""How often a writer is right, by the chance that it was given: python -m bag_tools.fit.writer HOUSE STORE

The store is of that house, with a writer's notes. Only the objects that its questions ask about are judged.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bag_tools.episode import Episode, open_episode
from bag_tools.evaluation.questions import load_questions
from tagmem_ros.language.names import name_key
from tagmem_ros.language.variants import may_be_one
from tagmem_ros.memory import Memory
from tagmem_ros.perception.description import are_rivals, household_noun, usual_name
from tagmem_ros.sensors import decode, topics
from tagmem_ros.settings import Frames
from tagmem_ros.store.detections import Region
from tagmem_ros.store.notes import Note
from tagmem_ros.store.records import Snapshot

SAME_BOX = 0.4  # intersection over union

Check = tuple[str, bool]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("house", type=Path)
    parser.add_argument("store", type=Path)
    given, results = parser.parse_args(), defaultdict(list)
    with open_episode(given.house) as episode, Memory(given.store, readonly=True) as memory:
        snapshots = dict(memory.log.between(Snapshot))
        noted = ((each.stamp, memory.beliefs.notes.of(id)) for id, each in snapshots.items())
        size = next((each.width, each.height) for each in snapshots.values())
        notes = {round(stamp - episode.start, 2): note for stamp, note in noted if note.chance}
        for what, is_right in (*_rooms(episode, notes), *_objects(given.house, notes, size)):
            results[what].append(is_right)
    for what, each in sorted(results.items()):
        print(f"{what}: {sum(each)} of {len(each)}")


def _rooms(episode: Episode, notes: dict[float, Note]) -> Iterator[Check]:
    for message in (each for each in episode.messages() if each.type == topics.TF):
        for *frames, stamp, (x, y, _), _ in decode.transforms(message.data, Frames()):
            note = notes.get(round(stamp - episode.start, 2))
            if episode.places and note and note.room and frames[:2] == [Frames().map, Frames().base]:
                view = "at furniture" if note.surfaces else "in passing"
                yield f"room {view}, at {note.chance}", note.room == episode.places.room_at(x, y)


def _objects(house: Path, notes: dict[float, Note], size: tuple[int, int]) -> Iterator[Check]:
    questions = load_questions(house)
    boxes = {
        (time, truth.object): Region(*np.divide(box, size * 2))
        for question in questions
        for truth, each in zip(question.truth or (), question.boxes, strict=False)
        for time, box in each.items()
    }
    for (time, name), box in boxes.items():
        for vote in notes[time].votes if time in notes else ():
            if vote.name and vote.region and vote.region.iou(box) > SAME_BOX:
                yield f"name, at {vote.chance}", _names(vote.name, name)
    shown = {
        (time, truth.object, truth.surface)
        for question in questions
        for truth, times in zip(question.truth or (), question.frames, strict=False)
        for time in notes.keys() & times
    }
    for time, name, surface in shown:
        if named := [each for each in notes[time].votes if each.verb != "pick" and _names(each.name, name)]:
            yield "surface", any(name_key(each.surface) == name_key(surface) for each in named)


def _names(name: str, truth: str) -> bool:
    """A coffee cup may be a teacup, and is no vase."""
    are_alike = household_noun(name) and household_noun(truth) and not are_rivals(name, truth)
    return bool(name) and (
        may_be_one(name, truth) or bool(are_alike) or usual_name(name) == usual_name(truth)
    )


if __name__ == "__main__":
    main()
