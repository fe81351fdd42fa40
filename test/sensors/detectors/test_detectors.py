"""A robot's own detector, with the memory's vision off."""

import math

import numpy as np
import pytest
from detecting import CAMERA, TOPIC, flat, robot_rows, solid, stream
from recorded import act, actions, ingest, write
from rig import CARD

from tagmem_ros.memory import Memory
from tagmem_ros.settings import Topics
from tagmem_ros.store.places import Places

WANTED = Topics(detections=(TOPIC,))
MUG, TWIN, AFAR = (1.5, 0.3, 0.8), (1.5, -0.3, 0.8), (3.0, 1.0, 1.6)
PLACES = Places.model_validate(
    {
        "rooms": [{"name": "kitchen", "polygon": [[-1, -2], [4, -2], [4, 2], [-1, 2]]}],
        "surfaces": [{"name": "table", "position": [1.4, 0, 0.75], "size": [0.8, 1.2]}],
    }
)


@pytest.fixture
def detect(tmp_path, plain_settings):
    settings = plain_settings.updated({"detector.labels": "bowl, teddy_bear"})
    with Memory(tmp_path / "db", settings, places=PLACES) as memory:
        yield lambda rows: ingest(memory, write(tmp_path / "bag", rows), WANTED)


def logged(memory):
    return [(action.verb, action.object) for action in actions(memory)]


def test_a_detection_is_found_at_its_position_live_and_from_a_bag(told):
    memory = told(robot_rows(2, camera=False) + stream(lambda _: [solid("mug", MUG)], 2), WANTED)
    answer = memory.find("Where is the mug?")
    assert answer.status == "found"
    assert answer.matches[0].position == pytest.approx(MUG)
    assert [action.source for action in actions(memory)] == ["vision"]


@pytest.mark.parametrize(("odd_seconds", "label"), [({1, 5, 9}, "cup"), (set(range(2, 12)), "bowl")])
def test_a_thing_with_two_labels_is_one_object_under_the_commoner(detect, odd_seconds, label):
    def things(t):
        return [solid("bowl" if int(t) in odd_seconds else "cup", MUG)]

    memory = detect(robot_rows(12, camera=False) + stream(things, 12))
    assert [match.object for match in memory.inventory()] == [label]
    assert [name for name in ("cup", "bowl") if memory.find(name).status == "found"] == [label]


def test_jitter_flicker_and_what_passes_by_add_no_facts(detect):
    noise = np.random.default_rng(0)

    def things(t):
        flicker = [solid("cat", AFAR)] * (t > 1 and t % 1.1 < 0.35)
        passing = [solid("ball", (2, t - 5, 0.1))] * (t > 1)
        unwanted = [solid("person", AFAR), solid("vase", AFAR, score=0.4)]
        return [solid("mug", MUG + noise.normal(0, 0.03, 3)), *flicker, *passing, *unwanted]

    assert logged(detect(robot_rows(10, camera=False) + stream(things, 10))) == [("see", "mug")]


def test_the_place_is_the_things_and_not_the_robots(detect):
    rows = [*robot_rows(1), act(0, verb="navigate", object="", surface="table")]
    memory = detect(rows + stream(lambda _: [solid("mug", MUG), solid("clock", AFAR)], 1))
    places = [(m.room, m.surface) for name in ("mug", "clock") for m in memory.find(name).matches]
    assert places == [("kitchen", "table"), ("kitchen", "")]


def test_a_twin_that_no_longer_shows_is_missed_and_a_reindex_agrees(detect):
    memory = detect(robot_rows(8) + stream(lambda t: [solid("mug", TWIN)] * (t < 1) + [solid("mug", MUG)], 8))
    assert logged(memory) == [("see", "mug"), ("see", "mug"), ("miss", "mug")]
    answer = memory.find("all the mugs")
    assert [match.position for match in answer.matches] == [pytest.approx(MUG)]
    memory.reindex()
    assert memory.find("all the mugs").matches == answer.matches


