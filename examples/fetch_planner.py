"""Fetch something: find it, drive to where it was seen from, try the alternatives, and report each step.

python3 examples/fetch_planner.py "Bring me the mug"
"""

import argparse
import sys

import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.utilities import remove_ros_args
from tagmem_ros.msg import ActionEvent, Match

from tagmem_ros.ros.client import MemoryClient


class Body:
    """Put your robot here. This one only says what it would do, though its reports are stored."""

    def drive_to(self, viewpoint: PoseStamped) -> bool:
        """With Nav2: navigator.goToPose(viewpoint)."""
        print(f"driving to x={viewpoint.pose.position.x:.2f} y={viewpoint.pose.position.y:.2f}")
        return True

    def sees(self, match: Match) -> bool:
        """`match.image` and `match.box` show your detector what to look for, and `match.position` where."""
        return True

    def pick(self, match: Match) -> bool:
        print(f"picking up the {match.object}")
        return True


def fetch(memory: MemoryClient, body: Body, request: str) -> bool:
    answer = memory.find(request)
    print(answer.message)
    for match in [*answer.matches, *answer.alternatives]:
        if not (match.has_viewpoint and body.drive_to(match.viewpoint)):
            print(f"cannot get to the {match.object}")
            continue
        place = {"room": match.room, "surface": match.surface}
        thing = {"object": match.object, "instance": match.instance, **place}
        memory.record(ActionEvent(verb="navigate", **place))
        if not body.sees(match):
            memory.record(ActionEvent(verb="miss", **thing))  # so that no find leads here again
            continue
        has_it = body.pick(match)
        status = ActionEvent.SUCCEEDED if has_it else ActionEvent.FAILED
        memory.record(ActionEvent(verb="pick", status=status, **thing))
        return has_it
    return False


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("request")
    arguments = parser.parse_args(remove_ros_args()[1:])
    rclpy.init()
    with MemoryClient(rclpy.create_node("fetch_planner")) as client:
        sys.exit(0 if fetch(client, Body(), arguments.request) else 1)
