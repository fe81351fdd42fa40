import threading

import pytest
from story import did, heard, moved

from tagmem_ros.memory import Memory


def told(watch):
    return [(each.change, each.object, "held" if each.held else each.surface) for each in watch.wait(0)]


def seen(flat, watch):
    assert flat.memory.catch_up(timeout=60)
    return told(watch)


def test_each_reported_change_is_told_once_and_in_order(memory):
    did(memory, "see", "book", "shelf")
    watch = memory.changes()
    did(memory, "see", "book", "shelf")
    did(memory, "see", "keys", "table")
    assert told(watch) == [("appeared", "keys", "table")]
    did(memory, "see", "keys", "table")
    did(memory, "pick", "keys", "table", status="failed")
    assert told(watch) == []
    moved(memory, "keys", "table", "desk")
    did(memory, "miss", "keys", "desk")
    did(memory, "see", "keys", "desk")
    did(memory, "give", "book")
    assert told(watch) == [
        ("moved", "keys", "held"),
        ("moved", "keys", "desk"),
        ("gone", "keys", "desk"),
        ("appeared", "keys", "desk"),
        ("gone", "book", "shelf"),
    ]


def test_what_is_in_a_container_moves_with_it(memory):
    did(memory, "see", "bowl", "table", "kitchen")
    did(memory, "place", "apple", "bowl", "kitchen")
    watch = memory.changes()
    moved(memory, "bowl", "table", "shelf")
    assert {("moved", "apple", "shelf"), ("moved", "bowl", "shelf")} <= set(told(watch))


@pytest.mark.parametrize(
    ("question", "things"),
    [
        ("What is new in the kitchen?", {"pen"}),
        ("What has gone from the kitchen?", {"mug", "fork"}),
        ("What is missing in the kitchen?", {"mug", "fork"}),
        ("Is anything gone?", {"fork"}),
        ("What has changed in the kitchen?", {"pen", "mug", "fork", "book"}),
    ],
)
def test_what_came_and_what_went_are_asked_for_apart(memory, question, things):
    for thing in ("mug", "fork", "book"):
        did(memory, "see", thing, "table", "kitchen", stamp=100)
    did(memory, "see", "pen", "desk", "office", stamp=100)
    did(memory, "pick", "pen", "desk", "office", stamp=1000)
    did(memory, "place", "pen", "table", "kitchen")
    did(memory, "pick", "mug", "table", "kitchen")
    did(memory, "place", "mug", "desk", "office")
    did(memory, "miss", "fork", "table", "kitchen")
    moved(memory, "book", "table", "shelf")
    assert {match.object for match in memory.find(question).matches} == things


def test_a_correction_is_a_move(memory):
    watch = memory.changes()
    heard(memory, "I left the keys on the table")
    assert told(watch) == [("appeared", "keys", "table")]
    heard(memory, "No, sorry, on the shelf")
    assert told(watch) == [("moved", "keys", "shelf")]


def test_late_facts_a_reindex_a_new_name_and_a_restart_repeat_nothing(memory, plain_settings):
    watch = memory.changes()
    did(memory, "see", "mug", "desk", "office", stamp=100)
    moved(memory, "mug", "desk", "shelf", "office")
    assert len(told(watch)) == 3
    did(memory, "see", "mug", "desk", "office", stamp=50)
    memory.reindex()
    memory.name("rack", surface="shelf")
    did(memory, "see", "mug", "rack", "office")
    assert told(watch) == []
    memory.close()
    with Memory(memory.folder, plain_settings) as again:
        watch = again.changes()
        did(again, "see", "mug", "rack", "office")
        assert told(watch) == []


def test_what_is_forgotten_retracted_or_paused_is_never_told(memory):
    did(memory, "see", "mug", "desk")
    did(memory, "", text="I moved the pen and the diary to the shelf")
    watch = memory.changes()
    did(memory, "see", "pills", "desk")
    memory.retract(did(memory, "place", "mug", "sofa"))
    for name in ("pills", "diary"):
        memory.forget(object=name)
    memory.pause()
    heard(memory, "I left the keys on the table")
    assert told(watch) == []


def test_a_reader_beside_the_writer_waits_for_a_change(memory, plain_settings):
    with Memory(memory.folder, plain_settings, readonly=True) as reader:
        watch = reader.changes()
        assert watch.wait(0.01) == []
        threading.Timer(0.05, did, (memory, "see", "keys", "table")).start()
        change = next(iter(watch))
        assert (change.instance, change.confidence) == (
            (match := reader.find("keys").matches[0]).instance,
            match.confidence,
        )


def test_what_is_only_seen_appears_goes_and_turns_up_elsewhere(flat):
    flat.put("book", "table", 0.3)
    flat.visit("table", "desk")
    assert flat.memory.catch_up(timeout=60)
    watch = flat.memory.changes()
    flat.put("mug", "table")
    flat.visit("table", "table")
    assert seen(flat, watch) == [("appeared", "mug", "table")]
    flat.visit("table", "desk", "table")
    assert seen(flat, watch) == []
    flat.take("mug")
    flat.visit(*["table"] * 4, after=200)
    assert seen(flat, watch) == [("gone", "mug", "table")]
    flat.put("mug", "desk")
    flat.visit("desk", "desk")
    assert seen(flat, watch) == [("moved", "mug", "desk")]


def test_pictures_that_are_indexed_late_and_backwards_tell_of_a_thing_once(flat):
    flat.put("mug", "table")
    flat.unindexed = []
    flat.visit(*["table"] * 4)
    watch, changes = flat.memory.changes(), []
    for snapshot in reversed(flat.unindexed):
        flat.index(snapshot)
        changes += seen(flat, watch)
    assert changes == [("appeared", "mug", "table")]


def test_a_move_by_a_gripper_that_names_nothing_is_told_once_its_pictures_are_indexed(flat):
    flat.put("mug", "table")
    flat.visit("table", "desk")
    assert flat.memory.catch_up(timeout=60)
    watch, flat.unindexed = flat.memory.changes(), []
    flat.carry("mug", "desk", reported_as="")
    changes = told(watch)
    for snapshot in flat.unindexed:
        flat.index(snapshot)
        changes += seen(flat, watch)
    assert changes[-1] == ("moved", "mug", "desk")
    assert len(changes) == len(set(changes))
