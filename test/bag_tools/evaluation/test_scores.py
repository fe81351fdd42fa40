import pytest
from short_episode import DESK, TABLE

from bag_tools.evaluation.comparison import compare
from bag_tools.evaluation.coverage import cause_of_miss, evidence
from bag_tools.evaluation.questions import Question
from bag_tools.evaluation.scores import confidences, score
from bag_tools.evaluation.summary import summarise, table
from bag_tools.strategies.base import Material, Reply

MUG, OTHER_MUG = {"object": "mug", **DESK}, {"object": "mug", **TABLE}
PRESS = {"verb": "press", "object": "lamp button", "remaining": 2}


def question(*truth, family="find", **fields):
    return Question(id="q", family=family, query="?", truth=truth, **fields)


def scores(asked, *answer, status="found"):
    return score(asked, Reply(status, list(answer)), start=100)


@pytest.mark.parametrize(
    ("truth", "answer", "loc", "place", "f1", "strict"),
    [
        ([MUG], [{"object": "Mug", "room": "STUDY", "surface": "Desk."}], 1, 1, 1, 1),
        ([MUG], [MUG | {"object": "cup"}], 1, 1, 1, 0),
        ([MUG], [MUG | {"surface": "shelf"}], 1, 0, 0, 0),
        ([MUG], [MUG, OTHER_MUG], 0, 0, 2 / 3, 0),
        ([MUG, OTHER_MUG], [OTHER_MUG, MUG], 1, 1, 1, 1),
        ([MUG, MUG], [MUG], 0, 0, 2 / 3, 0),
        ([], [], 1, 1, 1, 1),
        ([], [MUG], 0, 0, 0, 0),
    ],
)
def test_places_compare_as_multisets(truth, answer, loc, place, f1, strict):
    got = scores(question(*truth), *answer)
    assert [got[name] for name in ("loc", "place", "f1", "strict")] == pytest.approx([loc, place, f1, strict])


def test_error_is_wrong_even_where_nothing_is_the_answer():
    assert scores(question(), status="error")["place"] == 0


def test_question_without_truth_is_not_scored():
    assert scores(Question(id="q", family="find", query="?"), MUG) == {}


def test_resume_needs_each_task_with_its_own_count():
    mugs = {"verb": "place", "object": "mug", "remaining": 1}
    asked = question(PRESS, mugs, family="resume")
    assert scores(asked, mugs, PRESS | {"verb": "pushed"})["resume_ok"] == 1
    miscounted = scores(asked, mugs, PRESS | {"remaining": 3})
    assert [miscounted[name] for name in ("tasks_ok", "remaining_ok", "resume_ok", "slot")] == [1, 0, 0, 0.5]


@pytest.mark.parametrize(("left", "count_ok", "miscounted"), [(1, 1, 0), (None, 0, 0), (2, 0, 1)])
def test_the_task_under_way_is_scored_beside_one_whose_count_is_unknown(left, count_ok, miscounted):
    mugs = {"verb": "place", "object": "mug", "remaining": 1}
    asked = question(mugs, family="resume", kind="place")
    got = scores(asked, mugs | {"remaining": left}, PRESS | {"remaining": None})
    assert (got["resume_ok"], got["count_ok"], got["miscounted"]) == (0, count_ok, miscounted)


@pytest.mark.parametrize(
    ("picture", "goal_ok"), [({"image_stamp": 105}, 1), ({"image_stamp": 5}, 0), ({}, 0)]
)
def test_goal_picture_must_show_the_earlier_place(picture, goal_ok):
    assert scores(question(MUG, family="restore", frames=[[4, 5]]), MUG | picture)["goal_ok"] == goal_ok


@pytest.mark.parametrize(
    ("stored", "read", "cause"),
    [
        (Material(("Saw the mug.", "Went to the desk in the study."), (104,)), Material(), "W"),
        (Material(("A smug cat on the desk in the study.",)), Material(), "W"),
        (Material(stamps=(105,)), Material(stamps=(104,)), "R"),
        (Material(stamps=(105,)), Material(timeline=("mug: put on the desk in the study",)), "U"),
    ],
)
def test_miss_is_blamed_on_the_first_step_that_lost_the_answer(stored, read, cause):
    asked = question(MUG, frames=[[5]])
    kept = {"written": stored, "retrieved": read}
    covered = {name: bool(evidence(asked, material, start=100)) for name, material in kept.items()}
    assert cause_of_miss(asked, scores(asked, OTHER_MUG) | covered) == cause
    assert cause_of_miss(asked, scores(asked, MUG) | covered) == ""
    assert cause_of_miss(asked, covered) == cause.replace("U", "")  # a run that asks nothing


