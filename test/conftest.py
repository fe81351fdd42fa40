import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from tagmem_cli.main import main
from tagmem_ros.memory import Memory, Settings

# All ROS traffic stays on loopback, in a domain of this run's own.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

# A shell's background job ignores Ctrl-C, and would pass that on to the programs that tests stop with it.
signal.signal(signal.SIGINT, signal.default_int_handler)

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture
def data():
    """Public recordings and episodes, which are not part of the repository."""
    if "TAGMEM_TEST_DATA" not in os.environ:
        pytest.skip("TAGMEM_TEST_DATA is not set")
    return Path(os.environ["TAGMEM_TEST_DATA"])


@pytest.fixture
def plain_settings():
    return Settings().updated({"vision.enabled": False})


@pytest.fixture
def memory(tmp_path, plain_settings):
    with Memory(tmp_path / "db", plain_settings) as opened:
        yield opened


@pytest.fixture
def flat(tmp_path):
    from staged import staged

    with staged(tmp_path / "db") as opened:
        yield opened


@pytest.fixture
def tagmem(capsys):
    """Runs a command without the local models, and gives its exit status, stdout and stderr."""

    def run(*arguments):
        try:
            status = main([*map(str, arguments), "--set", "vision.enabled=false"])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def robot(tmp_path):
    """A ROS node of the test's own. `robot.start_memory()` starts a memory node in another process."""
    from robot import Robot

    with Robot(tmp_path) as started:
        yield started


@pytest.fixture(scope="module")
def shared_robot(tmp_path_factory):
    """A robot for all the tests of one file, since nodes are slow to start."""
    from robot import Robot

    with Robot(tmp_path_factory.mktemp("robot")) as started:
        yield started


@pytest.fixture(scope="module")
def client(robot):
    """For files whose `robot` is the shared one, with a memory started."""
    from tagmem_ros.ros.client import MemoryClient

    with MemoryClient(robot.node) as opened:
        yield opened


@pytest.fixture(scope="session")
def postgres():
    from bag_tools.speed.postgres import Postgres

    with Postgres(is_synced=False) as server:
        yield server


@pytest.fixture
def url(postgres):
    """Of an empty database, with a password."""
    postgres.query(postgres.url(), "DROP SCHEMA IF EXISTS tagmem CASCADE")
    return postgres.url()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "this test needs Chromium: apt install chromium"
    quiet = [f"--disable-{what}" for what in ("background-networking", "component-update", "sync", "quic")]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture(params=["live", "bag"])
def told(request, tmp_path, plain_settings):
    """Gives a memory that was sent rows of `recorded`, as the node gets them or as a bag."""
    from recorded import T0, ingest, ordered, write

    now = [T0]
    clock = (lambda: now[0]) if request.param == "live" else None
    with Memory(tmp_path / "db", plain_settings, clock=clock) as memory:

        def tell(rows, wanted=None):
            if not clock:
                return ingest(memory, write(tmp_path / "bag", rows), wanted)
            kinds = {topic: message.__msgtype__ for _, topic, message in rows}
            memory.recorder.rig.expect(kinds, plain_settings.topics)
            for t, topic, message in ordered(rows):
                now[0] = T0 + t
                memory.receive(topic, message.__msgtype__, message, now[0])
            memory.flush()
            return memory

        yield tell
