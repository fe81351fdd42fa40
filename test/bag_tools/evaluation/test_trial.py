import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from short_episode import DESK, NO_MODELS, START, TABLE, rows_of, write_episode
from standin import INPUT_TOKENS, StandIn

import bag_tools
from bag_tools.evaluation import trial
from bag_tools.evaluation.overview import overview
from bag_tools.evaluation.questions import chosen, load_questions
from bag_tools.evaluation.summary import summarise
from bag_tools.strategies.base import Reply, Strategy
from tagmem_ros.errors import TagmemError


@pytest.fixture
def house(tmp_path):
    """The sample house without its video, which these answerers do not watch."""
    sample = Path(bag_tools.__file__).with_name("sample")
    return shutil.copytree(sample, tmp_path / "house", ignore=shutil.ignore_patterns("video.mp4"))


@pytest.fixture
def play(monkeypatch):
    """The rows of a strategy whose replies come from a function of all messages watched."""

    def played(episode, reply):
        class Played(Strategy):
            watched = ()

            def watch(self, messages):
                self.watched += tuple(messages)

            def find(self, query):
                return reply(self.watched)

            progress = find

        monkeypatch.setattr(trial, "strategy_named", lambda _: Played)
        return rows_of(episode, "tagmem")

    return played


def questions_of(episode):
    return [json.loads(line) for line in (episode / "questions.jsonl").read_text().splitlines()]


def test_answerer_that_is_handed_the_truth_scores_one_on_every_kind(house, play):
    asked = iter(sorted(questions_of(house), key=lambda question: question.get("t", float("inf"))))

    def truth(_):
        question = next(asked)
        for item, times in zip(question["truth"], question.get("frames", ()), strict=False):
            item["image_stamp"] = times[0] if times else 0
        return Reply("found", question["truth"])

    records = summarise(list(play(house, truth).values()))
    assert (
        len({(record["family"], record["group"]) for record in records if "," not in record["group"]})
        == 15 + 5
    )
    for record in records:
        names = record.keys() & {"loc", "place", "f1", "strict", "goal_ok", "resume_ok", "slot"}
        assert {record[name] for name in names} == {1.0}, record


def test_guessing_the_commonest_place_scores_under_a_quarter_on_find(house, play):
    truths = [
        item for question in questions_of(house) if question["family"] == "find" for item in question["truth"]
    ]
    (room, surface), _ = Counter((item["room"], item["surface"]) for item in truths).most_common(1)[0]
    rows = play(house, lambda _: Reply("found", [{"room": room, "surface": surface}]))
    find = summarise(list(rows.values()))[0]
    assert (find["family"], find["group"]) == ("find", "all")
    assert 0 < find["place"] < 0.25


def test_subset_is_balanced_over_families_and_kinds_whatever_the_files_order(house):
    questions = load_questions(house)
    subset = chosen(questions, 20)
    assert set(Counter(each.family for each in subset).values()) == {4}
    assert len({each.kind for each in subset if each.family == "find"}) == 4
    assert chosen(questions[::-1], 20) == subset[::-1]
    assert chosen(questions, 0) == chosen(questions, 999) == questions


def test_overview_tells_the_writers_calls_from_the_readers(tmp_path):
    with StandIn() as server:
        settings = NO_MODELS | server.settings() | {"vlm.input_price": 1e6 / INPUT_TOKENS}
        rows = rows_of(write_episode(tmp_path / "day"), "summary-append", settings, questions=3)
    assert (len(rows), len(server.requests)) == (3, 2 + 3)
    figures = dict(overview(list(rows.values())))
    assert figures["questions that needed the reader"] == "1.00 (3 of 3)"
    assert figures["writer: calls an hour"] == "131 (2 in 55 s)"
    assert figures["writer: pictures an hour"].endswith("(12)")
    assert figures["writer: dollars an hour"] == "130.91"


def test_overview_counts_the_placings_and_visits_and_each_wrong_count(house, play):
    rows = play(house, lambda _: Reply("found", [{"verb": "visit", "object": "room", "remaining": 99}]))
    figures = dict(overview(list(rows.values())))
    assert figures["resume, placing and visiting: that task right"] == "0.00 (0 of 6)"
    assert figures["resume: a wrong count given as known"] == "1.00 (9 of 9)"
    assert figures["found answers that are right"] == f"0.00 (0 of {len(rows)})"


def test_row_holds_the_confidences_that_the_answer_states(tmp_path, play):
    episode = write_episode(tmp_path / "day", questions=[{"id": "q", "family": "find", "query": "?"}])
    row = play(episode, lambda _: Reply("found", [{"confidence": 0.8}]))["q"]
    assert (row["confidence"], row["place_confidence"]) == (0.8, None)


def test_question_sees_all_up_to_its_time_and_nothing_later(tmp_path, play):
    cuts = {"end": None, "at": 32, "before": 31.9, "start": 0, "past": 9999}
    questions = [{"id": name, "family": "find", "query": "?", "t": t} for name, t in cuts.items()]
    episode = write_episode(tmp_path / "day", questions=questions)
    rows = play(episode, lambda watched: Reply("found", [{"t": watched[-1].seconds - START}]))
    assert [(name, row["answer"][0]["t"]) for name, row in rows.items()] == list(
        zip(cuts, [55, 32, 30, 0, 55], strict=True)
    )


def test_memory_answers_as_of_each_cut(tmp_path):
    moves = [
        {"t": 5, "verb": "see", "object": "mug", **TABLE},
        {"t": 35, "verb": "see", "object": "mug", **DESK},
    ]
    questions = [{"id": f"{t}", "family": "find", "query": "Where is the mug?", "t": t} for t in (40, 1, 10)]
    rows = rows_of(write_episode(tmp_path / "day", events=moves, questions=questions), "tagmem")
    surfaces = {t: [item["surface"] for item in row["answer"]] for t, row in rows.items()}
    assert surfaces == {"40": ["desk"], "1": [], "10": ["table"]}


def test_refused_query_is_one_wrong_answer(tmp_path, play):
    def refuse(_):
        raise TagmemError("too hard")

    row = play(write_episode(tmp_path / "day"), refuse)["now"]
    assert (row["status"], row["message"], row["scores"]["place"]) == ("error", "too hard", 0)
