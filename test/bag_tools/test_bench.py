"""The benchmarks run and their checks can fail. No time is asserted."""

import random

import pytest

from bag_tools.speed import fleet, interfaces, kills
from bag_tools.speed.figures import Bench, lines_of
from bag_tools.speed.intake import ingest
from bag_tools.speed.lifecycle import lifecycle
from bag_tools.speed.loops import Loop
from bag_tools.speed.node import service
from bag_tools.speed.stores import PLAIN
from tagmem_cli.main import main


def values(figures):
    return {figure.name: figure.value for figure in figures}


def test_the_node_finds_every_object_of_a_filled_store(tmp_path):
    assert values(service(Bench(tmp_path, 0.001)))["found"] == 1


def test_the_features_are_timed_through_each_interface(tmp_path, monkeypatch):
    commands = interfaces._commands
    monkeypatch.setattr(interfaces, "_commands", lambda setup: {"find": commands(setup)["find"]})
    monkeypatch.setattr(interfaces, "SIZES", {"small": 30})
    monkeypatch.setattr(interfaces, "CALLS", 1)
    header, find, *others = (line.split() for line in lines_of(list(interfaces.interfaces(Bench(tmp_path)))))
    assert header == ["CPU", "ms", "Python", "ROS", "command", "MCP", "viewer"]
    assert (find[:2], len(find), len(others)) == (["small:", "find"], 7, 12)


def test_ingest_is_measured_at_both_sizes(tmp_path):
    assert [figure.name for figure in ingest(Bench(tmp_path, 0.001))] == [
        *("bag", "20 actions", "200 actions", "a late fact among 20", "a late fact among 200"),
        *("moving a basket of 0", "moving a basket of 300"),
    ]


@pytest.mark.parametrize("arguments", [["sevrice"], ["day", "--scale", "0"]])
def test_a_mistake_is_refused_before_anything_runs(tmp_path, arguments):
    assert main(["bench", *arguments, "--work", str(tmp_path / "work")]) == 2
    assert not (tmp_path / "work").exists()


def test_a_killed_ingest_loses_nothing_and_a_loss_would_be_noticed(tmp_path):
    loop = Loop()
    step = next(kills.rehearse(loop, PLAIN, tmp_path))
    assert kills.suffer(step, loop, PLAIN, tmp_path, random.Random(3)) == []
    with loop.episode.open_memory(PLAIN, tmp_path / "peace") as memory:
        memory.store.db.execute("DELETE FROM images")
        memory.store.db.execute(
            "DELETE FROM facts WHERE id = (SELECT min(id) FROM facts WHERE kind = 'action')"
        )
        faults = list(kills.faults_left(memory, step, reached=float("inf")))
    assert faults == ["lost an action", "an entry without its image"]


def test_the_node_survives_its_lifecycle_under_load_and_leaks_no_descriptor(tmp_path):
    figures = values(lifecycle(Bench(tmp_path, 0.03)))
    assert (figures["cycles"], figures["crashes"], figures["calls: internal errors"]) == (6, 0, 0)
    assert figures["descriptors after the last"] <= figures["descriptors after the first cleanup"]


def test_one_robot_takes_in_all_that_the_others_send_late(tmp_path):
    assert next(fleet.one_robot(Bench(tmp_path, 0.0003))).value == 300


def test_new_stores_catch_up_through_kills_and_agree(tmp_path, monkeypatch):
    monkeypatch.setattr(fleet, "ROUNDS", 1)
    figures = values(fleet.catch_up(Bench(tmp_path, 0.001)))
    assert (figures["facts on the server"], figures["lost"], figures["doubled"]) == (1000, 0, 0)
    assert figures["different sets of beliefs"] == 1
