from datetime import datetime

import pytest
from story import did, heard, moved

from tagmem_ros.memory import Item, Landmark, Period, Places, Query
from tagmem_ros.query import deeds

MIDNIGHT, HOUR = datetime(2026, 3, 2).timestamp(), 3600
TODAY = Period("today", MIDNIGHT, MIDNIGHT + 24 * HOUR)


def at(hour):
    return MIDNIGHT + hour * HOUR


def ask(memory, asks, actor="", verb="", *things, place="", period=TODAY, **fields):
    landmarks = (Landmark("at", place),) if place else ()
    query = Query(tuple(map(Item, things)), asks, "now", landmarks, actor, verb, period, **fields)
    return memory.ask(query)


def gist(*question, **fields):
    told = ask(*question, **fields)
    return told.status, told.value


@pytest.fixture
def day(memory):
    did(memory, "water", "plants", room="study", stamp=at(-14))
    did(memory, "navigate", room="garage", stamp=at(-13))
    did(memory, "navigate", room="kitchen", stamp=at(7.5))
    did(memory, "pick", "tablets", "counter", "kitchen", actor="Ann", stamp=at(8))
    did(memory, "place", "milk", "counter", stamp=at(8.1))
    did(memory, "navigate", room="hall", stamp=at(8.25))
    did(memory, "water", "plants", stamp=at(8.5))
    did(memory, "feed", "cat", status="failed", stamp=at(8.6))
    did(memory, "navigate", room="kitchen", stamp=at(9))
    moved(memory, "insulin", "fridge", "table")
    did(memory, "water", "plants", status="started", stamp=at(9.4))
    did(memory, "water", "plants", stamp=at(9.5))
    did(memory, "see", "milk", "counter", stamp=at(10))
    return memory


def test_a_yes_quotes_its_record_and_a_pick_is_said_as_a_pick(day):
    told = ask(day, "did", "Ann", "take", "tablets")
    assert (told.status, told.value) == ("found", True)
    assert (
        told.answer == 'At 08:00, 2 hours ago: "Ann picked up the tablets from the counter in the kitchen."'
    )
    assert [entry.stamp for entry, _ in told.evidence] == [at(8)]
    assert ask(day, "did", "robot", "water", "plants").answer == (
        'Yes. At 09:30, 30 minutes ago: "Watered the plants in the kitchen."'
    )


@pytest.mark.parametrize(
    ("question", "nearest"),
    [
        (("Bob", "take", "tablets"), "Ann picked up"),
        (("robot", "take", "tablets"), "Ann picked up"),
        (("me", "take", "insulin"), "Put the insulin"),
        (("robot", "feed", "cat"), "Failed to feed"),
        (("robot", "wash", "plants"), "Watered"),
        (("robot", "water", "lawn"), ""),
        (("robot", "go", "garage"), ""),
    ],
)
def test_no_record_is_said_as_that_and_never_as_no(day, question, nearest):
    told = ask(day, "did", *question)
    assert (told.status, told.value) == ("not_found", None)
    assert told.answer.startswith("I have no record of that today.")
    assert nearest in told.answer


@pytest.mark.parametrize(
    ("question", "fields", "why"),
    [
        (("me", "take", "tablets"), {}, "who is asking"),
        (("robot", "drop", "insulin"), {}, '"drop"'),
        (("Ann", "take", "blue tablets"), {}, '"blue tablets"'),
        (("Ann", "take", "tablets"), {"unread": ("twice",)}, '"twice"'),
        (("robot", "water", "plants", "lawn"), {}, "no record"),
    ],
)
def test_what_a_record_does_not_bear_out_is_no_yes(day, question, fields, why):
    told = ask(day, "did", *question, **fields)
    assert (told.status, told.value) == ("unsure", None)
    assert why in told.answer


def test_when_who_and_how_often_are_also_of_deeds_that_move_nothing(day):
    assert gist(day, "when", "robot", "water", "plants", period=None) == ("found", at(9.5))
    assert gist(day, "when", "robot", "water", "plants", place="study", period=None) == ("found", at(-14))
    assert gist(day, "when", "", "see", "milk") == ("found", at(10))
    assert gist(day, "who", "", "move", "tablets") == ("found", ("Ann",))
    assert gist(day, "how often", "robot", "water", "plants") == ("found", 2)
    assert gist(day, "how often", "robot", "water", period=None) == ("found", 3)
    assert gist(day, "how often", "robot", "move", "insulin") == ("found", 1)
    assert gist(day, "how often", "robot", "go", place="kitchen") == ("found", 2)


