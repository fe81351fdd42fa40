"""Reports and pictures of one object make one track."""

import math

import pytest
from staged import EXTENT, FLAT, staged


@pytest.fixture(params=["places", "places and depth", "depth"])
def flat(request, tmp_path):
    with staged(tmp_path / "db", FLAT if "places" in request.param else None) as flat:
        flat.has_depth = "depth" in request.param
        flat.put("mug", "table", along=0.2)
        flat.put("book", "table", along=-0.3)
        flat.visit("table", "desk")
        yield flat


def lives(flat):
    """The memory as it is, then after a restart, then after a reindex."""
    assert flat.memory.catch_up(timeout=60)
    yield flat.memory
    flat.restart()
    yield flat.memory
    flat.memory.reindex()
    yield flat.memory


def is_at(match, x, y):
    return math.dist(match.position[:2], (x, y)) < 0.1


def test_a_thing_that_was_only_seen_is_found_and_recalled_by_its_instance(flat):
    (mug,) = flat.ask("mug").matches
    assert mug.instance not in ("", flat.ask("book").matches[0].instance)
    for memory in lives(flat):
        answer = memory.find(mug.instance)
        assert (answer.status, [match.box for match in answer.matches]) == ("found", [mug.box])
        assert answer.matches[0].instance == mug.instance
        for query in ("mug", "Where did you see the mug?", mug.instance):
            recalled = memory.recall(query)
            (timeline,) = recalled.timelines
            assert (timeline.object, timeline.instance) == ("mug", mug.instance)
            assert [(hop.verb, hop.source, hop.stamp) for hop in timeline.hops] == [("see", "vision", 120)]
            assert mug.image_id in [picture.entry.id for picture in recalled.images]


@pytest.mark.parametrize(
    ("name", "by_instance"), [("mug", False), ("beaker", False), ("", False), ("", True), ("beaker", True)]
)
def test_a_seen_thing_keeps_its_instance_and_its_past_when_it_is_handled(flat, name, by_instance):
    instance = flat.ask("mug").matches[0].instance
    flat.carry("mug", "desk", reported_as=name, instance=instance * by_instance)
    for memory in lives(flat):
        for query in {"mug", name or "mug", instance}:
            (now,) = memory.find(query).matches
            assert (now.instance, now.surface, bool(now.box)) == (instance, "desk", True), query
            assert is_at(now, 20, 0)
            assert is_at(memory.find(query, when="previous").matches[0], 0, 0.2)
        (timeline,) = memory.recall(name or "mug").timelines
        assert [hop.verb for hop in timeline.hops] == ["see", "pick", "place"]
        assert sorted(match.object for match in memory.inventory()) == sorted(["book", name or "mug"])


def test_a_sentence_claims_a_seen_thing_as_fields_do(flat):
    instance = flat.ask("mug").matches[0].instance
    flat.visit("table")
    flat.take("mug")
    flat.say("I picked up the mug from the table")
    flat.visit("table", after=1)
    flat.say("Put it on the desk in the office")
    for memory in lives(flat):
        assert [(m.instance, m.surface) for m in memory.find("all mugs").matches] == [(instance, "desk")]


@pytest.mark.parametrize("by_instance", [False, True])
def test_a_miss_counts_against_the_pictures(flat, by_instance):
    flat.put("mug 2", "counter", fit=0.12)
    flat.visit("counter", "table")
    (sought,) = [match for match in flat.ask("all mugs").matches if is_at(match, 0, 0.2)]
    flat.report("miss", "mug", "table", instance=sought.instance * by_instance)
    for memory in lives(flat):
        assert [is_at(match, 0, 6) for match in memory.find("all mugs").matches] == [True]
        assert memory.find(sought.instance).status != "found"
        assert memory.find("book").status == "found"


def test_a_thing_that_the_robot_took_there_and_back_was_previously_there(flat):
    flat.carry("mug", "desk")
    flat.carry("mug", "table", along=0.2)
    for memory in lives(flat):
        assert [memory.find("mug", when=when).matches[0].surface for when in ("now", "previous")] == [
            "table",
            "desk",
        ]
        assert len(memory.inventory()) == 2


@pytest.mark.parametrize("way_back", [("desk", "desk", "table"), ("table", "desk", "desk")])
def test_a_thing_that_was_seen_there_and_back_was_previously_there(flat, way_back):
    flat.put("mug", "desk")
    flat.visit("table", "table", "desk")
    flat.put("mug", "table", along=0.2)
    flat.visit(*way_back)
    for memory in lives(flat):
        assert [is_at(match, 0, 0.2) for match in memory.find("all mugs").matches] == [True]
        assert is_at(memory.find("mug", when="previous").matches[0], 20, 0)
        assert sorted(match.object for match in memory.inventory()) == ["book", "mug"]


def test_depth_gives_a_position_and_an_extent(flat):
    (mug,) = flat.ask("mug").matches
    if flat.has_depth:
        assert mug.position == pytest.approx((0, 0.2, 0.75 + EXTENT[2] / 2), abs=0.03)
        assert mug.extent == pytest.approx(EXTENT, abs=0.03)
    else:
        assert (mug.position, mug.extent) == (pytest.approx((0, 0.2, 0.75), abs=0.02), None)


@pytest.mark.parametrize("flat", ["places and depth", "depth"], indirect=True)
def test_what_is_hidden_is_not_gone(flat):
    flat.screened.add("table")
    flat.visit(*["table"] * 4)
    assert flat.ask("mug").status == "found"
    flat.screened.clear()
    flat.take("mug")
    flat.visit("table", "table")
    assert (flat.ask("mug").status != "found", flat.ask("book").status) == (True, "found")
