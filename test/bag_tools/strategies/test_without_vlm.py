import numpy as np
import pytest
from PIL import Image
from short_episode import DESK, EVENTS, START, TABLE, rows_of, write_episode
from staged import Words, axis

from bag_tools.evaluation.scores import is_right
from tagmem_ros.language.thesaurus import Thesaurus
from tagmem_ros.perception import local_models
from tagmem_ros.perception.models.runtime import unit
from tagmem_ros.perception.vision import Vision
from tagmem_ros.store.detections import Detection, Region


def right(rows):
    return {name for name, row in rows.items() if is_right(row["scores"])}


def ask(tmp_path, label, query, events):
    questions = [{"id": "q", "family": "find", "query": query}]
    row = rows_of(write_episode(tmp_path / "day", events=events, questions=questions), label)["q"]
    return sorted(item["surface"] for item in row["answer"])


@pytest.mark.parametrize("label", ["tagmem", "last-mention", "last-seen", "emem"])
def test_log_answers_all_but_what_was_only_seen(episode, label):
    assert right(rows_of(episode, label)) == {"now", "before", "home", "left"}


@pytest.mark.parametrize("label", ["last-mention", "emem"])
def test_newest_line_that_succeeded_decides(tmp_path, label):
    events = [
        {"t": 1, "verb": "place", "object": "CoffeeMug", **DESK},
        {"t": 2, "verb": "place", "object": "CoffeeMug", **TABLE},
        {"t": 3, "verb": "place", "object": "CoffeeMug", "status": "failed", **DESK},
        {"t": 4, "verb": "place", "object": "pen", **DESK},
    ]
    assert ask(tmp_path, label, "Where is the coffee mug?", events) == ["table"]


def test_last_mention_of_all_leaves_out_a_place_that_was_emptied(tmp_path):
    shelf = {"t": 50, "verb": "see", "object": "mug", "room": "study", "surface": "shelf"}
    assert ask(tmp_path, "last-mention", "Find all the mugs", [*EVENTS, shelf]) == ["desk", "shelf"]


def test_emem_finds_a_rule_about_a_class_by_meaning(tmp_path):
    rules = ["Fruit goes on the table.", "Tools go on the desk."]
    events = [{"t": t, "verb": "instruct", "text": text} for t, text in enumerate(rules)]
    assert ask(tmp_path, "emem", "Put the banana away.", events) == ["table"]


def test_frame_vectors_answer_with_the_place_that_the_likeliest_frame_faced(tmp_path):
    colours = {"red": TABLE, "blue": DESK}
    questions = [
        {"id": name, "family": "find", "query": f"Find the {name} paper", "truth": [place]}
        for name, place in colours.items()
    ]
    episode = write_episode(tmp_path / "day", events=[], questions=questions)
    for frame in (episode / "frames").iterdir():
        frame.unlink()
    for t, name in zip((5, 40), colours, strict=True):
        picture = Image.fromarray(np.full((224, 224, 3), 255, np.uint8))
        picture.paste(name, (40 + t, 50, 150 + t, 160))
        picture.save(episode / "frames" / f"{t}.jpg")
    assert right(rows_of(episode, "frame-vectors", {"vision.cache": str(tmp_path / "vectors")})) == set(
        colours
    )


def test_last_seen_answers_by_the_newest_of_lines_and_detections(episode, monkeypatch):
    """The mug shows on the table until it is picked, and the apple stays there."""

    def detect(_vision, _id, snapshot, _places):
        names = [name for name, until in (("mug", 11), ("apple", 29)) if snapshot.stamp < START + until]
        return [
            Detection(Region(n / 2, 0.1, n / 2 + 0.4, 0.9), 0.0, unit(axis(f"look {n}") + 0.2 * axis(name)))
            for n, name in enumerate(names)
        ]

    monkeypatch.setattr(Vision, "detect", detect)
    monkeypatch.setattr(Thesaurus, "resemblance", None)
    monkeypatch.setattr(local_models, "encoder", lambda *_: Words)
    rows = rows_of(episode, "last-seen", {"vision.regions": "frames"})
    assert right(rows) == set(rows)
    assert rows["seen"]["message"] == "Saw the apple on the table in the kitchen."


def test_without_pixels_nothing_seen_is_written(episode):
    assert rows_of(episode, "tagmem")["seen"]["scores"]["written"] == 1
    rows = rows_of(episode, "tagmem@snapshots.enabled=false")
    assert (rows["seen"]["miss"], rows["seen"]["images_read"]) == ("W", 0)
    assert "now" in right(rows)


def test_without_actions_only_what_was_said_is_known(episode):
    rows = rows_of(episode, "tagmem@actions.enabled=false")
    assert right(rows) == {"home"}
    assert rows["left"]["answer"][0]["remaining"] is None


def test_image_cap_thins_the_pictures_and_spares_the_early_ones(episode):
    frames = rows_of(episode, "tagmem@snapshots.max_count=4")["seen"]["read"]["frames"]
    assert 2 <= len(frames) <= 4
    assert frames[0] < 30 < frames[-1]
