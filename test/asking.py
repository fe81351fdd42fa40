"""A memory node in this process, on loopback, and a client for its find service and ask action."""

import os
import time
from contextlib import ExitStack, contextmanager

import rclpy
from rclpy.action import ActionClient
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from tagmem_ros.action import Ask
from tagmem_ros.srv import Find

from tagmem_ros.ros.node import MemoryNode


class Asker:
    """It spins both nodes while it waits."""

    def __init__(self, node, executor):
        self._executor = executor
        self._ask = ActionClient(node, Ask, "tagmem/ask")
        self._find = node.create_client(Find, "tagmem/find")
        self.stages = []
        self.until(lambda: self._ask.server_is_ready() and self._find.service_is_ready())

    def until(self, is_done, patience=60):
        deadline = time.monotonic() + patience
        while not is_done():
            assert time.monotonic() < deadline, "gave up waiting"
            self._executor.spin_once(0.02)

    def result_of(self, future):
        self.until(future.done)
        return future.result()

    def send(self, question, **fields):
        """Gives the goal's handle."""
        goal = Ask.Goal(question=question, **fields)
        return self.result_of(
            self._ask.send_goal_async(goal, lambda told: self.stages.append(told.feedback.stage))
        )

    def ask(self, question, **fields):
        return self.result_of(self.send(question, **fields).get_result_async())

    def find(self, query, **fields):
        return self._find.call_async(Find.Request(query=query, **fields))

    def close(self):
        self._ask.destroy()


@contextmanager
def asker_of(settings):
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    context = Context()
    rclpy.init(
        args=[],
        context=context,
        domain_id=20 + os.getpid() % 80,
        signal_handler_options=rclpy.SignalHandlerOptions.NO,
    )
    with ExitStack() as resources:
        resources.callback(context.try_shutdown)
        executor = SingleThreadedExecutor(context=context)
        parameters = [Parameter(key, value=value) for key, value in settings.items()]
        options = {"context": context, "namespace": f"asking_{os.getpid()}"}
        nodes = MemoryNode(parameter_overrides=parameters, **options), Node("asker", **options)
        for node in nodes:
            executor.add_node(node)
            resources.callback(node.destroy_node)
        asker = Asker(nodes[1], executor)
        resources.callback(asker.close)
        yield asker
