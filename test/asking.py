"""A client of the ask action, on a test's robot."""

from contextlib import contextmanager

from rclpy.action import ActionClient
from tagmem_ros.action import Ask


class Asker:
    def __init__(self, robot, client):
        self._robot, self._client = robot, client
        self.stages = []

    def result_of(self, future):
        self._robot.wait_until(future.done)
        return future.result()

    def send(self, question, **fields):
        """Gives the goal's handle."""
        goal = Ask.Goal(question=question, **fields)
        return self.result_of(
            self._client.send_goal_async(goal, lambda told: self.stages.append(told.feedback.stage))
        )

    def ask(self, question, **fields):
        return self.result_of(self.send(question, **fields).get_result_async())


@contextmanager
def asker_on(robot):
    client = ActionClient(robot.node, Ask, "tagmem/ask")
    try:
        robot.wait_until(client.server_is_ready)
        yield Asker(robot, client)
    finally:
        client.destroy()
