import math

import cv2
import numpy as np
import pytest
from corridor import box, look, snapshot
from recorded import T0, act, actions, ordered, view
from slam import (
    Loop,
    amcl,
    flat,
    localised,
    mapped,
    markers,
    planar,
    put,
    rtabmap,
    slam_toolbox,
    ticks,
    where,
)

from bag_tools.bags import _deserialize
from bag_tools.messages import TYPES
from tagmem_ros.memory import Memory, Places, Room
from tagmem_ros.sensors import topics
from tagmem_ros.sensors.localisation import trail
from tagmem_ros.settings import Topics
from tagmem_ros.store.records import STILL, Pose, Snapshot

THINGS = {"mug": 2.2, "pen": 21.3, "cap": 36.0, "key": 50.0}


def error(memory, name, pose):
    return math.dist(where(memory, name).position, pose.carry((1, 0, 0.7)))


def parked(t):
    return STILL


def until(end, wrong):
    return lambda t: wrong if t < end else STILL


@pytest.mark.parametrize(
    ("slam", "most"), [(rtabmap, 0.05), (slam_toolbox, 0.05), (markers, 0.08), (None, 0.1)]
)
def test_a_loop_closes_with_no_setting(told, slam, most):
    loop = Loop()
    memory = told(loop.rows(slam) + [put(t, name) for name, t in THINGS.items()])
    errors = [error(memory, name, loop.true(t)) for name, t in THINGS.items()]
    assert math.dist(*(each(36).carry((1, 0, 0)) for each in (loop.true, loop.odometry))) > 1
    assert max(errors) < most
    assert not memory.problems.skipped


def test_a_loop_that_is_longer_than_the_trail_closes_too(told, monkeypatch):
    monkeypatch.setattr(trail, "MAX_STEPS", 30)
    loop = Loop()
    memory = told([*loop.rows(slam_toolbox, step=2), put(21, "pen"), put(36.8, "cap")])
    assert max(error(memory, name, loop.true(t)) for name, t in (("pen", 21), ("cap", 36.8))) < 0.1


def test_a_graph_without_its_stamps_is_dated_by_the_way_that_was_driven(told):
    loop = Loop()
    memory = told([*loop.rows(lambda t, nodes: [(t + 0.6, *rtabmap(t, nodes)[1][1:])]), put(36, "cap")])
    assert error(memory, "cap", loop.true(36)) < 0.05


def test_another_graph_with_the_same_ids_moves_nothing(told):
    loop = Loop()
    other = slam_toolbox(50, {id: Pose(x=id % 2, y=20) for id in range(1, 60)})[1]
    assert error(told([*loop.rows(slam_toolbox), other, put(36, "cap")]), "cap", loop.true(36)) < 0.05


def test_what_a_correction_puts_into_a_private_room_is_erased(tmp_path, plain_settings):
    bath = Room(name="bathroom", polygon=((-2, -2), (2, -2), (2, 2), (-2, 2)))
    settings = plain_settings.updated({"privacy.rooms": ["bathroom"]})
    with Memory(tmp_path, settings, places=Places(rooms=(bath,))) as memory:
        for t, topic, message in localised(ticks(0, 6), parked, until(5, Pose(x=9, y=0))):
            memory.receive(topic, message.__msgtype__, message)
            if t == 2:
                look(memory, snapshot(T0 + t, 9, 0))
        assert memory.log.count(Snapshot)
        memory.flush()
        assert not memory.log.count(Snapshot)


def test_the_fields_that_follow_those_which_are_read_may_be_any():
    (_, _, info), _ = rtabmap(1, {7: STILL})
    assert (
        _deserialize(
            bytes(TYPES.serialize_cdr(info, info.__msgtype__)) + bytes(range(99)), info.__msgtype__, False
        ).ref_id
        == 7
    )


