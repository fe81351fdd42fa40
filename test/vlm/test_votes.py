"""The writer beside the local models: its names are votes on their tracks."""

import pytest
from filmed import seen
from staged import staged
from standin import KEYS, StandIn

from tagmem_ros.store import jobs
from tagmem_ros.store.records import Chunk

PLAIN = ("mug", "book", "apple")


@pytest.fixture
def watched(tmp_path, monkeypatch):
    """A flat, and a function that looks at a surface and has the writer answer, if it is asked."""
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)
    with StandIn() as server, staged(tmp_path) as flat:
        flat.restart(server.settings("openai"))

        def write(surface, objects=""):
            server.default, asked = {"seen": [seen(objects, surface)]}, len(server.requests)
            flat.visit(surface)
            with flat.memory.batch():
                chunk = flat.memory.log.append(Chunk(start=flat.now, stamp=flat.now))
                jobs.Jobs(flat.memory.store, jobs.TAG).add(chunk)
            assert flat.memory.catch_up(30)
            return len(server.requests) > asked

        for thing, along in zip(PLAIN, (0.3, 0.15, 0.0), strict=True):  # from left to right
            flat.put(thing, "desk", along)
        flat.put("stapler", "desk", -0.2, fit=0.0, resembles=("hammer", 0.05))
        yield flat, write


def test_vote_names_the_track_that_vision_could_not_and_is_asked_for_once(watched):
    flat, write = watched
    assert write("desk", "mug 1, book 2, apple 3, stapler 4")
    (match,) = flat.ask("stapler").matches
    assert flat.where("all the staplers") == ("found", "desk")
    assert match.box and match.position and match.instance.startswith("seen#")
    assert not write("desk")


def test_what_the_local_models_are_sure_of_costs_no_call(watched):
    flat, write = watched
    flat.take("stapler")
    assert not write("desk")


def test_voted_name_follows_a_pick_and_a_placing_that_name_nothing(watched):
    flat, write = watched
    write("desk", "mug 1, book 2, apple 3, stapler 4")
    flat.carry("stapler", "table", reported_as="")
    assert flat.where("all the staplers")[1:] == ("table",)


def test_writer_that_the_local_models_contradict_changes_no_answer(watched):
    flat, write = watched
    write("desk", "hammer 1, mug 2, shoe 3, book 4")
    assert [flat.ask(name).status for name in PLAIN] == ["found"] * 3
    assert [len(flat.ask(f"all the {name}s").matches) for name in PLAIN] == [1] * 3
    assert flat.ask("shoe").status != "found"
