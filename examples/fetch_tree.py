"""Fetch something with py_trees: try each place that the memory offers, and report each miss.

python3 examples/fetch_tree.py "Bring me the mug"
"""

import argparse
import sys
import time
from collections.abc import Callable

import rclpy
from py_trees.behaviour import Behaviour
from py_trees.common import Access, Status
from py_trees.composites import Selector, Sequence
from py_trees.decorators import SuccessIsFailure
from py_trees.display import unicode_tree
from rclpy.utilities import remove_ros_args
from tagmem_ros.msg import Match

from tagmem_ros.ros.client import MemoryClient
from tagmem_ros.ros.trees import Find, Report, TryEach

TICK = 0.02  # seconds


class Skill(Behaviour):
    """Put your robot's behaviours in the place of these. Each reads `match` from the blackboard."""

    def __init__(self, name: str, works: Callable[[Match], bool]) -> None:
        super().__init__(name)
        self._works = works
        self.blackboard = self.attach_blackboard_client()
        self.blackboard.register_key("match", Access.READ)

    def update(self) -> Status:
        match = self.blackboard.match
        works = self._works(match)
        print(f"{self.name}: {match.object}, {match.surface or match.room}: {'yes' if works else 'no'}")
        return Status.SUCCESS if works else Status.FAILURE


def fetch(
    memory: MemoryClient, request: str, drive: Behaviour, look: Behaviour, pick: Behaviour
) -> Behaviour:
    """A place that cannot be reached is passed over. Only one that was looked at is a miss."""
    miss = SuccessIsFailure("go on to the next", Report("report the miss", memory, "miss"))
    visit = [
        drive,
        Report("report the arrival", memory, "navigate"),
        Selector("is it here?", True, [look, miss]),
    ]
    steps = [
        Find("ask the memory", memory, request, accept_unsure=True),
        TryEach("try each place", Sequence("visit", True, visit)),
        pick,
        Report("report the pick", memory, "pick"),
    ]
    return Sequence("fetch", True, steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("request")
    parser.add_argument("--not-on", action="append", default=[], help="a surface to pretend that it has left")
    arguments = parser.parse_args(remove_ros_args()[1:])
    rclpy.init()
    with MemoryClient(rclpy.create_node("fetch_tree")) as client:
        tree = fetch(
            client,
            arguments.request,
            drive=Skill("drive", lambda match: match.has_viewpoint),
            look=Skill("look", lambda match: match.surface not in arguments.not_on),
            pick=Skill("pick", lambda _: True),
        )
        while tree.status not in (Status.SUCCESS, Status.FAILURE):
            tree.tick_once()
            time.sleep(TICK)
    print(unicode_tree(tree, show_status=True))
    sys.exit(0 if tree.status == Status.SUCCESS else 1)
