"""`confidence` is a probability, and every call reads the same one."""

import time
from itertools import pairwise

import pytest
from staged import FLAT
from story import did, heard, moved, surfaces

from tagmem_ros.memory import Action, Memory, Places, Room, Rule, Surface, Task

HOUR, DAY = 3600, 86400
START = 1_609_459_200  # a midnight


def wait_until(memory, stamp):
    did(memory, "wait", stamp=stamp)


def offered(answer):
    return [match.surface for match in (*answer.matches, *answer.alternatives)]


def fields(match):
    return {name: getattr(match, name) for name in ("object", "instance", "room", "surface")}


def miss(memory, match):
    memory.record(Action(stamp=memory.now() + 30, verb="miss", **fields(match)))


def searched(memory, query):
    """The places that a planner tries, which misses the first of each answer."""
    tried = []
    while places := (*(answer := memory.find(query)).matches, *answer.alternatives):
        assert answer.status != "found" or not tried
        assert len(tried) < 10
        tried.append(places[0].surface)
        miss(memory, places[0])
    return tried


# Misses


def test_a_search_tries_each_place_once_with_the_home_among_them_and_ends(memory):
    memory.declare(rules=[Rule(object="cactus", room="hall", surface="windowsill")])
    moved(memory, "cactus", "desk", "shelf")
    assert searched(memory, "cactus") in (["shelf", "desk", "windowsill"], ["shelf", "windowsill", "desk"])
    assert memory.find("cactus").message == "The cactus is no longer on the shelf in the kitchen."


def test_a_place_that_was_searched_counts_again_once_the_thing_is_seen_there(memory):
    did(memory, "place", "ball", "shelf", "den")
    miss(memory, memory.find("ball").matches[0])
    assert "shelf" not in offered(memory.find("ball"))
    did(memory, "see", "ball", "shelf", "den")
    assert (memory.find("ball").status, surfaces(memory, "all balls")) == ("found", ["shelf"])


def test_furniture_that_was_looked_at_since_comes_after_that_which_was_not(memory):
    memory.set_places(FLAT)
    did(memory, "see", "mug", "table")
    did(memory, "see", "pen", "counter")
    assert searched(memory, "mug") == ["table", "desk", "counter"]


def test_a_miss_of_what_was_only_seen_counts_at_once_and_under_its_other_names(flat):
    flat.put("soccer ball", "desk")
    flat.visit("desk")
    miss(flat.memory, flat.ask("soccer ball").matches[0])
    for query in ("soccer ball", "football"):
        assert "desk" not in offered(flat.memory.find(query))
    assert flat.memory.inventory() == []


def test_a_search_of_a_place_rules_out_the_look_alikes_there_too(flat):
    flat.put("fork", "desk", along=-0.4)
    flat.put("pen", "desk", along=0.4, resembles=("fork", 0.1))
    flat.visit("desk")
    assert flat.ask("fork").status == "found"
    assert searched(flat.memory, "fork").count("desk") == 1


@pytest.mark.parametrize("fit", [0.12, 0.135])
def test_a_miss_says_nothing_of_another_thing_that_was_offered_for_it(flat, fit):
    flat.put("pen", "desk", resembles=("fork", fit))
    flat.visit("desk")
    pen = flat.ask("pen").matches[0]
    assert searched(flat.memory, "fork")[0] == "desk"
    flat.memory.record(Action(stamp=flat.now + 60, verb="miss", **fields(pen) | {"object": "fork"}))
    (after,) = flat.ask("pen").matches
    assert (after.instance, after.confidence) == (pen.instance, pytest.approx(pen.confidence, abs=0.005))


def test_misses_count_for_less_once_they_have_overlooked_the_thing(memory):
    def after_a_miss(name, verbs):
        for hour, verb in enumerate([*verbs, "miss"]):
            did(memory, verb, name, "desk", stamp=START + hour * HOUR)
        answer = memory.find(name)
        return (*answer.matches, *answer.alternatives)[0].confidence

    assert (
        after_a_miss("mug", ["see"] * 9)
        < 0.5
        < 0.85
        < after_a_miss("pen", ["see", "see", "miss"] * 2 + ["see"] * 3)
    )


