import json
from contextlib import nullcontext

import pytest
from filmed import jpeg, located, rover_fixture, seen  # noqa: F401
from standin import KEY, PROVIDERS, Fault

from tagmem_cli.main import main
from tagmem_ros import remote


@pytest.fixture
def run(rover, capsys):
    """Runs a command against the stand-in. Gives its exit status, and its JSON or its error."""

    def command(*words, provider="openai", **more):
        settings = {"vision.enabled": False} | (rover.server.settings(provider) if provider else {}) | more
        options = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
        status = main([*map(str, words), "--db", str(rover.folder), "--json", *options])
        printed = capsys.readouterr()
        assert KEY not in printed.out + printed.err
        return status, json.loads(printed.out) if printed.out else printed.err

    return command


@pytest.fixture
def episode(tmp_path):
    (tmp_path / "episode/frames").mkdir(parents=True)
    for t in (0, 40, 80):
        (tmp_path / f"episode/frames/{t}.jpg").write_bytes(jpeg(t))
    return tmp_path / "episode"


def failures(report):
    return {check["name"]: check["message"] for check in report["checks"] if not check["ok"]}


@pytest.mark.parametrize("fault", [Fault.SERVER_ERROR, Fault.HANG, Fault.BAD_KEY, Fault.EMPTY])
def test_ingest_with_a_dead_provider_warns_and_reindex_catches_up(rover, run, episode, caplog, fault):
    rover.server.default = fault
    status, report = run("ingest", episode, **{"vlm.timeout": 0.2 if fault is Fault.HANG else 30})
    assert (status, report["snapshots"], report["pending"], len(caplog.messages)) == (0, 3, 3, 1)
    assert run("status", provider=None)[1]["pending"] == 3
    rover.server.default = {"seen": [seen("mug", "desk", "study")]}
    assert run("reindex")[1]["pending"] == 0
    assert run("find", "mug", provider=None)[1]["matches"][0]["source"] == "model"


def test_second_run_with_a_reply_cache_sends_nothing(rover, run, episode, tmp_path):
    rover.server.default = lambda request: (
        {"seen": [seen("mug", "desk", "study")]} if request.wants("seen") else {}
    )
    for folder in ("first", "second"):
        rover.folder = tmp_path / folder
        assert run("ingest", episode, **{"vlm.cache": tmp_path / "replies"})[1]["model_entries"] == 3
        assert run("ask", "Where is the mug?", **{"vlm.cache": tmp_path / "replies"})[0] == 0
        assert len(rover.server.requests) == 4


def test_ask_works_beside_a_writer_and_counts_in_its_spending(rover, run):
    memory = rover.start(None)
    rover.look()
    rover.server.default = {"answer": "On the desk.", "objects": [located("mug", "desk", picture=1)]}
    status, told = run("ask", "Where is the mug?")
    assert (status, told["answer"], told["matches"][0]["room"]) == (0, "On the desk.", "study")
    assert memory.status()["calls_today"] == len(rover.server.requests) > 0


@pytest.mark.parametrize("is_beside_a_node", [False, True])
@pytest.mark.parametrize("words", [("find", "jug", "--effort", "model"), ("ask", "Is the jug clean?")])
def test_asking_again_is_free_until_the_picture_is_forgotten(rover, run, words, is_beside_a_node):
    memory = rover.start(None)
    rover.look()
    said = {"answer": "It shines.", "objects": [located("jug", "desk", picture=1)]}
    rover.server.default = lambda request: said if request.wants("objects") else {}
    with remote.serving(memory, lambda: None) if is_beside_a_node else nullcontext(rover.stop()):
        places = [run(*words)[1]["matches"][0]["room"] for _ in range(2)]
        assert (places, sum(each.wants("objects") for each in rover.server.requests)) == (["study"] * 2, 1)
        assert run("forget", "--until", 99, provider=None)[0] == 0
    assert not any(b"shines" in file.read_bytes() for file in rover.folder.iterdir())


def test_ask_without_a_provider_answers_from_the_records(rover, run):
    rover.start(None)
    rover.do("place", "mug", "desk")
    status, told = run("ask", "How many mugs are there?", provider=None)
    assert (status, told["status"], told["count"]) == (0, "found", 1)


@pytest.mark.parametrize("url", ["localhost:8080", "http://me:secret@127.0.0.1/v1"])
def test_address_that_is_none_or_holds_a_secret_is_refused(run, url):
    status, error = run("status", **{"vlm.base_url": url})
    assert (status, "vlm.base_url" in error, "secret" in error) == (2, True, False)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_doctor_makes_one_real_call_with_a_picture_and_no_store(rover, run, provider):
    rover.server.default = {"colour": "red"}
    assert run("doctor", provider=provider)[0] == 0
    assert [len(request.images) for request in rover.server.requests] == [1]
    assert not rover.folder.exists()


def test_doctor_says_what_to_fix_for_each_part(rover, run, tmp_path):
    rover.folder.mkdir()
    (rover.folder / "memory.db").write_bytes(b"not a database, " * 100)
    rover.server.default = Fault.BAD_KEY
    (tmp_path / "empty").mkdir()
    settings = {
        "vision.enabled": True,
        "vision.image_model": tmp_path / "empty",
        "places": tmp_path / "none.yaml",
    }
    status, report = run("doctor", provider="gemini", **settings)
    assert (status, list(failures(report))) == (1, ["store", "places", "local models", "provider"])
    assert "check GEMINI_API_KEY" in failures(report)["provider"]
