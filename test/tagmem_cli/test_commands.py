import base64
import importlib
import json

import cv2
import pytest
from story import scene

from tagmem_cli.common import Parser
from tagmem_cli.main import GROUPS
from tagmem_ros.memory import Memory

EVENTS = [
    {"t": 1, "verb": "instruct", "text": "press the bell twice"},
    {"t": 5, "verb": "pick", "object": "SprayBottle", "room": "bathroom", "surface": "Toilet"},
    {"t": 9, "verb": "place", "object": "SprayBottle", "room": "kitchen", "surface": "Sink"},
]


@pytest.fixture
def db(tmp_path, tagmem):
    (tmp_path / "episode" / "frames").mkdir(parents=True)
    (tmp_path / "episode" / "events.jsonl").write_text("\n".join(map(json.dumps, EVENTS)))
    cv2.imwrite(str(tmp_path / "episode" / "frames" / "10.jpg"), scene(1))
    assert tagmem("pack", tmp_path / "episode", tmp_path / "bag")[0] == 0
    assert tagmem("ingest", tmp_path / "bag", "--db", tmp_path / "db")[0] == 0
    return tmp_path / "db"


@pytest.fixture
def result(tagmem, db):
    def run(*arguments, db=db):
        status, out, err = tagmem(*arguments, "--db", db, "--json")
        assert status == 0, err
        return json.loads(out)

    return run


def test_questions_print_the_services_fields(result, tmp_path):
    answer = result("find", "spray bottles", "--images", tmp_path / "pictures")
    (match,) = answer["matches"]
    assert (answer["status"], match["surface"], match["source"], match["has_viewpoint"]) == (
        "found",
        "Sink",
        "action",
        False,
    )
    assert (
        base64.b64decode(match["image"]["data"])
        == (tmp_path / "pictures" / f"{match['image_id']}.jpg").read_bytes()
    )
    assert result("find", "spray bottle", "--when", "Previous")["matches"][0]["surface"] == "Toilet"
    assert [hop["surface"] for hop in result("recall", "spray bottle")["timelines"][0]["hops"]] == [
        "Toilet",
        "Sink",
    ]
    assert result("progress")["tasks"][0]["remaining"] == 2


def test_ingesting_again_and_reindexing_change_no_count(result, tmp_path):
    for arguments in (["status"], ["ingest", tmp_path / "bag"], ["reindex"]):
        status = result(*arguments)
        assert [status[key] for key in ("actions", "utterances", "snapshots", "pending")] == [2, 1, 1, 0]


def test_a_backup_and_an_export_are_made_beside_a_writer(result, db, tmp_path, plain_settings):
    with Memory(db, plain_settings):
        result("backup", tmp_path / "copy")
        result("export", tmp_path / "out")
    assert result("find", "spray bottle", db=tmp_path / "copy") == result("find", "spray bottle")
    rows = [json.loads(line) for line in (tmp_path / "out" / "facts.jsonl").read_text().splitlines()]
    assert rows[0]["text"] == "press the bell twice"
    assert [(tmp_path / "out" / row["image"]).is_file() for row in rows if row["kind"] == "snapshot"] == [
        True
    ]


def test_forget_takes_dates(result):
    assert result("forget", "--until", "1970-01-01T00:00:06+00:00") == {"entries": 2, "snapshots": 0}
    assert result("progress")["tasks"] == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["find", "mug", "--db", "nowhere"], "no memory in nowhere"),
        (["reindex", "--db", "nowhere"], "no memory in nowhere"),
        (["find", "mug", "--db", "db", "--set", "find.efort=model"], "did you mean find.effort"),
        (["find", "mug", "--db", "db", "--set", "effort"], "KEY=VALUE"),
        (["find", "mug", "--db", "db", "--config", "gone.yaml"], "gone.yaml"),
        (["find", "mug", "--db", "db", "--when", "soon"], "soon"),
        (["ingest", "gone.mcap", "--db", "nowhere"], "gone.mcap"),
        (["ingest", "bag", "--db", "nowhere", "--camera", "/eye"], "/camera/image_raw/compressed"),
        (["ingest", "bag", "--db", "episode/events.jsonl"], "cannot open"),
        (["pack", "episode", "bag"], "exists already"),
        (["backup", "episode", "--db", "db"], "exists already"),
        (["forget", "--db", "db"], "give a time"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(tagmem, db, monkeypatch, arguments, cause):
    monkeypatch.chdir(db.parent)
    status, out, err = tagmem(*arguments)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err
    assert not (db.parent / "nowhere").exists()


def test_brief_json_has_no_picture_and_no_empty_field(result):
    (full,), (short,) = (result("find", "spray bottle", *flag)["matches"] for flag in ([], ["--brief"]))
    assert (short["surface"], short["image_id"]) == ("Sink", full["image_id"])
    assert {"image", "container", "held"} <= full.keys() - short.keys()


def test_search_lists_filters_and_names_a_missing_picture(result, tagmem, db):
    assert [
        result("search", *words)["total"] for words in ([], ["--room", "kitchen"], ["--near", -1, 2])
    ] == [1, 1, 0]
    assert "spray_bottle#" in tagmem("search", "--db", db)[1]
    status, _, complaint = tagmem("search", "--image", db / "absent.jpg", "--db", db)
    assert (status, "absent.jpg" in complaint) == (2, True)


def test_search_by_relation_earlier_place_and_change_and_ask_about_it(result, tagmem, db):
    assert result("search", "--relation", "In", "--landmark", "sink")["total"] == 1
    assert result("search", "--when", "previous")["matches"][0]["surface"] == "Toilet"
    assert result("search", "--changed", "--room", "bathroom")["matches"][0]["change"] == "moved"
    status, _, complaint = tagmem("search", "--relation", "under", "--db", db)
    assert (status, "`landmark` together" in complaint) == (2, True)
    assert result("ask", "Who moved the spray bottle?")["names"] == ["robot"]
    assert tagmem("ask", "Did you feed the cat?", "--db", db)[1].startswith("not_found: I have no record")


@pytest.mark.parametrize("group", GROUPS)
def test_each_command_is_listed_under_the_module_that_has_it(group):
    commands = Parser().add_subparsers()
    importlib.import_module(f"tagmem_cli.{group}").add_commands(commands)
    assert set(commands.choices) == set(GROUPS[group])
