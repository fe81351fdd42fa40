from pathlib import Path

from babble import babble
from short_episode import NO_MODELS, rows_of
from standin import StandIn

import bag_tools
from bag_tools.evaluation.scores import is_right
from bag_tools.strategies.tagmem import Tagmem

SAMPLE = Path(bag_tools.__file__).with_name("sample")


def right_answers(settings):
    rows = rows_of(SAMPLE, "tagmem", settings)
    return {name for name, row in rows.items() if is_right(row["scores"]) and row["answer"]}


def test_writer_that_is_always_wrong_spoils_no_right_answer(monkeypatch):
    monkeypatch.setattr(Tagmem, "retrieve", lambda *_, **__: None)  # only the causes of misses need it
    without = right_answers(NO_MODELS)
    with StandIn(default=babble) as server:
        assert right_answers(NO_MODELS | server.settings()) >= without
    assert len(without) > 30
    assert len(server.requests) > 15
