import itertools
import math
from pathlib import Path

import cv2
import numpy as np
import pytest
from short_episode import EVENTS, TABLE, write_episode

import bag_tools
from bag_tools.episode import open_episode
from bag_tools.evaluation.inputs import visible_messages, visible_places, visible_topics
from bag_tools.parts import CAMERA_TOPIC, DEPTH_TOPIC
from tagmem_ros.sensors import decode, topics


def seen(folder, inputs):
    """The types of all messages, the actions, and the places."""
    with open_episode(folder) as episode:
        messages = list(visible_messages(episode, inputs))
        actions = [message.data for message in messages if message.type == topics.ACTION]
        return {message.type for message in messages}, actions, visible_places(episode, inputs)


@pytest.fixture
def episode(tmp_path):
    by_a_person = {"t": 50, "verb": "place", "object": "pen", "actor": "person", **TABLE}
    return write_episode(tmp_path / "day", events=[*EVENTS, by_a_person])


def test_labelled_shows_every_event(episode):
    _, actions, _ = seen(episode, "labelled")
    assert [action.object for action in actions] == [event.get("object", "") for event in EVENTS] + ["pen"]


def test_unlabelled_leaves_speech_and_the_robots_picks_and_places_naming_nothing(episode):
    types, actions, places = seen(episode, "unlabelled")
    assert [action.verb for action in actions] == ["instruct", "pick", "place", "instruct"]
    assert not any(action.object or action.room or action.surface for action in actions)
    assert topics.TF in types
    assert all(surface.position for surface in places.surfaces)


def test_video_leaves_the_camera_speech_and_bare_names(episode):
    types, actions, places = seen(episode, "video")
    assert types == {topics.COMPRESSED_IMAGE, topics.ACTION}
    assert [action.text for action in actions] == [event["text"] for event in EVENTS if "text" in event]
    assert [(each.name, each.room, each.position) for each in places.surfaces] == [
        ("table", "", None),
        ("desk", "", None),
    ]
    assert [room.point for room in places.rooms] == [None, None]


def test_noisy_loses_a_tenth_and_misnames_a_tenth_the_same_each_time(tmp_path):
    names = ["mug", "pen", "hat"]
    events = [{"t": t, "verb": "pick", "object": names[t % 3]} for t in range(600)]
    events += [{"t": t, "verb": "instruct", "text": f"hello {t}"} for t in range(50)]
    episode = write_episode(tmp_path / "day", events=events)
    actions = seen(episode, "noisy")[1]
    picks = [action for action in actions if action.verb == "pick"]
    misnamed = [pick for pick in picks if pick.object != names[(pick.header.stamp.sec - 1000) % 3]]
    assert 40 < 600 - len(picks) < 80
    assert 40 < len(misnamed) < 80
    assert len(actions) - len(picks) == 50
    assert seen(episode, "noisy")[1] == actions


@pytest.mark.parametrize("inputs", ["labelled", "noisy", "unlabelled", "video"])
def test_only_video_hides_depth(episode, inputs):
    (episode / "depth").mkdir()
    cv2.imwrite(str(episode / "depth/1.png"), np.ones((48, 64), np.uint16))
    with open_episode(episode) as opened:
        shown = {message.topic for message in visible_messages(opened, inputs)}
        assert (opened.cameras, DEPTH_TOPIC in shown) == ([CAMERA_TOPIC], inputs != "video")


@pytest.fixture
def mapped():
    with open_episode(Path(bag_tools.__file__).with_name("sample")) as episode:
        yield episode


def test_a_stock_robot_has_the_map_and_bare_names_and_names_nothing(mapped):
    places = visible_places(mapped, "stock")
    assert places.rooms
    assert not any(room.centre for room in places.rooms)
    assert not any(surface.position or surface.room for surface in places.surfaces)
    stream = list(itertools.islice(visible_messages(mapped, "stock"), 400))
    assert stream[0].type == topics.GRID
    done = [each.data for each in stream if each.type == topics.ACTION and each.data.verb != "instruct"]
    assert {(each.verb, each.object, each.room, each.surface) for each in done} == {
        (v, "", "", "") for v in ("pick", "place")
    }
    assert topics.GRID not in visible_topics(mapped, "video").values()


def test_drifting_poses_end_a_metre_off_and_are_then_corrected(tmp_path):
    (tmp_path / "events.jsonl").write_text('{"t": 1, "verb": "pick"}')
    (tmp_path / "poses.jsonl").write_text("".join(f'{{"t": {t}, "x": 0, "y": 0}}\n' for t in range(21)))
    with open_episode(tmp_path) as episode:
        *_, last, path = visible_messages(episode, "drifting")
    assert math.hypot(*decode.point(last.data.transforms[0].transform.translation)) == pytest.approx(1)
    assert {decode.planar(each.pose) for each in path.data.poses} == {(0, 0, 0)}
    assert 5 < len(path.data.poses) < 15
