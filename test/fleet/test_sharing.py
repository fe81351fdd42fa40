"""What one robot saw, the others know, and what is one robot's own stays so."""

import time
from random import Random

import pytest
from fleets import level, settings_for, where
from staged import FLAT, staged
from story import did, heard, moved, saw, scene

from bag_tools.speed.agreement import beliefs_of
from tagmem_ros.memory import Action, Memory, Rule, Task


def test_one_robot_moves_the_cup_and_the_other_finds_it_with_its_picture(fleet):
    a, b = fleet.join("a"), fleet.join("b")
    did(a, "pick", "cup", "desk", "office", stamp=10)
    did(a, "place", "cup", "sink", "kitchen", stamp=20)
    saw(a, 21, scene(1))
    saw(b, 20.5, scene(2))
    a.flush(), b.flush()
    level(a, b)
    answer, own = b.find("cup"), a.find("cup")
    assert (answer.status, where(b, "cup")) == ("found", [("kitchen", "sink", "a")])
    assert answer.message == "The cup is in the sink in the kitchen, according to a."
    assert answer.matches[0].image == own.matches[0].image is not None
    assert own.matches[0].robot == ""
    assert (b.pending, b.exchange().unsent, b.exchange().unreceived) == (0, 0, 0)


def test_pictures_stay_on_the_robot_if_it_is_set_so(fleet, postgres):
    a, b = fleet.join("a", fleet__pictures=False), fleet.join("b")
    did(a, "place", "cup", "sink", stamp=20)
    saw(a, 21, scene(1))
    a.flush()
    level(a, b)
    assert (b.find("cup").status, b.find("cup").matches[0].image) == ("found", None)
    sql = "SELECT count(*), count(jpeg) + count(png) FROM tagmem.parcels WHERE kind = 'snapshot'"
    assert postgres.query(fleet.url, sql) == [(1, 0)]


def test_what_was_seen_arrives_indexed(tmp_path, url):
    with staged(tmp_path / "a") as flat:
        flat.memory.close()
        flat.memory = Memory(tmp_path / "a", settings_for("a", url, vision__enabled=True))
        flat.has_depth = True
        flat.put("mug", "table"), flat.put("book", "desk")
        flat.visit("table", "desk")
        flat.carry("book", "counter")
        flat.take("mug")
        flat.visit("table", "table")
        with Memory(tmp_path / "b", settings_for("b", url, vision__enabled=True)) as b:
            assert flat.memory.catch_up(60)
            flat.extract = None  # no picture may be indexed again
            level(flat.memory, b)
            assert b.catch_up(60)
            assert list(beliefs_of(b)) == list(beliefs_of(flat.memory))
            match = b.find("book").matches[0]
            assert (match.surface, match.box) == ("counter", flat.ask("book").matches[0].box)
            assert match.box and b.find("mug").status == flat.ask("mug").status != "found"


def test_a_new_robot_with_other_models_indexes_the_pictures_itself(fleet, tmp_path):
    with staged(tmp_path / "a") as flat:
        flat.memory.close()
        a = flat.memory = fleet.join("a", vision__enabled=True)
        flat.put("mug", "table")
        flat.visit("table")
        assert a.catch_up(60)
        a.exchange(60)
        a.close()
        flat.fingerprint = "words frames"
        b = fleet.join("b", vision__enabled=True)
        b.exchange(60)
        assert b.catch_up(60)
        assert (b.store.get("eye"), where(b, "mug")) == ("words frames", [("kitchen", "table", "a")])


def test_each_robot_has_its_own_gripper_whereabouts_and_tasks(fleet):
    a, b = fleet.join("a"), fleet.join("b")
    did(a, "navigate", room="kitchen", stamp=1)
    did(b, "navigate", room="office", stamp=2)
    a.declare(tasks=[Task(verb="press", object="button", total=3)])
    did(a, "pick", "cup", "sink", stamp=3)
    did(b, "pick", "pen", "desk", stamp=4)
    did(b, "press", "button", stamp=4.5)
    level(a, b)
    assert b.find("cup").message == "The cup is being carried by a."
    assert where(b, "cup") == [("kitchen", "", "a")]
    did(a, "place", surface="table", stamp=5)
    level(a, b)
    assert where(a, "cup") == [("kitchen", "table", "")]
    assert [(match.held, match.robot) for match in a.find("pen").matches] == [(True, "b")]
    assert ([task.done for task in a.progress().tasks], list(b.progress().tasks)) == ([0], [])


def test_robots_may_reuse_an_instance_and_an_action_id(fleet):
    a, b = fleet.join("a"), fleet.join("b")
    did(a, "place", "cup", "sink", instance="1", id="x", stamp=10)
    did(b, "place", "cup", "desk", instance="1", id="x", stamp=20)
    level(a, b)
    assert {(m.instance, m.surface) for m in a.find("all cups").matches} == {("1", "sink"), ("1@b", "desk")}
    did(a, "place", surface="shelf", instance="1@b", stamp=30)
    did(b, "pick", "cup", "sink", instance="7", stamp=40)
    did(b, "place", "cup", "bed", instance="7", stamp=50)
    level(a, b)
    assert {(m.instance, m.surface) for m in b.find("all cups").matches} == {("7", "bed"), ("1", "shelf")}


