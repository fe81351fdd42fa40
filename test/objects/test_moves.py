import pytest
import staged

from tagmem_ros.memory import Action


def test_the_answer_follows_what_a_person_moved_and_restore_shows_the_old_place(flat):
    flat.put("mug", "table")
    flat.visit("table", "desk")
    flat.put("mug", "desk")
    flat.visit("desk", "table")
    assert flat.where("mug") == ("found", "desk")
    assert flat.where("all the mugs") == ("found", "desk")
    (goal,) = flat.ask("Put the mug back").matches
    assert (goal.surface, goal.image) == ("table", b"120.0")


def test_previous_and_original_differ_after_two_moves(flat):
    for surface in ("table", "counter", "desk"):
        flat.put("mug", surface)
        flat.visit("table", "counter", "desk")
    assert flat.where("mug", when="previous") == ("found", "counter")
    assert flat.where("mug", when="original") == ("found", "table")


def test_turning_up_where_it_was_not_is_enough(flat):
    flat.put("mug", "table")
    flat.visit("desk", "table")
    flat.put("mug", "desk")
    flat.visit("desk")
    assert flat.where("mug", when="previous") == ("unsure", "table")  # it may be a twin


def test_an_earlier_place_is_unsure_if_a_twin_may_have_moved_instead(flat):
    flat.put("mug", "table")
    flat.put("mug 2", "counter")
    flat.visit("counter", "table", "desk")
    flat.put("mug", "desk")
    flat.visit("table", "desk")
    assert flat.where("mug", when="previous") == ("unsure", "table")


def test_what_the_robot_is_not_known_to_have_moved_is_no_sure_answer_to_what_it_moved(flat):
    flat.put("mug", "table")
    flat.visit("table")
    assert flat.where("Where is the mug you moved?") == ("unsure", "table")


def present(flat):
    assert flat.memory.catch_up()
    return flat.memory.beliefs.states.select("WHERE next = 0 AND status != 'merged'")


def test_a_faint_thing_that_comes_back_to_its_spot_is_the_same_track(flat):
    for _ in range(3):
        flat.put("mug", "table")
        flat.visit("table", distance=2.5)
        flat.take("mug")
        flat.visit("table", "table")
    assert len(present(flat)) == 1
    assert not flat.memory.beliefs.states.select("WHERE verb = 'merge'")


@pytest.mark.parametrize("target", ["desk", "basket"])
def test_a_thing_that_is_put_back_unreported_after_each_chore_stays_one_object(flat, target):
    instances = set()
    for _ in range(3):
        flat.put("mug", "table")
        flat.visit("table", after=7200)
        flat.take("mug")
        flat.report("pick", "mug", "table")
        flat.memory.record(Action(stamp=flat.now + 9, verb="place", object="mug", surface=target))
        instances |= {match.instance for match in flat.ask("all the mugs").matches}
    assert (len(instances), [state.name for state in present(flat)].count("mug")) == (1, 1)


@pytest.mark.parametrize(("later", "count"), [(60, 2), (7200, 1)])
def test_a_second_placing_on_one_surface_is_of_a_twin_only_within_a_chore(flat, later, count):
    flat.report("place", "mug", "desk", actor="Ann")
    flat.now += later
    flat.report("place", "mug", "desk", actor="Ann")
    assert len(flat.ask("all the mugs").matches) == count


def test_a_second_track_that_gets_no_detection_for_a_day_is_joined_to_the_first(flat):
    flat.put("mug", "table")
    flat.put("mug 2", "table", along=0.11)
    flat.visit("table")
    instances = [f"seen#{state.entry}.{number}" for number, state in enumerate(present(flat))]
    flat.take("mug 2")
    flat.visit("table", after=2 * 86400)
    (mug,) = present(flat)
    assert len(flat.memory.beliefs.states.chains(mug.track)) == 2
    assert [flat.ask(each).matches[0].instance for each in instances] == instances[:1] * 2


def test_a_good_view_without_it_leaves_the_memory_unsure(flat):
    flat.put("mug", "table")
    flat.visit("table")
    flat.take("mug")
    flat.visit("table")
    assert flat.where("mug") == ("unsure", "table")


def test_a_far_view_or_one_of_the_other_end_does_not_count_against_it(flat):
    flat.put("mug", "table", along=0.5)
    flat.visit("table")
    flat.take("mug")
    flat.visit("table", distance=3.8)
    flat.visit("table", aside=-0.6)
    assert flat.where("mug") == ("found", "table")


