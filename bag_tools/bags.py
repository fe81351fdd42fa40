"""Rosbags, as robots leave them: split, compressed, cut short, or without their metadata."""

import heapq
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import zstandard
from mcap import records
from mcap.stream_reader import StreamReader
from rosbags import rosbag1, rosbag2

from bag_tools.messages import TYPES, Message
from tagmem_ros.errors import TagmemError
from tagmem_ros.write import topics

SUFFIXES = (".mcap", ".db3", ".bag", ".zstd")

_ZSTD = b"\x28\xb5\x2f\xfd"

_Row = tuple[int, str, bytes]  # time, topic, payload


class _File(NamedTuple):
    """Each file is read alone, so that a missing or damaged one costs only itself."""

    topics: dict[str, str]
    start: int
    end: int
    rows: Callable[[Mapping[str, str]], Iterator[_Row]]
    is_ros1: bool = False


def bag_files(path: Path) -> list[Path]:
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    files = [file for file in files if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")]
    return [file for file in files if file.suffix != ".zstd" or file.with_suffix("") not in files]


@contextmanager
def open_bag(path: Path) -> Iterator["Bag"]:
    """A bag's folder or one file of it. Raises TagmemError if nothing in it can be read."""
    with ExitStack() as stack:
        yield Bag(path, stack)


class Bag:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._stack = stack
        self._files: list[_File] = []
        self.problems: list[str] = []
        for file in bag_files(path):
            try:
                self._files.append(self._open(file))
            except Exception as error:  # readers raise all sorts on damaged files
                self.problems.append(f"cannot read {file}: {_brief(error)}")
        if not self._files:
            raise TagmemError(self.problems[0] if self.problems else f"{path}: no .mcap, .db3 or .bag file")
        self.problems += [f"{name} is missing" for name in _missing_splits(path)]
        self.topics: Mapping[str, str] = {
            topic: kind for f in self._files for topic, kind in f.topics.items()
        }
        spans = [(file.start, file.end) for file in self._files if file.start <= file.end] or [(0, 0)]
        self.start = min(start for start, _ in spans) / 1e9
        self.duration = max(end for _, end in spans) / 1e9 - self.start

    def read(self, wanted: Mapping[str, str]) -> Iterator[Message]:
        failures: Counter[str] = Counter()
        streams = [self._messages(file, wanted, failures) for file in self._files]
        yield from heapq.merge(*streams, key=lambda message: message.time)
        self.problems += [
            f"{topic}: skipped {count} unreadable messages" for topic, count in failures.items()
        ]

    def _messages(self, file: _File, wanted: Mapping[str, str], failures: Counter[str]) -> Iterator[Message]:
        here = {topic: kind for topic, kind in wanted.items() if file.topics.get(topic) == kind}
        try:
            for time, topic, payload in file.rows(here) if here else ():
                try:
                    yield Message(topic, here[topic], time, _deserialize(payload, here[topic], file.is_ros1))
                except Exception:
                    failures[topic] += 1
        except Exception as error:
            self.problems.append(f"a file of the bag is damaged, and was read up to there: {_brief(error)}")

    def _open(self, path: Path) -> _File:
        if path.suffix == ".zstd":
            unpacked = Path(self._stack.enter_context(TemporaryDirectory())) / path.stem
            with zstandard.open(path) as source, unpacked.open("wb") as target:
                shutil.copyfileobj(source, target)
            path = unpacked
        try:
            return self._open_indexed(path)
        except Exception:
            if path.suffix != ".mcap":
                raise
            return self._open_stream(path)

    def _open_indexed(self, path: Path) -> _File:
        is_ros1 = path.suffix == ".bag"
        reader: Any = self._stack.enter_context(rosbag1.Reader(path) if is_ros1 else rosbag2.Reader(path))

        def rows(wanted: Mapping[str, str]) -> Iterator[_Row]:
            connections = [connection for connection in reader.connections if connection.topic in wanted]
            return ((time, connection.topic, data) for connection, time, data in reader.messages(connections))

        kinds = {
            c.topic: topics.TF if c.msgtype == "tf/msg/tfMessage" else c.msgtype for c in reader.connections
        }
        return _File(kinds, reader.start_time, reader.end_time, rows, is_ros1)

    def _open_stream(self, path: Path) -> _File:
        """For an mcap without a usable index: cut short by a power loss, or with foreign schemas."""
        kinds: dict[str, str] = {}
        start, end = 2**63, 0
        try:
            for time, _, _ in _stream(path, kinds):
                start, end = min(start, time), max(end, time)
        except Exception as error:
            if not kinds:
                raise
            self.problems.append(f"{path} is cut short, and is read up to there: {_brief(error)}")

        def rows(wanted: Mapping[str, str]) -> Iterator[_Row]:
            with suppress(Exception):  # reported above
                yield from (row for row in _stream(path, {}) if row[1] in wanted)

        return _File(kinds, start, end, rows)


def _stream(path: Path, kinds: dict[str, str]) -> Iterator[_Row]:
    schemas: dict[int, str] = {}
    channels: dict[int, str] = {}
    with path.open("rb") as file:
        for record in StreamReader(file).records:
            if isinstance(record, records.Schema):
                schemas[record.id] = record.name
            elif isinstance(record, records.Channel):
                channels[record.id] = record.topic
                kind = schemas.get(record.schema_id, "no type")
                is_ros = record.message_encoding == "cdr"
                kinds[record.topic] = kind if is_ros else f"{kind} as {record.message_encoding}"
            elif isinstance(record, records.Message):
                yield record.log_time, channels[record.channel_id], record.data


def _deserialize(payload: bytes, kind: str, is_ros1: bool) -> Any:
    if is_ros1:
        payload = bytes(TYPES.ros1_to_cdr(payload, kind))
    elif payload[:4] == _ZSTD:
        payload = zstandard.decompress(payload, max_output_size=1 << 30)
    return TYPES.deserialize_cdr(payload, kind)


def _missing_splits(path: Path) -> list[str]:
    metadata = path / "metadata.yaml"
    listed = (
        re.findall(r"[\w.-]+\.(?:mcap|db3)(?:\.zstd)?\b", metadata.read_text(errors="replace"))
        if metadata.is_file()
        else []
    )
    present = {file.name.removesuffix(".zstd") for file in bag_files(path)}
    return sorted({name.removesuffix(".zstd") for name in listed} - present)


def _brief(error: Exception) -> str:
    return " ".join(str(error).split())[:200] or type(error).__name__
