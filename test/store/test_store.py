import sqlite3
import stat
from contextlib import closing

import pytest
from story import did, moved, saw, scene, surfaces

from tagmem_ros.memory import Memory
from tagmem_ros.store import database as store
from tagmem_ros.store.database import FILE_NAME, StoreError


@pytest.fixture
def file(tmp_path, plain_settings):
    with Memory(tmp_path / "db", plain_settings) as memory:
        for second in range(1, 20, 5):
            saw(memory, second, scene(second))
        moved(memory, "mug", "desk", "sink")
    return tmp_path / "db" / FILE_NAME


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


def run_sql(file, sql):
    with closing(sqlite3.connect(file)) as db:
        db.execute(sql)


def test_a_second_writer_is_refused_and_a_reader_is_not(memory, plain_settings):
    did(memory, "place", "mug", "desk")
    with pytest.raises(StoreError, match="another process is writing"):
        Memory(memory.store.folder, plain_settings)
    with Memory(memory.store.folder, plain_settings, readonly=True) as reader:
        assert surfaces(reader, "mug") == ["desk"]


def test_the_store_is_private_to_its_user(memory):
    did(memory, "place", "mug", "desk")
    paths = [memory.store.folder, *memory.store.folder.iterdir()]
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in paths} == {0}


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda file: run_sql(file, "PRAGMA user_version = 99"), "newer tagmem"),
        (lambda file: run_sql(file, "PRAGMA application_id = 7"), "not a tagmem store"),
        (lambda file: file.write_bytes(b"rubbish" * 999), "not a database"),
        (lambda file: file.write_bytes(file.read_bytes()[:300_000]), "malformed"),
        (
            lambda file: file.write_bytes(
                (whole := file.read_bytes())[:300_000] + bytes(9000) + whole[309_000:]
            ),
            "damaged|malformed",
        ),
    ],
)
def test_a_newer_or_damaged_store_is_refused_untouched(file, plain_settings, harm, cause):
    harm(file)
    before = contents(file.parent)
    with pytest.raises(StoreError, match=cause):
        Memory(file.parent, plain_settings)
    assert contents(file.parent) == before


def test_a_migration_is_applied_whole_or_not_at_all(file, plain_settings, tmp_path, monkeypatch):
    script = tmp_path / "next.sql"
    monkeypatch.setattr(store, "MIGRATIONS", [*store.MIGRATIONS, script])
    script.write_text("CREATE TABLE added (x);\nNOT SQL;\n")
    with pytest.raises(StoreError):
        Memory(file.parent, plain_settings)
    script.write_text("CREATE TABLE added (x);\n")
    with Memory(file.parent, plain_settings) as memory:
        assert memory.store.value("PRAGMA user_version") == len(store.MIGRATIONS)
        assert surfaces(memory, "mug") == ["sink"]