# Age and habits


@pytest.mark.parametrize(
    ("verb", "days_seen", "days_since", "status"),
    [
        ("see", 1, 0.001, "found"),
        ("see", 1, 90, "unsure"),
        ("see", 1, 365, "unsure"),
        ("place", 1, 1, "found"),
        ("see", 21, 60, "found"),
        ("see", 21, 1500, "unsure"),
    ],
)
def test_age_counts_by_how_well_the_thing_is_known_to_stay(memory, verb, days_seen, days_since, status):
    for day in range(days_seen):
        did(memory, verb, "keys", "shelf", stamp=START + day * DAY)
    wait_until(memory, START + (days_seen - 1 + days_since) * DAY)
    answer = memory.find("keys")
    assert (answer.status, offered(answer)) == (status, ["shelf"])
    assert ("I last knew of the keys" in answer.message) == (status == "unsure")


def test_age_never_takes_away_what_has_been_at_many_places(memory):
    shelves = ["attic", "bin", "attic", "crate", "desk"] * 8 + ["sink"]
    for day, move in enumerate(pairwise(shelves)):
        moved(memory, "bottle", *move, stamp=START + day * DAY)
    wait_until(memory, START + 1000 * DAY)
    assert [len(memory.find(query).matches) for query in ("bottle", "all bottles")] == [1, 1]
    assert memory.find("bottle").status == "unsure"


def test_after_years_the_last_place_is_still_the_first_or_second_to_try(memory):
    memory.set_places(FLAT)
    moved(memory, "cactus", "counter", "table", stamp=100)
    wait_until(memory, START)
    memory.declare(rules=[Rule(object="cactus", surface="desk")])
    assert set(offered(memory.find("cactus"))[:2]) == {"table", "desk"}


def test_the_other_homes_come_likeliest_first_and_share_what_the_first_leaves(memory):
    for surface in ["drawer"] * 6 + ["sink", "rack", "table"] * 2:
        moved(memory, "spoon", "counter", surface)
    answer = memory.find("spoon", when="belongs")
    chances = [match.confidence for match in (*answer.matches, *answer.alternatives)]
    assert len(chances) > 2 and chances == sorted(chances, reverse=True) and sum(chances) <= 1 + 1e-9


def test_one_thing_is_not_both(memory):
    did(memory, "place", "book", "shelf")
    answer = memory.find("Bring me both books")
    assert (answer.status, len(answer.matches)) == ("unsure", 1)
    assert memory.find("both the book and the shelf").matches[0].object == "book"


def test_a_move_that_only_empty_pictures_tell_of_is_not_sure(flat):
    flat.put("knife", "desk")
    flat.visit("desk")
    flat.take("knife")
    flat.visit("desk", "desk", "desk")
    assert flat.where("knife", when="previous") == ("unsure", "desk")


def test_the_robots_own_placing_of_what_it_often_moves_stays_found_for_a_day(memory):
    for number in range(20):
        moved(memory, "mug", *("desk", "sink")[:: 1 - 2 * (number % 2)], stamp=START + number * HOUR)
    wait_until(memory, START + 19 * HOUR + DAY)
    assert memory.find("mug").status == "found"


def test_what_someone_picked_up_yesterday_is_not_surely_in_their_hand(memory):
    did(memory, "pick", "keys", "shelf", actor="Ann", stamp=START)
    assert memory.find("keys").status == "found"
    wait_until(memory, START + DAY)
    assert memory.find("keys").status != "found"


