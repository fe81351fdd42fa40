import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from short_episode import DESK, START, TABLE, rows_of, write_episode

import bag_tools
from bag_tools.evaluation import trial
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
