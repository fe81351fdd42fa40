import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from fleets import level, settings_for, where
from format_1.make import HERE
from story import did, heard, moved, saw, scene

from bag_tools.speed.agreement import beliefs_of
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory


def test_an_empty_store_becomes_the_exported_one(flat, tmp_path):
    flat.has_depth = True
    flat.put("mug", "table"), flat.put("book", "desk")
    flat.say("Put the book on the counter.")
    flat.carry("book", "counter")
    flat.visit("table")
    flat.report("pick", "pen", "desk", id="once")
    flat.memory.retract(flat.report("place", "hat", "desk"))
    assert flat.memory.catch_up(60)
    count = flat.memory.archive.export(tmp_path / "out")
    with Memory(tmp_path / "new") as new:
        assert new.merge(tmp_path / "out") == (count, 0, 0)
        assert new.indexer.pending() == 0
        assert new.catch_up(60)
        for query in ("mug", "book", "pen", "hat"):
            assert new.find(query) == flat.ask(query)
        assert new.progress() == flat.memory.progress()
        assert new.merge(tmp_path / "out").added == 0
        assert did(new, "pick", "pen", id="once") == did(flat.memory, "pick", "pen", id="once")
        assert did(new, "see", "cap") == did(flat.memory, "see", "cap")


def test_thinned_snapshots_travel_with_what_they_showed(flat, fleet, tmp_path):
    def kept(memory):
        found = memory.search("mug", omit_images=True).matches + memory.find("book", omit_images=True).matches
        status = memory.status()
        return (
            [(m.surface, m.stamp, round(m.confidence, 3)) for m in found],
            status["snapshots"],
            status["pending"],
        )

    flat.put("mug", "desk"), flat.put("book", "desk", along=0.4)
    flat.visit("desk", "desk")
    flat.take("mug")
    flat.visit(*["desk"] * 5, "table")
    assert flat.memory.catch_up(60)
    flat.memory.archive.export(tmp_path / "whole")
    flat.memory.close()
    a = flat.memory = fleet.join("a", store="db", vision__enabled=True, snapshots__max_count=2)
    flat.visit("table")
    assert a.catch_up(60)
    with a.batch():
        a.recorder.quota.is_due = True  # as a real camera's next snapshot would
    assert a.find("mug").status != "found"
    a.archive.export(tmp_path / "thin")
    restored, merged, early = (
        fleet.enter_context(Memory(tmp_path / store, settings_for(name, vision__enabled=True)))
        for store, name in (("restored", ""), ("merged", "m"), ("early", "e"))
    )
    early.merge(tmp_path / "whole")
    pictures = early.status()["snapshots"]
    level(a, b := fleet.join("b", vision__enabled=True))
    for each in (restored, merged, early):
        each.merge(tmp_path / "thin")
    for each in (restored, merged, b):
        assert each.catch_up(60) and kept(each) == kept(a)
    assert early.status()["snapshots"] >= pictures > a.status()["snapshots"] == 2


def test_an_export_of_version_2_is_restored_under_its_name(tmp_path):
    with Memory(tmp_path / "a", settings_for("")) as a:
        did(a, "place", "diary", "desk")
        a.archive.export(out := tmp_path / "out")
        id = a.status()["robot"]
    (out / "facts.jsonl").write_text((out / "facts.jsonl").read_text().replace(id, "ward_a"))
    (out / "store.json").write_text(json.dumps({"version": 2, "robot": "ward_a", "last_id": 1}))
    with Memory(tmp_path / "new", settings_for("")) as new:
        assert (new.merge(out).added, new.status()["robot"]) == (1, "ward_a")
        new.forget(object="diary")
    with Memory(tmp_path / "new", settings_for("ward_b")) as new:
        assert new.merge(out).added == 0


