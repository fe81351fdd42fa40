import io

import pytest
from PIL import Image
from staged import FLAT
from story import did, heard, moved

from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Action
from tagmem_ros.query import search


@pytest.fixture
def home(memory):
    memory.set_places(FLAT)
    did(memory, "place", "mug", "table", "kitchen", stamp=100, instance="white")
    did(memory, "place", "mug", "desk", "office", stamp=200, instance="blue")
    did(memory, "place", "book", "counter", "kitchen", stamp=300, actor="Ann")
    did(memory, "see", "fork", "table", "kitchen", stamp=400, position=(0, 0.5, 0.75), actor="Bob")
    did(memory, "place", "sock", "", "hall", stamp=500)
    return memory


def listed(memory, *query, **filters):
    return [f"{match.object}@{match.surface}" for match in memory.search(*query, **filters).matches]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, "sock@ fork@table book@counter mug@desk mug@table"),
        ({"query": "mug"}, "mug@desk mug@table"),
        ({"query": "blue"}, "mug@desk"),
        ({"query": "the mugs in the kitchen"}, "mug@table"),
        ({"query": "books and socks"}, "sock@ book@counter"),
        ({"query": "What is on the table?"}, "fork@table mug@table"),
        ({"query": "mug", "room": "Office"}, "mug@desk"),
        ({"query": "book", "room": "office"}, ""),
        ({"room": "kitchen"}, "fork@table book@counter mug@table"),
        ({"surface": "kitchen table"}, "fork@table mug@table"),
        ({"surface": "table", "room": "office"}, ""),
        ({"near": (0, 0)}, "mug@table fork@table"),
        ({"near": (0, 0), "radius": 0.4}, "mug@table"),
        ({"near": (0, 7), "radius": 6.6}, "book@counter fork@table"),
        ({"since": 300, "until": 450}, "fork@table book@counter"),
        ({"until": 100}, "mug@table"),
        ({"actor": "ann"}, "book@counter"),
        ({"actor": "Bob"}, ""),
        ({"actor": "someone"}, "book@counter"),
        ({"actor": "robot", "room": "kitchen"}, "mug@table"),
        ({"actor": "Ann", "since": 350}, ""),
    ],
)
def test_filters_exclude(home, filters, expected):
    assert listed(home, **filters) == expected.split()
    assert home.search(**filters).status == ("found" if expected else "not_found")


def test_a_span_gives_where_it_was_then_though_it_has_moved_or_gone(home):
    moved(home, "book", "counter", "table")
    did(home, "give", "fork")
    assert listed(home, room="kitchen", since=250, until=450) == ["fork@table", "book@counter"]
    assert (
        listed(home, surface="counter") == listed(home, "fork") == listed(home, "book on the counter") == []
    )


def test_only_what_turns_up_elsewhere_was_moved_by_someone_unseen(memory):
    moved(memory, "cup", "table", "shelf", instance="cup")
    did(memory, "miss", "cup", "shelf", "kitchen")
    did(memory, "see", "cup", "shelf", "kitchen")
    assert (listed(memory, actor="robot"), listed(memory, actor="someone")) == (["cup@shelf"], [])
    did(memory, "see", "cup", "sofa", "den", instance="cup", actor="Bob")
    assert (listed(memory, actor="someone"), listed(memory, actor="Bob")) == (["cup@sofa"], [])


def test_what_is_carried_is_on_no_surface_and_near_nothing(home):
    did(home, "pick", "fork", "table", "kitchen")
    did(home, "navigate", room="office")
    assert listed(home, room="office") == ["fork@", "mug@desk"]
    assert listed(home, surface="table") == listed(home, near=(0, 0)) == ["mug@table"]


def test_what_could_not_be_held_against_a_filter_is_named(home):
    assert "no position: 1" in home.search(near=(0, 0)).message
    assert "I do not know the garage" in home.search(room="garage").message


def test_out_of_place_needs_a_sure_home(home):
    heard(home, "Mugs belong on the desk in the office", "Socks belong on the dresser in the hall")
    answer = home.search(out_of_place=True)
    assert [match.surface for match in answer.matches] == ["table"]
    assert "belongs on the desk" in answer.message


def test_a_word_that_nothing_bears_out_is_never_found(home):
    answer = home.search("red mug")
    assert (answer.status, answer.total, '"red"' in answer.message) == ("unsure", 2, True)
    for query in ("Is the door open?", "?", "the"):
        assert home.search(query).status == "not_understood", query


def test_pages_hold_each_object_once(memory):
    memory.record(*(Action(stamp=5, verb="see", object=f"part {n}", surface="rack") for n in range(250)))
    pages = [memory.search()]
    while pages[-1].next_offset:
        pages.append(memory.search(offset=pages[-1].next_offset))
    assert [(len(page.matches), page.total) for page in pages] == [(100, 250), (100, 250), (50, 250)]
    assert len({match.instance for page in pages for match in page.matches}) == 250
    assert memory.search(offset=250).status == "not_found"


def test_past_the_limit_it_says_so_and_still_looks_at_the_room_asked_for(home, monkeypatch):
    monkeypatch.setattr(search, "MAX_THINGS", 2)
    assert "oldest may be missing" in home.search().message
    assert listed(home, room="office") == ["mug@desk"]


def test_what_was_only_seen_is_listed_until_it_is_gone(flat):
    for thing, surface in {"mug": "table", "mug 2": "desk", "fork": "desk"}.items():
        flat.put(thing, surface, along=0.3 * (thing == "fork"))
    flat.visit("table", "desk")
    flat.ask("mug")
    assert listed(flat.memory, "mug", room="office") == ["mug@desk"]
    assert sorted(listed(flat.memory)) == ["fork@desk", "mug@desk", "mug@table"]
    flat.take("fork")
    flat.visit("desk", "desk")
    flat.ask("mug")
    assert listed(flat.memory, room="office") == ["mug@desk"]
    assert listed(flat.memory, "fork", until=145) == ["fork@desk"]


def png(size):
    Image.new("RGB", size).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"radius": 2}, "needs a point"),
        ({"near": (0, float("nan"))}, "finite"),
        ({"since": 9, "until": 5}, "is after"),
        ({"room": "..."}, "needs a letter"),
        ({"max_results": 1001}, "max_results"),
        ({"image": b""}, "no JPEG or PNG"),
        ({"image": png((64, 64))[:-30]}, "cut short"),
        ({"image": png((2, 2))}, "too few"),
        ({"image": png((64, 64)), "box": (60, 0, 10, 10)}, "not within"),
        ({"image": png((64, 64))}, "vision.enabled"),
    ],
)
def test_a_bad_request_names_its_cause(memory, options, cause):
    with pytest.raises(TagmemError, match=cause):
        memory.search(**options)
