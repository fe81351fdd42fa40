"""What a typed query says besides a noun: space, change, habit, and words that nothing confirms."""

import math

import pytest
from staged import FLAT
from story import assert_as_reindexed, did, heard, moved

from tagmem_ros.errors import TagmemError
from tagmem_ros.language.thesaurus import Thesaurus
from tagmem_ros.memory import Item, Landmark, Period, Places, Pose, Query

DAY = 86400


@pytest.fixture
def home(memory):
    memory.set_places(FLAT)
    return memory


def asked(name, *landmarks, extreme="", **fields):
    return Query((Item(name, extreme=extreme),), landmarks=tuple(Landmark(*e) for e in landmarks), **fields)


def told(answer):
    return answer.status, *(f"{match.object}@{match.surface}" for match in answer.matches)


def changes(answer):
    return {match.object: match.change for match in answer.matches}


def test_a_typed_query_that_is_malformed_names_its_field(memory):
    for query, field in [
        (Query(when="soon"), "when"),
        (Query((Item("mug", 0),)), "count"),
        (Query(("mug",)), "items"),
    ]:
        with pytest.raises(TagmemError, match=field):
            memory.find(query)


@pytest.mark.parametrize("asks", ["did", "how long", "account", "unvisited", "other"])
def test_a_question_for_ask_is_not_understood_here(home, asks):
    did(home, "see", "insulin", "desk")
    for answer in (home.find(asked("insulin", asks=asks)), home.search(asked("insulin", asks=asks))):
        assert (answer.status, answer.matches, "`ask`" in answer.message) == ("not_understood", (), True)


@pytest.mark.parametrize("asks", ["who", "when"])
def test_a_deed_that_moves_nothing_is_left_to_ask(home, asks):
    did(home, "water", "plants")
    query = asked("plants", asks=asks, verb="water")
    assert (home.find(query).status, home.ask(query).status) == ("not_understood", "found")


def test_the_last_move_is_no_answer_about_a_move_to_another_place(home):
    moved(home, "mug", "counter", "table")
    for surface, status in [("table", "found"), ("counter", "unsure")]:
        assert (
            home.find(asked("mug", ("on", surface), asks="when", actor="robot", verb="put")).status == status
        )


def test_a_count_of_sets_is_no_count_of_what_is_in_them(home):
    for thing in ("tablets", "scissors"):
        did(home, "see", thing, "table")
    answers = [home.ask(Query((Item(name, None),), asks="how many")) for name in ("tablets", "scissors")]
    assert [(each.status, each.value) for each in answers] == [("unsure", None), ("found", 1)]


# Space


def test_a_room_is_no_surface_and_a_surface_no_room(home):
    did(home, "see", "mug", "table")
    assert home.search(room="kitchen", surface="table").total == 1
    assert home.search(surface="kitchen").message == '"kitchen" is a room, not a surface.'
    assert told(home.search(surface="kitchen")) == told(home.search(room="table")) == ("not_found",)


@pytest.mark.parametrize(
    ("relation", "landmark", "things"),
    [
        ("under", "table", {"ball"}),
        ("above", "table", {"lamp"}),
        ("on", "table", {"hat", "laptop"}),
        ("near", "laptop", {"hat", "lamp"}),
        ("above", "laptop", {"lamp"}),
        ("under", "desk", set()),
        ("under", "kitchen", set()),
    ],
)
def test_positions_tell_how_things_stand(home, relation, landmark, things):
    at = {"ball": (0, 0.5, 0.1), "lamp": (0, -0.3, 1.6), "hat": (0, -0.1, 0.8), "laptop": (0, -0.4, 0.8)}
    for thing, position in {**at, "shoe": (3, 0, 0.1)}.items():
        did(home, "see", thing, position=position, source="vision")
    assert {m.object for m in home.search(relation=relation, landmark=landmark).matches} == things
    assert {m.object for m in home.find(Query(landmarks=(Landmark(relation, landmark),))).matches} == things


def test_a_landmark_tells_seen_twins_apart(flat):
    flat.has_depth = True
    flat.put("hat", "table", along=0.25)
    flat.put("laptop", "table")
    flat.put("hat 2", "desk")
    flat.visit("table", "desk")
    assert flat.where(asked("hat", ("near", "laptop"))) == ("found", "table")
    assert flat.where(asked("hat", ("under", "laptop")))[0] == "unsure"
    assert flat.where(asked("hat", ("near", "piano")))[0] == "unsure"
    assert "I do not know the piano" in flat.memory.search(relation="near", landmark="piano").message


