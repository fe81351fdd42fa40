import pytest
from fleets import level, where
from staged import staged
from story import did, moved, saw, scene

from tagmem_ros.memory import Rule, Task


def on_server(postgres, url):
    tables = " UNION ALL ".join(f"SELECT t::text FROM tagmem.{each} t" for each in ("parcels", "notices"))
    return repr(postgres.query(url, tables))


def on_disk(memory):
    return b"".join(file.read_bytes() for file in memory.folder.glob("memory.db*"))


def test_forgetting_reaches_the_server_and_a_robot_that_was_offline(fleet, postgres):
    a, b = fleet.join("a"), fleet.join("b")
    did(a, "place", "insulin", "shelf", stamp=10)
    did(a, "place", "cup", "shelf", stamp=500)
    level(a, b)
    b.close()
    b = fleet.offline("b")
    did(b, "place", "insulin pen", "desk", stamp=1000)
    moved(b, "insulin", "shelf", "bed")
    b.close()
    a.forget(object="insulin")
    a.exchange(60)
    assert "insulin" not in on_server(postgres, fleet.url)
    b = fleet.join("b")
    level(b, a)
    assert [where(each, "cup")[0][1] for each in (a, b)] == ["shelf", "shelf"]
    for each in (a, b):
        assert [entry.objects for entry in each.recall().entries] == [("cup",), ("insulin pen",)]
    b.forget(object="insulin pen")
    level(a, b)
    assert b"insulin" not in on_disk(a) + on_disk(b) + on_server(postgres, fleet.url).encode()


def test_what_only_the_server_has_is_forgotten_too(fleet, postgres):
    a, b = fleet.join("a"), fleet.join("b")
    level(a, b)
    a.close()
    did(b, "place", "diary", "bed", "bedroom")
    b.exchange(60)
    b.close()
    with fleet.offline("a") as a:
        assert a.forget(room="bedroom").entries == 0
    a = fleet.join("a")
    level(a)
    assert a.find("diary").status == "not_found"
    assert "diary" not in on_server(postgres, fleet.url)


def test_what_is_recorded_afterwards_stays(fleet):
    a, b = fleet.join("a"), fleet.join("b")
    did(a, "place", "cup", "sink", stamp=10)
    level(a, b)
    a.forget(object="cup")
    level(a, b)
    did(a, "place", "cup", "desk", stamp=10)
    newcomer = fleet.offline("c")
    did(newcomer, "see", "cup", "bed", stamp=5)
    newcomer.close()
    level(a, b, fleet.join("c"))
    assert len(b.recall("cup").entries) == 2


def test_any_robot_may_retract_and_no_old_export_brings_it_back(fleet, tmp_path, postgres):
    a, b = fleet.join("a"), fleet.join("b")
    did(a, "place", "cup", "sink")
    did(a, "place", "cup", "attic")
    level(a, b)
    a.archive.export(tmp_path / "old")
    b.retract(b.find("cup").matches[0].entries[0])
    level(a, b)
    assert [each.merge(tmp_path / "old").added for each in (a, b)] == [0, 0]
    assert [where(each, "cup")[0][1] for each in (a, b)] == ["sink", "sink"]
    assert "attic" not in on_server(postgres, fleet.url)


def test_a_forgotten_placing_leaves_nothing_in_another_robots_gripper(fleet):
    b, a = fleet.join("b"), fleet.join("a")
    did(b, "pick", "cup", "sink", "kitchen")
    did(b, "place", "cup", "bed", "bedroom")
    level(a, b)
    a.forget(room="bedroom")
    level(a, b)
    assert [each.find("cup").status for each in (a, b)] == ["not_found", "not_found"]


def test_what_else_a_forgotten_fact_said_stays_known_to_the_fleet(fleet, postgres):
    a, b = fleet.join("a"), fleet.join("b")
    b.declare(rules=[Rule(object="insulin", surface="fridge"), Rule(object="keys", surface="hook")])
    did(b, "", text="I put the keys and the insulin on the desk")
    level(a, b)
    a.forget(object="insulin")
    level(a, b)
    for each in (a, b):
        assert [rule.object for rule in each.archive.rules()] == ["keys"]
        assert [match.surface for match in each.find("keys").matches] == ["desk"]
    assert b"insulin" not in on_disk(a) + on_disk(b) + on_server(postgres, fleet.url).encode()