def test_two_stores_merge_with_no_server(tmp_path, tagmem):
    with Memory(tmp_path / "a", settings_for("a")) as a, Memory(tmp_path / "b", settings_for("b")) as b:
        did(a, "place", "cup", "sink", stamp=10)
        heard(a, "Cups belong on the shelf.")
        saw(a, 11, scene(1))
        a.flush()
        wrong = did(b, "place", "hat", "bed", stamp=10)
        moved(b, "cup", "sink", "desk", room="")
        a.archive.export(tmp_path / "a1"), b.archive.export(tmp_path / "b1")
        assert (a.merge(tmp_path / "b1").added, b.merge(tmp_path / "a1").added) == (3, 3)
        assert list(beliefs_of(a)) == list(beliefs_of(b))
        assert where(a, "all cups") == [("", "desk", "b")]
        b.retract(wrong)
        b.archive.export(tmp_path / "b2")
        assert a.merge(tmp_path / "b2") == (0, 5, 0)
        assert a.find("hat").status == "not_found"
    status, out, _ = tagmem(
        "import", tmp_path / "a1", tmp_path / "b2", tmp_path / "b1", "--db", tmp_path / "c"
    )
    assert (status, out) == (0, "Added 6 facts; 6 were known already, and 0 were skipped.\n")


@pytest.fixture
def export(memory, tmp_path):
    moved(memory, "cup", "desk", "sink")
    saw(memory, 21, scene(1))
    memory.flush()
    memory.archive.export(tmp_path / "out")
    return tmp_path / "out"


@pytest.fixture
def new(tmp_path, plain_settings):
    with Memory(tmp_path / "new", plain_settings) as opened:
        yield opened


def test_an_export_of_the_first_release_is_read(export, new):
    rows = map(json.loads, (export / "facts.jsonl").read_text().splitlines())
    old = [{key: row[key] for key in ("id", "kind", "fact", "image") if key in row} for row in rows]
    (export / "facts.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, old)))
    (export / "store.json").unlink()
    assert new.merge(export).added == len(old)
    assert new.find("cup").matches[0].image


def test_a_store_of_format_1_is_exported_under_one_name_and_may_join(fleet, tmp_path, tagmem):
    (tmp_path / "old").mkdir()
    with closing(sqlite3.connect(tmp_path / "old" / "memory.db", isolation_level=None)) as db:
        db.executescript((HERE / "store.sql").read_text())
    for name in ("first", "second"):
        tagmem("export", tmp_path / name, "--db", tmp_path / "old")
    with Memory(tmp_path / "new", settings_for("new")) as new:
        assert [bool(new.merge(tmp_path / name).added) for name in ("first", "second")] == [True, False]
    old, desk = fleet.join("old"), fleet.join("desk")
    level(old, desk)
    assert old.catch_up(60) and desk.catch_up(60)
    assert list(beliefs_of(desk)) == list(beliefs_of(old))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda out: shutil.rmtree(out / "images"), "No such file"),
        (lambda out: (out / "store.json").unlink(), "has no store.json"),
        (lambda out: (out / "store.json").write_text('{"version": 9}'), "newer tagmem"),
        (lambda out: (out / "facts.jsonl").unlink(), "has no facts.jsonl"),
        (lambda out: (out / "facts.jsonl").write_bytes((out / "facts.jsonl").read_bytes()[:-9]), "line 4"),
    ],
)
def test_a_damaged_export_changes_nothing(export, new, damage, cause):
    before = new.status()
    damage(export)
    with pytest.raises(TagmemError, match=cause):
        new.merge(export)
    assert new.status() | {"bytes": 0} == before | {"bytes": 0}


def test_a_garbled_fact_is_counted_and_named(export, new, caplog):
    file = export / "facts.jsonl"
    file.write_text(file.read_text().replace('"verb": "pick"', '"verb": []'))
    assert new.merge(export) == (3, 0, 1)
    assert "fact 1: verb" in caplog.text


def test_a_clone_that_went_its_own_way_is_refused(export, new, memory, tmp_path):
    new.merge(export)
    did(new, "place", "hat", "bed"), did(memory, "place", "pen", "bed")
    new.archive.export(tmp_path / "clone")
    with pytest.raises(TagmemError, match="a clone"):
        memory.merge(tmp_path / "clone")