def test_without_positions_what_shares_a_surface_is_only_perhaps_near(home):
    for thing, surface in [("hat", "table"), ("laptop", "table"), ("hat", "desk")]:
        did(home, "see", thing, surface, stamp=10)
    for query in (asked("hat", ("near", "laptop")), Query(landmarks=(Landmark("near", "laptop"),))):
        for answer in (home.find(query), home.search(query)):
            assert told(answer) == ("unsure", "hat@table")
            assert 'I could not confirm "near the laptop"' in answer.message
    assert told(home.search(relation="near", landmark="table")) == ("not_found",)


def test_a_command_may_take_things_from_where_they_lie(home):
    did(home, "place", "plate", "table")
    query = Query((Item("plates", None),), landmarks=(Landmark("from", "table"),))
    assert told(home.find(query)) == ("found", "plate@table")


def test_the_nearest_is_measured_from_the_robot_or_a_landmark(home):
    for surface in ("table", "desk", "counter"):
        did(home, "see", "bin", surface, stamp=10)
    did(home, "navigate", pose=Pose(x=18, y=0))
    assert told(home.find(asked("bin", extreme="nearest"))) == ("found", "bin@desk")
    assert told(home.search(asked("bin", extreme="farthest"))) == ("found", "bin@counter")
    assert told(home.find(asked("bin", ("near", "table"), extreme="nearest"))) == ("found", "bin@table")
    did(home, "see", "bin", "shelf", "attic", instance="unplaced")
    assert told(home.find(asked("bin", extreme="nearest"))) == ("unsure", "bin@desk")


def test_nothing_is_the_nearest_thing_to_itself(home):
    for thing, y in [("candle", 0.0), ("vase", 0.2), ("book", 0.5)]:
        did(home, "see", thing, position=(0, y, 0.8))
    assert told(home.find(asked("", ("near", "candle"), extreme="nearest"))) == ("found", "vase@table")


def test_of_things_that_only_share_a_surface_none_is_surely_the_nearest(home):
    for thing in ("candle", "vase", "book"):
        did(home, "see", thing, "table")
    assert home.find(asked("", ("near", "candle"), extreme="nearest")).status == "unsure"


def test_the_nearest_of_some_surfaces_is_a_destination(memory):
    tops = [{"name": "table", "room": room, "position": (x, 0, 0.7)} for room, x in (("den", 0), ("hall", 9))]
    memory.set_places(Places(rooms=[{"name": "den"}, {"name": "hall"}], surfaces=tops))
    assert memory.find(asked("table", extreme="nearest")).status == "unsure"
    did(memory, "navigate", pose=Pose(x=7, y=0))
    answer = memory.find(asked("table", extreme="nearest"))
    assert (answer.status, answer.matches[0].room) == ("found", "hall")


def test_the_biggest_needs_sizes_that_differ(flat, monkeypatch):
    flat.has_depth = True
    flat.put("box", "table")
    flat.put("box 2", "desk")
    flat.put("box 3", "counter")
    flat.visit("table", "desk")
    assert flat.where(asked("box", extreme="biggest"))[0] == "unsure"
    monkeypatch.setattr("staged.EXTENT", (0.17, 0.17, 0.24))
    flat.visit("counter")
    assert flat.where(asked("box", extreme="biggest"))[1] == "counter"
    assert "biggest" not in flat.ask(asked("box", extreme="biggest")).message


# Change


def test_what_came_moved_or_went_is_listed_with_which(home):
    for thing in ("mug", "fork", "book", "apple"):
        did(home, "see", thing, "table", stamp=100)
    did(home, "see", "pen", "desk", stamp=100)
    did(home, "see", "book", "table", stamp=1000)
    did(home, "pick", "mug", "table")
    did(home, "place", "mug", "desk")
    did(home, "miss", "fork", "table")
    did(home, "place", "cake", "counter", actor="Ann")
    did(home, "see", "sock", "shelf", "kitchen")  # which nobody had looked at
    moved(home, "pen", "desk", "floor", room="office")
    page = home.search(room="kitchen", changed=True, since=500)
    assert changes(page) == {"mug": "moved", "fork": "gone", "cake": "appeared"}
    assert "The fork has gone from the table in the kitchen." in page.message
    assert "The mug has moved from the table in the kitchen, and is on the desk" in page.message
    query = Query(landmarks=(Landmark("at", "kitchen"),), changed=True, period=Period("", 500, math.inf))
    assert changes(home.find(query)) == changes(page)
    for surface, things in [("table", {"mug", "fork"}), ("desk", {"pen"}), ("counter", set())]:
        assert {*changes(home.search(changed=True, since=500, relation="from", landmark=surface))} == things
    assert home.search(changed=True, since=5000).status == "not_found"


