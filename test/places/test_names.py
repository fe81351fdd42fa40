from types import SimpleNamespace

import numpy as np
import pytest
from corridor import at, box, look, names, say, send_map, snapshot
from staged import FLAT, axis, box_around, staged
from story import heard

from tagmem_ros.errors import TagmemError
from tagmem_ros.language.namings import named as named_by
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.memory import Action, Memory, Rule
from tagmem_ros.perception.geometry import Camera
from tagmem_ros.perception.models.runtime import unit
from tagmem_ros.perception.picture import Picture
from tagmem_ros.perception.vision import Vision
from tagmem_ros.store.detections import Detection
from tagmem_ros.store.places import Places, Room, Surface
from tagmem_ros.store.records import Snapshot


@pytest.mark.parametrize(
    ("text", "room", "surface"),
    [
        ("This is the nursery", "nursery", ""),
        ("OK, we're in the guest room now.", "guest room", ""),
        ("Good morning! This room is called Mordor.", "mordor", ""),
        ("let's call this table the workbench", "", "workbench"),
        ("This is the kitchen. Here is the dining table.", "kitchen", "dining table"),
        ("this is the kitchen?", "", ""),
        ("Is this the kitchen", "", ""),
        ("This is not the kitchen", "", ""),
        ("this is the wrong room", "", ""),
        ("This is a nice room", "", ""),
        ("This is the key to the garage", "", ""),
        ("No, this is room 12, robot.", "room 12", ""),
        ("This room is messy. This table is dirty.", "", ""),
        ("This is my room", "", ""),
        ("This is my mug", "", ""),
    ],
)
def test_being_shown_around(text, room, surface):
    assert named_by(text, NamedPlaces())[:2] == (room, surface)


def where(memory, query):
    [match] = memory.find(query).matches
    return match.room, match.surface


def test_reports_name_a_room_until_a_person_does(memory):
    send_map(memory, 2)
    at(memory, 10, 2, 2, verb="place", object="mug", room="bedroom")
    at(memory, 20, 6, 2, verb="place", object="pen", room="attic", actor="person")
    assert names(memory, 2, 6)[0] == "bedroom"
    assert "attic" not in names(memory, 2, 6)
    say(memory, 30, 2, 2, "This is the nursery")
    at(memory, 40, 2, 2, verb="place", object="cap", room="bedroom")
    assert where(memory, "mug") == where(memory, "cap") == ("nursery", "")
    assert [room.named_by for room in memory.places().rooms if room.name == "nursery"] == ["person"]


def test_two_rooms_of_one_kind_stay_apart(memory):
    send_map(memory, 2)
    say(memory, 10, 6, 2, "this is the bedroom")
    say(memory, 20, 2, 2, "this is the bedroom")
    assert names(memory, 2, 6) == ["bedroom 2", "bedroom"]


def test_without_a_map_a_told_name_holds_only_nearby(memory):
    say(memory, 10, 2, 2, "This is the nursery")
    assert names(memory, 3, 9) == ["nursery", ""]
    say(memory, 20, 4.2, 2, "This is the hall")
    memory.name("den", room="nursery")
    memory.forget(until=15)
    assert memory.catch_up(60)
    assert names(memory, 2.5, 3.4, 9) == ["den", "hall", ""]


def test_a_rename_reaches_old_answers_rules_and_later_reports(memory):
    memory.set_places(
        Places(rooms=(Room(name="kitchen"),), surfaces=(Surface(name="table", room="kitchen"),))
    )
    memory.record(Action(stamp=10, verb="place", object="mug", room="kitchen", surface="table"))
    memory.declare(rules=[Rule(object="fork", room="kitchen", surface="table")])
    assert memory.name("galley", room="Kitchen") == "The Kitchen is now the galley."
    memory.name("bench", room="galley", surface="table")
    memory.record(Action(stamp=20, verb="place", object="pen", room="kitchen", surface="table"))
    for _ in range(2):
        assert {where(memory, e) for e in ("mug", "pen", "Where does the fork belong?")} == {
            ("galley", "bench")
        }
        memory.reindex()


def test_a_place_that_only_reports_name_can_be_renamed(memory):
    memory.record(Action(stamp=10, verb="place", object="mug", room="r12", surface="s3"))
    memory.name("ward", room="r12")
    memory.name("trolley", surface="s3")
    assert where(memory, "mug") == ("ward", "trolley")


