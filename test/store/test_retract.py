import pytest
from story import did, moved, surfaces

from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Rule


def test_a_retracted_report_was_never_made(memory):
    moved(memory, "mug", "desk", "sink")
    wrong = did(memory, "place", "mug", "attic")
    assert surfaces(memory, "mug") == ["attic"]
    assert memory.retract(wrong) == (1, 0)
    assert surfaces(memory, "mug") == ["sink"]
    assert not memory.recall("attic").matched


def test_without_its_placing_a_thing_is_still_carried(memory):
    did(memory, "pick", "mug", "desk")
    memory.retract(did(memory, "place", "mug", "sink"))
    assert memory.find("mug").matches[0].held


def test_a_declared_rule_can_be_retracted(memory):
    _, (rule,) = memory.declare(rules=[Rule(object="mug", surface="shelf")])
    memory.retract(int(rule.split("-")[1]))
    assert memory.archive.rules() == []


@pytest.mark.parametrize("others", [[99], [-1], [2**70], ["mug"]])
def test_one_unknown_id_keeps_them_all(memory, others):
    entry = did(memory, "place", "mug", "sink")
    with pytest.raises(TagmemError, match="retract"):
        memory.retract(entry, *others)
    assert surfaces(memory, "mug") == ["sink"]


def test_the_command_takes_entry_ids(memory, tagmem):
    entry = did(memory, "place", "mug", "sink")
    memory.close()
    assert tagmem("retract", entry, "--db", memory.folder)[:2] == (0, "Took back 1 entry.\n")
    status, _, error = tagmem("retract", entry, "--db", memory.folder)
    assert (status, error) == (2, f"tagmem: retract: there is no entry {entry}\n")
