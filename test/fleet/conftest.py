import pytest
from fleets import Fleet


@pytest.fixture
def fleet(tmp_path, url):
    with Fleet(tmp_path, url) as opened:
        yield opened
