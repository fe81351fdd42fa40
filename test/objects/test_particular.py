"""Which of several look-alikes is the taught one, on scripted pictures."""

import numpy as np
import pytest
from story import png, scene

from tagmem_ros.memory import Item, Query
from tagmem_ros.perception import vision
from tagmem_ros.perception.likeness import Fit, Photo
from tagmem_ros.perception.teachings import jpeg_of, teaching_of

FIT = Fit(
    "words",
    np.zeros((1, 512), np.float32),
    {"one look clarity": [-50, 60, 0], "one look clarity kind": [-50, 60, 0, 0]},
)


@pytest.fixture
def teach(flat, monkeypatch):
    """Teaches the first thing that the robot sees on a surface, which it looks at for that."""

    def teach(name, surface, *, is_shown=False):
        flat.visit(surface)
        memory = flat.memory
        assert memory.catch_up()
        thing = memory.vision.detections.of(max(memory.vision.detections.snapshots()))[0]
        monkeypatch.setattr(Photo, "of", lambda *_: Photo(thing.vector, None))
        if is_shown:
            with memory.batch():
                jpeg = jpeg_of(scene(0))
                flat.index(memory.recorder.append(teaching_of(name, jpeg, flat.now, thing.region), jpeg))
        else:
            memory.teach(name, png(scene(0)))

    monkeypatch.setattr(vision, "shipped_fit", lambda: FIT)
    return teach


def offered(answer):
    return answer.status, {each.surface for each in answer.matches + answer.alternatives if each.instance}


def test_twins_share_the_chance_though_one_fits_a_little_better(flat, teach):
    flat.put("mug", "table")
    flat.put("mug 2", "desk", resembles=("shadow", 0.4))
    teach("Ann's mug", "table")
    assert flat.where("Ann's mug") == ("found", "table")
    flat.visit("desk", "table")
    assert offered(flat.ask("Ann's mug")) == ("unsure", {"table", "desk"})


def test_twins_side_by_side_are_both_offered(flat, teach):
    flat.put("mug", "table", along=-0.3)
    flat.put("mug 2", "table", along=0.3)
    teach("Ann's mug", "table")
    answer = flat.ask("Ann's mug")
    one, other = answer.matches[0], answer.alternatives[0]
    assert (answer.status, other.surface) == ("unsure", "table")
    assert other.instance not in ("", one.instance)
    assert other.confidence == pytest.approx(one.confidence, abs=0.02)


def test_the_twin_that_was_shown_is_known_while_its_track_is_followed(flat, teach):
    flat.put("mug", "table")
    flat.put("mug 2", "desk")
    flat.visit("desk")
    teach("Ann's mug", "table", is_shown=True)
    assert offered(flat.ask("Ann's mug")) == ("unsure", {"table", "desk"})  # it may have been put back
    flat.visit("desk", "table")
    assert flat.where("Ann's mug") == ("found", "table")
    flat.carry("mug", "counter", reported_as="")
    assert flat.where("Ann's mug") == ("found", "counter")


@pytest.mark.parametrize(("name", "kind"), [("mug", "mug"), ("my mug", "mug"), ("trilby", "trilby")])
def test_a_taught_kind_leaves_the_others_what_they_are_and_is_mine(flat, teach, name, kind):
    flat.put(kind, "table", colour="red")
    flat.put(f"{kind} 2", "desk", colour="blue")
    teach(name, "table")
    flat.visit("desk")
    flat.report("place", kind, "counter")
    for item in (Item(kind, None), Item(kind, None, is_mine=True)):
        assert flat.where(Query((item,)))[1:] == ("counter", "desk", "table")
    assert flat.memory.ask(Query((Item(kind, None),), "how many")).value == 3
    assert flat.where(f"Where is my {kind}?") == ("found", "table")


def test_another_of_the_kind_is_only_a_guess_at_mine(flat, teach):
    flat.put("mug", "table", colour="red")
    teach("mug", "table")
    flat.memory.forget(until=flat.now, room="kitchen")
    flat.report("place", "mug", "desk")
    assert flat.where(Query((Item("mug", is_mine=True),))) == ("unsure", "desk")