def test_a_daily_habit_beats_the_last_sighting_of_what_moves_and_not_of_what_stays(memory):
    for day in range(14):
        for hour, surface in ((8, "table"), (14, "sink"), (22, "cupboard")):
            did(memory, "see", "cup", surface, stamp=START + day * DAY + hour * HOUR)
            did(
                memory, "see", "vase", "shelf" if day < 12 else "piano", stamp=START + day * DAY + hour * HOUR
            )
    wait_until(memory, START + 14 * DAY + 8 * HOUR)
    cup = memory.find("cup")
    assert (offered(cup)[0], sorted(offered(cup)), surfaces(memory, "vase")) == (
        "table",
        ["cupboard", "sink", "table"],
        ["piano"],
    )
    chances = [match.confidence for match in (*cup.matches, *cup.alternatives)]
    assert chances == sorted(chances, reverse=True) and 0.9 < sum(chances) <= 1


def test_a_reader_words_an_age_by_the_wall_clock(memory, tagmem):
    did(memory, "see", "keys", "shelf", stamp=time.time() - 2 * DAY)
    assert "2 days ago" in tagmem("find", "When did you last see the keys?", "--db", memory.folder)[1]


def test_a_reader_beside_a_live_robot_counts_ages_as_that_does(tmp_path, plain_settings, monkeypatch):
    monkeypatch.setattr("time.time", lambda: START)
    with Memory(tmp_path, plain_settings, clock=lambda: START) as live:
        live.record(Action(verb="see", object="keys", surface="shelf"))
    monkeypatch.setattr("time.time", lambda: START + 365 * DAY)
    with Memory(tmp_path, plain_settings, readonly=True) as reader:
        assert reader.find("keys").status == "unsure"


# One object, one track


def test_one_phone_seen_at_three_places_in_turn_is_one_phone(memory):
    for number, surface in enumerate(("desk", "sofa", "bed")):
        did(memory, "see", "phone", surface, stamp=START + 60 * number)
    assert memory.find("How many phones are there?").message.startswith("I know of 1 phone.")
    assert offered(memory.find("phone"))[0] == memory.search("phone").matches[0].surface == "bed"


@pytest.mark.parametrize(
    "report",
    [
        {"verb": "eat", "object": "apple", "actor": "Ann"},
        {"text": "Ann ate the apple"},
        {"verb": "instruct", "text": "I ate the apple"},
        {"verb": "instruct", "text": "The apple was eaten"},
        {"verb": "instruct", "text": "I threw the apple away"},
    ],
)
def test_what_was_eaten_is_nowhere(memory, report):
    did(memory, "place", "apple", "cabinet", stamp=1)
    memory.record(Action(stamp=2, **report))
    assert (offered(memory.find("apple")), memory.inventory()) == ([], [])


@pytest.mark.parametrize(
    "said", ["Who ate the apple?", "I ate an apple", "Nobody ate the apple", "Eat the apple"]
)
def test_other_talk_of_eating_leaves_it_where_it_is(memory, said):
    did(memory, "place", "apple", "cabinet")
    heard(memory, said)
    assert memory.find("apple").status == "found"


def test_find_search_counts_and_the_inventory_agree(flat):
    flat.put("mug", "table")
    flat.put("mug 2", "desk", fit=0.05)
    flat.put("book", "counter")
    flat.visit("table", "desk", "counter")
    flat.carry("book", "table", along=0.4)
    flat.memory.record(Action(stamp=flat.now + 3 * DAY, verb="wait"))

    def told(matches):
        return sorted((match.instance, match.surface, round(match.confidence, 6)) for match in matches)

    counted = [
        match for name in ("mugs", "books") for match in flat.ask(f"How many {name} are there?").matches
    ]
    memory = flat.memory
    by_instance = [memory.find(match.instance).matches[0] for match in counted]
    named = [match for name in ("mug", "book") for match in memory.search(name).matches]
    assert len(counted) == 3
    assert (
        told(counted)
        == told(by_instance)
        == told(named)
        == told(memory.search().matches)
        == told(memory.inventory())
    )


def test_a_persons_name_for_a_kind_ends_the_pictures_guess(flat):
    flat.put("knife", "desk")
    flat.visit("desk")
    flat.memory.name("candle", instance=flat.ask("knife").matches[0].instance)
    assert (flat.where("candle"), flat.where("knife")) == (("found", "desk"), ("not_found",))


