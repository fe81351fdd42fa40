"""Full and read-only disks, garbled files and facts, long reads, and writes that are rolled back."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from story import did, moved, saw, scene, surfaces

from bag_tools import messages
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory, Rule
from tagmem_ros.sensors import topics
from tagmem_ros.store import database as store
from tagmem_ros.store.database import APPLICATION_ID, FILE_NAME
from tagmem_ros.store.places import Places, Room
from tagmem_ros.store.records import Action, Chunk, Snapshot

# Prints what it finds in each store, on a thread of its own. Limits hold for a whole process.
FINDER = """
import resource, sys
from concurrent.futures import ThreadPoolExecutor
from tagmem_ros.memory import Action, Memory, Settings
settings = Settings().updated({"vision.enabled": False})
def show(memory):
    [match] = ThreadPoolExecutor().submit(memory.find, "mug").result().matches
    print(match.surface, bool(match.image))
def limit(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
"""


def run(script, *folders):
    """Without root's right to write anywhere."""
    plain_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*plain_user, sys.executable, "-c", FINDER + script, *map(str, folders)]
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | paths)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def fill(memory):
    memory.set_places(Places(rooms=[Room(name="kitchen")]))
    memory.declare(rules=[Rule(object="mug", room="kitchen")])
    saw(memory, memory.log.newest() + 15, scene(1))
    moved(memory, "mug", "desk", "sink", stamp=memory.log.newest() + 1)
    did(memory, "place", "pen", "shelf")


@pytest.fixture
def folder(tmp_path, plain_settings):
    with Memory(tmp_path / "closed", plain_settings) as memory:
        fill(memory)
    return memory.folder


