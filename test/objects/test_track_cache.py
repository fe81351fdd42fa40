"""What was kept from an earlier find changes no answer."""

import random

from staged import FLAT
from story import did, moved, saw, scene

from tagmem_ros.memory import Memory

THINGS, SURFACES = ["mug", "fork", "tray"], ["desk", "table", "counter", "tray"]


def test_a_reader_that_keeps_asking_answers_as_a_new_one(memory, plain_settings):
    chance, entries = random.Random(0), []
    memory.set_places(FLAT)
    with Memory(memory.folder, plain_settings, readonly=True) as reader:
        for step in range(1, 60):
            stamp = 10_000 + 200 * chance.choice([step, step, step, chance.randrange(step)])
            verb = chance.choice(["pick", "place", "place", "see", "miss"])
            entries.append(did(memory, verb, chance.choice(THINGS), chance.choice(SURFACES), stamp=stamp))
            if step % 13 == 0:
                memory.retract(entries.pop(chance.randrange(len(entries))))
            if step % 29 == 0:
                memory.name(f"bench {step}", surface=memory.places().surfaces[0].name)
            kept = [each.find(thing) for thing in THINGS for each in (memory, reader)]
            memory.beliefs.tracks.drop()
            assert kept == [answer for thing in THINGS for answer in [memory.find(thing)] * 2]


def test_a_picture_that_follows_a_placing_is_its_evidence(memory):
    did(memory, "place", "mug", "desk", stamp=100)
    assert not memory.find("mug").matches[0].image
    saw(memory, 101, scene(1))
    memory.flush()
    assert memory.find("mug").matches[0].image


def test_after_a_move_a_find_reads_only_what_is_new(memory, monkeypatch):
    for number in range(10):
        moved(memory, "mug", f"shelf {number}", f"shelf {number + 1}")
    memory.find("mug")
    moved(memory, "mug", "shelf 10", "sink")
    states, read = memory.beliefs.states, []
    visits = states.visits
    monkeypatch.setattr(states, "visits", lambda *asked: read.extend(visits(*asked)) or visits(*asked))
    answer = memory.find("mug")
    assert len(read) == 2
    memory.beliefs.drop()
    assert memory.find("mug") == answer


def test_a_find_reads_no_history_twice_while_other_things_move(memory):
    for number in range(10):
        moved(memory, "mug", f"shelf {number}", f"shelf {number + 1}")
    memory.find("mug")
    moved(memory, "fork", "desk", "sink", stamp=memory.now() + 600)
    did(memory, "see", "pen", "desk", stamp=memory.now() - 60)
    statements = []
    memory.store.db.set_trace_callback(statements.append)
    assert memory.find("mug").matches[0].surface == "shelf 10"
    assert statements and not any("is_visit AND" in each for each in statements)