def test_places_names_and_rules_are_shared(fleet):
    a, b = fleet.join("a"), fleet.join("b")
    did(b, "place", "pen", position=(20, 0, 0.8), stamp=5)
    a.set_places(FLAT)
    did(a, "place", "cup", "table", stamp=10)
    heard(a, "Toys belong on the desk.")
    _, (rule,) = a.declare(rules=[Rule(object="cup", surface="counter")])
    level(a, b)
    assert where(b, "pen") == [("office", "desk", "")]
    assert b.find("Where does the cup belong?").matches[0].surface == "counter"
    b.name("pantry", room="kitchen")
    b.name("goblet", instance=b.find("cup").matches[0].instance)
    b.declare(cancel=[each.id for each in b.archive.rules() if each.object == "cup"])
    level(a, b)
    assert where(a, "goblet") == [("pantry", "table", "")]
    assert rule not in [each.id for each in a.archive.rules()] and len(a.archive.rules()) == 1
    assert list(beliefs_of(a)) == list(beliefs_of(b))


def test_a_thing_on_another_map_has_no_viewpoint(fleet):
    a, b = fleet.join("a"), fleet.join("b")
    a.set_places(FLAT.model_copy(update={"map": "upstairs"}))
    b.set_places(FLAT.model_copy(update={"map": "cellar", "surfaces": ()}))
    did(a, "place", "cup", position=(0, 0, 0.8))
    level(a, b)
    match = b.find("cup").matches[0]
    assert (match.map_id, match.surface, match.position, b.places().map) == (
        "upstairs",
        "table",
        None,
        "cellar",
    )


def test_a_slow_clock_does_not_put_a_robots_moves_first(fleet):
    a, b = fleet.join("a", clock=time.time), fleet.join("b", clock=lambda: time.time() - 300)
    a.record(Action(verb="place", object="cup", surface="sink", stamp=time.time() - 10))
    b.record(Action(verb="pick", object="cup", surface="sink"), Action(verb="place", surface="desk"))
    level(a, b)
    assert [where(each, "all cups") for each in (a, b)] == [[("", "desk", "b")], [("", "desk", "")]]
    assert b.exchange().clock_offset == pytest.approx(300, abs=30)


def test_a_clock_that_is_days_ahead_does_not_have_the_last_word(fleet):
    a, b = fleet.join("a", clock=time.time), fleet.join("b", clock=lambda: time.time() + 1e6)
    b.record(Action(verb="place", object="cup", surface="sink", stamp=b.now() - 60))
    level(b, a)
    a.record(Action(verb="pick", object="cup", surface="sink"), Action(verb="place", surface="desk"))
    assert where(a, "all cups") == [("", "desk", "")]


def test_a_clock_that_was_set_right_while_offline_sends_nothing_from_the_future(fleet):
    with fleet.join("b", clock=lambda: time.time() - 3000) as b:
        b.exchange(60)
    with Memory(b.folder, settings_for("b"), clock=time.time) as b:
        b.record(Action(verb="place", object="cup", surface="sink"))
    a = fleet.join("a", clock=time.time)
    level(fleet.join("b", clock=time.time), a)
    assert a.log.newest() == pytest.approx(time.time(), abs=300)


def random_report(chance, memory):
    known = [match.instance for match in memory.inventory() if not {"#", "@"} <= set(match.instance)]
    fields = {
        "verb": ["pick", "place", "pick", "place", "see", "see", "miss", "navigate", "give"],
        "object": ["mug", "mug", "bowl", "box", "trolley", ""],
        "surface": ["", "table", "desk", "table", "bowl", "box", "trolley"],
        "room": ["", "kitchen", "kitchen", "office"],
        "instance": [""] * 8 + ["1", "2", *known[:3]],
        "position": [None] * 4 + [(0, 0, 0.8), (0, 0.5, 0.8), (20, 0, 0.03)],
        "actor": [""] * 6 + ["Ann"],
    }
    return Action(stamp=chance.randint(1, 25), **{name: chance.choice(of) for name, of in fields.items()})


@pytest.mark.parametrize("seed", range(2))
def test_the_order_of_arrival_leaves_no_trace(fleet, seed):
    """Stamps are few, so that robots often share one."""
    chance = Random(seed)
    robots = [fleet.join(name) for name in ("a", "b", "c")]
    if seed % 2:
        robots[1].set_places(FLAT)
    for _ in range(12):
        memory = chance.choice(robots)
        entries = memory.record(*(random_report(chance, memory) for _ in range(4)))
        chance.choice(robots).exchange(60)
        if chance.random() < 0.2:
            memory.retract(entries[0])
    robots[0].forget(since=8, until=9)
    level(*robots)
    desk = fleet.join("desk")
    level(desk, *robots)
    expected = list(beliefs_of(desk))
    assert len(expected) > 40
    assert [list(beliefs_of(each)) for each in robots] == [expected] * 3
    desk.reindex()
    assert list(beliefs_of(desk)) == expected


def test_a_desk_catches_up_with_one_command(fleet, tagmem, tmp_path):
    a = fleet.join("a")
    moved(a, "cup", "desk", "sink")
    a.exchange(60)
    sync = ("sync", "--db", tmp_path / "desk", "--set", "robot=desk", "--set", f"fleet.url={fleet.url}")
    assert tagmem(*sync) == (0, "desk sent 0 facts and received 2.\n", "")
    assert tagmem(*sync) == (0, "desk sent 0 facts and received 0.\n", "")
    assert "in the sink" in tagmem("find", "cup", "--db", tmp_path / "desk")[1]
    assert "fleet.url" in tagmem("sync", "--db", tmp_path / "desk")[2]
