import math

from staged import FLAT


def test_an_untouched_object_comes_with_its_place_picture_and_box(flat):
    flat.put("mug", "desk", along=0.3)
    flat.put("fork", "table")
    flat.visit("desk", "table")
    answer = flat.ask("Where is the mug?")
    (mug,) = answer.matches
    assert (answer.status, mug.room, mug.surface, mug.source) == ("found", "office", "desk", "vision")
    assert mug.image == b"120.0"
    assert mug.box.x + mug.box.width < 320, "it stands to the left"
    assert math.dist(mug.position, (20, 0.3, 0.75)) < 0.02 < mug.position_radius
    assert (mug.viewpoint.x, mug.viewpoint.y) == (19, 0)


def test_what_was_never_seen_is_not_found(flat):
    flat.put("mug", "desk")
    flat.visit("desk")
    assert flat.where("umbrella") == ("not_found",)


def test_any_word_can_be_found(flat):
    flat.put("oscilloscope", "desk")
    flat.visit("desk")
    assert flat.where("oscilloscope") == ("found", "desk")


def test_an_adjective_may_be_part_of_the_name(flat):
    flat.put("hot plate", "counter")
    flat.visit("counter")
    assert flat.where("the hot plate") == ("found", "counter")


def test_a_poor_likeness_is_unsure_and_alternatives_come_in_order(flat):
    flat.put("pen", "table", fit=0.02, colour="red")
    flat.put("pen 2", "desk", fit=0.03, colour="blue")
    flat.put("pen 3", "counter", fit=0.012, colour="green")
    flat.visit("table", "desk", "counter")
    answer = flat.ask("pen")
    assert answer.status == "unsure"
    assert [match.surface for match in answer.matches + answer.alternatives] == ["desk", "table", "counter"]


def test_many_views_are_one_object_and_twins_side_by_side_are_two(flat):
    flat.put("mug", "table", along=-0.09)
    flat.put("mug 2", "table", along=0.09)
    flat.put("mug 3", "desk")
    for distance in (1.0, 1.5, 2.0):
        flat.visit("table", "desk", distance=distance)
    assert flat.where("all the mugs") == ("found", "desk", "table", "table")


def test_all_means_the_handled_twin_and_the_untouched_one(flat):
    flat.put("mug", "table")
    flat.put("mug 2", "counter")
    flat.visit("counter")
    flat.carry("mug", "desk")
    flat.visit("counter")
    assert flat.where("Find every mug in the house") == ("found", "counter", "desk")
    assert flat.where("mug") == ("found", "desk")


def test_a_colour_picks_between_twins_even_against_the_handled_one(flat):
    flat.put("mug", "table")
    flat.put("mug 2", "counter", colour="red")
    flat.visit("counter")
    flat.carry("mug", "desk")
    assert flat.where("the red mug") == ("found", "counter")
    assert flat.where("the white mug") == ("found", "desk")


def test_a_place_in_the_query_picks_between_twins(flat):
    flat.put("mug", "table")
    flat.put("mug 2", "desk")
    flat.visit("table", "desk", "table")
    assert flat.where("the mug in the office") == ("found", "desk")
    assert flat.where("the mug on the table") == ("found", "table")


def test_max_age_leaves_out_old_sightings(flat):
    flat.put("mug", "table")
    flat.visit("table", "desk", "counter")
    assert flat.where("mug", max_age=50) == ("found", "table")
    assert flat.where("mug", max_age=30) == ("not_found",)


def test_a_surface_lists_what_is_still_on_it(flat):
    for along, thing in enumerate(("mug", "fork", "book")):
        flat.put(thing, "table", along=(along - 1) / 3)
    flat.visit("table")
    flat.take("fork")
    flat.visit("table")
    assert sorted(match.object for match in flat.ask("What is on the table?").matches) == ["book", "mug"]


def test_a_sighting_from_another_map_keeps_its_names_and_loses_its_poses(flat):
    flat.put("mug", "desk")
    flat.visit("desk")
    flat.memory.set_places(FLAT.model_copy(update={"map": "remapped"}))
    (mug,) = flat.ask("mug").matches
    assert (mug.surface, mug.viewpoint, mug.position) == ("desk", None, None)


def test_beliefs_alone_do_not_search_the_pictures(flat):
    flat.put("mug", "desk")
    flat.visit("desk")
    assert flat.where("mug", effort="beliefs") == ("not_found",)
