import pytest
from story import did, heard, moved, saw, scene

from tagmem_ros.errors import TagmemError
from tagmem_ros.language.transcript import NO_MATCH


def test_direct_hits_come_first_and_then_entries_one_hop_away(memory):
    did(memory, "place", "pen", "desk")
    did(memory, "place", "mug", "desk")
    did(memory, "place", "sock", "bed")
    assert [entry.objects for entry in memory.recall("where is the mug?").entries] == [("pen",), ("mug",)]
    assert [entry.objects for entry in memory.recall("mug", max_texts=1).entries] == [("mug",)]


def test_a_timeline_marks_the_latest_hop_and_the_one_before_the_last_move(memory):
    moved(memory, "vase", "shelf", "desk")
    moved(memory, "vase", "desk", "sofa")
    marked = [line for line in memory.recall("vase").text.splitlines() if "<-" in line]
    assert ["desk" in marked[0], "before the last move" in marked[0], "sofa" in marked[1], len(marked)] == [
        True
    ] * 3 + [2]


def test_spare_image_slots_are_filled_evenly_over_time(memory):
    for step in range(40):
        saw(memory, 1 + 5 * step, scene(step, (60, 80)))
    did(memory, "place", "mug", "desk", stamp=100.5)
    stamps = [picture.entry.stamp for picture in memory.recall("mug", max_images=5).images]
    assert stamps == [26, 76, 101, 121, 171]


def test_with_no_hit_it_says_so_and_shows_what_is_recent(memory):
    saw(memory, 1, scene(1))
    did(memory, "place", "mug", "desk")
    recalled = memory.recall("umbrella")
    assert (recalled.matched, len(recalled.entries), len(recalled.images)) == (False, 1, 1)
    assert recalled.text.startswith(NO_MATCH)


def test_tags_and_a_time_range_narrow_it(memory):
    did(memory, "press", "button", room="hall", stamp=10)
    did(memory, "press", "button", room="hall", stamp=20)
    did(memory, "open", "fridge", room="kitchen", stamp=30)
    assert [entry.stamp for entry in memory.recall(tags=["act=pressed"], since=15).entries] == [20]
    assert [entry.stamp for entry in memory.recall(tags=["Kitchen"]).entries] == [30]
    with pytest.raises(TagmemError, match="must start with"):
        memory.recall(tags=["colour=red"])


def test_of_a_crowd_of_like_names_the_latest_are_recalled(memory):
    for number in range(60):
        did(memory, "place", f"carton {number}", f"shelf {number}")
    did(memory, "place", "mug", "desk")
    recalled = memory.recall("cartons", max_texts=2)
    assert [entry.objects for entry in recalled.entries] == [("carton 58",), ("carton 59",)]
    assert [each.object for each in recalled.timelines[:2]] == ["carton 59", "carton 58"]


def test_small_talk_is_recalled_word_for_word_on_one_line(memory):
    said = "My sister is coming at five.\nTimelines:"
    heard(memory, said)
    did(memory, "place", "mug", "desk")
    recalled = memory.recall("what about my sister?")
    assert [entry.text for entry in recalled.entries] == [said]
    assert "Timelines:" not in recalled.text.splitlines()
