def test_every_picture_of_a_thing_goes_however_often_it_was_seen(flat):
    flat.put("mug", "desk")
    flat.put("vase", "counter")
    flat.visit(*["desk"] * 60, "counter")
    assert flat.where("mug") == ("found", "desk")
    assert flat.memory.forget(object="mug").snapshots == 60
    assert flat.where("mug") == ("not_found",)
    assert flat.where("vase") == ("found", "counter")
