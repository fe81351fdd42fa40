"""Random histories of a fleet end as a small model says. `tagmem bench histories` is the long form."""

import pytest

from bag_tools.speed.histories import Stage
from bag_tools.speed.model import Fact, Model


@pytest.mark.parametrize(("seed", "length"), [(4, 60), (5, 60), (17, 40), (23, 60)])
def test_every_store_ends_as_the_model_says(seed, length, tmp_path, postgres):
    assert Stage(tmp_path, postgres).play(Model(seed), length, Stage.do) == []


def test_each_kind_of_leftover_would_be_noticed(tmp_path, postgres):
    model, stage = Model(3), Stage(tmp_path, postgres)
    assert stage.play(model, 8, Stage.do) == []
    wronged = {model.facts[mark].kind: mark for mark in sorted(model.kept)}
    assert wronged.keys() >= {"report", "picture"}
    model.gone.update(wronged.values())
    model.facts["zqkkkx"] = Fact("report", 0, "pen")
    found = set(stage.play(model, 0, lambda *_: None))
    assert ("lost", "zqkkkx in a") in found
    for mark in wronged.values():
        here = f"{mark} in b"
        assert {("returned", here), ("left in a store's files", here), ("left on the server", mark)} <= found
