import pytest
from short_episode import DESK, EVENTS, NO_MODELS, QUESTIONS, START, outcome_of, rows_of, write_episode
from standin import INPUT_TOKENS, OUTPUT_TOKENS, Fault, StandIn

from tagmem_ros.vlm.reader import INSTRUCTIONS

RIVALS = ["blind", "textlog", "frames", "keyframes", "summary-append", "summary-rewrite"]
OURS = "tagmem@find.effort=model"
BUDGETS = {"recall.max_images": 3, "recall.max_characters": 400}


def model(request):
    """It keeps the first and last picture, notes how often it was called, and finds all on the desk."""
    if request.wants("keep"):
        return {"keep": [len(request.images), 1, 1, 99]}
    if request.wants("notes"):
        return {"notes": ["second note" if "first note" in request.text else "first note"]}
    if request.wants("tasks") and request.wants("reasoning"):
        return {"tasks": [{"verb": "press", "object": "lamp button", "remaining": 2}]}
    if request.wants("reasoning"):
        return {
            "reasoning": "I looked.",
            "objects": [{"object": "mug", **DESK, "picture": 1, "probability": 1}],
        }
    return {}


@pytest.fixture
def server():
    with StandIn(default=model) as standin:
        yield standin


@pytest.fixture
def settings(server):
    return NO_MODELS | server.settings() | BUDGETS


def readings(server):
    return [request for request in server.requests if request.instructions.startswith(INSTRUCTIONS)]


@pytest.mark.parametrize("label", [*RIVALS, OURS])
def test_each_answers_through_the_one_reader_within_the_same_budgets(tmp_path, server, settings, label):
    chatter = [{"t": 50 + n / 10, "verb": "instruct", "text": f"Nice apple, number {n}."} for n in range(30)]
    rows = rows_of(write_episode(tmp_path / "day", events=EVENTS + chatter), label, settings)
    assert (rows["now"]["scores"]["place"], rows["left"]["scores"]["resume_ok"]) == (1, 1)
    assert "I looked." in rows["seen"]["message"]
    assert readings(server)
    for request in readings(server):
        assert len(request.images) <= BUDGETS["recall.max_images"]
        assert len(request.parts[0].partition("\n\n")[2]) <= BUDGETS["recall.max_characters"]
    tokens = sum(row["tokens"] for row in rows.values())
    assert tokens == pytest.approx(len(server.requests) * (INPUT_TOKENS + OUTPUT_TOKENS))


@pytest.mark.parametrize(
    ("label", "frames", "told", "untold"),
    [
        ("blind", [], "Surfaces:", "Books"),
        ("textlog", [], "Put the mug on the desk in the study.", "Picture"),
        ("frames", [10, 25, 45], "Books go on the desk.", "Put the mug"),
        ("keyframes", [0, 55], "Books go on the desk.", "Put the mug"),
        ("summary-append", [], '"first note"\n[55 s] "second note"', "Books"),
        ("summary-rewrite", [], "second note", "first note"),
    ],
)
def test_reader_is_given_what_the_strategy_keeps(episode, server, settings, label, frames, told, untold):
    row = rows_of(episode, label, settings)["now"]
    request = readings(server)[0]
    assert row["read"]["frames"] == frames
    assert request.images == [(episode / "frames" / f"{t}.jpg").read_bytes() for t in frames]
    assert row["answer"][0].get("image_stamp") == (START + frames[0] if frames else None)
    assert told in request.text
    assert untold not in request.text


def test_each_chunk_is_written_once_however_many_questions_cut_the_episode(tmp_path, server, settings):
    questions = [QUESTIONS[0] | {"id": str(t), "t": t} for t in (29, 29.5, 60, 61)]
    rows_of(write_episode(tmp_path / "day", questions=questions), "summary-append", settings)
    assert [len(request.images) for request in server.requests if request.wants("notes")] == [6, 6]


def test_log_past_the_budget_keeps_the_lines_about_the_query(tmp_path):
    chores = [{"t": 50 + n / 10, "verb": "wipe", "object": "desk"} for n in range(50)]
    episode = write_episode(tmp_path / "day", events=EVENTS + chores)
    row = rows_of(episode, "textlog", NO_MODELS | BUDGETS, coverage_only=True)["before"]
    assert row["scores"] == {"written": 1, "retrieved": 1}
    assert row["characters_read"] <= BUDGETS["recall.max_characters"]


def test_reply_that_cannot_be_parsed_is_wrong_and_still_leaves_keyframes(episode, server, settings):
    server.default = "I would rather not."
    row = rows_of(episode, "keyframes", settings)["now"]
    assert (row["status"], row["scores"]["place"], row["images_read"]) == ("error", 0, 3)


@pytest.mark.parametrize("label", ["blind", "summary-append", OURS, f"{OURS}@vlm.write=false"])
def test_outage_fails_the_trial_and_is_no_wrong_answer(episode, server, settings, label):
    server.default = Fault.BAD_KEY
    outcome = outcome_of(episode, label, settings)
    assert "refused the API key" in outcome.failure
    assert not outcome.rows


def test_strategy_that_needs_a_model_says_so(episode):
    assert "set vlm.provider" in outcome_of(episode, "textlog").failure