@pytest.mark.parametrize(
    ("name", "meant", "cause"),
    [
        ("den", {}, "give either"),
        ("den", {"instance": "mug#1", "room": "hall"}, "give either"),
        ("?", {"room": "hall"}, "needs a letter"),
        ("den", {"room": "attic"}, "no room 'attic'; the rooms are: hall, lab"),
        ("Lab", {"room": "hall"}, "another room"),
        ("desk", {"surface": "table"}, "say which table; there is one in: hall, lab"),
        ("desk", {"surface": "shelf"}, "no surface"),
        ("floor", {"surface": "table", "room": "lab"}, "only the floor"),
        ("cup", {"instance": "mug#9"}, "no object"),
    ],
)
def test_a_name_for_nothing_or_for_several_is_refused(memory, name, meant, cause):
    rooms = (Room(name="hall", point=(0, 0)), Room(name="lab", point=(9, 0)))
    tables = tuple(Surface(name="table", position=(x, 0)) for x in (0, 9))
    memory.set_places(Places(rooms=rooms, surfaces=tables))
    with pytest.raises(TagmemError, match=cause):
        memory.name(name, **meant)


def test_an_object_takes_its_new_name_with_its_past(memory):
    for stamp, verb, surface in ((10, "pick", "desk"), (20, "place", "shelf")):
        memory.record(Action(stamp=stamp, verb=verb, object="mug", surface=surface))
    [mug] = memory.find("mug").matches
    memory.name("trophy", instance=mug.instance)
    for _ in range(2):
        [trophy] = memory.find("trophy").matches
        assert (trophy.instance, trophy.surface, trophy.stamp) == (mug.instance, "shelf", 20)
        assert where(memory, "Where was the trophy before?") == ("", "desk")
        memory.reindex()


def test_names_outlast_what_is_forgotten(memory):
    send_map(memory, 3)
    say(memory, 10, 2, 2, "This is the nursery")
    at(memory, 20, 10, 2, verb="navigate", room="lab")
    memory.name("hideout", room=names(memory, 6)[0])
    assert memory.forget(until=50).entries == 2
    at(memory, 60, 2, 2, verb="place", object="mug")
    assert names(memory, 2, 6, 10) == ["nursery", "hideout", "lab"]
    assert memory.forget(room="nursery").entries == 1


def test_a_rule_follows_a_rename_and_the_old_name_is_not_given_again(memory):
    send_map(memory, 1)
    memory.declare(rules=[Rule(object="mug", room="room 1")])
    memory.name("nursery", room="room 1")
    send_map(memory, 3)
    [home] = memory.find("mug", when="belongs").matches
    assert (home.room, home.viewpoint.x < 4) == ("nursery", True)


def test_a_rename_outlasts_a_file_that_outlines_the_room_under_its_old_name(memory):
    send_map(memory, 1)
    [room] = memory.places().rooms
    memory.name("nursery", room=room.name)
    memory.set_places(Places(rooms=(Room(name=room.name, polygon=room.polygon),)))
    assert memory.catch_up(60)
    assert [each.name for each in memory.places().rooms] == ["nursery"]


def test_a_reader_follows_the_writer(memory, plain_settings):
    with Memory(memory.folder, plain_settings, readonly=True) as reader:
        send_map(memory, 2)
        at(memory, 20, 4.5, 0.6, 3.1, verb="see", object="mug", position=(3.7, 0.6, 0.8))
        assert reader.find("mug").matches[0].viewpoint.x < 3.7


@pytest.fixture
def seeing(tmp_path, monkeypatch):
    """A memory that takes a picture's bytes for the words that it shows."""

    def vectors(picture, boxes):
        words = picture.jpeg.decode().split(",")
        return [unit(axis(f"look of {words[-1]}") + sum(0.1 * axis(word) for word in words))] * len(boxes)

    pixels = property(lambda picture: np.tile(np.frombuffer(picture.jpeg, np.uint8)[:, None], (1, 1, 3)))
    monkeypatch.setattr(Picture, "rgb", pixels)
    monkeypatch.setattr(Picture, "overview", vectors)
    with staged(tmp_path / "db", None) as flat:
        yield flat.memory


def test_a_stove_makes_a_kitchen_until_a_person_says_otherwise(seeing):
    send_map(seeing, 4)
    shown = {1: b"stove,wall", 5: b"bed,wall", 9: b"bed,wall", 13: b"shadow,wall"}
    for x, telling in shown.items():
        for after, text in enumerate((telling, telling, b"wall")):
            look(seeing, snapshot(10 + x + after, x, 2), jpeg=text)
    at(seeing, 30, 1, 2, verb="place", object="mug")
    guessed = names(seeing, *shown)
    assert (guessed[0], sorted(guessed[1:3]), guessed[3][:5]) == (
        "kitchen",
        ["bedroom", "bedroom 2"],
        "room ",
    )
    seeing.name("lab", room="kitchen")
    look(seeing, snapshot(40, 1, 2), jpeg=b"stove,wall")
    assert seeing.catch_up(60)
    assert names(seeing, *shown) == ["lab", *guessed[1:]]
    assert where(seeing, "mug") == ("lab", "")


