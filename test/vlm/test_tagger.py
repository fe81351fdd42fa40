import threading
from contextlib import suppress
from itertools import cycle

import pytest
from filmed import places_of, rover_fixture, seen  # noqa: F401
from standin import KEY, PROVIDERS, Fault

from tagmem_ros import runner
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory
from tagmem_ros.vlm import tagger

MUG = {"seen": [seen("mug", "desk", "study")]}
CAUSES = {
    Fault.RATE_LIMIT: "limiting the rate",
    Fault.DAILY_QUOTA: "quota is spent",
    Fault.BAD_KEY: "refused the API key",
    Fault.SERVER_ERROR: "HTTP 500",
    Fault.HANG: "timed out",
    Fault.HTML: "web page",
    Fault.BLOCKED: "blocked",
    Fault.EMPTY: "empty",
    Fault.TRUNCATED: "cut off",
    Fault.LOOP: "cut off",
}


@pytest.fixture(scope="module", autouse=True)
def _sdks_are_imported():
    """So that a short timeout is not spent on importing them."""
    from tagmem_ros.vlm import gemini, openai_server  # noqa: F401


@pytest.mark.parametrize(("fault", "provider"), list(zip(CAUSES, cycle(PROVIDERS))))
def test_failing_model_loses_nothing_and_is_caught_up_with(rover, caplog, provider, fault):
    """The providers take turns, as test_vlm.py shows that each gives the same error for each fault."""
    # Too short for the delay that a 429 asks for, but otherwise ample.
    timeout = {Fault.HANG: 0.1, Fault.RATE_LIMIT: 1}.get(fault, 30)
    rover.server.default = fault
    memory = rover.start(provider, vlm__timeout=timeout)
    rover.do("place", "fork", "shelf", "study")
    rover.look()
    rover.look()
    assert not memory.catch_up(30)
    assert not memory.catch_up(30)
    status = memory.status()
    assert (status["actions"], status["snapshots"], status["pending"]) == (1, 2, 2)
    assert memory.find("fork", effort="model").status == "found"
    assert memory.find("mug", effort="model", timeout=timeout).status == "not_found"
    if fault is not Fault.RATE_LIMIT:  # which on a busy machine may time out as well
        assert CAUSES[fault] in status["vlm"]
        assert len(caplog.messages) == 1
    assert sum(CAUSES[fault] in message for message in caplog.messages) == 1
    assert KEY not in caplog.text

    rover.stop()
    rover.server.default = MUG
    memory = rover.start(provider)
    assert memory.catch_up(30)
    assert places_of(memory.find("mug").matches) == [("mug", "desk", "study")]


@pytest.mark.parametrize("fault", [Fault.SERVER_ERROR, Fault.EMPTY])
def test_queue_catches_up_by_itself_once_the_model_is_back(rover, monkeypatch, fault):
    for module in (runner, tagger):
        monkeypatch.setattr(module, "BACKOFF", module.BACKOFF._replace(first=0.01))
    is_back = threading.Event()
    rover.server.script.extend([fault] * 6)
    rover.server.default = lambda _: is_back.set() or MUG
    memory = rover.start()
    rover.look()
    assert is_back.wait(30)
    assert memory.catch_up(30)
    assert memory.status()["vlm"] == "openai stand-in"


def test_facts_are_stored_and_found_while_the_model_hangs(rover):
    is_asked = threading.Event()
    rover.server.default = lambda _: is_asked.set() or Fault.HANG
    memory = rover.start(vlm__timeout=3600)
    rover.look()
    assert is_asked.wait(30)
    rover.do("place", "fork", "counter")
    assert memory.find("fork").status == "found"
    rover.stop()
    with Memory(rover.folder, readonly=True) as reader:
        assert reader.tagger.pending == 1


def test_chunk_that_the_model_cannot_do_holds_up_no_other_and_keeps_its_frames(rover):
    rover.start(None)
    hard = rover.look(frames=2)
    rover.look()
    rover.server.default = lambda request: Fault.LOOP if hard in request.images else MUG
    memory = rover.start()
    assert memory.catch_up(30)
    assert [len(request.images) for request in rover.server.requests] == [2, 1, 1]
    assert memory.find("mug").matches
    assert hard in [exhibit.jpeg for exhibit in memory.brief("kettle").exhibits]


def test_chunks_stored_without_a_model_are_tagged_later_one_call_each(rover):
    memory = rover.start(None)
    frames = [rover.look() for _ in range(3)]
    assert memory.pending == 0
    rover.server.default = MUG
    assert rover.start().catch_up(30)
    assert [request.images for request in rover.server.requests] == [[frame] for frame in frames]


def test_reading_only_model_is_sent_no_chunk(rover):
    memory = rover.start(vlm__write=False)
    rover.look()
    assert memory.catch_up(30)
    assert not rover.server.requests


def test_reindex_asks_nothing_and_the_raw_reply_is_kept(rover):
    memory = rover.start()
    rover.film(seen("mug, Lamp", "desk", "study"))
    before = memory.find("mug")
    memory.reindex()
    assert memory.catch_up(30)
    assert memory.find("mug") == before
    assert len(rover.server.requests) == 1
    assert '"Lamp"' in memory.store.value("SELECT text FROM replies")


def test_daily_cap_holds_the_queue_across_a_restart_and_status_tells_the_cost(rover):
    settings = {"vlm__daily_dollars": 0.002, "vlm__input_price": 1, "vlm__output_price": 1}
    memory = rover.start(**settings)
    for _ in range(3):
        rover.look()
    assert not memory.catch_up(30)
    memory = rover.start(**settings)
    assert not memory.catch_up(30)
    status = memory.status()
    assert "daily cap" in status["vlm"]
    assert (status["pending"], status["calls"], status["input_tokens"], status["dollars"]) == (
        1,
        2,
        2000,
        0.0022,
    )


def test_the_writer_leaves_the_end_of_the_cap_to_questions(rover):
    memory = rover.start(vlm__daily_calls=4, vlm__reserve=0.5)
    for _ in range(3):
        rover.look()
    assert not memory.catch_up(30)
    assert "kept for questions" in memory.status()["vlm"]
    assert (memory.status()["pending"], memory.status()["calls"]) == (1, 2)
    with suppress(TagmemError):  # the stand-in has only a writer's replies
        memory.ask("Was the stove left on?")
    assert memory.status()["calls"] > 2


def test_picture_deleted_during_the_call_does_not_come_back_in_words(rover):
    def delete_and_reply(_):
        with memory.store.writing():
            memory.store.db.execute("DELETE FROM facts WHERE kind = 'snapshot'")
        return MUG

    rover.server.script.append(delete_and_reply)
    memory = rover.start()
    rover.look()
    assert memory.catch_up(30)
    assert memory.status()["model_entries"] == memory.store.value("SELECT count(*) FROM replies") == 0
