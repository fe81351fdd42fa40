import json
import math
from pathlib import Path

import pytest

SAMPLE = Path(__file__).parents[2] / "config" / "places.yaml"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "robot" / "places.yaml"


@pytest.fixture
def mark(tagmem, file):
    def run(*arguments):
        status, printed, complaint = tagmem("places", "mark", *arguments, "--places", file, "--json")
        assert status == 0, complaint
        return json.loads(printed)

    return run


def test_the_first_mark_makes_the_file_and_a_surface_lies_ahead(mark, tagmem, file):
    mark("room", "kitchen", "--at", 1, -2, 0)
    mark("surface", "counter", "--at", 1, -2, math.pi / 2, "--height", 0.9)
    assert tagmem("places", "--places", file)[1].splitlines()[1:] == [
        "room     kitchen at 1.00, -2.00",
        "surface  counter in the kitchen at 1.00, -1.20, 0.90",
    ]


def test_marking_again_moves_a_surface_and_a_distant_namesake_is_another(mark):
    for x in (0, 0.3, 5):
        places = mark("surface", "table", "--at", x, 0, 0, "--ahead", 1)
    assert [surface["position"] for surface in places["surfaces"]] == [[1.3, 0], [6, 0]]


def test_comments_and_the_other_places_stay(mark, file):
    file.parent.mkdir()
    file.write_text(SAMPLE.read_text())
    mark("surface", "shelf", "--at", 2, 2, 0)
    assert file.read_text().startswith(SAMPLE.read_text())


def test_marking_a_surface_again_keeps_its_height(mark):
    mark("surface", "table", "--at", 0, 0, 0, "--height", 0.7)
    assert mark("surface", "table", "--at", 0.2, 0, 0)["surfaces"][0]["position"] == [1, 0, 0.7]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("room",), "places mark room|surface NAME"),
        (("room", " ", "--at", 0, 0, 0), "name"),
        (("room", "hall", "--at", "nan", 0, 0), "finite"),
        (("surface", "desk", "--at", 0, 0, 0, "--size", 0, 1), "size"),
        (("room", "hall", "--namespace", "nobody", "--timeout", 0.1), "is the robot localised?"),
        (("room", "hall", "--namespace", "not valid"), "namespace"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(tagmem, file, arguments, cause):
    status, _, complaint = tagmem("places", "mark", *arguments, "--places", file)
    (line,) = complaint.splitlines()
    assert (status, cause in line, file.exists()) == (2, True, False)


def test_names_aliases_and_merge_keys_stay_as_typed(mark, file):
    typed = """map: 2026-13-45
rooms:
  - {name: 1.10, point: [+1, .5]}
  - name: 'TRUE'
surfaces:
  - &desk {name: 012, room: 1.10}
  - <<: *desk
    name: 1e3
"""
    file.parent.mkdir()
    file.write_text(typed)
    surfaces = mark("surface", "007", "--at", 2, 2, 0)["surfaces"]
    assert [surface["name"] for surface in surfaces] == ["012", "1e3", "007"]
    assert file.read_text() == f"{typed}  - name: 007\n    position: [2.8, 2.0]\n"