def test_furniture_is_named_by_its_looks_and_height(seeing):
    for stamp, (y, top, text) in enumerate([(0, 0.74, b"desk"), (5, 0.45, b"table"), (10, 0.74, b"desk")]):
        look(seeing, snapshot(10 + stamp, 0, y), [box(1.5, y, top)], text + b",low table" * (top < 0.5))
    assert seeing.catch_up(60)
    tops = [each for each in seeing.places().surfaces if not each.is_floor]
    assert sorted(each.name for each in tops) == ["coffee table", "desk", "desk 2"]
    assert {each.named_by for each in tops} == {"sight"}


ANY_TABLE = b"desk,writing desk,computer desk,dining table,kitchen table,large table"


def named(memory):
    assert memory.catch_up(60)
    return sorted(each.name for each in memory.places().surfaces if not each.is_floor)


def test_a_rumpled_bed_with_its_pillow_is_one_bed(seeing):
    folds = [
        box(2.2, y, top, (1.4, 0.5)) for y, top in ((-0.75, 0.5), (-0.25, 0.62), (0.25, 0.52), (0.75, 0.8))
    ]
    look(seeing, snapshot(10, 0, 0), folds, b"bed")
    assert named(seeing) == ["bed"]


def test_a_sofas_back_is_part_of_it(seeing):
    look(seeing, snapshot(10, 0, 0), [box(1.8, 0, 0.43, (0.6, 1.6)), box(2.25, 0, 0.8, (0.3, 1.6))], b"sofa")
    assert named(seeing) == ["sofa"]


@pytest.mark.parametrize(
    ("top", "looks", "expected"),
    [
        (box(1.5, 0, 0.75), ANY_TABLE, ["table"]),
        (box(1.5, 0, 1.1, (0.4, 0.4)), b"shadow", ["surface 1"]),
        (box(1.5, 0, 0.4, (0.4, 0.4)), b"box,cardboard box", []),
    ],
)
def test_what_is_unsure_gets_a_plain_name_and_a_box_is_no_furniture(seeing, top, looks, expected):
    look(seeing, snapshot(10, 0, 0), [top], looks)
    assert named(seeing) == expected


@pytest.mark.parametrize(("upon", "expected"), [("mug", "table"), ("keyboard", "desk")])
def test_what_stands_on_a_table_tells_its_kind(seeing, monkeypatch, upon, expected):
    monkeypatch.setattr(Vision, "detector", SimpleNamespace(phrase=lambda word: np.r_[1, axis(word)]))
    view, table = snapshot(10, 0, 0), box(1.5, 0, 0.75)
    entry, things = look(seeing, view, [table], ANY_TABLE), []
    for word, body in (("table", table), (upon, box(1.5, 0, 0.8, (0.2, 0.3), 0.05))):
        found = Detection(box_around(Camera.of(view), *body), 0.0, axis(word), np.r_[-4, 4 * axis(word)])
        things.append(found._replace(pixels=80, position=body[0], extent=body[1]))
    with seeing.batch():
        seeing.vision.detections.put(entry, things)
        seeing.surveyor.doubt()
    assert named(seeing) == [expected]


def test_a_camera_alone_names_the_room_from_its_neighbours_in_time(seeing):
    rooms, surfaces = ("kitchen", "bedroom"), ("countertop", "dresser")
    seeing.set_places(
        Places(rooms=[Room(name=e) for e in rooms], surfaces=[Surface(name=e) for e in surfaces])
    )
    tour = [b"stove,tiles", *[b"countertop,tiles"] * 6, b"bed,rug", *[b"dresser,rug"] * 6]
    for stamp, text in enumerate(tour, start=10):
        look(seeing, Snapshot(stamp=stamp, camera="head", width=64, height=48, reason="period"), jpeg=text)
    assert seeing.catch_up(60)
    named = [(entry.room, entry.surface) for entry in seeing.beliefs.entries.earliest("image")]
    assert named[1:7] + named[8:] == [("kitchen", "countertop")] * 6 + [("bedroom", "dresser")] * 6


def test_a_rule_that_was_heard_follows_its_rooms_new_name(memory):
    memory.set_places(FLAT)
    heard(memory, "Clothing belongs on the office desk.")
    memory.name("studio", room="office")
    memory.reindex()
    answer = memory.find("Where does clothing belong?")
    assert (answer.status, answer.matches[0].room, answer.matches[0].surface) == ("found", "studio", "desk")
