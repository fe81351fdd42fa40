import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from story import did, png, scene, surfaces

from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Action, Memory
from tagmem_ros.options import FindOptions, ForgetOptions, RecallOptions, SearchOptions
from tagmem_ros.query.answers import FindRequest, RecallRequest, SearchRequest
from tagmem_ros.store.selection import ForgetRequest


@pytest.mark.parametrize(
    ("options", "request_type"),
    [
        (FindOptions, FindRequest),
        (SearchOptions, SearchRequest),
        (RecallOptions, RecallRequest),
        (ForgetOptions, ForgetRequest),
    ],
)
def test_each_field_of_a_request_is_a_typed_option(options, request_type):
    assert set(options.__annotations__) == set(request_type.model_fields) - {"query", "asked"}


@pytest.mark.parametrize("call", ["find", "brief", "search", "recall", "ask"])
def test_an_option_that_a_planner_made_up_is_named(memory, call):
    with pytest.raises(TagmemError, match="colour: unknown key"):
        getattr(memory, call)("mug", colour="red")


def test_every_call_on_a_closed_memory_says_so(memory, tmp_path):
    did(memory, "place", "mug", "desk")
    arguments = dict.fromkeys(["find", "ask", "brief", "name"], ("mug",)) | {
        "history": memory.inventory(),
        "expect": [{}],
        "doubt_while": [bool],
        "keep_replies_with": [print],
        "keep_reply": ["{}"],
        "receive": ["/topic", "type", None],
        "idle": [1],
        "merge": [tmp_path],
        "retract": [1],
        "teach": ["mug", png(scene(0))],
        "set_places": [memory.places()],
    }
    options = {"forget": {"object": "mug"}, "name": {"surface": "desk"}}
    memory.close()
    calls = {name for name in dir(Memory) if not name.startswith("_")} - {"close"}
    assert {"pending", "batch", "record", *arguments} <= calls
    for name in calls:
        with pytest.raises(TagmemError, match="is closed"):
            getattr(memory, name)(*arguments.get(name, ()), **options.get(name, {})).__enter__()
    with pytest.raises(TagmemError, match="is closed"):
        memory.archive.export(tmp_path / "out")
    memory.close()


def test_closing_waits_for_the_calls_under_way_and_keeps_what_they_stored(memory, plain_settings):
    busy, stored = threading.Barrier(9), []

    def work(call):
        call()
        busy.wait()
        with pytest.raises(TagmemError, match="is closed"):
            for _ in itertools.count():
                call()

    def record():
        stored.extend(memory.record(Action(verb="place", object="mug", surface="desk")))

    with ThreadPoolExecutor(8) as pool:
        calls = [record, memory.status, lambda: memory.find("mug"), lambda: memory.recall("mug")]
        workers = [pool.submit(work, call) for call in calls * 2]
        busy.wait(60)
        memory.close()
    assert [worker.exception() for worker in workers] == [None] * 8
    with Memory(memory.folder, plain_settings) as again:
        assert again.status()["actions"] == len(stored)


def test_closing_inside_a_batch_is_refused_and_loses_nothing(memory):
    with memory.batch():
        did(memory, "place", "mug", "desk")
        with pytest.raises(TagmemError, match="cannot be closed inside"):
            memory.close()
    assert surfaces(memory, "mug") == ["desk"]


def test_a_thread_that_asked_leaves_no_descriptor(memory):
    def ask_and_count():
        (thread := threading.Thread(target=memory.status)).start()
        thread.join()
        return sum(file.path.startswith(str(memory.folder)) for file in psutil.Process().open_files())

    assert len({ask_and_count() for _ in range(10)}) == 1
