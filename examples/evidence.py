"""Read an answer's picture with cv_bridge, and save it with its box.

python3 examples/evidence.py "Where is the mug?" mug.jpg
"""

import sys

import cv2
import rclpy
from cv_bridge import CvBridge

from tagmem_ros.ros.client import MemoryClient

if __name__ == "__main__":
    query, path = sys.argv[1:3]
    rclpy.init()
    with MemoryClient(rclpy.create_node("evidence")) as memory:
        answer = memory.find(query)
    if not (answer.matches and answer.matches[0].image.data):
        sys.exit(f"{answer.message} There is no picture.")
    match, box = answer.matches[0], answer.matches[0].box
    pixels = CvBridge().compressed_imgmsg_to_cv2(match.image, "bgr8")
    if box.width:
        cv2.rectangle(pixels, (box.x, box.y), (box.x + box.width, box.y + box.height), (0, 255, 0), 2)
    cv2.imwrite(path, pixels)