def as_format_1(source, folder):
    folder.mkdir()
    with closing(sqlite3.connect(folder / FILE_NAME, isolation_level=None)) as db:
        db.executescript(store.MIGRATIONS[0].read_text())
        db.executescript(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 1")
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("ATTACH ? AS new", (str(source / FILE_NAME),))
        db.execute("INSERT INTO facts SELECT id, kind, stamp, key, body FROM new.facts")
        db.execute("INSERT INTO images SELECT * FROM new.images")
    return folder


def as_killed(source, folder, *left_out):
    """With the mug on the table, which only its journal knows."""
    with closing(sqlite3.connect(source / FILE_NAME, isolation_level=None)) as db:
        db.execute("UPDATE facts SET body = replace(body, 'sink', 'table')")
        db.execute("DELETE FROM meta WHERE key = 'beliefs_version'")
        return shutil.copytree(source, folder, ignore=shutil.ignore_patterns(*left_out))


def test_a_store_on_read_only_media_is_read(folder, memory, tmp_path):
    fill(memory)
    old = as_format_1(folder, tmp_path / "old")
    stores = [
        folder,
        shutil.copytree(old, tmp_path / "format 1"),
        shutil.copytree(memory.folder, tmp_path / "killed"),
        shutil.copytree(memory.folder, tmp_path / "no index", ignore=shutil.ignore_patterns("*-shm")),
        as_killed(old, tmp_path / "killed format 1", "*-shm"),
    ]
    paths = [path for each in stores for path in (each, *each.iterdir())]
    for path in paths:
        path.chmod(0o500)
    script = "for db in sys.argv[1:]:\n with Memory(db, settings, readonly=True) as m: show(m); m.status()"
    assert run(script, *stores) == [*["sink True"] * 4, "table True"]
    assert {path for each in stores for path in (each, *each.iterdir())} == set(paths)
    for path in paths:
        path.chmod(0o700)


def test_a_closed_store_opens_on_a_full_disk_and_is_written_once_there_is_room(folder, plain_settings):
    script = """
room = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
limit(0)
for readonly in (True, False):
    with Memory(sys.argv[1], settings, readonly=readonly) as memory:
        show(memory)
with Memory(sys.argv[1], settings) as memory:
    action = Action(verb="place", object="pen", surface="desk", stamp=memory.now() + 5)
    try:
        memory.record(action)
    except Exception as error:
        print(str(error)[:12], memory.health().store_problem == str(error))
    limit(room)
    memory.record(action)
    print(repr(memory.health().store_problem))
"""
    assert run(script, folder) == ["sink True", "sink True", "cannot write True", "''"]
    with Memory(folder, plain_settings) as memory:
        assert surfaces(memory, "pen") == ["desk"]


def test_the_backup_of_a_format_1_store_has_its_pictures(folder, tmp_path, tagmem, plain_settings):
    assert tagmem("backup", tmp_path / "copy", "--db", as_format_1(folder, tmp_path / "old"))[0] == 0
    with Memory(tmp_path / "copy", plain_settings) as memory:
        assert memory.find("mug").matches[0].image.startswith(b"\xff\xd8")


@pytest.mark.parametrize("size", [0, 1])
def test_an_emptied_file_is_no_new_store_and_its_journal_is_kept(folder, tagmem, plain_settings, size):
    os.truncate(folder / FILE_NAME, size)
    (journal := folder / f"{FILE_NAME}-wal").write_bytes(b"the last hour")
    for command in ("reindex", "status"):
        status, _, error = tagmem(command, "--db", folder)
        assert (status, "memory.db is empty; restore" in error) == (2, True)
    with pytest.raises(TagmemError, match="is empty"):
        Memory(folder, plain_settings)
    assert ((folder / FILE_NAME).stat().st_size, journal.read_bytes()) == (size, b"the last hour")


@pytest.mark.parametrize("body", ["'{\"stamp\": 1'", "CAST(x'7bff22' AS TEXT)", '\'{"stamp": "soon"}\''])
@pytest.mark.parametrize("which", ["body LIKE '%pen%'", *(f"kind = '{k}'" for k in ("snapshot", "places"))])
def test_a_garbled_fact_is_named_and_the_rest_goes_on(folder, tagmem, tmp_path, caplog, which, body):
    with closing(sqlite3.connect(folder / FILE_NAME, isolation_level=None)) as db:
        [(garbled,)] = db.execute(f"UPDATE facts SET body = {body} WHERE {which} RETURNING id").fetchall()

    def told(*command):
        status, out, error = tagmem(*command, "--db", folder, "--json")
        assert status == 0, error
        return json.loads(out)

    told("find", "pen"), told("recall", "pen mug")
    assert told("export", tmp_path / "out") == {"facts": 7}
    assert told("reindex")["garbled"] == [garbled]
    assert f"fact {garbled} is garbled" in caplog.text
    assert told("find", "mug")["matches"][0]["surface"] == "sink"
    if "places" not in which:
        told("forget", "--since", 1)
        assert "garbled" not in told("reindex")


def test_a_fact_of_no_known_kind_or_time_is_named(memory):
    first, second = did(memory, "press", "bell"), did(memory, "press", "bell")
    memory.store.db.execute("UPDATE facts SET kind = 'acti0n' WHERE id = ?", (first,))
    memory.store.db.execute("UPDATE facts SET stamp = 'x' WHERE id = ?", (second,))
    memory.reindex()
    assert memory.health().garbled == [first, second]


def test_recording_goes_on_while_a_forget_waits_for_a_paused_read(memory, plain_settings, monkeypatch):
    def is_on_disk():
        return any(b"diary" in path.read_bytes() for path in memory.folder.glob("*-wal"))

    did(memory, "place", "diary", "desk")
    with Memory(memory.folder, plain_settings, readonly=True) as export, ThreadPoolExecutor() as pool:
        with export.archive.reading():
            export.status()
            monkeypatch.setattr(store, "SCRUB_PATIENCE", 0)
            with pytest.raises(TagmemError, match="it is forgotten, but"):
                memory.forget(object="diary")
            monkeypatch.setattr(store, "SCRUB_PATIENCE", 90)
            forgetting = pool.submit(memory.forget, object="mug")
            for number in range(20):
                did(memory, "place", "pen", f"shelf {number}")
            assert (forgetting.done(), is_on_disk(), surfaces(memory, "diary")) == (False, True, [])
        assert (forgetting.result().entries, is_on_disk()) == (0, False)


def test_a_scrub_that_was_put_off_is_done_by_a_later_sync(memory, plain_settings):
    journal = memory.folder / f"{FILE_NAME}-wal"
    did(memory, "place", "diary", "desk")
    with Memory(memory.folder, plain_settings, readonly=True) as export, export.archive.reading():
        export.status()
        with memory.batch():
            memory.forget(object="diary")
    assert b"diary" in journal.read_bytes()
    memory.sync()
    assert b"diary" not in journal.read_bytes()


def test_what_was_rolled_back_leaves_no_trace_and_can_be_sent_again(memory, tmp_path, plain_settings):
    def send(memory):
        saw(memory, 100, scene(1))
        for stamp, action in enumerate([Action(verb="press"), Action(verb="instruct", text="hello")], 101):
            event = messages.action_event(messages.nanoseconds(stamp), action)
            memory.receive("/tagmem/actions", topics.ACTION, event)

    def facts(memory):
        memory.flush()
        return [memory.archive.facts(kind, 0, 1000) for kind in (Action, Snapshot, Chunk)]

    with Memory(tmp_path / "in peace", plain_settings) as undisturbed:
        send(undisturbed)
        expected = facts(undisturbed)
    with suppress(KeyError), memory.batch():
        memory.set_places(Places(rooms=[Room(name="attic")]))
        saw(memory, 95, scene(2))
        send(memory)
        memory.beliefs.revisit(1, 7.0)
        raise KeyError
    assert (memory.places().rooms, list(memory.beliefs.backlog.drain())) == ((), [])
    send(memory)
    assert (facts(memory), list(map(len, expected))) == (expected, [2, 1, 1])
