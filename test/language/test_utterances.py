"""Free speech. A model wrote and labelled both sets. `pytest -s` prints scores."""

import json
from pathlib import Path

import pytest
from story import heard, moved

from tagmem_ros.language.names import name_key
from tagmem_ros.memory import Memory

SETS = Path(__file__).with_name("utterances")


def standing(tasks, rules):
    return (
        sorted((t["verb"], name_key(t["object"]), name_key(t["target"]), t["total"] or 0) for t in tasks),
        sorted((name_key(r["object"]), name_key(r["surface"]), name_key(r["room"])) for r in rules),
    )


def understood(memory, row):
    heard(memory, *row["before"], row["text"])
    tasks = [task._asdict() for task in memory.progress().tasks]
    rules = [each.rule.model_dump() for each in memory.beliefs.directives.rules()]
    memory.declare(cancel=[each["id"] for each in tasks + rules])
    return standing(tasks, rules)


@pytest.mark.parametrize("name", ["tuning", "held_out"])
def test_nine_utterances_in_ten_leave_exactly_the_right_tasks_and_rules(name, tmp_path, plain_settings):
    rows = [json.loads(line) for line in (SETS / f"{name}.jsonl").read_text().splitlines()]
    with Memory(tmp_path, plain_settings) as memory:
        right = sum(understood(memory, row) == standing(row["tasks"], row["rules"]) for row in rows)
    print(f"\n{name}: {right} of {len(rows)}")
    assert right >= 0.9 * len(rows)


@pytest.mark.parametrize(
    ("before", "text", "left"),
    [
        ([], "Press the button on the oven twice", [("oven button", 2)]),
        ([], "push the switch of the coffee machine", [("coffee machine switch", 1)]),
        ([], "one job for you give the bell two taps", [("bell", 2)]),
        ([], "Tap the bell on the desk twice", [("bell", 2)]),
        (["Hit the button for the lift 3 times"], "Never mind the lift", []),
        (["Press the bell twice"], "Actually, make that six pushes", [("bell", 6)]),
        (["Press the bell five times"], "change it to two taps", [("bell", 2)]),
    ],
)
def test_a_control_is_named_by_its_owner_and_presses_can_be_a_noun(memory, before, text, left):
    heard(memory, *before, text)
    assert [(task.object, task.total) for task in memory.progress().tasks] == left


def test_a_name_with_a_possessive_is_the_same_said_and_reported(memory):
    heard(memory, "Put two chef's knives on the tray")
    moved(memory, "Chef's knife", "drawer", "tray")
    assert [task.remaining for task in memory.progress().tasks] == [1]