def test_what_has_moved_since_a_restart_is_not_two(tmp_path, plain_settings):
    for run, (start, end, at) in enumerate([(0, 1, TWIN), (2, 9, MUG)]):
        rows = robot_rows(end) + stream(lambda _, at=at: [solid("mug", at)], end, rate=2)
        rows = [row for row in rows if row[0] >= start or row[1] == "/tf_static"]
        with Memory(tmp_path / "db", plain_settings, places=PLACES) as memory:
            ingest(memory, write(tmp_path / f"bag{run}", rows), WANTED)
            assert [match.position for match in memory.find("all the mugs").matches] == [pytest.approx(at)]


def test_what_is_hidden_is_not_missed(detect):
    rows = robot_rows(8, depth=lambda t: np.full((120, 160), 1.5 if t < 1 else 0.7))
    assert logged(detect(rows + stream(lambda t: [solid("mug", MUG)] * (t < 1), 8))) == [("see", "mug")]


def test_what_the_robot_holds_gets_no_twin(detect):
    rows = [*robot_rows(4), act(1.1, verb="pick", object="mug")]
    memory = detect(rows + stream(lambda t: [solid("mug", MUG if t < 1 else (0.5, 0, 0.9))], 4))
    assert [match.held for match in memory.find("all the mugs").matches] == [True]


def test_a_wrong_miss_is_put_right_by_the_next_look(detect):
    rows = [*robot_rows(3), act(1.1, verb="miss", object="mug")]
    assert detect(rows + stream(lambda _: [solid("mug", MUG)], 3)).find("mug").status == "found"


def test_a_box_is_measured_by_the_cameras_depth(detect):
    rows = robot_rows(2, depth=lambda _: CAMERA.depth())
    memory = detect(rows + stream(lambda _: [flat("card", (CARD, 0, 1))], 2, "2D"))
    assert math.dist(memory.find("card").matches[0].position, (CARD, 0, 1)) < 0.05


def test_without_depth_a_box_stands_on_its_surface_or_is_unsure(detect):
    memory = detect(robot_rows(2) + stream(lambda _: [flat("1", MUG), flat("clock", AFAR)], 2, "2D"))
    bear = memory.find("the teddy bear")
    assert (bear.status, bear.matches[0].surface) == ("found", "table")
    assert math.dist(bear.matches[0].position, MUG) < 0.2
    assert memory.find("clock").status == "unsure"
    assert "no position" in memory.problems.why_doubted[TOPIC]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (solid("41", AFAR), "detector.labels"),
        (solid(" ", AFAR), "class_id is empty"),
        (solid("cup", AFAR, score=90.0), "between 0 and 1"),
        (solid("cup", AFAR, score=0.0), "no score"),
        (solid("cup", (math.nan, 0, 0)), "not finite"),
    ],
)
def test_a_bad_detection_is_named_and_costs_only_itself(detect, bad, cause):
    memory = detect(robot_rows(1, camera=False) + stream(lambda _: [bad, solid("mug", MUG)], 1, rate=1))
    assert logged(memory) == [("see", "mug")]
    assert cause in memory.problems.why_doubted[TOPIC]


def test_a_point_beside_the_camera_is_no_position(detect):
    rows = robot_rows(1, camera=False) + stream(lambda _: [solid("mug", (0.2, -1.5, 0.7))], 1)
    assert detect(rows).find("mug").status == "unsure"


def test_a_bag_that_is_read_twice_adds_nothing(tagmem, tmp_path):
    bag = write(tmp_path / "bag", robot_rows(1, camera=False) + stream(lambda _: [solid("mug", MUG)], 1))
    for _ in range(2):
        assert tagmem("ingest", bag, "--db", tmp_path / "db", "--set", f"topics.detections={TOPIC}")[0] == 0
    with Memory(tmp_path / "db", readonly=True) as memory:
        assert logged(memory) == [("see", "mug")]
