import pytest

from tagmem_ros.memory import Memory


def test_every_picture_of_a_thing_goes_however_often_it_was_seen(flat):
    flat.put("mug", "desk")
    flat.put("vase", "counter")
    flat.visit(*["desk"] * 60, "counter")
    assert flat.where("mug") == ("found", "desk")
    assert flat.memory.forget(object="mug").snapshots == 60
    assert flat.where("mug") == ("not_found",)
    assert flat.where("vase") == ("found", "counter")


def film_unindexed(flat, settings, thing):
    """Leaves the flat with a memory whose models are off."""
    flat.memory.close()
    flat.memory = Memory(flat.memory.folder, settings)
    flat.put(thing, "desk"), flat.put("vase", "counter")
    flat.visit("desk", "counter")


def test_a_forget_looks_at_the_pictures_that_wait_for_the_index(flat, plain_settings):
    film_unindexed(flat, plain_settings, "theremin")
    flat.restart()
    assert flat.memory.forget(object="theremin").snapshots == 1
    assert (flat.where("theremin"), flat.where("vase")) == (("not_found",), ("found", "counter"))


@pytest.mark.parametrize("is_indexed", [False, True])
def test_a_forget_without_the_models_holds_once_they_run_but_not_for_later_pictures(
    flat, plain_settings, is_indexed
):
    film_unindexed(flat, plain_settings, "mug")
    if is_indexed:
        flat.restart()
        assert flat.where("mug") == ("found", "desk")
        flat.memory.close()
        flat.memory = Memory(flat.memory.folder, plain_settings)
    flat.memory.forget(object="mug")
    flat.put("mug", "table")
    flat.visit("table")
    flat.restart()
    assert (flat.where("mug"), flat.where("vase")) == (("found", "table"), ("found", "counter"))
    assert len(flat.memory.archive.latest("image", 9)) == 2


def test_a_thing_whose_name_the_store_cannot_know_is_not_found_later(flat, plain_settings):
    film_unindexed(flat, plain_settings, "theremin")
    flat.memory.forget(object="theremin")
    assert b"theremin" not in (flat.memory.folder / "memory.db").read_bytes()
    flat.restart()
    assert flat.where("theremin") == ("not_found",)


def test_all_of_a_track_goes_after_a_move_a_naming_and_thinning(flat, plain_settings):
    flat.has_depth = True
    flat.put("mug", "desk")
    flat.visit("table", "desk", "desk")
    flat.put("mug", "table")
    flat.visit("desk", "desk", "desk", "table", "table")
    flat.memory.name("Old Faithful", instance=flat.ask("mug").matches[0].instance)
    flat.memory.close()
    flat.memory = Memory(flat.memory.folder, flat.memory.settings.updated({"privacy.keep_days": 1e-5}))
    assert flat.memory.store.value("SELECT count(*) FROM absences WHERE snapshot IN thinned")
    flat.memory.forget(object="Old Faithful")
    assert flat.where("mug") == ("not_found",)
    for table in ("detections", "absences", "states"):
        assert not flat.memory.store.value(f"SELECT count(*) FROM {table}")