@pytest.mark.parametrize("wrong", [Pose(x=5, y=0), Pose(x=0.3, y=0.6), Pose(x=0, y=0, yaw=2)])
@pytest.mark.parametrize("slam", [None, slam_toolbox])
def test_a_wrong_start_is_put_right_by_the_jump(told, wrong, slam):
    def driving(t):
        return Pose(x=0.2 * t, y=0)

    rows = localised(ticks(0, 12), driving, until(10, wrong))
    nodes = {t: until(9.5, wrong)(t).then(driving(t)) for t in (1, 5, 9.5)}
    for count in (1, 2, 3) if slam else ():
        rows += slam([*nodes][count - 1], dict(enumerate([*nodes.values()][:count])))
    memory = told([*rows, put(2, "mug"), put(9.75, "pen"), put(11, "cap")])
    assert max(error(memory, name, driving(t)) for name, t in (("mug", 2), ("pen", 9.75), ("cap", 11))) < 0.05


def test_a_jump_is_followed_while_the_robot_runs_and_a_false_one_is_undone(memory):
    rows = localised(ticks(0, 40), parked, lambda t: Pose(x=4, y=0) if 5 <= t < 25 else STILL)
    for _, topic, message in ordered([*rows, put(2, "mug"), put(20, "pen")]):
        memory.receive(topic, message.__msgtype__, message)
    assert max(error(memory, name, STILL) for name in ("mug", "pen")) < 0.01


@pytest.mark.parametrize("wrong", [Pose(x=5, y=0), Pose(x=0.6, y=0)])
def test_what_a_jump_may_move_is_not_found_until_it_is_followed(memory, wrong):
    rows = [*localised(ticks(0, 20), parked, until(5, wrong)), put(2, "mug"), put(9, "pen")]
    statuses = {}
    for t, topic, message in ordered(rows):
        memory.receive(topic, message.__msgtype__, message)
        if t in (4, 10, 20):
            statuses[t] = [memory.find(name).status for name in ("mug", "pen")]
    assert statuses == {4: ["found", "not_found"], 10: ["unsure", "found"], 20: ["found", "found"]}


def test_a_jump_that_would_put_the_way_so_far_off_the_map_moves_nothing(told):
    rows = localised(
        ticks(0, 30), lambda t: Pose(x=1 + min(t, 20) / 2, y=1), lambda t: Pose(x=-7 * (t > 25), y=0)
    )
    assert error(told([*rows, mapped(0, flat()), put(2, "mug")]), "mug", Pose(x=2, y=1)) < 0.01


def test_nor_does_one_after_a_long_way_on_a_fixed_map(told):
    def patrol(t):
        return Pose(x=6 + 4 * math.sin(t / 4), y=1)

    rows = localised(ticks(0, 60), patrol, lambda t: Pose(x=0.001 * t + 0.6 * (t > 55), y=0))
    assert error(told([*rows, mapped(0, flat()), put(50, "mug")]), "mug", patrol(50)) < 0.06


def test_what_came_before_odometry_was_reset_stays(told):
    rows = localised(ticks(0, 20), until(10, Pose(x=6, y=0)), lambda t: Pose(x=6 * (t >= 15), y=0))
    memory = told([*rows, put(2, "mug"), put(12, "pen")])
    assert max(error(memory, name, Pose(x=6, y=0)) for name in ("mug", "pen")) < 0.01


@pytest.mark.parametrize(("then", "xs"), [([box(6, 0, 0.75)], [0, 0]), ([box(6.3, 0, 2, (0.2, 6))], [5, 0])])
def test_what_a_robot_saw_before_it_was_carried_away_stays(memory, then, xs):
    for t, topic, message in localised(ticks(0, 30), parked, until(15, Pose(x=5, y=0))):
        memory.receive(topic, message.__msgtype__, message)
        if t in (2, 10) and message.transforms[0].child_frame_id == "odom":
            look(memory, snapshot(T0 + t, 5, 0), then if t == 10 else [box(6, 0, 0.75)])
    assert [each.pose.x for _, each in memory.log.between(Snapshot)] == pytest.approx(xs)