def test_place_given_for_an_absent_thing_has_a_cause_of_its_own():
    assert [cause_of_miss(question(), scores(question(), *given)) for given in ([MUG], [])] == ["A", ""]


PUT, PICKED = "Put the mug on the desk in the study.", "Picked up the mug from the desk in the study."


@pytest.mark.parametrize(
    ("family", "lines", "written"),
    [
        ("find", [PICKED], 0),
        ("find", [PUT, PICKED], 0),
        ("find", [PUT, "Did not find the mug on the desk in the study."], 0),
        ("find", ["Failed to put down the mug on the desk in the study."], 0),
        ("find", ["mug (1): [9 s ago] taken, having been on the desk in the study"], 0),
        ("find", [PICKED, PUT], 1),
        ("find", [PUT, PUT, PICKED], 1),
        ("find", [PUT, "Failed to pick up the mug from the desk in the study."], 1),
        ("restore", [PICKED], 1),
    ],
)
def test_pick_tells_where_something_was_and_not_where_it_is(family, lines, written):
    assert bool(evidence(question(MUG, family=family), Material(tuple(lines)), start=100)) == written


@pytest.mark.parametrize("family", ["find", "restore"])
@pytest.mark.parametrize(
    ("line", "heard", "written"),
    [
        (PUT, [PUT], False),
        (f'[3 s] "{PUT}"', [PUT], False),
        ("Fetch the mug from the desk in the study", ["Fetch the mug from the desk in the study"], False),
        ('[3 s] someone said "leave the mug on the study desk"', [], False),
        ("[3 s ago] obj=mug act=instruct room=study surf=desk", [], False),
        ("Mugs go on the desk in the study.", [], False),
        ("The place for the mug is the study desk.", ["The place for the mug is the study desk."], False),
        ('Rules in force: ["mug: on the desk in the study"]', [], False),
        ("Ann asked for the mug to be put on the desk in the study.", [], False),
        ("is the mug on the desk in the study", [], False),
        ("The mug is on the desk in the study?", [], False),
        ("Did not find the mug on the desk in the study.", [], False),
        ("There is no mug on the desk in the study.", [], False),
        ("I left the mug on the desk in the study.", ["I left the mug on the desk in the study."], True),
        ("The desk in the study has a mug. Books belong on the shelf.", [], True),
    ],
)
def test_rule_request_question_or_miss_is_no_record_that_it_was_there(family, line, heard, written):
    assert bool(evidence(question(MUG, family=family), Material((line,)), 100, heard)) == written


def test_request_hides_no_report_in_the_same_words_and_takes_nothing_away():
    take = "Take the mug from the desk in the study."
    assert evidence(question(MUG), Material((PUT, PUT, take)), 100, [PUT, take]).lines == (PUT,)


def row(number, right, strategy="tagmem", **asked):
    costs = dict.fromkeys(("characters_read", "images_read", "tokens", "dollars"), 0)
    marks = {"scores": {"place": float(right)}, "status": "found", "miss": ""}
    return (
        {"episode": "e", "id": number, "strategy": strategy, "question": {"family": "find", **asked}}
        | marks
        | costs
    )


def test_summary_has_wilson_intervals_by_kind_and_size():
    rows = [row(n, n < 8, kind="target", small=n >= 5) for n in range(10)]
    records = {record["group"]: record for record in summarise(rows)}
    means = {group: record["place"] for group, record in records.items()}
    assert means == {"all": 0.8, "target": 0.8, "target, large": 1, "target, small": 0.6}
    assert records["all"]["interval"] == pytest.approx((0.4902, 0.9433), abs=1e-4)


def test_position_error_needs_one_truth_and_one_position_on_each_side():
    here, there = MUG | {"position": [1, 1, 1]}, MUG | {"position": [1.3, 1, 1.4]}
    assert scores(question(here), there)["position_error"] == pytest.approx(0.5)
    for unmeasured in (
        scores(question(MUG), there),
        scores(question(here), MUG),
        scores(question(here), MUG | {"position": [1, 1]}),
        scores(question(here, here), there, there),
        scores(question(here), there, status="error"),
    ):
        assert "position_error" not in unmeasured


def test_summary_has_the_median_position_error_of_right_places():
    rows = [row(n, n != 3) for n in range(5)]
    for each, error in zip(rows, (0.01, 0.02, 0.6, 7), strict=False):
        each["scores"]["position_error"] = error
    (record,) = summarise(rows)
    assert (record["position_error"], record["positioned"]) == (0.02, 3)
    assert "0.020 m (3)" in table([record])
    assert "position_error" not in summarise(rows[3:])[0]


