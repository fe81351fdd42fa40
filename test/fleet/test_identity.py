"""A store's id and its name, through renaming, copying and restoring."""

import shutil

import pytest
from fleets import level, settings_for, where
from story import did, heard

from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory


def names(memory):
    return sorted(name for entry in memory.recall(max_texts=100).entries for name in entry.objects)


def test_a_name_is_only_a_label(fleet):
    b = fleet.join("b")
    with fleet.join("ward_a") as a:
        heard(a, "Put three apples in the bowl")
        did(a, "place", "cup", "sink", instance="1")
        level(a, b)
    for name, surface in (("warda", "desk"), ("ward_a", "bed")):
        did(b, "place", "", surface, instance=b.find("cup").matches[0].instance)
        with fleet.join(name, store="ward_a") as a:
            level(a, b)
            assert [task.remaining for task in a.progress().tasks] == [3]
            found = [[(m.instance, m.surface) for m in each.find("all cups").matches] for each in (a, b)]
            assert found == [[("1", surface)], [(f"1@{name}", surface)]]


def test_an_export_brings_nothing_back_after_a_renaming(tmp_path):
    with Memory(tmp_path / "a", settings_for("")) as a:
        did(a, "place", "diary", "desk"), did(a, "place", "cup", "sink")
        a.archive.export(tmp_path / "out")
        a.forget(object="diary")
    with Memory(tmp_path / "a", settings_for("ward_a")) as a:
        assert (a.merge(tmp_path / "out").added, names(a)) == (0, ["cup"])


@pytest.mark.parametrize("copy", ["backup", "export", "cp"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_renamed_copy_brings_nothing_back_and_doubles_nothing(fleet, tmp_path, copy, is_first):
    with fleet.join("a") as a:
        heard(a, "Press the bell twice")
        a.exchange(60)
    with fleet.offline("a") as a:
        did(a, "place", "diary", "desk"), did(a, "place", "cup", "sink")
        wrong = did(a, "place", "hat", "bed")
        a.archive.backup(tmp_path / "backup"), a.archive.export(tmp_path / "out")
    shutil.copytree(tmp_path / "a", tmp_path / "cp")
    with Memory(tmp_path / "export", settings_for("")) as restored:
        restored.merge(tmp_path / "out")
    if is_first:
        with fleet.join("a2", store=copy) as twin:
            twin.exchange(60)
    a, b = fleet.join("a"), fleet.join("b")
    a.forget(object="diary"), a.retract(wrong), did(a, "place", "pen", "desk")
    level(a, b)
    did(twin := fleet.join("a2", store=copy), "place", "key", "hook")
    level(twin, a, b)
    assert names(a) == names(b) == names(twin) == ["bell", "cup", "key", "pen"]
    assert [where(each, "cup")[0][2] for each in (a, b, twin)] == ["", "a", "a"]
    assert [len(each.progress().tasks) for each in (a, twin)] == [1, 0]


def test_a_backup_takes_the_place_of_a_lost_store_even_after_a_mistyped_name(fleet, tmp_path):
    with fleet.join("a") as a:
        heard(a, "Press the bell twice")
        a.exchange(60)
    with fleet.offline("a") as a:
        did(a, "place", "cup", "sink")
        a.archive.backup(tmp_path / "backup")
    b = fleet.join("b")
    for name in ("typo", "a"):
        with fleet.join(name, store="backup") as a:
            level(a, b)
            assert (len(a.progress().tasks), where(b, "cup")) == (1, [("", "sink", "a")])
    with pytest.raises(TagmemError, match="clones"):
        fleet.join("a").exchange(60)


@pytest.mark.parametrize("is_disk_image", [True, False])
def test_a_clone_is_refused_until_it_has_a_name_of_its_own(fleet, tmp_path, is_disk_image):
    with fleet.join("a") as a:
        did(a, "place", "cup", "sink", instance="1")
        a.exchange(60)
    shutil.copytree(tmp_path / "a", tmp_path / "copy")
    if is_disk_image:  # then the file itself does not tell
        with Memory(tmp_path / "copy", settings_for("")) as image, image.batch():
            image.store.put("file", None)
    did(a := fleet.join("a"), "place", "pen", "desk")
    a.exchange(60)
    with fleet.join("a", store="copy") as clone:
        did(clone, "place", "hat", "bed")
        with pytest.raises(TagmemError, match=r"clones.*Set `robot` to a new name"):
            clone.exchange(60)
    with fleet.join("b", store="copy") as b:
        level(a, b)
        assert names(a) == names(b) == ["cup", "hat", "pen"]
        assert (b.find("cup").matches[0].instance, where(a, "hat")) == ("1@a", [("", "bed", "b")])
    with pytest.raises(TagmemError, match="'a' is another robot"):
        fleet.join("a", store="copy")


def test_a_name_that_is_taken_is_refused_and_a_sync_then_makes_no_store(fleet, tagmem, tmp_path):
    fleet.join("a").exchange(60)
    with pytest.raises(TagmemError, match="'a' is in use by another store"):
        fleet.join("a", store="other").exchange(60)
    options = ("--db", tmp_path / "new", "--set", f"fleet.url={fleet.url}", "--set")
    status, _, error = tagmem("sync", *options, "robot=a")
    assert (status, "in use" in error, (tmp_path / "new").exists()) == (2, True, False)
    assert tagmem("sync", *options, "robot=desk")[0] == 0
