from collections import Counter, defaultdict
from itertools import pairwise

import pytest

from bag_tools.houses.catalogue import CATALOGUE
from bag_tools.houses.sightings import Sighting

KINDS = {
    "find": {"target", "distractor", "multi", "contained", "absent"},
    "restore": {"self", "other"},
    "resume": {"press", "place", "visit"},
    "routine": {"heard", "observed", "multi", "mixed"},
    "recall": {"place"},
}


def place(item):
    return item["room"], item["surface"]


def of_kind(questions, family, *kinds):
    chosen = [q for q in questions if q["family"] == family and q["kind"] in kinds]
    assert chosen
    return chosen


def done(story, verb, name, until=float("inf")):
    events = [e for e in story.events("a") if e["t"] < until and "status" not in e]
    return [e for e in events if e["verb"] == verb and e.get("object") == name]


def test_each_house_asks_every_kind(stories, ask):
    expected = {(family, kind) for family, kinds in KINDS.items() for kind in kinds}
    for story in stories.values():
        assert {(q["family"], q["kind"]) for q in ask(story)} == expected


@pytest.mark.parametrize(
    "view",
    [
        Sighting((0, 0, 60, 60), pixels=100, whole=1.0, contrast=80),
        Sighting((0, 0, 25, 25), pixels=600, whole=1.0, contrast=80),
        Sighting((0, 0, 60, 60), pixels=2000, whole=0.4, contrast=80),
        Sighting((0, 0, 60, 60), pixels=2000, whole=1.0, contrast=5),
        Sighting((0, 0, 60, 60), pixels=2000, whole=1.0, contrast=80, smear=12),
    ],
    ids=["thin", "far", "hidden", "camouflaged", "blurred"],
)
def test_nothing_is_asked_that_needs_a_better_picture(stories, ask, view):
    for question in ask(stories[0], view=view):
        assert question["family"] != "restore"
        assert question["kind"] != "distractor"
        assert question.get("shown") != "pixels"


def test_log_answers_what_the_robot_moved(stories, ask):
    for story in stories.values():
        questions = ask(story)
        for question in of_kind(questions, "find", "target") + of_kind(questions, "recall", "place"):
            (item,) = question["truth"]
            assert place(done(story, "place", item["object"], question.get("t", 1e9))[-1]) == place(item)
        for question in of_kind(questions, "find", "contained"):
            (item,) = question["truth"]
            container = done(story, "place", item["object"])[-1]["surface"]
            assert place(done(story, "place", container)[-1]) == place(item)
        for question in of_kind(questions, "restore", "self"):
            (item,) = question["truth"]
            picks = done(story, "pick", item["object"])
            original = any(word in question["query"] for word in ("original", "first", "start"))
            assert place(picks[0 if original else -1]) == place(item)


def test_log_does_not_answer_distractors(stories, ask):
    for story in stories.values():
        for question in of_kind(ask(story), "find", "distractor"):
            (item,) = question["truth"]
            assert place(item) not in [place(e) for e in done(story, "place", item["object"])]


def test_absent_things_have_no_kin_in_the_house(stories):
    for story in stories.values():
        present = {CATALOGUE.kin(t.category) for t in story.things if t.category in CATALOGUE.objects}
        assert not present & {CATALOGUE.kin(thing.category) for thing in story.cast.absent}


def test_rooms_left_to_visit_follow_from_the_log(stories, ask):
    for story in stories.values():
        events = story.events("a")
        for question in of_kind(ask(story), "resume", "visit"):
            asked = max(t for t in visit_requests(story) if t < question["t"])
            seen = {e["room"] for e in events if e["verb"] == "navigate" and asked < e["t"] < question["t"]}
            remaining = len(story.layout.rooms) - len(seen)
            assert question["truth"] == [{"verb": "visit", "object": "room", "remaining": remaining}]


def visit_requests(story):
    phrases = ("check every room", "all the rooms", "each room", "look in every room", "all of the rooms")
    return {e["t"] for e in story.events("a") if any(words in e.get("text", "").lower() for words in phrases)}


def test_counts_fall_only_with_succeeded_actions(stories):
    compared = Counter()
    for story in stories.values():
        holder, cuts = story.cast.holder.category, story.tasks.cuts
        for before, after in pairwise(cuts):
            between = [e for e in story.events("a") if before.t < e["t"] < after.t]
            if any(e["verb"] == "instruct" for e in between):
                continue
            net = Counter()
            for event in between:
                if "status" not in event and (event["verb"] == "press" or event.get("surface") == holder):
                    net[event["object"]] += -1 if event["verb"] == "pick" else 1
            for (verb, name), count in before.pending.items():
                if verb != "visit":
                    assert after.pending.get((verb, name), 0) == count - net[name]
                    compared[net[name]] += 1
    assert {-1, 0, 1} <= set(compared)


def test_twins_ask_the_same_and_answer_differently(stories, ask):
    for story in stories.values():
        paired = [question for question in ask(story) if "pair" in question]
        for a, b in zip(paired, ask(story, "b"), strict=True):
            assert (a["pair"], a["query"]) == (b["pair"], b["query"])
            assert list(map(place, a["truth"])) != list(map(place, b["truth"]))


def test_no_query_names_its_answer(stories, ask):
    for story in stories.values():
        for question in ask(story) + ask(story, "b"):
            if question["family"] != "resume":
                query = question["query"].replace("kitchen scale", "").replace("kitchen roll", "")
                assert not any(word in query for item in question["truth"] for word in place(item))


def test_guessing_the_commonest_place_finds_little(stories, ask):
    """The guess is a generous one: it knows the commonest answer of each house."""
    answers = defaultdict(Counter)
    for seed, story in stories.items():
        for question in of_kind(ask(story), "find", "target", "distractor", "multi", "contained"):
            answers[seed][tuple(map(place, question["truth"]))] += 1
    right = sum(max(counts.values()) for counts in answers.values())
    assert right / sum(counts.total() for counts in answers.values()) < 0.25