def test_pictures_alone_show_changes_but_a_first_look_is_none(flat):
    flat.has_depth = True
    flat.put("mug", "table")
    flat.put("fork", "table", along=0.3)
    flat.put("book", "desk")
    flat.visit("table", "table")
    since = flat.now + 1
    flat.take("fork")
    flat.put("apple", "table", along=-0.3)
    flat.visit("table", "table", "desk")
    flat.ask("mug")
    assert changes(flat.memory.search(changed=True, since=since)) == {"fork": "gone", "apple": "appeared"}


def test_find_lists_what_is_out_of_place(home):
    heard(home, "Mugs belong on the desk in the office")
    did(home, "see", "mug", "desk")
    assert home.find(Query(out_of_place=True)).message == "Nothing is known to be out of place."
    did(home, "see", "mug", "table")
    answer = home.find(Query(out_of_place=True))
    assert (told(answer), "belongs on the desk" in answer.message) == (("found", "mug@table"), True)


@pytest.mark.parametrize(
    ("when", "surface"),
    [("now", "counter"), ("previous", "desk"), ("original", "table"), ("belongs", "shelf")],
)
def test_a_search_is_of_the_place_that_when_names(home, when, surface):
    heard(home, "Mugs belong on the shelf in the office")
    moved(home, "mug", "table", "desk", room="")
    moved(home, "mug", "desk", "counter", room="")
    assert told(home.search(when=when, surface=surface)) == ("found", f"mug@{surface}")
    assert told(home.search("mug", when=when, surface="sofa")) == ("not_found",)


@pytest.mark.parametrize("verb", ["see", "place"])
def test_the_usual_place_is_the_commonest_with_its_share(home, verb):
    for day in range(20):
        did(home, verb, "hearing aid", "table" if day < 19 else "desk", stamp=(day + 1) * DAY)
    answer = home.find("hearing aid", when="usual")
    assert told(answer) == ("found", "hearing aid@table")
    assert answer.matches[0].confidence == pytest.approx(0.95, abs=0.015)
    assert answer.alternatives[0].surface == "desk"


def test_one_sighting_is_no_habit_and_a_rule_stands_in_for_none(home):
    did(home, "see", "pen", "table")
    heard(home, "Mugs belong on the desk in the office")
    assert told(home.find("pen", when="usual")) == ("unsure", "pen@table")
    assert told(home.find("mug", when="usual")) == ("found", "mug@desk")


def test_a_home_is_of_one_thing_which_may_have_a_plural_name(home):
    did(home, "see", "keys", "table")
    names = ["scissors", "Ann's headphones", "reading glasses", "glasses", "keys", "mugs", "wine glasses"]
    heard(home, "Scissors belong on the desk in the office")
    answer = home.find(Query(tuple(Item(name, plural=True) for name in names), when="belongs"))
    assert [match.object for match in answer.matches] == [*names[:-2], "mug", "wine glass"]


def test_the_age_that_an_answer_names_is_that_of_its_unsure_match(home):
    did(home, "see", "sock", "table", stamp=DAY)
    did(home, "place", "mug", "table", stamp=200 * DAY)
    did(home, "navigate", room="office", stamp=200.2 * DAY)
    assert home.find(Query(landmarks=(Landmark("on", "table"),))).message.startswith(
        "I last knew of the sock"
    )


def test_the_speaker_is_the_planner_or_else_a_person(home):
    did(home, "see", "keys", "desk")
    assert told(home.find(asked("keys", actor="me", verb="leave"))) == ("found", "keys@desk")
    assert told(home.find(asked("keys", actor="me", verb="move"))) == ("unsure", "keys@desk")
    did(home, "place", "mug", "table", instance="a")
    did(home, "place", "mug", "desk", instance="b", actor="Ann")
    assert told(home.find(Query((Item("mug", None),), actor="me", verb="move"))) == ("found", "mug@table")


# Words that nothing confirms


@pytest.mark.parametrize(
    ("known", "query", "word"),
    [
        ("mug", asked("dirty mug"), "dirty"),
        ("mug", asked("chipped mug"), "chipped"),
        ("wine bottle", asked("empty wine bottle"), "empty"),
        ("bottle", asked("other bottle"), "other"),
        ("shoe", asked("right shoe"), "right"),
        ("gift", asked("gift", extreme="biggest"), "biggest"),
        ("glass", asked("glasses"), "glasses"),
        ("tablets", asked("tablet"), "tablet"),
        ("mug", asked("Ann's mug"), "Ann's"),
        ("mug", asked("mug", ("on", "coffee table")), "coffee"),
        ("plant", asked("plant", actor="robot", verb="water"), "water"),
    ],
)
def test_a_word_that_nothing_confirms_makes_it_unsure(home, known, query, word):
    did(home, "place", known, "table")
    answer = home.find(query)
    assert (told(answer), f'"{word}"' in answer.message) == (("unsure", f"{known}@table"), True)
    assert home.search(query).status != "found"


