"""What the reader is given. Names such as `twins_...` are those of wrong answers that readers gave."""

import io

import pytest
from filmed import rover_fixture  # noqa: F401
from PIL import Image

from tagmem_ros.language.transcript import NO_MATCH
from tagmem_ros.queries import Query
from tagmem_ros.store.detections import Region
from tagmem_ros.store.overviews import Guess
from tagmem_ros.vlm.exhibits import exhibit
from tagmem_ros.vlm.reader import prompt


def pictures(given):
    return [exhibit.jpeg for exhibit in given.exhibits]


def move(rover, thing, origin, destination):
    """Gives the views before and after."""
    before = rover.look()
    rover.do("pick", thing, origin)
    rover.do("place", thing, destination)
    rover.now -= 9
    return before, rover.look()


def test_busy_object_keeps_its_first_place_within_the_budgets_and_some_pictures_are_raw(rover):
    memory = rover.start(None)
    untouched = [rover.look() for _ in range(20)]
    first, _ = move(rover, "fork", "side table", "desk")
    for _ in range(5):
        move(rover, "fork", "desk", "counter")
        move(rover, "fork", "counter", "desk")
    given = memory.brief("fork", when="original")
    assert "side table" in given.text.splitlines()[2]
    assert len(given.exhibits) == 8
    assert first in pictures(given)
    assert set(pictures(given)) & set(untouched)


def test_thing_that_is_known_gets_fewer_pictures_and_no_note_that_its_timeline_holds(rover):
    memory = rover.start(None)
    for _ in range(10):
        rover.look()
    move(rover, "fork", "desk", "counter")
    rover.do("place", "plate", "counter")
    given = memory.brief("fork")
    assert (len(given.exhibits), len(given.text.splitlines())) == (3, 4)


def test_text_is_held_to_its_budget_and_the_timeline_goes_last(rover):
    memory = rover.start(None, recall__max_characters=300)
    move(rover, "fork", "desk", "counter")
    for number in range(12):
        rover.hear(f"That fork cost {number} euros.")
    text = memory.brief("fork").text
    assert len(text) <= 300
    assert "put on the counter in the kitchen  <- latest" in text


def test_missed_tag_the_reader_is_told_to_look_and_gets_the_whole_episode(rover):
    memory = rover.start(None)
    frames = [rover.look() for _ in range(16)]
    rover.do("place", "kettle", "counter")
    given = memory.brief("Where is the pot?")
    assert given.text == NO_MATCH
    assert {frames.index(frame) // 4 for frame in pictures(given)} == {0, 1, 2, 3}


def test_twins_each_have_a_timeline(rover):
    memory = rover.start(None)
    move(rover, "fork", "desk", "counter")
    move(rover, "fork", "side table", "dining table")
    newer, older = memory.brief("forks").text.partition("Timelines:")[2].split("fork:")[1:]
    assert ("side table" in newer, "dining table" in newer, "desk" in newer) == (True, True, False)
    assert ("desk" in older, "counter" in older, "table" in older) == (True, True, False)


def test_middle_hop_the_latest_and_the_one_before_are_marked_and_shown(rover):
    memory = rover.start(None)
    move(rover, "vase", "desk", "counter")
    views = move(rover, "vase", "counter", "side table")
    for _ in range(20):
        rover.look()
    given = memory.brief("Put the vase back")
    marked = [line.partition("] ")[2] for line in given.text.splitlines() if "<-" in line]
    assert marked == [
        "put on the counter in the kitchen, and taken 211 s ago  <- before the last move",
        "put on the side table in the living room  <- latest",
    ]
    assert set(views) <= set(pictures(given))


def test_repeats_are_one_note_with_their_count(rover):
    memory = rover.start(None)
    rover.hear("Press the dryer button twenty times.")
    for status in ["succeeded"] * 15 + ["started", "failed"]:
        rover.do("press", "dryer button", status=status)
    text = memory.brief(Query(asks="other", text="Is the dryer button broken?")).text
    assert '15 times since 160 s ago] "Pressed the dryer button."' in text
    assert ("Failed to press" in text, "Started to press" in text) == (True, False)
    assert "15 of 20 done" in text
    assert "15 of 20 done" not in memory.brief("Where is the dryer button?").text


def test_rule_without_a_room_comes_with_the_room_of_its_furniture_however_old_it_is(rover):
    memory = rover.start(None)
    rover.hear("Gadgets go on the side table.")
    for _ in range(32):
        rover.hear("Lovely weather.")
    parts = prompt("Where does the phone belong?", memory.brief("Where does the phone belong?")).parts
    assert "gadget: on the side table" in parts[0]
    assert '"living room": ["side table"' in parts[0]
    assert "weather" not in parts[0]


def test_unnamed_items_what_lies_on_the_surface_is_named(rover):
    memory = rover.start(None)
    rover.do("place", "stapler", "counter")
    for _ in range(40):
        rover.do("place", "book", "desk")
    assert "stapler" in memory.brief("Clear the counter").text


def test_without_a_places_file_the_lists_are_the_places_met(rover):
    memory = rover.start(places=None)
    rover.do("place", "fork", "bench", "shed")
    assert memory.brief("rake").places.surfaces == (("bench", "shed"),)


def test_max_age_keeps_older_notes_and_pictures_out(rover):
    memory = rover.start(None)
    move(rover, "fork", "desk", "counter")
    rover.now += 1000
    recent = rover.look()
    given = memory.brief("fork", max_age=100)
    assert (pictures(given), given.entries) == ([recent], ())


def test_box_is_shown_with_a_numbered_close_up(rover):
    memory = rover.start(None)
    frame = Image.open(io.BytesIO(rover.look()))
    (view,) = memory.beliefs.entries.earliest("image")
    shown = exhibit(memory.log, memory.beliefs, view, {3: Region(0.28, 0.38, 0.34, 0.46)}, view.stamp)
    sheet = Image.open(io.BytesIO(shown.jpeg))
    middle = sheet.getpixel((sheet.width - sheet.height // 4, sheet.height // 4))
    assert shown.caption == "0 s ago, with close-up 3"
    assert max(abs(a - b) for a, b in zip(middle, frame.getpixel((50, 50)), strict=True)) < 12


@pytest.mark.parametrize(
    ("chance", "caption"),
    [(0.9, ", in the study, at the desk"), (0.7, ", perhaps in the study, perhaps at the desk"), (0.4, "")],
)
def test_caption_states_a_guessed_place_only_as_surely_as_it_is_known(rover, monkeypatch, chance, caption):
    memory = rover.start(None)
    rover.look()
    view = memory.beliefs.entries.earliest("image")[0]._replace(room="study", surface="desk")
    monkeypatch.setattr(memory.beliefs.maps, "guess", lambda *_: Guess("study", "desk", chance))
    assert exhibit(memory.log, memory.beliefs, view, {}, view.stamp).caption == f"0 s ago{caption}"