@pytest.mark.parametrize(
    ("then", "xs"), [(view(0) // 2, [0, 0]), (view(1), [5, 0])], ids=["dimmed", "carried"]
)
def test_without_depth_its_pictures_tell_that(memory, then, xs):
    for t, topic, message in localised(ticks(0, 30), parked, until(15, Pose(x=5, y=0))):
        memory.receive(topic, message.__msgtype__, message)
        if t in (2, 10) and message.transforms[0].child_frame_id == "odom":
            jpeg = cv2.imencode(".jpg", then if t == 10 else view(0))[1].tobytes()
            look(memory, snapshot(T0 + t, 5, 0).model_copy(update={"intrinsics": None}), jpeg=jpeg)
    assert [each.pose.x for _, each in memory.log.between(Snapshot)] == pytest.approx(xs)


def test_the_localisers_doubt_reaches_the_answer_until_it_is_resolved(told):
    spreads = {1: 0.02, 11: 0.25, 21: 4.0}
    rows = [*localised(ticks(0, 30), parked), *(amcl(t, STILL, each) for t, each in spreads.items())]
    memory = told([*rows, put(5, "mug"), put(15, "pen"), put(25, "cap"), act(26, room="den")])
    mug, pen, cap = (memory.find(name) for name in ("mug", "pen", "cap"))
    assert [each.status for each in (mug, pen, cap, memory.find("fork"))] == [
        "found",
        "found",
        "unsure",
        "found",
    ]
    assert mug.matches[0].confidence > pen.matches[0].confidence > cap.matches[0].confidence
    assert cap.matches[0].position_radius > 2
    assert not memory.find("fork").matches[0].viewpoint
    right = Pose(x=3, y=0)
    for t, topic, message in [amcl(31, right, 0.02), *localised(ticks(31, 33), parked, lambda t: right)]:
        memory.receive(topic, message.__msgtype__, message, T0 + t)
    memory.flush()
    assert max(error(memory, "mug", STILL), error(memory, "cap", right)) < 0.01
    assert memory.find("cap").status == "found"


@pytest.mark.parametrize(
    "stamp", [lambda t: 0.0, lambda t: 0.2, lambda t: T0 + t - 20, lambda t: T0 + t - 900]
)
def test_a_stale_transform_does_not_move_the_robot(told, stamp):
    rows = [planar(t, "odom", "base_link", STILL) for t in ticks(0, 12)]
    rows += [planar(t, "map", "odom", Pose(x=6, y=0)) for t in ticks(0, 5) + ticks(9, 12)]
    rows += [planar(t, "map", "odom", STILL, stamp(t)) for t in ticks(5.5, 8.5)]
    memory = told([*rows, act(2), act(7), act(11)])
    assert [each.pose.x for each in actions(memory)] == [6, 6, 6]


def test_old_stamps_that_go_on_are_those_of_a_clock_that_was_set_back(told):
    rows = [
        planar(t, "map", "base_link", Pose(x=1 + (t > 5), y=0), T0 + t - 900 * (t > 5)) for t in ticks(0, 20)
    ]
    assert actions(told([*rows, act(18)]))[0].pose.x == 2


def test_the_best_graph_is_chosen_with_its_stamps_and_no_other_markers():
    rows = [*slam_toolbox(1, {1: STILL}), *markers(1, {1: STILL}), amcl(1, STILL, np.nan)]
    offered = {topic: message.__msgtype__ for _, topic, message in rows} | {"/tagmem/markers": topics.MARKERS}
    offered |= {"/rtabmap/map": topics.GRID, "/global_costmap/costmap": topics.GRID, "/plan": topics.PATH}
    others = {"/rtabmap/map", "/amcl_pose"}
    assert set(topics.sensor_topics(offered, Topics())) == {*(row[1] for row in rows[:2]), *others}
    assert set(topics.sensor_topics(offered, Topics(trajectory="none"))) == others