def declared_and_told(memory):
    """Gives the ids of the task and the rule that are not about the insulin."""
    tasks, rules = memory.declare(
        tasks=[Task(verb="place", object=each, target="bowl") for each in ("insulin", "pear")],
        rules=[Rule(object="insulin", surface="fridge"), Rule(object="keys", surface="hook")],
    )
    did(memory, "", text="I put the keys and the insulin on the desk")
    return tasks[1], rules[1]


def assert_only_the_rest(memory, teller):
    assert [rule.object for rule in memory.archive.rules()] == ["keys"]
    assert where(memory, "keys") == [("", "desk", teller)]
    assert len(memory.recall("keys").entries) == 1
    assert [task.object for task in memory.progress().tasks] == ([] if teller else ["pear"])
    assert b"insulin" not in on_disk(memory)


def test_the_rest_needs_no_word_from_the_robot_that_recorded_it_and_stays_its_own(fleet):
    a, b, c = map(fleet.join, "abc")
    did(a, "place", "cup", "sink")  # so that the stores' ids differ
    task, rule = declared_and_told(b)
    level(a, b, c)
    b.close()
    a.forget(object="insulin")
    assert_only_the_rest(a, "b")
    level(a, c)
    assert_only_the_rest(c, "b")
    level(a, b := fleet.join("b"))
    assert_only_the_rest(b, "")
    assert (b.progress().tasks[0].id, b.archive.rules()[0].id) == (task, rule)
    b.declare(cancel=[rule])
    level(a, b)
    assert not a.archive.rules()


def test_two_robots_that_forget_the_same_keep_the_rest_once(fleet):
    a, b = fleet.join("a"), fleet.join("b")
    declared_and_told(b)
    level(a, b)
    fleet.close()
    for name in "ab":
        with fleet.offline(name) as each:
            each.forget(object="insulin")
    level(*(robots := [fleet.join(name) for name in "abc"]))
    for each, teller in zip(robots, ("b", "", "b"), strict=True):
        assert_only_the_rest(each, teller)
    robots[2].retract(robots[2].recall("keys").entries[0].id)
    level(*robots)
    assert [each.find("keys").matches for each in robots] == [(), (), ()]


def test_two_robots_that_forget_different_parts_keep_what_neither_forgot(fleet):
    a, b = fleet.join("a"), fleet.join("b")
    did(b, "", text="I put the keys, the pen and the insulin on the desk")
    level(a, b)
    fleet.close()
    for name, thing in (("a", "insulin"), ("b", "pen")):
        with fleet.offline(name) as each:
            each.forget(object=thing)
    level(*(robots := [fleet.join(name) for name in "ab"]))
    for each in robots:
        assert [entry.text for entry in each.recall().entries] == ["Put the keys on the desk."]


def test_a_forget_that_comes_only_in_an_export_leaves_the_rest_to_the_fleet(fleet, tmp_path):
    a, b = fleet.join("a"), fleet.join("b")
    declared_and_told(b)
    level(a, b)
    b.archive.export(tmp_path / "whole")
    with fleet.offline("desk") as desk:
        desk.merge(tmp_path / "whole")
        desk.forget(object="insulin")
        desk.archive.export(tmp_path / "part")
    assert [a.merge(tmp_path / "part").added for _ in range(2)] == [2, 0]
    level(a, b)
    assert_only_the_rest(a, "b")
    assert_only_the_rest(b, "")


def test_a_cancelled_rule_does_not_return_with_the_rest(fleet):
    a, b = fleet.join("a"), fleet.join("b")
    did(a, "place", "cup", "sink")
    declared_and_told(b)
    level(a, b)
    a.declare(cancel=[a.archive.rules()[1].id])
    level(a, b)
    a.forget(object="insulin")
    level(a, b, c := fleet.join("c"))
    assert [list(each.archive.rules()) for each in (a, b, c)] == [[], [], []]


def test_a_rule_that_an_offline_robot_cancelled_does_not_return_with_the_rest(fleet):
    a, b, c = map(fleet.join, "abc")
    did(c, "place", "cup", "sink")
    declared_and_told(b)
    level(a, b, c)
    c.close()
    with fleet.offline("c") as c:
        c.declare(cancel=[c.archive.rules()[1].id])
    a.forget(object="insulin")
    level(a, b, c := fleet.join("c"))
    assert [list(each.archive.rules()) for each in (a, b, c)] == [[], [], []]


def test_a_placing_outlasts_a_word_that_only_its_sentence_has(fleet):
    a, b = fleet.join("a"), fleet.join("b")
    did(b, "place", "keys", "desk", text="Done, as Émile wished")
    level(a, b)
    a.forget(object="Émile")
    level(a, b)
    assert [entry.text for entry in a.recall().entries] == ["Put the keys on the desk."]


