import threading
from queue import Queue

import numpy as np
import pytest
from staged import Words, axis
from story import did, saw, scene

from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory, Settings
from tagmem_ros.objects.tracker import Tracker
from tagmem_ros.perception.models.runtime import unit
from tagmem_ros.perception.picture import DamagedPictureError
from tagmem_ros.store import jobs
from tagmem_ros.store.detections import PER_FACT, WHOLE, Detection, Detections, pack
from tagmem_ros.store.records import Snapshot

VECTORS = "track_vectors WHERE vector NOT NULL"


def rows(flat, table):
    return flat.memory.store.value(f"SELECT count(*) FROM {table}")


def test_without_the_models_actions_still_answer_and_the_memory_says_what_to_run(tmp_path):
    settings = Settings().updated(
        {"vision.image_model": "nobody/nothing", "vision.text_model": "nobody/nothing"}
    )
    with Memory(tmp_path, settings) as memory:
        saw(memory, 5, scene(1))
        did(memory, "place", "mug", "desk")
        assert not memory.catch_up()
        assert memory.find("mug").status == "found"
        answer = memory.find("fork")
        assert (answer.status, answer.pending) == ("not_found", 1)
        assert "tagmem models" in answer.message


def test_work_that_failed_is_done_later(flat, monkeypatch):
    def fail(*_):
        raise TagmemError("out of order")

    flat.put("mug", "desk")
    with monkeypatch.context() as broken:
        broken.setattr(flat, "extract", fail)
        flat.visit("desk")
        assert not flat.memory.catch_up()
        assert (flat.memory.indexer.problem, flat.memory.pending) == ("out of order", 1)
    assert flat.where("mug") == ("found", "desk")
    assert not flat.memory.indexer.problem


def test_a_damaged_picture_does_not_block_the_queue(flat, monkeypatch):
    look = flat.extract

    def damage_the_first(picture, *_):
        if picture.jpeg == b"120.0":
            raise DamagedPictureError
        return look(picture)

    monkeypatch.setattr(flat, "extract", damage_the_first)
    flat.put("mug", "desk")
    flat.visit("table", "desk")
    assert flat.where("mug") == ("found", "desk")


def test_no_find_waits_behind_the_indexer(flat, monkeypatch):
    flat.put("mug", "desk")
    flat.visit("desk")
    assert flat.memory.catch_up()
    looking, may_finish = threading.Event(), threading.Event()
    monkeypatch.setattr(flat, "extract", lambda *_: (looking.set(), may_finish.wait(60), [])[-1])
    flat.visit("table")
    try:
        assert looking.wait(60)
        flat.report("place", "fork", "table")
        assert flat.memory.find("fork").pending == 1
        assert flat.memory.find("mug").status == "found"
        assert not flat.memory.catch_up(timeout=0.05)
    finally:
        may_finish.set()


def test_what_stays_put_is_searched_once_however_often_it_is_seen(flat):
    flat.put("mug", "desk")
    flat.visit(*["desk"] * 40)
    assert flat.ask("mug").matches[0].stamp == flat.now
    assert (rows(flat, "detections"), rows(flat, VECTORS)) == (40, 1)


def test_what_keeps_moving_is_searched_once_too(flat):
    flat.has_depth = True
    for surface, other in [("desk", "table"), ("table", "desk")] * 3:
        flat.put("mug", surface)
        flat.visit(other, other, surface)
        assert flat.where("mug") == ("found", surface)
    assert rows(flat, VECTORS) == 1


def add_views(memory, vectors, traits=None):
    with memory.batch():
        snapshot = memory.log.append(Snapshot(stamp=1, camera="head", width=1, height=1, reason="rest"))
        Detections(memory.store).put(snapshot, [Detection(WHOLE, 0.0, each, traits) for each in vectors])
    return snapshot


def test_the_nearest_tracks_are_found_while_tracks_come_change_and_go(memory, monkeypatch):
    monkeypatch.setattr("tagmem_ros.objects.nearest.BATCH", 16)
    chance, looks = np.random.default_rng(0), {}
    for _ in range(12):
        with memory.batch():
            for track in chance.integers(1, 100, 30).tolist():
                looks[track] = unit(chance.standard_normal(64)) if chance.random() < 0.7 else None
                row = (track, None if looks[track] is None else pack(looks[track]))
                memory.store.db.execute("REPLACE INTO track_vectors VALUES (NULL, ?, 1, ?)", row)
        present = [track for track, look in looks.items() if look is not None]
        phrases = np.array([looks[track] for track in present[-2:]])
        assert set(memory.beliefs.nearest.tracks(phrases, 2)) == set(present[-2:])
        assert sorted(memory.beliefs.nearest.tracks(phrases, 10_000)) == sorted(present)


