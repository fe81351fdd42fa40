import os
import subprocess
import sys

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from tagmem_ros.msg import ActionEvent

from tagmem_ros.ros.client import TagmemError

# Asks as another user, who cannot look into the store's folder.
STRANGER = """
import os, socket, sys
found = os.stat(sys.argv[1])
os.setuid(65534)
line = socket.socket(socket.AF_UNIX)
line.connect(f"\\0tagmem-{found.st_dev}-{found.st_ino}")
try:
    line.sendall(b'["forget", [], {"object": "ring"}]\\n')
except BrokenPipeError:
    pass
print(line.recv(999))
"""


@pytest.fixture(scope="module")
def robot(shared_robot):
    shared_robot.start_memory()
    return shared_robot


def test_only_the_stores_owner_may_forget(robot, client, tagmem):
    client.record(ActionEvent(verb="place", object="diary", surface="desk"))
    with pytest.raises(TagmemError, match=r"privacy\.remote_forget"):
        client.forget(object="diary")
    assert client.find("diary").matches
    assert tagmem("forget", "--db", robot.folder / "db")[0] == 2
    status, out, _ = tagmem("forget", "--object", "diary", "--db", robot.folder / "db")
    assert (status, out, client.find("diary").matches) == (0, "Forgot 1 entries, 0 of them snapshots.\n", [])
    assert not any(b"diary" in file.read_bytes() for file in (robot.folder / "db").iterdir())


@pytest.mark.skipif(os.geteuid() != 0, reason="it becomes another user")
def test_another_user_of_the_machine_may_not(robot, client):
    client.record(ActionEvent(verb="place", object="ring", surface="desk"))
    reply = subprocess.check_output([sys.executable, "-c", STRANGER, robot.folder / "db"], text=True)
    assert "only the owner" in reply
    assert client.find("ring").matches


def test_a_pause_is_shown_and_can_be_ended_by_the_command(robot, client, tagmem):
    def privacy():
        ours = (each for report in reports for each in report.status if each.name.endswith("privacy"))
        return [each.message.partition(":")[0] for each in ours][-1:]

    reports, said = robot.collect(DiagnosticArray, "/diagnostics"), ActionEvent(verb="instruct", text="hello")
    client.pause(True)
    assert client.record(said) == [0]
    robot.wait_until(lambda: privacy() == ["paused"])
    assert tagmem("pause", "--off", "--db", robot.folder / "db")[0] == 0
    assert client.record(said) != [0]
    robot.wait_until(lambda: privacy() == ["recording"])