def test_a_name_of_its_own_stands_beside_the_kind_and_follows_the_thing(flat):
    flat.put("soccer ball", "table")
    flat.visit("desk", "table")
    instance = flat.ask("soccer ball").matches[0].instance
    flat.memory.name("Tom's ball", instance=instance)
    flat.put("soccer ball", "desk")
    flat.visit("desk", "table")
    for query in ("Tom's ball", "soccer ball", instance):
        answer = flat.ask(query)
        assert (answer.status, [(m.instance, m.surface) for m in answer.matches]) == (
            "found",
            [(instance, "desk")],
        )
    assert [match.object for match in flat.memory.inventory()] == ["Tom's ball"]


# Places


def test_renaming_a_surface_changes_only_its_name(flat):
    flat.put("laptop", "table")
    flat.visit("counter", "table")
    flat.memory.declare(
        rules=[Rule(object="mug", surface="table")], tasks=[Task(verb="place", object="mug", target="table")]
    )
    flat.put("laptop", "counter")
    flat.visit("table", "counter")
    before = flat.ask("laptop").matches
    flat.memory.name("sideboard", surface="table")
    flat.memory.reindex()
    assert (flat.ask("laptop").matches[0].instance, flat.where("laptop")) == (
        before[0].instance,
        ("found", "counter"),
    )
    assert (
        flat.where("laptop", when="previous") == flat.where("mug", when="belongs") == ("found", "sideboard")
    )
    assert [rule.surface for rule in flat.memory.archive.rules()] == ["sideboard"]
    assert [task.target for task in flat.memory.progress().tasks] == ["sideboard"]


def test_a_surfaces_own_name_means_that_surface_alone(memory):
    tops = [Surface(name=name, room="den") for name in ("dining table", "side table", "coffee table")]
    memory.set_places(Places(rooms=[Room(name="den")], surfaces=tops))
    for thing, top in zip(("plate", "lamp", "book"), tops, strict=True):
        did(memory, "see", thing, top.name)
    assert memory.find("What is on the big table?").status != "found"
    memory.name("big table", surface="dining table")
    answer = memory.find("What is on the big table?")
    assert (answer.status, [match.object for match in answer.matches]) == ("found", ["plate"])
    assert [match.object for match in memory.search(surface="big table").matches] == ["plate"]


@pytest.mark.parametrize(("lead", "hedge"), [(0.0, "perhaps"), (8.0, "probably")])
def test_a_doubtful_name_lowers_place_confidence_alone_and_is_worded_as_a_guess(memory, lead, hedge):
    memory.set_places(
        Places(surfaces=[Surface(name="desk", position=(1, 2, 0.7), named_by="sight", lead=lead)])
    )
    did(memory, "see", "mug", position=(1, 2, 0.75))
    answer = memory.find("mug")
    assert (answer.status, answer.matches[0].place_confidence < 0.85) == ("found", hedge == "perhaps")
    assert answer.message == f"The mug is at (1.0, 2.0), {hedge} on the desk."


def test_the_message_tells_gone_from_never_seen_from_not_looked_for(flat):
    flat.put("mug", "table")
    flat.visit("table")
    assert flat.ask("umbrella").message == "No umbrella is known. The office has not been looked at."
    assert [(each.name, each.looked_at) for each in flat.memory.places().rooms] == [
        ("kitchen", 120),
        ("office", None),
    ]
    flat.take("mug")
    flat.visit("table", "table", "desk")
    assert flat.ask("umbrella").message == "No umbrella is known."
    assert flat.ask("mug").message == "The mug is no longer on the table in the kitchen."
    assert [each.looked_at for each in flat.memory.places().surfaces] == [160, None, 180]


def test_every_place_to_try_has_a_pose_to_drive_to(memory):
    memory.set_places(FLAT)
    moved(memory, "mug", "counter", "table")
    miss(memory, memory.find("mug").matches[0])
    answer = memory.find("mug")
    assert [bool(match.viewpoint) for match in (*answer.matches, *answer.alternatives)] == [True, True]