@pytest.mark.parametrize("word", ["dirty", "chipped", "other", "left", "large", "Ann's"])
def test_pictures_confirm_a_colour_and_no_other_adjective(flat, word):
    flat.put("mug", "table", colour="red")
    flat.visit("table", "table")
    assert flat.where(asked("red mug")) == ("found", "table")
    assert flat.where(asked(f"{word} mug"))[0] != "found"


@pytest.mark.parametrize(
    ("name", "as_wider", "status"),
    [
        ("office chair", 0.1, "found"),
        ("office chair", 0.13, "unsure"),
        ("office chair", 0.0, "unsure"),
        ("broken chair", 0.1, "unsure"),
    ],
)
def test_pictures_confirm_a_noun_that_fits_clearly_better_than_the_wider_name(flat, name, as_wider, status):
    flat.put(name, "table", resembles=("chair", as_wider))
    flat.visit("table", "table")
    assert flat.where(asked(name)) == (status, "table")


@pytest.mark.parametrize(
    ("known", "other"),
    [
        ("left shoe", "right shoe"),
        ("clean towel", "dirty towel"),
        ("big pot", "small pot"),
        ("red cup", "blue cup"),
    ],
)
def test_an_opposite_word_rules_a_thing_out(home, known, other):
    did(home, "see", known, "table")
    assert told(home.find(asked(other))) == ("not_found",)


@pytest.mark.parametrize(("one", "many"), [("glass", "glasses"), ("tablet", "tablets")])
def test_a_plural_that_is_another_thing_is_another_object(home, one, many):
    did(home, "see", one, "table", stamp=100)
    did(home, "see", many, "desk", stamp=9000)
    assert told(home.find(asked(one))) == ("found", f"{one}@table")
    assert told(home.find(Query((Item(many, plural=True, is_mine=True),)))) == ("found", f"{many}@desk")


@pytest.mark.parametrize(
    ("known", "word", "status"),
    [
        ("violin", "viola", "unsure"),
        ("hammer", "sledgehammer", "unsure"),
        ("sofa", "couch", "found"),
        ("cloth", "rag", "found"),
    ],
)
def test_a_word_that_is_only_near_in_meaning_is_a_guess(flat, monkeypatch, known, word, status):
    monkeypatch.setattr(
        Thesaurus, "meant", lambda _, phrase, names: [known] * (phrase == word and known in names)
    )
    flat.report("see", known, "table")
    assert flat.where(asked(word)) == (status, "table")


def test_a_misspelt_object_in_a_remark_casts_doubt_on_the_old_place(home):
    did(home, "see", "calculator", "desk")
    heard(home, "The calculater is on the table")
    assert told(home.search()) == ("unsure", "calculator@table")


def test_a_misspelt_object_is_a_guess(home):
    for thing in ("scissors", "keys", "bottle", "plate", "plane"):
        did(home, "see", thing, "desk")
    assert told(home.find(asked("scisors"))) == ("unsure", "scissors@desk")
    assert told(home.find(asked("kyes"))) == ("unsure", "keys@desk")
    assert told(home.find(asked("plaze"))) == told(home.find(asked("kettle"))) == ("not_found",)


# Remarks


@pytest.mark.parametrize("relation", ["under", "behind", "near"])
def test_a_remark_keeps_its_relation(home, relation):
    did(home, "see", "ball", "table")
    heard(home, f"The ball is {relation} the table")
    answer = home.find("ball")
    assert (answer.status, answer.message) == ("found", f"The ball is {relation} the table in the kitchen.")
    assert answer.matches[0].viewpoint
    assert not home.search(surface="table").matches
    assert bool(home.search(relation="under", landmark="table").matches) == (relation == "under")
    assert home.search(relation="near", landmark="table").total == home.search(room="kitchen").total == 1
    heard(home, "The ball is on the table")
    assert told(home.search("ball")) == ("found", "ball@table")


def test_what_lay_under_a_table_is_picked_up_at_that_table(home):
    heard(home, "The ball is under the table")
    moved(home, "ball", "table", "counter")
    assert told(home.search("ball")) == ("found", "ball@counter")


@pytest.mark.parametrize(
    ("said", "stored"),
    [
        ("dinning table", "dining table"),
        ("countr", "counter"),
        ("tablet", "tablet"),
        ("shelf 12", "shelf 12"),
        ("stoal", "stoal"),
    ],
)
def test_a_misspelt_place_is_the_known_one_unless_that_is_in_doubt(home, said, stored):
    for surface in ("dining table", "shelf 11", "stool", "stoil"):
        did(home, "see", f"thing of the {surface}", surface, "kitchen")
    heard(home, f"The ball is on the {said}")
    assert home.find("ball").matches[0].surface == stored
    assert_as_reindexed(home)