def test_a_report_that_the_pictures_bear_out_is_answered_at_once(flat):
    flat.put("mug", "table")
    flat.carry("mug", "desk")
    flat.visit("table", "desk")
    assert flat.memory.catch_up()
    (mug,) = flat.memory.find("mug").matches
    assert (mug.surface, mug.source) == ("desk", "action")


def test_a_person_moves_what_the_robot_put_down(flat):
    flat.put("mug", "table")
    flat.carry("mug", "desk")
    flat.put("mug", "counter")
    flat.visit("desk", "counter")
    answer = flat.ask("mug")
    assert (answer.status, answer.matches[0].surface) == ("found", "counter")
    assert {match.surface for match in answer.alternatives} == {"desk", "table"}
    assert flat.where("mug", when="previous") == ("found", "desk")


def test_a_newer_report_ends_the_doubt(flat):
    flat.put("mug", "table")
    flat.carry("mug", "desk")
    flat.put("mug", "counter")
    flat.visit("desk", "counter")
    flat.carry("mug", "table")
    assert flat.where("mug") == ("found", "table")


def test_a_false_report_loses_to_the_pictures_and_both_places_are_offered(flat):
    flat.put("bowl", "table")
    flat.put("cell phone", "counter")
    flat.visit("counter")
    flat.carry("bowl", "desk", reported_as="cell phone")
    answer = flat.ask("cell phone")
    assert [match.surface for match in answer.matches + answer.alternatives] == ["counter", "desk"]
    assert flat.where("bowl") == ("found", "desk")


def test_a_report_stands_if_its_place_was_never_looked_at(flat):
    flat.put("mug", "counter")
    flat.visit("counter")
    flat.report("place", "mug", "desk")
    assert flat.where("mug") == ("found", "desk")


def test_a_lost_placing_does_not_leave_it_in_the_gripper(flat):
    flat.put("mug", "table")
    flat.visit("desk", "table")
    flat.take("mug")
    flat.report("pick", "mug", "table")
    flat.visit("table", after=1)
    assert flat.ask("mug").matches[0].held
    flat.put("mug", "desk")
    flat.visit("desk")
    assert flat.where("mug") == ("found", "desk")


def test_the_original_place_may_be_older_than_any_report(flat):
    flat.put("mug", "counter")
    flat.visit("table", "counter")
    flat.put("mug", "table")
    flat.visit("counter")
    flat.carry("mug", "desk")
    assert flat.where("mug", when="original") == ("found", "counter")
    assert flat.where("mug", when="previous") == ("found", "table")


def test_pictures_name_what_a_gripper_moved_without_naming(flat):
    flat.put("mug", "table")
    flat.put("mug 2", "counter")
    flat.put("fork", "desk", along=0.4)
    flat.visit("counter")
    placing = flat.carry("mug", "desk", reported_as="")
    flat.visit("counter")
    (mug,) = flat.ask("Where is the mug you moved?").matches
    assert mug.surface == "desk"
    assert placing in mug.entries
    assert [match.object for match in flat.ask("What did you move?").matches] == ["mug"]


def test_a_blocked_view_is_no_evidence_that_anything_left(flat, monkeypatch):
    flat.put("mug", "table")
    flat.visit("table")
    flat.take("mug")
    clear = staged.snapshot_of
    monkeypatch.setattr(staged, "snapshot_of", lambda *a: clear(*a).model_copy(update={"detail": 3.0}))
    flat.visit("table", "table", "table")
    assert flat.where("mug") == ("found", "table")


def test_a_stray_glimpse_at_its_new_place_does_not_make_a_twin_of_it(flat):
    flat.put("laptop", "counter")
    flat.carry("laptop", "table")
    flat.put("laptop 2", "desk")  # a smudge, which the detector barely boxes
    flat.visit("desk", distance=3.5)
    flat.take("laptop 2")
    flat.visit("table")
    flat.take("laptop")
    flat.put("laptop", "desk")
    flat.visit("table", "desk", "desk")
    assert flat.where("laptop") == ("found", "desk")
    assert flat.where("laptop", when="previous") == ("found", "table")


def test_a_report_gives_way_to_a_twin_once_its_place_is_empty(flat):
    flat.put("laptop", "counter")
    flat.put("laptop 2", "desk")
    flat.visit("desk")
    flat.carry("laptop", "table")
    flat.take("laptop")
    flat.visit("table", "desk")
    answer = flat.ask("laptop")
    assert (answer.status, answer.matches[0].surface) == ("found", "desk")
    assert "table" in [match.surface for match in answer.alternatives]
    assert [match.surface for match in flat.memory.search("laptop").matches] == ["desk"]


