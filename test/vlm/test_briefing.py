"""What the reader is given. Names such as `twins_...` are those of wrong answers that readers gave."""

import io
from dataclasses import replace

from filmed import done, rover_fixture, seen  # noqa: F401
from PIL import Image

from tagmem_ros.language.transcript import NO_MATCH
from tagmem_ros.query.answers import Answer, Box, FindRequest
from tagmem_ros.vlm import briefing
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


def test_budget_is_twelve_notes_and_eight_pictures_and_some_are_always_raw(rover):
    memory = rover.start(None)
    untouched = [rover.look() for _ in range(40)]
    for _ in range(5):
        move(rover, "fork", "desk", "counter")
        move(rover, "fork", "counter", "desk")
    given = memory.brief("Where is the fork?")
    assert (len(given.entries), len(given.exhibits)) == (12, 8)
    assert set(pictures(given)) & set(untouched)


def test_text_is_held_to_its_budget_and_the_timeline_goes_last(rover):
    memory = rover.start(None, recall__max_characters=400)
    move(rover, "fork", "desk", "counter")
    for _ in range(12):
        rover.do("place", "plate", "counter")
    text = memory.brief("fork").text
    assert len(text) <= 400
    assert "put on the counter in the kitchen  <- latest" in text


def test_missed_tag_the_reader_is_told_to_look_and_gets_the_whole_episode(rover):
    memory = rover.start()
    frames = [rover.film(seen("kettle", "counter")) for _ in range(16)]
    given = memory.brief("Where is the pot?")
    assert given.text.startswith(NO_MATCH)
    assert {frames.index(frame) // 4 for frame in pictures(given)} == {0, 1, 2, 3}


def test_false_write_is_marked_as_a_models_and_comes_with_its_picture(rover):
    memory = rover.start()
    frames = [rover.film() for _ in range(12)]
    frames.append(rover.film(done("place", "cell phone", "desk", text="Put the cell phone down.")))
    frames += [rover.film() for _ in range(3)]
    given = memory.brief("cell phone")
    assert 'by a model] "Put the cell phone down."' in given.text
    assert frames[12] in pictures(given)
    assert "Trust pixels over text" in prompt("cell phone", given).instructions


def test_twins_each_have_a_timeline(rover):
    memory = rover.start(None)
    move(rover, "fork", "desk", "counter")
    move(rover, "fork", "side table", "dining table")
    newer, older = memory.brief("forks").text.partition("Timelines:")[2].split('fork ("')[1:]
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
        "taken, having been on the counter in the kitchen  <- before the last move",
        "put on the side table in the living room  <- latest",
    ]
    assert set(views) <= set(pictures(given))


def test_late_look_alike_pushes_out_neither_the_report_nor_its_picture(rover):
    rover.start(None)
    _, placed = move(rover, "spoon", "desk", "counter")
    memory = rover.start()
    assert memory.catch_up(30)
    for surface in ("dining table", "side table", "desk") * 3:
        rover.film(seen("spoon, spoon, spoon, spoon", surface))
    given = memory.brief("spoon")
    assert "Put the spoon on the counter" in given.text
    assert given.text.partition("Timelines:\n")[2].startswith('spoon ("1"):')
    assert placed in pictures(given)


def test_no_room_a_picture_is_captioned_with_the_room_that_the_model_saw(rover):
    memory = rover.start()
    rover.film(seen("", room="study"))
    rover.film()
    assert all("in the study" in exhibit.caption for exhibit in memory.brief("lamp").exhibits)


def test_counts_every_repeat_is_listed_for_tasks_but_not_for_find(rover):
    memory = rover.start(None)
    rover.hear("Press the dryer button twenty times.")
    for status in ["succeeded"] * 15 + ["started", "failed"]:
        rover.do("press", "dryer button", status=status)
    text = memory.brief("Carry on").text
    events = text.partition("Related events")[2]
    assert events.count("] obj=dryer button act=press") == 15
    assert ("Failed to press" in events, "Started to press" in events) == (True, False)
    assert "15 of 20 done" in text
    assert "Related events" not in memory.brief("Where is the dryer button?").text


def test_rule_without_a_room_comes_with_the_room_of_its_furniture_however_old_it_is(rover):
    memory = rover.start(None)
    rover.hear("Gadgets go on the side table.")
    for _ in range(briefing.EVENTS):
        rover.hear("Lovely weather.")
    parts = prompt("Where does the phone belong?", memory.brief("Where does the phone belong?")).parts
    assert "gadget: on the side table" in parts[0]
    assert '"living room": ["side table"' in parts[0]


def test_unknown_total_the_rooms_are_listed_visited_or_not(rover):
    memory = rover.start(None)
    rover.hear("Visit every room.")
    rover.do("navigate", room="study")
    given = memory.brief("Carry on")
    assert given.places.rooms == ("kitchen", "living room", "study")
    assert "act=navigate room=study" in given.text


def test_unnamed_items_what_lies_on_the_surface_is_named(rover):
    memory = rover.start(None)
    rover.do("place", "stapler", "counter")
    for _ in range(40):
        rover.do("place", "book", "desk")
    assert "stapler" in memory.brief("Clear the counter").text


def test_without_a_places_file_the_lists_are_the_places_met(rover):
    memory = rover.start(places=None)
    rover.do("place", "fork", "bench", "shed")
    rover.film(seen("rake", "rack"))
    assert memory.brief("rake").places.surfaces == (("bench", "shed"), ("rack", "shed"))


def test_max_age_keeps_older_notes_and_pictures_out(rover):
    memory = rover.start(None)
    move(rover, "fork", "desk", "counter")
    rover.now += 1000
    recent = rover.look()
    given = memory.brief("fork", max_age=100)
    assert (pictures(given), given.entries) == ([recent], ())


def test_sighting_is_shown_with_a_close_up_of_its_box(rover):
    memory = rover.start(None)
    frame = Image.open(io.BytesIO(move(rover, "fork", "desk", "counter")[1]))
    boxed = replace(memory.find("fork").matches[0], box=Box(45, 45, 10, 10))
    briefer = briefing.Briefer(
        memory.log, memory.beliefs, memory._recaller, memory.thesaurus, memory.settings
    )
    request = FindRequest(query="fork")
    given = briefer.brief(request, 0, briefer.recall(request, 0), Answer("unsure", "", (boxed,)))
    (exhibit,) = [exhibit for exhibit in given.exhibits if "close-up" in exhibit.caption]
    middle = Image.open(io.BytesIO(exhibit.jpeg)).getpixel((frame.width + 136, 128))
    assert exhibit.id == boxed.image_id
    assert max(abs(a - b) for a, b in zip(middle, frame.getpixel((50, 50)), strict=True)) < 12
