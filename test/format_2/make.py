"""Writes store.sql and answers.json. It runs on the last release of format 2, not on this code:

cd THAT_CHECKOUT && PYTHONPATH=.:test python THIS_FILE
"""

import json
import sqlite3
from pathlib import Path
from tempfile import TemporaryDirectory

from format_1 import make as first
from staged import axis, staged

HERE = Path(__file__).parent
SEEN = [*first.SEEN, "camera", "look of white camera"]


def answers(memory, queries):
    """With the instances of what was only seen, which format 1 did not have."""
    instances = {query: [match.instance for match in memory.find(query).matches] for query in queries}
    return first.answers(memory, queries) | {"instances": instances}


def main():
    with TemporaryDirectory() as folder, staged(Path(folder)) as flat:
        flat.put("camera", "desk", along=0.4)
        held = [first.live(flat), flat.ask("book").matches[0].instance]
        flat.memory.name("Ann's camera", instance=flat.ask("camera").matches[0].instance)
        flat.memory.name("worktop", surface="counter")
        assert flat.memory.catch_up()
        known = answers(flat.memory, [*first.QUERIES, "Ann's camera", *held])
        known["axes"] = {word: int(axis(word).argmax()) for word in SEEN}
        db = sqlite3.connect(Path(folder, "memory.db"), isolation_level=None)
        db.execute("DELETE FROM name_vectors")  # they are on this run's axes, and are made again
        names = ("application_id", "user_version", "journal_mode")
        marks = [f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};" for name in names]
        (HERE / "store.sql").write_text("\n".join([*marks, *db.iterdump(), ""]))
    (HERE / "answers.json").write_text(json.dumps(known) + "\n")


if __name__ == "__main__":
    main()
