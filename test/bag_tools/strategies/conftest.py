import pytest
from short_episode import write_episode


@pytest.fixture
def episode(tmp_path):
    return write_episode(tmp_path / "day")
