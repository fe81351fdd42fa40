"""What people ask, and the answers that say what was not understood."""

from datetime import datetime

import pytest
from story import did, moved, surfaces

from tagmem_ros.store.places import Places

HOUR, DAY = 3600, 86400
NOW = datetime(2026, 3, 11, 15).timestamp()  # a Wednesday


@pytest.fixture
def home(memory):
    rooms = [
        {"name": name, "polygon": [[x, 0], [x + 4, 0], [x + 4, 4], [x, 4]]}
        for name, x in (("kitchen", 0), ("hall", 4), ("bathroom", 8))
    ]
    furniture = [("countertop", "kitchen", 1), ("table", "hall", 5), ("countertop", "bathroom", 9)]
    tops = [{"name": name, "room": room, "position": [x, 1, 0.9]} for name, room, x in furniture]
    memory.set_places(Places(rooms=rooms, surfaces=[*tops, {"name": "shelf", "room": "hall"}]))
    return memory


@pytest.fixture
def week(home):
    """A mug came to the shelf on Friday, to the table at 1 pm yesterday, and to the kitchen an hour ago."""
    did(home, "place", "mug", "shelf", stamp=NOW - 5 * DAY)
    did(home, "place", "mug", "table", stamp=NOW - DAY - 2 * HOUR, actor="Ann")
    did(home, "pick", "mug", "table", stamp=NOW - HOUR)
    did(home, "place", "mug", "countertop", "kitchen")
    did(home, "see", "keys", "shelf", stamp=NOW)
    return home


def told(memory, query):
    answer = memory.find(query)
    return answer.status, *(match.surface for match in answer.matches)


@pytest.mark.parametrize(
    ("query", "left_over"),
    [
        ("Where is the mug that I bought?", "bought"),
        ("Where did I buy the mug?", None),
        ("the red mug", "red"),
        ("the mug with the stripes", "stripes"),
        ("the mug next to the kettle", "kettle"),
        ("the mug on the piano", "piano"),
        ("the mug that is not on the shelf", "not"),
        ("all the mugs except the one on the countertop", "except"),
        ("Where was the mug before lunch?", "before lunch"),
        ("Is the mug on the countertop on?", "is the mug on the countertop on"),
        ("Where did Bob put the mug?", "Bob"),
        ("What is the blue thing on the shelf?", None),
        ("Bring me the blue thing on the shelf", "blue"),
    ],
)
def test_a_word_that_was_not_used_is_named_and_the_answer_is_not_sure(week, query, left_over):
    answer = week.find(query)
    assert answer.status == ("unsure" if left_over else "not_understood")
    assert (left_over or "did not understand") in answer.message
    assert all(match.confidence < 0.6 for match in answer.matches)


@pytest.mark.parametrize(
    "query",
    [
        "Max, could you please find the mug for me?",
        "Which room is the mug in?",
        "Give Ann the mug",
        "Bring me the mug before dinner",
        "Return the mug to the shelf",
        "Take the mug to the table in the hall",
        "Is the mug in the kitchen?",
        "the kitchen mug",
        "Where is the mug today?",
        "Where is the mug that Ann moved yesterday?",
    ],
)
def test_words_that_change_nothing_leave_it_found(week, query):
    assert told(week, query) == ("found", "countertop")


@pytest.mark.parametrize(
    "query",
    [
        "Is the mug clean?",
        "What colour is the mug?",
        "Is the light on in the kitchen?",
        "Why did you move the mug?",
        "Tell me if the mug is hot",
        "the",
        "the the the",
        "???",
    ],
)
def test_other_questions_and_junk_are_refused(week, query):
    assert told(week, query) == ("not_understood",)


def test_a_name_of_many_owners_gives_nothing(week):
    assert not week.find("Ann's " * 600).matches


def test_a_yes_or_no_question_is_found_only_if_it_is_there_now(week):
    assert told(week, "Is the mug on the table?") == ("unsure", "countertop")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Where was the mug two days ago?", ("found", "shelf")),
        ("Where was the mug this morning?", ("found", "table")),
        ("Where was the mug half an hour ago?", ("found", "countertop")),
        ("Where was the mug at 9 am yesterday?", ("found", "shelf")),
        ("Put the mug back where it was on Monday", ("found", "shelf")),
        ("Where did Ann put the mug yesterday?", ("found", "table")),
        ("What was on the hall table last night?", ("found", "table")),
        ("Where was the mug yesterday?", ("unsure", "shelf")),
        ("Where was the mug last month?", ("not_found",)),
        ("What did you move today?", ("found", "countertop")),
        ("What did you move yesterday?", ("not_found",)),
    ],
)
def test_a_time_picks_the_place_of_then(week, query, expected):
    assert told(week, query) == expected


