"""How often a writer is right, by the chance that it was given: python -m bag_tools.fit.writer HOUSE STORE

The store is of that house, with a writer's notes. Only the objects that its questions ask about are judged.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from bag_tools.episode import Episode, open_episode
from bag_tools.evaluation.questions import Truth, load_questions
from tagmem_ros.language.names import name_key
from tagmem_ros.language.variants import may_be_one
from tagmem_ros.memory import Memory
from tagmem_ros.perception.description import usual_name
from tagmem_ros.sensors import decode, topics
from tagmem_ros.settings import Frames
from tagmem_ros.store.notes import Note
from tagmem_ros.store.records import Snapshot

Check = tuple[str, bool]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("house", type=Path)
    parser.add_argument("store", type=Path)
    given, results = parser.parse_args(), defaultdict(list)
    with open_episode(given.house) as episode, Memory(given.store, readonly=True) as memory:
        noted = ((e.stamp, memory.beliefs.notes.of(id)) for id, e in memory.log.between(Snapshot))
        notes = {round(stamp - episode.start, 2): note for stamp, note in noted if note.chance}
        for what, is_right in (*_rooms(episode, notes), *_objects(given.house, notes)):
            results[what].append(is_right)
    for what, each in sorted(results.items()):
        print(f"{what}: {sum(each)} of {len(each)}")


def _rooms(episode: Episode, notes: dict[float, Note]) -> Iterator[Check]:
    for message in (each for each in episode.messages() if each.type == topics.TF):
        for *frames, (stamp, (x, y, _), _) in decode.transforms(message.data, Frames()):
            note = notes.get(round(stamp - episode.start, 2))
            if episode.places and note and note.room and frames[:2] == [Frames().map, Frames().base]:
                view = "at furniture" if note.surfaces else "in passing"
                yield f"room {view}, at {note.chance}", note.room == episode.places.room_at(x, y)


def _objects(house: Path, notes: dict[float, Note]) -> Iterator[Check]:
    shown = {
        (time, truth)
        for question in load_questions(house)
        for truth, times in zip(question.truth or (), question.frames, strict=False)
        for time in times
    }
    for note, truth in ((notes[time], truth) for time, truth in shown if time in notes):
        named = [each for each in note.votes if each.verb != "pick" and _names(each.name, truth)]
        if truth.surface in note.whole:
            yield "listed in a whole view", bool(named)
        if named:
            is_right = any(name_key(each.surface) == name_key(truth.surface) for each in named)
            yield f"name and surface, at {max(each.chance for each in named)}", is_right


def _names(name: str, truth: Truth) -> bool:
    return bool(name) and (may_be_one(name, truth.object) or usual_name(name) == usual_name(truth.object))


if __name__ == "__main__":
    main()
