"""One file of a rosbag, as rows of bytes. Type definitions are never read: the memory knows its own types."""

import sqlite3
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from shutil import disk_usage
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

import numpy as np
import zstandard
from mcap import records
from mcap.reader import SeekingReader
from mcap.stream_reader import StreamReader
from numpy.typing import NDArray
from rosbags import rosbag1

from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors import topics

Row = tuple[int, str, bytes]  # time, topic, payload


class Channel(NamedTuple):
    type: str
    is_ros1: bool = False


class BagFile(NamedTuple):
    """It is open only while its rows are read."""

    path: Path
    channels: dict[str, Channel]  # by topic, of those that have messages
    start: int
    end: int
    rows: Callable[[Collection[str]], Iterator[Row]]  # of some topics, in order of time
    damage: str = ""  # what stopped the reading before the end


def scan(path: Path) -> BagFile:
    """Raises whatever the reader of its format does, if nothing in it can be read."""
    suffix = Path(path.name.lower().removesuffix(".zstd")).suffix
    if suffix == ".mcap":
        return _indexed_mcap(path) or _streamed_mcap(path)
    return _db3(path) if suffix == ".db3" else _ros1(path)


def brief(error: Exception) -> str:
    return " ".join(str(error).split())[:200] or type(error).__name__


def _channel(name: str, encoding: str) -> Channel:
    package, _, kind = name.replace("::", "/").replace("/msg/", "/").partition("/")
    name = f"{package}/msg/{kind}" if kind and "/" not in kind else name
    name = topics.TF if name == "tf/msg/tfMessage" else name
    return Channel(name if encoding in ("cdr", "ros1", "") else f"{name} as {encoding}", encoding == "ros1")


def _ros1(path: Path) -> BagFile:
    def rows(wanted: Collection[str]) -> Iterator[Row]:
        with rosbag1.Reader(path) as reader:
            connections = [connection for connection in reader.connections if connection.topic in wanted]
            yield from ((time, each.topic, data) for each, time, data in reader.messages(connections))

    with rosbag1.Reader(path) as reader:
        channels = {
            each.topic: _channel(each.msgtype, "ros1") for each in reader.connections if each.msgcount
        }
        return BagFile(path, channels, reader.start_time, reader.end_time, rows)


def _mcap_channel(channel: records.Channel, schemas: dict[int, records.Schema]) -> Channel:
    schema = schemas.get(channel.schema_id)
    return _channel(schema.name if schema else "no type", channel.message_encoding)


def _indexed_mcap(path: Path) -> BagFile | None:
    def rows(wanted: Collection[str]) -> Iterator[Row]:
        with path.open("rb") as file:
            for _, channel, message in SeekingReader(file).iter_messages(wanted):
                yield message.log_time, channel.topic, message.data

    summary = None
    with suppress(Exception), path.open("rb") as file:  # cut short, or compressed as a whole
        summary = SeekingReader(file).get_summary()
    if not summary or not (totals := summary.statistics) or not summary.chunk_indexes or not summary.channels:
        return None
    counts = totals.channel_message_counts or dict.fromkeys(summary.channels, 1)
    used = [channel for number, channel in summary.channels.items() if counts.get(number)]
    channels = {channel.topic: _mcap_channel(channel, summary.schemas) for channel in used}
    return BagFile(path, channels, totals.message_start_time, totals.message_end_time, rows)


def _streamed_mcap(path: Path) -> BagFile:
    """In the order written, which is that of time for a recorder."""
    channels: dict[str, Channel] = {}

    def stream() -> Iterator[Row]:
        schemas: dict[int, records.Schema] = {}
        known: dict[int, records.Channel] = {}
        with _opened(path) as file:
            for record in StreamReader(file).records:
                if isinstance(record, records.Schema):
                    schemas[record.id] = record
                elif isinstance(record, records.Channel):
                    known[record.id] = record
                elif isinstance(record, records.Message):
                    channel = known[record.channel_id]
                    if channel.topic not in channels:
                        channels[channel.topic] = _mcap_channel(channel, schemas)
                    yield record.log_time, channel.topic, record.data

    def rows(wanted: Collection[str]) -> Iterator[Row]:
        with suppress(*[Exception] if damage else []):  # known since the scan
            yield from (row for row in stream() if row[1] in wanted)

    start, end, damage = 2**63, 0, ""
    try:
        for time, _, _ in stream():
            start, end = min(start, time), max(end, time)
    except Exception as error:
        if not channels:
            raise
        damage = brief(error)
    return BagFile(path, channels, start, end, rows, damage)


def _db3(path: Path) -> BagFile:
    with _connected(path) as db:
        listed = db.execute("SELECT id, name, type, serialization_format FROM topics").fetchall()
        index, damage = _db3_index(db)
    counts = Counter(index[:, 1].tolist())
    channels = {topic: _channel(kind, encoding) for number, topic, kind, encoding in listed if counts[number]}
    if damage and not channels:
        raise TagmemError(damage)
    start, end = (int(index[0, 2]), int(index[-1, 2])) if len(index) else (2**63, 0)
    rows = partial(_db3_rows, path, {number: topic for number, topic, _, _ in listed})
    return BagFile(path, channels, start, end, rows, damage)


def _db3_index(db: sqlite3.Connection) -> tuple[NDArray[np.int64], str]:
    """Each message's id, topic and time, by time. The file's own index may lie in its lost part."""
    numbers, damage = array("q"), ""
    try:
        for row in db.execute("SELECT id, topic_id, timestamp FROM messages NOT INDEXED"):
            numbers.extend(row)
    except sqlite3.DatabaseError as error:
        damage = brief(error)
    index = np.array(numbers, np.int64).reshape(-1, 3)
    return index[np.argsort(index[:, 2], kind="stable")], damage


def _db3_rows(path: Path, names: dict[int, str], wanted: Collection[str]) -> Iterator[Row]:
    with _connected(path) as db:
        index, _ = _db3_index(db)
        numbers = [number for number, topic in names.items() if topic in wanted]
        for row in index[np.isin(index[:, 1], numbers)]:
            message, number, time = row.tolist()
            try:
                (payload,) = db.execute("SELECT data FROM messages WHERE id = ?", (message,)).fetchone()
            except sqlite3.DatabaseError:
                payload = b""  # and so it is counted as unreadable
            yield time, names[number], payload


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    """A killed recorder leaves its last messages in a -wal file. Nothing is written beside the bag."""
    with _unpacked(path) as file:
        has_journal = Path(f"{file}-wal").exists()
        uri = f"{file.resolve().as_uri()}?{'mode=ro&vfs=unix-none' if has_journal else 'immutable=1'}"
        with closing(sqlite3.connect(uri, uri=True)) as db:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")  # or the journal needs a shared-memory file
            db.execute("PRAGMA writable_schema = ON")  # or a file that is cut short is refused whole
            yield db


def _opened(path: Path) -> IO[bytes]:
    file: IO[bytes] = zstandard.open(path) if path.suffix == ".zstd" else path.open("rb")
    return file


@contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    """SQLite needs a real file, which may take up to half of the temporary folder's free space."""
    if path.suffix != ".zstd":
        yield path
        return
    with TemporaryDirectory() as folder:
        unpacked, room = Path(folder) / path.stem, disk_usage(folder).free // 2
        with _opened(path) as source, unpacked.open("wb") as target:
            while block := source.read(1 << 20):
                if target.tell() + len(block) > room:
                    raise TagmemError(
                        f"unpacked, it takes over half of the free space in {unpacked.parents[1]};"
                        " set TMPDIR to a larger folder"
                    )
                target.write(block)
        yield unpacked