def test_who_moved_it_is_said_only_if_that_was_reported(week):
    assert week.find("Who moved the mug?").message.startswith("The robot moved it 1 hour ago.")
    did(week, "place", "keys", "table", actor="Ann")
    assert week.find("Who took my keys?").message.startswith("Ann moved them just now.")
    did(week, "miss", "keys", "table")
    did(week, "see", "keys", "shelf")
    assert week.find("Who moved the keys?").status == "unsure"


def test_how_many_counts_those_at_the_place(home):
    for surface in ("shelf", "shelf", "table"):
        did(home, "see", "candle", surface, stamp=10)
    assert home.find("How many candles are there?").message.startswith("I know of 3 candles.")
    assert home.find("How many candles are on the shelf?").message == (
        "I know of 2 candles. 2 candles are on the shelf in the hall."
    )
    assert home.find("How many giraffes do we have?").message.startswith("No giraffes are known.")


@pytest.mark.parametrize(
    ("query", "status", "thing"),
    [
        ("Find me something to write with", "found", "pencil"),
        ("What can I use to cut paper?", "found", "scissors"),
        ("I want to slice some bread. What should I use?", "found", "knife"),
        ("Where can I find something to cut the grass with?", "unsure", "scissors"),
        ("something to juggle with", "not_found", None),
    ],
)
def test_a_purpose_finds_what_serves_it(memory, query, status, thing):
    for name in ("pen holder", "pencil", "knife", "scissors"):
        did(memory, "see", name, "desk")
    answer = memory.find(query)
    assert (answer.status, *(match.object for match in answer.matches)) == (status, *filter(None, [thing]))


@pytest.mark.parametrize(
    ("query", "room"),
    [
        ("Take me to the kitchen", "kitchen"),
        ("Where is the hall?", "hall"),
        ("go to the bathroom countertop", "bathroom"),
        ("How do I get to the countertop in the kitchen?", "kitchen"),
    ],
)
def test_a_place_gives_a_pose_in_it(home, query, room):
    answer = home.find(query)
    stand = answer.matches[0].viewpoint
    assert (answer.status, home.places().room_at(stand.x, stand.y)) == ("found", room)


def test_a_place_that_is_ambiguous_or_unknown_is_not_found(home):
    answer = home.find("Take me to the countertop")
    assert (answer.status, len(answer.alternatives)) == ("unsure", 1)
    assert told(home, "Take me to the garage") == ("not_found",)


def test_a_surface_keeps_its_room(home):
    did(home, "see", "soap", "countertop", "bathroom")
    assert told(home, "What's on the kitchen countertop?") == ("not_found",)
    did(home, "see", "kettle", "countertop", "kitchen")
    assert [match.object for match in home.find("What's on the kitchen countertop?").matches] == ["kettle"]


@pytest.mark.parametrize("name", ["iPhone", "GoPro", "Connect Four", "Magic 8 Ball", "tax return"])
def test_a_brand_names_an_object_in_reports_and_questions(memory, name):
    did(memory, "", text=f"I put the {name} on the desk")
    assert told(memory, f"Have you seen my {name}?") == ("found", "desk")


def test_one_persons_thing_is_not_anothers(memory):
    did(memory, "see", "Ann's red cup", "desk")
    did(memory, "see", "Bob's cup", "shelf")
    assert surfaces(memory, "Where is Ann's cup?") == ["desk"]
    assert memory.find("Where is Cy's red cup?").message == "Cy's red cup is not known."
    assert memory.find("Where is my cup?").status == "unsure"


def test_answers_agree_in_number(memory):
    moved(memory, "keys", "desk", "drawer", room="hall")
    did(memory, "see", "iPhone", "desk", "hall")
    assert memory.find("keys").message == "The keys are in the drawer in the hall."
    assert memory.find("Put the keys back").message == "The keys were on the desk in the hall."
    assert memory.find("iphone").message == "The iPhone is on the desk in the hall."
