import math

import pytest
from story import did, moved, surfaces

from tagmem_ros.errors import TagmemError
from tagmem_ros.files import load_lines
from tagmem_ros.memory import Action, Rule, Task
from tagmem_ros.query import find
from tagmem_ros.store.places import Places, Room
from tagmem_ros.store.records import Pose


def stock(memory, names):
    memory.record(
        *(
            Action(verb="place", object=name, instance=f"i{n}", surface=f"bin {n}")
            for n, name in enumerate(names)
        )
    )


def test_more_than_fifty_things_are_answered_whole(memory):
    parts = [f"part {n}" for n in range(60)]
    stock(memory, parts + ["mug"] * 60)
    assert surfaces(memory, ", ".join(parts)) == [f"bin {n}" for n in range(60)]
    assert len(surfaces(memory, "60 mugs")) == 60
    assert memory.find("70 mugs").message.startswith("Only 60 of 70")
    with pytest.raises(TagmemError, match="limit of 1,000 things"):
        memory.find("1001 mugs")


@pytest.mark.parametrize(("query", "said"), [("all cartons", "first 5"), ("what is on bin 7?", "latest 5")])
def test_an_answer_that_is_cut_says_so(memory, monkeypatch, query, said):
    monkeypatch.setattr(find, "MAX_RESULTS", 5)
    stock(memory, [f"carton {n}" for n in range(8)])
    answer = memory.find(query)
    assert (answer.status, said in answer.message) == ("unsure", True)


def test_a_crowd_of_names_or_twins_is_searched_in_full(memory):
    stock(memory, [f"carton {n}" for n in range(70)] + ["mug"] * 70)
    assert memory.find("where is carton 7?").matches[0].surface == "bin 7"
    assert len(surfaces(memory, "all cartons")) == len(surfaces(memory, "all mugs")) == 70


def test_any_one_of_a_crowd_is_found_though_the_latest_have_gone(memory):
    stock(memory, [f"carton {n}" for n in range(30)] + ["mug"] * 30)
    for query in ("carton", "mug"):
        for _ in range(12):
            match = memory.find(query).matches[0]
            memory.record(Action(verb="give", object=match.object, instance=match.instance))
        assert memory.find(query).status == "found"


def test_who_moved_a_container_moved_what_was_in_it_however_long_ago(memory, monkeypatch):
    monkeypatch.setattr("tagmem_ros.query.moves.MAX_HOPS", 4)
    did(memory, "place", "cup", "tub", "kitchen")
    moved(memory, "tub", "", "sink", actor="Ann")
    did(memory, "place", "fork", "tub", "kitchen")
    for surface in ("desk", "sink") * 3:
        moved(memory, "tub", "", surface)
    by = {
        who: {m.object for m in memory.search(actor=who).matches} - {"tub"} for who in ("Ann", "Bo", "robot")
    }
    assert by == {"Ann": {"cup"}, "Bo": set(), "robot": {"cup", "fork"}}


def test_another_word_keeps_a_names_number(memory):
    stock(memory, ["carton 12", "carton 21"])
    meaning = memory.beliefs.vocabulary.meaning
    assert [meaning(f"box {n}", "obj", lambda _, kinds: kinds).names for n in (21, 3)] == [("carton 21",), ()]


def test_a_forgotten_name_leaves_the_index(memory):
    did(memory, "place", "secret diary", "desk")
    memory.forget(object="diary")
    assert not memory.store.value("SELECT count(*) FROM cues")


def test_each_of_many_rules_and_tasks_keeps_its_own_result(memory):
    names = [f"part {n}" for n in range(40)]
    memory.declare(
        rules=[Rule(object=name, surface=f"bin {n}", room="store") for n, name in enumerate(names)],
        tasks=[Task(verb="press", object=name, total=2) for name in names],
    )
    memory.declare(rules=[Rule(object="Part_7", surface="crate", room="store")])
    did(memory, "press", "part 3")
    assert surfaces(memory, "part 7, part 8", when="belongs") == ["crate", "bin 8"]
    assert [task.done for task in memory.progress().tasks] == [int(n == 3) for n in range(40)]


def test_a_fine_outline_places_points_as_a_coarse_one_does():
    ring = [(9 * math.cos(n * math.tau / 2000), 9 * math.sin(n * math.tau / 2000)) for n in range(2000)]
    booth = Room(name="booth", polygon=[(0, 0), (2, 0), (2, 2), (0, 2)])
    places = Places(rooms=[Room(name="hall", polygon=ring), booth, Room(name="yard", point=(20, 0))])
    assert [places.room_at(x, 1) for x in (1, 2.2, 9.3, 9.6)] == ["booth", "hall", "hall", "yard"]


def test_a_sentence_of_too_many_steps_is_doubted(memory):
    did(memory, "", text="Pressed the button 150 times.")
    assert not memory.recorder.problems.doubted
    did(memory, "", text="Pressed the button 999 times.")
    assert "200 steps" in memory.recorder.problems.why_doubted["an action"]


def test_a_deeply_nested_line_is_refused(tmp_path):
    (tmp_path / "poses.jsonl").write_text("[" * 100_000)
    with pytest.raises(TagmemError, match="line 1: nested deeper"):
        list(load_lines(tmp_path / "poses.jsonl", Pose))


@pytest.mark.parametrize("text", ["", "# none yet\nrooms:\n"])
def test_an_empty_places_file_is_named(tagmem, tmp_path, caplog, text):
    file = tmp_path / "places.yaml"
    file.write_text(text)
    assert tagmem("places", "--places", file)[0] == 0
    assert "names no rooms or surfaces" in caplog.text
    status, out, _ = tagmem("doctor", "--db", tmp_path / "db", "--set", f"places={file}")
    assert (status, "names no rooms or surfaces" in out) == (1, True)