def test_an_unnamed_placing_is_unsure_until_a_picture_shows_it(flat):
    flat.put("mug", "table")
    flat.visit("table")
    flat.take("mug")
    flat.report("pick", "", "table")
    flat.visit("table", after=1)
    flat.visit("desk")
    flat.report("place", "", "desk")
    assert flat.where("mug") == ("unsure", "desk")
    flat.put("mug", "desk")
    flat.visit("desk", after=1)
    assert flat.where("mug") == ("found", "desk")


def test_a_place_that_was_first_seen_empty_is_no_sure_original(flat):
    flat.put("fork", "table")
    flat.visit("table", "desk")
    flat.put("mug", "desk")
    flat.visit("desk")
    assert flat.where("fork", when="original") == ("found", "table")
    assert flat.where("mug", when="original") == ("unsure", "desk")
    assert "a place that is not known" in flat.ask("mug", when="original").message


@pytest.mark.parametrize(("fit", "status"), [(0.14, "found"), (0.03, "unsure")])
def test_a_habit_is_as_sure_as_the_sightings_that_show_it(flat, fit, status):
    flat.visit("desk")
    for twin, along in (("mug", -0.3), ("mug 2", 0.3)):
        flat.put(twin, "desk", along, fit=fit)
        flat.visit("desk")
    assert flat.where("mug", when="belongs") == (status, "desk")


def test_two_boxes_on_one_thing_are_no_habit(flat, monkeypatch):
    def halved(*arguments):
        return [
            thing._replace(region=thing.region._replace(**{side: thing.region.centre[0]}))
            for thing in look(*arguments)
            for side in ("left", "right")
        ]

    look = flat.extract
    monkeypatch.setattr(flat, "extract", halved)
    flat.visit("desk")
    flat.put("mug", "desk")
    flat.visit("desk")
    assert flat.where("mug", when="belongs")[0] != "found"


def test_pictures_overrule_an_unnamed_placing_as_they_do_a_sighting(flat):
    flat.put("mug", "table")
    flat.carry("mug", "desk", reported_as="")
    flat.take("mug")
    flat.visit("desk")
    assert flat.where("mug")[0] != "found"


def test_unnamed_placings_count_towards_habits_under_the_names_of_their_looks(flat):
    for along, thing in ((-0.3, "apple"), (0.3, "apple 2")):
        flat.put(thing, "table")
        flat.carry(thing, "desk", reported_as="", along=along)
    assert flat.where("apple", when="belongs") == ("found", "desk")


def test_a_second_box_that_the_robot_carries_off_takes_the_whole_along(flat):
    flat.put("mug", "table")
    flat.carry("mug", "counter", reported_as="")
    flat.put("mug 2", "counter", along=0.04, colour="red")  # its other side, to the tracker
    flat.visit("counter", "counter")
    flat.take("mug")
    flat.take("mug 2")
    flat.report("pick", "", "counter", position=(0, 6.3, 0.9))
    flat.visit("counter", after=1)
    flat.put("mug 2", "desk", colour="red")
    flat.report("place", "", "desk")
    flat.visit("desk", after=1)
    assert flat.where("all the mugs") == ("found", "desk")
    assert flat.where("mug", when="original") == ("found", "table")


@pytest.mark.parametrize(("clear", "faint"), [("mug", "fork"), ("fork", "mug")])
def test_of_two_that_a_poor_picture_lacks_the_clearer_was_picked(flat, monkeypatch, clear, faint):
    def dimmed(*arguments):
        things = look(*arguments)
        return [
            each._replace(objectness=-3.0) if each.vector @ staged.axis(faint) else each for each in things
        ]

    look, sharp = flat.extract, staged.snapshot_of
    monkeypatch.setattr(flat, "extract", dimmed)
    flat.put("mug", "table", along=-0.2)
    flat.put("fork", "table", along=0.2)
    flat.visit("table", "table", "table")
    flat.report("pick", "", "table")
    flat.screened.add("table")
    monkeypatch.setattr(staged, "snapshot_of", lambda *a: sharp(*a).model_copy(update={"detail": 3.0}))
    flat.visit("table", after=1)
    assert [flat.ask(name).matches[0].held for name in (clear, faint)] == [True, False]


def test_a_moved_object_is_known_by_its_views_at_its_earlier_place_too(flat):
    flat.put("mug", "table")
    flat.visit("table", "table", "table")
    flat.take("mug")
    flat.report("pick", "", "table")
    flat.visit("table", after=1)
    flat.visit("desk")
    flat.put("mug", "desk", fit=0.0)
    flat.report("place", "", "desk")
    flat.visit("desk", after=1)
    assert flat.where("mug") == ("found", "desk")
