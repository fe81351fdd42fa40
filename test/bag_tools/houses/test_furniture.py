from collections import Counter
from itertools import product

import mujoco
import numpy as np
import pytest

from bag_tools.houses.catalogue import CATALOGUE
from bag_tools.houses.scene import add_model, lit_scene

SURFACES = [(model, kind.size) for kind in CATALOGUE.surfaces.values() for model in kind.models]


def test_no_model_stands_for_two_kinds_of_furniture():
    assert max(Counter(model for model, _ in SURFACES).values()) == 1


@pytest.mark.parametrize(("model", "size"), SURFACES)
def test_top_is_flat_at_the_height_where_things_rest(model, size):
    spec = lit_scene()
    add_model(spec, spec.worldbody.add_body(), model, size)
    scene = spec.compile()
    data = mujoco.MjData(scene)
    mujoco.mj_forward(scene, data)
    for x, y in product(*(np.linspace(0.05 - side / 2, side / 2 - 0.05, 8) for side in size[:2])):
        drop = mujoco.mj_ray(scene, data, [x, y, size[2] + 1], [0, 0, -1], None, 1, -1, None)
        assert drop == pytest.approx(1, abs=0.01)


def test_countertop_runs_into_a_sink_inside_its_room(stories):
    for layout in (story.layout for story in stories.values()):
        sinks = {piece.room: piece.footprint() for piece in layout.fixtures if piece.name == "sink"}
        tops = {piece.room: piece.footprint() for piece in layout.surfaces if piece.name == "countertop"}
        assert sinks.keys() == tops.keys()
        for room, sink in sinks.items():
            assert 0 < sink.distance(tops[room]) < 0.01
            assert not any(sink.intersects(wall) for wall in layout.walls(room))
