"""Writes store.sql and answers.json. It runs on the last release of format 1, not on this code:

cd THAT_CHECKOUT && PYTHONPATH=.:test python THIS_FILE
"""

import json
import sqlite3
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from staged import Flat, Words, axis

from tagmem_ros.memory import Action, Memory, Rule, Task

HERE = Path(__file__).parent
SEEN = ["mug", "book", "look of white mug", "look of white book", "white object"]
QUERIES = [
    *("mug", "Put the mug back", "apple", "the pen", "book", "fork", "vase", "umbrella"),
    *("a7", "Where does the fork belong?", "Where was the apple at first?"),
]


def live(flat):
    memory = flat.memory
    flat.put("mug", "table", along=0.3)
    flat.put("book", "desk", along=-0.3)
    flat.carry("mug", "counter")
    instance = flat.ask("mug").matches[0].instance
    flat.take("mug")
    steps = [
        {"verb": "pick", "instance": instance, "surface": "counter"},
        {"verb": "place", "instance": instance, "surface": "desk"},
        {"verb": "see", "object": "bowl", "surface": "counter"},
        {"verb": "pick", "object": "apple", "surface": "table"},
        {"verb": "place", "object": "apple", "surface": "bowl"},
        {"verb": "pick", "object": "bowl", "surface": "counter"},
        {"verb": "place", "object": "bowl", "surface": "table"},
        {"verb": "place", "object": "pen", "instance": "a7", "position": (20, 0.4, 0.75)},
        {"verb": "see", "object": "vase", "surface": "counter", "source": "model"},
        {"verb": "instruct", "text": "Press the button three times"},
        {"verb": "press", "object": "button"},
        {"text": "Picked up the fork from the counter"},
    ]
    for fields in steps:
        flat.now += 100
        memory.record(Action(stamp=flat.now, **fields))
    memory.declare(
        rules=[Rule(object="fork", surface="table", room="kitchen")],
        tasks=[Task(verb="place", object="fork", target="table")],
    )
    flat.put("mug", "desk", along=0.1)
    flat.visit("desk")
    return instance


def answers(memory, queries):
    found = {}
    for query in queries:
        answer = memory.find(query)
        found[query] = [answer.status] + [
            [m.object, *m.place, m.held, m.source, m.instance if m.source == "action" else ""]
            for m in answer.matches
        ]
    recalled = memory.recall(max_texts=100, max_images=60)
    return {
        "found": found,
        "entries": [[entry.id, entry.text] for entry in recalled.entries],
        "pictures": [[picture.entry.id, picture.jpeg.decode()] for picture in recalled.images],
        "tasks": [[task.id, task.verb, task.remaining] for task in memory.progress().tasks],
    }


def main():
    with (
        TemporaryDirectory() as folder,
        patch("tagmem_ros.vision.local_models.encoder", lambda *_: Words),
        patch("tagmem_ros.models.lexicon.Lexicon.meant", lambda *_: []),
        Memory(folder) as memory,
        patch("tagmem_ros.vision.indexer.Indexer._eye", flat := Flat(memory)),
    ):
        instance = live(flat)
        assert memory.catch_up()
        known = answers(memory, [*QUERIES, instance]) | {
            "axes": {word: int(axis(word).argmax()) for word in SEEN}
        }
        db = sqlite3.connect(Path(folder, "memory.db"))
        marks = [
            f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("application_id", "user_version", "journal_mode")
        ]
        (HERE / "store.sql").write_text("\n".join([*marks, *db.iterdump(), ""]))
    (HERE / "answers.json").write_text(json.dumps(known) + "\n")


if __name__ == "__main__":
    main()
