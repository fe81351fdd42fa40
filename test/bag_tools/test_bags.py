import shutil
import sqlite3
import tempfile
from contextlib import closing
from types import SimpleNamespace

import pytest
import zstandard
from mcap.writer import Writer
from recorded import CAMERA, T0, act, actions, drive, frames, ingest, snapshots, views, write

from bag_tools import storage
from bag_tools.bags import Bag
from bag_tools.episode import open_episode
from bag_tools.messages import TYPES, nanoseconds
from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors import topics
from tagmem_ros.settings import Topics


def db3(folder, rows):
    return next(write(folder, rows, "sqlite3").glob("*.db3"))


def test_a_db3_that_is_cut_short_is_read_up_to_there(memory, tmp_path, caplog):
    file = db3(tmp_path / "bag", frames(seconds=30))
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 8 // 10])
    found = views(ingest(memory, file))
    assert found == list(range(len(found)))
    assert 6 <= len(found) < 10
    assert "cut short" in caplog.text


def test_the_journal_of_a_killed_recorder_is_read_and_left_as_it_is(memory, tmp_path):
    file, left = db3(tmp_path / "bag", frames()), tmp_path / "killed #1"
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        late = db.execute("DELETE FROM messages WHERE id > 3 RETURNING *").fetchall()
        db.execute("PRAGMA journal_mode = WAL")
        db.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", late)
        shutil.copytree(file.parent, left, ignore=shutil.ignore_patterns("*.yaml", "*-shm"))
    before = {each.name: each.read_bytes() for each in left.iterdir()}
    assert views(ingest(memory, left)) == [0, 1, 2, 3]
    assert {each.name: each.read_bytes() for each in left.iterdir()} == before


def test_type_definitions_are_not_needed(memory, tmp_path):
    file = db3(tmp_path / "bag", frames())
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE message_definitions SET encoding = 'unknown', encoded_message_definition = ''")
    assert views(ingest(memory, file)) == [0, 1, 2, 3]


@pytest.mark.parametrize("is_indexed", [True, False])
@pytest.mark.parametrize(("profile", "encoding"), [("ros1", "ros1"), ("ros2", "cdr"), ("", "cdr")])
def test_an_mcap_of_any_profile_with_short_type_names_is_read(
    memory, tmp_path, profile, encoding, is_indexed
):
    with (tmp_path / "a.mcap").open("wb") as file:
        writer, channels = Writer(file, use_chunking=is_indexed), {}
        writer.start(profile)
        for t, topic, message in sorted(drive() + frames(), key=lambda row: row[0]):
            kind = message.__msgtype__
            if topic not in channels:
                schema = writer.register_schema(kind.replace("/msg/", "/"), "unknown", b"")
                channels[topic] = writer.register_channel(topic, encoding, schema)
            data = TYPES.serialize_cdr(message, kind)
            data = TYPES.cdr_to_ros1(data, kind) if encoding == "ros1" else data
            writer.add_message(channels[topic], nanoseconds(T0 + t), bytes(data), 0)
        writer.finish()
    ingest(memory, tmp_path / "a.mcap")
    assert views(memory) == [0, 1, 2, 3]
    assert [each.pose.x for each in snapshots(memory)] == pytest.approx([0, 1.2, 2.1, 3])


def splits(folder, kind):
    (folder / "bag").mkdir()
    for number in range(4):
        file = next(
            write(folder / str(number), frames()[3 * number : 3 * number + 3], kind).glob("*.[dm][bc]*")
        )
        (folder / "bag" / f"{file.name}.zstd").write_bytes(zstandard.compress(file.read_bytes()))
    return folder / "bag"


@pytest.mark.parametrize(("kind", "most"), [("sqlite3", 1), ("mcap", 0)])
def test_compressed_splits_are_unpacked_one_at_a_time_if_at_all(tmp_path, monkeypatch, kind, most):
    path, temporary = splits(tmp_path, kind), tmp_path / "temporary"
    temporary.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    bag = Bag(path)
    assert [len(list(temporary.iterdir())) for _ in bag.read(bag.topics)] == [most] * 12
    assert list(temporary.iterdir()) == []


def test_a_split_too_large_for_the_temporary_folder_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "disk_usage", lambda _: SimpleNamespace(free=10_000))
    with pytest.raises(TagmemError, match="set TMPDIR"):
        Bag(splits(tmp_path, "sqlite3"))


@pytest.mark.parametrize("kind", ["mcap", "sqlite3"])
def test_a_topic_that_never_spoke_hides_no_camera(memory, tmp_path, kind):
    bag = write(tmp_path / "bag", frames(topic="/camera/image_raw"), kind, {CAMERA: topics.COMPRESSED_IMAGE})
    assert {each.camera for each in snapshots(ingest(memory, bag))} == {"/camera/image_raw"}


@pytest.fixture
def two_robots(tmp_path):
    rows = []
    for y, name in enumerate("ab"):
        rows += drive(topic=f"/{name}/tf", y=y) + frames(first=4 * y, topic=f"/{name}/image")
        rows.append(act(20, topic=f"/{name}/tagmem/actions", object=name))
    return write(tmp_path / "bag", rows)


@pytest.mark.parametrize("wanted", [Topics(namespace="b"), Topics(cameras="/b/image")])
def test_of_two_robots_only_the_one_named_is_read(memory, two_robots, caplog, wanted):
    ingest(memory, two_robots, wanted)
    assert (views(memory), {each.pose.y for each in snapshots(memory)}) == ([4, 5, 6, 7], {1})
    assert [action.object for action in actions(memory)] == ["b"]
    assert "only /b/ is read, not /a/" in caplog.text


def test_two_robots_are_never_mixed(two_robots):
    with pytest.raises(TagmemError, match="several robots, /a/ and /b/"), open_episode(two_robots):
        pass


def test_a_bag_of_which_nothing_can_be_stored_is_an_error(tagmem, tmp_path):
    rows = frames()
    for _, _, image in rows:
        image.data = image.data[:50]
    status, _, printed = tagmem("ingest", write(tmp_path / "bag", rows), "--db", tmp_path / "db")
    assert (status, f"could be stored: {CAMERA}" in printed) == (2, True)
