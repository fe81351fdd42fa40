"""The node under a lifecycle manager that, like Nav2's, forms a bond on each activation."""

import signal
from uuid import uuid4

from bond.msg import Status
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState


class Manager:
    """It goes through bond_core's states: waiting, alive at the sister's first beat, dead at her farewell."""

    def __init__(self, robot):
        self._robot = robot
        self._change = robot.node.create_client(ChangeState, "tagmem/change_state")
        self._publisher = robot.node.create_publisher(Status, "bond", 5)
        robot.node.create_subscription(Status, "bond", self._hear, 100)
        robot.node.create_timer(0.1, self._beat)
        robot.wait_until(self._change.service_is_ready)
        self.state, self.sisters, self.beats, self._instance = "none", set(), 0, ""

    def change(self, step):
        future = self._change.call_async(ChangeState.Request(transition=Transition(label=step)))
        self._robot.wait_until(future.done)
        assert future.result().success
        if step == "activate":
            self.state, self.beats, self._instance = "waiting", 0, str(uuid4())

    def _beat(self):
        if self.state in ("waiting", "alive"):
            self._publisher.publish(Status(id="tagmem", instance_id=self._instance, active=True))

    def _hear(self, status):
        if status.id == "tagmem" and status.instance_id != self._instance:
            self.sisters.add(status.instance_id)
            if self.state in ("waiting", "alive"):
                self.state, self.beats = "alive" if status.active else "dead", self.beats + 1


def test_the_bond_lasts_while_the_node_is_active_though_the_simulated_clock_stands(robot):
    process = robot.start_memory({"autostart": False, "use_sim_time": True})
    manager = Manager(robot)
    manager.change("configure")
    assert not manager.sisters
    manager.change("activate")
    robot.wait_until(lambda: manager.beats >= 3)
    assert manager.state == "alive"
    manager.change("deactivate")
    robot.wait_until(lambda: manager.state == "dead")
    manager.change("activate")
    robot.wait_until(lambda: manager.state == "alive")
    assert len(manager.sisters) == 2
    assert robot.stop(process, signal.SIGTERM) == 0, robot.log
