import json
from itertools import groupby

import pytest
from recorded import T0, act, actions, clip, drive, frames, ingest, snapshots, views, write

from tagmem_ros.memory import Memory


def test_clips_that_all_start_at_zero_follow_each_other_and_none_is_stored_twice(
    plain_settings, tmp_path, caplog
):
    clips = [clip(tmp_path / f"{first}.mp4", [0, first, first + 1]) for first in (1, 3, 5)]

    def add(sources):
        for source in sources:
            with Memory(tmp_path / "db", plain_settings) as memory:
                stored = views(ingest(memory, source))
        return stored

    first, again = add(clips), add(clips[::-1])
    assert [number for number, _ in groupby(first)] == [0, 1, 2, 0, 3, 4, 0, 5, 6]
    assert again == first
    assert caplog.text.count("another recording from the same time") == 2


@pytest.mark.parametrize("delay", [0, 0.3])
def test_a_second_run_follows_the_first_with_its_own_poses_and_ids(memory, tmp_path, delay):
    for y, surface in enumerate(["desk", "sink"]):
        rows = (
            drive(y=y)
            + frames(lambda t, y=y: t + y * delay, first=4 * y)
            + [act(12 - y, surface=surface, id="1")]
        )
        ingest(memory, write(tmp_path / surface, rows))
    assert (views(memory), [each.pose.y for each in snapshots(memory)]) == (list(range(8)), [0] * 4 + [1] * 4)
    assert memory.find("fork").matches[0].surface == "sink"


def test_a_longer_copy_of_a_recording_adds_only_its_end(tmp_path, plain_settings):
    with Memory(tmp_path / "db", plain_settings.updated({"snapshots.max_side": 64})) as memory:
        for seconds in (6, 12):
            ingest(memory, write(tmp_path / str(seconds), frames(seconds=seconds)))
        assert [each.stamp - T0 for each in snapshots(memory)] == [0, 4, 7, 10]


def test_other_topics_of_the_same_hour_keep_their_times(memory, tmp_path):
    for name, rows in {"head": frames(), "wrist": frames(topic="/wrist/image"), "did": [act(5)]}.items():
        ingest(memory, write(tmp_path / name, rows))
    assert (memory.log.newest() - T0, actions(memory)[0].stamp - T0) == (10, 5)


@pytest.mark.parametrize(("description", "order"), [("{}", "aabb"), ("start: 0", "baba")])
def test_two_lists_of_events_are_merged_only_if_they_are_dated(memory, tmp_path, description, order):
    for name, times in (("a", (2, 5)), ("b", (1, 4))):
        (tmp_path / name).mkdir()
        (tmp_path / name / "episode.yaml").write_text(description)
        lines = [json.dumps({"t": t, "verb": "press", "object": name}) for t in times]
        (tmp_path / name / "events.jsonl").write_text("\n".join(lines))
        ingest(memory, tmp_path / name)
    assert "".join(action.object for action in actions(memory)) == order
