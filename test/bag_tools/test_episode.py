import json

import cv2
import numpy as np
import pytest
import zstandard
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Writer
from story import scene

from bag_tools import messages
from bag_tools.bags import Bag
from bag_tools.episode import feed, open_episode
from bag_tools.pack import pack
from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors import topics
from tagmem_ros.store.records import Action, Snapshot

EVENTS = [
    {"t": 0, "verb": "instruct", "text": "press the button three times"},
    {"t": 3.5, "verb": "press", "object": "button"},
    {"t": 3.5, "verb": "press", "object": "button"},
    {"t": 9, "verb": "place", "object": "mug", "surface": "desk"},
]


@pytest.fixture
def parts(tmp_path):
    folder = tmp_path / "parts"
    (folder / "frames").mkdir(parents=True)
    (folder / "events.jsonl").write_text("\n".join(map(json.dumps, EVENTS)))
    (folder / "poses.jsonl").write_text(
        "\n".join(json.dumps({"t": t, "x": t, "y": 0, "yaw": 0}) for t in range(60))
    )
    for t in range(60):
        cv2.imwrite(str(folder / "frames" / f"{t}.jpg"), scene(t))
    return folder


def ingest(memory, source):
    with open_episode(source) as episode:
        feed(memory, episode.messages())
    memory.flush()
    return memory.store.db.execute("SELECT * FROM facts").fetchall()


def pictures(memory):
    return [
        cv2.imdecode(np.frombuffer(view.jpeg, np.uint8), cv2.IMREAD_COLOR)
        for view in memory.recall(max_images=64).images
    ]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_packed_bag_is_the_same_as_its_parts_and_adds_no_duplicates(memory, parts, tmp_path, storage):
    facts = ingest(memory, parts)
    pack(parts, tmp_path / "bag", storage=storage)
    assert ingest(memory, tmp_path / "bag") == facts
    assert memory.progress().tasks[0].remaining == 1
    assert memory.find("mug").matches[0].viewpoint.x == 9


def test_a_bag_without_metadata_or_in_one_zstd_file_is_read(memory, parts, tmp_path):
    pack(parts, tmp_path / "bag", storage="sqlite3")
    (tmp_path / "bag" / "metadata.yaml").unlink()
    facts = ingest(memory, tmp_path / "bag")
    (tmp_path / "one.db3.zstd").write_bytes(
        zstandard.compress(next((tmp_path / "bag").iterdir()).read_bytes())
    )
    assert ingest(memory, tmp_path / "one.db3.zstd") == facts != []


def test_an_mcap_cut_short_is_read_up_to_there(memory, parts, tmp_path, caplog):
    pack(parts, tmp_path / "bag")
    (file,) = (tmp_path / "bag").glob("*.mcap")
    file.write_bytes(file.read_bytes()[:-50_000])
    ingest(memory, tmp_path / "bag")
    assert memory.status()["actions"] == 3
    assert "cut short" in caplog.text


