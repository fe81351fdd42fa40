import numpy as np
from shapely import box
from staged import Words, axis

from tagmem_ros.places.labels import Label
from tagmem_ros.places.survey.camera_only import guessed
from tagmem_ros.places.survey.classifier import Classifier
from tagmem_ros.places.survey.free_space import FreeSpace
from tagmem_ros.places.survey.planes import Level
from tagmem_ros.places.survey.rooms import named_rooms
from tagmem_ros.places.survey.surfaces import named_surfaces
from tagmem_ros.store.notes import Note
from tagmem_ros.store.overviews import Overview, Patch
from tagmem_ros.store.places import Places


def vote(kind, name, x, chance=0.97, z=0.0, by="model"):
    return Label(1, kind, name, by, x, 0.5, z, chance)


def test_later_votes_on_similar_pictures_correct_an_earlier_room():
    said = [("a", "bathroom", 0.5)] + [("b", "office", 0.98)] * 7 + [("a", "kitchen", 0.98)] * 6
    tour = [Overview(n, 60.0 * n, axis(look), axis(look)) for n, (look, *_) in enumerate(said)]
    notes = [Note(room=room, chance=chance) for _, room, chance in said]
    rooms = [each.room for each in guessed(Classifier(Words), tour, notes, Places())]
    assert rooms == ["kitchen"] + ["office"] * 7 + ["kitchen"] * 6


def test_room_takes_the_name_with_the_most_weight_unless_a_report_names_it():
    votes = [vote("room", "bathroom", 1, 0.5), vote("room", "pantry", 2), vote("room", "pantry", 6)]
    labels = [*votes, vote("room", "lab", 6, by="report")]
    rooms = named_rooms([box(0, 0, 4, 4), box(5, 0, 9, 4)], Places(), labels=labels)
    assert [each.name for each in rooms] == ["pantry", "lab"]


def test_vote_names_a_surface_and_one_for_no_furniture_removes_it(memory):
    tops = [box(x, 0, x + 1.2, 0.8) for x in np.arange(0, 9, 3)]
    levels = [Level(0.7, top, [Patch(0.7, top)]) for top in tops]
    votes = [vote("surface", "sewing table", 0.5, z=0.7), vote("surface", "", 3.5, z=0.7)]
    found = named_surfaces(levels, FreeSpace(memory.log, []), Places(), (), votes, None)
    assert sorted(each.name for each in found) == ["sewing table", "surface 1"]