def test_stored_traits_give_nearly_the_same_logits(memory):
    chance = np.random.default_rng(0)
    traits, names = chance.standard_normal(513, np.float32), unit(chance.standard_normal((50, 513)))
    (stored,) = Detections(memory.store).of(add_views(memory, [traits], traits))
    assert stored.traits[0] == traits[0]
    assert np.abs(names @ (stored.traits - traits)).max() < 0.12


def test_a_recent_object_is_found_behind_any_number_of_older_ones_that_fit_better(flat):
    for along in (-0.3, 0, 0.3):
        flat.put("mug", "desk", along)
        flat.visit("desk")
    flat.put("mug 2", "table", fit=0.1)
    flat.visit("table")
    assert flat.memory.catch_up()
    index, mug = flat.memory.beliefs.nearest, axis("mug")[None]
    last = flat.memory.beliefs.states.get(flat.memory.log.ids(Snapshot)[-1] * PER_FACT).track
    assert index.tracks(mug, 1) != [last]
    assert index.tracks(mug, 1, since=flat.now) == [last]
    assert index.tracks(mug, 1, since=flat.now + 1) == []


def test_vectors_go_with_their_snapshots(flat):
    flat.put("mug", "desk")
    flat.visit("desk", "desk")
    for left in (1, 0):
        snapshot = flat.ask("mug").matches[0].image_id
        with flat.memory.batch():
            flat.memory.log.remove(snapshot)
            flat.memory.beliefs.revisit(snapshot, flat.memory.beliefs.entries.get([snapshot])[0].stamp)
        assert (rows(flat, "detections"), rows(flat, VECTORS)) == (left, left)
    assert flat.where("mug") == ("not_found",)


def test_reindex_looks_at_no_picture_again(flat, monkeypatch):
    flat.put("mug", "desk")
    flat.visit("desk", "table")
    before = flat.ask("mug")
    monkeypatch.setattr(flat, "extract", None)
    flat.memory.reindex()
    assert flat.ask("mug") == before


@pytest.mark.parametrize(("fingerprint", "looks"), [("words objects", 0), ("words frames", 2)])
def test_only_other_models_look_at_everything_again(flat, monkeypatch, fingerprint, looks):
    flat.put("mug", "desk")
    flat.visit("desk", "table")
    assert flat.memory.catch_up()
    flat.memory.close()
    look, looked = flat.extract, []
    monkeypatch.setattr(flat, "extract", lambda *arguments: looked.append(1) or look(*arguments))
    monkeypatch.setattr(flat, "fingerprint", fingerprint)
    with Memory(flat.memory.store.folder) as again:
        assert again.catch_up()
        assert (len(looked), again.find("mug").matches[0].surface) == (looks, "desk")


def test_a_reader_searches_beside_the_writer(flat):
    flat.put("mug", "desk")
    flat.visit("desk")
    assert flat.memory.catch_up()
    with Memory(flat.memory.store.folder, readonly=True) as reader:
        assert reader.find("mug").matches[0].surface == "desk"


@pytest.mark.parametrize(
    ("clock", "order"), [(None, [b"120.0", b"140.0"]), (lambda: 150.0, [b"140.0", b"120.0"])]
)
def test_only_a_live_robot_indexes_out_of_order(flat, monkeypatch, clock, order):
    flat.memory.close()
    flat.memory, flat.unindexed, seen = Memory(flat.memory.folder, clock=clock), [], Queue()
    monkeypatch.setattr(flat, "extract", lambda picture, *_: seen.put(picture.jpeg) or [])
    flat.visit("table", "desk")
    with flat.memory.batch():
        for priority, snapshot_id in enumerate(flat.unindexed):
            jobs.Jobs(flat.memory.store, jobs.INDEX).add(snapshot_id, priority)
    assert [seen.get(timeout=60) for _ in order] == order


def test_reading_a_new_name_holds_no_lock_over_a_model_or_the_old_pictures(flat, monkeypatch):
    for surface, other in [("table", "counter"), ("counter", "desk"), ("desk", "table")]:
        flat.put("keys", surface)
        flat.visit(surface, other)
    memory, derived, locked = flat.memory, [], []
    assert memory.catch_up()
    memory.indexer.close()
    for name in ("keys", "sprocket"):
        flat.report("see", name, "desk")
    monkeypatch.setattr(Tracker, "look", lambda *arguments: derived.append(arguments))
    monkeypatch.setattr(
        Words, "phrase", lambda text: locked.append(memory.store.db.in_transaction) or axis(text)
    )
    while memory.indexer.read_name():
        pass
    assert rows(flat, "name_vectors") == 2
    assert locked
    assert not any(locked)
    assert not derived
