import pytest
from staged import Flat, Words

from tagmem_ros.memory import Memory
from tagmem_ros.read.thesaurus import Thesaurus
from tagmem_ros.vision import local_models
from tagmem_ros.vision.vision import Vision


@pytest.fixture
def flat(tmp_path, monkeypatch):
    monkeypatch.setattr(local_models, "encoder", lambda *_: Words)
    monkeypatch.setattr(Thesaurus, "meant", lambda *_: [])
    with Memory(tmp_path / "db") as memory:
        flat = Flat(memory)
        monkeypatch.setattr(Vision, "extractor", flat)
        yield flat