def test_another_robots_forgotten_journey_leaves_it_in_no_room(fleet):
    a, b = fleet.join("a"), fleet.join("b")
    did(b, "navigate", room="kitchen", stamp=10)
    did(b, "navigate", room="bedroom", stamp=100)
    did(b, "place", "pills", "dresser", stamp=300)
    level(a, b)
    a.forget(since=50, until=200)
    assert a.find("pills").matches[0].room == ""
    level(a, b)
    assert b.find("pills").matches[0].room == ""


def test_a_desk_with_no_models_forgets_and_goes_on(fleet, tmp_path):
    with staged(tmp_path / "a") as flat:
        flat.memory.close()
        a = flat.memory = fleet.join("a", vision__enabled=True)
        flat.put("mug", "table"), flat.put("book", "desk")
        flat.visit("table", "desk")
        assert a.catch_up(60)
        a.exchange(60)
        fleet.join("desk").exchange(60)
        fleet.close()
        a = flat.memory = fleet.join("a", vision__enabled=True)
        assert a.forget(object="mug").snapshots == 1
        did(a, "place", "pen", "desk")
        a.exchange(60)
    desk = fleet.join("desk", vision__enabled=True, vision__image_model=str(tmp_path))
    desk.exchange(60)
    assert (len(desk.archive.latest("image", 9)), len(desk.archive.latest("text", 9))) == (1, 1)


def test_a_forget_that_is_yet_to_be_told_is_named_and_outlives_an_export(fleet, tagmem, tmp_path, caplog):
    with fleet.join("a") as a, fleet.join("b") as b:
        level(a, b)
        a.close()
        did(b, "place", "diary", "bed")
    assert tagmem("forget", "--object", "diary", "--db", a.folder)[0] == 0
    assert "`tagmem sync`" in caplog.text
    tagmem("export", tmp_path / "out", "--db", a.folder)
    tagmem("import", tmp_path / "out", "--db", tmp_path / "restored")
    b = fleet.join("b")
    level(fleet.join("a", store="restored"), b)
    assert b.find("diary").status == "not_found"


@pytest.mark.parametrize("thinner", ["a", "b"])
def test_a_quota_thins_one_store_alone(fleet, thinner):
    a, b = fleet.join("a"), fleet.join("b")
    for n in range(5):
        saw(a, 10 + 10 * n, scene(n))
        a.flush()
    level(a, b)
    {"a": a, "b": b}[thinner].close()
    thinning, other = fleet.join(thinner, snapshots__max_count=2), {"a": b, "b": a}[thinner]
    saw(thinning, 100, scene(9))
    thinning.flush()
    level(thinning, other)
    assert [len(each.archive.latest("image", 99)) for each in (thinning, other)] == [2, 6]


def test_a_forget_by_time_reaches_the_pictures_that_only_the_server_still_has(fleet, postgres):
    a = fleet.join("a", snapshots__max_count=2)
    for n in range(6):
        saw(a, 10 + 10 * n, scene(n))
        a.flush(), a.exchange(60)
    a.forget(until=45)
    a.exchange(60)
    kept = "SELECT stamp FROM tagmem.parcels WHERE jpeg IS NOT NULL ORDER BY stamp"
    assert postgres.query(fleet.url, kept) == [(50,), (60,)]


@pytest.mark.parametrize("told", [{"text": "Done, as Émile wished"}, {"actor": "Émile"}])
def test_a_name_is_forgotten_where_only_an_offline_robot_has_it_in_passing(fleet, postgres, told):
    a, b = fleet.join("a"), fleet.join("b")
    level(a, b)
    b.close()
    with fleet.offline("b") as b:
        did(b, "place", "keys", "desk", **told)
    a.forget(object="Émile")
    level(a)
    level(b := fleet.join("b"), a)
    assert where(a, "keys") == [("", "desk", "b")]
    assert b"mile" not in on_disk(a) + on_disk(b) + on_server(postgres, fleet.url).encode()


def test_a_retraction_takes_the_rest_that_an_offline_robot_logged(fleet):
    a, b = fleet.join("a"), fleet.join("b")
    wrong = did(a, "", text="I put the keys and the insulin on the desk")
    level(a, b)
    b.close()
    with fleet.offline("b") as b:
        b.forget(object="insulin")
    a.retract(wrong)
    level(a, b := fleet.join("b"))
    assert [each.find("keys").matches for each in (a, b)] == [(), ()]