def test_pair_counts_only_if_both_twins_are_right():
    rows = [row(0, True, pair="a"), row(1, True, pair="a"), row(2, True, pair="b"), row(3, False, pair="b")]
    assert summarise([*rows, row(4, True, pair="lone")])[0]["pair_ok"] == 0.5


def test_sign_test_leaves_out_ties_and_questions_that_one_side_lacks():
    ours = [row(n, n != 0) for n in range(13)]
    theirs = [row(n, n in (0, 10, 11), "rival") for n in range(12)]
    pair = compare(ours + theirs)[0]
    assert (pair.n, pair.wins, pair.losses) == (12, 9, 1)
    assert pair.p == pytest.approx(2 * 11 / 1024)


def at(x, place=MUG):
    """It reaches 20 cm."""
    return place | {"position": [x, 0, 1], "size": 0.1}


@pytest.mark.parametrize(
    ("truth", "answer", "position_ok", "names_ok"),
    [
        pytest.param([at(0)], [at(0.19)], 1, 1, id="near"),
        pytest.param([at(0)], [at(0.21)], 0, None, id="elsewhere on the right surface"),
        pytest.param([at(0)], [at(0, OTHER_MUG)], 1, 0, id="misnamed"),
        pytest.param([at(0), at(0.3)], [at(0.15), at(0)], 1, 1, id="one near both takes the other"),
        pytest.param([at(0), at(3)], [at(0), at(0.1)], 0, None, id="the same one twice"),
        pytest.param([at(0), at(3, OTHER_MUG)], [at(3), at(0, OTHER_MUG)], 1, 0, id="names swapped"),
        pytest.param([at(0), at(3)], [at(3)], 1, 1, id="one of two"),
        pytest.param([at(0)], [at(0), at(3)], 0, None, id="one too many"),
        pytest.param([at(0)], [MUG], 1, None, id="answer without a position"),
        pytest.param([MUG], [at(0)], 1, None, id="truth without a position"),
        pytest.param([MUG], [at(0, OTHER_MUG)], 0, None, id="wrong place without a position"),
        pytest.param([], [at(0)], 0, None, id="absent"),
        pytest.param([], [], 0, None, id="nothing given"),
    ],
)
def test_position_is_judged_first_and_names_only_where_it_is_right(truth, answer, position_ok, names_ok):
    got = scores(question(*truth), *answer)
    assert (got["position_ok"], got.get("names_ok")) == (position_ok, names_ok)


@pytest.mark.parametrize(
    ("stated", "least"),
    [([0], 0), ([0.9, 0.7], 0.7), ([], None), ([0.9, None], None), (["high"], None), ([80], None)],
)
def test_answer_is_as_sure_as_its_least_sure_thing(stated, least):
    reply = Reply("found", [MUG | {"confidence": each} for each in stated])
    assert confidences(reply) == {"confidence": least, "place_confidence": None}


THERE = (at(0),)


def answered(*answer, truth=THERE, status="found", family="find", **stated):
    reply = Reply(status, [item | stated for item in answer])
    marks = {"status": status, "answer": reply.answer, "scores": score(question(*truth), reply, start=0)}
    return row(0, True, family=family) | marks | confidences(reply)


def test_summary_tells_how_often_found_is_located_and_sure_names_are_right():
    (record,) = summarise(
        [
            answered(at(0), place_confidence=0.9),
            answered(at(0, OTHER_MUG), place_confidence=0.95),
            answered(at(0, OTHER_MUG), place_confidence=0.89),
            answered(MUG, place_confidence=1),
            answered(at(0), truth=(), place_confidence=1),
            answered(at(0), status="unsure", place_confidence=1),
        ]
    )
    assert (record["found_located"], record["found_located_n"]) == (0.8, 5)
    assert (record["named_right"], record["named_right_n"]) == (0.5, 2)
    assert "0.800 (5)      0.500 (2)" in table([record])


def test_calibration_weighs_each_bins_gap_by_its_answers():
    rows = [answered(at(x), confidence=sure) for x, sure in ((0, 1), (0, 0.9), (5, 0.95))]
    rows += [answered(at(0), status="unsure", confidence=0.2)]
    left_out = [answered(at(5)), answered(at(5), at(6), confidence=1), answered(status="not_found")]
    find, routine = summarise([*rows, *left_out, answered(MUG, family="routine", confidence=0.5)])
    assert find["calibration"] == pytest.approx((3 * (0.95 - 2 / 3) + (1 - 0.2)) / 4)
    assert find["calibration_n"] == 4
    assert not routine.keys() & {"calibration", "named_right"}
