"""What another robot did, holds or was told is never taken for this one's."""

import pytest
from fleets import level, settings_for, where
from slam import flat, mapped
from staged import FLAT, staged
from story import did, heard, moved, saw, scene

from tagmem_cli.view.film import film
from tagmem_ros.memory import Memory, Place, Rule, Task
from tagmem_ros.sensors import topics
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.records import Pose


@pytest.fixture
def a(fleet):
    return fleet.join("a")


@pytest.fixture
def b(fleet):
    return fleet.join("b")


def test_who_saw_it_last_did_not_move_it(a, b):
    a.declare(tasks=[Task(verb="bring", object="cup")])
    now = a.now()
    did(a, "pick", "cup", "desk", stamp=now + 0.1)
    did(a, "place", "cup", "sink", stamp=now + 0.2)
    saw(a, now + 0.3, scene(1))
    did(b, "see", "cup", "sink", stamp=now + 20)
    saw(b, now + 20, scene(2))
    a.flush(), b.flush()
    own = a.find("cup").matches[0].image
    saw(b, now + 0.25, scene(3), topic="/rear/compressed")
    b.flush()
    level(a, b)
    assert b.find("Who moved the cup?").message.startswith("A moved it")
    assert [b.search(actor=name).total for name in "ab"] == [1, 0]
    assert a.find("cup").matches[0].image == own
    assert a.progress().tasks[0].done == 1


def test_what_a_person_took_is_in_no_gripper(a, b):
    did(b, "pick", "cup", "desk", actor="Ann")
    did(b, "pick", "pen", "desk")
    level(a, b)
    assert a.find("cup").message == "The cup is being carried, according to b."
    assert a.search("cup").message.endswith("The cup is being carried, according to b.")
    assert a.search("pen").message.endswith("The pen is being carried by b.")


def test_what_you_moved_is_what_this_robot_moved(a, b):
    moved(a, "cup", "desk", "sink")
    did(b, "pick", "cup", "bed", stamp=100), did(b, "place", "cup", "shelf")
    moved(b, "pen", "bed", "sofa")
    level(a, b)
    assert [m.surface for m in a.find("Where is the cup that you moved?").matches] == ["sink"]
    assert [m.surface for m in a.find("What did you move?").matches] == ["sink"]
    assert a.find("Where is the pen that you moved?").message.startswith("B moved it")
    assert a.find("Where is the cup that b moved?").matches[0].surface == "shelf"


def test_another_robots_work_is_no_progress(a, b):
    a.set_places(FLAT)
    did(a, "see", "hat", "desk", stamp=1)
    a.declare(tasks=[Task(verb="place", object="cup", target="table", total=3)])
    did(a, "place", "cup", "table")
    did(b, "pick", "cup", "desk", stamp=a.log.newest() + 1), did(b, "place", "cup", "table")
    level(a, b)
    assert [(task.done, task.remaining) for task in a.progress().tasks] == [(1, 2)]
    heard(b, "Press the button twice.")
    level(a, b)
    assert "button" not in a.progress().message


def test_nothing_is_put_into_a_bowl_that_another_robot_carries(a, b):
    did(b, "pick", "bowl", "desk", "office", stamp=10)
    did(a, "place", "apple", "bowl", "kitchen", stamp=20)
    level(a, b)
    assert [(m.room, m.held, m.robot) for m in a.find("apple").matches] == [("kitchen", False, "")]


def test_two_maps_with_the_same_names_keep_their_things_and_rules(a, b):
    a.set_places(FLAT.model_copy(update={"map": "upstairs"}))
    b.set_places(FLAT.model_copy(update={"map": "cellar"}))
    did(a, "place", "cup", "table", stamp=10)
    did(b, "pick", "cup", "table", stamp=20), did(b, "place", "cup", "desk")
    did(b, "place", "pen", "desk")
    a.declare(rules=[Rule(object="cup", surface="counter")])
    b.declare(rules=[Rule(object="cup", surface="desk")])
    level(a, b)
    assert [where(each, "cup") for each in (a, b)] == [[("kitchen", "table", "")], [("office", "desk", "")]]
    assert a.find("pen").message == "The pen is on the desk in the office, according to b on the map cellar."
    assert [[rule.surface for rule in each.archive.rules()] for each in (a, b)] == [["counter"], ["desk"]]


def test_a_robot_knows_the_floors_that_another_has_mapped(a, b):
    def load(memory, grid):
        memory.receive("/map", topics.GRID, mapped(0, grid)[2])

    for grid, name in ((flat(), "cup"), (flat((5, 10)), "pen")):
        load(a, grid), did(a, "place", name, position=(2, 2, 0.7))
    load(b, flat())
    level(a, b)
    assert [b.find(name).matches[0].position for name in ("cup", "pen")] == [(2, 2, 0.7), None]
    load(b, flat((5, 10)).moved(Pose(x=3, y=1)))
    assert b.places().map == a.places().map == "floor 2 of a"
    assert b.find("pen").matches[0].position == pytest.approx((5, 3, 0.7), abs=0.05)


def test_the_server_keeps_the_latest_grid_of_each_floor(a, fleet):
    for grid in (flat(), flat((5, 10))):
        a.receive("/map", topics.GRID, mapped(0, grid)[2])
        a.exchange(60)
    level(a, b := fleet.join("b"))
    floors = [[grid.floor for _, grid in each.log.between(Grid)] for each in (a, b)]
    assert floors == [["map", "floor 2 of a"]] * 2


def test_a_picture_that_stayed_on_its_robot_is_not_offered(tmp_path, url):
    with staged(tmp_path / "a") as flat:
        flat.memory.close()
        flat.memory = Memory(
            tmp_path / "a", settings_for("a", url, vision__enabled=True, fleet__pictures=False)
        )
        flat.has_depth = True
        flat.put("mug", "table")
        flat.visit("table")
        with Memory(tmp_path / "b", settings_for("b", url, vision__enabled=True)) as b:
            assert flat.memory.catch_up(60)
            level(flat.memory, b)
            assert b.catch_up(60)
            match = b.find("mug").matches[0]
            assert (match.surface, match.image_id, match.box) == ("table", 0, None)
            assert match.viewpoint and match.extent and not film(b, 0, Place()).views
            b.reindex()
            assert b.find("mug").matches[0] == match
            assert b.brief("Where is the mug?").exhibits == b.recall("mug").images == ()
