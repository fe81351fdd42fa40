"""Carry on after a restart. The planner keeps no count of its own: the memory knows what is left.

python3 examples/resume.py
"""

import rclpy
from rclpy.node import Node
from tagmem_ros.msg import ActionEvent

from tagmem_ros.ros.client import AsyncMemoryClient


class Presser(Node):
    def __init__(self) -> None:
        super().__init__("presser")
        self.memory = AsyncMemoryClient(self)
        self.is_done = False
        self.create_timer(0.2, self.step)

    async def step(self) -> None:
        """While this awaits the memory, the executor is free for callbacks of other groups."""
        tasks = (await self.memory.progress()).tasks
        pending = [task for task in tasks if task.verb == "press" and task.total > max(task.done, 0)]
        self.is_done = not pending
        for task in pending[:1]:
            print(f"pressing the {task.object}: {max(task.done, 0) + 1} of {task.total}")  # your robot here
            await self.memory.record(ActionEvent(verb="press", object=task.object))


if __name__ == "__main__":
    rclpy.init()
    presser = Presser()
    with presser.memory:
        executor = rclpy.get_global_executor()
        executor.add_node(presser)
        while not presser.is_done:
            executor.spin_once()