def write_bag(path, rows, *, compressed=False):
    writer = Writer(path, version=8)
    if compressed:
        writer.set_compression(CompressionMode.MESSAGE, CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/did", topics.ACTION, typestore=messages.TYPES)
        for time, stamp in rows:
            event = messages.action_event(messages.nanoseconds(stamp or 0), Action(verb="press"))
            payload = b"rubbish" if stamp is None else messages.TYPES.serialize_cdr(event, topics.ACTION)
            writer.write(connection, messages.nanoseconds(time), payload)


def test_stamps_that_are_unset_or_far_from_the_bags_clock_become_its_time(memory, tmp_path, caplog):
    write_bag(
        tmp_path / "bag", [(1e9, 1e9 - 2), (1e9 + 1, 0), (1e9 + 2, None), (1e9 + 3, 77)], compressed=True
    )
    ingest(memory, next((tmp_path / "bag").glob("*.db3")))
    assert [action.stamp - 1e9 for _, action in memory.log.between(Action)] == [-2, 1, 3]
    assert "skipped 1 unreadable" in caplog.text


def test_a_missing_or_damaged_split_costs_only_itself(memory, tmp_path, caplog):
    write_bag(tmp_path / "bag", [(5, 5)])
    (tmp_path / "bag" / "bag_1.db3").write_bytes(b"rubbish")
    with (tmp_path / "bag" / "metadata.yaml").open("a") as metadata:
        metadata.write("# bag_2.db3\n")
    assert len(ingest(memory, tmp_path / "bag")) == 1
    assert ("bag_1.db3" in caplog.text, "bag_2.db3 is missing" in caplog.text) == (True, True)


def test_events_are_read_as_people_save_them(memory, tmp_path):
    (tmp_path / "Events.jsonl").write_bytes(
        b'\xef\xbb\xbf{"T": "2", "Verb": " Place ", "object": "Mug", "room": null}\r\n\r\n'
    )
    ingest(memory, tmp_path)
    assert memory.find("mug").matches[0].stamp == 2


def test_a_bad_event_names_its_line(tmp_path):
    (tmp_path / "events.jsonl").write_text(
        '{"t": 1, "verb": "pick"}\n\n{"t": 2, "verb": "pick", "objet": "mug"}'
    )
    with pytest.raises(TagmemError, match="line 3: objet: unknown key"), open_episode(tmp_path):
        pass


def test_spots_raw_and_compressed_pictures_have_the_same_colours(memory, data):
    ingest(memory, data / "bags/spot/raw.bag")
    ingest(memory, data / "bags/spot/compressed.bag")
    bag = Bag(data / "bags/spot/raw.bag")
    rgb = next(m.data for m in bag.read(bag.topics) if getattr(m.data, "encoding", "") == "rgb8")
    truth = rgb.data.reshape(rgb.height, rgb.width, 3)[..., ::-1].astype(int)
    coloured = np.abs(truth - truth[..., ::-1]).max(axis=2) > 80
    errors = [
        np.abs(picture - truth)[coloured].mean()
        for picture in pictures(memory)
        if picture.shape == truth.shape
    ]
    assert sum(error < 20 for error in errors) == 2


def test_a_videos_pictures_have_its_colours(memory, data):
    ingest(memory, data / "video/droid_899.mp4")
    first = cv2.VideoCapture(str(data / "video/droid_899.mp4")).read()[1]
    assert np.abs(pictures(memory)[0].astype(int) - first).mean() < 3


def test_the_recorders_mcap_is_read(memory, data):
    ingest(memory, data / "bags/recorder")
    assert memory.log.count(Snapshot) > 0


@pytest.mark.parametrize(
    "name",
    [
        "not_ros", "spot/compressedDepth.bag", "rosbag2/db3_split_no_metadata",
        "rosbag2/empty_bag", "rosbag2/mcap_service_events",
        "split_zstd/db3", "split_zstd/db3_zstd", "split_zstd/mcap", "split_zstd/mcap_zstd",
    ],
)  # fmt: skip
def test_a_bag_with_nothing_for_us_lists_its_topics(data, name):
    with pytest.raises(TagmemError, match=r"Its topics: (none|\S+ \()"), open_episode(data / "bags" / name):
        pass


def test_a_folders_depth_reaches_its_snapshots_and_a_bad_file_is_named(memory, parts, caplog):
    (parts / "depth").mkdir()
    for t in range(60):
        cv2.imwrite(str(parts / "depth" / f"{t}.png"), np.full((48, 64), 1000 + t, np.uint16))
    cv2.imwrite(str(parts / "depth/0.png"), np.zeros((48, 64), np.uint8))
    (parts / "depth/1.png").write_text("rubbish")
    ingest(memory, parts)
    depths = {round(view.stamp): memory.log.depth(id_) for id_, view in memory.log.between(Snapshot)}
    assert (depths.pop(0), depths.pop(1)) == (None, None)
    assert len(depths) > 10
    assert {t: np.unique(depth * 1000).round().tolist() for t, depth in depths.items()} == {
        t: [1000 + t] for t in depths
    }
    assert "depth/0.png: the depth is an 8-bit or colour PNG, not 16-bit millimetres" in caplog.text
    assert "depth/1.png: the depth is no PNG" in caplog.text