def test_without_a_period_it_reads_only_so_far_and_says_so_but_finds_what_is_rare(memory, monkeypatch):
    monkeypatch.setattr(deeds, "REACH", 5)
    memory.set_places(Places(rooms=[{"name": "garage"}]))
    did(memory, "wash", "mug", stamp=at(1))
    did(memory, "place", "mug", "sill", stamp=at(2))
    did(memory, "pick", "mug", actor="Bob", stamp=at(3))
    for _ in range(8):
        moved(memory, "mug", "desk", "shelf")
    assert gist(memory, "when", "robot", "wash", "mug", period=None) == ("found", at(1))
    assert gist(memory, "when", "robot", "put", "mug", place="sill", period=None) == ("found", at(2))
    assert gist(memory, "how often", "robot", "put", "mug", period=None) == ("found", 9)
    assert "Name a period" in ask(memory, "did", "Bob", "take", "mug", period=None).answer
    assert "Name a period" in ask(memory, "did", "robot", "go", place="garage", period=None).answer
    assert gist(memory, "did", "Bob", "take", "mug") == ("found", True)


def test_how_long_is_of_a_room_a_thing_at_its_place_or_a_deed(day):
    assert gist(day, "how long", "robot", "be", place="kitchen") == ("found", 1.75 * HOUR)
    assert gist(day, "how long", "robot", place="hall", period=None) == ("found", 0.75 * HOUR)
    assert gist(day, "how long", "robot", place="garage")[0] == "unsure"  # nothing was stored all night
    assert gist(day, "how long", "robot", "water", "plants") == ("found", pytest.approx(360))
    told = ask(day, "how long", "", "", "milk", place="counter", period=None)
    assert told.answer == "The milk has been on the counter in the kitchen for 1 hour 54 minutes."
    assert gist(day, "how long", "", "", "milk", place="fridge") == ("not_found", None)


def test_an_account_groups_and_counts_the_whole_day(day):
    for _ in range(30):
        did(day, "press", "bell")
    assert ask(day, "account", "robot", period=None).answer == (
        "Today: I went to the kitchen (twice) and the hall. I put down the milk and the insulin."
        " I watered the plants (twice). I failed to feed the cat. I picked up the insulin."
        " I pressed the bell (30 times)."
    )
    assert ask(day, "account", "Ann").answer == "Today: Ann picked up the tablets."
    assert gist(day, "account", "Bob") == ("not_found", None)


def test_rooms_are_visited_by_the_reports_of_a_period(day):
    assert gist(day, "visited") == ("found", ("hall", "kitchen"))
    assert gist(day, "unvisited") == ("found", ("garage", "study"))


def test_whether_and_how_many_are_values_of_what_find_gives(day):
    assert gist(day, "whether", "", "", "milk", place="counter", period=None) == ("found", True)
    assert gist(day, "whether", "", "", "milk", place="hall", period=None) == ("unsure", False)
    assert gist(day, "whether", "", "", "umbrella", period=None) == ("not_found", None)
    did(day, "see", "mug", "desk", instance="a")
    did(day, "see", "mug", "desk", instance="b")
    told = day.ask(Query((Item("mugs", None),), "how many"))
    assert (told.value, len(told.matches)) == (2, 2)


def test_what_has_no_typed_answer_says_what_can_be_asked(memory):
    told = memory.ask(Query(asks="other"))
    assert (told.status, told.value) == ("not_understood", None)
    assert "how often" in told.answer


def test_a_persons_word_is_quoted(memory):
    heard(memory, "I left the keys on the table")
    told = ask(memory, "did", "someone", "put", "keys", period=None)
    assert told.value
    assert told.answer.endswith('"I left the keys on the table"')


def test_what_was_only_seen_has_its_times_and_an_unknown_mover(flat):
    flat.put("mug", "table")
    flat.visit("table", "desk", "table")
    flat.take("mug")
    flat.put("mug", "desk")
    flat.visit("table", "table", "desk", "desk", after=100)
    assert flat.memory.catch_up(timeout=60)
    seen = ask(flat.memory, "when", "robot", "see", "mug", period=None)
    assert (seen.value, seen.matches[0].surface) == (flat.now, "desk")
    assert gist(flat.memory, "when", "robot", "see", "mug", period=Period("then", 0, 200))[1] == 160
    assert gist(flat.memory, "who", "", "move", "mug", period=None) == ("unsure", ("someone",))
    assert gist(flat.memory, "did", "robot", "move", "mug", period=None) == ("not_found", None)
    assert gist(flat.memory, "how long", "robot", place="kitchen", period=Period("so far", 0, 999))[1] == 320
    assert gist(flat.memory, "unvisited", period=Period("lately", 450, 999)) == ("found", ("kitchen",))


@pytest.mark.parametrize("how", ["forget to", "fail to", "plan to", "almost", "only try to"])
def test_a_word_that_may_reverse_the_deed_is_never_passed_over(day, how):
    assert day.ask("Did you manage to water the plants?").value is True
    told = day.ask(f"Did you {how} water the plants?")
    assert (told.status, told.value) == ("unsure", None)


def test_ever_asks_about_all_of_the_past(day):
    assert day.ask("Was the insulin ever in the fridge?").value is True
    assert day.ask("Has the insulin ever been in the hall?").status == "not_found"


def test_what_should_have_been_done_was_not(day):
    did(day, "", text="I should have left the milk in the fridge")
    assert day.find("milk").matches[0].surface == "counter"
