"""Search by picture, with the real models, on the sample episode."""

import io

import numpy as np
import pytest
from PIL import Image
from story import LAPTOP, frame, png, saw, scene

from tagmem_ros.memory import Memory, Settings
from tagmem_ros.perception.likeness import photograph


def test_a_picture_from_another_view_finds_its_object_and_a_strange_one_does_not(tmp_path):
    with Memory(tmp_path, Settings()) as memory:
        saw(memory, 5, frame(31))
        memory.flush()
        if not memory.catch_up():
            pytest.skip(memory.indexer.problem)
        photo = {"image": png(frame(326)), "box": LAPTOP[326]}
        answer = memory.search(**photo)
        assert (answer.matches[0].object, answer.matches[0].confidence > 0.5) == ("laptop", True)
        assert np.abs(np.subtract(answer.matches[0].box, LAPTOP[31])).max() < 25
        assert memory.search("laptop", **photo).matches[0].instance == answer.matches[0].instance
        assert memory.search("banana", **photo).status != "found"
        assert not memory.search(since=6, **photo).matches
        assert memory.search(image=png(scene(3))).status != "found"


def reopened(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return photograph(Image.open(file))


def test_a_photograph_is_taken_as_a_person_sees_it():
    sideways = Image.Exif()
    sideways[274] = 6
    assert reopened(Image.new("RGB", (40, 20)), "JPEG", exif=sideways).shape == (40, 20, 3)
    assert reopened(Image.new("RGBA", (20, 20)), "PNG").min() == 255
    assert reopened(Image.new("I;16", (20, 20), 0x8000), "PNG").max() == 128
    assert reopened(Image.new("CMYK", (3200, 1600)), "JPEG").shape == (320, 640, 3)
