"""Read an answer's picture with cv_bridge, and save it with its box.

python3 examples/evidence.py "Where is the mug?" mug.jpg
"""

import argparse
import sys

import cv2
import rclpy
from cv_bridge import CvBridge
from rclpy.utilities import remove_ros_args

from tagmem_ros.ros.client import MemoryClient

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("query")
    parser.add_argument("file")
    arguments = parser.parse_args(remove_ros_args()[1:])
    rclpy.init()
    with MemoryClient(rclpy.create_node("evidence")) as memory:
        answer = memory.find(arguments.query)
    if not (answer.matches and answer.matches[0].image.data):
        sys.exit(f"{answer.message} There is no picture.")
    match, box = answer.matches[0], answer.matches[0].box
    pixels = CvBridge().compressed_imgmsg_to_cv2(match.image)  # BGR, unless the camera is grey
    if box.width:
        cv2.rectangle(pixels, (box.x, box.y), (box.x + box.width, box.y + box.height), (0, 255, 0), 2)
    cv2.imwrite(arguments.file, pixels)
